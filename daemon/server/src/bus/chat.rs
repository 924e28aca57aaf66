//! `org.bullpen.Office1.Chat`. Its members are described in the interface XML.

use bullpen_agent::Programs;
use bullpen_base::environment::Login;
use bullpen_base::task::off_thread;
use bullpen_core::MAX_LIVE_SESSIONS;
use bullpen_dbus::{Dict, Error, Record};
use zbus::Connection;
use zbus::message::Header;
use zbus::object_server::SignalEmitter;

use super::client::Client;
use super::dicts;
use super::options::Options;
use crate::chat::{Chats, Content};
use crate::lookup::Sessions;
use crate::roster::Agents;
use crate::roster::fields::checked_mode;
use crate::use_cases::{Attending, Manner, Messaging};

const FOLLOWING: &str = "follow ";

#[derive(Clone)]
pub struct ChatInterface {
    pub client: Client,
    pub messaging: Messaging,
    pub attending: Attending,
    pub chats: Chats,
    pub agents: Agents,
    pub sessions: Sessions,
    pub programs: Programs,
}

#[zbus::interface(name = "org.bullpen.Office1.Chat", introspection_docs = false)]
impl ChatInterface {
    #[zbus(out_args("chat"))]
    async fn get_chat(&self, who: String) -> Result<(Dict,), Error> {
        Ok((self.messaging.chat(&who).await?.to_dict(),))
    }

    #[zbus(out_args("delivery"))]
    async fn send(
        &self,
        who: String,
        text: String,
        options: Dict,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let (id, images) = (options.take("id")?, options.take("images")?.unwrap_or_default());
        let mut login = options.take_login()?;
        let after = options.take("after")?.unwrap_or(false);
        options.finish()?;
        // One agent's key must not pass to another.
        if login != Login::default() && self.client.user(bus, &call).await.is_err() {
            login = Login::default();
        }
        let content = off_thread(|| Content::new(text, images)).await??;
        let is_from_agent = self.client.callers.identify(self.client.pid(bus, &call).await?).is_agent;
        Ok((self.messaging.send(&who, id, content, Manner { login, after, is_from_agent }).await?.to_dict(),))
    }

    #[zbus(out_args("deliveries"))]
    async fn retry(&self, who: String, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let at_reset = options.take("at_reset")?.unwrap_or(false);
        let login = options.take_login()?;
        options.finish()?;
        Ok(dicts(&self.messaging.retry(&self.attending.session_of(&who).await?, at_reset, login).await?))
    }

    #[zbus(out_args("interrupted", "others"))]
    async fn interrupt_all(&self) -> (Vec<String>, Vec<String>) {
        self.messaging.interrupt_all().await
    }

    #[zbus(out_args("delivery"))]
    async fn get_delivery(&self, query: String) -> Result<(Dict,), Error> {
        Ok((self.chats.delivery(&query).await?.to_dict(),))
    }

    #[zbus(out_args("delivery"))]
    async fn resend(&self, query: String) -> Result<(Dict,), Error> {
        Ok((self.messaging.resend(&query).await?.to_dict(),))
    }

    async fn discard(&self, query: String) -> Result<(), Error> {
        self.chats.discard(&query).await
    }

    async fn interrupt(&self, who: String) -> Result<(), Error> {
        self.messaging.interrupt(&who).await
    }

    async fn stop(&self, who: String) -> Result<(), Error> {
        self.messaging.stop(&who).await
    }

    #[zbus(out_args("processes"))]
    async fn list_detached(&self, who: String) -> Result<(Vec<String>,), Error> {
        Ok((self.messaging.detached(&who).await?,))
    }

    async fn reset(&self, agent: String) -> Result<(), Error> {
        let agent = self.agents.find(&agent).await?;
        self.messaging.set_aside(&agent.conversation).await;
        self.chats.resume(agent, None).await
    }

    #[zbus(out_args("chat"))]
    async fn resume(&self, agent: String, session: String) -> Result<(Dict,), Error> {
        let (agent, session) = (self.agents.find(&agent).await?, self.sessions.find(&session).await?);
        let has_left = agent.conversation != session.id;
        self.chats.resume(agent.clone(), Some(session)).await?;
        if has_left {
            self.messaging.set_aside(&agent.conversation).await;
        }
        self.get_chat(agent.id).await
    }

    #[zbus(out_args("agent"))]
    async fn set_mode(&self, query: String, mode: String, options: Dict) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let confirmed = options.take("confirmed")?.unwrap_or(false);
        options.finish()?;
        let agent = self.agents.find(&query).await?;
        self.chats
            .set_mode(agent.clone(), checked_mode(self.programs.named(&agent.program)?, &mode, confirmed)?)
            .await?;
        Ok((self.agents.find(&agent.id).await?.to_dict(),))
    }

    #[zbus(out_args("agent"))]
    async fn set_model(&self, query: String, model: String) -> Result<(Dict,), Error> {
        let agent = self.agents.find(&query).await?;
        self.chats.set_model(agent.clone(), &model).await?;
        Ok((self.agents.find(&agent.id).await?.to_dict(),))
    }

    #[zbus(out_args("commands"))]
    async fn list_commands(&self, who: String) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&self.messaging.commands(&who).await?))
    }

    fn follow(
        &self,
        sessions: Vec<String>,
        #[zbus(signal_emitter)] emitter: SignalEmitter<'_>,
    ) -> Result<(), Error> {
        let peer = self.client.peer()?;
        if sessions.len() > MAX_LIVE_SESSIONS {
            return Err(Error::InvalidArgument(format!(
                "{MAX_LIVE_SESSIONS} sessions may be followed at most"
            )));
        }
        peer.end_tasks(|name| {
            name.strip_prefix(FOLLOWING).is_some_and(|id| sessions.iter().all(|one| one != id))
        });
        for session in sessions {
            let (mut follower, emitter) = (self.chats.streams().follow(&session), emitter.to_owned());
            peer.spawn(format!("{FOLLOWING}{session}"), async move {
                while let Some(deltas) = follower.next().await {
                    for delta in deltas {
                        Self::delta(&emitter, delta.to_dict()).await?;
                    }
                }
                Ok(())
            });
        }
        Ok(())
    }

    #[zbus(signal)]
    async fn delta(emitter: &SignalEmitter<'_>, delta: Dict) -> zbus::Result<()>;
}
