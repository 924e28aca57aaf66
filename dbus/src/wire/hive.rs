//! The hive: its tools, and the JSON that they give. Agents pay for every word, so what is empty is
//! left out.

use serde::{Deserialize, Serialize};

use crate::closed_set::closed_set;
use crate::record::{object, record};

/// The member who is the person at this machine.
pub const USER: &str = "user";
pub const LOBBY: &str = "lobby";
pub const MAX_TEXT_BYTES: usize = 1 << 20;
pub const MOST_NAME_CHARS: usize = 64;
pub const RESERVED_CHARS: [char; 4] = ['@', ':', '#', ','];

/// As MCP's `tools/list` gives them.
pub fn tools<T: serde::de::DeserializeOwned>() -> Vec<T> {
    serde_json::from_str(include_str!("../../mcp-tools.json")).expect("the tests list these")
}

/// For a member, a team or a role. The characters mean something in an address or a list.
pub fn check_name(name: &str) -> Result<&str, String> {
    let name = name.trim();
    let is_allowed = |c: char| !c.is_control() && !RESERVED_CHARS.contains(&c);
    match (1..=MOST_NAME_CHARS).contains(&name.chars().count()) && name.chars().all(is_allowed) {
        true => Ok(name),
        false => Err(format!(
            "{name:?} is not a name, which has 1 to {MOST_NAME_CHARS} characters, and none of @ : # ,"
        )),
    }
}

/// The method and the parameters of the MCP notification for new mail.
pub fn mail_notice(summary: &str) -> (&'static str, serde_json::Value) {
    ("notifications/message", serde_json::json!({"level": "notice", "logger": "hive", "data": summary}))
}

closed_set! {
    TaskState {
        Created = "created",
        Proposing = "proposing",
        InProgress = "in_progress",
        Completed = "completed",
        Canceled = "canceled",
    }
}

closed_set! {
    MemberKind {
        User = "user",
        Agent = "agent",
        Freelancer = "freelancer",
        /// An MCP client that is not a session.
        Client = "client",
        /// A member of another node.
        Remote = "remote",
    }
}

closed_set! {
    EventKind {
        Message = "message",
        Joined = "joined",
        Left = "left",
        Undelivered = "undelivered",
        Created = "created",
        Assigned = "assigned",
        Claimed = "claimed",
        Proposed = "proposed",
        Approved = "approved",
        StepStarted = "step_started",
        StepCompleted = "step_completed",
        Rejected = "rejected",
        Edited = "edited",
        Completed = "completed",
        Canceled = "canceled",
    }
}

closed_set! {
    RoomKind {
        Lobby = "lobby",
        Team = "team",
        Direct = "dm",
        /// A task's history.
        Task = "task",
    }
}

closed_set! {
    /// How many of its assignees have to complete a step.
    Completion {
        All = "all",
        Any = "any",
    }
}

object! {
    /// A task that is not finished.
    Task = "org.bullpen.Office1.Task" {
        id: String = "Id",
        title: String = "Title",
        state: TaskState = "State",
        creator: String = "Creator",
        assignee: String = "Assignee",
        /// The one under way, from 1.
        step: u32 = "Step",
        steps: u32 = "Steps",
        /// Where its assignee works, or else its creator.
        folder: String = "Folder",
        time_usec: u64 = "TimeUSec",
    }
}

impl Task {
    pub fn is_finished(&self) -> bool {
        matches!(self.state, TaskState::Completed | TaskState::Canceled)
    }
}

record! {
    /// Something has been added to a room or a task. With no room, anything else has changed.
    Posted {
        seq: u64 = "Seq",
        room: String = "Room",
        /// The figure of its sender, and those of its recipients. One who is not of the office has an empty one.
        sender: String = "Sender",
        recipients: Vec<String> = "Recipients",
    }
}

record! {
    HiveStatus {
        node: String = "Node",
        agents: u32 = "Agents",
        teams: u32 = "Teams",
        open_tasks: u32 = "OpenTasks",
        /// Of the user's messages.
        unread: u32 = "Unread",
        /// The ids of the paused rooms and tasks.
        paused: Vec<String> = "Paused",
        peers: u32 = "Peers",
        /// Of MCP over HTTP.
        url: String = "Url",
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a part of a result. The fields after `;` are left out while they are empty.
macro_rules! part {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$always_doc:meta])* $always:ident: $always_type:ty),*;
        $($(#[$field_doc:meta])* $field:ident: $type:ty),*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct $name {
            $($(#[$always_doc])* pub $always: $always_type,)*
            $($(#[$field_doc])* #[serde(skip_serializing_if = "is_default")] pub $field: $type,)*
        }
    };
}

part! {
    Member {
        name: String;
        kind: MemberKind,
        /// That of its session, or `online` or `offline`.
        state: String,
        roles: Vec<String>,
        /// Its name in the office, if that is another. It is an address too.
        desk: String,
        you: bool
    }
}

part! {
    Event {
        seq: u64, time: String, kind: EventKind, from: String;
        /// Of a direct message, an assignment or a step.
        to: Vec<String>,
        /// The name of a team, or the lobby.
        room: String,
        task_id: String,
        /// The task's.
        title: String,
        step: usize,
        content: String,
        artifacts: Vec<String>
    }
}

impl Event {
    /// What its sender did, as the words after their name. A plain message has none.
    pub fn deed(&self) -> String {
        let (step, to) = (self.step, self.to.join(", "));
        match self.kind {
            EventKind::Message if self.artifacts.is_empty() => String::new(),
            EventKind::Message => format!("shared {}", self.artifacts.join(", ")),
            EventKind::Created => "created the task".to_owned(),
            EventKind::Assigned => format!("assigned it to {to}"),
            EventKind::Claimed | EventKind::Canceled => format!("{} it", self.kind),
            EventKind::Proposed => "proposed steps".to_owned(),
            EventKind::Approved => "approved the steps".to_owned(),
            EventKind::StepStarted => format!("passed step {step} to {to}"),
            EventKind::StepCompleted => format!("completed step {step}"),
            EventKind::Rejected if step == 0 => "rejected the proposal".to_owned(),
            EventKind::Rejected => format!("rejected step {step}"),
            EventKind::Edited => "changed the details".to_owned(),
            EventKind::Completed => "finished the task".to_owned(),
            EventKind::Undelivered => "was not reached".to_owned(),
            other => other.to_string(),
        }
    }
}

part! {
    Mail {
        messages: Vec<Event>, cursor: u64;
        more: bool,
        note: String
    }
}

part! {
    Events {
        events: Vec<Event>;
        more: bool
    }
}

part! {
    Room {
        id: String, name: String,
        kind: RoomKind;
        members: Vec<String>,
        /// The seq of its last event.
        latest: u64,
        paused: bool,
        artifacts: Vec<String>
    }
}

part! {
    /// A listing has the steps' count, and `hive_check` the steps, the input and the history.
    TaskView {
        task_id: String, title: String, state: TaskState, creator: String;
        assignee: String,
        step: usize,
        step_count: usize,
        revision: u32,
        waits_for: Vec<String>,
        /// The node that has yet to confirm the last act.
        pending: String,
        paused: bool,
        next: String,
        /// Of OpenSpec.
        change: String,
        task: String,
        input: String,
        steps: Vec<StepView>,
        history: Vec<Event>
    }
}

part! {
    StepView {
        title: String, assignees: Vec<String>, completion: Completion;
        action: String,
        done_by: Vec<String>
    }
}

impl StepView {
    pub fn who(&self) -> String {
        self.assignees.join(if self.completion == Completion::Any { " or " } else { " and " })
    }
}

part! {
    Peer {
        name: String,
        /// `online`; `offline`; or `unreachable`, if the server is.
        state: String,
        /// Without its password.
        url: String,
        /// The names that this node exposes to it.
        exposed: Vec<String>;
        /// How much has yet to reach the server.
        queued: u64,
        error: String
    }
}
