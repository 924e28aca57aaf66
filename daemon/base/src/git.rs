//! Running the user's own `git`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::time::Duration;
use std::{fmt, io};

use bullpen_core::one_line;
use bullpen_dbus::Error;

use crate::command::{self, Bounds};
use crate::environment::{self, Variables};

/// Enough for the listing of a very large tree.
const MOST_MEBIBYTES: u64 = 256;
/// A repository that keeps its refs in a reftable replaces this file at each change of one.
pub const REFTABLE_LIST: &str = "reftable/tables.list";

/// A way to run git in one folder.
#[derive(Clone)]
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

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The same git in another folder.
    pub fn at(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self.clone() }
    }

    /// Such a git takes no lock, writes no index and fetches nothing, so it is never in an agent's way.
    pub fn harmless(mut self) -> Self {
        self.set_variable("GIT_OPTIONAL_LOCKS", "0");
        self.set_variable("GIT_ALLOW_PROTOCOL", "");
        self.configure("core.fsmonitor", "");
        self
    }

    /// A repository that came as an archive brings its own settings, and their filters and merge drivers are
    /// programs. Those run only in a trusted folder. Returns the names of the filters that are turned off.
    pub async fn settle_programs(
        &mut self,
        is_trusted: impl Future<Output = bool>,
    ) -> Result<Vec<String>, GitError> {
        let settings = self.text(&["config", "--list", "--show-scope", "--name-only"]).await?;
        let is_program =
            |key: &str| key.starts_with("filter.") || (key.starts_with("merge.") && key.ends_with(".driver"));
        let mut programs = Vec::from_iter(settings.lines().filter_map(|line| line.split_once('\t')));
        programs.retain(|(_, key)| is_program(key));
        if programs.is_empty() {
            return Ok(Vec::new());
        }
        // The programs are on the user's PATH.
        *self = Self::for_user(&self.folder, self.patience).await.harmless();
        programs.retain(|(scope, _)| matches!(*scope, "local" | "worktree"));
        if programs.is_empty() || is_trusted.await {
            return Ok(Vec::new());
        }
        let mut filters = Vec::new();
        for (_, key) in programs {
            let filter = key.strip_prefix("filter.").and_then(|rest| rest.rsplit_once('.'));
            self.configure(key, if filter.is_some() { "" } else { "false" });
            filters.extend(filter.map(|(name, _)| name.to_owned()));
        }
        Ok(filters)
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
        self.text_for(arguments, "").await
    }

    /// [`Git::text`], for a command that reads its standard input.
    pub async fn text_for(
        &self,
        arguments: &[impl AsRef<OsStr>],
        input: impl AsRef<[u8]>,
    ) -> Result<String, GitError> {
        let printed = self.run(arguments, input.as_ref()).await?;
        Ok(String::from_utf8_lossy(&printed).trim_end_matches('\n').to_owned())
    }

    pub async fn run(&self, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>, GitError> {
        let output = self.output(arguments, input).await?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(GitError::of(&output))
    }

    /// For a command whose exit status is its answer, or whose every word counts.
    pub async fn output(&self, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Output, GitError> {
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
        command::run(git, input, bounds).await.map_err(GitError::CannotRun)
    }

    /// [`Git::run`], for a job that [`crate::task::off_thread`] has started.
    pub fn run_blocking(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, GitError> {
        tokio::runtime::Handle::current().block_on(self.run(arguments, input))
    }
}

impl GitError {
    pub fn of(output: &Output) -> Self {
        Self::Refused { status: output.status, reasons: reasons(&String::from_utf8_lossy(&output.stderr)) }
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        Self::Failed(error.to_string())
    }
}

/// A path in C's quotes, as git reads one wherever some character would end it.
pub fn quoted(path: &Path) -> String {
    let escaped = path.as_os_str().as_encoded_bytes().iter().map(|&byte| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

/// What follows git's first empty line is advice.
fn reasons(complaint: &str) -> String {
    let lines = complaint.trim().lines().map(str::trim).take_while(|line| !line.is_empty());
    let reasons =
        Vec::from_iter(lines.map(|line| {
            line.trim_start_matches("fatal: ").trim_start_matches("error: ").trim_end_matches('.')
        }));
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
