//! `org.bullpen.Office1.Inbox`. Its members are described in the interface XML.

use bullpen_agent::prompt::Answer;
use bullpen_dbus::{Dict, Error, Record};
use zbus::Connection;
use zbus::message::Header;

use super::client::Client;
use super::dicts;
use super::options::Options;
use crate::inbox::Inbox;
use crate::lookup::{self, Conversations};
use crate::use_cases::Answering;

#[derive(Clone)]
pub struct InboxInterface {
    pub client: Client,
    pub answering: Answering,
    pub inbox: Inbox,
    pub conversations: Conversations,
}

#[zbus::interface(name = "org.bullpen.Office1.Inbox", introspection_docs = false)]
impl InboxInterface {
    #[zbus(out_args("requests"))]
    async fn list_requests(&self) -> (Vec<Dict>,) {
        dicts(&self.inbox.requests().await)
    }

    #[zbus(out_args("decision"))]
    async fn allow(
        &self,
        request: String,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(Dict,), Error> {
        self.decide(&request, Answer::Allow, bus, &call).await
    }

    #[zbus(out_args("decision"))]
    async fn allow_always(
        &self,
        request: String,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(Dict,), Error> {
        self.decide(&request, Answer::Always, bus, &call).await
    }

    #[zbus(out_args("decision"))]
    async fn deny(
        &self,
        request: String,
        reason: String,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(Dict,), Error> {
        self.decide(&request, Answer::Deny(reason), bus, &call).await
    }

    #[zbus(out_args("decision"))]
    async fn answer(
        &self,
        request: String,
        choices: Vec<String>,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(Dict,), Error> {
        self.decide(&request, Answer::Choices(choices), bus, &call).await
    }

    #[zbus(out_args("decisions"))]
    async fn list_decisions(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let (session, limit) = (options.take("session")?, options.limit(50, 10_000)?);
        options.finish()?;
        Ok(dicts(&lookup::decisions(&self.inbox, &self.conversations, session, limit).await?))
    }
}

impl InboxInterface {
    async fn decide(
        &self,
        request: &str,
        answer: Answer,
        bus: &Connection,
        call: &Header<'_>,
    ) -> Result<(Dict,), Error> {
        let source = self.client.user(bus, call).await?;
        Ok((self.answering.answer(request, answer, source).await?.to_dict(),))
    }
}
