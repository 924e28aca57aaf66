//! The sessions that somebody else runs, for a program that tells of them over a connection.

use std::sync::Arc;

use async_trait::async_trait;
use bullpen_base::watch::Watch;
use bullpen_core::{Fact, SessionId, Time};
use bullpen_dbus::Error;
use bullpen_dbus::project::Widget;
use serde_json::{Map, Value};

use crate::discovery::{LiveProcess, OwnCommand};
use crate::prompt::{Answer, Prompt};

#[async_trait]
pub trait Liaison: Send + Sync {
    /// The sessions that files show to be there, before any connection is made. It blocks.
    fn present(&self) -> Vec<LiveProcess>;

    /// Runs for as long as the daemon does. `watch` is its own.
    async fn attend(&self, office: Arc<dyn Office>, watch: Watch);

    /// A transcript has changed whose session is not live.
    fn notice_stranger(&self) {}

    /// The transcript has to get the text under this `id`. A repeat would be taken again.
    async fn tell(&self, session: &SessionId, id: &str, text: &str) -> Result<(), Error>;

    async fn interrupt(&self, session: &SessionId) -> Result<(), Error>;
}

/// The daemon, as a [`Liaison`] sees it.
#[async_trait]
pub trait Office: Send + Sync {
    /// Takes all of the program's live sessions, and returns once they are shown.
    async fn list(&self, sessions: Vec<LiveProcess>);

    fn note(&self, session: &SessionId, fact: Fact);

    /// The request is in the inbox until it is answered, or this is dropped. Its `name` is that of no other request,
    /// and the same for every daemon.
    async fn ask(&self, session: SessionId, name: String, prompt: Prompt, asked: Time) -> Option<Answer>;

    /// Carries out a command that the user has typed, and returns what they are to read.
    async fn command(&self, session: &SessionId, command: OwnCommand, words: &str) -> Result<String, Error>;

    /// The tools of Bullpen's MCP server, as MCP lists them.
    fn tools(&self) -> Value;

    async fn call_tool(
        &self,
        session: &SessionId,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<String, Error>;

    /// Returns the footer of a live session, once it is another than `shown`.
    async fn next_footer(&self, session: &SessionId, shown: Option<&Footer>) -> Footer;
}

#[derive(Clone, PartialEq)]
pub struct Footer {
    /// For its terminal.
    pub title: String,
    /// Those of the status line.
    pub widgets: Vec<Widget>,
    /// Whether its project has any OpenSpec plans.
    pub has_plans: bool,
}
