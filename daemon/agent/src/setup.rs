//! Installing what a program needs from Bullpen, and checking that it works.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::Duration;

use async_trait::async_trait;
use bullpen_base::task::off_thread;
use bullpen_dbus::{Check, Error, SetupPart};

use crate::Driver;

/// In [`Setup::set`], `bullpen` is the path of the command line, and `None` removes what was installed.
#[async_trait]
pub trait Setup: Send + Sync {
    /// The program's own folder, such as `~/.claude`.
    fn home(&self) -> &Path;

    /// The user has named it, and so expects it to be installed.
    fn is_named(&self) -> bool {
        false
    }

    /// The parts that `bullpen setup` installs for it. It is asked to install no other.
    fn parts(&self) -> &[SetupPart] {
        &[]
    }

    fn has_hooks(&self) -> bool {
        false
    }

    /// Returns the file or folder that has the part, and whether that has changed.
    async fn set(&self, _part: SetupPart, _bullpen: Option<&str>) -> Result<(PathBuf, bool), Error> {
        Ok((self.home().to_owned(), false))
    }

    fn settings(&self) -> Option<&dyn Settings> {
        None
    }

    /// The program's lines of `bullpen doctor`.
    async fn diagnose(&self, trial: HookTrial<'_>) -> Vec<Check>;
}

/// The arguments of `bullpen` as the MCP server of a session that has no channels.
pub const MCP_ARGUMENTS: [&str; 2] = ["mcp", "--in-session"];
/// What that server needs to find the daemon.
pub const MCP_VARIABLES: [&str; 4] = ["BULLPEN_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME"];

/// The first line of `bullpen doctor` for a program.
pub async fn check_version(name: &str, driver: &dyn Driver) -> Check {
    let finding = async {
        let executable = driver.find().await?;
        Ok::<_, Error>((driver.version(&executable).await?, executable))
    };
    match finding.await {
        Ok((version, found)) => Check::ok(name, format!("{version} at {}", found.path.display())),
        Err(error) => Check::of_error(name, &error),
    }
}

/// Makes a change that blocks, for [`Setup::set`].
pub async fn change_files(
    path: PathBuf,
    change: impl FnOnce(&Path) -> io::Result<bool> + Send + 'static,
) -> Result<(PathBuf, bool), Error> {
    off_thread(move || match change(&path) {
        Ok(changed) => Ok((path, changed)),
        Err(error) => Err(Error::Failed(format!("cannot change {}: {error}", path.display()))),
    })
    .await?
}

/// The settings of a program that has a status line, and that deletes old transcripts.
pub trait Settings: Send + Sync {
    fn path(&self) -> PathBuf;

    /// How long the program keeps a transcript, by its settings as they are now. It blocks.
    fn retention(&self) -> Retention;

    /// The text of that file, with a status line that runs these words.
    fn with_status_line(&self, settings: &str, words: &[String]) -> Result<String, String>;

    /// The text of that file, with the status line that `earlier` had. A line that is not Bullpen's stays.
    fn with_earlier_status_line(&self, settings: &str, earlier: &str) -> Result<String, String>;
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
