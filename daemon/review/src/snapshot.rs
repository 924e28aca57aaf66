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

use crate::base::tree_of;
use crate::stamps::{Stamps, TICK_USEC};
use crate::status::{Status, status};
use crate::store::{Entry, Id, Store, add_to_index, fields, joined, path_of};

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
    /// Of the index and the excludes.
    stamps: Stamps,
    ref_stamps: Stamps,
    head: Option<Id>,
    branch: String,
}

impl Camera {
    pub fn new(store: &Store, layout: &Layout, trees: &Trees) -> Self {
        let index = store.folder.join(format!("scratch/index-{}", id_of(layout.top.as_os_str().as_bytes())));
        let (index_stamps, stamps, ref_stamps, head, branch) = Default::default();
        Self { watch: Arc::new(trees.watch()), index, index_stamps, stamps, ref_stamps, head, branch }
    }

    /// It is `None` if all is as it was at the last one.
    pub async fn take(&mut self, store: &Store, layout: &Layout) -> Result<Option<Snapshot>, Error> {
        let stamps = Stamps::of(vec![layout.own.join("index"), layout.common.join("info/exclude")]).await?;
        let ref_stamps = Stamps::of(head_files(layout, &self.branch)).await?;
        // After a failure or a cancellation, the next call looks again.
        let known = std::mem::take(&mut self.stamps);
        let is_same = !self.watch.take_change()
            && stamps == known
            && (ref_stamps == self.ref_stamps || self.has_same_head(store, layout).await);
        let snapshot = if is_same { None } else { Some(self.develop(store, layout).await?) };
        if let Some(Snapshot { head, branch, .. }) = &snapshot {
            (self.head, self.branch) = (head.clone(), branch.clone());
        }
        (self.stamps, self.ref_stamps) = (stamps, ref_stamps);
        Ok(snapshot)
    }

    /// All branches share some files, so those change far more often than this head does.
    async fn has_same_head(&self, store: &Store, layout: &Layout) -> bool {
        let now =
            store.git.at(&layout.top).text(&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]).await;
        let known = self.head.as_ref().map(|head| format!("{head}\nrefs/heads/{}", self.branch));
        now.is_ok_and(|now| Some(now) == known)
    }

    async fn develop(&mut self, store: &Store, layout: &Layout) -> Result<Snapshot, Error> {
        let git = self.git_with_index(store, layout).await?;
        if self.watch.lacks_folders() {
            // This does not bring git's knowledge of the folders up to date, and so must not write the index.
            let Status { ignored, .. } = status(&git.clone().harmless(), "--ignored=matching").await?;
            let (watch, top) = (self.watch.clone(), layout.top.clone());
            off_thread(move || watch_folders(&watch, &top, &ignored)).await?;
            self.watch.take_change();
        }
        let Status { head, branch, indexed, mut changed, deleted, unmerged, mut untracked, .. } =
            self.status(&git).await?;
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
        let top = layout.top.clone();
        let (added, left_out) = off_thread(move || within_limits(&top, changed, &untracked, new)).await?;
        let entries = add(store, &layout.top, indexed, deleted, added).await?;
        let base = match &head {
            Some(head) => tree_of(&store.git, head).await?,
            None => store.empty_tree.clone(),
        };
        Ok(Snapshot { tree: store.graft(&base, &entries).await?, head, branch, left_out, unmerged })
    }

    /// Git trusts what it knows of each folder that is older than the index, by whole seconds. It writes the index
    /// at its end, so a file that was made while it ran would otherwise never be seen.
    async fn status(&self, git: &Git) -> Result<Status, Error> {
        let (began, index) = (SystemTime::now() - Duration::from_micros(TICK_USEC), self.index.clone());
        let status = status(git, "--ignored=no").await;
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
        let is_known = stamps == self.index_stamps;
        if !is_known {
            off_thread(move || copy_index(&original, &copy)).await?.map_err(failed)?;
            self.index_stamps = stamps;
        }
        let mut git = store.git.at(&layout.top);
        git.set_variable("GIT_INDEX_FILE", &self.index);
        git.set_variable("GIT_OPTIONAL_LOCKS", "1");
        // What the repository's own index knows of its folders may be stale, and is dropped.
        git.configure("core.untrackedCache", &is_known.to_string());
        git.configure("status.showUntrackedFiles", "normal");
        Ok(git)
    }
}

impl Drop for Camera {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.index);
    }
}

/// Returns how the working tree differs from the head. An index of just those files gives each its filters, its
/// line ends and its mode, as the whole index would.
async fn add(
    store: &Store,
    top: &Path,
    indexed: Vec<Entry>,
    deleted: Vec<PathBuf>,
    added: Vec<PathBuf>,
) -> Result<Vec<Entry>, Error> {
    if indexed.is_empty() && added.is_empty() {
        return Ok(Vec::new());
    }
    let (git, _folder) = store.scratch(top)?;
    let deleted = HashSet::<PathBuf>::from_iter(deleted);
    let kept = Vec::from_iter(indexed.iter().filter(|entry| !deleted.contains(&entry.path)).cloned());
    add_to_index(&git, &kept).await?;
    git.run(&["update-index", "--add", "--replace", "--remove", "-z", "--stdin"], &joined(&added)).await?;
    let listed = git.run(&["ls-files", "-z", "--stage"], b"").await?;
    let present = fields(&listed).filter_map(|line| {
        let [mode, id, rest] = Vec::from_iter(line.splitn(3, |byte| *byte == b' '))[..] else { return None };
        // The stage and a tab come before the path.
        Some(Entry::new(path_of(&rest[2..]), mode, id))
    });
    let gone = indexed.into_iter().map(|entry| Entry::new(entry.path, b"000000", b""));
    Ok(gone.chain(present).collect())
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
