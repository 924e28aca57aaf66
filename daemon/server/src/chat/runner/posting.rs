//! Hands the process its messages, each once. A message is held back while the process takes none.

use bullpen_base::task::failed;
use bullpen_dbus::{DeliveryState, Error};

use super::{Runner, warn};
use crate::chat::child::STOPPED;
use crate::chat::content::Content;

impl Runner {
    /// For a process that has no socket of its own for the hive's mail.
    pub async fn take_mail(&mut self, id: String, text: String) -> Result<(), Error> {
        if !self.was_posted(&id) && self.mail.iter().all(|(known, _)| *known != id) {
            self.mail.push((id, text));
        }
        self.post_queued().await;
        Ok(())
    }

    /// Hands the child every accepted message that it has not been handed yet, and then any mail.
    pub(super) async fn post_queued(&mut self) {
        self.has_held_back = false;
        for id in self.unposted() {
            match self.post(&id).await {
                Ok(true) => {}
                Ok(false) => return self.has_held_back = true,
                Err(Error::NotTrusted(_)) => return,
                Err(error) => self.drop_message(&id, error.message()).await,
            }
        }
        self.mail.retain(|_| self.child.is_some());
        for (id, text) in self.mail.clone() {
            match self.hand_over(&id, Content { text, images: Vec::new() }).await {
                Ok(false) => return self.has_held_back = true,
                outcome => outcome.map(drop).unwrap_or_else(warn),
            }
            self.mail.retain(|(own, _)| *own != id);
        }
    }

    pub(super) fn was_posted(&self, id: &str) -> bool {
        self.child.as_ref().is_some_and(|child| child.kept.was_posted(id))
    }

    /// An interrupt withdraws the messages that wait their turn.
    pub(super) async fn drop_unposted(&mut self) {
        for id in self.unposted() {
            self.drop_message(&id, STOPPED.to_owned()).await;
        }
    }

    pub(super) async fn drop_message(&mut self, id: &str, reason: String) {
        self.context.outbox.set_undelivered(id, reason).await;
        self.drop_gate_of(id);
    }

    fn unposted(&self) -> Vec<String> {
        let queued =
            self.under_way().into_iter().filter(|entry| entry.delivery.state == DeliveryState::Queued);
        queued.map(|entry| entry.delivery.id).filter(|id| !self.was_posted(id)).collect()
    }

    /// False if it is held back.
    async fn post(&mut self, id: &str) -> Result<bool, Error> {
        if self.child.as_ref().is_some_and(|child| !child.kept.is_over() && !child.protocol.takes_message()) {
            return Ok(false);
        }
        self.ensure_running().await?;
        let content = self.context.outbox.content(id).await?;
        self.hand_over(id, content).await
    }

    async fn hand_over(&mut self, id: &str, Content { text, images }: Content) -> Result<bool, Error> {
        if !self.running()?.protocol.takes_message() || !self.has_budget_for(id).await? {
            return Ok(false);
        }
        let (context, child) = (self.context.clone(), self.running()?);
        let lines = child.protocol.message(id, &text, &images).map_err(Error::InvalidArgument)?;
        child.post(id, &lines, &context).await.map_err(failed).map(|()| true)
    }
}
