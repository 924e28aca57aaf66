//! The reply to a hook that waits: for the answer to a prompt, or for the outcome of a typed command.
//!
//! The head goes out at once, as the acknowledgement. The last line of the body is what the hook
//! is to print, or `{}` for nothing. A body that breaks off before it means "ask the next daemon".

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use bullpen_base::clock::now;
use bullpen_core::{SessionId, Time};
use bullpen_dbus::{HOLD_HEADER, RequestRoute, TICKET_HEADER};
use futures_util::stream;

use super::Hooks;
use crate::observe::{Held, Ticket};
use crate::use_cases::ObjectiveCommand;

/// A subagent's hook gives up when it misses a few of these empty lines.
const HEARTBEAT: Duration = Duration::from_millis(200);

pub fn ticket(headers: &HeaderMap) -> Option<Ticket> {
    let mut words = headers.get(TICKET_HEADER)?.to_str().ok()?.split(' ');
    let (name, asked) = (words.next()?.to_owned(), Time(words.next()?.parse().ok()?));
    Some(Ticket { name, asked: asked.min(now()), again: words.next() == Some("again") })
}

/// The request leaves the inbox if the hook hangs up, since that drops the body.
pub fn respond(hooks: Arc<Hooks>, mut held: Held) -> Response {
    let is_runs = held.prompt.run.is_some();
    let verdict = Box::pin(async move {
        let answer = hooks.inbox.hold(&mut held, RequestRoute::Hook, &hooks.observer, &hooks.presence).await;
        answer.map_or("{}".to_owned(), |answer| hooks.discovery.reply_to_prompt(&held.prompt, &answer))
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

pub fn carry_out(hooks: Arc<Hooks>, session: SessionId, command: ObjectiveCommand) -> Response {
    let line = async move {
        let outcome = hooks.focusing.carry_out(session.as_str(), command).await;
        let text = outcome
            .map_or_else(|error| format!("error: {}", error.message()), |session| session.aim_report());
        Ok::<_, Infallible>(hooks.discovery.reply_to_command(&text) + "\n")
    };
    ([(HOLD_HEADER, "session")], Body::from_stream(stream::once(line))).into_response()
}
