//! The prompts of sessions that somebody else runs, while a hook or a channel waits for an answer.
//!
//! Claude Code does not tell a hook that its dialog was answered, so the observer's evidence does.

use std::time::Duration;

use bullpen_agent::prompt::Answer;
use bullpen_core::Status;
use bullpen_dbus::{DecisionOutcome, RequestRoute};
use futures_util::FutureExt;

use super::{Asking, Inbox};
use crate::observe::{Held, Observer};
use crate::presence::Presence;

/// How long a subagent's dialog may be kept shut with nobody looking at the inbox.
const UNWATCHED_HOLD: Duration = Duration::from_secs(5);

impl Inbox {
    /// `None` leaves the prompt to its terminal.
    pub async fn hold(
        &self,
        held: &mut Held,
        route: RequestRoute,
        observer: &Observer,
        presence: &Presence,
    ) -> Option<Answer> {
        let (name, session) = (format!("{} {}", held.session, held.ticket.name), held.session.clone());
        if held.ticket.again && (&mut held.open).now_or_never().is_some() {
            return None;
        }
        let asking = Asking {
            name,
            session: session.clone(),
            prompt: held.prompt.clone(),
            route,
            asked: held.ticket.asked,
        };
        let mut pending = self.ask(asking).await;
        let hides_dialog = route == RequestRoute::Hook && held.prompt.run.is_some();
        let unwatched =
            async {
                let (mut entries, mut attention) = (observer.entries.clone(), presence.follow());
                tokio::time::sleep(UNWATCHED_HOLD).await;
                // A session that waits shows a dialog: this one, or one that it would be behind anyway.
                while presence.watches_inbox()
                    || presence.looks_at(session.as_str())
                    || entries.borrow_and_update().iter().map(|entry| &entry.process).any(|process| {
                        process.session == session && matches!(process.status, Status::Waiting(_))
                    })
                {
                    tokio::select! {
                        Ok(()) = entries.changed() => {}
                        Ok(()) = attention.changed() => {}
                    }
                }
            };
        let answer = tokio::select! {
            biased;
            answer = pending.answer() => answer,
            _ = &mut held.open => None,
            () = unwatched, if hides_dialog => {
                pending.outcome = DecisionOutcome::Released;
                return None;
            }
        };
        held.answered = true;
        answer
    }
}
