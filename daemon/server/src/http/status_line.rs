//! `POST /statusline`. It reads only the live state, so it waits for no provider.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use bullpen_dbus::project::CHANGE_HEADER;

use super::{Hooks, Refusal, refusal};

pub async fn take(
    State(hooks): State<Arc<Hooks>>,
    headers: HeaderMap,
    body: String,
) -> Result<String, Refusal> {
    let (session, account) = hooks
        .discovery
        .read_status_line(&body)
        .ok_or_else(|| refusal(StatusCode::BAD_REQUEST, "the body is not a JSON object with a session_id"))?;
    hooks.live_state.set_reported_cost(session.as_str(), account.cost_usd);
    if let Some(live) = hooks.live_state.session(session.as_str()) {
        hooks.limits.note(&live.id, &live.account, account.limits);
    }
    let chosen = headers.get(CHANGE_HEADER).and_then(|change| str::from_utf8(change.as_bytes()).ok());
    Ok(serde_json::json!(hooks.live_state.widgets(session.as_str(), chosen)).to_string())
}
