//! Talking to agents and sessions.

use crate::Error;
use crate::folded;
use crate::record::{object, record};

/// Of a message's text and images together.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;

pub fn check_message_size(bytes: usize) -> Result<(), Error> {
    if bytes <= MAX_MESSAGE_BYTES {
        return Ok(());
    }
    Err(Error::InvalidArgument(format!(
        "a message may be {} MiB at most, with its images; save it as a file, and send the path",
        MAX_MESSAGE_BYTES >> 20
    )))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mode {
    /// Claude Code's own name for it.
    pub id: &'static str,
    pub name: &'static str,
    pub effect: &'static str,
}

pub const ALLOW_ALL: &str = "bypassPermissions";

pub const MODES: [Mode; 6] = [
    Mode { id: "default", name: "Ask first", effect: "Asks before commands and edits" },
    Mode { id: "acceptEdits", name: "Auto-edit", effect: "Edits files, and asks before commands" },
    Mode { id: "plan", name: "Plan", effect: "Only reads, and proposes a plan" },
    Mode { id: "auto", name: "Auto", effect: "Claude Code judges each action" },
    Mode { id: "dontAsk", name: "Never ask", effect: "Refuses whatever needs permission" },
    Mode { id: ALLOW_ALL, name: "Allow all", effect: "Runs anything, and never asks" },
];

impl Mode {
    /// By its id or its name. Case, spaces and dashes do not count.
    pub fn named(text: &str) -> Option<Self> {
        let wanted = match &*folded(text) {
            "manual" | "ask" => "default".to_owned(),
            other => other.to_owned(),
        };
        MODES.into_iter().find(|mode| folded(mode.id) == wanted || folded(mode.name) == wanted)
    }

    pub fn name_of(id: &str) -> &str {
        Self::named(id).map_or(id, |mode| mode.name)
    }
}

record! {
    /// Where a message to an agent or a session would go now.
    Chat {
        agent: String = "Agent",
        /// Empty if the message would begin a conversation.
        session: String = "Session",
        /// `own` (the daemon's process), `terminal` (somebody else's), `resume` or `new`.
        route: String = "Route",
        /// How the daemon's last process for it ended: `code 0` or `signal 9`.
        exit: String = "Exit",
        /// What that process printed, if it crashed.
        last_words: String = "LastWords",
    }
}

object! {
    /// A message that the daemon has accepted.
    Delivery = "org.bullpen.Office1.Delivery" {
        id: String = "Id",
        session: String = "Session",
        agent: String = "Agent",
        /// Only its start, except from `GetDelivery`.
        text: String = "Text",
        images: u32 = "Images",
        /// `queued`, `unconfirmed`, `delivered` or `undelivered`; and at last `answered`,
        /// `interrupted`, `failed` or `discarded`.
        state: String = "State",
        /// `own`, `socket` or `channel`.
        route: String = "Route",
        /// Why it is `undelivered`, or its turn `failed`.
        error: String = "Error",
        /// The last words of its turn.
        reply: String = "Reply",
        time_usec: u64 = "TimeUSec",
    }
}

impl Delivery {
    pub fn has_ended(&self) -> bool {
        matches!(&*self.state, "answered" | "interrupted" | "failed" | "discarded")
    }
}

record! {
    /// A slash command or a skill.
    Command {
        name: String = "Name",
        description: String = "Description",
        /// What to type after it.
        hint: String = "Hint",
    }
}

record! {
    /// More of a reply that is being written.
    Delta {
        session: String = "Session",
        /// The `id` that its messages will have in the transcript.
        reply: String = "Reply",
        block: u32 = "Block",
        /// `text`, `thinking`, or `dropped` for a block that will never be in the transcript.
        kind: String = "Kind",
        text: String = "Text",
    }
}
