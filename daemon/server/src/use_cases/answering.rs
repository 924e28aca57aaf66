//! Answering any request in the inbox: a session's prompt, a folder's trust, or the hive's.

use bullpen_agent::prompt::Answer;
use bullpen_base::choose::choose;
use bullpen_dbus::{Decision, Error, RequestKind, RequestRoute};
use bullpen_hive::Hive;
use rusqlite::Connection;

use crate::chat::Chats;
use crate::inbox::{Inbox, Source, store_decision};
use crate::live_state::LiveState;

#[derive(Clone)]
pub struct Answering {
    pub inbox: Inbox,
    pub chats: Chats,
    pub hive: Hive,
    pub live_state: LiveState,
}

impl Answering {
    pub async fn answer(&self, query: &str, answer: Answer, source: Source) -> Result<Decision, Error> {
        let requests = self.inbox.requests().await;
        let query = &*self.live_state.snapshot().request_id(query)?;
        match choose(query, "requests", &requests, &[&|request| request.id.starts_with(query)])? {
            Some(request) if request.route == RequestRoute::Hive => {
                let decision = self.inbox.decision_of(request, &answer, source);
                let (record, given) = (decision.clone(), answer.clone());
                let store = move |transaction: &Connection| store_decision(transaction, record, Some(given));
                self.hive.decide(request.id.clone(), answer, store).await?;
                return Ok(decision);
            }
            Some(request) if request.kind == RequestKind::Trust && answer == Answer::Allow => {
                self.chats.check_trust_request(request).await?;
            }
            _ => {}
        }
        self.inbox.answer(query, answer, source).await
    }
}
