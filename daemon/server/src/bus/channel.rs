//! `org.bullpen.Office1.Channel`. Its members are described in the interface XML.

use crate::use_cases::Installing;
use bullpen_dbus::SetupPart;
use std::sync::atomic::Ordering::Relaxed;

use bullpen_agent::Programs;
use bullpen_agent::prompt::Answer;
use bullpen_base::clock::now;
use bullpen_core::{Time, WaitKind};
use bullpen_dbus::{Dict, Error, RequestRoute};
use zbus::object_server::SignalEmitter;

use super::client::Client;
use super::options::Options;
use crate::chat::Chats;
use crate::inbox::Inbox;
use crate::observe::{Observer, Ticket};
use crate::presence::Presence;

#[derive(Clone)]
pub struct ChannelInterface {
    pub client: Client,
    pub chats: Chats,
    pub observer: Observer,
    pub inbox: Inbox,
    pub presence: Presence,
    pub programs: Programs,
    pub installing: Installing,
}

#[zbus::interface(name = "org.bullpen.Office1.Channel", introspection_docs = false)]
impl ChannelInterface {
    fn open(&self, #[zbus(signal_emitter)] emitter: SignalEmitter<'_>) -> Result<(), Error> {
        let (peer, emitter) = (self.client.peer()?, emitter.to_owned());
        if !peer.is_channel.swap(true, Relaxed) {
            let mut messages = self.chats.channels().open(peer.number, peer.pid.unwrap_or_default());
            peer.spawn("deliver".to_owned(), async move {
                while let Some((id, text)) = messages.recv().await {
                    Self::deliver(&emitter, &id, &text).await?;
                }
                Ok(())
            });
        }
        Ok(())
    }

    async fn relay(
        &self,
        request: String,
        tool: String,
        options: Dict,
        #[zbus(signal_emitter)] emitter: SignalEmitter<'_>,
    ) -> Result<(), Error> {
        let mut options = Options(options);
        let mut text = |key| options.take::<String>(key).map(Option::unwrap_or_default);
        let (description, preview) = (text("description")?, text("preview")?);
        let asked = options.take("time_usec")?.map_or(now(), |usec: u64| Time(usec / 1000).min(now()));
        let again = options.take("again")?.unwrap_or(false);
        options.finish()?;

        let (parts, peer, emitter) = (self.clone(), self.client.peer()?, emitter.to_owned());
        let owner = parts.chats.channels().prove(peer.number, &parts.observer.fresh_entries().await);
        let owner = owner
            .ok_or_else(|| Error::NoSuchSession("this is not the open channel of any session".to_owned()))?;
        let Some(discovery) = &self.programs.named(owner.program)?.discovery else { return Ok(()) };
        let prompt = discovery.relayed_prompt(&tool, &description, &preview, &owner.process.cwd);
        // A bare allow, which is all that a channel can say, does not answer a question or a plan.
        if prompt.call.asks() != WaitKind::Permission {
            return Ok(());
        }
        // Claude Code's id has five letters, and so comes round again.
        let ticket = Ticket { name: format!("{request} {}", asked.0), asked, again };
        let Some(mut held) = parts.observer.hold(owner.process.session, prompt, ticket).await else {
            return Ok(());
        };
        peer.spawn(format!("relay {request}"), async move {
            match parts.inbox.hold(&mut held, RequestRoute::Channel, &parts.observer, &parts.presence).await {
                Some(answer) => Self::verdict(&emitter, &request, answer == Answer::Allow).await,
                None => Ok(()),
            }
        });
        Ok(())
    }

    #[zbus(out_args("changed"))]
    async fn install(&self, program: String) -> Result<bool, Error> {
        Ok(self.installing.set("", SetupPart::Channel, vec![program]).await?.1)
    }

    #[zbus(out_args("changed"))]
    async fn uninstall(&self) -> Result<bool, Error> {
        Ok(self.installing.set("", SetupPart::Channel, Vec::new()).await?.1)
    }

    #[zbus(signal)]
    async fn deliver(emitter: &SignalEmitter<'_>, id: &str, text: &str) -> zbus::Result<()>;

    #[zbus(signal)]
    async fn verdict(emitter: &SignalEmitter<'_>, request: &str, allow: bool) -> zbus::Result<()>;
}
