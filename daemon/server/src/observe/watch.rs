//! The watches on one program's registry, and on its folders of transcripts.
//!
//! A history holds thousands of folders of runs. Only those of live sessions say anything about the state, so
//! only those are watched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use bullpen_agent::Program;
use bullpen_base::watch::{Watch, WatchedPaths};
use bullpen_core::SessionId;

use super::Input;

pub struct Watches {
    program: Arc<Program>,
    sessions: Watch,
    /// The folders that hold sessions' own transcripts, as of the last refresh.
    folders: Vec<PathBuf>,
    runs: Watch,
    run_folders: BTreeSet<PathBuf>,
}

impl Watches {
    pub fn new(program: Arc<Program>, watch: &Watch, inputs: Sender<Input>) -> Self {
        let forward = move |path: Option<&Path>| {
            let _ = inputs.send(path.map_or(Input::Rescan, |path| Input::Changed(path.to_owned())));
        };
        let sessions = watch.sibling().with_listener(forward.clone());
        let runs = sessions.sibling().with_listener(forward);
        Self { program, sessions, folders: Vec::new(), runs, run_folders: BTreeSet::new() }
    }

    /// Whether every folder has its watch. If not, the caller has to poll.
    pub fn is_complete(&self) -> bool {
        self.sessions.is_complete() && self.runs.is_complete()
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Watches the folders that exist now. A folder that is made just before its parent's watch begins is
    /// found only by another look.
    pub fn refresh(&mut self) {
        loop {
            self.folders = self.program.transcripts.folders();
            let mut paths = WatchedPaths::default();
            self.program.discovery.iter().for_each(|discovery| paths.note_folder(&discovery.registry()));
            paths.note_folder(self.program.transcripts.root());
            for folder in &self.folders {
                paths.note_folder(folder);
            }
            if !self.sessions.set(paths) {
                break;
            }
        }
        self.watch_runs();
    }

    /// Whether a change at this path may have made, moved or removed one of the folders that `refresh` watches.
    pub fn needs_refresh(&self, path: &Path) -> bool {
        let Program { transcripts, discovery, .. } = &*self.program;
        transcripts.root().starts_with(path)
            || transcripts.may_be_folder(path)
            || discovery.as_ref().is_some_and(|discovery| discovery.registry().starts_with(path))
    }

    /// Watches `folder`, which is a session's or lies in one, and the folders under it.
    pub fn add_runs(&mut self, folder: &Path) {
        loop {
            let known = self.run_folders.len();
            self.run_folders.extend(self.program.transcripts.run_folders(folder));
            if self.run_folders.len() == known {
                return;
            }
            self.watch_runs();
        }
    }

    pub fn remove_runs(&mut self, session: &SessionId) {
        let transcripts = self.program.transcripts.clone();
        self.remove_runs_where(|folder| transcripts.session_around(folder).as_ref() == Some(session));
    }

    /// Drops the watches of runs at and under `path`, and says if there were any.
    pub fn forget(&mut self, path: &Path) -> bool {
        self.remove_runs_where(|folder| folder.starts_with(path))
    }

    fn remove_runs_where(&mut self, is_unwanted: impl Fn(&Path) -> bool) -> bool {
        let had_any = self.run_folders.extract_if(.., |folder| is_unwanted(folder)).count() > 0;
        if had_any {
            self.watch_runs();
        }
        had_any
    }

    fn watch_runs(&self) {
        let mut paths = WatchedPaths::default();
        for folder in &self.run_folders {
            paths.note_folder(folder);
        }
        self.runs.set(paths);
    }
}
