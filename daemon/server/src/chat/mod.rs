//! Conversations that the daemon runs, and messages to those that it does not.
//!
//! Each agent has at most one chat, each chat at most one process, and no two chats have the same
//! conversation. A chat outlasts its processes, and its process outlasts the daemon.

mod calls;
pub mod channels;
mod child;
mod content;
mod detached;
mod follow;
pub mod mcp_server;
mod outbox;
mod outside;
pub mod program;
mod record;
mod relay;
mod runner;
mod streams;
mod target;
mod trust;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use bullpen_claude::ConfigDir;
use bullpen_claude::transcript::{self, Fate};
use bullpen_core::{Process, SessionId};
use bullpen_dbus::{Delivery, Error, Paths};
use bullpen_keeper::Folder;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rusqlite_migration::M;
use tokio::sync::{mpsc, oneshot, watch};

pub use self::calls::checked_mode;
use self::channels::Channels;
pub use self::content::Content;
pub use self::follow::follow_terminals;
use self::outbox::Outbox;
use self::record::Record;
use self::runner::{Job, Runner};
use self::streams::Streams;
use self::trust::Trust;
use crate::board::Board;
use crate::clock::now_usec;
use crate::daemon::{failed, off_thread};
use crate::database::{self, Durability, Shared};
use crate::inbox::Inbox;
use crate::observe::Observer;
use crate::team::Team;

const MIGRATIONS: &[M<'_>] =
    &[M::up(include_str!("001-messages.sql")), M::up(include_str!("002-granted-rules.sql"))];
/// A test chat goes on as its specialist only while its chat is remembered.
const KEPT_SPENT: usize = 32;

/// What every chat works with.
#[derive(Clone)]
struct Context {
    board: Board,
    team: Team,
    observer: Observer,
    inbox: Inbox,
    database: Shared,
    outbox: Outbox,
    streams: Streams,
    channels: Channels,
    trust: Trust,
    projects: PathBuf,
    keepers: PathBuf,
}

#[derive(Clone)]
struct Handle {
    record: watch::Receiver<Record>,
    jobs: mpsc::UnboundedSender<Job>,
}

#[derive(Clone)]
pub struct Chats {
    context: Context,
    all: Arc<Mutex<Vec<Handle>>>,
    /// Held while it is settled which chat has an agent or a conversation.
    routing: Arc<tokio::sync::Mutex<()>>,
}

/// The chats as the last daemon left them.
pub struct Stored {
    database: Shared,
    records: Vec<Record>,
}

impl Stored {
    pub async fn open(paths: &Paths) -> anyhow::Result<Self> {
        let database = Shared::new(database::open(&paths.messages(), MIGRATIONS, Durability::PowerCut)?);
        Ok(Self { records: Record::load_all(&database).await?, database })
    }

    /// For the observer's first look, which would otherwise end their sessions.
    pub fn crashed(&self) -> HashMap<String, Process> {
        self.records.iter().filter_map(|record| Some((record.id.clone(), record.shown()?))).collect()
    }

    /// Returns once every child has been adopted, and its requests are in the inbox.
    pub async fn start(
        self,
        paths: &Paths,
        claude: &ConfigDir,
        (board, team, observer, inbox): (Board, Team, Observer, Inbox),
    ) -> Result<Chats, Error> {
        let context = Context {
            outbox: Outbox::load(self.database.clone(), board.clone()).await?,
            board,
            team,
            observer,
            inbox,
            trust: Trust { claude: claude.clone(), database: self.database.clone() },
            database: self.database,
            streams: Streams::default(),
            channels: Channels::default(),
            projects: claude.projects(),
            keepers: paths.keepers(),
        };
        let chats = Chats { context: context.clone(), all: Arc::default(), routing: Arc::default() };
        for record in self.records {
            if context.is_spent(&record) && !record.is_aside {
                record.delete(&context.database).await?;
            } else {
                chats.run(record).await?;
            }
        }
        for entry in context.outbox.open().into_iter().filter(|entry| entry.chat.is_none()) {
            tokio::spawn(relay::run(context.clone(), entry.delivery.id));
        }
        Ok(chats)
    }
}

impl Chats {
    pub fn streams(&self) -> &Streams {
        &self.context.streams
    }

    pub fn channels(&self) -> &Channels {
        &self.context.channels
    }

    /// Records that the user trusts this folder.
    pub async fn trust(&self, folder: &str) -> Result<(), Error> {
        self.context.trust.grant(folder).await
    }

    /// Ends this session's turn and process, if it has a chat. What it has detached goes on.
    pub async fn release(&self, session: &str) -> Result<(), Error> {
        let Some(chat) = self.of_session(session) else { return Ok(()) };
        chat.call(|runner| Box::pin(runner.release())).await
    }

    /// A command that detaches itself from its session still descends from that session's keeper.
    pub fn is_keeper(&self, pid: u32) -> bool {
        self.find(|record| record.running.is_some_and(|running| running.keeper == pid)).is_some()
    }

    /// The folder and the keeper of each that has a process.
    pub fn keepers(&self) -> Vec<(Folder, u32)> {
        let of =
            |record: Record| Some((Folder(self.context.keepers.join(record.id)), record.running?.keeper));
        self.handles().iter().map(Handle::record).filter_map(of).collect()
    }

    /// Each step of a workflow, and each test chat, would otherwise stay until the daemon ends.
    async fn forget_oldest_spent(&self) -> Result<(), Error> {
        let mut spent = Vec::from_iter(self.handles().iter().map(Handle::record));
        spent.retain(|record| record.running.is_none() && self.context.is_spent(record));
        for record in spent.into_iter().rev().skip(KEPT_SPENT) {
            self.all.lock().retain(|handle| handle.record.borrow().id != record.id);
            record.delete(&self.context.database).await?;
        }
        Ok(())
    }

    async fn run(&self, record: Record) -> Result<Handle, Error> {
        let ((latest, record), (jobs, queue)) = (watch::channel(record), mpsc::unbounded_channel());
        tokio::spawn(Runner::start(self.context.clone(), latest).await?.run(queue));
        let handle = Handle { record, jobs };
        self.all.lock().push(handle.clone());
        Ok(handle)
    }

    fn handles(&self) -> Vec<Handle> {
        self.all.lock().clone()
    }

    fn find(&self, is_wanted: impl Fn(&Record) -> bool) -> Option<Handle> {
        self.handles().into_iter().rfind(|handle| is_wanted(&handle.record.borrow()))
    }
}

impl Handle {
    fn record(&self) -> Record {
        self.record.borrow().clone()
    }

    /// The work is done even if the caller goes away.
    async fn call<T: Send + 'static>(
        &self,
        work: impl for<'a> FnOnce(&'a mut Runner) -> BoxFuture<'a, Result<T, Error>> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, outcome) = oneshot::channel();
        let _ = self.jobs.send(Box::new(|runner| Box::pin(async { drop(reply.send(work(runner).await)) })));
        outcome.await.map_err(failed)?
    }
}

impl Context {
    /// It belongs to no agent, and has no process, no message and nothing to show.
    fn is_spent(&self, record: &Record) -> bool {
        let has_work =
            self.keepers.join(&record.id).exists() || !self.outbox.under_way(&record.id).is_empty();
        record.agent.is_none() && record.halt().is_none() && !has_work
    }

    /// A session's own transcript and its length, if it has one.
    async fn transcript(&self, session: &str) -> Option<(PathBuf, u64)> {
        let (projects, session) = (self.projects.clone(), SessionId::new(session)?);
        let find = move || {
            let path = transcript::latest_in(&transcript::project_folders(&projects), &session)?;
            path.metadata().ok().map(|file| (path, file.len()))
        };
        off_thread(find).await.ok().flatten()
    }

    /// It has a transcript, with no conversation in it.
    async fn is_hollow(&self, session: &str) -> bool {
        let Some((path, _)) = self.transcript(session).await else { return false };
        matches!(off_thread(move || transcript::has_messages(&path)).await, Ok(Ok(false)))
    }

    async fn fate(&self, session: &str, offset: u64, id: &str) -> Fate {
        let (Some((path, _)), id) = (self.transcript(session).await, id.to_owned()) else {
            return Fate::default();
        };
        off_thread(move || transcript::fate(&path, offset, &id).ok()).await.ok().flatten().unwrap_or_default()
    }
}

fn queued(id: String, session: String, agent: Option<String>, route: &str) -> Delivery {
    let (agent, state, route) = (agent.unwrap_or_default(), "queued".to_owned(), route.to_owned());
    Delivery { id, session, agent, state, route, time_usec: now_usec(), ..Delivery::default() }
}
