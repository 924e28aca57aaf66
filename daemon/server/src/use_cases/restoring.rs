//! Bringing back the sessions that were lost, as in a reboot. Nothing is sent to any of them.

use std::sync::Arc;
use std::time::Duration;

use bullpen_base::clock::now;
use bullpen_core::Entry;
use bullpen_dbus::{ALLOW_ALL, Attention, Error, Revival};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until, timeout};

use super::{AgentTerminals, Attending, Conversation, Messaging};
use crate::live_state::LiveState;
use crate::queue::Queue;
use crate::terminal::Setup;

/// Sessions that start together each refresh the login that they share, and so spoil it for the others.
const PAUSE: Duration = Duration::from_secs(1);
const START: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Restoring {
    pub queue: Queue,
    pub attending: Attending,
    pub messaging: Messaging,
    pub agent_terminals: AgentTerminals,
    pub live_state: LiveState,
    /// When the last one had started. Whoever holds it is the one that starts now.
    pub last_start: Arc<Mutex<Option<Instant>>>,
}

impl Restoring {
    pub async fn restore(&self, who: &str, setup: Setup) -> Result<Attention, Error> {
        let session = self.attending.session_of(who).await?;
        let mut last_start = self.last_start.lock().await;
        let listed = self.live_state.snapshot().restorable().find(|one| one.session == session).cloned();
        let Some(listed) = listed else {
            // A call that has timed out is made again.
            let open = self.live_state.session(&session).ok_or_else(|| nothing_to_restore(who))?;
            return Ok(Attention { session, name: open.name, agent: open.agent, ..Attention::default() });
        };
        if let Some(last) = *last_start {
            sleep_until(last + PAUSE).await;
        }
        let outcome = self.start(&listed, setup).await;
        *last_start = Some(Instant::now());
        outcome.map(|()| listed)
    }

    async fn start(
        &self,
        Attention { session, restores_as, .. }: &Attention,
        setup: Setup,
    ) -> Result<(), Error> {
        let mut feed = self.live_state.feed();
        if *restores_as == Revival::Chat {
            return self.messaging.chats.revive(self.messaging.target(session).await?).await;
        }
        // A resumed session would have the mode of a new one, which may ask less. Allow all needs the user's word anew.
        let mode = self.queue.read(session, |entry| entry.identity.mode.clone());
        let mode = mode.filter(|mode| !mode.is_empty() && mode != ALLOW_ALL);
        let terminal = self.agent_terminals.open_for(session, Conversation::Continue, mode, setup).await?;
        let handle = self.agent_terminals.terminals.find(&terminal.id)?;
        let starting = async {
            while !self.live_state.is_live(session) && handle.terminal().is_running() {
                feed.next().await;
            }
        };
        let (id, name) = (&terminal.id[..8], &terminal.name);
        match timeout(START, starting).await {
            Ok(()) if self.live_state.is_live(session) => Ok(()),
            Ok(()) => Err(Error::Failed(format!(
                "its terminal closed at once; `bullpen obs screen now --sess={id}` shows why"
            ))),
            Err(_) => Err(Error::Failed(format!(
                "it has not come to its prompt; `bullpen attach {name}` shows why"
            ))),
        }
    }

    pub async fn give_up(&self, who: &[String]) -> Result<(), Error> {
        for who in who {
            let session = self.attending.session_of(who).await?;
            self.queue
                .read(&session, Entry::restorable_since)
                .flatten()
                .ok_or_else(|| nothing_to_restore(who))?;
            self.queue.change(&session, |entry| entry.set_aside(now()));
        }
        self.queue.flush().await
    }
}

fn nothing_to_restore(who: &str) -> Error {
    Error::InvalidArgument(format!("{who} was not lost; `bullpen restore --list` lists those that were"))
}
