//! Finds why a session in a terminal retries. Its transcript tells only that it does.

use std::time::Duration;

use bullpen_agent::Programs;
use bullpen_core::{Fact, RETRYING_STEP};
use bullpen_dbus::{Session, SessionHost};

use super::panes::Pane;
use crate::live_state::LiveState;
use crate::observe::Observer;
use crate::terminal::Terminals;

const LOOK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Retries {
    pub terminals: Terminals,
    pub observer: Observer,
    pub live_state: LiveState,
    pub programs: Programs,
}

impl Retries {
    pub async fn attend(self) {
        let look = |id| self.clone().look(id);
        self.live_state
            .spawn_for_sessions(|session| retries_in_terminal(session).then_some(&session.id), look)
            .await;
    }

    /// Reads the screen for as long as the session retries.
    async fn look(self, id: String) -> Option<()> {
        let Session { pid, program, .. } = self.live_state.session(&id)?;
        let (pane, program) = (Pane::of(pid, &self.terminals).await?, self.programs.named(&program).ok()?);
        let mut known = None;
        while retries_in_terminal(&self.live_state.session(&id)?) {
            let retry = program.discovery.as_ref()?.read_retry(&pane.text().await.ok()?);
            let is_news = |retry: &_| {
                known.as_ref() != Some(retry)
                    && self.live_state.session(&id).is_some_and(|now| retries_in_terminal(&now))
            };
            if let Some(retry) = retry.filter(is_news) {
                self.observer.note_fact(&id, Fact::Retrying(known.insert(retry).clone()));
            }
            tokio::time::sleep(LOOK_INTERVAL).await;
        }
        None
    }
}

fn retries_in_terminal(session: &Session) -> bool {
    session.step == RETRYING_STEP && !matches!(session.host, SessionHost::Bullpen | SessionHost::Script)
}
