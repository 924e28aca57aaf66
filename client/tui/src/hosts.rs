//! The machines that are shown: a link to each, and everybody who is there.

use std::io::ErrorKind;
use std::time::Duration;

use anyhow::Result;
use bullpen_dbus::{Client, Host, Options, Paths, Session, Snapshot, Ssh, Start, access};
use bullpen_model::everyone::AllPeople;
use bullpen_model::link::{Link, LinkEvent, Status, listed_hosts};
use bullpen_model::team::HostPeople;
use tokio::sync::broadcast::{Receiver, error::RecvError};
use tokio::sync::mpsc;
use tokio::task::spawn_local;

/// A daemon that takes longer than this is waited for with a frame on the screen.
const GLANCE_PATIENCE: Duration = Duration::from_millis(300);

pub enum News {
    People,
    /// Anything may have happened on this host.
    Connected(String),
    /// The host, and the session.
    Transcript(String, String),
    /// More of a reply.
    Words,
}

enum Heard {
    Status,
    Event(LinkEvent),
    /// The conversation of an agent who has no session.
    Resting(Box<Session>),
}

pub struct Hosts {
    /// The first is this machine's, or that of `--host`.
    pub links: Vec<Link>,
    pub everyone: AllPeople,
    /// What is wrong with the hosts that `window.ini` lists.
    faults: Vec<String>,
    heard: mpsc::UnboundedReceiver<(Link, Heard)>,
    tell: mpsc::UnboundedSender<(Link, Heard)>,
    /// The resting conversations that have been asked for. One that has had no message is never found.
    asked: Vec<String>,
}

/// The hosts that the window shows.
fn saved_hosts(paths: &Paths) -> Result<Vec<String>, String> {
    match ini::Ini::load_from_file_noescape(paths.window_settings()) {
        Ok(file) => Ok(listed_hosts(file.get_from(Some("Hosts"), "ssh").unwrap_or_default())),
        Err(ini::Error::Io(error)) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(format!("window.ini: {error}")),
    }
}

/// One call gives the first frame, well before a link has mirrored every object.
async fn glance(paths: Paths) -> Option<Snapshot> {
    Client(Host::Here(paths).connect(Start::Never).await.ok()?).brief_snapshot().await.ok()
}

impl Hosts {
    pub async fn open(only: &str, with: &[String]) -> Result<Self> {
        let mut others = with.iter().map(|target| Ssh::new(target)).collect::<Result<Vec<_>, _>>()?;
        let (mut faults, mut everyone) = (Vec::new(), AllPeople::default());
        let first = if only.trim().is_empty() {
            let paths = Paths::from_env()?;
            for target in saved_hosts(&paths).map_err(|fault| faults.push(fault)).unwrap_or_default() {
                others.extend(Ssh::new(&target).map_err(|bad| faults.push(format!("window.ini: {bad}"))));
            }
            let snapshot = tokio::time::timeout(GLANCE_PATIENCE, glance(paths.clone())).await;
            let first = Link::here(paths);
            if let Ok(Some(snapshot)) = snapshot {
                everyone =
                    everyone.with(HostPeople::new("", first.0.home(), snapshot, Vec::new(), Vec::new()));
            }
            first
        } else {
            Link::first(Host::Ssh(Ssh::new(only)?), Start::Always)
        };
        let (tell, heard) = mpsc::unbounded_channel();
        let mut hosts = Self { links: Vec::new(), everyone, faults, heard, tell, asked: Vec::new() };
        hosts.add(first);
        for ssh in others {
            if hosts.link(ssh.target()).is_none() {
                hosts.add(hosts.links[0].another(ssh, Start::UnlessStopped));
            }
        }
        if std::env::var_os("CLAUDECODE").is_some() && hosts.links.iter().any(|link| !link.host().is_empty())
        {
            access::declare_agent();
        }
        Ok(hosts)
    }

    fn add(&mut self, (link, mut events): (Link, Receiver<LinkEvent>)) {
        self.links.push(link.clone());
        let (tell, mut status) = (self.tell.clone(), link.status.clone());
        spawn_local(async move {
            loop {
                let heard = tokio::select! {
                    biased;
                    Ok(()) = status.changed() => Heard::Status,
                    event = events.recv() => match event {
                        Ok(event) => Heard::Event(event),
                        Err(RecvError::Lagged(_)) => Heard::Event(LinkEvent::Connected),
                        Err(RecvError::Closed) => return,
                    },
                };
                let _ = tell.send((link.clone(), heard));
            }
        });
    }

    pub fn link(&self, host: &str) -> Option<&Link> {
        self.links.iter().find(|link| link.host() == host)
    }

    /// A line for each thing that keeps somebody from being shown.
    pub fn troubles(&self) -> Vec<String> {
        let of_link = |link: &Link| match &*link.status.borrow() {
            Status::Connecting if !link.host().is_empty() => Some(format!("Connecting to {}…", link.host())),
            status @ Status::Stopped => Some(status.trouble(link.host())? + "; S starts it"),
            status => status.trouble(link.host()),
        };
        let problems =
            self.everyone.teams().flat_map(|team| &team.snapshot.problems).map(ToString::to_string);
        self.links.iter().filter_map(of_link).chain(self.faults.clone()).chain(problems).collect()
    }

    /// The inbox is in sight, so a background subagent's request may wait in it, and the user is not away.
    pub fn attend(&self) {
        for client in self.links.iter().flat_map(Link::client) {
            spawn_local(async move { client.attend(Options::default().with("inbox", true)).await });
        }
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> News {
        let (link, heard) = self.heard.recv().await.expect("it holds a sender itself");
        let host = link.host().to_owned();
        match heard {
            Heard::Status => self.update(&link, None),
            Heard::Resting(session) => self.update(&link, Some(*session)),
            Heard::Event(LinkEvent::Connected) => {
                link.replies.start_anew();
                self.asked.clear();
                self.attend();
                return News::Connected(host);
            }
            Heard::Event(LinkEvent::Transcript(session)) => return News::Transcript(host, session),
            Heard::Event(LinkEvent::Delta(delta)) => {
                link.replies.add(&delta);
                return News::Words;
            }
            Heard::Event(LinkEvent::Posted(_)) => return News::Words,
        }
        News::People
    }

    fn update(&mut self, link: &Link, found: Option<Session>) {
        let (host, status) = (link.host(), link.status.borrow().clone());
        let before = self.everyone.team(host);
        self.everyone = match status {
            Status::Connecting => return,
            Status::Stopped | Status::Lost(_) => self.everyone.with(before.disconnected()),
            Status::Repeats(_) => self.everyone.without(host),
            Status::Up(client, snapshot) => {
                // An agent whose process has just closed keeps its task in the list.
                let resting = [&*before.snapshot.sessions, &before.resting, found.as_slice()].concat();
                let team = HostPeople::new(host, link.home(), snapshot, Vec::new(), resting);
                for id in team.unknown_conversations() {
                    self.ask_for(link, &client, id);
                }
                self.everyone.with(team.with_programs(link.programs()))
            }
        };
    }

    fn ask_for(&mut self, link: &Link, client: &Client, id: &String) {
        if self.asked.contains(id) {
            return;
        }
        self.asked.push(id.clone());
        let (link, client, id, tell) = (link.clone(), client.clone(), id.clone(), self.tell.clone());
        spawn_local(async move {
            if let Ok(session) = client.find_session(&id).await {
                let _ = tell.send((link, Heard::Resting(session.into())));
            }
        });
    }
}

/// The first frame is drawn before any link is up, and a key that comes that early must not fail.
pub async fn client_of(link: &Link) -> Result<Client> {
    let _ = link.status.clone().wait_for(|status| !matches!(status, Status::Connecting)).await;
    link.client()
}

/// A task that ends with its owner.
pub struct Task(tokio::task::JoinHandle<()>);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + 'static) -> Self {
        Self(spawn_local(work))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}
