//! The other end of a connection: who it is, and what it has asked to be sent.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use bullpen_base::process;
use bullpen_dbus::{Error, access};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::AbortHandle;
use zbus::Connection;
use zbus::fdo::DBusProxy;
use zbus::message::Header;

use crate::chat::Chats;
use crate::inbox::Source;
use crate::presence::Presence;
use crate::use_cases::Callers;

#[derive(Clone)]
pub struct Client {
    pub callers: Callers,
    /// On the session bus there is no peer, since one connection serves everybody.
    peer: Option<Arc<Peer>>,
}

pub struct Peer {
    pub number: u64,
    pub pid: Option<u32>,
    /// It has no use for the objects and their signals.
    pub is_channel: AtomicBool,
    has_left: watch::Sender<bool>,
    /// Each sends it something, under a name by which it can be replaced.
    tasks: Mutex<HashMap<String, AbortHandle>>,
}

impl Client {
    pub fn on_session_bus(callers: Callers) -> Self {
        Self { callers, peer: None }
    }

    pub fn on_socket(callers: Callers, pid: Option<u32>) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Relaxed);
        let peer = Peer {
            number,
            pid,
            is_channel: false.into(),
            has_left: watch::Sender::new(false),
            tasks: Mutex::default(),
        };
        Self { callers, peer: Some(Arc::new(peer)) }
    }

    pub fn peer(&self) -> Result<&Peer, Error> {
        let refusal =
            || Error::InvalidArgument("this call works only on the daemon's private socket".to_owned());
        self.peer.as_deref().ok_or_else(refusal)
    }

    pub fn wants_signals(&self) -> bool {
        self.peer.as_ref().is_none_or(|peer| !peer.is_channel.load(Relaxed))
    }

    pub fn leave(&self, presence: &Presence, chats: &Chats) {
        let Some(peer) = &self.peer else { return };
        peer.has_left.send_replace(true);
        peer.end_tasks(|_| true);
        presence.set(peer.number, None);
        chats.channels().close(peer.number);
    }

    pub async fn pid(&self, bus: &Connection, call: &Header<'_>) -> Result<Option<u32>, Error> {
        Ok(match (&self.peer, call.sender()) {
            (Some(peer), _) => peer.pid,
            (None, Some(sender)) => {
                DBusProxy::new(bus).await?.get_connection_unix_process_id(sender.clone().into()).await.ok()
            }
            (None, None) => None,
        })
    }

    /// Refuses any caller but the user, and says how the user has called.
    pub async fn user(&self, bus: &Connection, call: &Header<'_>) -> Result<Source, Error> {
        let pid = self.pid(bus, call).await?;
        if self.callers.identify_afresh(pid).await.is_agent {
            return Err(access::refusal_of_agent());
        }
        let pid = pid.filter(|pid| process::is_running(*pid, None)).ok_or_else(|| {
            Error::NotAllowed("only the user may do this, and the caller has gone".to_owned())
        })?;
        let is_over_ssh =
            || process::lineage(pid).filter_map(process::name).any(|name| name.starts_with("sshd"));
        let name = match process::name(pid).as_deref() {
            Some("bullpen-office") => "window",
            Some("bullpen-top") => "top",
            Some("bullpen") if is_over_ssh() => "ssh",
            Some("bullpen") => "command line",
            other => other.unwrap_or("bus"),
        }
        .to_owned();
        Ok(Source { name, pid })
    }
}

impl Peer {
    /// Gives up a wait when the peer has gone, or the daemon stops.
    pub async fn while_here<T>(&self, wait: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let mut has_left = self.has_left.subscribe();
        tokio::select! {
            outcome = wait => outcome,
            _ = has_left.wait_for(|has_left| *has_left) => Err(Error::Stopping("the daemon is stopping".to_owned())),
        }
    }

    /// The task ends with the connection. If a task of this name still runs, no second one starts.
    pub fn spawn(&self, name: String, task: impl Future<Output = zbus::Result<()>> + Send + 'static) {
        let mut tasks = self.tasks.lock();
        tasks.retain(|_, task| !task.is_finished());
        tasks.entry(name).or_insert_with(|| tokio::spawn(task).abort_handle());
    }

    pub fn end_tasks(&self, is_unwanted: impl Fn(&str) -> bool) {
        let mut tasks = self.tasks.lock();
        tasks.extract_if(|name, _| is_unwanted(name)).for_each(|(_, task)| task.abort());
    }
}
