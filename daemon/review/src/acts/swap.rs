//! The files of a revert, as they were before it and as they are after it. Either set replaces the other, and a
//! second try finishes what the first has begun. Every function blocks.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

pub struct Swap {
    pub top: PathBuf,
    /// Each has the files at their places in the working tree. One that only the other has is deleted.
    pub old: PathBuf,
    pub new: PathBuf,
}

/// A file's bytes and whether it can be run, or a link's target.
#[derive(PartialEq)]
enum Content {
    Absent,
    File(Vec<u8>, bool),
    Link(PathBuf),
}

impl Swap {
    pub fn reversed(self) -> Self {
        Self { top: self.top, old: self.new, new: self.old }
    }

    /// Copies the working tree's files into `old`.
    pub fn keep_old(&self, paths: &[PathBuf]) -> io::Result<()> {
        for path in paths.iter().filter(|path| has_no_link_above(&self.top, path)) {
            if self.top.join(path).symlink_metadata().is_ok_and(|file| !file.is_dir()) {
                copy(&self.top.join(path), &self.old.join(path))?;
            }
        }
        Ok(())
    }

    /// The files that are neither old nor new, or that something else is in the way of.
    pub fn obstacles(&self) -> io::Result<Vec<PathBuf>> {
        let (all, mut obstacles) = (self.paths(), Vec::new());
        for path in &all {
            let is_foreign = |inner: &Path| !all.contains(inner);
            let is_file =
                |inner: &&Path| self.top.join(inner).symlink_metadata().is_ok_and(|file| !file.is_dir());
            let is_barred = path.ancestors().skip(1).filter(is_file).any(is_foreign)
                || (self.top.join(path).is_dir()
                    && files_in(&self.top.join(path)).any(|inner| is_foreign(&path.join(inner))));
            let now = self.present(path)?;
            if is_barred || (now != content(&self.old, path)? && now != content(&self.new, path)?) {
                obstacles.push(path.clone());
            }
        }
        Ok(obstacles)
    }

    /// It leaves the obstacles as they are.
    pub fn apply(&self) -> io::Result<()> {
        let (mut paths, obstacles) = (self.paths(), self.obstacles()?);
        paths.retain(|path| !obstacles.contains(path));
        // A file may take the place of a folder, so the deletions come first.
        for path in &paths {
            if content(&self.new, path)? == Content::Absent && self.present(path)? != Content::Absent {
                fs::remove_file(self.top.join(path))?;
                let above = path.ancestors().skip(1).take_while(|folder| *folder != Path::new(""));
                let _ = above.into_iter().try_for_each(|folder| fs::remove_dir(self.top.join(folder)));
            }
        }
        for path in &paths {
            let new = content(&self.new, path)?;
            if new != Content::Absent && new != self.present(path)? {
                let _ = fs::remove_dir(self.top.join(path));
                copy(&self.new.join(path), &self.top.join(path))?;
            }
        }
        Ok(())
    }

    fn paths(&self) -> BTreeSet<PathBuf> {
        files_in(&self.old).chain(files_in(&self.new)).collect()
    }

    fn present(&self, path: &Path) -> io::Result<Content> {
        content(&self.top, path)
    }
}

/// A link to a folder may lead out of the working tree.
fn has_no_link_above(top: &Path, path: &Path) -> bool {
    path.ancestors().skip(1).all(|folder| folder == Path::new("") || !top.join(folder).is_symlink())
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let (top, walk) =
        (folder.to_owned(), walkdir::WalkDir::new(folder).min_depth(1).follow_root_links(false));
    let files = walk.into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
    files.filter_map(move |entry| Some(entry.path().strip_prefix(&top).ok()?.to_owned()))
}

fn content(top: &Path, path: &Path) -> io::Result<Content> {
    let file = top.join(path);
    match file.symlink_metadata() {
        _ if !has_no_link_above(top, path) => Ok(Content::Absent),
        Ok(link) if link.is_symlink() => file.read_link().map(Content::Link),
        Ok(plain) if plain.is_file() => {
            Ok(Content::File(fs::read(file)?, plain.permissions().mode() & 0o100 != 0))
        }
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Err(error),
        _ => Ok(Content::Absent),
    }
}

/// Atomically, and onto the disk.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let folder = to.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    // A second try uses the same name, and so leaves nothing of the first behind.
    let draft = folder.join(".bullpen-draft");
    let _ = fs::remove_file(&draft);
    match from.read_link() {
        Ok(target) => symlink(target, &draft)?,
        Err(_) => fs::copy(from, &draft).and_then(|_| File::open(&draft)?.sync_all())?,
    }
    fs::rename(draft, to)
}
