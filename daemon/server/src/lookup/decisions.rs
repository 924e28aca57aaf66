//! What was decided. A terminal tells nobody which answer it got, so there the transcript does.

use std::collections::HashMap;

use bullpen_dbus::{Decision, Error, ToolCall};

use super::session_id;
use crate::daemon::Daemon;

const MOST_CALLS: u32 = 10_000;

impl Daemon {
    /// Latest first.
    pub async fn decisions(&self, session: Option<String>, limit: u32) -> Result<Vec<Decision>, Error> {
        let mut decisions = self.inbox.decisions(session, limit).await?;
        let mut calls: HashMap<String, Vec<ToolCall>> = HashMap::new();
        for decision in decisions.iter_mut().filter(|decision| decision.source == "terminal") {
            if !calls.contains_key(&decision.session) {
                calls.insert(
                    decision.session.clone(),
                    self.tool_calls(session_id(&decision.session)?, None, MOST_CALLS).await?,
                );
            }
            let is_it = |call: &&ToolCall| {
                let is_same = if decision.kind == "permission" {
                    call.summary == decision.summary
                } else {
                    call.tool == decision.tool
                };
                // An earlier call of the same command had ended by the time that this one was asked about.
                let asked = if decision.asked_usec == 0 { decision.time_usec } else { decision.asked_usec };
                let ended = call.time_usec + call.duration_ms * 1000;
                is_same && call.time_usec <= decision.time_usec && ended >= asked
            };
            let outcome = match calls[&decision.session].iter().rfind(is_it).map(|call| &*call.status) {
                Some("ok" | "failed") if decision.kind == "question" => "answered",
                Some("ok" | "failed") => "allowed",
                Some("denied") => "denied",
                _ => continue,
            };
            decision.outcome = outcome.to_owned();
        }
        Ok(decisions)
    }
}
