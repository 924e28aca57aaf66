//! What is kept of a chat between its processes.

use std::path::Path;
use std::sync::Arc;

use bullpen_agent::discovery::LiveProcess;
use bullpen_agent::{Program, Programs};
use bullpen_base::clock::now_usec;
use bullpen_base::database::{Database, Json, Rows};
use bullpen_base::id::new_id;
use bullpen_core::{Halt, Launcher, Process, SessionId, Status, Time, Witness};
use bullpen_dbus::{Agent, Error};
use rusqlite::params;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub id: String,
    /// The name of its program. Format 1 has none, which is the default program.
    pub program: String,
    /// The folder of the account that it last ran with, or empty for the default one.
    pub account: String,
    /// `None` for a freelancer's conversation.
    pub agent: Option<String>,
    /// For a test chat or a workflow's step: the definition that it runs as, or an empty name for the
    /// assistant. Such a chat never becomes an agent's.
    pub specialist: Option<String>,
    pub folder: String,
    /// Where it works while that folder, a worktree, is gone.
    pub stand_in_folder: Option<String>,
    /// It may have no transcript yet.
    pub session: String,
    /// The conversation has begun, or the user has chosen it. Until then a terminal in the agent's folder
    /// may take its place.
    pub is_kept: bool,
    /// No agent of its folder takes it over: it is a terminal's conversation, or that of a removed agent.
    pub is_aside: bool,
    /// What the user had named the session in its terminal.
    pub name: Option<String>,
    /// When the user last chose this conversation, or wrote to it.
    pub chosen_usec: u64,
    /// How its last process ended.
    pub exit: String,
    /// Until the next process starts, or the user stops it.
    pub crash: Option<Crash>,
    /// Until the next turn begins, or the user stops it.
    pub failure: Option<Failure>,
    /// Since when it has waited for the user to trust its folder.
    pub awaits_trust_millis: Option<u64>,
    #[serde(skip)]
    pub running: Option<Running>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub millis: u64,
    pub error: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Crash {
    pub millis: u64,
    pub last_words: String,
    /// It was ended from outside, as by a reboot.
    #[serde(default)]
    pub is_cut_off: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Running {
    pub keeper: u32,
    pub pid: u32,
    pub started: Time,
    /// Where that is the registry, the registry has the status too.
    pub witness: Witness,
    pub status: Status,
    pub status_since: Time,
}

impl Record {
    pub fn new(program: String, agent: Option<String>, folder: String, session: Option<String>) -> Self {
        let is_kept = session.is_some();
        let session = session.unwrap_or_else(new_id);
        Self {
            id: new_id(),
            program,
            agent,
            folder,
            session,
            is_kept,
            chosen_usec: now_usec(),
            ..Self::default()
        }
    }

    pub async fn load_all(database: &Database) -> Result<Vec<Self>, Error> {
        database.run(|messages| messages.records("SELECT record FROM chats", [])).await
    }

    pub async fn save(&self, database: &Database) -> Result<(), Error> {
        let (sql, record) = ("REPLACE INTO chats VALUES (?,?)", self.clone());
        database.run(move |messages| messages.execute(sql, params![record.id, Json(&record)])).await.map(drop)
    }

    pub async fn delete(self, database: &Database) -> Result<(), Error> {
        database.run(|messages| messages.execute("DELETE FROM chats WHERE id = ?", [self.id])).await.map(drop)
    }

    pub fn cwd(&self) -> String {
        self.stand_in_folder.as_ref().unwrap_or(&self.folder).clone()
    }

    /// Its account may no longer be observed, and then its next process chooses another.
    pub fn program_among(&self, programs: &Programs) -> Result<Arc<Program>, Error> {
        programs
            .with_account(&self.program, &self.account)
            .or_else(|_| programs.named(&self.program))
            .cloned()
    }

    pub fn runs(&self, program: &str) -> bool {
        self.program == program || self.program.is_empty()
    }

    /// An agent whose folder or program has changed is another agent with the same id.
    pub fn belongs_to(&self, agent: &Agent) -> bool {
        self.agent.as_ref() == Some(&agent.id)
            && self.runs(&agent.program)
            && Path::new(&self.folder).starts_with(&agent.cwd)
    }

    /// A crash counts too, until a new process has had a prompt.
    pub fn last_failure(&self, program: &Program) -> Option<Failure> {
        let Some(Crash { millis, last_words, .. }) = &self.crash else { return self.failure.clone() };
        let last_line = last_words.lines().next_back().map(|line| format!(": {line}")).unwrap_or_default();
        let how = if self.exit.is_empty() { String::new() } else { format!(" ({})", self.exit) };
        Some(Failure { millis: *millis, error: format!("{} crashed{how}{last_line}", program.title) })
    }

    pub fn is_cut_off(&self) -> bool {
        self.crash.as_ref().is_some_and(|crash| crash.is_cut_off)
    }

    /// Whether it cannot go on without the user.
    pub fn is_halted(&self) -> bool {
        self.awaits_trust_millis.is_some() || self.crash.is_some() || self.failure.is_some()
    }

    /// Why it needs the user, and since when.
    fn halt(&self, program: &Program) -> Option<(Halt, Time)> {
        if let Some(millis) = self.awaits_trust_millis {
            return Some((Halt::Untrusted(format!("Trust: {}", self.cwd())), Time(millis)));
        }
        let Failure { millis, error } = self.last_failure(program)?;
        let halt = match &self.crash {
            Some(crash) if crash.is_cut_off => Halt::CutOff(error),
            Some(_) => Halt::Crashed(error),
            None => Halt::Failed(Time(millis), error),
        };
        Some((halt, Time(millis)))
    }

    /// The process that the office is to show for it, if any.
    pub fn shown(&self, program: &Program) -> Option<LiveProcess> {
        let (halt, halted) = self.halt(program).unzip();
        let session = SessionId::new(&self.session)?;
        let process = match self.running {
            Some(Running { pid, started, witness, status, status_since, .. }) => {
                Process { status, status_since, ..Process::new(pid, session, self.cwd(), started, witness) }
            }
            None => Process::new(0, session, self.cwd(), halted?, program.witness()),
        };
        let alone =
            self.specialist.clone().map(|name| if name.is_empty() { "Assistant".to_owned() } else { name });
        let host = Launcher::Bullpen { agent: self.agent.clone(), alone, halt };
        Some(LiveProcess::new(
            program.name,
            program.setup.home(),
            Process { name: self.name.clone(), host, ..process },
        ))
    }
}
