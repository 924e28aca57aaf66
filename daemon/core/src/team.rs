//! A session's place in a team whose members each have a process.
//!
//! The registry calls the lead busy for as long as any teammate lives, and does not list the teammates. A
//! teammate's permission dialog opens in its lead's terminal.

use crate::{SessionId, Time};

#[derive(Debug, Default)]
pub(crate) struct Team {
    /// A teammate's name, and its lead.
    pub name: Option<String>,
    pub lead: Option<SessionId>,
    /// The latest sign that it leads, and the latest sign that it has no teammate.
    pub led: Time,
    pub was_alone: Time,
    /// When the model last had nothing more to do.
    pub concluded: Time,
    /// The teammate's request that it shows, and when that was heard of.
    pub relayed: Option<(Time, String)>,
    pub is_relay_held: bool,
}

impl Team {
    pub fn leads(&self) -> bool {
        self.led > self.was_alone
    }

    pub fn times(&mut self) -> impl Iterator<Item = &mut Time> {
        let relayed = self.relayed.as_mut().map(|(at, _)| at);
        [&mut self.led, &mut self.was_alone, &mut self.concluded].into_iter().chain(relayed)
    }
}
