//! What a source can tell us, in terms that belong to no particular agent program.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::{Goal, Purpose, Remark, Retry, TitleSource, Wait, one_line};

/// Milliseconds from the Unix epoch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub u64);

impl Time {
    /// The bus and the database count microseconds.
    pub fn usec(self) -> u64 {
        self.0.saturating_mul(1000)
    }

    pub fn from_usec(usec: u64) -> Self {
        Self(usec / 1000)
    }

    pub fn just_before(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    pub(crate) fn set_back(&mut self, millis: u64) {
        self.0 = self.0.saturating_sub(millis);
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as u64))
    }
}

macro_rules! ids {
    ($($name:ident),*) => {$(
        /// An id that is safe to use as a file name and to print.
        #[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(String);

        impl $name {
            pub fn new(id: &str) -> Option<Self> {
                let plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
                (plain && (1..=128).contains(&id.len())).then(|| Self(id.to_owned()))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    )*};
}
ids!(SessionId, RunId);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WaitKind {
    /// Any other dialog, most often one that the user opened, such as the model picker.
    Dialog,
    Permission,
    Question,
    Plan,
}

impl WaitKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Dialog => "dialog",
            Self::Permission => "permission",
            Self::Question => "question",
            Self::Plan => "plan",
        }
    }
}

/// Ordered by how much it needs the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Idle,
    Busy,
    Waiting(WaitKind),
}

/// A running process, as the registry or its program describes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Process {
    /// Zero for a chat that is shown only for its [`Halt`].
    pub pid: u32,
    pub session: SessionId,
    pub cwd: String,
    /// Only a name that the user chose.
    pub name: Option<String>,
    pub started: Time,
    pub status: Status,
    pub status_since: Time,
    /// The program's own name for it, if it runs in the background.
    pub job: Option<String>,
    /// The session that was parked, and goes on as this one.
    pub continues: Option<SessionId>,
    /// What it waits for, where no call can tell.
    pub dialog: Option<String>,
    /// Its turn is over, and a command of its goes on.
    pub has_shells: bool,
    pub host: Launcher,
    pub witness: Witness,
}

impl Process {
    /// One in a terminal, which has been idle since it started.
    pub fn new(pid: u32, session: SessionId, cwd: String, started: Time, witness: Witness) -> Self {
        Self {
            pid,
            session,
            cwd,
            name: None,
            started,
            status: Status::Idle,
            status_since: started,
            job: None,
            continues: None,
            dialog: None,
            has_shells: false,
            host: Launcher::Terminal,
            witness,
        }
    }
}

/// Whose word the [`Status`] of a process is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Witness {
    Registry,
    /// The program tells it over a connection, or in a chat's output.
    Program,
    /// Nobody's. The transcript shows whether a turn is under way, and never shows a prompt.
    Transcript,
}

/// Who runs a process.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Launcher {
    #[default]
    Terminal,
    /// Another program, with no terminal.
    Script,
    /// In a terminal that was started for it to be driven in. It is nobody's figure but its own.
    Worker,
    /// In a terminal that the user opened for a specialist. It too has a figure of its own.
    Specialist,
    Bullpen {
        /// Whom it runs for, whoever else has the same folder.
        agent: Option<String>,
        /// The name of one that runs for nobody, as a test chat does. It has a figure of its own.
        alone: Option<String>,
        halt: Option<Halt>,
    },
}

/// Why a chat of the daemon's cannot go on without the user. It is shown with or without a process.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Halt {
    /// Its process has crashed, with these last words.
    Crashed(String),
    /// Its process was ended from outside in the middle of a turn, as by a reboot.
    CutOff(String),
    /// Its last turn failed at this time, with this error.
    Failed(Time, String),
    /// Its folder has to be trusted first. The text asks for that.
    Untrusted(String),
}

/// A prompt that can be answered from outside, for as long as its ticket is held.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hold {
    pub ticket: String,
    pub call: Call,
    pub by: Option<RunId>,
    pub asked: Time,
    /// It was put to an earlier daemon, so it may have been answered unobserved.
    pub again: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    tool: String,
    target: String,
    /// What it is that the user is asked for, should this call wait.
    pub(crate) asks: WaitKind,
    pub(crate) purpose: Purpose,
    pub(crate) is_shell: bool,
}

impl Call {
    /// `target` is what the tool works on: a command, a file, a question.
    pub fn new(tool: &str, target: &str, asks: WaitKind) -> Self {
        Self {
            tool: one_line(tool),
            target: one_line(target),
            asks,
            purpose: Purpose::Other,
            is_shell: false,
        }
    }

    pub fn for_purpose(self, purpose: Purpose, is_shell: bool) -> Self {
        Self { purpose, is_shell, ..self }
    }

    pub fn tool(&self) -> &str {
        &self.tool
    }

    pub fn target(&self) -> &str {
        &self.target
    }

    pub fn asks(&self) -> WaitKind {
        self.asks
    }

    /// `Bash: npm test`.
    pub fn summary(&self) -> String {
        if self.target.is_empty() { self.tool.clone() } else { format!("{}: {}", self.tool, self.target) }
    }

    pub fn request(&self) -> String {
        match self.asks {
            WaitKind::Question if !self.target.is_empty() => self.target.clone(),
            WaitKind::Plan => "Approval of a plan".to_owned(),
            _ => self.summary(),
        }
    }
}

/// One thing that happened in a session, by a hook's or the transcript's account.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fact {
    SessionStarted,
    SessionEnded,
    Prompted,
    /// The words that a turn was given: the user's, or those of whatever woke the session.
    PromptText(String),
    /// The permission mode, by the program's own name for it.
    Mode(String),
    /// The model made a call. `running` once it is known to be past any permission prompt.
    CallOpened {
        id: String,
        call: Call,
        running: bool,
    },
    CallClosed {
        id: String,
        failed: bool,
    },
    /// A command goes on in the background. It ends as a run of that id does.
    ShellStarted {
        id: RunId,
        command: String,
    },
    /// The model has a request that has not failed.
    Requested,
    Retrying(Retry),
    Compacting,
    /// The model has nothing more to do. A hook may still send it back to work.
    Concluded,
    /// It has teammates in processes of their own. The registry calls it busy for as long as they live.
    Leads,
    /// It is a teammate.
    Teammate {
        name: String,
        lead: Option<SessionId>,
    },
    /// The dialog that it shows is a teammate's request, in these words.
    Relays(String),
    /// Whether the teammate's request that it shows is in the inbox, where it counts as that teammate's wait.
    RelayHeld(bool),
    /// The model writes to the user.
    Replying,
    /// By the user. It comes beside the turn's end.
    Interrupted,
    Goal(Goal),
    /// The user is being asked about this call. A subagent's question outlasts its parent's turn.
    Asked {
        call: Call,
        by: Option<RunId>,
    },
    /// A call that may have been asked about has run, or was refused.
    Answered(Call),
    /// Finished or interrupted, perhaps with subagents still at work in the background.
    TurnEnded {
        background_agents: usize,
    },
    TurnFailed {
        message: String,
    },
    /// With the time that its source has written on it, if there is one.
    Remark(Option<Time>, Remark),
    /// Its host holds it back from the model until the user has answered this, or no longer.
    Paused(Option<String>),
    Titled(TitleSource, String),
    /// Its transcript is read anew, and the prompt that gave it a title may be gone.
    Rewritten,
    Model(String),
    Branch(String),
    /// The size of the conversation, in tokens.
    Context(u64),
    /// How large the conversation may get, or 0 for its model's usual size.
    ContextSize(u64),
    /// The turn uses this skill, whether the model called it or the user typed it.
    Skill(String),
    Run(RunId, RunFact),
}

/// One thing that happened in a subagent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RunFact {
    Assigned(Assignment),
    /// It has begun, or goes on.
    Worked,
    CallOpened {
        id: String,
        call: Call,
    },
    CallClosed {
        id: String,
    },
    Model(String),
    Ended(Outcome),
}

/// Who was called, by whom and what for. No one source tells all of it, and what is not known is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Assignment {
    pub specialist: String,
    pub description: String,
    /// The id of the caller's tool call.
    pub call: String,
    /// The run that made that call, unless the session itself did.
    pub parent: Option<RunId>,
}

impl Assignment {
    pub fn add(&mut self, more: Self) {
        let known = [&mut self.specialist, &mut self.description, &mut self.call];
        for (known, told) in known.into_iter().zip([more.specialist, more.description, more.call]) {
            if !told.is_empty() {
                *known = one_line(&told);
            }
        }
        self.parent = more.parent.or(self.parent.take());
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Completed,
    Failed,
    Killed,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Killed => "killed",
        }
    }
}

/// What one hook tells.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hearing {
    pub session: SessionId,
    pub cwd: String,
    pub facts: Vec<Fact>,
    pub claim: Option<Claim>,
}

/// The process that a hook says it comes from. Only the system can tell whether that is so.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Proven(u32),
    Refused(u32),
}

/// What a session tells the terminal that it runs in, when that is one of ours.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Report {
    Working,
    /// It names the very dialog that is on screen.
    Blocked(Wait),
    Failed(String),
    AtRest,
}
