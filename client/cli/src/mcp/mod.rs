//! `bullpen mcp`: the hive's tools and a Claude Code channel, on standard input and output. It outlives
//! any number of daemons.

mod channel;
mod hive;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bullpen_dbus::hive::{INSTRUCTIONS, tools};
use bullpen_dbus::{Host, Paths};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomNotification,
    DiscoverRequestMethod, DiscoverResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ServerCapabilities, ServerConfig, ServerNotification,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::sync::mpsc::{self, UnboundedSender};

use self::channel::{CAPABILITIES, Link, PERMISSION_REQUEST, Relayed};
use self::hive::Member;
use crate::output::describe;

/// The pause before each try, which doubles while the daemon stays away.
const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(4);

struct Server {
    member: Arc<Member>,
    relay: UnboundedSender<Relayed>,
}

pub async fn serve(name: Option<String>) -> Result<()> {
    let (member, (relay, relayed)) =
        (Arc::new(Member::new(Host::Here(Paths::from_env()?), name)), mpsc::unbounded_channel());
    let server = Server { member: member.clone(), relay }.serve(rmcp::transport::stdio()).await?;
    let peer = server.peer().clone();
    let is_session = peer.peer_info().is_some_and(|info| info.client_info.name == "claude-code");
    is_session.then(|| member.expect_session());
    let upkeep = async {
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

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::default();
        capabilities.experimental =
            Some(CAPABILITIES.map(|name| (name.to_owned(), Default::default())).into());
        (capabilities.tools, capabilities.logging) = (Some(Default::default()), Some(Default::default()));
        let identity = Implementation::new("bullpen", env!("CARGO_PKG_VERSION"));
        ServerConfig::new(capabilities)
            .with_server_info(identity)
            .with_instructions(format!("{INSTRUCTIONS} {}", channel::INSTRUCTIONS))
    }

    /// The next revision, which begins with `discover`, has no channels.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::known_up_to(&ProtocolVersion::V_2025_11_25).into()
    }

    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        Err(ErrorData::method_not_found::<DiscoverRequestMethod>())
    }

    /// There is only the one notice.
    #[expect(deprecated, reason = "the revisions that are served have it")]
    async fn set_level(
        &self,
        _: rmcp::model::SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let calling = self.member.call(&call.name, call.arguments.unwrap_or_default());
        let outcome = context
            .ct
            .run_until_cancelled(calling)
            .await
            .unwrap_or_else(|| anyhow::bail!("the call was cancelled"));
        Ok(match outcome {
            Ok(result) => CallToolResult::success(vec![ContentBlock::text(result)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(describe(&error))]),
        }
        .into())
    }

    async fn on_custom_notification(
        &self,
        notification: CustomNotification,
        _: NotificationContext<RoleServer>,
    ) {
        let params = notification.params.filter(|_| notification.method == PERMISSION_REQUEST);
        if let Some(relayed) = params.and_then(|params| serde_json::from_value(params).ok()) {
            let _ = self.relay.send(relayed);
        }
    }
}
