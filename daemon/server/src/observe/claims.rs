//! The processes that hooks say they come from. One that is proven has its exit watched, so its
//! session ends on evidence even if the registry never lists it.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::Sender;

use bullpen_base::process::{self, ExitWatch};
use bullpen_core::{Claim, SessionTracker, Time};
use tokio::runtime::Handle;

use super::Input;

/// Anybody can name a pid. Only the kernel's word on who is calling makes it true.
pub fn judge(claimed: u32, caller: Option<u32>) -> Claim {
    match caller {
        Some(caller) if process::descends_from(caller, claimed) => Claim::Proven(claimed),
        _ => Claim::Refused(claimed),
    }
}

pub struct Claims {
    inputs: Sender<Input>,
    runtime: Handle,
    exits: HashMap<u32, Option<ExitWatch>>,
}

impl Claims {
    pub fn new(inputs: Sender<Input>) -> Self {
        Self { inputs, runtime: Handle::current(), exits: HashMap::new() }
    }

    pub fn sees_every_exit(&self) -> bool {
        self.exits.values().all(Option::is_some)
    }

    /// Watches the processes that are claimed now, and no others.
    pub fn follow(&mut self, tracker: &mut SessionTracker, now: Time) {
        let mut claimed: HashSet<u32> = tracker.claimed_processes().collect();
        self.exits.retain(|pid, _| claimed.remove(pid));
        for &pid in &claimed {
            let inputs = self.inputs.clone();
            let exit = ExitWatch::new(pid, &self.runtime, move || drop(inputs.send(Input::Exited(pid))));
            self.exits.insert(pid, exit.ok());
        }
        if !claimed.is_empty() {
            self.check(tracker, now);
        }
    }

    pub fn check(&self, tracker: &mut SessionTracker, now: Time) {
        let gone = self.exits.keys().filter(|pid| !process::is_running(**pid, None));
        for pid in gone {
            tracker.note_exit(*pid, now);
        }
    }
}
