//! What the user can do about somebody in the queue, other than to answer them.

use anyhow::Result;
use bullpen_dbus::{Client, Options};

const SNOOZE_USEC: u64 = 60 * 60 * 1_000_000;

pub enum Action {
    /// For an hour.
    Snooze,
    MarkSeen,
    Retry,
    RetryAtReset,
    Discard(String),
}

impl Action {
    pub async fn take(&self, client: &Client, session: &str) -> Result<()> {
        let options = Options::default();
        match self {
            Self::Snooze => drop(client.snooze(session, SNOOZE_USEC).await?),
            Self::MarkSeen => drop(client.mark_seen(&[session], options).await?),
            Self::Retry => drop(client.retry(session, options).await?),
            Self::RetryAtReset => drop(client.retry(session, options.with("at_reset", true)).await?),
            Self::Discard(message) => client.discard(message).await?,
        }
        Ok(())
    }
}
