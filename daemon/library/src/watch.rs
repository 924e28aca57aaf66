//! Waiting for a change, however it is made.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bullpen_base::watch::{Watch, WatchedPaths};
use bullpen_claude::library::{self, Kind, settings};
use bullpen_dbus::Error;

use super::Library;
use super::documents::files_in;

impl Library {
    pub async fn await_change(&self, folder: Option<PathBuf>, known: u64) -> Result<u64, Error> {
        let mut progress = self.progress.subscribe();
        let watch = Arc::new(Watch::default());
        loop {
            let runs = *progress.borrow_and_update();
            let (folder, own_watch) = (folder.clone(), watch.clone());
            let look = self.blocking(move |library| {
                // The watch comes before the digest, so that no change falls between them.
                own_watch.set(to_watch(&library.watched(folder.as_deref())));
                Ok(digest(&library.watched(folder.as_deref()), runs))
            });
            let digest = look.await?;
            if digest != known {
                return Ok(digest);
            }
            tokio::select! {
                () = watch.changed() => {}
                _ = progress.changed() => {}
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

fn to_watch(paths: &[PathBuf]) -> WatchedPaths {
    let mut watched = WatchedPaths::default();
    for path in paths {
        if path.is_dir() { watched.note_folder(path) } else { watched.note(path) }
    }
    watched
}
