//! The `bullpen mcp` servers that sessions have started.
//!
//! Claude Code starts one whether or not channels are on, and drops its messages silently if they
//! are off. It relays permission requests only if they are on, so one of those is the proof.

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_agent::discovery::LiveProcess;
use bullpen_base::process;
use parking_lot::Mutex;
use tokio::sync::mpsc;

struct Channel {
    /// Of the server's process. Its session id would go stale with `/clear`.
    lineage: Vec<u32>,
    is_proven: bool,
    /// Each id, with its text.
    messages: mpsc::UnboundedSender<(String, String)>,
}

/// By the number of the server's connection.
#[derive(Clone, Default)]
pub struct Channels(Arc<Mutex<HashMap<u64, Channel>>>);

impl Channels {
    pub fn open(&self, client: u64, pid: u32) -> mpsc::UnboundedReceiver<(String, String)> {
        let (messages, queue) = mpsc::unbounded_channel();
        self.0
            .lock()
            .insert(client, Channel { lineage: process::lineage(pid).collect(), is_proven: false, messages });
        queue
    }

    pub fn close(&self, client: u64) {
        self.0.lock().remove(&client);
    }

    /// Takes it that Claude Code has spoken over this channel, and returns that process.
    pub fn prove(&self, client: u64, entries: &[LiveProcess]) -> Option<LiveProcess> {
        let mut all = self.0.lock();
        let channel = all.get_mut(&client)?;
        channel.is_proven = true;
        channel.owner(entries).cloned()
    }

    /// After a message that never arrived.
    pub fn doubt(&self, session: &str, entries: &[LiveProcess]) {
        self.0
            .lock()
            .values_mut()
            .filter(|channel| channel.serves(session, entries))
            .for_each(|one| one.is_proven = false);
    }

    pub fn proven(
        &self,
        session: &str,
        entries: &[LiveProcess],
    ) -> Option<mpsc::UnboundedSender<(String, String)>> {
        let all = self.0.lock();
        all.values()
            .find(|channel| channel.is_proven && channel.serves(session, entries))
            .map(|one| one.messages.clone())
    }
}

impl Channel {
    fn owner<'a>(&self, entries: &'a [LiveProcess]) -> Option<&'a LiveProcess> {
        self.lineage.iter().find_map(|pid| entries.iter().find(|entry| entry.process.pid == *pid))
    }

    fn serves(&self, session: &str, entries: &[LiveProcess]) -> bool {
        self.owner(entries).is_some_and(|entry| entry.process.session.as_str() == session)
    }
}
