//! The registry's entries whose processes still run.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use bullpen_agent::discovery::{Listing, LiveProcess};
use bullpen_agent::{Discovery, Skipped};
use bullpen_base::clock::now;
use bullpen_base::process::{self, ExitWatch};
use bullpen_core::{Process, SessionId, Status, Time};
use tokio::runtime::Handle;

use super::Input;

/// A process that has not come to its prompt in this time stands at a dialog.
const START_MS: u64 = 2500;
/// A file that is no older than this was written by a process that runs.
const FRESH_MS: u64 = 2000;
/// Nothing but silence shows that a process was killed in another kernel, as in Docker Desktop's.
const UNSEEN_SILENCE_MS: u64 = 60 * 60 * 1000;

struct Running {
    /// Its pid is the one that we know the process by, or zero for one that we cannot see.
    entry: LiveProcess,
    /// `kill -9` leaves the file as it was, so the exit itself has to be watched.
    exit: Option<ExitWatch>,
}

pub struct Registry {
    discovery: Arc<dyn Discovery>,
    folder: PathBuf,
    inputs: Sender<Input>,
    runtime: Handle,
    running: HashMap<PathBuf, Running>,
    /// What each file last added to the counts. Reading it again must not count that again.
    counted: HashMap<PathBuf, Skipped>,
    /// The start ticks of each container's process that was seen to have gone, and so is not just out of sight.
    exited: HashMap<PathBuf, u64>,
    began: Time,
}

impl Registry {
    pub fn new(discovery: Arc<dyn Discovery>, inputs: Sender<Input>) -> Self {
        Self {
            folder: discovery.registry(),
            discovery,
            inputs,
            runtime: Handle::current(),
            running: HashMap::new(),
            counted: HashMap::new(),
            exited: HashMap::new(),
            began: now(),
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.parent() == Some(&self.folder) && self.discovery.is_entry(path)
    }

    fn all(&self) -> impl Iterator<Item = &LiveProcess> {
        self.running.values().map(|running| &running.entry)
    }

    /// The processes whose status is that of a session.
    pub fn entries(&self, now: Time) -> Vec<LiveProcess> {
        let shown = |entry: &LiveProcess| {
            let (mut entry, is_due) = (entry.clone(), change_due(entry).is_some_and(|due| due <= now));
            match entry.listing {
                Listing::Starting { .. } if is_due => {}
                Listing::Starting { has_session: true } => {
                    (entry.process.status, entry.process.dialog) = (Status::Idle, None)
                }
                Listing::Session if !is_due => {}
                _ => return None,
            }
            let is_viewer = |other: &&LiveProcess| matches!(&other.listing, Listing::Parked(job) if entry.process.job.as_ref() == Some(job));
            entry.viewer = self.all().find(is_viewer).map(|viewer| viewer.process.pid);
            Some(entry)
        };
        self.all().filter_map(shown).collect()
    }

    /// When [`Registry::entries`] next changes with no change of a file.
    pub fn next_change(&self, now: Time) -> Option<Time> {
        self.all().filter_map(change_due).filter(|due| *due > now).min()
    }

    pub fn parked(&self) -> impl Iterator<Item = Process> {
        self.all()
            .filter(|entry| matches!(entry.listing, Listing::Parked(_)))
            .map(|entry| entry.process.clone())
    }

    /// Each with its lead's session.
    pub fn teammates(&self) -> impl Iterator<Item = (&LiveProcess, Option<SessionId>)> {
        self.all().filter_map(|entry| {
            let Listing::Teammate { lead_pid, has_session: true } = entry.listing else { return None };
            let lead = self
                .all()
                .find(|other| other.listing == Listing::Session && Some(other.process.pid) == lead_pid);
            Some((entry, lead.map(|lead| lead.process.session.clone())))
        })
    }

    /// Whether a new transcript may be that of a teammate.
    pub fn awaits_transcript(&self) -> bool {
        self.all().any(|entry| matches!(entry.listing, Listing::Teammate { has_session: false, .. }))
    }

    /// A spare is a process that its program keeps warm. It sends hooks, and is nobody's session yet. A process
    /// that has parked its session sends hooks too.
    pub fn is_no_session(&self, session: &SessionId) -> bool {
        self.all().any(|entry| {
            entry.process.session == *session && matches!(entry.listing, Listing::Spare | Listing::Parked(_))
        })
    }

    pub fn sees_every_exit(&self) -> bool {
        self.running.values().all(|running| running.exit.is_some() || running.entry.process.pid == 0)
    }

    pub fn rescan(&mut self, skipped: &mut Skipped) {
        let listed = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let known = self.counted.keys().cloned();
        let paths: BTreeSet<PathBuf> = listed.filter(|path| self.holds(path)).chain(known).collect();
        for path in paths {
            self.reread(&path, skipped);
        }
    }

    pub fn reread(&mut self, path: &Path, skipped: &mut Skipped) {
        let known = self.running.remove(path);
        let counted = self.counted.remove(path).unwrap_or_default();
        let mut found = Skipped::default();
        let entry = match self.discovery.read_entry(path, &mut found) {
            Ok(entry) => entry,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.exited.remove(path);
                return;
            }
            Err(_) => {
                found.broken_lines = 1;
                None
            }
        };
        skipped.add_new(&found, &counted);
        self.counted.insert(path.to_owned(), found);

        if entry
            .as_ref()
            .is_some_and(|entry| entry.start_ticks.is_some_and(|ticks| self.exited.get(path) == Some(&ticks)))
        {
            return;
        }
        // A file that says nothing just now does not end a session whose process runs.
        let last = known.as_ref().map(|known| &known.entry);
        let Some(entry) = entry.map_or(last.cloned(), |entry| locate(entry, last, self.began)) else {
            return;
        };
        let pid = entry.process.pid;
        let identity = |entry: &LiveProcess| (entry.process.pid, entry.start_ticks);
        let exit =
            known.filter(|known| identity(&known.entry) == identity(&entry)).and_then(|known| known.exit);
        // Watch first and check second, so that an exit between the two is not missed.
        let exit = exit.or_else(|| self.watch_exit(pid, path));
        if (pid == 0 && is_contained(&entry)) || process::is_running(pid, entry.start_ticks) {
            let is_outdated = |other: &LiveProcess| {
                other.process.pid == pid && other.listing == Listing::Starting { has_session: false }
            };
            self.running.retain(|_, other| !is_outdated(&other.entry));
            self.running.insert(path.to_owned(), Running { entry, exit });
        } else if let Some(ticks) = entry.start_ticks.filter(|_| is_contained(&entry)) {
            self.exited.insert(path.to_owned(), ticks);
        }
    }

    fn watch_exit(&self, pid: u32, path: &Path) -> Option<ExitWatch> {
        let (inputs, path) = (self.inputs.clone(), path.to_owned());
        ExitWatch::new(pid, &self.runtime, move || drop(inputs.send(Input::Changed(path)))).ok()
    }
}

/// When a process that is starting counts as waiting, and when one that we cannot see counts as gone.
fn change_due(LiveProcess { listing, process, .. }: &LiveProcess) -> Option<Time> {
    match listing {
        Listing::Starting { .. } => Some(Time(process.status_since.0 + START_MS)),
        _ => (process.pid == 0).then_some(Time(process.status_since.0 + UNSEEN_SILENCE_MS)),
    }
}

fn is_contained(entry: &LiveProcess) -> bool {
    entry.namespace.as_deref().is_some_and(|name| !process::shares_namespace(name))
}

/// Gives an entry from a container the pid and the socket that its process has here. `last` is from the same file.
///
/// A process that we cannot see is believed only if it has just written, and since the daemon `began`.
fn locate(mut entry: LiveProcess, last: Option<&LiveProcess>, began: Time) -> Option<LiveProcess> {
    if !is_contained(&entry) {
        return Some(entry);
    }
    let pid = match last.filter(|last| last.start_ticks == entry.start_ticks) {
        Some(last) => last.process.pid,
        None => {
            let seen = entry.start_ticks.and_then(|ticks| process::find_contained(entry.process.pid, ticks));
            let written = entry.process.status_since;
            seen.or_else(|| (written > began && written.0 + FRESH_MS > now().0).then_some(0))?
        }
    };
    entry.socket = entry.socket.filter(|_| pid != 0).map(|socket| process::path_within(pid, &socket));
    entry.process.pid = pid;
    Some(entry)
}
