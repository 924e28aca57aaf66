//! `POST /statusline`. It reads only the board, so it waits for no provider.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use bullpen_claude::status_line;
use bullpen_dbus::project::CHANGE_HEADER;

use super::{Refusal, refusal};
use crate::daemon::Daemon;

pub async fn take(State(daemon): State<Daemon>, headers: HeaderMap, body: String) -> Result<String, Refusal> {
    let (session, account) = status_line::parse(&body)
        .ok_or_else(|| refusal(StatusCode::BAD_REQUEST, "the body is not a JSON object with a session_id"))?;
    daemon.board.set_account(session.as_str(), account);
    let chosen = headers.get(CHANGE_HEADER).and_then(|change| str::from_utf8(change.as_bytes()).ok());
    Ok(serde_json::json!(daemon.board.widgets(session.as_str(), chosen)).to_string())
}
