//! Running the `claude` program.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use bullpen_agent::driver::{CHAT_VARIABLE, ChatLaunch, TerminalLaunch};
use bullpen_agent::version_numbers;

use bullpen_agent::json::{self, Object};

/// The oldest that chat is known to work with.
pub const OLDEST_VERSION: [u32; 3] = [2, 1, 319];
/// The one that the tests run.
const NEWEST_TESTED_VERSION: [u32; 3] = [2, 1, 358];

/// What a session sets for its own children. One that inherits these takes itself for a part of
/// that session, and may write no transcript.
const SESSION_MARKERS: &[&str] = &[
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_PLUGIN_ROOT",
    "CLAUDE_PLUGIN_DATA",
    "CLAUDE_ENV_FILE",
    "CLAUDE_EFFORT",
    "CLAUDE_JOB_DIR",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    CHAT_VARIABLE,
    "TMUX",
    "TMUX_PANE",
];
const MARKER_PREFIXES: [&str; 4] =
    ["CLAUDE_CODE_CHILD_", "CLAUDE_CODE_SESSION_", "CLAUDE_CODE_MESSAGING_", "CLAUDE_BG_"];

pub fn is_marker(variable: &OsStr) -> bool {
    let name = variable.to_string_lossy();
    SESSION_MARKERS.contains(&&*name) || MARKER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// The version in what `claude --version` prints. A wrapper may print lines of its own, with versions of its own.
pub fn version_in(printed: &str) -> &str {
    let named = printed.lines().rfind(|line| line.contains("(Claude Code)"));
    let line = named.or(printed.trim().lines().next_back()).unwrap_or_default();
    let end = line.rfind(" (Claude Code)").unwrap_or(0);
    line[line[..end].rfind(' ').unwrap_or(0)..].trim()
}

/// Takes what [`version_in`] gives.
pub fn check_version(printed: &str) -> Result<(), String> {
    let version = printed.split_whitespace().next().unwrap_or_default();
    let numbers = version_numbers(version);
    let oldest = dotted(OLDEST_VERSION);
    match numbers.len() {
        ..3 => {
            Err("it does not tell a version of Claude Code; set BULLPEN_CLAUDE to the right program"
                .to_owned())
        }
        _ if numbers[..] < OLDEST_VERSION[..] => {
            Err(format!("it is version {version}, and chat needs {oldest} or later; run `claude update`"))
        }
        _ => Ok(()),
    }
}

/// The newest version that was tested, if the one that is `printed` is newer still.
pub fn untested_beyond(printed: &str) -> Option<String> {
    let numbers = version_numbers(printed.split_whitespace().next()?);
    (numbers[..] > NEWEST_TESTED_VERSION[..]).then(|| dotted(NEWEST_TESTED_VERSION))
}

fn dotted(version: [u32; 3]) -> String {
    version.map(|number| number.to_string()).join(".")
}

pub const LOGIN_QUERY: [&str; 2] = ["auth", "status"];

/// Takes what [`LOGIN_QUERY`] prints.
pub fn is_logged_out(printed: &str) -> bool {
    json::printed::<Object<'_>>(printed).and_then(|status| status.get("loggedIn")) == Some(false)
}

/// The process speaks [`crate::stream`].
pub fn add_chat_arguments(launch: &ChatLaunch<'_>, command: &mut Command) {
    command.env("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1");
    command.args(["-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose"]);
    command.args(["--include-partial-messages", "--permission-prompt-tool=stdio", "--replay-user-messages"]);
    command.arg(format!(
        "--{}={}",
        if launch.transcript.is_some() { "resume" } else { "session-id" },
        launch.session
    ));
    // A resumed session has neither its last mode nor, unless told, any new instructions.
    command.args([&format!("--permission-mode={}", launch.mode), "--system-prompt-snapshot=off"]);
    command.args((!launch.model.is_empty()).then(|| format!("--model={}", launch.model)));
    command.args((!launch.specialist.is_empty()).then(|| format!("--agent={}", launch.specialist)));
    command.args(launch.name.map(|name| format!("--name={name}")));
    let instructions = launch.instructions.iter().map(OsString::from);
    command.args(instructions.flat_map(|file| ["--append-system-prompt-file".into(), file]));
    command.args(launch.may_allow_all.then_some("--allow-dangerously-skip-permissions"));
    command.args(launch.is_restricted.then_some("--setting-sources=user"));
}

pub fn terminal_arguments(launch: &TerminalLaunch<'_>) -> Vec<String> {
    let options = [
        ("agent", launch.specialist),
        ("permission-mode", launch.mode),
        ("model", launch.model),
        ("append-system-prompt", launch.instructions),
        ("session-id", launch.begins),
        ("resume", launch.resumes.unwrap_or_default()),
    ];
    let given = options.into_iter().filter(|(_, value)| !value.is_empty());
    let picker = (launch.resumes == Some("")).then(|| "--resume".to_owned());
    given.map(|(name, value)| format!("--{name}={value}")).chain(picker).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        assert!(
            ["2.1.358 (Claude Code)", "2.10.0", "10.0.0-beta"].map(check_version).iter().all(Result::is_ok)
        );
        assert!(check_version("2.1.99 (Claude Code)").unwrap_err().contains("claude update"));
        assert_eq!(
            version_in("Using node 22.1.0\nready: 2.1.358 (Claude Code)\nbye\n"),
            "2.1.358 (Claude Code)"
        );
        assert!(["", "usage: ls"].map(check_version).iter().all(Result::is_err));
    }
}
