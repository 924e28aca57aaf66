//! Brings the requests of teammates that have a process of their own to the inbox.
//!
//! No hook tells of one. Its dialog opens in the lead's terminal, so it is read from that screen, and the
//! answer is typed there. Before each key the screen has to show the very dialog that the user has answered.

use std::sync::Arc;
use std::time::Duration;

use bullpen_agent::discovery::RelayedDialog;
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_agent::{Discovery, Programs};
use bullpen_base::clock::now;
use bullpen_base::id::new_id;
use bullpen_core::{Call, Fact, SessionId, Status, Time};
use bullpen_dbus::{Object, RequestRoute};
use tokio::time::{Instant, sleep, sleep_until};

use super::panes::Pane;
use crate::inbox::Inbox;
use crate::live_state::{Feed, LiveState, Update};
use crate::observe::{Observer, Ticket};
use crate::presence::Presence;
use crate::terminal::Terminals;

/// The screen follows a change, or a key, within this time.
const DRAWING: Duration = Duration::from_millis(250);
/// A dialog ignores keys for a moment after it opens.
const DEAF_TIME: Duration = Duration::from_secs(1);
const MOST_KEYS: usize = 10;

#[derive(Clone)]
pub struct Teammates {
    pub terminals: Terminals,
    pub observer: Observer,
    pub inbox: Inbox,
    pub presence: Presence,
    pub live_state: LiveState,
    pub programs: Programs,
}

/// A lead whose terminal can be reached.
struct Lead {
    id: String,
    pane: Pane,
    discovery: Arc<dyn Discovery>,
}

impl Teammates {
    pub async fn attend(self) {
        let follow = |lead| self.clone().follow(lead);
        self.live_state
            .spawn_for_sessions(|session| Some(&session.lead).filter(|lead| !lead.is_empty()), follow)
            .await;
    }

    /// Returns once the lead has gone, or has no teammate left.
    async fn follow(self, id: String) -> Option<()> {
        let (mut feed, session) = (self.live_state.feed(), self.live_state.session(&id)?);
        let discovery = self.programs.named(&session.program).ok()?.discovery.clone()?;
        let lead = Lead { id, pane: Pane::of(session.pid, &self.terminals).await?, discovery };
        while self.live_state.snapshot().sessions.iter().any(|session| session.lead == lead.id) {
            let dialog = self.dialog_of(&lead).await;
            match dialog.and_then(|dialog| Some((self.teammate(&lead, &dialog.teammate)?, dialog))) {
                Some((teammate, dialog)) => self.hold(&lead, teammate, dialog, &mut feed).await,
                None => self.await_change(&lead, &mut feed).await,
            }
        }
        None
    }

    async fn hold(&self, lead: &Lead, teammate: SessionId, dialog: RelayedDialog, feed: &mut Feed) {
        let (opened, since) = (Instant::now(), self.waits_since(lead));
        let prompt = Prompt::of_text(self.exact_call(&teammate, &dialog.call), &dialog.text);
        let ticket = Ticket { name: new_id(), asked: now(), again: false };
        let Some(mut held) = self.observer.hold(teammate, prompt, ticket).await else {
            return self.await_change(lead, feed).await;
        };
        self.observer.note_fact(&lead.id, Fact::RelayHeld(true));
        let is_shown =
            async || self.waits_since(lead) == since && self.dialog_of(lead).await.as_ref() == Some(&dialog);
        let closing = async {
            while is_shown().await {
                self.await_change(lead, feed).await;
            }
        };
        let answer = tokio::select! {
            answer = self.inbox.hold(&mut held, RequestRoute::Screen, &self.observer, &self.presence) => answer,
            () = closing => None,
        };
        if let Some(answer) = answer {
            sleep_until(opened + DEAF_TIME).await;
            for _ in 0..MOST_KEYS {
                if self.waits_since(lead) != since {
                    break;
                }
                match lead.type_towards(&answer, &dialog).await {
                    // If the same dialog is still there after that time, it has missed the key.
                    Some(true) if is_shown().await => sleep(DEAF_TIME).await,
                    Some(false) => {}
                    _ => break,
                }
            }
        }
        held.answered = true;
        drop(held);
        // By then the registry no longer says that the lead waits, unless it has another dialog.
        sleep(DRAWING).await;
        self.observer.note_fact(&lead.id, Fact::RelayHeld(false));
    }

    /// On the screen, a line that is wrapped looks like two. A hook may have told the command as it is.
    fn exact_call(&self, teammate: &SessionId, shown: &Call) -> Call {
        let squeezed = |text: &str| text.replace([' ', '⏎'], "");
        let activity =
            self.live_state.session(teammate.as_str()).map(|session| session.activity).unwrap_or_default();
        match activity.split_once(": ").filter(|_| squeezed(&activity) == squeezed(&shown.summary())) {
            Some((tool, target)) => Call::new(tool, target, shown.asks()),
            None => shown.clone(),
        }
    }

    fn waits_since(&self, lead: &Lead) -> Option<Time> {
        let entries = self.observer.entries.borrow();
        let process =
            entries.iter().map(|entry| &entry.process).find(|process| process.session.as_str() == lead.id)?;
        matches!(process.status, Status::Waiting(_)).then_some(process.status_since)
    }

    async fn dialog_of(&self, lead: &Lead) -> Option<RelayedDialog> {
        self.waits_since(lead)?;
        lead.discovery.read_relayed_dialog(&lead.pane.text().await.ok()?)
    }

    fn teammate(&self, lead: &Lead, name: &str) -> Option<SessionId> {
        let sessions = self.live_state.snapshot().sessions;
        SessionId::new(&sessions.iter().find(|session| session.lead == lead.id && session.name == name)?.id)
    }

    /// One dialog may follow another with no change in the registry, and then the first one's teammate goes on.
    async fn await_change(&self, lead: &Lead, feed: &mut Feed) {
        let mut entries = self.observer.entries.clone();
        let since = self.waits_since(lead);
        entries.mark_unchanged();
        loop {
            let concerns_it = tokio::select! {
                Ok(()) = entries.changed() => self.waits_since(lead) != since,
                update = feed.next() => match update {
                    Update::Object(object) => matches!(&*object, Object::Session(one) if [&one.id, &one.lead].contains(&&lead.id)),
                    Update::Transcript(id) => self.live_state.session(&id).is_some_and(|one| one.lead == lead.id),
                    Update::Snapshot(_) => true,
                    _ => false,
                },
            };
            if concerns_it {
                return sleep(DRAWING).await;
            }
        }
    }
}

impl Lead {
    /// Types the next keys if the screen still has this dialog, and says whether they were the last.
    async fn type_towards(&self, answer: &Answer, dialog: &RelayedDialog) -> Option<bool> {
        let screen = self.pane.text().await.ok()?;
        self.discovery.read_relayed_dialog(&screen).filter(|shown| shown == dialog)?;
        let keys = self.discovery.keys_for(&screen, answer)?;
        self.pane.type_keys(&keys.text).await.ok()?;
        sleep(DRAWING).await;
        Some(keys.are_last)
    }
}
