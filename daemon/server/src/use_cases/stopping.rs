//! Stopping the daemon at the user's word.

use std::path::PathBuf;
use std::sync::Arc;

use bullpen_dbus::Error;
use tokio::sync::Notify;

use crate::chat::Chats;
use crate::queue::Queue;
use crate::terminal::Terminals;

#[derive(Clone)]
pub struct Stopping {
    pub chats: Chats,
    pub terminals: Terminals,
    pub queue: Queue,
    pub stop_mark: PathBuf,
    pub signal: Arc<Notify>,
}

impl Stopping {
    /// Leaves the agents and the terminals for the next daemon to adopt.
    pub fn hand_over(&self) {
        self.queue.outlive_all();
        self.signal.notify_one();
    }

    /// Ends the agents and the terminals too. Without `force` it refuses while that would end any work.
    pub async fn stop_everything(&self, force: bool) -> Result<(), Error> {
        if !force {
            self.terminals.check_at_rest()?;
        }
        self.chats.stop_all(force).await?;
        self.terminals.close_running().await?;
        // A full disk is no reason to go on running.
        let _ = std::fs::File::create(&self.stop_mark);
        self.queue.outlive_all();
        self.signal.notify_one();
        Ok(())
    }
}
