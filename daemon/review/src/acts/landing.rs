//! Moving a base branch, forwards or back, with the working tree that has it checked out.

use std::fs;
use std::path::{Path, PathBuf};

use bullpen_base::git::Git;
use bullpen_dbus::{Error, listed};
use serde::{Deserialize, Serialize};

use super::Doing;
use crate::base;
use crate::checkout::Blame;
use crate::store::{Entry, Id, fields, names, path_of};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Landing {
    pub base: String,
    /// It differs if the user has named another base for this merge.
    pub former_base: String,
    /// The base's commit before the merge, and after it.
    pub from: Id,
    pub to: Id,
    /// The worktree before the merge: its head, the tree of its index, and a commit with all of its files.
    pub head: Id,
    pub index: Id,
    pub files: Id,
    pub keeps: bool,
    /// An undo puts the worktree back as it was, since nothing has been done in it since.
    pub rewinds: bool,
}

impl Doing {
    /// The working tree that has this branch checked out.
    pub(super) async fn home_of(&self, branch: &str) -> Result<Option<PathBuf>, Error> {
        let (common, name) = (&self.record.common, format!("refs/heads/{branch}"));
        let linked =
            fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let marks = linked
            .chain([common.clone()])
            .flat_map(|own| ["rebase-merge", "rebase-apply"].map(|kind| own.join(kind)));
        if marks
            .into_iter()
            .any(|mark| fs::read_to_string(mark.join("head-name")).is_ok_and(|own| own.trim() == name))
        {
            return Err(Error::Busy(format!("{branch} is being rebased; finish or abort that first")));
        }
        let (listed, line) =
            (self.git.run(&["worktree", "list", "--porcelain", "-z"], b"").await?, format!("branch {name}"));
        let before = fields(&listed).take_while(|field| *field != line.as_bytes());
        let top = before.filter_map(|field| field.strip_prefix(b"worktree ")).last().map(path_of);
        Ok(top.filter(|top| top.exists() && fields(&listed).any(|field| field == line.as_bytes())))
    }

    /// Refuses if these changes of a branch would touch anything that is not committed in its working tree.
    pub(super) async fn check_way_clear(&self, branch: &str, entries: &[Entry]) -> Result<(), Error> {
        let Some(top) = self.home_of(branch).await? else { return Ok(()) };
        let git = self.git.at(&top).harmless();
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=no",
            "--ignore-submodules=all",
        ];
        let (edited, tracked) = (git.run(&status, b"").await?, git.run(&["ls-files", "-z"], b"").await?);
        let edited = Vec::from_iter(fields(&edited).map(|line| path_of(&line[3..])));
        let tracked = std::collections::HashSet::<PathBuf>::from_iter(fields(&tracked).map(path_of));
        // An ignored file counts too, although git itself would replace it.
        let is_stray = |path: &Path| {
            !tracked.contains(path) && top.join(path).symlink_metadata().is_ok_and(|file| !file.is_dir())
        };
        let has_strays = |path: &Path| {
            let inside = walkdir::WalkDir::new(top.join(path)).follow_root_links(false).into_iter().flatten();
            path.ancestors().any(is_stray)
                || inside.into_iter().any(|file| file.path().strip_prefix(&top).is_ok_and(is_stray))
        };
        let is_barred = |entry: &&Entry| {
            edited.contains(&entry.path)
                || (!entry.is_deleted() && !entry.is_submodule() && has_strays(&entry.path))
        };
        let barred = Vec::from_iter(entries.iter().filter(is_barred).map(|entry| entry.path.clone()));
        if barred.is_empty() {
            return Ok(());
        }
        let (top, paths) = (top.display(), listed(&names(&barred)));
        Err(Error::Conflict(format!(
            "that would overwrite uncommitted work on {paths} in {top}; commit or stash it first"
        )))
    }

    pub(super) async fn has_landed(&self) -> bool {
        let Some(Landing { base, to, .. }) = &self.record.landing else { return false };
        base::is_ancestor(&self.git, to, &format!("refs/heads/{base}")).await
    }

    pub(super) async fn move_base(&self, Landing { base, from, to, .. }: &Landing) -> Result<(), Error> {
        let forward =
            ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", to];
        match self.home_of(base).await? {
            Some(top) => self.in_nobodys_name(&top, &[&forward]).await,
            None => self.set_branch(base, from, to).await,
        }
    }

    /// It may be run again after any step.
    pub(super) async fn move_base_back(&self, Landing { base, from, to, .. }: &Landing) -> Result<(), Error> {
        if base::branch(&self.git, base).await?.is_none_or(|tip| tip.commit != *to) {
            return Ok(());
        }
        if let Some(top) = self.home_of(base).await? {
            // Unlike a reset, this keeps what the user has staged in other files.
            self.in_nobodys_name(&top, &two_way_merge(to, from).each_ref().map(Vec::as_slice)).await?;
        }
        self.set_branch(base, to, from).await
    }

    async fn set_branch(&self, branch: &str, from: &str, to: &str) -> Result<(), Error> {
        let reason = format!("bullpen: {}", self.record.act.name);
        Ok(self
            .git
            .text(&["update-ref", "-m", &reason, &format!("refs/heads/{branch}"), to, from])
            .await
            .map(drop)?)
    }

    /// A session that is at work in that folder is not blamed for what these commands change.
    async fn in_nobodys_name(&self, top: &Path, commands: &[&[&str]]) -> Result<(), Error> {
        let is_at_work =
            |one: &crate::checkout::Checkout| one.works.iter().any(|work| work.open_turns().next().is_some());
        let mut held = self.repository.hold().await;
        let place = held.place_of(top).filter(|place| is_at_work(&held.record.checkouts[*place]));
        let Some(place) = place else {
            drop(held);
            return run_all(&self.git.at(top), commands).await;
        };
        let _ = held.look(place, Blame::ByTime).await;
        let outcome = run_all(&self.git.at(top), commands).await;
        let _ = held.look(place, Blame::On(None)).await;
        outcome
    }

    /// Puts the merged worktree back as it was. It may be run again after any step.
    pub(super) async fn rewind(
        &self,
        top: &Path,
        Landing { to, head, index, files, .. }: &Landing,
    ) -> Result<(), Error> {
        let git = self.git.at(top);
        if git.text(&["rev-parse", "HEAD"]).await? == *to {
            run_all(&git, &two_way_merge(to, files).each_ref().map(Vec::as_slice)).await?;
            git.text(&["update-ref", "-m", "bullpen: undo", "HEAD", head, to]).await?;
        }
        if git.text(&["rev-parse", "HEAD"]).await? == *head {
            git.text(&["read-tree", "--reset", index]).await?;
        }
        Ok(())
    }
}

/// Git refuses these rather than touch a file that has been edited.
fn two_way_merge<'a>(from: &'a str, to: &'a str) -> [Vec<&'a str>; 2] {
    [vec!["update-index", "-q", "--unmerged", "--refresh"], vec!["read-tree", "-m", "-u", from, to]]
}

async fn run_all(git: &Git, commands: &[&[&str]]) -> Result<(), Error> {
    for command in commands {
        git.text(command).await?;
    }
    Ok(())
}
