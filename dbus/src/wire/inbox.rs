//! What waits for the user, and what was decided.

use serde::{Deserialize, Serialize};

use crate::closed_set::closed_set;
use crate::record::{object, record};

closed_set! {
    RequestKind {
        Permission = "permission",
        Question = "question",
        Plan = "plan",
        /// An MCP server asks the user.
        Elicitation = "elicitation",
        Trust = "trust",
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
        /// A JSON list of [`Question`]s.
        questions: String = "Questions",
        route: RequestRoute = "Route",
        time_usec: u64 = "TimeUSec",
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
        /// `window`, `command line`, `notification`, `terminal`, `chat`, or a program's name.
        source: String = "Source",
        pid: u32 = "Pid",
        /// When the request was made.
        asked_usec: u64 = "AskedUSec",
        time_usec: u64 = "TimeUSec",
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
