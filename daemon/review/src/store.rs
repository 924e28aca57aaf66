//! A repository's snapshots, as git objects in a folder of our own. The repository is only read, as an alternate.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bullpen_base::git::{Git, GitError, REFTABLE_LIST, quoted};
use bullpen_base::repository::Layout;
use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::diff::{self, Hunk};
use bullpen_dbus::{Error, FileChange};
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::listing;

const PATIENCE: Duration = Duration::from_mins(5);
/// The first git that merges without a working tree.
const OLDEST_GIT: (u32, u32) = (2, 38);
/// Enough for the two counts of thirty agents, and for what a window shows besides.
const CACHED_LISTINGS: usize = 100;
/// An empty repository, for a command that would leave a report or a ref in the user's.
const OWN_REPOSITORY: &str = "scratch/repository";
const GRAFT: &str = "refs/heads/graft";

/// The id of a git object.
pub type Id = String;
type Listing = Arc<[FileChange]>;

#[derive(Clone)]
pub struct Store {
    pub folder: PathBuf,
    /// It has no index, since reading a large one takes longer than most commands do.
    pub git: Git,
    pub empty_tree: Id,
    listings: Arc<Mutex<VecDeque<(String, Listing)>>>,
}

/// A path that differs between two trees, with its mode and id in the second.
#[derive(Clone)]
pub struct Entry {
    pub path: PathBuf,
    pub old_id: Id,
    pub mode: String,
    pub id: Id,
}

pub struct Merged {
    /// A file that conflicts has git's markers in it.
    pub tree: Id,
    pub conflicts: Vec<PathBuf>,
}

impl Entry {
    pub fn new(path: PathBuf, mode: &[u8], id: &[u8]) -> Self {
        let text = |word| String::from_utf8_lossy(word).into_owned();
        Self { path, old_id: Id::new(), mode: text(mode), id: text(id) }
    }

    pub fn is_deleted(&self) -> bool {
        self.mode == "000000"
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }
}

impl Store {
    pub async fn open(
        folder: PathBuf,
        layout: &Layout,
        is_trusted: impl Future<Output = bool>,
    ) -> Result<Self, Error> {
        let mut git = Git::for_reading(layout.main(), PATIENCE);
        // A recent git may be on the user's PATH alone.
        if layout.common.join(REFTABLE_LIST).exists() || !is_recent(&git).await {
            git = Git::for_user(layout.main(), PATIENCE).await;
            if !is_recent(&git).await {
                let (major, minor) = OLDEST_GIT;
                return Err(failed(format!("snapshots need git {major}.{minor} or later")));
            }
        }
        git = git.harmless();
        git.settle_programs(is_trusted).await?;
        let objects = folder.join("objects");
        git.set_variable("GIT_OBJECT_DIRECTORY", &objects);
        // Unquoted, a colon would part the path into two alternates.
        git.set_variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted(&layout.common.join("objects")));
        git.set_variable("GIT_INDEX_FILE", folder.join("no-index"));
        git.set_variable("GIT_LITERAL_PATHSPECS", "1");
        // The same tree and parents then always make the same commit.
        for who in ["AUTHOR", "COMMITTER"] {
            git.set_variable(&format!("GIT_{who}_NAME"), "Bullpen");
            git.set_variable(&format!("GIT_{who}_EMAIL"), "bullpen@localhost");
            git.set_variable(&format!("GIT_{who}_DATE"), "2000-01-01T00:00:00Z");
        }
        git.configure("lfs.storage", &folder.join("lfs").to_string_lossy());
        for (key, value) in [
            ("core.hooksPath", "/dev/null"),
            ("core.splitIndex", "false"),
            ("core.safecrlf", "false"),
            ("core.quotePath", "false"),
            ("diff.suppressBlankEmpty", "false"),
        ] {
            git.configure(key, value);
        }
        let scratch = folder.join("scratch");
        off_thread(move || fs::create_dir_all(objects).and_then(|()| fs::create_dir_all(scratch)))
            .await?
            .map_err(failed)?;
        let empty_tree = git.text(&["hash-object", "-t", "tree", "--stdin"]).await?;
        let format = if empty_tree.len() == 40 { "--object-format=sha1" } else { "--object-format=sha256" };
        git.text(&[
            "init",
            "--quiet",
            "--bare",
            "--template=",
            format,
            &folder.join(OWN_REPOSITORY).to_string_lossy(),
        ])
        .await?;
        Ok(Self { folder, git, empty_tree, listings: Arc::default() })
    }

    /// A git in `top` with an index of its own, which is the file `index` in the returned folder.
    pub fn scratch(&self, top: &Path) -> Result<(Git, TempDir), Error> {
        let folder = tempfile::tempdir_in(self.folder.join("scratch")).map_err(failed)?;
        let mut git = self.git.at(top);
        git.set_variable("GIT_INDEX_FILE", folder.path().join("index"));
        Ok((git, folder))
    }

    /// A renamed file is two entries.
    pub async fn entries(&self, from: &str, to: &str) -> Result<Vec<Entry>, Error> {
        if from == to {
            return Ok(Vec::new());
        }
        let raw = self.git.run(&["diff-tree", "-r", "-z", "--no-renames", from, to], b"").await?;
        let fields = Vec::from_iter(fields(&raw));
        let entry = |[status, path]: &[&[u8]; 2]| {
            let words = Vec::from_iter(str::from_utf8(status).ok()?.split(' '));
            Some(Entry {
                path: path_of(path),
                old_id: (*words.get(2)?).to_owned(),
                mode: (*words.get(1)?).to_owned(),
                id: (*words.get(3)?).to_owned(),
            })
        };
        Ok(fields.as_chunks().0.iter().filter_map(entry).collect())
    }

    /// The files as a person sees them, with renames and counts. The attributes are those in `top`.
    pub async fn files(&self, top: &Path, from: &str, to: &str) -> Result<Listing, Error> {
        if from == to {
            return Ok(Listing::default());
        }
        let key = format!("{from} {to}");
        if let Some((_, known)) = self.listings.lock().iter().find(|(known, _)| *known == key) {
            return Ok(known.clone());
        }
        let files = Listing::from(listing::files(&self.git.at(top), from, to).await?);
        let mut listings = self.listings.lock();
        listings.truncate(CACHED_LISTINGS);
        listings.push_front((key, files.clone()));
        Ok(files)
    }

    pub async fn commit(&self, tree: &str, parent: Option<&str>) -> Result<Id, Error> {
        let mut arguments = vec!["commit-tree", "--no-gpg-sign", "-m", "Snapshot", tree];
        arguments.extend(parent.into_iter().flat_map(|parent| ["-p", parent]));
        Ok(self.git.text(&arguments).await?)
    }

    pub async fn merge_commits(&self, ours: &str, theirs: &str) -> Result<Merged, Error> {
        let arguments = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
        let output = self.git.output(&arguments, b"").await?;
        let mut fields = fields(&output.stdout);
        match (output.status.code(), fields.next()) {
            (Some(0 | 1), Some(tree)) => Ok(Merged {
                tree: String::from_utf8_lossy(tree).into_owned(),
                conflicts: fields.map(path_of).collect(),
            }),
            _ => Err(GitError::of(&output).into()),
        }
    }

    /// The changed lines between two files, with no context.
    pub async fn hunks(&self, old: &str, new: &str) -> Result<Vec<Hunk>, Error> {
        let plain = [
            "diff",
            "--text",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--unified=0",
            "--inter-hunk-context=0",
        ];
        Ok(diff::hunks(&self.git.text(&[&plain[..], &[old, new]].concat()).await?))
    }

    pub async fn read(&self, id: &str) -> Result<Vec<u8>, Error> {
        Ok(self.git.run(&["cat-file", "blob", id], b"").await?)
    }

    pub async fn write(&self, bytes: &[u8]) -> Result<Id, Error> {
        Ok(self.git.text_for(&["hash-object", "-w", "--no-filters", "--stdin"], bytes).await?)
    }

    /// `tree`, with these files and folders as they are in `source`.
    pub async fn take_paths(&self, tree: &str, source: &str, paths: &[PathBuf]) -> Result<Id, Error> {
        if paths.is_empty() {
            return Ok(tree.to_owned());
        }
        let mut entries = self.entries(tree, source).await?;
        entries.retain(|entry| paths.iter().any(|path| entry.path.starts_with(path)));
        self.graft(tree, &entries).await
    }

    pub async fn graft(&self, tree: &str, entries: &[Entry]) -> Result<Id, Error> {
        if entries.is_empty() {
            return Ok(tree.to_owned());
        }
        // This rewrites only the folders that change. With an index, git would go through every file twice.
        let mut script = format!("commit {GRAFT}\ncommitter <> 0 +0000\ndata 0\nM 040000 {tree} \"\"\n");
        let (gone, present): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.is_deleted());
        script.extend(gone.iter().map(|entry| format!("D {}\n", quoted(&entry.path))));
        script.extend(
            present.iter().map(|Entry { path, mode, id, .. }| format!("M {mode} {id} {}\n", quoted(path))),
        );
        script += &format!("ls \"\"\n\nreset {GRAFT}\n");
        let mut git = self.git.clone();
        git.set_variable("GIT_DIR", self.folder.join(OWN_REPOSITORY));
        git.configure("core.fsync", "none");
        let listed = git.text_for(&["fast-import", "--quiet"], script).await?;
        let tree = listed.strip_prefix("040000 tree ").and_then(|rest| rest.split('\t').next());
        Ok(tree.unwrap_or(&self.empty_tree).to_owned())
    }
}

pub async fn add_to_index(git: &Git, entries: &[Entry]) -> Result<(), Error> {
    let line = |Entry { path, mode, id, .. }: &Entry| {
        [format!("{mode} {id}\t").as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat()
    };
    let lines = Vec::from_iter(entries.iter().flat_map(line));
    Ok(git.run(&["update-index", "-z", "--index-info"], &lines).await.map(drop)?)
}

/// Of what git prints with `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// For what git reads with `-z`.
pub fn joined(paths: &[PathBuf]) -> Vec<u8> {
    paths.iter().flat_map(|path| path.as_os_str().as_bytes().iter().chain(b"\0")).copied().collect()
}

pub fn names(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}

/// Refuses whatever git could take for an option or for a name.
pub fn checked_id(id: &str) -> Result<&str, Error> {
    if matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(id);
    }
    Err(Error::InvalidArgument(format!("\"{id}\" is not the id of a git object")))
}

async fn is_recent(git: &Git) -> bool {
    let version = git.text(&["version"]).await.unwrap_or_default();
    let mut numbers = version.split([' ', '.']).filter_map(|word| word.parse().ok());
    numbers.next().zip(numbers.next()) >= Some(OLDEST_GIT)
}
