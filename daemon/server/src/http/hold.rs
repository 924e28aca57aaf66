//! The reply to a hook that waits: for the answer to a prompt, or for the outcome of a typed command.
//!
//! The head goes out at once, as the acknowledgement. The last line of the body is what the hook
//! is to print, or `{}` for nothing. A body that breaks off before it means "ask the next daemon".

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use bullpen_claude::hook;
use bullpen_core::{SessionId, Time};
use bullpen_dbus::{HOLD_HEADER, TICKET_HEADER};
use futures_util::stream;

use crate::aim::Wish;
use crate::clock::now;
use crate::daemon::Daemon;
use crate::inbox::Route;
use crate::observe::{Held, Ticket};

/// A subagent's hook gives up when it misses a few of these empty lines.
const HEARTBEAT: Duration = Duration::from_millis(200);

pub fn ticket(headers: &HeaderMap) -> Option<Ticket> {
    let mut words = headers.get(TICKET_HEADER)?.to_str().ok()?.split(' ');
    let (name, asked) = (words.next()?.to_owned(), Time(words.next()?.parse().ok()?));
    Some(Ticket { name, asked: asked.min(now()), again: words.next() == Some("again") })
}

/// The request leaves the inbox if the hook hangs up, since that drops the body.
pub fn respond(daemon: Daemon, mut held: Held) -> Response {
    let is_runs = held.prompt.run.is_some();
    let verdict = Box::pin(async move {
        let answer = daemon.inbox.hold(&mut held, Route::Hook, &daemon.observer, &daemon.presence).await;
        answer.map_or("{}".to_owned(), |answer| hook::decision(&held.prompt, &answer))
    });
    let lines = stream::unfold(Some(verdict), move |verdict| async move {
        let mut verdict = verdict?;
        tokio::select! {
            line = &mut verdict => Some((Ok::<_, Infallible>(line + "\n"), None)),
            () = tokio::time::sleep(HEARTBEAT), if is_runs => Some((Ok("\n".to_owned()), Some(verdict))),
        }
    });
    ([(HOLD_HEADER, if is_runs { "run" } else { "session" })], Body::from_stream(lines)).into_response()
}

pub fn carry_out(daemon: Daemon, session: SessionId, wish: Wish) -> Response {
    let line = async move {
        let outcome = daemon.grant(session.as_str(), wish).await;
        let text = outcome
            .map_or_else(|error| format!("error: {}", error.message()), |session| session.aim_report());
        Ok::<_, Infallible>(hook::reply_to_command(&text) + "\n")
    };
    ([(HOLD_HEADER, "session")], Body::from_stream(stream::once(line))).into_response()
}
