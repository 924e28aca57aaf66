//! The words for a request, and for the ways to answer it.

use std::time::Duration;

use bullpen_dbus::{Client, DetailFormat, Error, Request, RequestKind, RequestRoute, Snapshot};

use crate::words;

/// A request that has just taken another's place does not get the click or the key that was meant for that one.
pub const ARMING: Duration = Duration::from_millis(400);

/// Whether whoever asked gets to read why the answer is no.
pub fn takes_reason(request: &Request) -> bool {
    !matches!(
        request.kind,
        RequestKind::Pause
            | RequestKind::Commands
            | RequestKind::Trust
            | RequestKind::Elicitation
            | RequestKind::Budget
    )
}

/// It names the subagent that asks, if one does.
pub fn title(request: &Request, snapshot: &Snapshot) -> String {
    let helper = snapshot.runs.iter().find(|run| run.id == request.run);
    subject(request) + &helper.map(|run| format!(", for {}", run.name)).unwrap_or_default()
}

fn subject(request: &Request) -> String {
    match (request.kind, request.format) {
        (RequestKind::Question, _) => words::counted(request.parsed_questions().len() as u64, "question"),
        (RequestKind::Plan, _) => "A plan to approve".to_owned(),
        (RequestKind::Budget, _) => "A budget is used up".to_owned(),
        (RequestKind::Trust, _) => "Trust this folder?".to_owned(),
        (RequestKind::Commands, _) => format!("Run this repository’s commands for {}?", request.from),
        (RequestKind::Elicitation, _) => format!("The MCP server {} asks", request.tool),
        (RequestKind::Proposal, _) => format!("{} proposes steps", request.from),
        (RequestKind::Pause, _) => format!("Paused: {}", request.from),
        (_, DetailFormat::Command) => "Run this command".to_owned(),
        (_, DetailFormat::Diff) => request.summary.replacen(':', "", 1),
        _ => format!("Use {}", request.tool),
    }
}

/// Why the detail may not be all that is asked.
pub fn caveat(request: &Request) -> Option<&'static str> {
    match request.route {
        RequestRoute::Channel => Some("This is a preview. Its terminal has all of it."),
        RequestRoute::Screen => Some("This is what its lead's terminal shows."),
        _ => None,
    }
}

/// The label of each answer. "Always" is on offer only if [`Request::always`] says what it grants.
pub struct Verdicts<'a> {
    pub deny: &'static str,
    pub always: &'a str,
    pub allow: &'static str,
}

impl<'a> Verdicts<'a> {
    pub fn of(request: &'a Request) -> Self {
        let (deny, allow) = match request.kind {
            RequestKind::Plan => ("Keep Planning", "Approve"),
            RequestKind::Trust => ("Don’t Trust", "Trust"),
            RequestKind::Budget => ("End the Turn", "Allow as Much Again"),
            RequestKind::Elicitation => ("Decline", "Accept"),
            RequestKind::Proposal => ("Reject", "Approve"),
            RequestKind::Pause => ("Leave Paused", "Resume"),
            _ => ("Deny", "Allow"),
        };
        let always = match request.kind {
            RequestKind::Plan => "Approve and Auto-edit",
            _ => words::or(&request.always_label, "Always"),
        };
        Self { deny, always, allow: if request.parsed_questions().is_empty() { allow } else { "Answer" } }
    }
}

/// Allows the open requests that a grant of "always" covers. One that has had its answer meanwhile is no failure.
pub async fn allow_covered(client: &Client, ids: &[String]) -> Result<(), Error> {
    for id in ids {
        match client.allow(id, false).await {
            Ok(_) | Err(Error::AlreadyAnswered(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
