//! The command that a terminal runs, and the environment that it gets.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use bullpen_base::environment::{self, Limits, Variables, is_marker};
use bullpen_base::supervisor::OWN_VARIABLES;
use bullpen_dbus::{Error, TERMINAL_VARIABLE};

/// They describe the terminal that the caller runs in, and would mislead the program.
const OUTER_VARIABLES: [&str; 9] =
    ["COLUMNS", "LINES", "COLORFGBG", "TERMCAP", "STY", "WINDOWID", "VTE_VERSION", "WT_SESSION", "OLDPWD"];
const OUTER_PREFIXES: [&str; 10] = [
    "TERM_",
    "LC_TERMINAL",
    "ITERM_",
    "KITTY_",
    "KONSOLE_",
    "WEZTERM_",
    "GHOSTTY_",
    "ALACRITTY_",
    "GNOME_TERMINAL_",
    "ZELLIJ",
];
/// Agents write their commands for these, whatever shell the user has.
const POSIX_SHELLS: [&str; 2] = ["bash", "zsh"];
const LAST_SHELL: &str = "/bin/sh";
const AGENT_PROGRAMS: [&str; 7] = ["claude", "codex", "agent", "cursor-agent", "opencode", "pi", "kimi"];

pub struct Environment {
    variables: Variables,
    /// It holds whatever else sets that variable, and `None` removes it.
    pub account: Option<(&'static str, Option<PathBuf>)>,
    pub limits: Option<Limits>,
}

impl Environment {
    /// Takes `NAME=VALUE` pairs, or else gives what a new terminal of the user's would have.
    pub async fn new(pairs: Option<Vec<Vec<u8>>>) -> Result<Self, Error> {
        let split = |pair: &Vec<u8>| {
            let mut parts =
                pair.splitn(2, |byte| *byte == b'=').map(|part| OsStr::from_bytes(part).to_owned());
            parts.next().zip(parts.next()).filter(|_| !pair.contains(&0))
        };
        let (mut variables, limits) = match pairs {
            Some(pairs) => {
                let refusal =
                    || Error::InvalidArgument("each variable has to be NAME=VALUE, with no NUL".to_owned());
                (pairs.iter().map(split).collect::<Option<Variables>>().ok_or_else(refusal)?, None)
            }
            None => {
                let users = environment::of_user().await;
                (users.variables, users.limits)
            }
        };
        // So that Git never waits in Claude Code's shell tool. An editor is what a terminal is for.
        if variables.contains_key(OsStr::new("CLAUDECODE")) {
            variables.retain(|name, value| name != "GIT_EDITOR" || value != "true");
        }
        variables.retain(|name, _| {
            let text = name.to_string_lossy();
            let is_outer = OUTER_VARIABLES.contains(&&*text)
                || OUTER_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
            !is_outer && !is_marker(name) && !OWN_VARIABLES.contains(&&*text)
        });
        Ok(Self { variables, account: None, limits })
    }

    pub async fn fill_from_file(&mut self) {
        environment::fill_from_file(&mut self.variables).await;
    }

    pub fn shell(&self) -> &Path {
        self.shells().next().unwrap_or(Path::new(LAST_SHELL))
    }

    pub fn command_line(&self, line: &str) -> Command {
        let posix = self.shells().find(|shell| POSIX_SHELLS.iter().any(|name| shell.ends_with(name)));
        let mut command = Command::new(posix.unwrap_or(Path::new(LAST_SHELL)));
        command.args(["-c", "--", line]);
        command
    }

    /// Bash comes before the system's, since dash dies of a Ctrl+C that its command has handled.
    fn shells(&self) -> impl Iterator<Item = &Path> {
        let chosen = self.variables.get(OsStr::new("SHELL")).map(Path::new);
        chosen
            .into_iter()
            .chain([Path::new("/bin/bash")])
            .filter(|shell| shell.is_absolute() && shell.is_file())
    }

    pub fn apply(&self, command: &mut Command, folder: &str, terminal: &str) {
        let mut variables = self.variables.clone();
        if let Some((name, value)) = &self.account {
            environment::assign(&mut variables, name, value.as_deref());
        }
        command.current_dir(folder).envs(variables);
        command.envs([
            ("TERM", "xterm-256color"),
            ("COLORTERM", "truecolor"),
            ("PWD", folder),
            (TERMINAL_VARIABLE, terminal),
        ]);
    }
}

/// Whether any command of the line is a coding agent that Bullpen knows by name.
pub fn runs_agent(line: &str) -> bool {
    line.split([';', '&', '|', '\n']).any(|command| {
        let program = command.split_whitespace().find(|word| {
            !word.contains('=') && !word.starts_with('-') && !matches!(*word, "env" | "exec" | "npx" | "bunx")
        });
        program.is_some_and(|program| AGENT_PROGRAMS.iter().any(|name| Path::new(program).ends_with(name)))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_agent_is_known_by_its_program_and_not_by_an_argument() {
        let agents = ["claude", "cd x && codex --yolo", "env A=1 /opt/bin/opencode", "npx -y @openai/codex"];
        assert_eq!(agents.map(super::runs_agent), [true; 4]);
        assert_eq!(["vim claude", "pip list", "./my-agent", ""].map(super::runs_agent), [false; 4]);
    }
}
