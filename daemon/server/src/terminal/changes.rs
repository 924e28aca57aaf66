//! What has changed in a terminal's folder since it started. Nothing is watched unless somebody asks.
//!
//! The file `baseline` has each file's time and length from before the start. At the end the file
//! `changes` takes its place.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{fs, io};

use bullpen_base::task::off_thread;
use bullpen_base::watch::{Watch, WatchedPaths};
use bullpen_dbus::{Error, FolderChange, FolderChangeKind, Terminal};
use bullpen_keeper::Folder;
use tokio::time::sleep;

use super::handle::Handle;

const MOST_ENTRIES: usize = 20_000;
const MOST_CHANGES: usize = 500;

/// The least time between two scans.
const PAUSE: Duration = Duration::from_millis(100);

/// The time in microseconds, and the length.
type Files = BTreeMap<String, (u64, u64)>;

pub fn note_baseline(folder: &Folder, terminal: &Terminal) -> io::Result<()> {
    fs::write(folder.0.join("baseline"), serde_json::to_vec(&scan(&terminal.cwd, |_| ()))?)
}

pub fn freeze(folder: &Folder, terminal: &Terminal) {
    let changes = serde_json::to_vec(&changes(folder, terminal, |_| ())).unwrap_or_default();
    let _ = fs::write(folder.0.join("changes"), changes)
        .and_then(|()| fs::remove_file(folder.0.join("baseline")));
}

impl Handle {
    /// Waits until their digest is not `known`, or the terminal has ended. The latest come first.
    pub async fn folder_changes(&self, known: u64) -> Result<(Vec<FolderChange>, u64), Error> {
        let watch = Arc::new(Watch::default());
        loop {
            let (folder, terminal, own_watch) = (self.folder.clone(), self.terminal(), watch.clone());
            let (is_running, started) = (terminal.is_running(), Instant::now());
            let changes = off_thread(move || {
                let mut paths = WatchedPaths::default();
                let changes = changes(&folder, &terminal, |path| paths.note_folder(path));
                if known != 0 && own_watch.set(paths) {
                    own_watch.wake();
                }
                changes
            })
            .await?;
            let mut hasher = DefaultHasher::new();
            changes
                .iter()
                .for_each(|change| (&change.path, &change.kind, change.time_usec).hash(&mut hasher));
            let digest = hasher.finish() | 1;
            if digest != known || !is_running {
                return Ok((changes, digest));
            }
            // A large folder that never rests gets a tenth of a core at most.
            let pause = PAUSE.max(started.elapsed() * 10);
            tokio::select! {
                () = watch.changed() => {}
                () = self.ended() => {}
            }
            sleep(pause).await;
        }
    }
}

fn changes(folder: &Folder, terminal: &Terminal, on_folder: impl FnMut(&Path)) -> Vec<FolderChange> {
    let Some(before) = load::<Files>(folder, "baseline") else {
        return load(folder, "changes").unwrap_or_default();
    };
    let (now, root) = (scan(&terminal.cwd, on_folder), Path::new(&terminal.cwd));
    let change = |name: &str, kind: FolderChangeKind, time_usec| FolderChange {
        path: root.join(name).display().to_string(),
        kind,
        time_usec,
    };
    // A scan that was cut short may have missed a file that was there all along.
    let is_new = |name: &str| status_time(&root.join(name)).is_some_and(|time| time >= terminal.started_usec);
    let written = now.iter().filter_map(|(name, file)| match before.get(name) {
        Some(old) => (old != file).then(|| change(name, FolderChangeKind::Changed, file.0)),
        None => is_new(name).then(|| change(name, FolderChangeKind::Created, file.0)),
    });
    let gone =
        before.keys().filter(|name| !now.contains_key(*name) && root.join(name).symlink_metadata().is_err());
    let mut changes: Vec<_> =
        written.chain(gone.map(|name| change(name, FolderChangeKind::Deleted, 0))).collect();
    changes.sort_by_key(|change| std::cmp::Reverse(change.time_usec));
    changes.truncate(MOST_CHANGES);
    changes
}

/// Rounded up to a second. Unlike the time of writing, a move or an unpacked archive sets it too.
fn status_time(path: &Path) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;
    u64::try_from(path.symlink_metadata().ok()?.ctime() + 1).ok()?.checked_mul(1_000_000)
}

/// Leaves out hidden folders, and what Git ignores.
fn scan(root: &str, mut on_folder: impl FnMut(&Path)) -> Files {
    let is_folder = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
    let walk = |depth| {
        let mut builder = ignore::WalkBuilder::new(root);
        builder.hidden(false).same_file_system(true).max_depth(depth);
        builder.filter_entry(move |entry| {
            !(is_folder(entry) && entry.file_name().as_encoded_bytes().starts_with(b"."))
        });
        builder.build().flatten()
    };
    let mut files = Files::new();
    // The top comes first, so that the limit cuts off only what is deep.
    for entry in walk(Some(1)).chain(walk(None)).take(MOST_ENTRIES) {
        if is_folder(&entry) {
            on_folder(entry.path());
        } else if let (Ok(file), Some(name)) =
            (entry.metadata(), entry.path().strip_prefix(root).ok().and_then(Path::to_str))
        {
            let time = file
                .modified()
                .ok()
                .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
                .unwrap_or_default();
            files.insert(name.to_owned(), (time.as_micros() as u64, file.len()));
        }
    }
    files
}

fn load<T: serde::de::DeserializeOwned>(folder: &Folder, name: &str) -> Option<T> {
    serde_json::from_slice(&fs::read(folder.0.join(name)).ok()?).ok()
}
