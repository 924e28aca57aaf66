//! Who may call what. A method that is not in the table is for the user alone, so a new method is closed to
//! agents until somebody decides otherwise.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::Error;
use crate::names::*;

/// The methods that a process inside a session may call. A few check more for themselves: `AddAgent` its
/// mode and its trust, `Send` its login, and those of `Terminals` whose terminal it is.
#[rustfmt::skip]
pub const FOR_AGENTS: [(&str, &[&str]); 10] = [
    (MANAGER_INTERFACE, &[
        "GetStatus", "ListSessions", "FindSession", "Explain", "ListEvents", "Diagnose", "GetNotifications",
    ]),
    (TEAM_INTERFACE, &[
        "ListAgents", "FindAgent", "AddAgent", "ListProblems", "ListSpecialists", "ListRuns", "FindRun",
    ]),
    (HISTORY_INTERFACE, &[
        "GetTranscript", "ListToolCalls", "ListChangedFiles", "Search", "GetUsage", "ListModels",
        "GetProgress",
    ]),
    (CHAT_INTERFACE, &["GetChat", "Send", "GetDelivery", "ListCommands", "ListDetached", "Follow"]),
    (INBOX_INTERFACE, &["ListRequests", "ListDecisions"]),
    (CHANNEL_INTERFACE, &["Open", "Relay"]),
    (TERMINALS_INTERFACE, &[
        "List", "Find", "Start", "Close", "CloseCommands", "Write", "SendText", "SendKey", "ListKeys",
        "Resize", "Read", "GetScreen", "GetReply", "ListFolderChanges",
    ]),
    (HIVE_INTERFACE, &["Call", "AwaitMail", "GetStatus", "GetToken"]),
    (LIBRARY_INTERFACE, &[
        "List", "ListProjects", "GetGraph", "AwaitChange", "Read", "ReadSettings", "Compose", "ListRemovals",
        "ListTemplates", "ListMarketplaces", "ListPlugins", "DescribePlugin", "ListWorkflowRuns",
        "AwaitWorkflowRun",
    ]),
    (PROJECTS_INTERFACE, &["Get", "AwaitChange", "Work", "Focus"]),
];

static IS_AGENT: AtomicBool = AtomicBool::new(false);

pub fn is_for_agents(interface: &str, method: &str) -> bool {
    FOR_AGENTS.iter().any(|(own, methods)| *own == interface && methods.contains(&method))
}

pub fn refusal_of_agent() -> Error {
    Error::NotAllowed(
        "only the user may do this, and this call comes from inside a Claude Code session".to_owned(),
    )
}

/// For a client in a session that calls another machine. That daemon cannot see who runs the client, so
/// from now on the client holds itself to the table.
pub fn declare_agent() {
    IS_AGENT.store(true, Relaxed);
}

/// Refuses once [`declare_agent`] has been called.
pub fn check_is_user() -> Result<(), Error> {
    if IS_AGENT.load(Relaxed) { Err(refusal_of_agent()) } else { Ok(()) }
}
