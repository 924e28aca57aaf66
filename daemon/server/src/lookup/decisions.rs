//! What was decided. A terminal tells nobody which answer it got, so there the transcript does.

use std::collections::HashMap;

use bullpen_base::id::session_id;
use bullpen_dbus::{CallStatus, Decision, DecisionOutcome, Error, RequestKind, ToolCall};

use super::conversation::Conversations;
use crate::inbox::{IN_TERMINAL, Inbox};

const MOST_CALLS: u32 = 10_000;

/// Latest first.
pub async fn decisions(
    inbox: &Inbox,
    conversations: &Conversations,
    session: Option<String>,
    limit: u32,
) -> Result<Vec<Decision>, Error> {
    let mut decisions = inbox.decisions(session, limit).await?;
    let mut calls: HashMap<String, Vec<ToolCall>> = HashMap::new();
    for decision in decisions.iter_mut().filter(|decision| decision.source == IN_TERMINAL) {
        if !calls.contains_key(&decision.session) {
            calls.insert(
                decision.session.clone(),
                conversations.tool_calls(session_id(&decision.session)?, None, MOST_CALLS).await?,
            );
        }
        let is_it = |call: &&ToolCall| {
            let is_same = if decision.kind == RequestKind::Permission {
                call.summary == decision.summary
            } else {
                call.tool == decision.tool
            };
            // An earlier call of the same command had ended by the time that this one was asked about.
            let asked = if decision.asked_usec == 0 { decision.time_usec } else { decision.asked_usec };
            is_same && call.time_usec <= decision.time_usec && call.ended_usec >= asked
        };
        let outcome = match calls[&decision.session].iter().rfind(is_it).map(|call| call.status) {
            Some(CallStatus::Ok | CallStatus::Failed) if decision.kind == RequestKind::Question => {
                DecisionOutcome::Answered
            }
            Some(CallStatus::Ok | CallStatus::Failed) => DecisionOutcome::Allowed,
            Some(CallStatus::Denied) => DecisionOutcome::Denied,
            _ => continue,
        };
        decision.outcome = outcome;
    }
    Ok(decisions)
}
