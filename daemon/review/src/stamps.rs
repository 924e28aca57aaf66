//! Whether any of a few files has changed, without reading them.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bullpen_base::task::off_thread;
use bullpen_dbus::Error;

/// The clock that stamps files is up to a tick behind.
pub const TICK_USEC: u64 = 10_000;

#[derive(Clone, Default, PartialEq)]
pub struct Stamps(Vec<Option<(u64, u64, u64)>>);

impl Stamps {
    pub async fn of(files: Vec<PathBuf>) -> Result<Self, Error> {
        let stamp = |file: &PathBuf| {
            let metadata = file.metadata().ok()?;
            Some((metadata.ino(), metadata.len(), changed_usec(file)?))
        };
        off_thread(move || Self(files.iter().map(stamp).collect())).await
    }
}

/// Unlike the time of writing, a move sets it too, and no program can set it back.
pub fn changed_usec(file: &Path) -> Option<u64> {
    let metadata = file.symlink_metadata().ok()?;
    u64::try_from(metadata.ctime() * 1_000_000 + metadata.ctime_nsec() / 1000).ok()
}
