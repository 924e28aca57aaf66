//! Ending a turn, in a chat, in one of the daemon's terminals, or through a liaison.

use std::time::Duration;

use bullpen_core::{Process, Status, Witness};
use bullpen_dbus::{Error, Session};
use futures_util::future::join_all;

use super::Messaging;

const PATIENCE: Duration = Duration::from_secs(3);
/// The first Esc may only close a menu, or leave the insert mode of vim's keys.
const PRESSES: usize = 2;

impl Messaging {
    pub async fn interrupt(&self, who: &str) -> Result<(), Error> {
        let session = self.target(who).await?.session.unwrap_or_default();
        if let Some(terminal) = self.terminals.of_session(&session) {
            return self.press_escape(&terminal.id, &session).await;
        }
        if let Some(outcome) = self.chats.interrupt_outside(&session).await {
            return outcome;
        }
        let Some(chat) = self.own_chat(who).await? else { return Ok(()) };
        chat.interrupt().await
    }

    /// Returns the names of those whose turns it has ended, and of those who work on.
    pub async fn interrupt_all(&self) -> (Vec<String>, Vec<String>) {
        self.sessions.observer.fresh_entries().await;
        let mut busy = self.live_state.snapshot().sessions;
        busy.retain(Session::is_in_turn);
        let outcomes = join_all(busy.iter().map(|session| self.interrupt(&session.id))).await;
        let (mut ended, mut others) = (Vec::new(), Vec::new());
        for (session, outcome) in busy.into_iter().zip(outcomes) {
            if outcome.is_ok() { &mut ended } else { &mut others }.push(session.name);
        }
        (ended, others)
    }

    /// Esc at the prompt would clear what the user has typed, or open the rewind menu. So it is pressed only in a turn.
    async fn press_escape(&self, terminal: &str, session: &str) -> Result<(), Error> {
        let (handle, mut feed) = (self.terminals.find(terminal)?, self.live_state.feed());
        let is_busy = || self.live_state.session(session).is_some_and(|session| session.is_in_turn());
        self.sessions.observer.fresh_entries().await;
        for _ in 0..PRESSES {
            let entries = self.sessions.observer.entries.borrow().clone();
            let rests = entries.iter().any(|entry| {
                let Process { session: id, status, witness, .. } = &entry.process;
                id.as_str() == session && *status == Status::Idle && *witness != Witness::Transcript
            });
            if is_busy() && !rests {
                handle.send_key("escape").await?;
            }
            let resting = async {
                while is_busy() {
                    feed.next().await;
                }
            };
            if tokio::time::timeout(PATIENCE, resting).await.is_ok() {
                return Ok(());
            }
        }
        let name = handle.terminal().name;
        Err(Error::Failed(format!(
            "it works on after Esc, perhaps for its subagents; `bullpen attach {name}` shows it"
        )))
    }
}
