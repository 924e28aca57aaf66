//! The programs that run sessions, and the permission modes that each has.

use serde::{Deserialize, Serialize};

use crate::closed_set::closed_set;
use crate::folded;
use crate::record::record;

/// The id of the mode that asks before it acts, which every program has.
pub const DEFAULT_MODE: &str = "default";
/// The id of the mode that edits files without asking, in any program that has one.
pub const AUTO_EDIT: &str = "acceptEdits";
/// The id of the mode that only reads, in any program that has one.
pub const READ_ONLY: &str = "plan";
/// The id of the mode that never asks, in any program that has one.
pub const ALLOW_ALL: &str = "bypassPermissions";

closed_set! {
    /// What Bullpen can do with a program's sessions.
    Ability {
        /// The daemon can run a chat.
        Chat = "chat",
        /// The daemon can open the program's own interface in a terminal.
        Terminal = "terminal",
        /// The prompts of a session that somebody else runs reach the inbox.
        Prompts = "prompts",
        /// A session that somebody else runs takes messages.
        Messages = "messages",
        /// Its tokens are counted.
        Usage = "usage",
        /// It runs the specialists and workflows of the library.
        Specialists = "specialists",
        /// The user may have several accounts of it.
        Accounts = "accounts",
    }
}

closed_set! {
    /// What Bullpen installs for an account.
    SetupPart {
        Hooks = "hooks",
        Channel = "channel",
        StatusLine = "statusline",
        Extension = "extension",
        /// The MCP server, for a program that has no channels.
        Tools = "tools",
    }
}

/// One part of what `bullpen setup --json` prints.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SetupOutcome {
    pub part: String,
    /// A sentence for each.
    pub changes: Vec<String>,
    /// Why this machine cannot have it.
    pub skipped: String,
    pub error: String,
}

impl SetupOutcome {
    pub const PARTS: [&str; 4] = ["the service", "the hooks", "the MCP server", "the desktop entry"];
}

record! {
    /// A coding agent's program.
    Program {
        /// As sessions and agents name it: `claude`.
        name: String = "Name",
        /// For people: `Claude Code`.
        title: String = "Title",
        /// The letter or two that its people wear.
        mark: String = "Mark",
        /// Behind the mark, as `#rrggbb`.
        color: String = "Color",
        /// The daemon finds its file.
        installed: bool = "Installed",
        /// The names of the [`SetupPart`]s that `bullpen setup` installs for it. It has none for somebody who does not have it.
        parts: Vec<String> = "Parts",
        /// The names of [`Ability`]s.
        abilities: Vec<String> = "Abilities",
        /// A JSON list of [`Mode`]s.
        modes: String = "Modes",
    }
}

impl Program {
    pub fn can(&self, ability: Ability) -> bool {
        self.abilities.iter().any(|own| own == ability.as_str())
    }

    pub fn parsed_modes(&self) -> Vec<Mode> {
        serde_json::from_str(&self.modes).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mode {
    pub id: String,
    pub name: String,
    pub effect: String,
    /// It is meant for scripts, so a menu leaves it out.
    pub is_unlisted: bool,
}

impl Mode {
    pub fn new(id: &str, name: &str, effect: &str) -> Self {
        Self { id: id.to_owned(), name: name.to_owned(), effect: effect.to_owned(), is_unlisted: false }
    }

    /// Its name as it is typed in a command: `ask-first`.
    pub fn typed_name(&self) -> String {
        self.name.to_lowercase().replace(' ', "-")
    }

    /// Finds a mode by its id or its name. Case, spaces and dashes do not count.
    pub fn named<'a>(modes: &'a [Self], text: &str) -> Option<&'a Self> {
        let wanted = match &*folded(text) {
            "manual" | "ask" => DEFAULT_MODE.to_owned(),
            other => other.to_owned(),
        };
        modes.iter().find(|mode| folded(&mode.id) == wanted || folded(&mode.name) == wanted)
    }
}
