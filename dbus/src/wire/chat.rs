//! Talking to agents and sessions.

use crate::Error;
use crate::closed_set::closed_set;
use crate::record::{object, record};

/// Of a message's text and images together.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;

/// Of a message to a session in a terminal, with what is wrapped round it. Claude Code hangs up on more than
/// a mebibyte.
pub const MAX_TERMINAL_MESSAGE_BYTES: usize = 1_000_000;

pub fn check_message_size(bytes: usize) -> Result<(), Error> {
    if bytes <= MAX_MESSAGE_BYTES {
        return Ok(());
    }
    Err(Error::InvalidArgument(format!(
        "a message may be {} MiB at most, with its images; save it as a file, and send the path",
        MAX_MESSAGE_BYTES >> 20
    )))
}

closed_set! {
    /// Where a message would go.
    ChatRoute {
        /// To the daemon's process.
        Own = "own",
        /// To a process that somebody else runs.
        Terminal = "terminal",
        /// To a new process, which resumes the conversation.
        Resume = "resume",
        /// To a new process, with a new conversation.
        New = "new",
    }
}

closed_set! {
    /// The last four are final.
    DeliveryState {
        Queued = "queued",
        /// It was written to a session in a terminal, whose transcript does not have it yet.
        Unconfirmed = "unconfirmed",
        Delivered = "delivered",
        /// It waits for the user to resend or discard it.
        Undelivered = "undelivered",
        Answered = "answered",
        Interrupted = "interrupted",
        Failed = "failed",
        Discarded = "discarded",
    }
}

closed_set! {
    DeliveryRoute {
        /// Through the daemon's own process.
        Own = "own",
        Socket = "socket",
        Channel = "channel",
    }
}

closed_set! {
    DeltaKind {
        Text = "text",
        Thinking = "thinking",
        /// The block will never be in the transcript.
        Dropped = "dropped",
    }
}

record! {
    /// Where a message to an agent or a session would go now.
    Chat {
        agent: String = "Agent",
        /// Empty if the message would begin a conversation.
        session: String = "Session",
        route: ChatRoute = "Route",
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
        state: DeliveryState = "State",
        route: DeliveryRoute = "Route",
        /// Why it is `undelivered`, or its turn `failed`.
        error: String = "Error",
        /// The last words of its turn.
        reply: String = "Reply",
        time_usec: u64 = "TimeUSec",
        /// It begins a turn of its own, once the one before has ended.
        after: bool = "After",
        /// It waits for a limit that resets at this time.
        due_usec: u64 = "DueUSec",
        ended_usec: u64 = "EndedUSec",
    }
}

impl Delivery {
    pub fn has_ended(&self) -> bool {
        matches!(
            self.state,
            DeliveryState::Answered
                | DeliveryState::Interrupted
                | DeliveryState::Failed
                | DeliveryState::Discarded
        )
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
        kind: DeltaKind = "Kind",
        text: String = "Text",
    }
}
