//! The daemon as the capabilities' crates see it. None of them knows the live state, or another capability.

use bullpen_core::{Focus, Objective, Shift};
use bullpen_dbus::{Error, Object, Posted, Snapshot};
use bullpen_hive::Surroundings;
use bullpen_index::{Listener, Spending};
use rusqlite::Connection;

use crate::live_state::{LiveState, Update};
use crate::objectives::{self, Objectives};

pub struct Links {
    pub live_state: LiveState,
    pub objectives: Objectives,
}

impl Listener for Links {
    fn is_live(&self, session: &str) -> bool {
        self.live_state.is_live(session)
    }

    fn note_transcript(&self, session: String) {
        self.live_state.post(Update::Transcript(session));
    }

    fn note_spending(&self, session: &str, spending: Spending) {
        self.live_state.set_spending(session, spending);
    }

    fn note_fork(&self, fork: &str, parent: &str) {
        self.objectives.inherit(fork, parent);
    }
}

impl Surroundings for Links {
    fn snapshot(&self) -> Snapshot {
        self.live_state.snapshot()
    }

    fn show(&self, object: Object) {
        self.live_state.show(object);
    }

    fn withdraw(&self, object: &Object) {
        self.live_state.withdraw(object);
    }

    fn announce(&self, posted: Posted) {
        self.live_state.post(Update::Posted(posted.into()));
    }

    fn find_planned_task(&self, folder: &str, change: &str, task: &str) -> Result<Focus, Error> {
        self.objectives.find_task(folder, change, task)
    }

    fn store_shift(
        &self,
        transaction: &Connection,
        session: &str,
        shift: Shift,
    ) -> Result<Option<Objective>, Error> {
        objectives::store_shift(transaction, session, shift)
    }

    fn show_objective(&self, session: &str, objective: Objective) {
        self.live_state.set_objective(session, objective);
    }
}
