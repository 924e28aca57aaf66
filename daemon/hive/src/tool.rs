//! The names of the hive's tools.

use bullpen_core::{choices, one_line};
use bullpen_dbus::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arguments::documented;

/// A tool's name is its variant in snake case, after `hive_`. Stored keys of calls depend on that name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    Start,
    Agents,
    Dm,
    Inbox,
    TeamCreate,
    TeamJoin,
    TeamLeave,
    TeamList,
    RoomList,
    RoomInfo,
    RoomEvents,
    RoomPost,
    Task,
    TaskAssign,
    TaskEdit,
    TaskClaim,
    TaskCancel,
    Tasks,
    Check,
    WorkflowPropose,
    WorkflowApprove,
    WorkflowStepComplete,
    WorkflowReject,
    Lease,
    Release,
    Peers,
    RemoteAgents,
}

impl Tool {
    /// The name may lack `hive_`, and may have dots or dashes in place of `_`.
    pub fn named(name: &str) -> Result<Self, Error> {
        let name = name.replace(['.', '-'], "_");
        let name = name.trim_start_matches("hive_");
        serde_json::from_value(Value::from(name)).map_err(|_| {
            let tools = choices(documented().into_iter().map(|(name, _)| name));
            Error::InvalidArgument(format!(
                "there is no tool hive_{}; the tools are: {tools}",
                one_line(name)
            ))
        })
    }

    /// The names that its schema has.
    pub fn arguments(self) -> Vec<String> {
        let own = documented().into_iter().find(|(name, _)| Self::named(name).is_ok_and(|tool| tool == self));
        own.map(|(_, arguments)| arguments).unwrap_or_default()
    }

    /// Whether a repeated call could take effect twice, so that it is worth a key.
    pub fn takes_key(self) -> bool {
        use Tool::*;
        !matches!(
            self,
            Start
                | Agents
                | TeamList
                | RoomList
                | RoomInfo
                | RoomEvents
                | Tasks
                | Check
                | Peers
                | RemoteAgents
        )
    }
}
