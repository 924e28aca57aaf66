//! Who works in the office: agents, and the specialists that they call.

use crate::closed_set::closed_set;
use crate::record::{object, record};
use crate::{Cost, Need, State};

pub const ROLES: [&str; 8] = ["dev", "lead", "devops", "web", "design", "docs", "qa", "product"];
pub const ROOMS: [&str; 4] = ["dev-floor", "server-room", "library", "studio-b"];

/// For an agent that is given none.
pub fn room_for(role: &str) -> &'static str {
    match role {
        "devops" => "server-room",
        "docs" => "library",
        "design" => "studio-b",
        _ => "dev-floor",
    }
}

closed_set! {
    RunOutcome {
        Completed = "completed",
        Failed = "failed",
        Killed = "killed",
    }
}

object! {
    /// A person with a desk, who owns the sessions of a folder.
    Agent = "org.bullpen.Office1.Agent" {
        id: String = "Id",
        name: String = "Name",
        /// One of [`ROLES`].
        role: String = "Role",
        /// One of [`ROOMS`].
        room: String = "Room",
        cwd: String = "Cwd",
        instructions: String = "Instructions",
        /// The name of the [`crate::Program`] that its chat runs.
        program: String = "Program",
        /// The folder of the account that it was given, or empty for the default account.
        account: String = "Account",
        /// The id of a [`crate::Mode`]. The mode and the model hold for its chat, and not for terminals.
        permission_mode: String = "PermissionMode",
        mode_name: String = "ModeName",
        /// Empty until one is chosen.
        model: String = "Model",
        /// The session of its own chat, with or without a process.
        conversation: String = "Conversation",
        starred: bool = "Starred",
        /// It stands in `agents.yaml`, covers subfolders too, and is renamed or removed only there.
        declared: bool = "Declared",
        /// It was started for one task, and owns no other session of its folder.
        for_task: bool = "ForTask",
        /// As for [`crate::Session`].
        repository: String = "Repository",
        /// Its figure, which is there with or without a session.
        persona: String = "Persona",
        /// The live session that its figure shows.
        session: String = "Session",
        /// That session's state, or `idle`.
        state: State = "State",
        /// Why that session, or else its conversation, needs the user.
        attention: Need = "Attention",
        /// While it has no session, the focus or the work that its chat will go on with.
        aim: String = "Aim",
    }
}

record! {
    /// A Claude Code agent definition.
    Specialist {
        name: String = "Name",
        description: String = "Description",
        source: crate::library::Scope = "Source",
        path: String = "Path",
        /// `#rrggbb`.
        color: String = "Color",
        model: String = "Model",
        /// One of [`ROOMS`].
        room: String = "Room",
        /// It was called in the last 30 days. The others are on call.
        has_desk: bool = "HasDesk",
        runs: u32 = "Runs",
        last_run_usec: u64 = "LastRunUSec",
    }
}

object! {
    /// One call of a specialist.
    Run = "org.bullpen.Office1.Run" {
        id: String = "Id",
        session: String = "Session",
        /// The run that called it, unless the session itself did.
        parent: String = "Parent",
        /// The id of the caller's tool call.
        call: String = "Call",
        specialist: String = "Specialist",
        /// The specialist's name, numbered for a colleague: `Explore · 2`. Unique among live runs.
        name: String = "Name",
        description: String = "Description",
        /// `thinking`, `working`, `waiting` or `ended`.
        state: State = "State",
        /// Unknown until the run has ended.
        outcome: RunOutcome = "Outcome",
        activity: String = "Activity",
        model: String = "Model",
        started_usec: u64 = "StartedUSec",
        ended_usec: u64 = "EndedUSec",
        tokens: u64 = "Tokens",
        cost_usd: f64 = "CostUSD",
        unpriced_tokens: u64 = "UnpricedTokens",
    }
}

impl Run {
    pub fn cost(&self) -> Cost {
        Cost { usd: self.cost_usd, tokens: self.tokens, unpriced_tokens: self.unpriced_tokens }
    }
}

record! {
    /// What a listing adds to a [`Run`], in the same dictionary.
    Report {
        brief: String = "Brief",
        /// Its last words: the answer, or the error.
        answer: String = "Answer",
    }
}

object! {
    /// A mistake in one of the user's files. The file's last good version stays in force.
    Problem = "org.bullpen.Office1.Problem" {
        file: String = "File",
        line: u32 = "Line",
        message: String = "Message",
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            0 => write!(formatter, "{}: {}", self.file, self.message),
            line => write!(formatter, "{}, line {line}: {}", self.file, self.message),
        }
    }
}
