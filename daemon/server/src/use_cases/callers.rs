//! Who is behind a call: the user, or a process inside a session.

use std::time::Duration;

use bullpen_hive::Speaker;
use tokio::time::{Instant, timeout_at};

use crate::chat::Chats;
use crate::live_state::LiveState;
use crate::observe::Observer;
use crate::terminal::{Caller, Terminals};

/// A program starts its MCP servers before it is in the registry.
const REGISTRY_LAG: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Callers {
    pub terminals: Terminals,
    pub chats: Chats,
    pub observer: Observer,
    pub live_state: LiveState,
}

impl Callers {
    /// As far as the observer knows the sessions now.
    pub fn identify(&self, pid: Option<u32>) -> Caller {
        self.identify_as(pid, None)
    }

    fn identify_as(&self, pid: Option<u32>, named: Option<&str>) -> Caller {
        self.terminals.caller(pid, named, |pid| self.chats.is_keeper(pid))
    }

    /// Reads the registry first, so that a session which has only just begun counts.
    pub async fn identify_afresh(&self, pid: Option<u32>) -> Caller {
        self.observer.fresh_entries().await;
        self.identify(pid)
    }

    /// The session that this process acts for, if any. It waits a moment for one that `is_expected`. One of several
    /// in a server may be `named`.
    pub async fn session_speaker(
        &self,
        pid: Option<u32>,
        is_expected: bool,
        named: Option<&str>,
    ) -> Option<Speaker> {
        let (deadline, mut feed) = (Instant::now() + REGISTRY_LAG, self.live_state.feed());
        let shown = || {
            let caller = self.identify_as(pid, named);
            let own = || caller.session_pid().filter(|pid| self.live_state.session_of(*pid).is_some());
            caller.served_session().map(Speaker::Conversation).or_else(|| own().map(Speaker::Session))
        };
        if shown().is_none() {
            self.observer.fresh_entries().await;
        }
        while is_expected && shown().is_none() && timeout_at(deadline, feed.next()).await.is_ok() {}
        shown()
    }
}
