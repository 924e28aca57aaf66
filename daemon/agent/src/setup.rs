//! Installing what a program needs from Bullpen, and checking that it works.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::Duration;

use async_trait::async_trait;
use bullpen_dbus::{Check, Error};

/// In each method, `bullpen` is the path of the command line, and `None` removes what was installed.
#[async_trait]
pub trait Setup: Send + Sync {
    /// The program's own folder, such as `~/.claude`.
    fn home(&self) -> &Path;

    /// Where the hooks, or the extension, are installed.
    fn hooks_path(&self) -> PathBuf;

    fn has_hooks(&self) -> bool;

    /// Returns whether anything changed. It blocks.
    fn set_hooks(&self, bullpen: Option<&str>) -> io::Result<bool>;

    /// Registers `bullpen mcp` for all of the user's sessions. Returns whether anything changed.
    async fn set_mcp_server(&self, bullpen: Option<&str>) -> Result<bool, Error>;

    /// The file that names the status line's command.
    fn settings_path(&self) -> PathBuf;

    /// How long the program keeps a transcript, by its settings as they are now. It blocks.
    fn retention(&self) -> Retention;

    /// The text of that file, with a status line that runs these words.
    fn with_status_line(&self, settings: &str, words: &[String]) -> Result<String, String>;

    /// The text of that file, with the status line that `earlier` had. A line that is not Bullpen's stays.
    fn with_earlier_status_line(&self, settings: &str, earlier: &str) -> Result<String, String>;

    /// The program's lines of `bullpen doctor`.
    async fn diagnose(&self, trial: HookTrial<'_>) -> Vec<Check>;
}

/// The time after a transcript's last change at which the program deletes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retention {
    /// The user has not asked for that, so Bullpen keeps a copy.
    Default(Duration),
    /// The user has, so it holds for Bullpen too.
    Chosen(Duration),
}

/// What a program needs to run itself once, and so to see whether its hooks reach the daemon.
pub struct HookTrial<'a> {
    /// A folder of the daemon's, in which the program may make one to run in.
    pub folder: &'a Path,
    /// The id to give the session.
    pub session: &'a str,
    /// It completes when a hook of that session has arrived.
    pub arrival: Pin<Box<dyn Future<Output = ()> + Send + 'a>>,
}
