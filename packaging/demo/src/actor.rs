//! A live session: a transcript, a process, and the registry entry that joins them.

use std::fs;
use std::io;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::Thread;

/// It has a [`Thread`]'s methods too. Those that are repeated here also set the entry's status.
pub struct Actor {
    pub entry: PathBuf,
    thread: Thread,
    started: Timestamp,
    /// The daemon believes only an entry whose process runs. This one ends when its input closes,
    /// so it never outlives us.
    process: Child,
}

impl Actor {
    /// Starts an idle session in `cwd`, among the files of the configuration folder `claude`.
    pub fn start(claude: &Path, cwd: &str) -> io::Result<Self> {
        let thread = Thread::new(claude, cwd)?;
        fs::create_dir_all(claude.join("sessions"))?;
        let process =
            Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let entry = claude.join(format!("sessions/{}.json", process.id()));
        // Claude Code takes a moment to start, and what is as old as its process is an earlier one's.
        let started = Timestamp::now() - SignedDuration::from_secs(1);
        let actor = Self { entry, thread, started, process };
        actor.write_entry("idle", None, started)?;
        Ok(actor)
    }

    pub fn prompt(&mut self, text: &str) -> io::Result<()> {
        self.thread.prompt(text)?;
        self.set_status("busy", None)
    }

    /// Makes a call that waits for the user until [`Actor::allow`].
    pub fn ask(&mut self, tool: &str, input: Value) -> io::Result<()> {
        self.call(tool, input)?;
        self.set_status(
            "waiting",
            Some(if tool == "AskUserQuestion" { "input needed" } else { "permission prompt" }),
        )
    }

    pub fn allow(&self) -> io::Result<()> {
        self.set_status("busy", None)
    }

    pub fn finish_turn(&mut self) -> io::Result<()> {
        self.thread.finish_turn()?;
        self.set_status("idle", None)
    }

    /// Esc, which before the reply begins writes no line.
    pub fn escape(&self) -> io::Result<()> {
        self.set_status("idle", None)
    }

    pub fn fail(&mut self, message: &str) -> io::Result<()> {
        self.thread.fail(message)?;
        self.set_status("idle", None)
    }

    /// As if it had started at `then`, and done nothing since.
    pub fn idle_since(&mut self, then: Timestamp) -> io::Result<()> {
        self.started = then;
        self.write_entry("idle", None, then)
    }

    /// As after `kill -9`: the process is gone, and its entry stays.
    pub fn crash(&mut self) -> io::Result<()> {
        self.process.kill()?;
        self.process.wait().map(drop)
    }

    fn set_status(&self, status: &str, waiting_for: Option<&str>) -> io::Result<()> {
        self.write_entry(status, waiting_for, Timestamp::now())
    }

    fn write_entry(&self, status: &str, waiting_for: Option<&str>, since: Timestamp) -> io::Result<()> {
        let entry = json!({
            "pid": self.process.id(),
            "sessionId": self.id,
            "cwd": self.cwd,
            "startedAt": self.started.as_millisecond(),
            "kind": "interactive",
            "status": status,
            "waitingFor": waiting_for,
            "statusUpdatedAt": since.as_millisecond(),
        });
        fs::write(&self.entry, entry.to_string())
    }
}

impl Deref for Actor {
    type Target = Thread;

    fn deref(&self) -> &Thread {
        &self.thread
    }
}

impl DerefMut for Actor {
    fn deref_mut(&mut self) -> &mut Thread {
        &mut self.thread
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.entry);
        let _ = self.crash();
    }
}
