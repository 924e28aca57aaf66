//! Keeps a file watch on the registry and on each project's folder of transcripts.
//!
//! Any of them may be missing, up to the configuration folder itself, so the nearest folder that
//! does exist is watched for its arrival. No watch is recursive: a history holds thousands of
//! folders of runs, and only those of live sessions say anything about the state.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use bullpen_claude::{ConfigDir, transcript};
use bullpen_core::SessionId;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::Input;
use crate::watcher;

pub struct Watch {
    claude: ConfigDir,
    inputs: Sender<Input>,
    watcher: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    projects: Vec<PathBuf>,
    complete: bool,
}

impl Watch {
    pub fn new(claude: ConfigDir, inputs: Sender<Input>) -> Self {
        Self { claude, inputs, watcher: None, watched: BTreeSet::new(), projects: Vec::new(), complete: true }
    }

    /// Whether every folder has its watch. If not, the caller has to poll.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    pub fn projects(&self) -> &[PathBuf] {
        &self.projects
    }

    /// Watches the folders that exist now. Each is watched before anything in it is looked for,
    /// so what appears meanwhile is either found or reported.
    pub fn refresh(&mut self) {
        let mut stale = self.watched.clone();
        stale.retain(|folder| self.session_of(folder).is_none());
        let mut failure = None;
        let mut add = |watch: &mut Self, folder: &Path| {
            stale.remove(folder);
            failure = watch.add(folder).err().or(failure.take());
        };

        let claude = self.claude.clone();
        let parent = claude.path().ancestors().find(|folder| folder.is_dir()).unwrap_or(claude.path());
        let mut way_down: Vec<&Path> =
            claude.path().ancestors().take_while(|folder| *folder != parent).collect();
        way_down.push(parent);
        for folder in way_down.into_iter().rev().chain([&*claude.registry(), &*claude.projects()]) {
            add(self, folder);
        }
        let projects = transcript::project_folders(&claude.projects());
        for project in &projects {
            add(self, project);
        }
        self.projects = projects;

        stale.iter().for_each(|folder| self.remove(folder));
        if let Some(error) = failure.as_ref().filter(|_| self.complete) {
            tracing::warn!("cannot watch Claude Code's files, so looking once a second instead: {error}");
        }
        self.complete = failure.is_none();
    }

    /// Watches `folder`, which is a session's or lies in one, and the folders under it.
    pub fn add_runs(&mut self, folder: &Path) {
        // A folder made just before its parent's watch began is only found by a second look.
        loop {
            let new: Vec<PathBuf> =
                transcript::run_folders(folder).filter(|found| !self.watched.contains(found)).collect();
            if new.is_empty() {
                return;
            }
            if new.iter().any(|found| self.add(found).is_err()) {
                return self.complete = false;
            }
        }
    }

    pub fn remove_runs(&mut self, session: &SessionId) {
        self.remove_where(|watch, folder| watch.session_of(folder).as_ref() == Some(session));
    }

    /// Drops the watches at and under `path`, and says if there were any.
    pub fn forget(&mut self, path: &Path) -> bool {
        let was_watched = self.watched.contains(path);
        if was_watched {
            self.remove_where(|_, folder| folder.starts_with(path));
        }
        was_watched
    }

    fn session_of(&self, folder: &Path) -> Option<SessionId> {
        transcript::session_around(&self.claude.projects(), folder).map(|(session, _)| session)
    }

    fn remove_where(&mut self, unwanted: impl Fn(&Self, &Path) -> bool) {
        let folders: Vec<PathBuf> =
            self.watched.iter().filter(|folder| unwanted(self, folder)).cloned().collect();
        folders.iter().for_each(|folder| self.remove(folder));
    }

    /// Drops the watches of folders that were made, moved or removed, and says if there were any.
    pub fn forget_changed_folders(&mut self, changed: &BTreeSet<PathBuf>) -> bool {
        let (registry, projects) = (self.claude.registry(), self.claude.projects());
        let is_folder = |path: &&PathBuf| {
            registry.starts_with(path) || projects.starts_with(path) || path.parent() == Some(&projects)
        };
        let folders: Vec<&PathBuf> = changed.iter().filter(is_folder).collect();
        self.remove_where(|_, watched| folders.iter().any(|folder| watched.starts_with(folder)));
        !folders.is_empty()
    }

    fn add(&mut self, folder: &Path) -> notify::Result<()> {
        if self.watched.contains(folder) || !folder.is_dir() {
            return Ok(());
        }
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            None => self.watcher.insert(forwarding_watcher(self.inputs.clone())?),
        };
        watcher.watch(folder, RecursiveMode::NonRecursive)?;
        self.watched.insert(folder.to_owned());
        Ok(())
    }

    fn remove(&mut self, folder: &Path) {
        self.watched.remove(folder);
        // It fails for a folder that is gone, whose watch went with it.
        let _ = self.watcher.as_mut().map(|watcher| watcher.unwatch(folder));
    }
}

fn forwarding_watcher(inputs: Sender<Input>) -> notify::Result<RecommendedWatcher> {
    watcher::new(move |event| match event {
        Some(event) => _ = event.paths.into_iter().try_for_each(|path| inputs.send(Input::Changed(path))),
        None => _ = inputs.send(Input::Rescan),
    })
}
