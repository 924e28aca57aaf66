//! The daemon as a program's liaison sees it.

use std::sync::Arc;

use async_trait::async_trait;
use bullpen_agent::Program;
use bullpen_agent::discovery::{LiveProcess, OwnCommand};
use bullpen_agent::liaison::{Footer, Office};
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_base::watch::Watch;
use bullpen_core::{Call, Fact, SessionId, Time};
use bullpen_dbus::{Error, RequestRoute};
use bullpen_hive::{Hive, Speaker};
use serde_json::{Map, Value, json};

use super::{Focusing, ObjectiveCommand};
use crate::inbox::{Asking, Inbox};
use crate::live_state::LiveState;
use crate::observe::Observer;

pub struct Liaising {
    pub program: Arc<Program>,
    pub observer: Observer,
    pub inbox: Inbox,
    pub focusing: Focusing,
    pub hive: Hive,
    pub live_state: LiveState,
}

impl Liaising {
    /// The liaison gets a sibling of `watch`.
    pub fn start(self, watch: &Watch) {
        if let Some(liaison) = self.program.liaison.clone() {
            let watch = watch.sibling();
            tokio::spawn(async move { liaison.attend(Arc::new(self), watch).await });
        }
    }

    fn footer(&self, id: &SessionId) -> Option<Footer> {
        let (session, widgets) =
            (self.live_state.session(id.as_str())?, self.live_state.widgets(id.as_str(), None));
        Some(Footer {
            title: session.terminal_title(),
            widgets,
            has_plans: self.live_state.has_plans(&session.project),
        })
    }
}

/// The session no longer waits for this call once that is dropped, whoever has answered.
struct Wait<'a>(&'a Observer, SessionId, Call);

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        self.0.note_fact(self.1.as_str(), Fact::Answered(self.2.clone()));
    }
}

#[async_trait]
impl Office for Liaising {
    async fn list(&self, sessions: Vec<LiveProcess>) {
        self.observer.list(self.program.name, sessions).await;
    }

    fn note(&self, session: &SessionId, fact: Fact) {
        self.observer.note_told(session.clone(), fact);
    }

    async fn ask(&self, session: SessionId, name: String, prompt: Prompt, asked: Time) -> Option<Answer> {
        self.observer.note_prompt(session.clone(), &prompt);
        let _wait = Wait(&self.observer, session.clone(), prompt.call.clone());
        self.inbox
            .ask(Asking { name, session, prompt, route: RequestRoute::Connection, asked })
            .await
            .answer()
            .await
    }

    async fn command(&self, session: &SessionId, command: OwnCommand, words: &str) -> Result<String, Error> {
        Ok(self
            .focusing
            .carry_out(session.as_str(), ObjectiveCommand::typed(command, words))
            .await?
            .aim_report())
    }

    fn tools(&self) -> Value {
        json!(bullpen_dbus::hive::tools::<Value>())
    }

    async fn call_tool(
        &self,
        session: &SessionId,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<String, Error> {
        self.focusing
            .call_tool(&self.hive, Speaker::Conversation(session.to_string()), tool, arguments, None)
            .await
    }

    async fn next_footer(&self, session: &SessionId, shown: Option<&Footer>) -> Footer {
        let mut feed = self.live_state.feed();
        loop {
            if let Some(footer) = self.footer(session).filter(|footer| Some(footer) != shown) {
                return footer;
            }
            feed.next().await;
        }
    }
}
