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
mod outbox;
mod outside;
mod record;
mod relay;
mod resuming;
mod runner;
mod streams;
mod target;
mod trust;
mod waiting;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use bullpen_agent::discovery::LiveProcess;
use bullpen_agent::transcript::Fate;
use bullpen_agent::{Program, Programs};
use bullpen_base::clock::now_usec;
use bullpen_base::database::Database;
use bullpen_base::ports::Ports;
use bullpen_base::task::{failed, off_thread};
use bullpen_core::SessionId;
use bullpen_dbus::{Agent, Delivery, DeliveryRoute, DeliveryState, Error, Paths};
use bullpen_index::Indexes;
use bullpen_keeper::Folder;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};

use self::channels::Channels;
use self::child::Child;
pub use self::content::Content;
pub use self::follow::follow_terminals;
use self::outbox::Outbox;
pub use self::record::Record;
pub use self::resuming::Footing;
use self::runner::{Job, Runner};
use self::streams::Streams;
pub use self::target::Target;
use self::trust::Trust;
pub use self::waiting::Waiting;
use crate::budgets::Budgets;
use crate::config::Timing;
use crate::inbox::Inbox;
use crate::limits::Limits;
use crate::live_state::LiveState;
use crate::observe::Observer;
use crate::queue::Queue;
use crate::roster::Agents;
use crate::supervise;

/// A test chat goes on as its specialist only while its chat is remembered.
const KEPT_SPENT: usize = 32;

/// What every chat works with.
#[derive(Clone)]
struct Context {
    live_state: LiveState,
    agents: Agents,
    timing: watch::Receiver<Timing>,
    observer: Observer,
    inbox: Inbox,
    queue: Queue,
    limits: Limits,
    budgets: Budgets,
    database: Database,
    outbox: Outbox,
    streams: Streams,
    channels: Channels,
    programs: Programs,
    indexes: Indexes,
    keepers: PathBuf,
    ports: Ports,
}

#[derive(Clone)]
pub struct Handle {
    record: watch::Receiver<Record>,
    jobs: mpsc::UnboundedSender<Job>,
}

#[derive(Clone)]
pub struct Chats {
    context: Context,
    all: Arc<Mutex<Vec<Handle>>>,
    /// Held while it is settled which chat has an agent or a conversation.
    routing: Arc<tokio::sync::Mutex<()>>,
    handing_on: Arc<tokio::sync::Mutex<()>>,
}

/// The other parts of the daemon that chats work with.
pub struct Neighbours {
    pub live_state: LiveState,
    pub agents: Agents,
    pub observer: Observer,
    pub inbox: Inbox,
    pub queue: Queue,
    pub limits: Limits,
    pub budgets: Budgets,
    pub timing: watch::Receiver<Timing>,
}

/// The chats as the last daemon left them.
pub struct Stored {
    database: Database,
    programs: Programs,
    indexes: Indexes,
    records: Vec<Record>,
}

impl Stored {
    pub async fn load(
        paths: &Paths,
        database: Database,
        programs: Programs,
        indexes: Indexes,
    ) -> Result<Self, Error> {
        let mut records = Record::load_all(&database).await?;
        records.retain_mut(|record| {
            let folder = Folder(paths.keepers().join(&record.id));
            let Ok(program) = record.program_among(&programs) else {
                // Its record stays, for when `config.yaml` names that program again.
                tracing::warn!("a chat's program {} is not in config.yaml", record.program);
                supervise::end(&folder);
                return false;
            };
            record.running = Child::glimpse(&folder, &program);
            true
        });
        Ok(Self { records, database, programs, indexes })
    }

    /// The chats that no registry lists. The observer's first look would otherwise end their sessions.
    pub fn shown(&self) -> HashMap<String, LiveProcess> {
        let shown = |record: &Record| record.shown(&*record.program_among(&self.programs).ok()?);
        self.records.iter().filter_map(|record| Some((record.id.clone(), shown(record)?))).collect()
    }

    /// Returns once every child has been adopted, and its requests are in the inbox.
    pub async fn start(self, paths: &Paths, neighbours: Neighbours) -> Result<Chats, Error> {
        let Neighbours { live_state, agents, observer, inbox, queue, limits, budgets, timing } = neighbours;
        let context = Context {
            outbox: Outbox::load(self.database.clone(), live_state.clone()).await?,
            live_state,
            agents,
            timing,
            observer,
            inbox,
            queue,
            limits,
            budgets,
            database: self.database,
            streams: Streams::default(),
            channels: Channels::default(),
            programs: self.programs,
            indexes: self.indexes,
            keepers: paths.keepers(),
            ports: Ports(paths.ports()),
        };
        let chats = Chats {
            context: context.clone(),
            all: Arc::default(),
            routing: Arc::default(),
            handing_on: Arc::default(),
        };
        for record in self.records {
            if context.is_spent(&record) && !record.is_aside {
                record.delete(&context.database).await?;
            } else {
                chats.run(record).await?;
            }
        }
        for entry in
            context.outbox.open().into_iter().filter(|entry| entry.chat.is_none() && entry.is_under_way())
        {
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

    /// Records that the user trusts this agent's folder.
    pub async fn trust(&self, agent: &Agent) -> Result<(), Error> {
        self.context
            .trust_for(self.context.programs.with_account(&agent.program, &agent.account)?)
            .grant(&agent.cwd)
            .await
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

    pub fn handles(&self) -> Vec<Handle> {
        self.all.lock().clone()
    }

    fn find(&self, is_wanted: impl Fn(&Record) -> bool) -> Option<Handle> {
        self.handles().into_iter().rfind(|handle| is_wanted(&handle.record.borrow()))
    }
}

impl Handle {
    pub fn record(&self) -> Record {
        self.record.borrow().clone()
    }

    pub async fn interrupt(&self) -> Result<(), Error> {
        self.call(|runner| Box::pin(runner.interrupt())).await
    }

    /// Ends the process, and all that the chat has detached.
    pub async fn stop(&self) -> Result<(), Error> {
        self.call(|runner| Box::pin(runner.stop())).await
    }

    /// The processes that a stop would end besides the chat's own.
    pub async fn detached(&self) -> Result<Vec<String>, Error> {
        detached::list(self.record()).await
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
    fn trust_for(&self, program: &Program) -> Trust {
        Trust { driver: program.driver.clone(), database: self.database.clone() }
    }

    /// Whether the chat belongs to no agent, and has no process, no message and nothing to show.
    fn is_spent(&self, record: &Record) -> bool {
        let has_work =
            self.keepers.join(&record.id).exists() || !self.outbox.under_way(&record.id).is_empty();
        record.agent.is_none() && !record.is_halted() && !has_work
    }

    /// A session's own transcript and its length, if it has one. It may be the archive's copy.
    async fn transcript(&self, session: &str) -> Option<(PathBuf, u64)> {
        let (programs, session) = (self.programs.clone(), SessionId::new(session)?);
        let find = move || {
            let path = programs.readers().find_map(|reader| reader.find_own(&reader.folders(), &session))?;
            path.metadata().ok().map(|file| (path, file.len()))
        };
        off_thread(find).await.ok().flatten()
    }

    /// Whether the session has a transcript with no conversation in it.
    async fn is_hollow(&self, session: &str) -> bool {
        let Some((path, _)) = self.transcript(session).await else { return false };
        let programs = self.programs.clone();
        matches!(off_thread(move || programs.reader_of(&path).has_messages(&path)).await, Ok(Ok(false)))
    }

    async fn fate(&self, session: &str, offset: u64, id: &str) -> Fate {
        let (Some((path, _)), id) = (self.transcript(session).await, id.to_owned()) else {
            return Fate::default();
        };
        let programs = self.programs.clone();
        off_thread(move || programs.reader_of(&path).fate(&path, offset, &id).ok())
            .await
            .ok()
            .flatten()
            .unwrap_or_default()
    }
}

fn queued(id: String, session: String, agent: Option<String>, route: DeliveryRoute) -> Delivery {
    let (agent, state) = (agent.unwrap_or_default(), DeliveryState::Queued);
    Delivery { id, session, agent, state, route, time_usec: now_usec(), ..Delivery::default() }
}
