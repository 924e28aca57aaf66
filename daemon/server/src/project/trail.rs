//! Providers read through a trail, which then knows exactly what has to be watched.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bullpen_claude::read_small_bytes;

#[derive(Default, PartialEq)]
pub struct Trail {
    /// Whether they exist or not.
    paths: BTreeSet<PathBuf>,
    /// Those whose every entry counts.
    listed: BTreeSet<PathBuf>,
}

impl Trail {
    pub fn note(&mut self, path: &Path) {
        self.paths.insert(path.to_owned());
        self.paths.extend(path.is_symlink().then(|| path.canonicalize().ok()).flatten());
    }

    /// `None` for a file that is missing.
    pub fn read(&mut self, path: &Path) -> Option<Result<Vec<u8>, String>> {
        self.note(path);
        match read_small_bytes(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
            outcome => Some(outcome.map_err(|error| error.to_string())),
        }
    }

    /// By name.
    pub fn list(&mut self, folder: &Path) -> Vec<DirEntry> {
        self.note(folder);
        self.listed.insert(folder.to_owned());
        let mut entries = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten());
        entries.sort_by_key(DirEntry::file_name);
        entries
    }

    pub fn is_touched_by(&self, changed: &Path) -> bool {
        self.paths.range(changed.to_owned()..).next().is_some_and(|path| path.starts_with(changed))
            || changed.parent().is_some_and(|folder| self.listed.contains(folder))
    }

    /// For each path the nearest that exists above it, and every one between that and `root`, since a
    /// watch does not tell when a folder above its own is moved.
    pub fn folders(&self, root: &Path) -> BTreeSet<PathBuf> {
        let mut folders = BTreeSet::new();
        for start in
            self.paths.iter().filter_map(|path| path.parent()).chain(self.listed.iter().map(|one| &**one))
        {
            let mut existing = start.ancestors().skip_while(|folder| !folder.is_dir());
            folders.extend(existing.next().map(Path::to_owned));
            folders.extend(existing.take_while(|folder| folder.starts_with(root)).map(Path::to_owned));
        }
        folders
    }
}

/// Without a byte order mark.
pub fn text(bytes: &[u8]) -> Result<&str, String> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.map(|text| text.trim_start_matches('\u{feff}')).ok_or_else(|| "it is not saved as UTF-8".to_owned())
}
