//! Running the user's own `git`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{fmt, io};

use bullpen_core::one_line;

use crate::command::{self, Bounds};
use crate::environment::{self, Variables};

/// Enough for the listing of a very large tree.
const MOST_MEBIBYTES: u64 = 256;

/// A way to run git in one folder.
pub struct Git {
    folder: PathBuf,
    patience: Duration,
    variables: Variables,
    settings: Vec<(String, String)>,
}

#[derive(Debug)]
pub enum GitError {
    /// Git did not start, or went past a limit.
    CannotRun(io::Error),
    /// `reasons` are git's own words, and may quote the repository.
    Refused { status: ExitStatus, reasons: String },
}

impl Git {
    /// With the daemon's own variables, which are enough to read a repository.
    pub fn for_reading(folder: &Path, patience: Duration) -> Self {
        Self::new(folder, patience, std::env::vars_os().collect())
    }

    /// With the user's variables, since a fetch needs their ssh agent and a checkout runs their hooks.
    pub async fn for_user(folder: &Path, patience: Duration) -> Self {
        Self::new(folder, patience, environment::of_user().await.variables)
    }

    fn new(folder: &Path, patience: Duration, variables: Variables) -> Self {
        let mut git = Self { folder: folder.to_owned(), patience, variables, settings: Vec::new() };
        git.set_variable("GIT_TERMINAL_PROMPT", "0");
        git
    }

    pub fn set_variable(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// The setting overrides the repository's own, for these runs alone.
    pub fn configure(&mut self, key: &str, value: &str) {
        self.settings.push((key.to_owned(), value.to_owned()));
    }

    /// Returns what git has printed, without the last line end.
    pub async fn text(&self, arguments: &[&str]) -> Result<String, GitError> {
        let printed = self.run(arguments, b"").await?;
        Ok(String::from_utf8_lossy(&printed).trim_end_matches('\n').to_owned())
    }

    pub async fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, GitError> {
        let mut git = Command::new("git");
        git.args(arguments).current_dir(&self.folder).stderr(Stdio::piped());
        git.env_clear().envs(&self.variables);
        // Unlike `-c`, these variables take a key that has an equals sign in it. The user may have set some too.
        let users = self.variables.get(&OsString::from("GIT_CONFIG_COUNT"));
        let first: usize = users.and_then(|count| count.to_str()?.parse().ok()).unwrap_or(0);
        for (number, (key, value)) in (first..).zip(&self.settings) {
            git.env(format!("GIT_CONFIG_KEY_{number}"), key).env(format!("GIT_CONFIG_VALUE_{number}"), value);
            git.env("GIT_CONFIG_COUNT", (number + 1).to_string());
        }
        let bounds = Bounds { patience: self.patience, mebibytes: MOST_MEBIBYTES };
        let output = command::run(git, input, bounds).await.map_err(GitError::CannotRun)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let reasons = reasons(&String::from_utf8_lossy(&output.stderr));
        Err(GitError::Refused { status: output.status, reasons })
    }

    /// [`Git::run`], for a job that [`crate::task::off_thread`] has started.
    pub fn run_blocking(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, GitError> {
        tokio::runtime::Handle::current().block_on(self.run(arguments, input))
    }
}

/// What follows git's first empty line is advice.
fn reasons(complaint: &str) -> String {
    let lines = complaint.trim().lines().map(str::trim).take_while(|line| !line.is_empty());
    let reasons = Vec::from_iter(lines.map(|line| line.trim_start_matches("fatal: ").trim_end_matches('.')));
    one_line(&reasons.join("; "))
}

impl fmt::Display for GitError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CannotRun(error) => write!(formatter, "cannot run git: {error}"),
            Self::Refused { reasons, .. } => formatter.write_str(reasons),
        }
    }
}

impl std::error::Error for GitError {}
