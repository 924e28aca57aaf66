//! `org.bullpen.Office1.Projects`.

use super::{Client, Options, Result, record};
use crate::project::{Overview, Source};
use crate::{Error, PROJECTS_INTERFACE, Session};

impl Client {
    /// It waits for git, and with `refresh` for the user's command, so it needs a connection for waiting.
    pub async fn project(&self, folder: &str, options: Options) -> Result<(Overview, Vec<Source>)> {
        let (overview, sources): (String, String) =
            self.call(PROJECTS_INTERFACE, "Get", &(folder, options)).await?;
        let parsed = serde_json::from_str(&overview)
            .and_then(|overview| Ok((overview, serde_json::from_str(&sources)?)));
        parsed.map_err(|error| Error::Failed(format!("cannot read the project: {error}")))
    }

    pub async fn await_project(&self, folder: &str, known: u64) -> Result<u64> {
        self.call(PROJECTS_INTERFACE, "AwaitChange", &(folder, known)).await
    }

    /// An empty `session` is the caller's own.
    pub async fn work(&self, session: &str, action: &str, intent: &str) -> Result<Session> {
        self.call_patiently(PROJECTS_INTERFACE, "Work", &(session, action, intent)).await.map(record)
    }

    pub async fn focus(&self, session: &str, action: &str, change: &str, task: &str) -> Result<Session> {
        self.call_patiently(PROJECTS_INTERFACE, "Focus", &(session, action, change, task)).await.map(record)
    }

    /// With no words it is removed. Returns the file, and whether that changed.
    pub async fn set_status_line(&self, words: &[String]) -> Result<(String, bool)> {
        self.call(PROJECTS_INTERFACE, "SetStatusLine", &(words,)).await
    }
}
