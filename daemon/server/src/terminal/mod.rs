//! The terminals that the daemon owns. Each has a folder, which its keeper shares, and which stays
//! for a while as history.

mod backlog;
mod caller;
mod calls;
mod changes;
mod engine;
mod handle;
mod input;
mod launch;
mod link;
mod look;
mod record;
mod spool;
mod title;

use std::cmp::Reverse;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use bullpen_base::choose::{Fits, choose};
use bullpen_base::ports::Ports;
use bullpen_base::task::off_thread;
use bullpen_core::Launcher;
use bullpen_dbus::{Error, Paths, Terminal, TerminalKind};
use bullpen_keeper::{Folder, Pty};
use bullpen_screen::Size;
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::time::timeout;

pub use self::caller::Caller;
pub use self::calls::{DEFAULT_SIZE, Setup, checked_size};
use self::engine::Engine;
pub use self::handle::Handle;
pub use self::launch::Environment;
pub use self::look::{Until, View};
use self::record::Record;
use crate::live_state::LiveState;
use crate::observe::Observer;
use crate::supervise::{self, OutputSignal};

const MAX_TERMINALS: usize = 256;
/// For the last output of those that ended unobserved. Clients give a daemon a little longer to start.
const BURIAL: Duration = Duration::from_secs(3);
/// How many closed ones are kept.
const HISTORY: usize = 200;
/// With less of an id, a mistyped name could reach another terminal.
const SHORTEST_ID: usize = 8;

#[derive(Clone)]
pub struct Terminals {
    folder: PathBuf,
    ports: Ports,
    /// Oldest first.
    all: Arc<Mutex<Vec<Handle>>>,
    /// Held while it is settled that a terminal may start, and until it is among the others.
    starting: Arc<tokio::sync::Mutex<()>>,
    live_state: LiveState,
    observer: Observer,
}

impl Terminals {
    /// Adopts those of the last daemon. Whatever is asked of one waits until it has caught up.
    pub async fn open(paths: &Paths, live_state: LiveState, observer: Observer) -> io::Result<Self> {
        let terminals = Self {
            folder: paths.terminals(),
            ports: Ports(paths.ports()),
            all: Arc::default(),
            starting: Arc::default(),
            live_state,
            observer,
        };
        std::fs::create_dir_all(&terminals.folder)?;
        let mut stored = Vec::new();
        for folder in std::fs::read_dir(&terminals.folder)?.flatten().map(|entry| Folder(entry.path())) {
            match Record::load(&folder) {
                Ok(record) => stored.push((folder, record)),
                // Its daemon died before it had started.
                Err(error) if error.kind() == ErrorKind::NotFound => supervise::remove(&folder),
                Err(error) => tracing::warn!("cannot adopt the terminal in {}: {error}", folder.0.display()),
            }
        }
        stored.sort_by_key(|(_, record)| record.terminal.started_usec);
        let mut handles =
            Vec::from_iter(stored.into_iter().map(|(folder, record)| terminals.add(folder, record, false)));
        // Nobody may see one run that ended while no daemon did.
        handles.retain(|handle| !matches!(supervise::open_news(&handle.folder), Ok(Some(_))));
        // Lets each take its engine first.
        tokio::task::yield_now().await;
        let _ = timeout(BURIAL, join_all(handles.iter().map(Handle::ended))).await;
        tokio::spawn(link::run(terminals.clone()));
        tokio::spawn(title::run(terminals.clone()));
        Ok(terminals)
    }

    /// The folder and the keeper of each that runs.
    pub fn keepers(&self) -> Vec<(Folder, u32)> {
        let all = self.all.lock();
        let running = all.iter().filter(|handle| handle.terminal().is_running());
        running.map(|handle| (handle.folder.clone(), handle.record().keeper)).collect()
    }

    fn add(&self, folder: Folder, record: Record, is_new: bool) -> Handle {
        let is_running = record.terminal.is_running();
        let handle = Handle::new(folder, record, is_new, self.live_state.clone(), self.observer.clone());
        self.all.lock().push(handle.clone());
        if is_running {
            let (terminals, handle) = (self.clone(), handle.clone());
            tokio::spawn(async move {
                if let Err(error) = terminals.keep(&handle, is_new).await {
                    tracing::warn!("lost the terminal {}: {}", handle.terminal().name, error.message());
                }
            });
        }
        handle
    }

    async fn keep(&self, handle: &Handle, is_new: bool) -> Result<(), Error> {
        let signal = OutputSignal::open(&handle.folder).unwrap_or_default();
        let Record { keeper, terminal: Terminal { name, kind, specialist, .. }, .. } = handle.record();
        let host = match kind {
            TerminalKind::Command => Some(Launcher::Worker),
            _ => (!specialist.is_empty()).then_some(Launcher::Specialist),
        };
        self.observer.set_tenancy(keeper, host.map(|host| (name, host)));
        if !is_new {
            handle.work(Engine::catch_up).await?;
        }
        if supervise::was_told_to_end(&handle.folder) {
            supervise::end(&handle.folder);
        }
        handle.follow(signal).await?;
        self.observer.set_tenancy(keeper, None);
        let (folder, terminal) = (handle.folder.clone(), handle.terminal());
        off_thread(move || changes::freeze(&folder, &terminal)).await?;
        self.prune().await
    }

    /// The caller holds `starting`, and has made the name unique.
    async fn start(
        &self,
        mut record: Record,
        mut command: Command,
        environment: Environment,
    ) -> Result<Handle, Error> {
        if self.open_ones().len() >= MAX_TERMINALS {
            return Err(Error::Failed(format!(
                "there are {MAX_TERMINALS} terminals already; `bullpen sess kill` removes one"
            )));
        }
        record.terminal.title = title::of_folder(&record.terminal.cwd);
        let (folder, ports) = (Folder(self.folder.join(&record.terminal.id)), self.ports.clone());
        let launch = off_thread(move || {
            let (Size { columns, rows }, terminal) = (record.size(), &record.terminal);
            environment.apply(&mut command, &terminal.cwd, &terminal.id);
            ports.apply(&mut command);
            let pty = Pty { columns, rows, spares_family: terminal.kind != TerminalKind::Command };
            let keeper = std::fs::create_dir(&folder.0)
                .and_then(|()| changes::note_baseline(&folder, terminal))
                .and_then(|()| record.save(&folder))
                .and_then(|()| supervise::spawn(&folder, Some(pty), &command, environment.limits));
            record.keeper = keeper.inspect_err(|_| supervise::remove(&folder))?;
            io::Result::Ok((folder, record))
        });
        let (folder, record) =
            launch.await?.map_err(|error| Error::Failed(format!("cannot start the terminal: {error}")))?;
        let handle = self.add(folder, record, true);
        let has_started = |terminal: &Terminal| terminal.pid != 0 || !terminal.is_running();
        let _ = handle.summary.subscribe().wait_for(|now| has_started(&now.record.terminal)).await;
        Ok(handle)
    }

    pub async fn close(&self, handle: &Handle) -> Result<(), Error> {
        handle.close().await?;
        self.prune().await
    }

    /// Removes each terminal that has shown this session: at once if it has ended, and else when it does.
    pub async fn erase(&self, session: &str) -> Result<(), Error> {
        let has_shown = |record: &Record| {
            record.earlier_sessions.iter().chain([&record.terminal.session]).any(|id| id == session)
        };
        for handle in self.those(has_shown) {
            handle.work(|engine| engine.change(|record| record.is_doomed = true)).await?;
        }
        self.prune().await
    }

    async fn prune(&self) -> Result<(), Error> {
        let doomed = self.those(|record| record.is_doomed && !record.terminal.is_running());
        for handle in &doomed {
            handle.close().await?;
        }
        self.remove(doomed).await?;
        let mut closed = self.those(|record| record.terminal.is_closed());
        closed.sort_by_cached_key(|handle| Reverse(handle.terminal().ended_usec));
        self.remove(closed.split_off(HISTORY.min(closed.len()))).await
    }

    async fn remove(&self, old: Vec<Handle>) -> Result<(), Error> {
        self.all.lock().retain(|handle| !old.iter().any(|old| old.is(handle)));
        off_thread(move || old.iter().for_each(|handle| supervise::remove(&handle.folder))).await
    }

    pub fn list(&self, with_closed: bool) -> Vec<Terminal> {
        self.those(|record| with_closed || !record.terminal.is_closed())
            .iter()
            .map(Handle::terminal)
            .collect()
    }

    /// A closed one is found only by its id.
    pub fn find(&self, query: &str) -> Result<Handle, Error> {
        let fits = |is_it: fn(&Terminal, &str) -> bool| {
            move |handle: &Handle| is_it(&handle.summary.borrow().record.terminal, query)
        };
        let tiers: [Fits<'_, Handle>; 3] = [
            &fits(|terminal, query| !terminal.is_closed() && terminal.name == query),
            &fits(|terminal, query| terminal.is_running() && terminal.agent.eq_ignore_ascii_case(query)),
            &fits(|terminal, query| query.len() >= SHORTEST_ID && terminal.id.starts_with(query)),
        ];
        let found = choose(query, "terminals", &self.all.lock(), &tiers)?.cloned();
        found.ok_or_else(|| {
            Error::NoSuchTerminal(format!("no terminal is named \"{query}\"; `bullpen sess list` lists them"))
        })
    }

    /// The running one that was opened for this agent.
    pub fn of_agent(&self, agent: &str) -> Option<Terminal> {
        self.those(|record| record.terminal.is_running() && record.terminal.agent == agent)
            .last()
            .map(Handle::terminal)
    }

    /// The running one that this session is in.
    pub fn of_session(&self, session: &str) -> Option<Terminal> {
        let has_it = |Record { terminal, session_pid, .. }: &Record| {
            terminal.is_running()
                && terminal.session == session
                && (*session_pid != 0 || terminal.kind == TerminalKind::Agent)
        };
        self.those(has_it).last().map(Handle::terminal)
    }

    /// The running one in which this process is.
    pub fn around(&self, pid: u32) -> Option<Handle> {
        bullpen_base::process::lineage(pid).find_map(|pid| self.of_process(pid))
    }

    fn of_process(&self, pid: u32) -> Option<Handle> {
        self.those(|record| record.has_process(pid)).pop()
    }

    fn open_ones(&self) -> Vec<Handle> {
        self.those(|record| !record.terminal.is_closed())
    }

    fn those(&self, is_wanted: impl Fn(&Record) -> bool) -> Vec<Handle> {
        self.all.lock().iter().filter(|handle| is_wanted(&handle.summary.borrow().record)).cloned().collect()
    }
}
