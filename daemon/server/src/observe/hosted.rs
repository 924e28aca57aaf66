//! The daemon's own children among the registry's processes.

use std::collections::{HashMap, HashSet};

use bullpen_agent::discovery::LiveProcess;
use bullpen_base::process::{descends_from, own_lineage};
use bullpen_core::{Launcher, Process};

/// A child, as its chat knows it. It is shown from its start until its chat lets go of it, so one
/// that crashes goes straight to `error`, and is never taken to have ended.
#[derive(Default)]
pub struct Hosted(pub HashMap<String, LiveProcess>);

impl Hosted {
    fn processes(&self) -> impl Iterator<Item = &Process> {
        self.0.values().map(|child| &child.process)
    }

    pub fn mark(&self, entries: &mut [LiveProcess]) {
        for entry in entries {
            let is_running = |own: &&Process| own.pid != 0;
            // `claude` may be a script that runs the real one.
            let Process { pid, session, .. } = &entry.process;
            let is_it =
                |own: &&Process| own.pid == *pid || (own.session == *session && descends_from(*pid, own.pid));
            if let Some(own) = self.processes().filter(is_running).find(is_it) {
                entry.process.host = own.host.clone();
            }
        }
    }

    /// Takes the marked entries. The registry has the last word on whatever it lists.
    pub fn with(&self, entries: &[LiveProcess]) -> Vec<Process> {
        let listed = entries.iter().map(|entry| &entry.process);
        let is_listed = |own: &Process| {
            listed
                .clone()
                .any(|one| one.session == own.session || (one.pid, &one.host) == (own.pid, &own.host))
        };
        let unlisted = self.processes().filter(|own| !is_listed(own));
        listed.clone().chain(unlisted).cloned().collect()
    }
}

/// The name of a terminal, and what that makes of a session in it.
pub type Tenancy = (String, Launcher);

/// The sessions that go by the name of their terminal: workers and specialists.
#[derive(Default)]
pub struct Tenants {
    /// By the pid of the terminal's keeper.
    keepers: HashMap<u32, Tenancy>,
    /// By the pid of a session, which stays where it is.
    known: HashMap<u32, Option<Tenancy>>,
}

impl Tenants {
    pub fn set(&mut self, keeper: u32, tenancy: Option<Tenancy>) {
        self.known.retain(|_, tenancy| tenancy.is_some());
        match tenancy {
            Some(tenancy) => self.keepers.insert(keeper, tenancy),
            None => self.keepers.remove(&keeper),
        };
    }

    pub fn mark(&mut self, entries: &mut [LiveProcess]) {
        let pids: HashSet<u32> =
            entries.iter().flat_map(|entry| [Some(entry.process.pid), entry.viewer]).flatten().collect();
        self.known.retain(|pid, _| pids.contains(pid));
        for entry in entries.iter_mut().filter(|entry| entry.process.host == Launcher::Terminal) {
            let (Some(shown_by), process) = (entry.shown_by(), &mut entry.process) else { continue };
            let find = || {
                own_lineage(shown_by, &pids)
                    .take_while(|_| !self.keepers.is_empty())
                    .find_map(|pid| self.keepers.get(&pid).cloned())
            };
            if let Some((name, host)) = self.known.entry(shown_by).or_insert_with(find) {
                (process.host, process.name) = (host.clone(), Some(name.clone()));
            }
        }
    }
}
