//! The two ways into a live session from outside: a proven channel, or its inbox socket. Either way
//! the text arrives as a peer's, and not as the user's.

use std::path::PathBuf;
use std::time::Duration;

use bullpen_agent::transcript::Fate;
use bullpen_dbus::Error;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;

use super::{Chats, Context};

const SOCKET_PATIENCE: Duration = Duration::from_secs(5);
/// A process that has just started is shown before it is in the registry.
const SOCKET_LAG: Duration = Duration::from_secs(10);

impl Context {
    pub(super) fn has_channel(&self, session: &str) -> bool {
        self.channels.proven(session, &self.observer.entries.borrow()).is_some()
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
        let channel = self.channels.proven(session, &self.observer.entries.borrow()).filter(|_| by_channel);
        if channel.is_some_and(|channel| channel.send((id.to_owned(), text.to_owned())).is_ok()) {
            return Ok(());
        }
        let (socket, program) = self
            .socket(session)
            .ok_or_else(|| Error::Failed("its process takes no messages from outside".to_owned()))?;
        let message = self.programs.named(program)?.discovery.outside_message(id, text);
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
    /// The length of its transcript, and whether it has a channel. `None` if there is no way in.
    pub async fn way_in(&self, session: &str) -> Option<(u64, bool)> {
        let (context, mut entries) = (&self.context, self.context.observer.entries.clone());
        let opening = async {
            while !context.has_channel(session) && context.socket(session).is_none() {
                if entries.changed().await.is_err() || !context.live_state.is_live(session) {
                    return None;
                }
            }
            Some(())
        };
        tokio::time::timeout(SOCKET_LAG, opening).await.ok()??;
        Some((
            context.transcript(session).await.map_or(0, |(_, length)| length),
            context.has_channel(session),
        ))
    }

    pub async fn pass_in(&self, session: &str, id: &str, text: &str, by_channel: bool) -> Result<(), Error> {
        self.context.pass_in(session, id, text, by_channel).await
    }

    pub async fn fate(&self, session: &str, offset: u64, id: &str) -> Fate {
        self.context.fate(session, offset, id).await
    }
}
