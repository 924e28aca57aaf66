//! Running a program: as a chat on pipes, or with its own interface in a terminal.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process;

use async_trait::async_trait;
use bullpen_core::{Fact, Retry, RunId, SessionId, Time};
use bullpen_dbus::{Command, Error};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Executable;
use crate::discovery::Limits;
use crate::prompt::{Answer, Prompt};

/// Names the chat that a process is run for. All that the process starts inherits it, and can be found by it.
pub const CHAT_VARIABLE: &str = "BULLPEN_CHAT";

#[async_trait]
pub trait Driver: Send + Sync {
    /// Finds the program, and does not run it.
    async fn find(&self) -> Result<Executable, Error>;

    /// Refuses a program that is too old.
    async fn version(&self, executable: &Executable) -> Result<String, Error>;

    /// For a [`Greeting`] that names no login. A folder's settings may name one, so `folder` has to be one that may
    /// be loaded.
    async fn check_login(&self, _executable: &Executable, _folder: &str) -> Result<(), Error> {
        Ok(())
    }

    /// Refuses one of the program's modes that it would not run in here.
    fn check_mode(&self, _mode: &str) -> Result<(), Error> {
        Ok(())
    }

    /// The variable that chooses the account, with its value or none. [`Driver::find`] has it already.
    fn account_variable(&self) -> Option<(&'static str, Option<&Path>)> {
        None
    }

    /// Whether a session sets this variable for its own children. The daemon passes no such variable on.
    fn is_marker(&self, variable: &OsStr) -> bool;

    async fn add_chat_arguments(
        &self,
        executable: &Executable,
        launch: &ChatLaunch<'_>,
        command: &mut process::Command,
    ) -> Result<(), Error>;

    /// It is called only for a program with [`bullpen_dbus::Ability::Terminal`].
    fn terminal_arguments(&self, launch: &TerminalLaunch<'_>) -> io::Result<Vec<String>>;

    /// Ends a session that runs in the background. Its conversation can be resumed.
    async fn stop_job(&self, job: &str) -> Result<(), Error> {
        Err(Error::Failed(format!("there is no job {job}")))
    }

    /// The protocol for one process, which works in `cwd`. `memory` is null for a new process.
    fn protocol(&self, cwd: &str, memory: Value) -> Box<dyn Protocol>;

    /// It blocks for as long as the folder does.
    fn workspace(&self, folder: &Path) -> io::Result<Box<dyn Workspace>>;
}

/// The lines to and from one process.
///
/// A new daemon makes a new one from the [`Protocol::memory`] of a point at which no request was open. That one
/// hears first of all that has been sent since, and then reads the output from that point on.
pub trait Protocol: Send + Sync {
    fn read(&mut self, line: &[u8]) -> Vec<Event>;

    /// The process is sure to get this line.
    fn note_sent(&mut self, _line: &[u8]) -> Vec<Event> {
        Vec::new()
    }

    /// It is stored, and a later release has to read it.
    fn memory(&self) -> Value {
        Value::Null
    }

    /// Whether [`Control::Open`] has been seen through.
    fn is_open(&self) -> bool {
        true
    }

    /// Whether it may be given a message now. The daemon holds messages back until then.
    fn takes_message(&self) -> bool {
        true
    }

    /// Whether it heeds [`Control::Gate`]. If not, the daemon checks a budget before each message, and at each
    /// [`Event::Spent`].
    fn has_gate(&self) -> bool {
        true
    }

    /// The transcript has to get the message under this `id`.
    fn message(&mut self, id: &str, text: &str, images: &[Image]) -> Result<Vec<u8>, String>;

    fn control(&mut self, id: &str, control: Control<'_>) -> Handling;

    /// After a crash of the daemon, the process may get the same answer twice.
    fn answer(&mut self, request: &str, prompt: &Prompt, answer: &Answer) -> Vec<u8>;

    /// Lets the process go on from an [`Event::AtGate`]. It may get this twice.
    fn pass(&mut self, _request: &str) -> Vec<u8> {
        Vec::new()
    }

    /// The reply to an [`Event::Unsupported`].
    fn refusal(&mut self, request: &str, kind: &str) -> Vec<u8>;
}

/// What a [`Control`] takes.
pub enum Handling {
    /// The process replies to these lines with an [`Event::Response`] that has the control's id.
    Ask(Vec<u8>),
    /// The same, and then the control has another step.
    AskAndRepeat(Vec<u8>),
    /// The process does not reply.
    Tell(Vec<u8>),
    Done(Greeting),
    /// The reason completes the sentence "The program refused: …".
    Refused(String),
    /// Only a new process can have that.
    Restart,
}

impl Handling {
    pub fn done() -> Self {
        Self::Done(Greeting::default())
    }

    /// For a caller that waits for no reply.
    pub fn into_lines(self) -> Vec<u8> {
        match self {
            Self::Ask(lines) | Self::AskAndRepeat(lines) | Self::Tell(lines) => lines,
            Self::Done(_) | Self::Refused(_) | Self::Restart => Vec::new(),
        }
    }
}

/// A folder, as far as trusting it goes. The record of trust is the program's own. Every method may block.
pub trait Workspace: Send + Sync {
    /// What the user is asked to trust, such as the whole repository.
    fn root(&self) -> &Path;

    fn is_trusted(&self) -> bool;

    /// `granted` are the rules that the user has granted there, which are not the folder's own configuration.
    fn standing(&self, granted: &[String]) -> Standing;

    fn trust(&self) -> io::Result<()>;
}

#[derive(Clone, PartialEq)]
pub enum Standing {
    Trusted,
    /// It is not trusted, and brings no configuration but the user's own rules.
    Bare {
        own_rules: Vec<String>,
    },
    /// The user has to be asked. `configuration` is what would run or be granted.
    Unknown {
        root: String,
        configuration: String,
    },
}

impl Standing {
    /// A folder that is no longer bare may have had any rule written into it, so none of them holds.
    pub fn own_rules(&self) -> &[String] {
        match self {
            Self::Bare { own_rules } => own_rules,
            Self::Trusted | Self::Unknown { .. } => &[],
        }
    }
}

/// How to start a process that speaks the [`Protocol`].
#[derive(Debug)]
pub struct ChatLaunch<'a> {
    /// A program may give a new conversation another id, with an [`Event::Session`].
    pub session: &'a SessionId,
    /// A session with no transcript cannot be resumed, and one with a transcript cannot be started.
    pub transcript: Option<PathBuf>,
    pub cwd: &'a str,
    pub mode: &'a str,
    pub model: &'a str,
    /// The definition to run as, if any. The caller has checked that it exists.
    pub specialist: &'a str,
    /// A resumed session forgets the name that the user gave it.
    pub name: Option<&'a str>,
    /// A file with text for the system prompt.
    pub instructions: Option<PathBuf>,
    /// Whether it may be switched to Allow all later.
    pub may_allow_all: bool,
    /// Nothing is loaded of a folder that is not trusted, since the program could pick up hooks that a checkout
    /// brings in the middle of a turn.
    pub is_restricted: bool,
}

impl ChatLaunch<'_> {
    /// `None` leaves the model to the program's settings.
    pub fn chosen_model(&self) -> Option<&str> {
        chosen_model(self.model)
    }

    pub fn instructions_text(&self) -> String {
        self.instructions.as_ref().and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default()
    }
}

pub fn chosen_model(model: &str) -> Option<&str> {
    Some(model).filter(|model| !matches!(*model, "" | "default"))
}

/// How to start the program's own interface, in a terminal. What is empty is left to the program's settings.
#[derive(Default)]
pub struct TerminalLaunch<'a> {
    /// `Some("")` opens its picker.
    pub resumes: Option<&'a str>,
    /// The id for a new conversation.
    pub begins: &'a str,
    pub specialist: &'a str,
    pub mode: &'a str,
    pub model: &'a str,
    pub instructions: &'a str,
    /// That of the conversation which it resumes.
    pub transcript: Option<&'a Path>,
}

/// It is stored as JSON, so a name here is never changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub media_type: String,
    pub base64: String,
}

#[derive(Debug, Clone, Copy)]
pub enum Control<'a> {
    /// It comes first, and begins or resumes the conversation if the arguments have not.
    Open(&'a ChatLaunch<'a>),
    /// Answered with a [`Greeting`], at any time.
    Greet,
    /// Messages that wait their turn are withdrawn too.
    Interrupt,
    /// The message with this id, if it still waits its turn.
    Withdraw(&'a str),
    Mode(&'a str),
    Model(&'a str),
    /// The allow rules of a process that loads nothing of its folder. They replace those given before.
    Rules(&'a [String]),
    /// Whether it is to stop before each call to the model, with an [`Event::AtGate`].
    Gate(bool),
}

/// What a process has said.
#[derive(Debug, Clone)]
pub enum Event {
    /// The conversation that the process has now, which `/clear` changes.
    Session(SessionId),
    /// It stays busy while subagents work in the background.
    Busy(bool),
    /// When the lines around this were written. A request has no time of its own.
    Clock(Time),
    Mode(String),
    /// Of the message with this id.
    Progress(String, Progress),
    Retrying(Retry),
    ReplyBegan,
    Text(Block, String),
    ReplyEnded,
    /// The model has given the session or one of its runs the reply with this id, at the last [`Event::Clock`].
    Replied(Option<RunId>, String),
    /// It has paid for a reply, and is about to call the model again.
    Spent,
    /// What the transcript tells only later, or not as well.
    Fact(Fact),
    /// With the time of the reset, if one of them has refused a request.
    Limits(Limits, Option<Time>),
    TurnEnded(TurnEnd),
    /// The session or one of its runs is about to call the model, and waits for the request with this id.
    AtGate(String, Option<RunId>),
    /// By the request's id.
    Asked(String, Box<Prompt>),
    /// A request of a kind that is not known, by its id and with that kind. The turn waits for a reply to it.
    Unsupported(String, String),
    /// The request was answered or withdrawn.
    Closed(String),
    /// To the control request with this id. Only a greeting says anything.
    Response(String, Result<Greeting, String>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Progress {
    Started,
    /// This may come before the end of the turn.
    Completed,
    Cancelled,
    /// The process has not taken it, for this reason.
    Refused(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    pub reply: String,
    pub index: u32,
    pub thinking: bool,
}

/// It is stored as JSON, so a name here is never changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TurnEnd {
    Replied(String),
    Interrupted,
    Failed(String),
}

#[derive(Debug, Clone, Default)]
pub struct Greeting {
    pub commands: Vec<Command>,
    /// It names no way of logging in that we know.
    pub seems_logged_out: bool,
    /// Background commands or scheduled prompts, which would end with the process. An older version does not tell.
    pub has_work: Option<bool>,
}
