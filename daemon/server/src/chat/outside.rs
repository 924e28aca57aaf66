//! The ways into a live session from outside. Through a proven channel or its inbox socket, the text arrives as a
//! peer's, and not as the user's. A program that has neither is reached through its liaison, or in its chat.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bullpen_agent::Liaison;
use bullpen_agent::transcript::Fate;
use bullpen_base::id::session_id;
use bullpen_core::{SessionId, Witness};
use bullpen_dbus::Error;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;

use super::{Chats, Context, Handle};

const SOCKET_PATIENCE: Duration = Duration::from_secs(5);
/// A process that has just started is shown before it is in the registry.
const SOCKET_LAG: Duration = Duration::from_secs(10);

impl Context {
    pub(super) fn has_channel(&self, session: &str) -> bool {
        self.channels.proven(session, &self.observer.entries.borrow()).is_some()
    }

    /// For a session that a liaison tells of.
    pub(super) fn liaison(&self, session: &str) -> Option<Arc<dyn Liaison>> {
        let entries = self.observer.entries.borrow();
        let own = entries.iter().find(|entry| entry.process.session.as_str() == session)?;
        self.programs.named(own.program).ok()?.liaison.clone()
    }

    /// The session's socket, with the name of its program.
    fn socket(&self, session: &str) -> Option<(PathBuf, &'static str)> {
        let entries = self.observer.entries.borrow();
        let mut own = entries.iter().filter(|entry| entry.process.session.as_str() == session);
        own.find_map(|entry| Some((entry.socket.clone()?, entry.program)))
    }

    pub(super) async fn pass_in(
        &self,
        session: &str,
        id: &str,
        text: &str,
        by_channel: bool,
    ) -> Result<(), Error> {
        if let Some(liaison) = self.liaison(session) {
            return liaison.tell(&session_id(session)?, id, text).await;
        }
        let channel = self.channels.proven(session, &self.observer.entries.borrow()).filter(|_| by_channel);
        if channel.is_some_and(|channel| channel.send((id.to_owned(), text.to_owned())).is_ok()) {
            return Ok(());
        }
        let (socket, discovery) = self
            .socket(session)
            .and_then(|(socket, program)| {
                Some((socket, self.programs.named(program).ok()?.discovery.as_ref()?))
            })
            .ok_or_else(|| Error::Failed("its process takes no messages from outside".to_owned()))?;
        let message = discovery.outside_message(id, text);
        let message = message.map_err(|reason| Error::Failed(format!("a session in a terminal {reason}")))?;
        let writing = async {
            let mut stream = UnixStream::connect(&socket).await?;
            stream.write_all(&message).await?;
            stream.shutdown().await
        };
        let written =
            tokio::time::timeout(SOCKET_PATIENCE, writing).await.unwrap_or_else(|late| Err(late.into()));
        written.map_err(|error| Error::Failed(format!("cannot write to {}: {error}", socket.display())))
    }
}

impl Chats {
    /// The chat of a running process that has no socket.
    fn only_way_in(&self, session: &str) -> Option<Handle> {
        self.of_session(session)
            .filter(|chat| chat.record().running.is_some_and(|own| own.witness != Witness::Registry))
    }

    /// Ends the turn of a session that a liaison tells of. It is `None` for any other session.
    pub async fn interrupt_outside(&self, session: &str) -> Option<Result<(), Error>> {
        Some(self.context.liaison(session)?.interrupt(&SessionId::new(session)?).await)
    }

    /// The length of its transcript, and whether it would take a repeat again. `None` if there is no way in now.
    pub async fn way_in(&self, session: &str) -> Option<(u64, bool)> {
        let (context, mut entries) = (&self.context, self.context.observer.entries.clone());
        let has_liaison = context.liaison(session).is_some();
        let has_socket = !has_liaison && self.only_way_in(session).is_none();
        // An interrupt would drop the mail that has joined a turn, with no trace in the transcript.
        if !has_socket && context.live_state.session(session)?.is_in_turn() {
            return None;
        }
        let opening = async {
            while has_socket && !context.has_channel(session) && context.socket(session).is_none() {
                if entries.changed().await.is_err() || !context.live_state.is_live(session) {
                    return None;
                }
            }
            Some(())
        };
        tokio::time::timeout(SOCKET_LAG, opening).await.ok()??;
        Some((
            context.transcript(session).await.map_or(0, |(_, length)| length),
            has_liaison || context.has_channel(session),
        ))
    }

    pub async fn pass_in(&self, session: &str, id: &str, text: &str, by_channel: bool) -> Result<(), Error> {
        let Some(chat) = self.only_way_in(session) else {
            return self.context.pass_in(session, id, text, by_channel).await;
        };
        let (id, text) = (id.to_owned(), text.to_owned());
        chat.call(|runner| Box::pin(runner.take_mail(id, text))).await
    }

    pub async fn fate(&self, session: &str, offset: u64, id: &str) -> Fate {
        self.context.fate(session, offset, id).await
    }
}
