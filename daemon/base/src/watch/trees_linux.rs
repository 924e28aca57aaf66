//! Whether anything has changed in a tree of folders.
//!
//! The answer is exact at the moment of asking, since asking first reads all that the kernel has queued. A folder
//! costs the daemon a few bytes. A tree that is not wholly watched always counts as changed.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::Notify;

/// The user's editors and build tools draw on the same limit, so all trees together take only this share of it.
const SHARE_OF_LIMIT: usize = 4;

/// All watches share one inotify instance, which is made for the first.
#[derive(Clone, Default)]
pub struct Trees(Arc<OnceLock<Option<Arc<Shared>>>>);

pub struct TreeWatch {
    shared: Option<Arc<Shared>>,
    id: u32,
}

struct Shared {
    inotify: AsyncFd<OwnedFd>,
    most_folders: usize,
    state: Mutex<State>,
    news: Notify,
}

#[derive(Default)]
struct State {
    last_id: u32,
    trees: HashMap<u32, Tree>,
    /// The tree that each watched folder is in.
    owners: HashMap<i32, u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Tree {
    Unchanged,
    Changed,
    /// A folder or an ignore file has come or gone since the folders were given.
    LacksFolders,
    Unwatched,
}

impl Trees {
    pub fn watch(&self) -> TreeWatch {
        let shared = self.0.get_or_init(Shared::start).clone();
        let id = shared.as_ref().map_or(0, |shared| {
            let state = &mut *shared.state.lock();
            state.last_id += 1;
            state.trees.insert(state.last_id, Tree::LacksFolders);
            state.last_id
        });
        TreeWatch { shared, id }
    }
}

impl TreeWatch {
    /// Whether it is time for [`TreeWatch::set`].
    pub fn lacks_folders(&self) -> bool {
        self.change(|tree| tree) == Tree::LacksFolders
    }

    /// Watches each folder before it asks for the next, so a walk misses none that is made meanwhile. It blocks.
    pub fn set(&self, folders: impl Iterator<Item = PathBuf>) {
        let Some(shared) = &self.shared else { return };
        self.change(|_| Tree::Changed);
        let changes = WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::CLOSE_WRITE | WatchFlags::CREATE;
        let moves = WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::MOVE_SELF;
        for folder in folders {
            let mut state = shared.state.lock();
            let is_watched =
                match inotify::add_watch(&shared.inotify, &folder, changes | moves | WatchFlags::ONLYDIR) {
                    Ok(watch) => *state.owners.entry(watch).or_insert(self.id) == self.id,
                    Err(error) => matches!(error, Errno::NOENT | Errno::NOTDIR | Errno::ACCESS),
                };
            if !is_watched || state.owners.len() > shared.most_folders {
                drop(state);
                return self.give_up();
            }
        }
    }

    /// From now on the tree always counts as changed.
    pub fn give_up(&self) {
        let Some(shared) = &self.shared else { return };
        let mut state = shared.state.lock();
        state.trees.insert(self.id, Tree::Unwatched);
        for (watch, _) in state.owners.extract_if(|_, owner| *owner == self.id) {
            let _ = inotify::remove_watch(&shared.inotify, watch);
        }
    }

    /// Whether anything may have changed since the last call.
    pub fn take_change(&self) -> bool {
        self.change(|tree| if tree == Tree::Changed { Tree::Unchanged } else { tree }) != Tree::Unchanged
    }

    pub fn is_watching(&self) -> bool {
        self.change(|tree| tree) != Tree::Unwatched
    }

    /// Returns once [`TreeWatch::take_change`] would say yes. For a tree that is not watched it polls.
    pub async fn changed(&self) {
        while let Some(shared) = &self.shared {
            let news = shared.news.notified();
            match self.change(|tree| tree) {
                Tree::Unchanged => news.await,
                Tree::Changed | Tree::LacksFolders => return,
                Tree::Unwatched => break,
            }
        }
        tokio::time::sleep(super::POLL_INTERVAL).await;
    }

    /// Returns what it was before.
    fn change(&self, change: impl FnOnce(Tree) -> Tree) -> Tree {
        let Some(shared) = &self.shared else { return Tree::Unwatched };
        shared.read_events();
        let mut state = shared.state.lock();
        let before = state.trees[&self.id];
        state.trees.insert(self.id, change(before));
        before
    }
}

impl Drop for TreeWatch {
    fn drop(&mut self) {
        self.give_up();
        if let Some(shared) = &self.shared {
            shared.state.lock().trees.remove(&self.id);
        }
    }
}

impl Shared {
    fn start() -> Option<Arc<Self>> {
        let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let shared = Arc::new(Self {
            // SAFETY: an `OwnedFd` is one open descriptor for as long as it lives.
            inotify: unsafe { AsyncFd::register_with_interest(inotify, Interest::READABLE) }.ok()?,
            most_folders: limit.trim().parse::<usize>().ok()? / SHARE_OF_LIMIT,
            state: Mutex::default(),
            news: Notify::new(),
        });
        let reader = shared.clone();
        tokio::spawn(async move {
            while let Ok(mut ready) = reader.inotify.readable().await {
                ready.clear_ready();
                reader.read_events();
                // A build that writes all the time wakes the daemon only so often.
                tokio::time::sleep(super::SETTLE).await;
            }
        });
        Some(shared)
    }

    fn read_events(&self) {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut events = inotify::Reader::new(&self.inotify, &mut buffer);
        let State { trees, owners, .. } = &mut *self.state.lock();
        while let Ok(event) = events.next() {
            let (kinds, name) = (event.events(), event.file_name().map_or(&[][..], |name| name.to_bytes()));
            let moves = ReadFlags::CREATE | ReadFlags::MOVED_TO | ReadFlags::MOVED_FROM;
            let is_of_folders = (kinds.contains(ReadFlags::ISDIR) && kinds.intersects(moves))
                || kinds.intersects(ReadFlags::MOVE_SELF | ReadFlags::QUEUE_OVERFLOW)
                || matches!(name, b".gitignore" | b".gitmodules" | b".git");
            let owner = owners.get(&event.wd()).copied();
            if kinds.contains(ReadFlags::IGNORED) {
                owners.remove(&event.wd());
            }
            let is_hit = |id: u32| owner == Some(id) || kinds.contains(ReadFlags::QUEUE_OVERFLOW);
            for (_, tree) in trees.iter_mut().filter(|(id, _)| is_hit(**id)) {
                match tree {
                    Tree::Unchanged | Tree::Changed if is_of_folders => *tree = Tree::LacksFolders,
                    Tree::Unchanged => *tree = Tree::Changed,
                    Tree::Changed | Tree::LacksFolders | Tree::Unwatched => continue,
                }
                self.news.notify_waiters();
            }
        }
    }
}
