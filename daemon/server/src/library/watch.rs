//! Waiting for a change, however it is made.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bullpen_claude::library::{self, Kind, settings};
use bullpen_dbus::Error;
use tokio::sync::mpsc;

use super::Library;
use super::documents::files_in;
use crate::watcher::{self, POLL_INTERVAL, SETTLE, Watcher};

impl Library {
    pub async fn await_change(&self, folder: Option<PathBuf>, known: u64) -> Result<u64, Error> {
        let mut progress = self.progress.subscribe();
        loop {
            let ((changes, mut changed), folder, runs) =
                (mpsc::channel(1), folder.clone(), *progress.borrow_and_update());
            let look = self.blocking(move |library| {
                // Before the digest, so that nothing falls between them.
                let watcher = watch(&library.watched(folder.as_deref()), changes);
                Ok((watcher, digest(&library.watched(folder.as_deref()), runs)))
            });
            let (watcher, digest) = look.await?;
            if digest != known {
                return Ok(digest);
            }
            tokio::select! {
                Some(()) = changed.recv() => tokio::time::sleep(SETTLE).await,
                _ = progress.changed() => {}
                () = tokio::time::sleep(POLL_INTERVAL), if watcher.is_err() => {}
            }
        }
    }

    /// The files, and every folder in which a new one could appear.
    fn watched(&self, folder: Option<&Path>) -> Vec<PathBuf> {
        let (roots, mut paths) = (
            library::roots(&self.claude, folder),
            vec![self.claude.path().join("plugins/installed_plugins.json")],
        );
        for root in &roots {
            paths.extend(settings::FILES.map(|name| root.folder.join(name)));
            for top in Kind::ALL.map(|kind| root.folder.join(kind.folder())) {
                let mut walk = ignore::WalkBuilder::new(&top);
                walk.standard_filters(false).follow_links(true).filter_entry(|entry| {
                    entry.file_type().is_some_and(|kind| kind.is_dir())
                        && ![".git", "node_modules"].iter().any(|name| entry.file_name() == *name)
                });
                paths.extend(
                    walk.sort_by_file_name(Ord::cmp)
                        .build()
                        .flatten()
                        .map(ignore::DirEntry::into_path)
                        .chain([top]),
                );
            }
        }
        let whole = |path: PathBuf| {
            if path.ends_with(library::SKILL_FILE) {
                files_in(path.parent().unwrap_or(&path))
            } else {
                vec![path]
            }
        };
        paths.extend(library::find(&roots, &Kind::ALL).into_iter().flat_map(|found| whole(found.path)));
        paths
    }
}

fn digest(paths: &[PathBuf], runs: u64) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (path, file) in
        paths.iter().filter_map(|path| Some((path, path.metadata().ok().filter(|file| file.is_file())?)))
    {
        (path, file.ino(), file.len(), file.ctime(), file.ctime_nsec()).hash(&mut hasher);
    }
    (runs, std::process::id()).hash(&mut hasher);
    hasher.finish()
}

/// Each folder, and the nearest one above each other path and above the target of each link.
fn watch(paths: &[PathBuf], changes: mpsc::Sender<()>) -> notify::Result<Watcher> {
    let targets = Vec::from_iter(
        paths.iter().filter(|path| path.is_symlink()).filter_map(|path| path.canonicalize().ok()),
    );
    let folders = BTreeSet::from_iter(
        paths.iter().chain(&targets).filter_map(|path| path.ancestors().find(|folder| folder.is_dir())),
    );
    let all = BTreeSet::from_iter(paths.iter().cloned().chain(targets.clone()));
    // Claude Code's own folder and a project's change all the time.
    let matters = move |changed: &PathBuf| {
        all.range(changed.clone()..).next().is_some_and(|path| path.starts_with(changed))
            || changed.parent().is_some_and(|folder| all.contains(folder))
    };
    watcher::on(folders, matters, move || _ = changes.try_send(()))
}
