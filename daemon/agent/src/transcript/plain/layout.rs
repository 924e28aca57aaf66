//! Finds transcripts whose names do not follow from their sessions' ids.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::Format;
use crate::transcript::Transcript;

/// A folder that has changed this lately may change again and keep its time, or have a file that is still empty.
const SETTLING: Duration = Duration::from_secs(2);

pub struct Layout {
    pub root: PathBuf,
    depth: usize,
    format: Arc<dyn Format>,
    /// With these, a search costs one look at the time of each folder.
    listings: Mutex<HashMap<PathBuf, Listing>>,
}

#[derive(Default)]
struct Listing {
    /// The folder's time, if that had settled when it was listed.
    changed: Option<SystemTime>,
    folders: Vec<PathBuf>,
    files: Vec<Transcript>,
}

impl Layout {
    pub fn new(format: Arc<dyn Format>, root: PathBuf, depth: usize) -> Self {
        Self { root, depth, format, listings: Mutex::default() }
    }

    pub fn may_be_folder(&self, path: &Path) -> bool {
        path.strip_prefix(&self.root).is_ok_and(|rest| rest.iter().count() <= self.depth)
            && !is_transcript(path)
    }

    pub fn at(&self, path: &Path) -> Option<Transcript> {
        let path = Some(path).filter(|path| path.starts_with(&self.root) && is_transcript(path))?;
        let (session, run) = self.format.identify(path)?;
        Some(Transcript { path: path.to_owned(), session: Some(session), run })
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        self.visit(|listing| folders.extend_from_slice(&listing.folders));
        folders
    }

    pub fn find(&self, is_wanted: impl Fn(&Transcript) -> bool) -> Vec<(Transcript, Metadata)> {
        let mut wanted = Vec::new();
        self.visit(|listing| wanted.extend(listing.files.iter().filter(|file| is_wanted(file)).cloned()));
        let with_file = |found: Transcript| {
            found.path.metadata().ok().filter(Metadata::is_file).map(|file| (found, file))
        };
        wanted.into_iter().filter_map(with_file).collect()
    }

    fn visit(&self, mut take: impl FnMut(&Listing)) {
        let (mut listings, mut ahead) = (self.listings.lock(), vec![(self.root.clone(), 0)]);
        while let Some((folder, depth)) = ahead.pop() {
            let Ok(changed) = folder.metadata().and_then(|folder| folder.modified()) else { continue };
            let listing = listings.entry(folder.clone()).or_default();
            if listing.changed != Some(changed) {
                *listing = self.list(&folder, depth, std::mem::take(listing));
                listing.changed = Some(changed).filter(|time| time.elapsed().is_ok_and(|age| age > SETTLING));
            }
            ahead.extend(listing.folders.iter().map(|below| (below.clone(), depth + 1)));
            take(listing);
        }
    }

    /// A file that was identified before is not opened again.
    fn list(&self, folder: &Path, depth: usize, before: Listing) -> Listing {
        let mut known =
            HashMap::<_, _>::from_iter(before.files.into_iter().map(|file| (file.path.clone(), file)));
        let mut listing = Listing::default();
        for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            if is_transcript(&path) {
                listing.files.extend(known.remove(&path).or_else(|| self.at(&path)));
            } else if depth < self.depth && path.is_dir() {
                listing.folders.push(path);
            }
        }
        listing
    }
}

fn is_transcript(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}
