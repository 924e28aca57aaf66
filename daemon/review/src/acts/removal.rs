//! Removing a worktree with its branch and its agents.
//!
//! The worktree and git's folder for it are only renamed, so every file is kept, ignored or not.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bullpen_base::git::Git;
use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::{Act, ActKind, Agent, Error, Stage};
use serde::{Deserialize, Serialize};

use super::returning::Place;
use super::{Doing, Phase, Record, to_the_end};
use crate::base;
use crate::commands::Permitted;
use crate::repository::made_usec;
use crate::store::{Id, fields, path_of};
use crate::subject::Subject;

/// A branch that was made this long before its worktree was made for it.
const BRANCHING: Duration = Duration::from_mins(1);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Removal {
    /// Where the worktree and git's folder for it are kept.
    pub files: PathBuf,
    pub own: PathBuf,
    /// It is empty for a detached head.
    pub branch: String,
    /// It is empty until nothing more can be committed.
    pub head: Id,
    /// The branch is older than its worktree, and may be wanted for more than this work.
    pub spares_branch: bool,
    pub agents: Vec<Agent>,
    /// Ignored folders that a build makes again.
    pub caches: Vec<String>,
    /// Where an undo puts it, which is settled before the first step.
    pub back: Option<Place>,
}

impl Removal {
    pub fn folders(&self) -> [PathBuf; 2] {
        [self.files.clone(), self.own.clone()]
    }

    /// It blocks.
    pub fn delete_caches(&self) {
        self.caches.iter().for_each(|cache| delete(&self.files.join(cache)));
    }
}

/// It blocks.
pub fn delete(folder: &Path) {
    if let Err(error) = fs::remove_dir_all(folder)
        && error.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!("cannot delete {}: {error}", folder.display());
    }
}

impl Subject {
    /// Anybody but the one whom a worktree is for has only their own changes reverted.
    pub async fn discard(self, id: Option<String>) -> Result<Act, Error> {
        to_the_end(async move {
            drop(self.repository.shared.recovering.lock().await);
            let (mut seat, store) = self.fresh().await?;
            seat.check_at_rest().and(seat.check_unstaged())?;
            if !seat.work().is_owner {
                let plan = seat.plan_for_all(&store).await?;
                return self.carry_out(seat, &store, plan, id).await;
            }
            let mut record = Record::new(ActKind::Discard, id, &seat);
            let verb = if seat.checkout().is_merged() { "Cleaned up the merged" } else { "Discarded the" };
            record.act.summary = format!("{verb} work of {}", record.act.name);
            seat.checkout_mut().now.stage = Stage::Teardown;
            drop(seat);
            let discarding = self.remove(Doing::new(self.repository.clone(), record).await).await;
            // A worktree that has gone has no stage.
            let _ = self.set_stage(Stage::Unknown).await;
            discarding
        })
        .await
    }

    async fn remove(&self, mut doing: Doing) -> Result<Act, Error> {
        if let Some(hindrance) = doing.hindrance_to_removal().await {
            return Err(Error::Busy(format!(
                "the worktree of {} cannot be removed, since {hindrance}",
                doing.record.act.name
            )));
        }
        self.permitted(Stage::Teardown, true).await?;
        self.seat().await?.check_at_rest()?;
        doing.begin_removal().await
    }
}

impl Doing {
    /// Why the worktree has to stay, if it has to.
    pub(super) async fn hindrance_to_removal(&self) -> Option<String> {
        let (Record { top, own, .. }, crew) = (&self.record, &self.repository.shared.crew);
        if let Some(agent) = crew.agents_in(top).iter().find(|agent| agent.declared) {
            return Some(format!("{} has it for a folder in agents.yaml", agent.name));
        }
        let subject = self.subject();
        let seat = subject.seat().await.ok()?;
        let workers = seat.checkout().works.iter().filter_map(|work| work.worker.as_ref());
        if let Some(worker) = workers.into_iter().find(|worker| worker.is_settled) {
            return Some(format!(
                "{} is open in it; close that, and `bullpen discard {}` removes it",
                worker.name,
                top.display()
            ));
        }
        drop(seat);
        // Claude Code locks its own worktrees, and leaves the lock behind when it is killed.
        if fs::read_to_string(own.join("locked")).is_ok_and(|reason| !reason.starts_with("claude")) {
            return Some("it is locked; `git worktree unlock` ends that".to_owned());
        }
        let listed = self.git.run(&["worktree", "list", "--porcelain", "-z"], b"").await.unwrap_or_default();
        let mut others = fields(&listed).filter_map(|field| field.strip_prefix(b"worktree ")).map(path_of);
        others
            .find(|other| other != top && other.starts_with(top))
            .map(|inner| format!("the worktree {} is inside it", inner.display()))
    }

    pub(super) async fn begin_removal(&mut self) -> Result<Act, Error> {
        let Record { top, common, act, .. } = &self.record;
        let (trash, id) = (common.join("bullpen/trash"), &act.id);
        let device = |folder: &Path| folder.metadata().map(|folder| folder.dev()).ok();
        let files = match device(top) == device(common) {
            true => trash.join(id),
            false => top.with_file_name(format!(".bullpen-trash-{id}")),
        };
        let agents = self.repository.shared.crew.agents_in(top);
        self.record.removal =
            Some(Removal { files, own: trash.join(format!("{id}.git")), agents, ..Removal::default() });
        self.enter(Phase::Removing).await?;
        self.remove_worktree().await
    }

    /// It may be run again after any step. What has been done by a failure can still be undone.
    pub(super) async fn remove_worktree(&mut self) -> Result<Act, Error> {
        let removing = self.try_removal().await;
        if let Err(error) = &removing {
            self.note(format!("The worktree is not wholly removed: {}.", error.message()));
        }
        self.finish().await
    }

    async fn try_removal(&mut self) -> Result<(), Error> {
        let mut removal = self.record.removal.clone().unwrap_or_default();
        let (top, own, crew) =
            (self.record.top.clone(), self.record.own.clone(), self.repository.shared.crew.clone());
        if removal.head.is_empty() {
            for agent in &removal.agents {
                crew.dismiss(agent).await?;
            }
            self.tear_down().await?;
            let git = self.git.at(&top);
            (removal.head, removal.branch) =
                (self.bench().head().await?, git.text(&["branch", "--show-current"]).await?);
            removal.spares_branch = is_older(&git, &removal.branch, made_usec(&own)).await;
            let ignored = git
                .run(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"], b"")
                .await?;
            let caches = fields(&ignored).map(path_of).filter(|folder| is_cache(&top.join(folder)));
            removal.caches = caches.filter_map(|folder| Some(folder.to_str()?.to_owned())).collect();
            // The worktree's own log goes with it, and may name commits that nothing else does.
            let logged = git.text(&["rev-list", "--walk-reflogs", "HEAD", "--"]).await.unwrap_or_default();
            self.pin(&Vec::from_iter(BTreeSet::from_iter(logged.lines().chain([&*removal.head])))).await?;
            self.record.removal = Some(removal.clone());
            self.enter(Phase::Removing).await?;
        }
        let mut held = self.repository.hold().await;
        let is_ours =
            |one: &&mut crate::checkout::Checkout| one.works.iter().any(|work| work.id == self.record.review);
        if let Some(checkout) = held.record.checkouts.iter_mut().find(is_ours) {
            (checkout.removed_by, checkout.now) = (Some(self.record.act.id.clone()), Default::default());
            crew.close_terminal(&std::mem::take(&mut checkout.terminal)).await;
        }
        held.save().await?;
        let [files_kept, own_kept] = removal.folders();
        // Git's folder goes first, since git would prune it once the worktree had gone.
        let moving =
            off_thread(move || move_once(&own, &own_kept).and_then(|()| move_once(&top, &files_kept)));
        moving.await?.map_err(failed)?;
        drop(held);
        if removal.spares_branch {
            self.note(format!("The branch {} stays, since it is older than the worktree.", removal.branch));
        } else if base::branch(&self.git, &removal.branch)
            .await?
            .is_some_and(|tip| tip.commit == removal.head)
        {
            self.git.text(&["branch", "--quiet", "--delete", "--force", "--", &removal.branch]).await?;
        }
        // An agent may have left the branch that it was given. Git deletes that only if it has nothing of its own.
        let given = format!("worktree-{}", self.record.top.file_name().unwrap_or_default().display());
        if given != removal.branch {
            let _ = self.git.text(&["branch", "--quiet", "--delete", "--", &given]).await;
        }
        Ok(())
    }

    async fn tear_down(&mut self) -> Result<(), Error> {
        let subject = self.subject();
        match subject.permitted(Stage::Teardown, false).await? {
            Permitted::Nothing => {}
            Permitted::Denied => {
                self.note("The repository's teardown was not allowed, and has not run.".to_owned())
            }
            Permitted::Line(line) => {
                if let Some(failure) = subject.run(Stage::Teardown, &line).await? {
                    self.note(format!("The worktree is removed, although {}.", failure.reason));
                    // Its terminal stays, for the user to read.
                    subject.change(|checkout| checkout.terminal.clear()).await?;
                }
            }
        }
        Ok(())
    }
}

pub fn move_once(from: &Path, to: &Path) -> io::Result<()> {
    if to.exists() {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::rename(from, to)
}

fn is_cache(folder: &Path) -> bool {
    let is_marked = ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| folder.join(mark).exists());
    !folder.components().as_path().is_symlink() && (folder.ends_with("node_modules") || is_marked)
}

/// By the first entry of the branch's log. A branch whose log has expired is old.
async fn is_older(git: &Git, branch: &str, made_usec: u64) -> bool {
    let name = format!("refs/heads/{branch}");
    let Ok(log) = git.text(&["reflog", "show", "--date=unix", "--format=%gd", &name, "--"]).await else {
        return false;
    };
    let made = log.rsplit_once("@{").and_then(|(_, time)| time.trim_end_matches('}').parse::<u64>().ok());
    made.is_none_or(|seconds| seconds + BRANCHING.as_secs() < made_usec / 1_000_000)
}
