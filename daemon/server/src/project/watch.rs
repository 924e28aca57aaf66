//! One file watcher for all projects, since a user has only some hundred for all programs.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::trail::Trail;
use crate::watcher;

struct Interest {
    trail: Trail,
    folders: BTreeSet<PathBuf>,
    stir: Arc<Notify>,
}

/// What the watcher's own thread uses. That thread also sets each watch, so this is never held meanwhile.
#[derive(Default)]
struct Interests {
    by_root: HashMap<PathBuf, Interest>,
    /// They were removed or moved, and their watches with them.
    lost: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub struct Watches {
    interests: Arc<Mutex<Interests>>,
    /// With the folders that it watches. There is none while nothing is.
    watcher: Mutex<Option<(RecommendedWatcher, BTreeSet<PathBuf>)>>,
}

impl Watches {
    /// Replaces what is watched for one project. Whichever may have missed a change before now is stirred.
    pub fn set(&self, root: &Path, trail: Trail, stir: &Arc<Notify>) -> notify::Result<()> {
        let (mut slot, folders) = (self.watcher.lock(), trail.folders(root));
        let (wanted, lost) = {
            let mut all = self.interests.lock();
            if all.by_root.remove(root).is_none_or(|before| before.trail != trail) {
                stir.notify_one();
            }
            if !folders.is_empty() {
                all.by_root.insert(root.to_owned(), Interest { trail, folders, stir: stir.clone() });
            }
            let wanted = BTreeSet::from_iter(all.by_root.values().flat_map(|one| &one.folders).cloned());
            (wanted, std::mem::take(&mut all.lost))
        };
        if wanted.is_empty() {
            *slot = None;
            return Ok(());
        }
        let (watcher, watched) = match &mut *slot {
            Some(running) => running,
            None => slot.insert((self.start()?, BTreeSet::new())),
        };
        let is_over =
            |folder: &PathBuf| !wanted.contains(folder) || folder.ancestors().any(|one| lost.contains(one));
        // It fails for a folder that is gone.
        watched.extract_if(.., is_over).for_each(|folder| drop(watcher.unwatch(&folder)));
        let (mut outcome, mut added) = (Ok(()), BTreeSet::new());
        for folder in &wanted - watched {
            match watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => drop(added.insert(folder)),
                Err(error) if folder.is_dir() => outcome = Err(error),
                Err(_) => {}
            }
        }
        let all = self.interests.lock();
        let blind = all.by_root.values().filter(|one| !one.folders.is_disjoint(&added));
        blind.for_each(|one| one.stir.notify_one());
        watched.append(&mut added);
        outcome
    }

    fn start(&self) -> notify::Result<RecommendedWatcher> {
        let interests = self.interests.clone();
        let hear = move |event: Option<Event>| {
            let Interests { by_root, lost } = &mut *interests.lock();
            for Interest { trail, folders, stir } in by_root.values() {
                let Some(Event { kind, paths, .. }) = &event else {
                    lost.extend(folders.iter().cloned());
                    stir.notify_one();
                    continue;
                };
                if matches!(kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                    lost.extend(paths.iter().filter(|path| folders.contains(*path)).cloned());
                }
                if paths.iter().any(|path| trail.is_touched_by(path)) {
                    stir.notify_one();
                }
            }
        };
        watcher::new(hear)
    }
}
