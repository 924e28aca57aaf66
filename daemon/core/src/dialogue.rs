//! What was asked and answered in a conversation, in the order and with the times of its transcript.
//!
//! Hooks tell the same, but each at the time at which it arrives. Only a time that is the same at every
//! reading can tell a new reply from one that has been seen.

use crate::Time;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remark {
    /// A turn begins, with the message that has this id.
    Asked { id: String, origin: Origin, text: String },
    /// The user has written something that begins no turn: a command, or a message that joins a turn.
    Typed,
    /// A later one takes its place, as when a hook sends the model back to work.
    Ended(Ending),
}

impl Remark {
    pub fn begins_turn(&self) -> bool {
        matches!(self, Self::Asked { origin, .. } if *origin != Origin::Sequel)
    }
}

/// Who has begun a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    User,
    /// The user, with a message that waited its turn. So the user need not have seen the reply before it.
    Deferred,
    /// The turn goes on with the work of the one before, as when a background task reports back.
    Sequel,
    /// Another agent, or a timer.
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Replied(String),
    /// The model had no part in it, as with a built-in command.
    Unanswered,
    Failed {
        error: String,
        /// When the account's limit, which the turn has hit, resets.
        resets: Option<Time>,
    },
    /// The user has interrupted it.
    Stopped,
}

/// A prompt, and what came of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exchange {
    pub began: Time,
    pub prompt: String,
    pub ending: Option<(Time, Ending)>,
}

impl Exchange {
    /// A sequel belongs to the exchange that it goes on with.
    pub fn all_of(remarks: impl IntoIterator<Item = (Time, Remark)>) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (at, remark) in remarks {
            match (remark, all.last_mut()) {
                (Remark::Asked { origin: Origin::Sequel, .. }, Some(last)) => last.ending = None,
                (Remark::Asked { text, .. }, _) => all.push(Self { began: at, prompt: text, ending: None }),
                // A prompt that is stopped before it reaches the model leaves only the mark of the stop.
                (Remark::Ended(Ending::Stopped), Some(last)) if last.ending.is_some() => {}
                (Remark::Ended(ending), Some(last)) => last.ending = Some((at, ending)),
                (Remark::Ended(_), None) | (Remark::Typed, _) => {}
            }
        }
        all
    }
}
