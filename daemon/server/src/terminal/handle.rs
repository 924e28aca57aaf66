//! One terminal, as the async thread sees it. Its engine works on other threads, one job at a time
//! and in the order of asking, so a flood holds up neither the daemon nor another terminal.

use std::sync::Arc;
use std::time::Duration;

use bullpen_base::task::{off_thread, return_memory};
use bullpen_core::SessionId;
use bullpen_dbus::{Error, Object, Output, ProgramStatus, Terminal, TerminalState};
use bullpen_keeper::Folder;
use tokio::runtime;
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::engine::{Engine, Summary};
use super::input::Typing;
use super::record::Record;
use crate::live_state::LiveState;
use crate::observe::Observer;
use crate::supervise::{self, DISK_RETRY, ENDING, OutputSignal};

/// A screen that nobody has used for this long sleeps on disk.
const REST: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Handle(Arc<Shared>);

pub struct Shared {
    pub folder: Folder,
    engine: Arc<Mutex<Engine>>,
    /// Whoever waits on the terminal holds a receiver.
    pub summary: watch::Sender<Summary>,
    /// When it was last used, while a task waits to put it to sleep.
    used: watch::Sender<Option<Instant>>,
    pub typing: Mutex<Typing>,
    live_state: LiveState,
    observer: Observer,
}

impl std::ops::Deref for Handle {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Handle {
    pub fn new(
        folder: Folder,
        record: Record,
        is_new: bool,
        live_state: LiveState,
        observer: Observer,
    ) -> Self {
        let mut engine = Engine::new(folder.clone(), record, is_new);
        let summary = engine.summary().clone();
        live_state.show(Object::Terminal(summary.record.terminal.clone()));
        Self(Arc::new(Shared {
            folder,
            engine: Arc::new(Mutex::new(engine)),
            summary: watch::Sender::new(summary),
            used: watch::Sender::new(None),
            typing: Mutex::default(),
            live_state,
            observer,
        }))
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn record(&self) -> Record {
        self.summary.borrow().record.clone()
    }

    pub fn terminal(&self) -> Terminal {
        self.record().terminal
    }

    /// Returns once what it changed is in the summary and on the live state.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Engine) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let (mut engine, handle) = (self.engine.clone().lock_owned().await, self.clone());
        off_thread(move || handle.run(&mut engine, work)).await
    }

    /// As [`Handle::work`], for a job that takes less time than a change of threads does.
    pub async fn glance<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Engine) -> T + Send + 'static,
    ) -> Result<T, Error> {
        match self.engine.try_lock().ok().filter(|engine| engine.is_awake()) {
            Some(mut engine) => Ok(self.run(&mut engine, work)),
            None => self.work(work).await,
        }
    }

    fn run<T>(&self, engine: &mut Engine, work: impl FnOnce(&mut Engine) -> T) -> T {
        let outcome = work(engine);
        self.publish(engine.summary());
        if engine.is_worth_sleeping() && self.used.send_replace(Some(Instant::now())).is_none() {
            runtime::Handle::current().spawn(self.clone().doze());
        }
        outcome
    }

    fn publish(&self, now: &Summary) {
        let before = self.summary.borrow().clone();
        let (record, is_linked) = (&now.record, now.record.session_pid != 0);
        if before.record.terminal != record.terminal {
            self.live_state.show(Object::Terminal(record.terminal.clone()));
        }
        // An old report of a dialog still names it. Any other may be behind what the registry says.
        let is_open_dialog = record.terminal.status == ProgramStatus::Blocked
            && (before.record.session_pid, &before.status) != (record.session_pid, &now.status);
        if let (Some(session), Some(status)) = (SessionId::new(&record.terminal.session), &now.status)
            && is_linked
            && (now.reports > before.reports || is_open_dialog)
        {
            self.observer.note_report(
                session,
                record.terminal.status,
                status.kind.clone(),
                status.message.clone(),
            );
        }
        if before != *now {
            self.summary.send_replace(now.clone());
        }
    }

    async fn doze(self) {
        while let Some(used) = { *self.used.borrow() }.filter(|used| used.elapsed() < REST) {
            sleep_until(used + REST).await;
            self.summary.closed().await;
        }
        let mut engine = self.engine.clone().lock_owned().await;
        self.used.send_replace(None);
        let _ = off_thread(move || {
            engine.sleep();
            return_memory();
        })
        .await;
    }

    /// Follows the program's output until it has ended.
    pub async fn follow(&self, mut signal: OutputSignal) -> Result<(), Error> {
        loop {
            let has_ended = signal.has_ended();
            match self.work(|engine| (engine.pump(), engine.is_overdue())).await? {
                (true, _) => {}
                _ if has_ended => return self.work(Engine::finish).await,
                (_, true) => sleep(DISK_RETRY).await,
                _ => signal.next().await,
            }
        }
    }

    pub async fn read(&self, cursor: u64, with_scrollback: bool) -> Result<Output, Error> {
        let mut summary = self.summary.subscribe();
        loop {
            let _ = summary.wait_for(|now| now.cursor != cursor || !now.record.terminal.is_running()).await;
            if let Some(output) = self.work(move |engine| engine.read(cursor, with_scrollback)).await? {
                return Ok(output);
            }
        }
    }

    pub async fn ended(&self) {
        let _ = self.summary.subscribe().wait_for(|now| !now.record.terminal.is_running()).await;
    }

    /// Ends its program, and moves it to the history.
    pub async fn close(&self) -> Result<(), Error> {
        let Terminal { name, state, .. } = self.terminal();
        if state == TerminalState::Running {
            supervise::end(&self.folder);
            timeout(ENDING, self.ended()).await.map_err(|_| Error::Failed(format!("{name} does not end")))?;
        }
        self.work(|engine| engine.change(|record| record.terminal.state = TerminalState::Closed)).await
    }
}
