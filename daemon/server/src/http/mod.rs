//! One router, served on the private Unix socket and, behind a guard, on TCP.

mod guard;
mod hold;
mod mcp;
mod status_line;

use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, Path, Request, State};
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::routing::post;
use axum::serve::{IncomingStream, ListenerExt};
use bullpen_agent::{Discovery, HookBody, MAX_HOOK_BYTES, Program, TooLarge};
use bullpen_base::process;
use bullpen_core::MAX_LIVE_SESSIONS;
use bullpen_dbus::CLAUDE_PID_HEADER;
use bullpen_dbus::project::STATUS_LINE_ROUTE;
use futures_util::StreamExt;
use tokio::net::TcpListener;

pub use self::guard::{Token, load_token};
pub use self::mcp::Tools;
use crate::inbox::Inbox;
use crate::limits::Limits;
use crate::live_state::LiveState;
use crate::observe::{Heard, HookError, Observer, Post};
use crate::presence::Presence;
use crate::sockets::OwnListener;
use crate::use_cases::{Focusing, ObjectiveCommand};

type Refusal = (StatusCode, String);

/// The process at the other end of the Unix socket, as the kernel tells it.
#[derive(Clone)]
struct Caller(Option<u32>);

impl Connected<IncomingStream<'_, OwnListener>> for Caller {
    fn connect_info(stream: IncomingStream<'_, OwnListener>) -> Self {
        Self(process::of_peer(stream.io()))
    }
}

/// What the routes of hooks and of the status line work with.
#[derive(Clone)]
pub struct Hooks {
    /// Both routes are this program's.
    pub program: Arc<Program>,
    pub discovery: Arc<dyn Discovery>,
    pub observer: Observer,
    pub inbox: Inbox,
    pub presence: Presence,
    pub limits: Limits,
    pub focusing: Focusing,
    pub live_state: LiveState,
    pub hung_mark: PathBuf,
}

pub fn serve(unix: OwnListener, tcp: Option<TcpListener>, token: Token, hooks: Hooks, tools: Tools) {
    let hive = tools.hive.clone();
    let router = Router::new().route("/hooks", post(take_hook)).route("/hooks/{event}", post(take_hook));
    let router = router.route(STATUS_LINE_ROUTE, post(status_line::take));
    let router = router.with_state(Arc::new(hooks)).merge(mcp::router(Arc::new(tools)));
    if let Some(tcp) = tcp {
        let guarded = router.clone().layer(from_fn_with_state((token, hive), guard::check));
        let tcp = tcp.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::spawn(axum::serve(tcp, guarded).into_future());
    }
    tokio::spawn(axum::serve(unix, router.into_make_service_with_connect_info::<Caller>()).into_future());
}

/// Success is an empty 200. Claude Code would log any JSON, even `{}`, in the transcript.
async fn take_hook(
    State(hooks): State<Arc<Hooks>>,
    event: Option<Path<String>>,
    request: Request,
) -> Result<Response, Refusal> {
    if hooks.hung_mark.exists() {
        tokio::spawn(clear_hung_mark(hooks.clone()));
    }
    let caller = request.extensions().get::<ConnectInfo<Caller>>().and_then(|ConnectInfo(Caller(pid))| *pid);
    let claimed = request.headers().get(CLAUDE_PID_HEADER).and_then(|pid| pid.to_str().ok()?.parse().ok());
    let ticket = hold::ticket(request.headers());
    let mut collected = HookBody::default();
    let mut chunks = request.into_body().into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| refusal(StatusCode::BAD_REQUEST, error))?;
        collected.push(&chunk).map_err(|TooLarge| {
            refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("a hook may be {} MiB at most", MAX_HOOK_BYTES >> 20),
            )
        })?;
    }
    let post = Post {
        program: hooks.program.clone(),
        discovery: hooks.discovery.clone(),
        route: event.map(|Path(event)| event),
        body: collected,
        caller,
        claimed,
        ticket,
    };
    let heard = hooks.observer.hook(post).await.map_err(|error| match error {
        HookError::Unreadable(reason) => refusal(StatusCode::BAD_REQUEST, reason),
        HookError::TooManySessions => refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            format!("{MAX_LIVE_SESSIONS} sessions are live, which is the limit"),
        ),
        HookError::Stopping => refusal(StatusCode::SERVICE_UNAVAILABLE, "the daemon is stopping"),
    })?;
    Ok(match heard {
        Some(Heard::Prompt(held)) => hold::respond(hooks, *held),
        Some(Heard::Command(session, command, words)) => {
            hold::carry_out(hooks, session, ObjectiveCommand::typed(command, &words))
        }
        None => Response::default(),
    })
}

/// Once both threads are seen to turn, hooks may wait for their replies again.
async fn clear_hung_mark(hooks: Arc<Hooks>) {
    hooks.observer.ping().await;
    let _ = std::fs::remove_file(&hooks.hung_mark);
}

fn refusal(status: StatusCode, reason: impl std::fmt::Display) -> Refusal {
    (status, format!("error: {reason}\n"))
}
