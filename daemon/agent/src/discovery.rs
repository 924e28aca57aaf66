//! The sessions that somebody else runs: which of them live, what they report, and how to reach them.

use std::io;
use std::path::{Path, PathBuf};

use bullpen_core::{Call, Fact, Process, Retry, SessionId};

use crate::Skipped;
use crate::prompt::{Answer, Prompt};

/// The id of a message from the hive starts with this. Any other message of ours has the user's words.
pub const HIVE_MARK: &str = "hive-";

/// The methods that read a file block. They are called on the observer's thread.
pub trait Discovery: Send + Sync {
    /// The folder that has a file for each running process. The daemon watches it.
    fn registry(&self) -> PathBuf;

    /// Whether this file of the registry describes a process. No other file there is opened.
    fn is_entry(&self, path: &Path) -> bool;

    /// `Ok(None)` is a file that says nothing now. A file may outlive its process, so the daemon checks that
    /// the process runs.
    fn read_entry(&self, path: &Path, skipped: &mut Skipped) -> io::Result<Option<LiveProcess>>;

    /// Reads what a hook or an extension has posted. `route` is the event that its URL names.
    fn read_hook(&self, route: Option<&str>, body: &str, skipped: &mut Skipped)
    -> Result<Hook, &'static str>;

    /// The line that a waiting hook prints, to answer its prompt.
    fn reply_to_prompt(&self, prompt: &Prompt, answer: &Answer) -> String;

    /// The line that the hook of an [`OwnCommand`] prints, so that the user reads `outcome`.
    fn reply_to_command(&self, outcome: &str) -> String;

    /// Reads a terminal's screen for why the program retries a request, which no file tells.
    fn read_retry(&self, screen: &str) -> Option<Retry>;

    fn read_relayed_dialog(&self, screen: &str) -> Option<RelayedDialog>;

    /// The keys that take this screen's [`RelayedDialog`] a step towards the answer.
    fn keys_for(&self, screen: &str, answer: &Answer) -> Option<Keys>;

    /// Reads what the program gives its status line's command.
    fn read_status_line(&self, input: &str) -> Option<(SessionId, Account)>;

    /// The end of what a command has printed, while the session's process with this pid still runs it.
    fn output_so_far(&self, pid: u32, command: &str) -> Option<String>;

    /// A prompt that has come through `bullpen mcp`, which gets only a preview of the tool's input.
    fn relayed_prompt(&self, tool: &str, description: &str, preview: &str, cwd: &str) -> Prompt;

    /// What to write to a [`LiveProcess::socket`], so that the transcript gets the text under this id. An error
    /// completes the sentence "A session in a terminal …".
    fn outside_message(&self, id: &str, text: &str) -> Result<Vec<u8>, &'static str>;
}

/// A running process of a program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LiveProcess {
    /// The name of its [`crate::Program`].
    pub program: &'static str,
    /// The folder of that program's account.
    pub account: PathBuf,
    pub process: Process,
    /// On Linux, the start time in `/proc/<pid>/stat`. It tells a reused pid from the original.
    pub start_ticks: Option<u64>,
    /// The name of the namespace that its pid belongs to, if the entry tells.
    pub namespace: Option<String>,
    pub listing: Listing,
    /// For a job, the process that has parked it, and whose terminal now shows it.
    pub viewer: Option<u32>,
    /// Where it takes messages from outside.
    pub socket: Option<PathBuf>,
    /// The process that runs it beside other sessions. It then has no pid of its own.
    pub server: Option<SharedServer>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SharedServer {
    pub pid: u32,
    /// A command that it runs for a session has that session's id in this variable.
    pub variable: &'static str,
}

/// What an entry of the registry stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Listing {
    Session,
    /// A background process started ahead of need, and nobody's session yet.
    Spare,
    /// Its conversation goes on in the job of this name, and its own status no longer changes.
    Parked(String),
    /// It has not come to its prompt. Once that has lasted, it stands at the dialog that its status names.
    Starting {
        /// Without a session of its own, it is shown only for that dialog.
        has_session: bool,
    },
    /// The registry has no status for it. Its session is unknown until that has a transcript.
    Teammate {
        /// The lead's session changes with `/clear`, and its process does not.
        lead_pid: Option<u32>,
        has_session: bool,
    },
}

impl LiveProcess {
    pub fn new(program: &'static str, account: &Path, process: Process) -> Self {
        Self {
            program,
            account: account.to_owned(),
            process,
            start_ticks: None,
            namespace: None,
            listing: Listing::Session,
            viewer: None,
            socket: None,
            server: None,
        }
    }

    /// The process in whose terminal it is shown. A job descends from whichever process started the first one.
    pub fn shown_by(&self) -> Option<u32> {
        if self.process.job.is_some() { self.viewer } else { Some(self.process.pid) }
    }
}

/// A teammate's request, as the dialog in its lead's terminal shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RelayedDialog {
    pub teammate: String,
    pub call: Call,
    /// All that it says of the call. No file tells which call it is about, so this is what the user answers.
    pub text: String,
}

/// The next keys to type in a [`RelayedDialog`].
#[derive(Debug, PartialEq, Eq)]
pub struct Keys {
    pub text: String,
    /// They give the answer. Any other keys only move towards it.
    pub are_last: bool,
}

#[derive(Debug, Clone)]
pub struct Hook {
    pub event: String,
    pub session: SessionId,
    pub cwd: String,
    /// It tells whose account the session is.
    pub transcript: Option<PathBuf>,
    pub facts: Vec<Fact>,
    /// What the session asks the user, if the hook waits for an answer.
    pub prompt: Option<Prompt>,
    /// The hook comes from a [`crate::HookTrial`], which is no session.
    pub is_probe: bool,
    /// One of the plugin's own commands that the user has typed, and what follows its name.
    pub command: Option<(OwnCommand, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OwnCommand {
    Work,
    Focus,
}

/// These are the program's own figures.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Account {
    pub cost_usd: f64,
    pub limits: Limits,
}

/// An account with an API key has none.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Limits {
    pub five_hours: Option<Limit>,
    pub seven_days: Option<Limit>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Limit {
    pub used_percent: f64,
    pub resets_usec: u64,
}
