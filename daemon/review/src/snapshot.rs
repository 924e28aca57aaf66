//! Takes what `git add --all` would add in a working tree, with no write and no lock in its repository.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bullpen_base::git::{Git, REFTABLE_LIST};
use bullpen_base::id::id_of;
use bullpen_base::repository::Layout;
use bullpen_base::task::{failed, off_thread};
use bullpen_base::watch::{TreeWatch, Trees};
use bullpen_dbus::Error;

use crate::stamps::{Stamps, TICK_USEC};
use crate::store::{Id, Store, fields, joined, path_of};

const MOST_FILE_BYTES: u64 = 32 << 20;
/// Of all the untracked files together. Past either, the largest folders are left out.
const MOST_NEW_FILES: usize = 10_000;
const MOST_NEW_BYTES: u64 = 256 << 20;

#[derive(Clone, Default)]
pub struct Snapshot {
    pub tree: Id,
    /// It is `None` on an unborn branch.
    pub head: Option<Id>,
    /// It is empty for a detached head.
    pub branch: String,
    /// What is too large, cannot be read, or is a repository of its own.
    pub left_out: Vec<PathBuf>,
    /// The files with a conflict that is not resolved yet.
    pub unmerged: Vec<PathBuf>,
}

/// It runs no git while nothing has changed.
pub struct Camera {
    pub watch: Arc<TreeWatch>,
    /// Our copy of the index, in which git keeps what it has learnt of the files.
    index: PathBuf,
    index_stamps: Stamps,
    stamps: Stamps,
    branch: String,
}

#[derive(Default)]
struct Status {
    head: Option<Id>,
    branch: String,
    changed: Vec<PathBuf>,
    deleted: Vec<PathBuf>,
    unmerged: Vec<PathBuf>,
    /// Files, and folders in which nothing is tracked.
    untracked: Vec<PathBuf>,
    ignored: HashSet<PathBuf>,
}

impl Camera {
    pub fn new(store: &Store, layout: &Layout, trees: &Trees) -> Self {
        let index = store.folder.join(format!("scratch/index-{}", id_of(layout.top.as_os_str().as_bytes())));
        let (index_stamps, stamps, branch) = Default::default();
        Self { watch: Arc::new(trees.watch()), index, index_stamps, stamps, branch }
    }

    /// It is `None` if all is as it was at the last one.
    pub async fn take(&mut self, store: &Store, layout: &Layout) -> Result<Option<Snapshot>, Error> {
        let mut files = head_files(layout, &self.branch);
        files.extend([layout.own.join("index"), layout.common.join("info/exclude")]);
        let stamps = Stamps::of(files).await?;
        if !self.watch.take_change() && stamps == self.stamps {
            return Ok(None);
        }
        // After a failure or a cancellation, the next call looks again.
        self.stamps = Stamps::default();
        let snapshot = self.develop(store, layout).await?;
        self.stamps = stamps;
        self.branch.clone_from(&snapshot.branch);
        Ok(Some(snapshot))
    }

    async fn develop(&mut self, store: &Store, layout: &Layout) -> Result<Snapshot, Error> {
        let git = self.git_with_index(store, layout).await?;
        if self.watch.lacks_folders() {
            let Status { ignored, .. } = self.status(&git, "--ignored=matching").await?;
            let (watch, top) = (self.watch.clone(), layout.top.clone());
            off_thread(move || watch_folders(&watch, &top, &ignored)).await?;
            self.watch.take_change();
        }
        let Status { head, branch, mut changed, deleted, unmerged, mut untracked, .. } =
            self.status(&git, "--ignored=no").await?;
        changed.extend(unmerged.iter().cloned());
        // Git's status leaves out a folder that has taken a tracked file's name.
        let (top, gone) = (layout.top.clone(), deleted.clone());
        let is_folder =
            move |path: &PathBuf| top.join(path).symlink_metadata().is_ok_and(|file| file.is_dir());
        let folders = off_thread(move || Vec::from_iter(gone.into_iter().filter(is_folder))).await?;
        for folder in folders {
            if !untracked.contains(&folder) {
                untracked.push(folder.join(""));
            }
        }
        let mut new = untracked.clone();
        if untracked.iter().any(|path| path.as_os_str().as_bytes().ends_with(b"/")) {
            let listed = git.run(&["ls-files", "-z", "--others", "--exclude-standard"], b"").await?;
            new = fields(&listed).map(path_of).collect();
        }
        let (scratch, folder) = store.scratch(&layout.top)?;
        let (top, index, copy) = (layout.top.clone(), self.index.clone(), folder.path().join("index"));
        let (added, left_out) = off_thread(move || {
            copy_index(&index, &copy).map(|()| within_limits(&top, changed, &untracked, new))
        })
        .await?
        .map_err(failed)?;
        for (how, paths) in [("--force-remove", deleted), ("--remove", added)] {
            if !paths.is_empty() {
                scratch
                    .run(&["update-index", "--add", "--replace", how, "-z", "--stdin"], &joined(&paths))
                    .await?;
            }
        }
        Ok(Snapshot {
            tree: scratch.text(&["write-tree", "--missing-ok"]).await?,
            head,
            branch,
            left_out,
            unmerged,
        })
    }

    /// Git trusts what it knows of each folder that is older than the index, by whole seconds. It writes the index
    /// at its end, so a file that was made while it ran would otherwise never be seen.
    async fn status(&self, git: &Git, ignored: &str) -> Result<Status, Error> {
        let (began, index) = (SystemTime::now() - Duration::from_micros(TICK_USEC), self.index.clone());
        let status = status(git, ignored).await;
        let backdate = move || {
            let file = File::open(index)?;
            file.set_modified(file.metadata()?.modified()?.min(began))
        };
        // An unborn branch may have no index.
        let _ = off_thread(backdate).await?;
        status
    }

    async fn git_with_index(&mut self, store: &Store, layout: &Layout) -> Result<Git, Error> {
        let (original, copy) = (layout.own.join("index"), self.index.clone());
        let stamps = Stamps::of(vec![original.clone()]).await?;
        if stamps != self.index_stamps {
            off_thread(move || copy_index(&original, &copy)).await?.map_err(failed)?;
            self.index_stamps = stamps;
        }
        let mut git = store.git.at(&layout.top);
        git.set_variable("GIT_INDEX_FILE", &self.index);
        git.set_variable("GIT_OPTIONAL_LOCKS", "1");
        git.configure("core.untrackedCache", "true");
        git.configure("status.showUntrackedFiles", "normal");
        Ok(git)
    }
}

impl Drop for Camera {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.index);
    }
}

/// One of these changes whenever `HEAD` comes to name another commit.
pub fn head_files(layout: &Layout, branch: &str) -> Vec<PathBuf> {
    let Layout { own, common, .. } = layout;
    let mut files = vec![
        own.join("HEAD"),
        own.join(REFTABLE_LIST),
        common.join("packed-refs"),
        common.join(REFTABLE_LIST),
    ];
    files.extend((!branch.is_empty()).then(|| common.join("refs/heads").join(branch)));
    files
}

/// With its time, by which git knows the files that may have changed since. An unborn branch may have no index.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let _ = fs::remove_file(to);
    let mut original = match File::open(from) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        original => original?,
    };
    let mut copy = File::create(to)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}

async fn status(git: &Git, ignored: &str) -> Result<Status, Error> {
    let arguments = [
        "status",
        "--porcelain=v2",
        "-z",
        "--branch",
        "--no-ahead-behind",
        "--no-renames",
        "--ignore-submodules=dirty",
        ignored,
    ];
    let (printed, mut status) = (git.run(&arguments, b"").await?, Status::default());
    for line in fields(&printed) {
        let after = |words: usize| line.splitn(words + 1, |byte| *byte == b' ').last().unwrap_or_default();
        let value = || String::from_utf8_lossy(after(2)).into_owned();
        match line {
            _ if line.starts_with(b"# branch.oid ") => {
                status.head = Some(value()).filter(|id| id != "(initial)")
            }
            _ if line.starts_with(b"# branch.head ") && after(2) != b"(detached)" => status.branch = value(),
            [b'1', _, _, b'.', ..] => {}
            [b'1', _, _, b'D', ..] => status.deleted.push(path_of(after(8))),
            [b'1', ..] => status.changed.push(path_of(after(8))),
            [b'u', ..] => status.unmerged.push(path_of(after(10))),
            [b'?', ..] => status.untracked.push(path_of(after(1))),
            [b'!', ..] => drop(status.ignored.insert(path_of(after(1)))),
            _ => {}
        }
    }
    Ok(status)
}

fn watch_folders(watch: &TreeWatch, top: &Path, ignored: &HashSet<PathBuf>) {
    // A commit in a submodule changes no file of this tree.
    if top.join(".gitmodules").exists() {
        return watch.give_up();
    }
    let mut folders = vec![top.to_owned()];
    let mut watched: Option<PathBuf> = None;
    // A folder is listed only once it is watched.
    watch.set(std::iter::from_fn(|| {
        for entry in watched.take().into_iter().flat_map(fs::read_dir).flatten().flatten() {
            let folder = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir())
                && entry.file_name() != ".git"
                && !folder.strip_prefix(top).is_ok_and(|inner| ignored.contains(inner))
                && !folder.join(".git").exists()
            {
                folders.push(folder);
            }
        }
        watched = folders.pop();
        watched.clone()
    }));
}

/// Returns the files to add, and what is left out. Each of `new` is in one of `groups`, or is one.
fn within_limits(
    top: &Path,
    changed: Vec<PathBuf>,
    groups: &[PathBuf],
    mut new: Vec<PathBuf>,
) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let size = |path: &Path| match top.join(path).symlink_metadata() {
        Ok(file) if file.is_file() => {
            (file.len() <= MOST_FILE_BYTES && File::open(top.join(path)).is_ok()).then_some(file.len())
        }
        _ => Some(0),
    };
    let (mut added, mut left_out): (Vec<_>, Vec<_>) =
        changed.into_iter().partition(|path| size(path).is_some());
    let repositories = new.extract_if(.., |path| path.as_os_str().as_bytes().ends_with(b"/"));
    // A linked worktree has snapshots of its own.
    left_out.extend(repositories.filter(|path| top.join(path).join(".git").is_dir()));
    new.sort();
    let members = |group: &PathBuf| {
        let from = &new[new.partition_point(|path| path < group)..];
        (group.clone(), &from[..from.partition_point(|path| path.starts_with(group))])
    };
    let mut groups = Vec::from_iter(groups.iter().map(members));
    groups.sort_by_key(|(_, files)| files.len());
    let (mut count, mut bytes) = (0, 0);
    for (group, files) in groups {
        let fits = count + files.len() <= MOST_NEW_FILES;
        let sizes = Vec::from_iter(files.iter().filter(|_| fits).map(|path| size(path)));
        let sum: u64 = sizes.iter().flatten().sum();
        if !fits || bytes + sum > MOST_NEW_BYTES {
            left_out.push(group);
            continue;
        }
        (count, bytes) = (count + files.len(), bytes + sum);
        for (path, size) in files.iter().zip(sizes) {
            if size.is_some() { &mut added } else { &mut left_out }.push(path.clone());
        }
    }
    (added, left_out)
}
