//! Becoming this user's one daemon, and knowing when that is over.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bullpen_base::watch::{Watch, WatchedPaths};
use bullpen_dbus::{BUS_SOCKET, Paths};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::sync::mpsc;

/// Clients hold the lock for an instant to see whether it is free, so one refusal proves nothing.
const LOCK_ATTEMPTS: u32 = 10;
const LOCK_RETRY: Duration = Duration::from_millis(10);
/// Each live session costs a descriptor, and the usual limit is 1,024.
const WANTED_DESCRIPTORS: u64 = 4096;

/// Holds the lock until the process ends.
pub struct Instance {
    _lock: File,
}

impl Instance {
    pub fn claim(paths: &Paths) -> Result<Self> {
        for folder in [&paths.state, &paths.runtime] {
            make_private(folder).with_context(|| format!("cannot set up {}", folder.display()))?;
        }
        let mut lock = lock(&paths.lock())?;
        // Only for the message about a hung daemon, so a full disk is no reason to give up.
        let _ = lock.set_len(0).and_then(|()| writeln!(lock, "{}", std::process::id()));
        let _ = fs::remove_file(paths.stop_mark());
        let limit = getrlimit(Resource::Nofile);
        if limit.current.is_some_and(|current| current < WANTED_DESCRIPTORS) {
            let current = Some(limit.maximum.map_or(WANTED_DESCRIPTORS, |most| most.min(WANTED_DESCRIPTORS)));
            setrlimit(Resource::Nofile, Rlimit { current, ..limit })?;
        }
        Ok(Self { _lock: lock })
    }
}

/// Resolves to the lock or the socket, once that has been deleted or moved, alone or with its folder. A
/// daemon that went on would write to files that nobody will read, or keep out one that can be reached.
pub fn eviction(paths: &Paths) -> impl Future<Output = PathBuf> + use<> {
    let inode = |path: &PathBuf| path.metadata().ok().map(|file| file.ino());
    let ours = [paths.lock(), paths.runtime_link().join(BUS_SOCKET)].map(|path| (inode(&path), path));
    let mut paths = WatchedPaths::default();
    for (_, path) in &ours {
        paths.note(path);
    }
    let (sender, mut removals) = mpsc::channel(1);
    // A watch that the system refuses is not made up for by polling, which would cost more than it is worth.
    let watch = Watch::for_removals().with_listener(move |_| _ = sender.try_send(()));
    watch.set(paths);
    async move {
        let _watch = watch;
        while removals.recv().await.is_some() {
            if let Some((_, lost)) = ours.iter().find(|(known, path)| inode(path) != *known) {
                return lost.clone();
            }
        }
        std::future::pending().await
    }
}

fn make_private(folder: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    fs::set_permissions(folder, Permissions::from_mode(0o700))
}

fn lock(path: &Path) -> Result<File> {
    let describe = || format!("cannot lock {}", path.display());
    let file = File::options().create(true).append(true).open(path).with_context(describe)?;
    for _ in 0..LOCK_ATTEMPTS {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => sleep(LOCK_RETRY),
            Err(TryLockError::Error(error)) => return Err(error).with_context(describe),
        }
    }
    bail!("the daemon is already running; `bullpen stop` ends it")
}
