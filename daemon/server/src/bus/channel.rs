//! `org.bullpen.Office1.Channel`. Its members are described in the interface XML.

use std::sync::atomic::Ordering::Relaxed;

use bullpen_claude::prompt::{Answer, Prompt};
use bullpen_core::{Time, WaitKind};
use bullpen_dbus::{Dict, Error};
use zbus::object_server::SignalEmitter;

use super::client::Client;
use super::options::Options;
use crate::chat::mcp_server;
use crate::clock::now;
use crate::daemon::Daemon;
use crate::inbox::Route;
use crate::observe::Ticket;

pub struct Channel(pub Daemon, pub Client);

#[zbus::interface(name = "org.bullpen.Office1.Channel", introspection_docs = false)]
impl Channel {
    fn open(&self, #[zbus(signal_emitter)] emitter: SignalEmitter<'_>) -> Result<(), Error> {
        let (peer, emitter) = (self.1.peer()?, emitter.to_owned());
        if !peer.is_channel.swap(true, Relaxed) {
            let mut messages = self.0.chats.channels().open(peer.number, peer.pid.unwrap_or_default());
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

        let (daemon, peer, emitter) = (self.0.clone(), self.1.peer()?, emitter.to_owned());
        let owner = daemon.chats.channels().prove(peer.number, &daemon.observer.fresh_entries().await);
        let owner = owner
            .ok_or_else(|| Error::NoSuchSession("this is not the open channel of any session".to_owned()))?;
        let prompt = Prompt::relayed(&tool, &description, &preview, &owner.process.cwd);
        // A bare allow, which is all that a channel can say, does not answer a question or a plan.
        if prompt.call.asks() != WaitKind::Permission {
            return Ok(());
        }
        // Claude Code's id has five letters, and so comes round again.
        let ticket = Ticket { name: format!("{request} {}", asked.0), asked, again };
        let Some(mut held) = daemon.observer.hold(owner.process.session, prompt, ticket).await else {
            return Ok(());
        };
        peer.spawn(format!("relay {request}"), async move {
            match daemon.inbox.hold(&mut held, Route::Channel, &daemon.observer, &daemon.presence).await {
                Some(answer) => Self::verdict(&emitter, &request, answer == Answer::Allow).await,
                None => Ok(()),
            }
        });
        Ok(())
    }

    #[zbus(out_args("changed"))]
    async fn install(&self, program: String) -> Result<bool, Error> {
        super::check_program(&program)?;
        mcp_server::register(Some(&program)).await
    }

    #[zbus(out_args("changed"))]
    async fn uninstall(&self) -> Result<bool, Error> {
        mcp_server::unregister(self.0.claude.clone()).await
    }

    #[zbus(signal)]
    async fn deliver(emitter: &SignalEmitter<'_>, id: &str, text: &str) -> zbus::Result<()>;

    #[zbus(signal)]
    async fn verdict(emitter: &SignalEmitter<'_>, request: &str, allow: bool) -> zbus::Result<()>;
}
