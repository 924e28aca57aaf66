//! The definitions that come with Bullpen.

use super::Kind;

/// For the chat that drafts definitions.
pub const ASSISTANT: &str = include_str!("../../../../data/assistant.md");

macro_rules! templates {
    ($($kind:ident in $folder:literal: $($name:literal),*;)*) => {
        [$($((Kind::$kind, $name, include_str!(concat!("../../../../data/templates/", $folder, "/", $name, ".md"))),)*)*]
    };
}

/// Each with its name and its text.
pub const ALL: [(Kind, &str, &str); 12] = templates! {
    Agent in "agents": "code-reviewer", "debugger", "docs-writer", "security-auditor", "test-writer";
    Command in "commands": "commit", "explain", "fix-build", "pr-description";
    Skill in "skills": "profile", "release-notes", "upgrade-dependency";
};
