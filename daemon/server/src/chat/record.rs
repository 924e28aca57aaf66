//! What is kept of a chat between its processes.

use bullpen_core::{Host, Process, SessionId, Status, Time};
use bullpen_dbus::Error;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::clock::now_usec;
use crate::daemon::new_id;
use crate::database::{Json, Rows, Shared};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub id: String,
    /// `None` for a freelancer's conversation.
    pub agent: Option<String>,
    /// For a test chat or a workflow's step: the definition that it runs as, or an empty name for the
    /// assistant. Such a chat never becomes an agent's.
    pub specialist: Option<String>,
    pub folder: String,
    /// It may have no transcript yet.
    pub session: String,
    /// When the user last chose this conversation, or wrote to it.
    pub chosen_usec: u64,
    /// How its last process ended.
    pub exit: String,
    /// Until the next process starts, or the user stops it.
    pub crash: Option<Crash>,
    #[serde(skip)]
    pub running: Option<Running>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Crash {
    pub pid: u32,
    pub millis: u64,
    pub last_words: String,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Running {
    pub keeper: u32,
    pub pid: u32,
    pub started: Time,
}

impl Record {
    pub fn new(agent: Option<String>, folder: String, session: Option<String>) -> Self {
        let session = session.unwrap_or_else(new_id);
        Self { id: new_id(), agent, folder, session, chosen_usec: now_usec(), ..Self::default() }
    }

    pub async fn load_all(database: &Shared) -> Result<Vec<Self>, Error> {
        database.run(|messages| messages.records("SELECT record FROM chats", [])).await
    }

    pub async fn save(&self, database: &Shared) -> Result<(), Error> {
        let (sql, record) = ("REPLACE INTO chats VALUES (?,?)", self.clone());
        database.run(move |messages| messages.execute(sql, params![record.id, Json(&record)])).await.map(drop)
    }

    pub async fn delete(self, database: &Shared) -> Result<(), Error> {
        database.run(|messages| messages.execute("DELETE FROM chats WHERE id = ?", [self.id])).await.map(drop)
    }

    /// The process that the office is to show for it, if any.
    pub fn shown(&self) -> Option<Process> {
        let (pid, since, crash) = match (self.running, &self.crash) {
            (Some(running), _) => (running.pid, running.started, None),
            (None, Some(Crash { pid, millis, last_words })) => {
                let last_line =
                    last_words.lines().next_back().map(|line| format!(": {line}")).unwrap_or_default();
                let how = if self.exit.is_empty() { String::new() } else { format!(" ({})", self.exit) };
                (*pid, Time(*millis), Some(format!("Claude Code crashed{how}{last_line}")))
            }
            (None, None) => return None,
        };
        let alone =
            self.specialist.clone().map(|name| if name.is_empty() { "Assistant".to_owned() } else { name });
        Some(Process {
            pid,
            session: SessionId::new(&self.session)?,
            cwd: self.folder.clone(),
            name: None,
            started: since,
            status: Status::Idle,
            status_since: since,
            background: false,
            has_shells: false,
            host: Host::Bullpen { agent: self.agent.clone(), alone, crash },
        })
    }
}
