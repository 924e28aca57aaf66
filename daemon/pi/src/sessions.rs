//! The sessions whose extensions have connected. They are written down, since a new daemon has to show them before
//! their extensions have found it.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use bullpen_agent::Liaison;
use bullpen_agent::discovery::LiveProcess;
use bullpen_agent::liaison::Office;
use bullpen_base::process::{self, ExitWatch};
use bullpen_base::watch::{Watch, WatchedPaths};
use bullpen_core::{Launcher, Process, SessionId, Time, Witness};
use bullpen_dbus::Error;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::UnixListener;
use tokio::runtime::Handle;
use tokio::sync::{Notify, mpsc};

use crate::NAME;
use crate::link::Link;

pub type Outbox = mpsc::UnboundedSender<Value>;

#[derive(Clone)]
pub struct Sessions {
    home: PathBuf,
    socket: PathBuf,
    /// By pid.
    known: Arc<Mutex<BTreeMap<u32, Known>>>,
    exited: Arc<Notify>,
}

struct Known {
    process: Process,
    start_ticks: Option<u64>,
    /// It is `None` while its extension is not connected.
    outbox: Option<Outbox>,
    exit: Option<ExitWatch>,
}

#[derive(Serialize, Deserialize)]
struct Written {
    pid: u32,
    start_ticks: Option<u64>,
    session: String,
    cwd: String,
    started: Time,
    has_terminal: bool,
}

impl Sessions {
    pub fn new(home: PathBuf, socket: PathBuf) -> Self {
        Self { home, socket, known: Arc::default(), exited: Arc::default() }
    }

    fn file(&self) -> PathBuf {
        self.socket.with_extension("json")
    }

    /// Returns once the session is shown as its extension has described it.
    pub async fn set(&self, office: &dyn Office, process: Process, outbox: &Outbox) {
        let (pid, outbox) = (process.pid, Some(outbox.clone()));
        let start_ticks = process::describe(pid).map(|described| described.start_ticks);
        let before = self
            .known
            .lock()
            .insert(pid, Known { process: process.clone(), start_ticks, outbox, exit: None });
        if before.is_none_or(|before| before.process.session != process.session) {
            self.write_down();
        }
        self.list(office).await;
    }

    /// Its process may be about to connect again, as after `/new`. Until then only its transcript tells of it.
    pub async fn disconnect(&self, office: &dyn Office, pid: u32, outbox: &Outbox) {
        if let Some(known) = self.known.lock().get_mut(&pid)
            && known.outbox.take_if(|own| own.same_channel(outbox)).is_some()
        {
            known.process.witness = Witness::Transcript;
        }
        self.list(office).await;
    }

    async fn list(&self, office: &dyn Office) {
        let is_there = |pid: &u32, known: &mut Known| {
            if known.outbox.is_none() && known.exit.is_none() {
                let exited = self.exited.clone();
                known.exit = ExitWatch::new(*pid, &Handle::current(), move || exited.notify_one()).ok();
            }
            known.outbox.is_some() || (known.exit.is_some() && process::is_running(*pid, known.start_ticks))
        };
        self.known.lock().retain(is_there);
        office.list(self.all()).await;
    }

    fn all(&self) -> Vec<LiveProcess> {
        self.known
            .lock()
            .values()
            .map(|known| LiveProcess::new(NAME, &self.home, known.process.clone()))
            .collect()
    }

    fn write_down(&self) {
        let written = |Known { process, start_ticks, .. }: &Known| Written {
            pid: process.pid,
            start_ticks: *start_ticks,
            session: process.session.to_string(),
            cwd: process.cwd.clone(),
            started: process.started,
            has_terminal: process.host == Launcher::Terminal,
        };
        let all = json!(Vec::from_iter(self.known.lock().values().map(written)));
        // Without the file, a session only leaves for a moment when the daemon restarts.
        let _ = fs::write(self.file(), all.to_string());
    }

    fn send(&self, session: &SessionId, message: Value) -> Result<(), Error> {
        let known = self.known.lock();
        let outbox = known
            .values()
            .filter(|known| known.process.session == *session)
            .find_map(|known| known.outbox.as_ref());
        outbox.and_then(|outbox| outbox.send(message).ok()).ok_or_else(|| {
            Error::Failed(
                "Bullpen's extension is not connected there; type /reload in its terminal".to_owned(),
            )
        })
    }

    /// The socket gets its name only once it listens, since an extension connects as soon as it sees that name.
    fn listen(&self) -> io::Result<UnixListener> {
        let unnamed = self.socket.with_extension("new");
        let _ = fs::remove_file(&unnamed);
        let listener = UnixListener::bind(&unnamed)?;
        fs::rename(&unnamed, &self.socket).map(|()| listener)
    }
}

#[async_trait]
impl Liaison for Sessions {
    fn present(&self) -> Vec<LiveProcess> {
        let all: Vec<Written> =
            serde_json::from_slice(&fs::read(self.file()).unwrap_or_default()).unwrap_or_default();
        let known = |Written { pid, start_ticks, session, cwd, started, has_terminal }| {
            let session = SessionId::new(&session).filter(|_| process::is_running(pid, start_ticks))?;
            let host = if has_terminal { Launcher::Terminal } else { Launcher::Script };
            let process = Process { host, ..Process::new(pid, session, cwd, started, Witness::Transcript) };
            Some((pid, Known { process, start_ticks, outbox: None, exit: None }))
        };
        *self.known.lock() = all.into_iter().filter_map(known).collect();
        self.all()
    }

    async fn attend(&self, office: Arc<dyn Office>, watch: Watch) {
        // Somebody who does not have Pi gets no socket.
        while !self.home.is_dir() {
            let mut paths = WatchedPaths::default();
            paths.note(&self.home);
            if !watch.set(paths) {
                watch.changed().await;
            }
        }
        watch.set(WatchedPaths::default());
        let listener = match self.listen() {
            Ok(listener) => listener,
            Err(error) => {
                return tracing::warn!("cannot listen for Pi at {}: {error}", self.socket.display());
            }
        };
        loop {
            self.list(&*office).await;
            tokio::select! {
                Ok((stream, _)) = listener.accept() => drop(tokio::spawn(Link::serve(stream, self.clone(), office.clone()))),
                () = self.exited.notified() => {}
            }
        }
    }

    async fn tell(&self, session: &SessionId, id: &str, text: &str) -> Result<(), Error> {
        self.send(session, json!({"type": "message", "id": id, "text": text}))
    }

    async fn interrupt(&self, session: &SessionId) -> Result<(), Error> {
        self.send(session, json!({"type": "interrupt"}))
    }
}
