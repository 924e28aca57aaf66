//! What waits for the user, and what was decided.

use serde::{Deserialize, Serialize};

use crate::record::{object, record};

object! {
    Request = "org.bullpen.Office1.Request" {
        id: String = "Id",
        /// `permission`, `question`, `plan`, `elicitation` or `trust`; or from the hive, `proposal` or `pause`.
        kind: String = "Kind",
        /// Who asks, for one that has no session.
        from: String = "From",
        session: String = "Session",
        /// The subagent that asks, unless the session itself does.
        run: String = "Run",
        tool: String = "Tool",
        /// One line, which may be cut short.
        summary: String = "Summary",
        /// Of the detail: `command`, `diff`, `markdown` or `text`.
        format: String = "Format",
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
        /// `chat`, `hook`, `channel` or `hive`. A channel has only a preview of a long input.
        route: String = "Route",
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
        kind: String = "Kind",
        session: String = "Session",
        /// The session's, at the time.
        name: String = "Name",
        tool: String = "Tool",
        summary: String = "Summary",
        /// `allowed`, `always`, `denied`, `answered` or `cancelled`. One that went in or to its terminal
        /// is `closed` or `released`, until the transcript shows how it was answered.
        outcome: String = "Outcome",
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
