//! One router, served on the private Unix socket and, behind a guard, on TCP.

mod guard;
mod hold;
mod mcp;
mod status_line;

use axum::Router;
use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, Path, Request, State};
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::routing::post;
use axum::serve::{IncomingStream, ListenerExt};
use bullpen_claude::hook::{self, MAX_BODY_BYTES, TooLarge};
use bullpen_core::MAX_LIVE_SESSIONS;
use bullpen_dbus::CLAUDE_PID_HEADER;
use bullpen_dbus::project::STATUS_LINE_ROUTE;
use futures_util::StreamExt;
use tokio::net::TcpListener;

pub use self::guard::{Token, load_token, new_token};
use crate::aim::Wish;
use crate::daemon::Daemon;
use crate::observe::{Heard, HookError, Post};
use crate::process;
use crate::sockets::OwnListener;

type Refusal = (StatusCode, String);

/// The process at the other end of the Unix socket, as the kernel tells it.
#[derive(Clone)]
struct Caller(Option<u32>);

impl Connected<IncomingStream<'_, OwnListener>> for Caller {
    fn connect_info(stream: IncomingStream<'_, OwnListener>) -> Self {
        Self(process::of_peer(stream.io()))
    }
}

pub fn serve(unix: OwnListener, tcp: Option<TcpListener>, token: Token, daemon: Daemon) {
    let router = Router::new().route("/hooks", post(take_hook)).route("/hooks/{event}", post(take_hook));
    let router = router.route(STATUS_LINE_ROUTE, post(status_line::take));
    let router = router.with_state(daemon.clone()).merge(mcp::router(daemon.clone()));
    if let Some(tcp) = tcp {
        let guarded = router.clone().layer(from_fn_with_state((token, daemon.hive), guard::check));
        let tcp = tcp.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::spawn(axum::serve(tcp, guarded).into_future());
    }
    tokio::spawn(axum::serve(unix, router.into_make_service_with_connect_info::<Caller>()).into_future());
}

/// Success is an empty 200. Claude Code would log any JSON, even `{}`, in the transcript.
async fn take_hook(
    State(daemon): State<Daemon>,
    event: Option<Path<String>>,
    request: Request,
) -> Result<Response, Refusal> {
    if daemon.paths.hung_mark().exists() {
        tokio::spawn(clear_hung_mark(daemon.clone()));
    }
    let caller = request.extensions().get::<ConnectInfo<Caller>>().and_then(|ConnectInfo(Caller(pid))| *pid);
    let claimed = request.headers().get(CLAUDE_PID_HEADER).and_then(|pid| pid.to_str().ok()?.parse().ok());
    let ticket = hold::ticket(request.headers());
    let mut collected = hook::Body::default();
    let mut chunks = request.into_body().into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| refusal(StatusCode::BAD_REQUEST, error))?;
        collected.push(&chunk).map_err(|TooLarge| {
            refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("a hook may be {} MiB at most", MAX_BODY_BYTES >> 20),
            )
        })?;
    }
    let post = Post { route: event.map(|Path(event)| event), body: collected, caller, claimed, ticket };
    let heard = daemon.observer.hook(post).await.map_err(|error| match error {
        HookError::Unreadable(reason) => refusal(StatusCode::BAD_REQUEST, reason),
        HookError::OfficeFull => refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            format!("{MAX_LIVE_SESSIONS} sessions are live, which is the limit"),
        ),
        HookError::Stopping => refusal(StatusCode::SERVICE_UNAVAILABLE, "the daemon is stopping"),
    })?;
    Ok(match heard {
        Some(Heard::Prompt(held)) => hold::respond(daemon, *held),
        Some(Heard::Command(session, command, words)) => {
            hold::carry_out(daemon, session, Wish::typed(command, &words))
        }
        None => Response::default(),
    })
}

/// Once both threads are seen to turn, hooks may wait for their replies again.
async fn clear_hung_mark(daemon: Daemon) {
    daemon.observer.ping().await;
    let _ = std::fs::remove_file(daemon.paths.hung_mark());
}

fn refusal(status: StatusCode, reason: impl std::fmt::Display) -> Refusal {
    (status, format!("error: {reason}\n"))
}
