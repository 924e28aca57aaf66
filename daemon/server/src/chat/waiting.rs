//! Messages that stay in the outbox until a turn has ended, or a limit has reset. No process knows of them yet.

use bullpen_base::clock::now;
use bullpen_core::Time;
use bullpen_dbus::{Delivery, DeliveryRoute, DeliveryState, Error};
use tokio::sync::MutexGuard;

use super::content::Content;
use super::outbox::Entry;
use super::target::Target;
use super::{Chats, queued, relay};

pub struct Waiting {
    pub id: String,
    /// The one that it was sent to, or the one that its chat has gone on to with `/clear`.
    pub session: String,
    pub since: Time,
    /// The reset that it waits for.
    pub due: Option<Time>,
    pub is_from_agent: bool,
}

impl Chats {
    /// Keeps any other message from being handed on or discarded, so that the holder can settle which is next.
    pub async fn hold_waiting(&self) -> MutexGuard<'_, ()> {
        self.handing_on.lock().await
    }

    pub async fn add_waiting(
        &self,
        target: Target,
        waiting: Waiting,
        content: Content,
    ) -> Result<Delivery, Error> {
        let is_elsewhere = self.is_elsewhere(&target).await;
        if is_elsewhere {
            relay::check(self.context.programs.named(&target.program)?, &waiting.id, &content)?;
        }
        let chat = self.of_session(&waiting.session).filter(|_| !is_elsewhere).map(|chat| chat.record().id);
        let route = if is_elsewhere { DeliveryRoute::Socket } else { DeliveryRoute::Own };
        let delivery = Delivery {
            after: true,
            due_usec: waiting.due.map_or(0, Time::usec),
            ..queued(waiting.id, waiting.session, target.agent.map(|agent| agent.id), route)
        };
        let (waits_since, is_from_agent) = (Some(waiting.since), waiting.is_from_agent);
        self.context
            .outbox
            .add(Entry { waits_since, is_from_agent, ..Entry::new(delivery, chat, 0) }, content)
            .await
    }

    /// In the order in which they go. One that waits for a reset takes up the work that the others follow.
    pub fn waiting(&self) -> Vec<Waiting> {
        let queued = self
            .context
            .outbox
            .open()
            .into_iter()
            .filter(|entry| entry.delivery.state == DeliveryState::Queued);
        let mut waiting = Vec::from_iter(queued.filter_map(|entry| self.waiting_of(entry)));
        waiting.sort_by_key(|one| one.due.is_none());
        waiting
    }

    fn waiting_of(&self, Entry { delivery, chat, waits_since, is_from_agent, .. }: Entry) -> Option<Waiting> {
        let since = waits_since?;
        let chat = self.find(|record| Some(&record.id) == chat.as_ref() && record.running.is_some());
        let session = chat.map_or(delivery.session, |chat| chat.record().session);
        let due = (delivery.due_usec > 0).then(|| Time::from_usec(delivery.due_usec));
        Some(Waiting { id: delivery.id, session, since, due, is_from_agent })
    }

    pub fn has_under_way(&self, session: &str) -> bool {
        self.context
            .outbox
            .open()
            .iter()
            .any(|entry| entry.delivery.session == session && entry.is_under_way())
    }

    /// Whether the turn that began at `failed` has held back a message.
    pub fn has_held_back(&self, session: &str, failed: Time) -> bool {
        self.context.outbox.open().iter().any(|Entry { delivery, waits_since, .. }| {
            delivery.session == session && *waits_since >= Some(failed)
        })
    }

    pub async fn content(&self, id: &str) -> Result<Content, Error> {
        self.context.outbox.content(id).await
    }

    pub async fn hold_back(&self, id: &str, reason: String) {
        let hold = |entry: &mut Entry| {
            (entry.delivery.state, entry.delivery.error) = (DeliveryState::Undelivered, reason);
            entry.waits_since = entry.waits_since.map(|_| now());
        };
        self.context.outbox.change(id, hold).await;
    }

    pub async fn drop_waiting(&self, id: &str) {
        self.context.outbox.set_state(id, DeliveryState::Discarded).await;
    }

    /// Puts the messages that the turn which began at `failed` has held back behind the turn that begins
    /// `since`, in their order. Those that an earlier turn held back stay so, since the user has moved on.
    pub async fn wait_again(&self, session: &str, failed: Time, since: Time) {
        let outbox = &self.context.outbox;
        for Entry { delivery, waits_since, .. } in outbox.open() {
            let is_due = |held: Time| held >= failed || delivery.state == DeliveryState::Queued;
            if waits_since.is_some_and(is_due) && delivery.session == session && delivery.due_usec == 0 {
                let change = |entry: &mut Entry| {
                    (entry.delivery.state, entry.delivery.error) = (DeliveryState::Queued, String::new());
                    entry.waits_since = Some(since);
                };
                outbox.change(&delivery.id, change).await;
            }
        }
    }
}
