//! The Claude Code channel: messages in, and permission requests out. It never starts a daemon.

use anyhow::Result;
use bullpen_dbus::{Change, Client, Host, Options, Start};
use rmcp::{Peer, RoleServer};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc::UnboundedReceiver;

use super::{FIRST_RETRY, SLOWEST_RETRY, notify};

pub const CAPABILITIES: [&str; 2] = ["claude/channel", "claude/channel/permission"];
pub const PERMISSION_REQUEST: &str = "notifications/claude/channel/permission_request";
pub const INSTRUCTIONS: &str = "A <channel source=\"bullpen\"> message was sent from Bullpen, which shows this conversation. \
    Unless it is hive mail, just reply to it.";
const MESSAGE: &str = "notifications/claude/channel";
const PERMISSION: &str = "notifications/claude/channel/permission";

#[derive(Deserialize)]
pub struct Relayed {
    request_id: String,
    tool_name: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    input_preview: String,
    #[serde(skip, default = "jiff::Timestamp::now")]
    asked: jiff::Timestamp,
}

pub struct Link {
    claude: Peer<RoleServer>,
    relayed: UnboundedReceiver<Relayed>,
    /// It may still be open, and it shows each new daemon that this channel works.
    latest: Option<Relayed>,
}

impl Link {
    pub fn new(claude: Peer<RoleServer>, relayed: UnboundedReceiver<Relayed>) -> Self {
        Self { claude, relayed, latest: None }
    }

    pub async fn keep_up(mut self, host: &Host) {
        let mut pause = FIRST_RETRY;
        loop {
            while let Ok(missed) = self.relayed.try_recv() {
                self.latest = Some(missed);
            }
            if let Ok(connection) = host.connect(Start::Never).await {
                pause = FIRST_RETRY;
                let _ = self.follow(Client(connection)).await;
            }
            tokio::time::sleep(pause).await;
            pause = SLOWEST_RETRY.min(pause * 2);
        }
    }

    async fn follow(&mut self, client: Client) -> Result<()> {
        let mut mirror = client.mirror().await?;
        mirror.during(client.open_channel()).await?;
        mirror.during(self.relay(&client, true)).await;
        loop {
            let change = tokio::select! {
                Some(relayed) = self.relayed.recv() => {
                    self.latest = Some(relayed);
                    mirror.during(self.relay(&client, false)).await;
                    continue;
                }
                change = mirror.next() => change,
            };
            let (method, params) = match change {
                Some(Change::Deliver { id, text }) => {
                    (MESSAGE, json!({"content": text, "meta": {"bullpen_id": id}}))
                }
                Some(Change::Verdict { request, allow }) => (
                    PERMISSION,
                    json!({"request_id": request, "behavior": if allow { "allow" } else { "deny" }}),
                ),
                Some(Change::Stopping) | None => return Ok(()),
                Some(_) => continue,
            };
            notify(&self.claude, method, params).await?;
        }
    }

    /// If the daemon does not take it, the terminal still has it.
    async fn relay(&self, client: &Client, again: bool) {
        let Some(Relayed { request_id, tool_name, description, input_preview, asked }) = &self.latest else {
            return;
        };
        let options = Options::default()
            .with("description", description.clone())
            .with("preview", input_preview.clone());
        let options = options.with("time_usec", asked.as_microsecond().unsigned_abs()).with("again", again);
        let _ = client.relay(request_id, tool_name, options).await;
    }
}
