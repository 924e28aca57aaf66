//! Bullpen's modes, as Codex's sandbox and its policy for approvals.

use bullpen_dbus::{ALLOW_ALL, AUTO_EDIT, DEFAULT_MODE, Mode, READ_ONLY};
use serde_json::{Value, json};

pub struct Policy {
    id: &'static str,
    name: &'static str,
    effect: &'static str,
    /// As the command line and the rollout spell it.
    pub sandbox: &'static str,
    /// As the app server does.
    sandbox_type: &'static str,
    pub approvals: &'static str,
}

const POLICIES: [Policy; 4] = [
    Policy {
        id: DEFAULT_MODE,
        name: "Ask first",
        effect: "Runs commands that only read, and asks before any change or use of the network",
        sandbox: "read-only",
        sandbox_type: "readOnly",
        approvals: "on-request",
    },
    Policy {
        id: AUTO_EDIT,
        name: "Auto-edit",
        effect: "Edits and runs commands within its folder, and asks before it goes beyond that",
        sandbox: "workspace-write",
        sandbox_type: "workspaceWrite",
        approvals: "on-request",
    },
    Policy {
        id: READ_ONLY,
        name: "Read only",
        effect: "Only reads, and never asks",
        sandbox: "read-only",
        sandbox_type: "readOnly",
        approvals: "never",
    },
    Policy {
        id: ALLOW_ALL,
        name: "Allow all",
        effect: "Runs anything with no sandbox, and never asks",
        sandbox: "danger-full-access",
        sandbox_type: "dangerFullAccess",
        approvals: "never",
    },
];

pub fn all() -> Vec<Mode> {
    POLICIES.iter().map(|policy| Mode::new(policy.id, policy.name, policy.effect)).collect()
}

pub fn policy(mode: &str) -> &'static Policy {
    POLICIES.iter().find(|policy| policy.id == mode).unwrap_or(&POLICIES[0])
}

/// Settings that are none of the modes go by their own words.
pub fn mode_of(sandbox: &str, approvals: &str) -> String {
    let found = POLICIES.iter().find(|policy| (policy.sandbox, policy.approvals) == (sandbox, approvals));
    found.map_or_else(|| format!("{sandbox}, {approvals}"), |policy| policy.id.to_owned())
}

impl Policy {
    /// For `thread/settings/update`. The user's own settings may name a model as the one who approves.
    pub fn settings(&self, thread: &str) -> Value {
        json!({
            "threadId": thread, "sandboxPolicy": {"type": self.sandbox_type},
            "approvalPolicy": self.approvals, "approvalsReviewer": "user",
        })
    }
}
