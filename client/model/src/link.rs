//! The connection to one daemon, kept up by a task of its own so that a client never blocks.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use bullpen_dbus::{
    Change, Client, ConnectError, Delta, Error, Host, Mirror, Paths, Posted, Snapshot, Ssh, Start,
};
use bullpen_dbus::{Mode, Program};
use tokio::sync::{Mutex, Notify, broadcast, mpsc, watch};

use crate::replies::Replies;
use crate::words::{Home, capitalised};

/// The pause before each try, which doubles while the daemon stays away.
const FIRST_RETRY: Duration = Duration::from_millis(250);
const SLOWEST_RETRY: Duration = Duration::from_secs(4);
/// Each try is a login there.
const SLOWEST_SSH_RETRY: Duration = Duration::from_secs(30);
const EVENT_BACKLOG: usize = 1024;

#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "a link has one, and that is nearly always up")]
pub enum Status {
    Connecting,
    Up(Client, Snapshot),
    /// Somebody stopped the daemon, so only the user starts it again.
    Stopped,
    Lost(String),
    /// It leads to the same daemon as this other host, whose link shows it.
    Repeats(String),
}

impl Status {
    /// What to tell the user of a host whose daemon is away.
    pub fn trouble(&self, host: &str) -> Option<String> {
        match (self, host) {
            (Self::Connecting | Self::Up(..) | Self::Repeats(_), _) => None,
            (Self::Stopped, "") => Some("The Bullpen daemon is stopped".to_owned()),
            (Self::Stopped, host) => Some(format!("The Bullpen daemon on {host} is stopped")),
            (Self::Lost(reason), _) => Some(format!("Reconnecting. {}", capitalised(reason))),
        }
    }
}

/// The ssh targets in the value of `ssh` under `[Hosts]` in `window.ini`.
pub fn listed_hosts(value: &str) -> Vec<String> {
    value.split([';', ',']).map(str::trim).filter(|host| !host.is_empty()).map(str::to_owned).collect()
}

/// What a snapshot does not show.
#[derive(Debug, Clone)]
pub enum LinkEvent {
    /// Anything may have happened since the last connection.
    Connected,
    Transcript(String),
    Delta(Delta),
    Posted(Posted),
}

/// The GUID of the daemon that each host leads to, for all of a client's links.
type Reached = watch::Sender<BTreeMap<String, String>>;

#[derive(Clone)]
pub struct Link {
    pub status: watch::Receiver<Status>,
    pub replies: Rc<Replies>,
    start: mpsc::Sender<()>,
    closing: Arc<Notify>,
    host: Host,
    home: watch::Receiver<Home>,
    programs: watch::Sender<Vec<Program>>,
    reached: Reached,
}

/// The link of whichever host a view is on. Work that outlasts a change takes its own with [`ChosenLink::get`].
#[derive(Clone)]
pub struct ChosenLink(Rc<RefCell<Link>>);

impl ChosenLink {
    pub fn new(link: Link) -> Self {
        Self(Rc::new(RefCell::new(link)))
    }

    pub fn set(&self, link: Link) {
        self.0.replace(link);
    }

    pub fn get(&self) -> Link {
        self.0.borrow().clone()
    }

    pub fn client(&self) -> Result<Client> {
        self.0.borrow().client()
    }

    pub fn home(&self) -> Home {
        self.0.borrow().home()
    }
}

/// A connection for calls that wait. Dropping the last copy ends them, in the daemon too.
#[derive(Clone)]
pub struct Waiting {
    link: Link,
    client: Rc<Mutex<Option<Client>>>,
}

impl Waiting {
    /// For a call that is safe to repeat. It outwaits any absence of the daemon.
    pub async fn call<T>(&self, call: impl AsyncFn(Client) -> Result<T, Error>) -> Result<T, Error> {
        loop {
            if let Some(client) = self.client().await {
                match call(client).await {
                    Err(error) if error.is_disconnection() => {}
                    outcome => return outcome,
                }
            }
            let _ = self.link.next_client().await;
        }
    }

    async fn client(&self) -> Option<Client> {
        let mut known = self.client.lock().await;
        if known.as_ref().is_none_or(|client| client.0.is_closed()) && self.link.client().is_ok() {
            *known = self.link.client_for_waiting().await.ok();
        }
        known.clone()
    }
}

/// Runs sockets and timers on another thread. While the handle is entered, the main loop can await
/// the daemon's replies like any other future.
pub fn start_runtime() -> std::io::Result<tokio::runtime::Handle> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    Ok(handle)
}

impl Link {
    pub fn here(paths: Paths) -> (Self, broadcast::Receiver<LinkEvent>) {
        Self::first(Host::Here(paths), Start::Always)
    }

    /// A client's first link. Any others come from [`Link::another`].
    pub fn first(host: Host, start: Start) -> (Self, broadcast::Receiver<LinkEvent>) {
        Self::open(host, start, Reached::default())
    }

    pub fn another(&self, ssh: Ssh, first: Start) -> (Self, broadcast::Receiver<LinkEvent>) {
        Self::open(Host::Ssh(ssh), first, self.reached.clone())
    }

    fn open(host: Host, first: Start, reached: Reached) -> (Self, broadcast::Receiver<LinkEvent>) {
        // A link reconnects behind the user's back, so nobody is there to type a password.
        let host = match host {
            Host::Ssh(ssh) => Host::Ssh(ssh.unattended()),
            here => here,
        };
        let (status, latest) = watch::channel(Status::Connecting);
        let (start, start_requests) = mpsc::channel(1);
        let ((event, heard), closing) = (broadcast::channel(EVENT_BACKLOG), Arc::new(Notify::new()));
        let (own_home, home) = watch::channel(match host {
            Host::Here(_) => Home(std::env::home_dir().unwrap_or_default()),
            Host::Ssh(_) => Home::default(),
        });
        let programs = watch::Sender::new(Vec::new());
        let (upkeep, closed) = (
            Upkeep {
                host: host.clone(),
                home: own_home,
                programs: programs.clone(),
                status,
                event,
                reached: reached.clone(),
            },
            closing.clone(),
        );
        tokio::spawn(async move {
            tokio::select! {
                () = upkeep.keep_up(first, start_requests) => {}
                () = closed.notified() => drop(upkeep.status.send_replace(Status::Connecting)),
            }
            upkeep.note_reached(None);
        });
        (
            Self { status: latest, replies: Rc::default(), start, closing, host, home, programs, reached },
            heard,
        )
    }

    pub fn close(&self) {
        self.closing.notify_one();
    }

    /// The ssh target, or nothing for this machine.
    pub fn host(&self) -> &str {
        self.host.name()
    }

    pub fn home(&self) -> Home {
        self.home.borrow().clone()
    }

    pub fn programs(&self) -> Vec<Program> {
        self.programs.borrow().clone()
    }

    /// The user may have installed one, or named one in `config.yaml`, since the link was made.
    pub async fn reload_programs(&self) {
        if let Ok(client) = self.client()
            && let Ok(programs) = client.programs().await
        {
            self.programs.send_replace(programs);
        }
    }

    /// Those that are installed, or else the first, so that a start can say what is missing.
    pub fn offered_programs(&self) -> Vec<Program> {
        let mut programs = self.programs();
        match programs.iter().any(|program| program.installed) {
            true => programs.retain(|program| program.installed),
            false => programs.truncate(1),
        }
        programs
    }

    pub fn program(&self, name: &str) -> Program {
        self.programs.borrow().iter().find(|known| known.name == name).cloned().unwrap_or_default()
    }

    pub fn modes(&self, program: &str) -> Vec<Mode> {
        self.program(program).parsed_modes()
    }

    pub fn client(&self) -> Result<Client> {
        match (&*self.status.borrow(), self.host()) {
            (Status::Up(client, _), _) => Ok(client.clone()),
            (_, "") => bail!("the daemon is not connected"),
            (_, host) => bail!("the host {host} is not connected"),
        }
    }

    /// For a call that lost its daemon. It waits for the next one, but not for ever.
    pub async fn next_client(&self) -> Result<Client> {
        tokio::time::sleep(FIRST_RETRY).await;
        let mut status = self.status.clone();
        let _ = tokio::time::timeout(
            2 * SLOWEST_RETRY,
            status.wait_for(|status| matches!(status, Status::Up(..))),
        )
        .await;
        self.client()
    }

    /// A connection of its own, with no time-out.
    pub async fn client_for_waiting(&self) -> Result<Client> {
        Ok(Client(self.host.connect_for_waiting(Start::Never).await?))
    }

    pub fn waiting(&self) -> Waiting {
        Waiting { link: self.clone(), client: Rc::default() }
    }

    pub fn start_daemon(&self) {
        // A full queue means that it has been asked already.
        let _ = self.start.try_send(());
    }
}

struct Upkeep {
    host: Host,
    home: watch::Sender<Home>,
    programs: watch::Sender<Vec<Program>>,
    status: watch::Sender<Status>,
    event: broadcast::Sender<LinkEvent>,
    reached: Reached,
}

impl Upkeep {
    async fn keep_up(&self, mut start: Start, mut start_requests: mpsc::Receiver<()>) {
        let (mut pause, (slowest, closed)) = (
            FIRST_RETRY,
            match self.host.name() {
                "" => (SLOWEST_RETRY, "the connection closed".to_owned()),
                host => (SLOWEST_SSH_RETRY, format!("the connection to {host} closed")),
            },
        );
        loop {
            let status = match self.connect(start).await {
                Ok((client, mirror)) => {
                    let Some(went_on_purpose) = self.follow_unless_repeated(client, mirror).await else {
                        start = Start::Never;
                        continue;
                    };
                    pause = FIRST_RETRY;
                    start = if went_on_purpose { Start::Never } else { Start::UnlessStopped };
                    if went_on_purpose { Status::Stopped } else { Status::Lost(closed.clone()) }
                }
                Err(ConnectError::Stopped | ConnectError::NotRunning) => Status::Stopped,
                Err(ConnectError::Refused(_)) if start == Start::Never => Status::Stopped,
                Err(error) => Status::Lost(error.to_string()),
            };
            // The user's wish to start it is for now, and not for whenever a host is back.
            start = if start == Start::Always { Start::UnlessStopped } else { start };
            self.status.send_replace(status);
            match tokio::time::timeout(pause, start_requests.recv()).await {
                Ok(Some(())) => start = Start::Always,
                Ok(None) => return,
                Err(_) => pause = slowest.min(pause * 2),
            }
        }
    }

    async fn connect(&self, start: Start) -> Result<(Client, Mirror), ConnectError> {
        let client = Client(self.host.connect(start).await?);
        let refused = |error: Error| ConnectError::Refused(error.into());
        if matches!(self.host, Host::Ssh(_)) {
            self.home.send_replace(Home(client.status().await.map_err(refused)?.home_dir.into()));
        }
        self.programs.send_replace(client.programs().await.unwrap_or_default());
        let mirror = client.mirror().await.map_err(refused)?;
        Ok((client, mirror))
    }

    /// Of the hosts that lead to one daemon, the first by name follows it, so this machine comes before any.
    /// The others wait for that link to be lost, and then return `None`.
    async fn follow_unless_repeated(&self, client: Client, mirror: Mirror) -> Option<bool> {
        let (guid, mut reached) = (client.0.server_guid().to_string(), self.reached.subscribe());
        let earlier = |all: &BTreeMap<String, String>| {
            all.iter()
                .find(|(host, other)| **other == guid && host.as_str() < self.host.name())
                .map(|(host, _)| host.clone())
        };
        self.note_reached(Some(guid.clone()));
        let finding = async { earlier(&*reached.wait_for(|all| earlier(all).is_some()).await.ok()?) };
        let outcome = tokio::select! {
            biased;
            Some(host) = finding => Err(host),
            went_on_purpose = self.follow(&client, mirror) => Ok(went_on_purpose),
        };
        self.note_reached(None);
        drop(client);
        if let Err(host) = &outcome {
            self.status.send_replace(Status::Repeats(host.clone()));
            let _ = reached.wait_for(|all| earlier(all).is_none()).await;
        }
        outcome.ok()
    }

    fn note_reached(&self, guid: Option<String>) {
        self.reached.send_modify(|all| {
            all.remove(self.host.name());
            all.extend(guid.map(|guid| (self.host.name().to_owned(), guid)));
        });
    }

    /// Returns whether the daemon went on purpose.
    async fn follow(&self, client: &Client, mut mirror: Mirror) -> bool {
        let show =
            |mirror: &Mirror| drop(self.status.send_replace(Status::Up(client.clone(), mirror.snapshot())));
        let tell = |event| drop(self.event.send(event));
        show(&mirror);
        tell(LinkEvent::Connected);
        loop {
            match mirror.next().await {
                Some(Change::Updated(_) | Change::Removed(_)) => show(&mirror),
                Some(Change::Transcript(session)) => tell(LinkEvent::Transcript(session)),
                Some(Change::Delta(delta)) => tell(LinkEvent::Delta(delta)),
                Some(Change::Posted(posted)) => tell(LinkEvent::Posted(posted)),
                Some(Change::Event(_) | Change::Deliver { .. } | Change::Verdict { .. }) => {}
                Some(Change::Stopping) => return true,
                None => return false,
            }
        }
    }
}
