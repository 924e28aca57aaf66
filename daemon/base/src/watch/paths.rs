//! The paths that a watch is for. Reading files through this type notes exactly what has to be watched.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::small_file::read_small_bytes;

#[derive(Clone, Default, PartialEq)]
pub struct WatchedPaths {
    /// A watch does not tell when a folder above its own is moved, so the folders up to this one are watched too.
    top: Option<PathBuf>,
    /// These need not exist.
    paths: BTreeSet<PathBuf>,
    /// The folders in which every entry counts.
    listed: BTreeSet<PathBuf>,
}

impl WatchedPaths {
    pub fn under(top: &Path) -> Self {
        Self { top: Some(top.to_owned()), ..Self::default() }
    }

    /// Notes the path, and its target if it is a link.
    pub fn note(&mut self, path: &Path) {
        self.paths.insert(path.to_owned());
        if path.is_symlink() {
            self.paths.extend(path.canonicalize());
        }
    }

    /// Notes the folder, and every entry that it has now or gets later.
    pub fn note_folder(&mut self, folder: &Path) {
        self.note(folder);
        self.listed.insert(folder.to_owned());
    }

    /// `None` for a file that is missing.
    pub fn read(&mut self, path: &Path) -> Option<Result<Vec<u8>, String>> {
        self.note(path);
        match read_small_bytes(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
            outcome => Some(outcome.map_err(|error| error.to_string())),
        }
    }

    /// The entries are sorted by name.
    pub fn list(&mut self, folder: &Path) -> Vec<DirEntry> {
        self.note_folder(folder);
        let mut entries = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten());
        entries.sort_by_key(DirEntry::file_name);
        entries
    }

    pub(super) fn is_touched_by(&self, changed: &Path) -> bool {
        self.paths.range(changed.to_owned()..).next().is_some_and(|path| path.starts_with(changed))
            || changed.parent().is_some_and(|folder| self.listed.contains(folder))
    }

    /// The folders to watch: for each path, the nearest one above it that exists.
    pub(super) fn folders(&self) -> BTreeSet<PathBuf> {
        let parents = self.paths.iter().filter_map(|path| path.parent());
        let starts = BTreeSet::from_iter(parents.chain(self.listed.iter().map(PathBuf::as_path)));
        let mut folders = BTreeSet::new();
        for start in starts {
            let mut existing = start.ancestors().skip_while(|folder| !folder.is_dir());
            folders.extend(existing.next().map(Path::to_owned));
            if let Some(top) = &self.top {
                folders.extend(existing.take_while(|folder| folder.starts_with(top)).map(Path::to_owned));
            }
        }
        folders
    }
}
