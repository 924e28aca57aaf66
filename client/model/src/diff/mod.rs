//! One diff as a client knows it: what the daemon has said, the patches that are loaded, and what is folded.

pub mod patch;
pub mod rows;
mod scope;
pub mod work;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use bullpen_dbus::{Changes, Comment, FileChange, Fold, Options};

use self::patch::{Gap, Patch};
pub use self::scope::Scope;

/// The most files whose patch one call asks for.
const MOST_FILES_IN_BATCH: usize = 200;

#[derive(Default)]
pub struct Diff {
    pub head: Changes,
    /// In the order of the file tree.
    pub files: Vec<Rc<FileChange>>,
    pub comments: Vec<Rc<Comment>>,
    /// Why the patches that are lacking could not be loaded.
    pub failure: String,
    /// By the old and the new id, so that a file is loaded again only when it has changed.
    patches: HashMap<(String, String), Patch>,
    /// Whether each file that the user has folded or unfolded is open, by its path.
    chosen: HashMap<String, bool>,
}

fn ids(file: &FileChange) -> (String, String) {
    (file.old_id.clone(), file.new_id.clone())
}

/// Folders come before the files beside them.
fn tree_order(path: &str) -> Vec<(bool, String)> {
    let part = |part: &str| (!part.ends_with('/'), part.to_owned());
    path.split_inclusive('/').map(part).collect()
}

impl Diff {
    pub fn update(&mut self, head: Changes, mut files: Vec<FileChange>, comments: Vec<Comment>) {
        files.sort_by_cached_key(|file| tree_order(&file.path));
        // A mark that comes or goes decides anew whether its file is open.
        let marks = HashSet::<_>::from_iter(files.iter().map(|file| (&file.path, file.viewed)));
        for file in self.files.iter().filter(|file| !marks.contains(&(&file.path, file.viewed))) {
            self.chosen.remove(&file.path);
        }
        let wanted = HashSet::<_>::from_iter(files.iter().map(ids));
        self.patches.retain(|ids, _| wanted.contains(ids));
        self.head = head;
        self.files = files.into_iter().map(Rc::new).collect();
        self.comments = comments.into_iter().map(Rc::new).collect();
        self.failure.clear();
    }

    /// Without snapshots there are no comments, marks or reverts.
    pub fn is_reviewable(&self) -> bool {
        !self.head.review.is_empty()
    }

    pub fn is_open(&self, file: &FileChange) -> bool {
        let usual = !file.viewed && file.fold == Fold::Unknown;
        file.fold != Fold::Binary && self.chosen.get(&file.path).copied().unwrap_or(usual)
    }

    pub fn set_open(&mut self, file: &FileChange, is_open: bool) {
        self.chosen.insert(file.path.clone(), is_open);
    }

    pub fn patch(&self, file: &FileChange) -> Option<&Patch> {
        self.patches.get(&ids(file))
    }

    /// The first open files whose patches are not loaded, up to about `most_lines` changed lines.
    pub fn lacking(&self, most_lines: u32) -> Vec<Rc<FileChange>> {
        let (mut batch, mut lines) = (Vec::new(), 0u32);
        for file in self.files.iter().filter(|file| self.is_open(file) && self.patch(file).is_none()) {
            if lines >= most_lines || batch.len() == MOST_FILES_IN_BATCH {
                break;
            }
            lines = lines.saturating_add(file.added).saturating_add(file.removed);
            batch.push(file.clone());
        }
        batch
    }

    /// `options`, with those that ask for the patch of `files` between this diff's two trees.
    pub fn patch_options(&self, files: &[Rc<FileChange>], options: Options) -> Options {
        let paths =
            files.iter().flat_map(|file| [&file.path, &file.old_path]).filter(|path| !path.is_empty());
        let options = options.with("from", self.head.from.clone()).with("to", self.head.to.clone());
        options.with("paths", Vec::from_iter(paths.cloned()))
    }

    /// `text` is the patch of `files`. A file that it has no lines for was only renamed, or got another mode.
    pub fn add_patches(&mut self, files: &[Rc<FileChange>], text: &str) {
        let mut hunks = HashMap::<_, Vec<_>>::new();
        for (ids, own) in text.split("\ndiff --git ").flat_map(bullpen_dbus::diff::files) {
            let known = hunks.entry(ids).or_default();
            // Without snapshots each edit of a file has a section. With them, the same ids mean the same lines.
            if known.is_empty() || !self.is_reviewable() {
                known.extend(own);
            }
        }
        for file in files {
            let own = hunks.remove(&(&*file.old_id, &*file.new_id)).unwrap_or_default();
            self.patches.entry(ids(file)).or_insert_with(|| Patch::new(own));
        }
    }

    pub fn reveal(&mut self, file: &FileChange, gap: Gap, text: &str) {
        if let Some(patch) = self.patches.get_mut(&ids(file)) {
            patch.reveal(gap, text);
        }
    }
}
