//! Which repository a folder is in, by git's own files. No git is run, and every function may block.

use std::path::{Path, PathBuf};

use crate::folder::within_time;
use crate::small_file::read_small_file;

/// Where Bullpen and Claude Code both make a repository's worktrees.
pub const WORKTREES: &str = ".claude/worktrees";

/// One working tree of a repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    pub top: PathBuf,
    /// Git's folder for this working tree, and the one for all that share its refs.
    pub own: PathBuf,
    pub common: PathBuf,
}

impl Layout {
    pub fn around(folder: &Path) -> Option<Self> {
        let top = top_of(folder)?;
        let pointed = |folder: &Path, file: &str| {
            let text = read_small_file(&folder.join(file)).ok()?;
            folder.join(text.trim().trim_start_matches("gitdir: ")).canonicalize().ok()
        };
        let own = pointed(top, ".git").unwrap_or_else(|| top.join(".git"));
        let common = pointed(&own, "commondir").unwrap_or_else(|| own.clone());
        Some(Self { top: top.to_owned(), own, common })
    }

    /// Whether `git worktree add` has made it.
    pub fn is_linked(&self) -> bool {
        self.own != self.common
    }

    /// The top of the main working tree, or else the bare repository.
    pub fn main(&self) -> &Path {
        match self.common.parent() {
            _ if !self.is_linked() => &self.top,
            Some(top) if self.common.ends_with(".git") => top,
            _ => &self.common,
        }
    }
}

/// The top of the working tree that has this folder.
pub fn top_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// For the top of a linked worktree, the top of the main one, or else the bare repository.
///
/// Anybody can write a `.git` file that names a trusted repository, so the repository has to name the
/// worktree in turn.
pub fn main_worktree(top: &Path) -> Option<PathBuf> {
    let follow = |from: &Path, file: &str, prefix: &str| {
        let text = read_small_file(&from.join(file)).ok()?;
        from.join(text.strip_prefix(prefix)?.trim()).canonicalize().ok()
    };
    let own = follow(top, ".git", "gitdir:")?;
    let common = follow(&own, "commondir", "")?;
    if own.parent()? != common.join("worktrees") || follow(&own, "gitdir", "")? != top.join(".git") {
        return None;
    }
    Some(if common.ends_with(".git") { common.parent()?.to_owned() } else { common })
}

/// A folder of a linked worktree is the same project as that folder of the main working tree. Any other
/// folder is a project of its own.
pub fn project_of(folder: &str) -> String {
    let project = within_time(folder.as_ref(), |folder| {
        let linked = top_of(folder).and_then(|top| Some((top, main_worktree(top)?)));
        let (top, main) = linked.or_else(|| removed_worktree(folder))?;
        Some(main.components().chain(folder.strip_prefix(top).ok()?.components()).collect::<PathBuf>())
    });
    project.ok().flatten().map_or(folder.to_owned(), |project| project.display().to_string())
}

/// The main working tree that a folder's repository has, or else the folder itself.
pub fn repository_of(folder: &str) -> String {
    let found = within_time(folder.as_ref(), |folder| {
        let of_top = |top: &Path| main_worktree(top).unwrap_or_else(|| top.to_owned());
        top_of(folder).map(of_top)
    });
    found.ok().flatten().map_or(folder.to_owned(), |top| top.display().to_string())
}

/// Only its usual place tells of a worktree that has gone.
fn removed_worktree(folder: &Path) -> Option<(&Path, PathBuf)> {
    let is_usual = |top: &&Path| top.parent().is_some_and(|above| above.ends_with(WORKTREES));
    let top = folder.ancestors().filter(is_usual).last().filter(|top| !top.join(".git").exists())?;
    Some((top, top.ancestors().nth(3)?.to_owned()))
}
