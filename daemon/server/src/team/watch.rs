//! Notices when a settings file is saved, however an editor does it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};

use crate::watcher::{self, POLL_INTERVAL, SETTLE, Watcher};

/// Calls `reread` whenever one of the `files` may have changed, for ever.
pub fn run(files: &[PathBuf], reread: impl Fn()) {
    let (changes, changed) = mpsc::channel();
    let mut was_polling = false;
    loop {
        // Made anew each time, since a folder or a link may have been replaced.
        let watcher = watch(files, changes.clone());
        reread();
        match &watcher {
            Ok(_) => drop(changed.recv()),
            Err(error) => {
                if !was_polling {
                    tracing::warn!("cannot watch the settings, so looking once a second instead: {error}");
                }
                std::thread::sleep(POLL_INTERVAL);
            }
        }
        was_polling = watcher.is_err();
        while changed.recv_timeout(SETTLE).is_ok() {}
    }
}

/// Watches the folder of each file, and that of its target if it is a link.
fn watch(files: &[PathBuf], changes: Sender<()>) -> notify::Result<Watcher> {
    let paths: Vec<PathBuf> =
        files.iter().flat_map(|file| [Some(file.clone()), file.canonicalize().ok()]).flatten().collect();
    let folders = paths.iter().filter_map(|path| path.ancestors().skip(1).find(|folder| folder.is_dir()));
    let ours = paths.clone();
    let leads_to_ours = move |changed: &PathBuf| ours.iter().any(|path| path.starts_with(changed));
    watcher::on(BTreeSet::from_iter(folders), leads_to_ours, move || _ = changes.send(()))
}
