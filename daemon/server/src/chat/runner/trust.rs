//! A chat that waits for the user to trust its folder. It has no process meanwhile, and holds its messages.

use std::future::pending;

use bullpen_agent::driver::Standing;
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_base::clock::now;
use bullpen_base::environment::Login;
use bullpen_base::id::{id_of, session_id};
use bullpen_core::Time;
use bullpen_dbus::{Error, RequestRoute};

use super::{Runner, warn};
use crate::chat::record::{Failure, Record};
use crate::inbox::{Asking, Pending};

const DENIED: &str = "you did not trust its folder";

pub struct TrustRequest {
    id: String,
    /// What the user is shown.
    standing: Standing,
    pending: Pending,
}

/// It is safe to cancel.
pub async fn answer(request: &mut Option<TrustRequest>) -> Option<Answer> {
    match request {
        Some(request) => request.pending.answer().await,
        None => pending().await,
    }
}

impl Runner {
    /// Gives the user's own rules for a folder of which nothing else may be loaded, and `None` for a trusted
    /// one. For any other folder it puts a request in the inbox, and fails with [`Error::NotTrusted`].
    pub(super) async fn admit(&mut self, standing: Standing) -> Result<Option<Vec<String>>, Error> {
        let own_rules = match standing {
            Standing::Trusted => None,
            Standing::Bare { own_rules } => Some(own_rules),
            Standing::Unknown { ref root, ref configuration } => {
                let prompt = Prompt::of_trust(self.program.title, root, configuration);
                let id = self.ask_for_trust(prompt, configuration, &standing).await?;
                return Err(Error::NotTrusted(format!(
                    "{root} brings {} configuration that you have not trusted; see `bullpen inbox {}`",
                    self.program.title,
                    &id[..8]
                )));
            }
        };
        self.trust_request = None;
        Ok(own_rules)
    }

    /// Returns the request's id. An answer counts only for the very configuration that it was given about.
    async fn ask_for_trust(
        &mut self,
        prompt: Prompt,
        shown: &str,
        standing: &Standing,
    ) -> Result<String, Error> {
        if let Some(open) = self.trust_request.as_ref().filter(|open| open.standing == *standing) {
            return Ok(open.id.clone());
        }
        self.trust_request = None;
        let Record { id: chat, session, awaits_trust_millis, .. } = self.record();
        let since = awaits_trust_millis.unwrap_or(now().0);
        let name = format!("trust {chat} {since} {shown}");
        let id = id_of(&name);
        let asking = Asking {
            name,
            session: session_id(&session)?,
            prompt,
            route: RequestRoute::Chat,
            asked: Time(since),
        };
        self.update(|record| (record.awaits_trust_millis, record.is_kept) = (Some(since), true)).await?;
        let pending = self.context.inbox.ask(asking).await;
        self.trust_request = Some(TrustRequest { id: id.clone(), standing: standing.clone(), pending });
        Ok(id)
    }

    /// Starts the process now, or once the user trusts its folder.
    pub async fn wake(&mut self) -> Result<(), Error> {
        match self.greet().await {
            Ok(_) | Err(Error::NotTrusted(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn folder_awaiting_trust(&self) -> Option<String> {
        let record = self.record.borrow();
        record.awaits_trust_millis.map(|_| record.cwd())
    }

    /// For a new daemon.
    pub(super) async fn ask_for_trust_again(&mut self) {
        let Some(folder) = self.folder_awaiting_trust() else { return };
        if let Ok(standing) = self.trust.standing(&folder).await {
            let _ = self.admit(standing).await;
        }
    }

    pub async fn check_trust_request(&mut self, id: String) -> Result<(), Error> {
        if self.trust_request.is_some() {
            self.go_on().await;
        }
        match &self.trust_request {
            Some(open) if open.id != id => Err(Error::NotTrusted(format!(
                "the folder's configuration has changed since that request; see `bullpen inbox {}`",
                &open.id[..8]
            ))),
            _ => Ok(()),
        }
    }

    pub(super) async fn take_trust_answer(&mut self, answer: Option<Answer>) {
        let Some(request) = self.trust_request.take() else { return };
        if answer != Some(Answer::Allow) {
            return self.give_up_waiting(DENIED.to_owned()).await;
        }
        let (trust, folder) = (self.trust.clone(), self.record().cwd());
        let is_as_shown = trust.standing(&folder).await.is_ok_and(|now| now == request.standing);
        if is_as_shown && let Err(error) = trust.grant(&folder).await {
            return self.give_up_waiting(error.message()).await;
        }
        self.go_on().await;
    }

    /// The user may have trusted the folder for another agent, or in a terminal. Either starts a process.
    pub(super) async fn go_on_if_trusted(&mut self) {
        let Some(folder) = self.folder_awaiting_trust() else { return };
        // A new daemon may have found nothing left to ask. A folder that has gone fails in `go_on`.
        if self.trust_request.is_none() || self.trust.is_trusted(&folder).await.unwrap_or(true) {
            self.go_on().await;
        }
    }

    /// Hive mail may be waiting, so the process starts even with no message to read.
    async fn go_on(&mut self) {
        match self.ensure_running().await {
            Ok(()) => {
                self.login = Login::default();
                self.post_queued().await;
            }
            Err(Error::NotTrusted(_)) => {}
            Err(error) => {
                // The sender has long gone, so only the queue can tell the user.
                let failure = Failure { millis: now().0, error: error.message() };
                self.update(|record| record.failure = Some(failure)).await.unwrap_or_else(warn);
                self.give_up_waiting(error.message()).await;
            }
        }
    }

    async fn give_up_waiting(&mut self, reason: String) {
        self.drop_what_waits(&reason).await;
        self.update(|record| record.awaits_trust_millis = None).await.unwrap_or_else(warn);
    }

    /// The trust request and the sender's login go, and the messages become undelivered.
    pub(super) async fn drop_what_waits(&mut self, reason: &str) {
        (self.trust_request, self.login) = (None, Login::default());
        for entry in self.under_way() {
            self.context.outbox.set_undelivered(&entry.delivery.id, reason.to_owned()).await;
        }
    }
}
