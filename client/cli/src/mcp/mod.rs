//! `bullpen mcp`: the hive's tools and a Claude Code channel, on standard input and output. It outlives
//! any number of daemons.

mod channel;
mod hive;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bullpen_dbus::{Host, Paths};
use bullpen_mcp::{Backend, Server, Thread};
use rmcp::model::{CustomNotification, Extensions, JsonObject, ServerNotification};
use rmcp::{Peer, RoleServer, ServiceExt};
use serde_json::Value;
use tokio::sync::mpsc::{self, UnboundedSender};

use self::channel::{CAPABILITIES, Link, PERMISSION_REQUEST, Relayed};
use self::hive::Member;
use crate::output::describe;

/// The pause before each try, which doubles while the daemon stays away.
const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(4);

struct Bridge {
    member: Arc<Member>,
    relay: UnboundedSender<Relayed>,
}

pub async fn serve(name: Option<String>, in_session: bool) -> Result<()> {
    let (member, (relay, relayed)) =
        (Arc::new(Member::new(Host::Here(Paths::from_env()?), name)), mpsc::unbounded_channel());
    let server = Server(Bridge { member: member.clone(), relay }).serve(rmcp::transport::stdio()).await?;
    let peer = server.peer().clone();
    let is_session =
        in_session || peer.peer_info().is_some_and(|info| info.client_info.name == "claude-code");
    is_session.then(|| member.expect_session());
    let upkeep = async {
        if in_session {
            return std::future::pending().await;
        }
        tokio::join!(Link::new(peer.clone(), relayed).keep_up(&member.host), member.attend(&peer, is_session))
    };
    tokio::select! {
        reason = server.waiting() => Ok(reason.map(drop)?),
        _ = upkeep => Ok(()),
    }
}

async fn notify(peer: &Peer<RoleServer>, method: &str, params: Value) -> Result<()> {
    Ok(peer
        .send_notification(ServerNotification::CustomNotification(CustomNotification::new(
            method,
            Some(params),
        )))
        .await?)
}

impl Backend for Bridge {
    const EXTRAS: Option<(&[&str], &str)> = Some((&CAPABILITIES, channel::INSTRUCTIONS));

    async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        extensions: &Extensions,
    ) -> Result<String, String> {
        let session = extensions.get::<Thread>().map(|Thread(id)| id.clone());
        self.member.call(tool, arguments, session).await.map_err(|error| describe(&error))
    }

    fn hear(&self, notification: CustomNotification) {
        let params = notification.params.filter(|_| notification.method == PERMISSION_REQUEST);
        if let Some(relayed) = params.and_then(|params| serde_json::from_value(params).ok()) {
            let _ = self.relay.send(relayed);
        }
    }
}
