//! The one way to watch files.
//!
//! A [`Watch`] is given paths, which need not exist, and tells when any of them may have changed. No watch is
//! recursive. After a change its owner gives it the paths again, since a folder may have come or gone.
//!
//! A [`TreeWatch`] is for the thousands of folders of a working tree, and tells only whether all is as it was.

mod paths;
#[cfg_attr(target_os = "linux", path = "trees_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "trees_other.rs")]
mod trees;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

pub use self::paths::WatchedPaths;
pub use self::trees::{TreeWatch, Trees};

/// An editor saves in several steps, and may empty or move the file first.
const SETTLE: Duration = Duration::from_millis(100);
/// Files that never rest are reported after this many waits for them to settle.
const MOST_SETTLES: u32 = 5;
/// For whatever the system refuses to watch.
pub const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// It gets the path that has changed, or `None` if any path may have.
type Listener = Arc<dyn Fn(Option<&Path>) + Send + Sync>;

/// Dropping a watch ends it.
pub struct Watch {
    id: u64,
    shared: Arc<Shared>,
    listener: Listener,
    changes: Arc<Notify>,
    is_complete: AtomicBool,
}

/// What a watch shares with its siblings.
struct Shared {
    kinds: EventKindMask,
    interests: Arc<Mutex<Interests>>,
    /// The system's watcher, with the folders that it has. There is none while nothing is watched.
    system: Mutex<Option<(RecommendedWatcher, BTreeSet<PathBuf>)>>,
}

/// The watcher's own thread uses this. That thread also adds each folder, so this is never held meanwhile.
#[derive(Default)]
struct Interests {
    by_watch: HashMap<u64, Interest>,
    /// These folders were removed or moved, and the system's watches went with them.
    lost: BTreeSet<PathBuf>,
}

struct Interest {
    paths: WatchedPaths,
    folders: BTreeSet<PathBuf>,
    listener: Listener,
}

impl Default for Watch {
    /// Reading a file is no change.
    fn default() -> Self {
        Self::for_kinds(EventKindMask::CORE)
    }
}

impl Watch {
    /// Hears only of a path that is removed or renamed, so that writes beside it wake nothing.
    pub fn for_removals() -> Self {
        Self::for_kinds(EventKindMask::REMOVE | EventKindMask::MODIFY_NAME)
    }

    fn for_kinds(kinds: EventKindMask) -> Self {
        Self::sharing(Arc::new(Shared { kinds, interests: Arc::default(), system: Mutex::default() }))
    }

    /// Another watch on the same watcher of the system's. A user has only some hundred for all programs.
    pub fn sibling(&self) -> Self {
        Self::sharing(self.shared.clone())
    }

    fn sharing(shared: Arc<Shared>) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let changes = Arc::new(Notify::new());
        let to_wake = changes.clone();
        let listener = Arc::new(move |_: Option<&Path>| to_wake.notify_one());
        Self { id: COUNT.fetch_add(1, Relaxed), shared, listener, changes, is_complete: true.into() }
    }

    /// For an owner that needs each path at once, in place of [`Watch::changed`].
    pub fn with_listener(mut self, listener: impl Fn(Option<&Path>) + Send + Sync + 'static) -> Self {
        self.listener = Arc::new(listener);
        self
    }

    /// Replaces the paths. Returns whether a change from before this call may have gone unheard, in which case
    /// the caller looks at the files again. It blocks.
    pub fn set(&self, paths: WatchedPaths) -> bool {
        let is_known = |known: &Interest| known.paths == paths;
        let mut may_have_missed = !self.shared.interests.lock().by_watch.get(&self.id).is_some_and(is_known);
        // A folder may come or go just before its watch begins, and only another look finds that.
        while self.watch_folders_of(&paths) {
            may_have_missed = true;
        }
        may_have_missed
    }

    /// Returns whether any folder was not watched before.
    fn watch_folders_of(&self, paths: &WatchedPaths) -> bool {
        let mut system = self.shared.system.lock();
        let (paths, folders) = (paths.clone(), paths.folders());
        let mut interests = self.shared.interests.lock();
        interests.by_watch.remove(&self.id);
        if !folders.is_empty() {
            interests.by_watch.insert(self.id, Interest { paths, folders, listener: self.listener.clone() });
        }
        let wanted = BTreeSet::from_iter(interests.by_watch.values().flat_map(|one| &one.folders).cloned());
        let lost = std::mem::take(&mut interests.lost);
        drop(interests);

        let mut added = BTreeSet::new();
        let outcome = self.shared.follow(&mut system, &wanted, &lost, &mut added);
        self.is_complete.store(outcome.is_ok(), Relaxed);
        if let Err(error) = outcome {
            // The system's limit is one for all watches, so one warning is enough.
            static WARNING: Once = Once::new();
            WARNING.call_once(|| {
                tracing::warn!("cannot watch some files, so looking once a second instead: {error}")
            });
        }

        let mut has_new_folders = false;
        for (id, interest) in &self.shared.interests.lock().by_watch {
            if interest.folders.is_disjoint(&added) {
                continue;
            }
            if *id == self.id {
                has_new_folders = true;
            } else {
                // The sibling has been deaf in that folder until now.
                (interest.listener)(None);
            }
        }
        has_new_folders
    }

    /// Whether the system watches every folder. If it does not, the owner has to poll.
    pub fn is_complete(&self) -> bool {
        self.is_complete.load(Relaxed)
    }

    /// Makes [`Watch::changed`] return, as a change would.
    pub fn wake(&self) {
        self.changes.notify_one();
    }

    /// Returns once a path may have changed, and the changes have settled. An incomplete watch polls.
    pub async fn changed(&self) {
        if self.is_complete() {
            self.changes.notified().await;
        } else {
            sleep(POLL_INTERVAL).await;
        }
        for _ in 0..MOST_SETTLES {
            if timeout(SETTLE, self.changes.notified()).await.is_err() {
                break;
            }
        }
    }
}

impl Drop for Watch {
    /// The system's watches go at a sibling's next [`Watch::set`], or with the last sibling.
    fn drop(&mut self) {
        self.shared.interests.lock().by_watch.remove(&self.id);
    }
}

impl Shared {
    /// Brings the system's watches in line with `wanted`, and notes the folders that this has `added`, or that
    /// went before it could.
    fn follow(
        &self,
        system: &mut Option<(RecommendedWatcher, BTreeSet<PathBuf>)>,
        wanted: &BTreeSet<PathBuf>,
        lost: &BTreeSet<PathBuf>,
        added: &mut BTreeSet<PathBuf>,
    ) -> notify::Result<()> {
        if wanted.is_empty() {
            *system = None;
            return Ok(());
        }
        let (watcher, watched) = match system {
            Some(running) => running,
            None => system.insert((self.start()?, BTreeSet::new())),
        };
        let is_over =
            |folder: &PathBuf| !wanted.contains(folder) || folder.ancestors().any(|one| lost.contains(one));
        for folder in watched.extract_if(.., is_over) {
            // This fails for a folder that is gone.
            let _ = watcher.unwatch(&folder);
        }
        let mut outcome = Ok(());
        for folder in wanted - watched {
            match watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => {
                    watched.insert(folder.clone());
                    added.insert(folder);
                }
                Err(error) if folder.is_dir() => outcome = Err(error),
                Err(_) => drop(added.insert(folder)),
            }
        }
        outcome
    }

    fn start(&self) -> notify::Result<RecommendedWatcher> {
        let interests = self.interests.clone();
        let hear = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => interests.lock().hear(&event),
            _ => interests.lock().note_lost_events(),
        };
        RecommendedWatcher::new(hear, Config::default().with_event_kinds(self.kinds))
    }
}

impl Interests {
    fn hear(&mut self, event: &Event) {
        let is_removal = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        for path in &event.paths {
            for interest in self.by_watch.values() {
                if is_removal && interest.folders.contains(path) {
                    self.lost.insert(path.clone());
                }
                if interest.paths.is_touched_by(path) {
                    (interest.listener)(Some(path));
                }
            }
        }
    }

    fn note_lost_events(&mut self) {
        for interest in self.by_watch.values() {
            self.lost.extend(interest.folders.iter().cloned());
            (interest.listener)(None);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    async fn expect_change(watch: &Watch) {
        timeout(Duration::from_mins(1), watch.changed()).await.expect("the change was not heard");
    }

    #[tokio::test]
    async fn a_file_is_heard_through_the_making_and_the_replacing_of_its_folder() {
        let top = tempfile::tempdir().unwrap();
        let folder = top.path().join("a/b");
        let mut paths = WatchedPaths::under(top.path());
        paths.note(&folder.join("file"));
        let first = Watch::default();
        let watch = first.sibling();
        first.set(paths.clone());
        drop(first);

        for _ in 0..2 {
            watch.set(paths.clone());
            fs::create_dir_all(&folder).unwrap();
            expect_change(&watch).await;
            assert!(watch.set(paths.clone()), "the new folders were not watched before");
            assert!(!watch.set(paths.clone()));
            fs::write(folder.join("file"), "text").unwrap();
            expect_change(&watch).await;
            fs::remove_dir_all(top.path().join("a")).unwrap();
            expect_change(&watch).await;
        }
    }

    #[tokio::test]
    async fn a_folder_that_goes_while_its_watch_begins_leaves_the_one_above_watched() {
        let top = tempfile::tempdir().unwrap();
        let folder = top.path().join("a/b/c/d/e/f");
        let mut paths = WatchedPaths::default();
        paths.note_folder(&folder);
        for round in 0..200 {
            fs::create_dir_all(&folder).unwrap();
            let watch = Watch::default();
            std::thread::scope(|scope| {
                scope.spawn(|| fs::remove_dir_all(top.path().join("a")).unwrap());
                std::thread::sleep(Duration::from_micros(round));
                watch.set(paths.clone());
            });
            // The removal is heard, or else this is.
            fs::create_dir(top.path().join("a")).unwrap();
            let heard = timeout(Duration::from_secs(20), watch.changes.notified()).await;
            assert!(heard.is_ok() || !watch.is_complete(), "the watch is deaf in round {round}");
        }
    }
}
