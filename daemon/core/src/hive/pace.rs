//! Agents that answer each other without end spend the user's money, so their room is paused.

use serde::{Deserialize, Serialize};

use super::{MemberId, USER};
use crate::Time;

pub const MOST_TURNS: u32 = 30;
pub const WINDOW_MINUTES: u64 = 30;

/// A turn is a change of speaker, so one agent may say any amount.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pace {
    speaker: MemberId,
    since_millis: u64,
    turns: u32,
}

impl Pace {
    /// The user's word starts the count again, and nothing else ends a pause.
    pub fn note(&mut self, speaker: MemberId, now: Time) {
        let is_stale = now.0.saturating_sub(self.since_millis) >= WINDOW_MINUTES * 60_000;
        if speaker == USER || is_stale && !self.is_paused() {
            *self = Self { speaker, since_millis: now.0, turns: 0 };
        } else if speaker != self.speaker {
            (self.speaker, self.turns) = (speaker, self.turns.saturating_add(1));
        }
    }

    pub fn is_paused(&self) -> bool {
        self.turns >= MOST_TURNS
    }
}
