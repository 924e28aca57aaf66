//! Running Bullpen's other programs.

use std::env;
use std::path::PathBuf;

use tokio::process::Command;

/// The user's editor, for a shell's command line.
pub const EDITOR: &str = "${VISUAL:-${EDITOR:-vi}}";

/// One of Bullpen's programs: the one beside this executable, or else whichever is on `PATH`.
pub fn sibling_program(name: &str) -> PathBuf {
    let beside = env::current_exe().map(|own| own.with_file_name(name));
    beside.ok().filter(|path| path.exists()).unwrap_or_else(|| name.into())
}

/// The variables that say where the agents' programs keep their sessions. The daemon has to have the user's values.
pub const PROGRAM_HOMES: [&str; 3] = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR"];

/// Whether there is a desktop for the window to open on.
pub fn has_display() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(target_os = "macos") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// Puts the program out of reach of this terminal's Ctrl+C and hang-up.
pub fn in_new_session(command: &mut Command) -> &mut Command {
    // SAFETY: `setsid` is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }
}
