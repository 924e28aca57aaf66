//! What this crate needs from the rest of the daemon.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use bullpen_dbus::{Agent, Error, Review, Stage};

/// An agent, a live session or a terminal, as it is now.
#[derive(Clone, Default, PartialEq)]
pub struct Worker {
    pub name: String,
    /// Any of these three ids may be empty. A session has its agent's only if it is that agent's own.
    pub agent: String,
    pub session: String,
    pub terminal: String,
    /// The same for the sessions that one process has in turn.
    pub process: (u32, u64),
    /// Where it began, and where it is now.
    pub folder: String,
    pub cwd: String,
    pub title: String,
    pub prompt: String,
    pub prompted_usec: u64,
    pub activity: Activity,
    /// It changes when a tool call has ended.
    pub pulse: u64,
    /// Bullpen does not send it away, since the user may be typing in it.
    pub is_settled: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    InTurn {
        since_usec: u64,
    },
    /// It has replied, and its subagents go on.
    Delegating {
        since_usec: u64,
    },
    AtRest {
        since_usec: u64,
    },
}

impl Default for Activity {
    fn default() -> Self {
        Self::AtRest { since_usec: 0 }
    }
}

impl Worker {
    pub(crate) fn key(&self) -> String {
        format!("{} {} {}", self.agent, self.session, self.terminal)
    }

    pub(crate) fn is_in_turn(&self) -> bool {
        self.terminal.is_empty() && !matches!(self.activity, Activity::AtRest { .. })
    }
}

/// A tool call that may have changed files.
pub enum Deed {
    Edit { file: PathBuf },
    Command { line: String, from_usec: u64, until_usec: u64 },
}

/// A `setup`, `check` or `teardown`.
pub struct Command {
    pub stage: Stage,
    pub line: String,
    /// The repository names it, and not the user.
    pub needs_permission: bool,
}

pub struct Finished {
    pub exit_code: i32,
    pub output: String,
}

#[async_trait]
pub trait Crew: Send + Sync {
    fn workers(&self) -> Vec<Worker>;

    fn show(&self, review: Review);

    fn withdraw(&self, review: Review);

    /// Whether git may run the programs that this repository's own settings name.
    async fn trusts(&self, folder: &Path) -> bool;

    /// Those that have not ended before this time.
    async fn deeds(&self, session: &str, since_usec: u64) -> Vec<Deed>;

    /// `root` is a repository's main working tree.
    async fn commands(&self, root: &Path) -> Result<Vec<Command>, Error>;

    /// Asks the user, on behalf of `name`, whether these commands may run.
    async fn ask_permission(&self, name: &str, root: &Path, commands: &str) -> bool;

    /// Returns the terminal's id.
    async fn start_terminal(&self, name: String, line: &str, folder: &Path) -> Result<String, Error>;

    /// Waits for its end. The terminal of a command that has failed stays open.
    async fn finish_terminal(&self, id: &str) -> Result<Finished, Error>;

    async fn close_terminal(&self, id: &str);

    /// The agents whose folder is in this worktree.
    fn agents_in(&self, top: &Path) -> Vec<Agent>;

    /// Removes the agent, unless that is done already. Its conversation stays in the history.
    async fn dismiss(&self, agent: &Agent) -> Result<(), Error>;

    /// Brings a dismissed agent back in its `cwd`, unless that is done already. Returns its id.
    async fn reinstate(&self, agent: Agent) -> Result<String, Error>;
}
