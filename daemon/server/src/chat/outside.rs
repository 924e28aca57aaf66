//! The two ways into a live session from outside: a proven channel, or its inbox socket. Either way
//! the text arrives as a peer's, and not as the user's.

use std::path::PathBuf;
use std::time::Duration;

use bullpen_claude::outside;
use bullpen_claude::transcript::Fate;
use bullpen_dbus::{Agent, Error};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;

use super::{Chats, Context};
use crate::daemon::Daemon;

const SOCKET_PATIENCE: Duration = Duration::from_secs(5);
/// A process that has just started is shown before it is in the registry.
const SOCKET_LAG: Duration = Duration::from_secs(10);

impl Context {
    pub(super) fn has_channel(&self, session: &str) -> bool {
        self.channels.proven(session, &self.observer.entries.borrow()).is_some()
    }

    fn socket(&self, session: &str) -> Option<PathBuf> {
        let entries = self.observer.entries.borrow();
        entries
            .iter()
            .filter(|entry| entry.process.session.as_str() == session)
            .find_map(|entry| entry.socket.clone())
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
        let socket = self
            .socket(session)
            .ok_or_else(|| Error::Failed("its Claude Code takes no messages from outside".to_owned()))?;
        let writing = async {
            let mut stream = UnixStream::connect(&socket).await?;
            stream.write_all(&outside::socket_line(id, text)).await?;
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
                entries.changed().await.ok().filter(|()| context.board.is_live(session))?;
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

impl Daemon {
    /// Starts the process of its chat, and says nothing to it. In a folder that the user has yet to trust,
    /// the process starts once they do.
    pub async fn wake(&self, agent: Agent) -> Result<(), Error> {
        // Mail goes where a message would, which may be the conversation of a terminal that has closed.
        let target = self.conversation_of(agent.clone()).await?;
        if self.is_elsewhere(&target).await {
            return Err(Error::Busy(format!("{} is in a terminal", agent.name)));
        }
        self.check_unpaused(&target)?;
        let chat = self.chats.open(target, false).await?;
        chat.call(|runner| Box::pin(runner.wake_as(agent.id))).await
    }
}
