//! What is known of a terminal apart from its screen. It is the file `record.json` in its folder.

use std::{fs, io};

use bullpen_dbus::{ProgramStatus, Terminal, TerminalKind, TerminalState};
use bullpen_keeper::Folder;
use bullpen_screen::Size;
use serde::{Deserialize, Serialize};

const FILE: &str = "record.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(flatten, with = "TerminalRow")]
    pub terminal: Terminal,
    pub keeper: u32,
    /// The processes behind the two sessions, while they run. `/clear` changes a session's id.
    pub session_pid: u32,
    pub orchestrator_pid: u32,
    /// An agent started it, so what runs in it does not speak for the user.
    pub by_agent: bool,
    /// So viewers get that title, and none that the program sets.
    pub has_sessions_title: bool,
    /// Those that it showed before its present session, whose words may still be in its scrollback.
    pub earlier_sessions: Vec<String>,
    /// It has shown a conversation that has been erased, so nothing of it is kept once it has ended.
    pub is_doomed: bool,
}

/// The keys of a terminal in its file. They stay as they are if the bus record changes.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Terminal", default = "Terminal::default")]
struct TerminalRow {
    id: String,
    name: String,
    kind: TerminalKind,
    command: String,
    cwd: String,
    title: String,
    state: TerminalState,
    exit_code: i32,
    pid: u32,
    columns: u32,
    rows: u32,
    agent: String,
    specialist: String,
    session: String,
    worker: bool,
    orchestrator: String,
    status: ProgramStatus,
    status_message: String,
    started_usec: u64,
    ended_usec: u64,
}

impl Record {
    pub fn load(folder: &Folder) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.0.join(FILE))?)?)
    }

    pub fn save(&self, folder: &Folder) -> io::Result<()> {
        folder.replace(&folder.0.join(FILE), &serde_json::to_vec(self)?)
    }

    pub fn size(&self) -> Size {
        Size { columns: self.terminal.columns as u16, rows: self.terminal.rows as u16 }
    }

    pub fn runs_an_agent(&self) -> bool {
        self.by_agent || self.terminal.worker || self.terminal.kind == TerminalKind::Agent
    }

    /// Whether `pid` is its keeper or its program.
    pub fn has_process(&self, pid: u32) -> bool {
        self.terminal.is_running() && [self.keeper, self.terminal.pid].contains(&pid)
    }
}
