//! MCP as Streamable HTTP.
//!
//! `rmcp` serves each POST by itself, with no state. A session is only its random id, which
//! `hive_start` binds to a name in the database, so it outlasts the daemon.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{ConnectInfo, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use bullpen_dbus::hive::mail_notice;
use bullpen_hive::{Hive, Speaker};
use bullpen_mcp::Backend;
use futures_util::{StreamExt, stream};
use rmcp::model::{Extensions, JsonObject, RequestId};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::broadcast;

use super::Caller;
use crate::use_cases::{Callers, Focusing};

const SESSION_HEADER: &str = "mcp-session-id";
/// Far past a message's limit, so that one which is too long gets the tool's own error.
const MOST_BODY_BYTES: usize = 32 << 20;
const CANCELLATION_BACKLOG: usize = 64;
/// Between notifications, so that a burst of mail is told once.
const NOTICE_PAUSE: Duration = Duration::from_millis(100);

/// What the MCP server works with.
pub struct Tools {
    pub hive: Hive,
    pub focusing: Focusing,
    pub callers: Callers,
}

#[derive(Clone)]
struct Server {
    tools: Arc<Tools>,
    service: StreamableHttpService<bullpen_mcp::Server<Calls>, NeverSessionManager>,
    /// Each as its session and its call. With no state, `rmcp` cannot find the call, and a wait that
    /// went on would mark the next mail as read.
    cancellations: broadcast::Sender<(String, Option<RequestId>)>,
}

/// As much of a message as cancelling needs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    id: Option<RequestId>,
    method: String,
    params: Cancelled,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cancelled {
    request_id: Option<RequestId>,
}

pub fn router(tools: Arc<Tools>) -> Router {
    // The guard checks the Host, and only where that means something.
    let config =
        StreamableHttpServerConfig::default().disable_allowed_hosts().with_legacy_session_mode(false);
    let config = config.with_json_response(true).with_max_request_body_bytes(MOST_BODY_BYTES);
    let served = tools.clone();
    let service = StreamableHttpService::new(
        move || Ok(bullpen_mcp::Server(Calls(served.clone()))),
        Arc::default(),
        config,
    );
    let server = Server { tools, service, cancellations: broadcast::Sender::new(CANCELLATION_BACKLOG) };
    Router::new().route("/mcp", post(take).get(listen).delete(leave)).with_state(server)
}

/// Who speaks, and the id of their session: a new one, if they bring none.
async fn identify(tools: &Tools, parts: &Parts) -> (Speaker, String) {
    let given =
        parts.headers.get(SESSION_HEADER).and_then(|id| uuid::Uuid::try_parse_ascii(id.as_bytes()).ok());
    let id = given.unwrap_or_else(uuid::Uuid::new_v4).to_string();
    let known = match (parts.extensions.get::<Speaker>(), parts.extensions.get::<ConnectInfo<Caller>>()) {
        (None, Some(ConnectInfo(Caller(pid)))) => tools.callers.session_speaker(*pid, false, None).await,
        (bearer, _) => bearer.cloned(),
    };
    (known.unwrap_or_else(|| Speaker::Connection { id: id.clone(), pid: 0 }), id)
}

async fn take(State(server): State<Server>, request: Request) -> Response {
    let (mut parts, body) = request.into_parts();
    let Ok(body) = to_bytes(body, MOST_BODY_BYTES).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, "the message is over the limit of 32 MiB\n").into_response();
    };
    let mut cancellations = server.cancellations.subscribe();
    let (speaker, session) = identify(&server.tools, &parts).await;
    parts.extensions.insert(speaker);
    let Envelope { id, method, params } = serde_json::from_slice(&body).unwrap_or_default();
    if method == "notifications/cancelled" {
        let _ = server.cancellations.send((session.clone(), params.request_id));
    }
    let own = (session.clone(), id);
    let cancelling = async { while cancellations.recv().await.ok().as_ref() != Some(&own) {} };
    let mut response = tokio::select! {
        response = server.service.handle(Request::from_parts(parts, Body::from(body))) => response.into_response(),
        // A cancelled call gets no result, which only a stream can say.
        () = cancelling, if own.1.is_some() => Sse::new(stream::empty::<Result<Event, Infallible>>()).into_response(),
    };
    response.headers_mut().extend(
        HeaderValue::try_from(session).map(|id| (axum::http::HeaderName::from_static(SESSION_HEADER), id)),
    );
    response
}

async fn listen(State(Server { tools, .. }): State<Server>, parts: Parts) -> Response {
    let (speaker, _) = identify(&tools, &parts).await;
    let presence = tools.hive.keep_present(&speaker);
    let notices = stream::unfold((0, presence), move |(after, presence)| {
        let (hive, speaker) = (tools.hive.clone(), speaker.clone());
        async move {
            tokio::time::sleep(if after == 0 { Duration::ZERO } else { NOTICE_PAUSE }).await;
            let (latest, summary) = hive.await_mail(speaker, after).await.ok()?;
            let (method, params) = mail_notice(&summary);
            let notice = json!({"jsonrpc": "2.0", "method": method, "params": params});
            Some((Event::default().data(notice.to_string()), (latest, presence)))
        }
    });
    Sse::new(stream::iter([Event::default().comment("")]).chain(notices).map(Ok::<_, Infallible>))
        .into_response()
}

async fn leave(State(Server { tools, .. }): State<Server>, parts: Parts) -> StatusCode {
    match tools.hive.disconnect(identify(&tools, &parts).await.1).await {
        Ok(()) => StatusCode::OK,
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

struct Calls(Arc<Tools>);

impl Backend for Calls {
    async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        extensions: &Extensions,
    ) -> Result<String, String> {
        let speaker = extensions.get::<Parts>().and_then(|parts| parts.extensions.get::<Speaker>().cloned());
        let speaker = speaker.ok_or("the call has no speaker")?;
        self.0
            .focusing
            .call_tool(&self.0.hive, speaker, tool, arguments, None)
            .await
            .map_err(|error| error.message().to_string())
    }
}
