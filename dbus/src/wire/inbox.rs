//! What waits for the user, and what was decided.

use serde::{Deserialize, Serialize};

use crate::closed_set::closed_set;
use crate::record::{object, record};
use crate::{Error, Session, Snapshot};

closed_set! {
    RequestKind {
        Permission = "permission",
        Question = "question",
        Plan = "plan",
        /// An MCP server asks the user.
        Elicitation = "elicitation",
        Trust = "trust",
        Budget = "budget",
        /// The setup, check and teardown that a repository names.
        Commands = "commands",
        /// The steps of a task in the hive.
        Proposal = "proposal",
        /// The hive has paused a room.
        Pause = "pause",
    }
}

closed_set! {
    DetailFormat {
        Command = "command",
        Diff = "diff",
        Markdown = "markdown",
        Text = "text",
    }
}

closed_set! {
    /// How a request reached the inbox.
    RequestRoute {
        Chat = "chat",
        Hook = "hook",
        /// A channel has only a preview of a long input.
        Channel = "channel",
        Hive = "hive",
        /// It was read from a terminal's screen, and its answer is typed there.
        Screen = "screen",
        /// The program's own server or extension has told of it, and its dialog is open too.
        Connection = "connection",
    }
}

closed_set! {
    DecisionOutcome {
        Allowed = "allowed",
        Always = "always",
        Denied = "denied",
        Answered = "answered",
        Cancelled = "cancelled",
        /// It went in its terminal, and the transcript does not show how yet.
        Closed = "closed",
        /// It was left to its terminal, and the transcript does not show its answer yet.
        Released = "released",
    }
}

object! {
    Request = "org.bullpen.Office1.Request" {
        id: String = "Id",
        kind: RequestKind = "Kind",
        /// Who asks, for one that has no session.
        from: String = "From",
        session: String = "Session",
        /// The subagent that asks, unless the session itself does.
        run: String = "Run",
        tool: String = "Tool",
        /// One line, which may be cut short.
        summary: String = "Summary",
        format: DetailFormat = "Format",
        detail: String = "Detail",
        /// The arguments that the detail does not show, one to a line.
        notes: String = "Notes",
        /// The warning that comes with it, such as that the command writes through a link.
        reason: String = "Reason",
        /// The latest prompt of its session, on one line.
        prompt: String = "Prompt",
        /// Where its session works.
        folder: String = "Folder",
        branch: String = "Branch",
        /// Exactly what an answer of "always" grants. Empty if that is not on offer.
        always: String = "Always",
        /// The same in a few words, for a button: `Always Allow npm test *`.
        always_label: String = "AlwaysLabel",
        /// A JSON list of [`Question`]s.
        questions: String = "Questions",
        route: RequestRoute = "Route",
        time_usec: u64 = "TimeUSec",
    }
}

impl Snapshot {
    /// The id of the one request of whoever has this name. Any other query is returned as it is.
    pub fn request_id(&self, query: &str) -> Result<String, Error> {
        let is_named = |name: &str| name.to_lowercase() == query.trim().to_lowercase();
        let agent = self.agents.iter().find(|agent| agent.id == query || is_named(&agent.name));
        let is_theirs = |session: &&Session| {
            is_named(&session.name) || agent.is_some_and(|one| one.session == session.id)
        };
        let sessions = Vec::from_iter(self.sessions.iter().filter(is_theirs).map(|session| &session.id));
        // An agent whose worktree is being set up has no session yet.
        let is_asked_by_them = |request: &&Request| {
            sessions.contains(&&request.session)
                || request.route == RequestRoute::Chat && agent.is_some_and(|one| one.name == request.from)
        };
        let requests = Vec::from_iter(self.requests.iter().filter(is_asked_by_them));
        match requests[..] {
            [only] => Ok(only.id.clone()),
            // A name such as Ada is also the start of some ids, and must never answer for somebody else.
            [] if agent.is_some() || !sessions.is_empty() => {
                Err(Error::NoSuchRequest(format!("{query} has no request in the inbox")))
            }
            [] => Ok(query.to_owned()),
            _ => {
                let each =
                    Vec::from_iter(requests.iter().map(|one| format!("{:.8} ({})", one.id, one.summary)));
                Err(Error::Ambiguous(format!(
                    "{query} has {} requests; name one: {}",
                    each.len(),
                    each.join(", ")
                )))
            }
        }
    }
}

impl Request {
    pub fn parsed_questions(&self) -> Vec<Question> {
        serde_json::from_str(&self.questions).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    pub header: String,
    pub text: String,
    pub multiple: bool,
    /// Its answer may be empty.
    pub optional: bool,
    pub options: Vec<Choice>,
}

impl Question {
    /// Whether its options may be picked by their places. Where a label is a number, a number is never a place.
    pub fn is_numbered(&self) -> bool {
        self.options.iter().all(|option| option.label.trim().parse::<usize>().is_err())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    pub label: String,
    pub description: String,
}

record! {
    /// How a request left the inbox.
    Decision {
        /// The request's.
        id: String = "Id",
        kind: RequestKind = "Kind",
        session: String = "Session",
        /// The session's, at the time.
        name: String = "Name",
        tool: String = "Tool",
        summary: String = "Summary",
        outcome: DecisionOutcome = "Outcome",
        /// What was granted, the reason, or the choices.
        detail: String = "Detail",
        /// `window`, `top`, `command line`, `notification`, `terminal`, `chat`, or a program's name.
        source: String = "Source",
        pid: u32 = "Pid",
        /// When the request was made.
        asked_usec: u64 = "AskedUSec",
        time_usec: u64 = "TimeUSec",
        /// In the reply to an answer of "always": the ids of the open requests that the same grant covers.
        covers: Vec<String> = "Covers",
    }
}

record! {
    /// Which desktop notifications are shown.
    Switches {
        waits: bool = "Waits",
        errors: bool = "Errors",
        /// For a long turn.
        finished: bool = "Finished",
        /// Off, they and the office's labels keep to the fixed vocabulary. It is the opposite of privacy.
        details: bool = "Details",
    }
}
