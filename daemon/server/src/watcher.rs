//! File watches. None is recursive.

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use notify::RecommendedWatcher as Watcher;
use notify::{Config, Event, EventKindMask, RecursiveMode, Watcher as _};

/// An editor saves in several steps, and may empty or move the file first.
pub const SETTLE: Duration = Duration::from_millis(100);
/// For whatever the system refuses to watch.
pub const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// `hear` gets `None` when events were lost. Reading a file is no event.
pub fn new(hear: impl Fn(Option<Event>) + Send + 'static) -> notify::Result<Watcher> {
    for_kinds(EventKindMask::CORE, hear)
}

pub fn for_kinds(
    kinds: EventKindMask,
    hear: impl Fn(Option<Event>) + Send + 'static,
) -> notify::Result<Watcher> {
    let forward = move |event: notify::Result<Event>| hear(event.ok().filter(|event| !event.need_rescan()));
    Watcher::new(forward, Config::default().with_event_kinds(kinds))
}

/// Calls `wake` for each change in `folders` that `matters`, or may.
pub fn on<'a>(
    folders: impl IntoIterator<Item = &'a Path>,
    matters: impl Fn(&PathBuf) -> bool + Send + 'static,
    wake: impl Fn() + Send + 'static,
) -> notify::Result<Watcher> {
    let mut watcher = new(move |event| {
        if event.is_none_or(|event| event.paths.iter().any(&matters)) {
            wake();
        }
    })?;
    folders.into_iter().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;
    Ok(watcher)
}
