//! The registry's entries whose processes still run.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use bullpen_agent::discovery::LiveProcess;
use bullpen_agent::{Discovery, Skipped};
use bullpen_base::process::{self, ExitWatch};
use bullpen_core::SessionId;
use tokio::runtime::Handle;

use super::Input;

struct Running {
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
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.parent() == Some(&self.folder) && self.discovery.is_entry(path)
    }

    pub fn entries(&self) -> Vec<LiveProcess> {
        self.running.values().map(|running| &running.entry).filter(|entry| !entry.spare).cloned().collect()
    }

    /// A spare is a process that its program keeps warm. It sends hooks, and is nobody's session yet.
    pub fn is_spare(&self, session: &SessionId) -> bool {
        self.running.values().any(|Running { entry, .. }| entry.spare && entry.process.session == *session)
    }

    pub fn sees_every_exit(&self) -> bool {
        self.running.values().all(|running| running.exit.is_some())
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
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            Err(_) => {
                found.broken_lines = 1;
                None
            }
        };
        skipped.add_new(&found, &counted);
        self.counted.insert(path.to_owned(), found);

        // A file that says nothing just now does not end a session whose process runs.
        let Some(entry) = entry.or_else(|| known.as_ref().map(|known| known.entry.clone())) else { return };
        let identity = |entry: &LiveProcess| (entry.process.pid, entry.start_ticks);
        let exit =
            known.filter(|known| identity(&known.entry) == identity(&entry)).and_then(|known| known.exit);
        // Watch first and check second, so that an exit between the two is not missed.
        let exit = exit.or_else(|| self.watch_exit(entry.process.pid, path));
        if process::is_running(entry.process.pid, entry.start_ticks) {
            self.running.insert(path.to_owned(), Running { entry, exit });
        }
    }

    fn watch_exit(&self, pid: u32, path: &Path) -> Option<ExitWatch> {
        let (inputs, path) = (self.inputs.clone(), path.to_owned());
        ExitWatch::new(pid, &self.runtime, move || drop(inputs.send(Input::Changed(path)))).ok()
    }
}
