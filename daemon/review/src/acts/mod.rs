//! Reverting, merging and discarding, and the journal by which each is finished after a crash, or undone.

mod landing;
mod merge;
mod mergeable;
mod preparing;
mod removal;
mod returning;
mod revert;
mod swap;
mod undo;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bullpen_base::clock::{now_usec, sleep_until};
use bullpen_base::database::{Json, Rows};
use bullpen_base::git::Git;
use bullpen_base::id::new_id;
use bullpen_base::process;
use bullpen_base::repository::Layout;
use bullpen_base::task::{failed, off_thread};
use bullpen_core::Time;
use bullpen_dbus::{Act, ActKind, Error, Stage};
use bullpen_keeper::family::{self, Servers};
use serde::{Deserialize, Serialize};

use self::landing::Landing;
pub use self::merge::MergeOptions;
use self::removal::Removal;
pub use self::revert::RevertOptions;
use crate::Reviews;
use crate::repository::Repository;
use crate::shared::Shared;
use crate::subject::Seat;

/// The user's hooks may run a whole test suite.
const PATIENCE: Duration = Duration::from_hours(1);
const UNDONE_WITHIN: Duration = Duration::from_hours(7 * 24);
/// What a build makes again leaves a removed worktree sooner, since it may be gigabytes.
const CACHES_KEPT_FOR: Duration = Duration::from_hours(24);
/// It marks each git of an act, which may outlive its daemon.
const ACT_VARIABLE: &str = "BULLPEN_ACT";
const ORPHANS_END_WITHIN: Duration = Duration::from_mins(1);

/// It is stored as JSON.
#[derive(Clone, Serialize, Deserialize)]
struct Record {
    act: Act,
    phase: Phase,
    review: String,
    top: PathBuf,
    own: PathBuf,
    common: PathBuf,
    landing: Option<Landing>,
    removal: Option<Removal>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Phase {
    /// A merge has changed nothing but its own worktree.
    Preparing,
    /// A merge moves its base, or a revert replaces its files.
    Changing,
    Removing,
    Done,
    Undoing,
    Undone,
}

/// An act that is being done or undone.
struct Doing {
    repository: Arc<Repository>,
    record: Record,
    /// The user's own git in the main working tree, with their hooks and their keys.
    git: Git,
}

impl Record {
    fn new(kind: ActKind, id: Option<String>, seat: &Seat<'_>) -> Self {
        let (checkout, work) = (seat.checkout(), seat.work());
        let (id, name, agent) = (id.unwrap_or_else(new_id), work.name.clone(), work.agent.clone());
        Self {
            act: Act { id, kind, name, agent, time_usec: now_usec(), ..Act::default() },
            phase: Phase::Preparing,
            review: work.id.clone(),
            top: checkout.top.clone(),
            own: checkout.own.clone(),
            common: seat.held.repository.layout.common.clone(),
            landing: None,
            removal: None,
        }
    }
}

impl Doing {
    async fn new(repository: Arc<Repository>, record: Record) -> Self {
        let mut git = Git::for_user(&repository.layout.top, PATIENCE).await;
        git.set_variable(ACT_VARIABLE, &record.act.id);
        git.set_variable("GIT_EDITOR", "true");
        Self { repository, record, git }
    }

    /// Returns once the phase is on disk.
    async fn enter(&mut self, phase: Phase) -> Result<(), Error> {
        self.record.phase = phase;
        let (shared, row) =
            (&self.repository.shared, (self.record.act.id.clone(), Json(self.record.clone())));
        shared.database.run(|database| database.execute("REPLACE INTO acts VALUES (?, ?)", row)).await?;
        shared.acts_changed.notify_one();
        Ok(())
    }

    async fn finish(&mut self) -> Result<Act, Error> {
        self.record.act.time_usec = now_usec();
        self.enter(Phase::Done).await?;
        self.settle().await
    }

    /// Returns once the work shows what the act has done. The other works and the conflicts follow.
    async fn settle(&self) -> Result<Act, Error> {
        let surveying = self.repository.hold().await.publish_with(&self.record.review).await;
        surveying.unwrap_or_else(|error| tracing::warn!("{}", error.message()));
        Ok(self.record.act.clone())
    }

    fn note(&mut self, sentence: String) {
        if !self.record.act.notes.contains(&sentence) {
            self.record.act.notes.push(sentence);
        }
    }

    fn pin_ref(&self) -> String {
        format!("refs/bullpen/undo/{}", self.record.act.id)
    }

    /// Keeps these commits and the worktree's index from git's clean-ups, besides what is kept already.
    async fn pin(&self, commits: &[&str]) -> Result<(), Error> {
        let (mut git, name) = (self.git.at(&self.record.top), self.pin_ref());
        for variable in ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"] {
            git.set_variable(&format!("GIT_{variable}"), "Bullpen");
        }
        let (tree, earlier) = (tree_of_index(&git).await?, crate::base::tip(&git, &name).await?);
        let message = format!("Kept for bullpen undo: {} of {}", self.record.act.kind, self.record.act.name);
        let mut arguments = vec!["commit-tree", "--no-gpg-sign", "-m", &message, &tree];
        let parents = commits.iter().copied().chain(earlier.as_ref().map(|tip| tip.commit.as_str()));
        arguments.extend(parents.flat_map(|parent| ["-p", parent]));
        Ok(git.text(&["update-ref", &name, &git.text(&arguments).await?]).await.map(drop)?)
    }

    /// Deletes the record, and all that was kept to undo it.
    async fn forget(&self) -> Result<(), Error> {
        let (shared, id) = (&self.repository.shared, self.record.act.id.clone());
        let mut folders = vec![shared.reverts.join(&id)];
        folders.extend(self.record.removal.iter().flat_map(Removal::folders));
        off_thread(move || folders.iter().for_each(|folder| removal::delete(folder))).await?;
        // The repository may have gone.
        let _ = self.git.text(&["update-ref", "-d", &self.pin_ref()]).await;
        self.repository.hold().await.record.checkouts.retain(|one| one.removed_by.as_ref() != Some(&id));
        self.repository.wake.notify_one();
        shared
            .database
            .run(|database| database.execute("DELETE FROM acts WHERE id = ?", [id]))
            .await
            .map(drop)
    }

    /// Goes on from where a daemon was killed.
    async fn resume(&mut self) -> Result<(), Error> {
        self.await_orphans().await?;
        match (self.record.phase, self.record.act.kind) {
            (Phase::Changing, ActKind::Revert) => self.replace_files().await.map(drop),
            (Phase::Changing, _) if self.has_landed().await => self.after_landing().await.map(drop),
            (Phase::Preparing | Phase::Changing, _) => self.give_up_merge().await,
            (Phase::Removing, _) => self.remove_worktree().await.map(drop),
            (Phase::Undoing, _) => self.reverse().await.map(drop),
            (Phase::Done | Phase::Undone, _) => Ok(()),
        }
    }

    async fn await_orphans(&self) -> Result<(), Error> {
        let id = self.record.act.id.clone();
        off_thread(move || {
            let is_ours = |pid: rustix::process::Pid| {
                let pid = pid.as_raw_pid().unsigned_abs();
                process::name(pid).as_deref() == Some("git")
                    && process::variable(pid, ACT_VARIABLE).as_ref() == Some(&id)
            };
            let began = std::time::Instant::now();
            while !family::members(None, Servers::Spare, is_ours).is_empty()
                && began.elapsed() < ORPHANS_END_WITHIN
            {
                std::thread::sleep(Duration::from_millis(50));
            }
        })
        .await
    }
}

impl Shared {
    /// Latest first. It waits until the acts of the last daemon are finished.
    async fn acts(&self) -> Result<Vec<Record>, Error> {
        drop(self.recovering.lock().await);
        self.stored_acts().await
    }

    async fn stored_acts(&self) -> Result<Vec<Record>, Error> {
        let mut records: Vec<Record> =
            self.database.run(|database| database.records("SELECT record FROM acts", [])).await?;
        records.sort_by_key(|record| std::cmp::Reverse(record.act.time_usec));
        Ok(records)
    }
}

impl Reviews {
    /// Those that can be undone, latest first.
    pub async fn acts(&self) -> Result<Vec<Act>, Error> {
        let records = self.shared.acts().await?.into_iter();
        Ok(records
            .filter(|record| matches!(record.phase, Phase::Done | Phase::Undoing))
            .map(|record| record.act)
            .collect())
    }

    async fn doing(&self, record: Record) -> Doing {
        let layout =
            Layout { top: record.top.clone(), own: record.own.clone(), common: record.common.clone() };
        Doing::new(self.shared.repository(&layout), record).await
    }

    pub(crate) async fn recover(&self) -> Result<(), Error> {
        let mut unfinished = self.shared.stored_acts().await?;
        unfinished.retain(|record| !matches!(record.phase, Phase::Done | Phase::Undone));
        let (reviews, recovering) = (self.clone(), self.shared.recovering.clone().lock_owned().await);
        tokio::spawn(async move {
            reviews.catch_up().await;
            for record in unfinished {
                let mut doing = reviews.doing(record).await;
                if let Err(error) = doing.resume().await {
                    let Act { kind, name, .. } = &doing.record.act;
                    tracing::warn!("cannot finish the {kind} of {name}: {}", error.message());
                }
            }
            drop(recovering);
        });
        Ok(())
    }

    pub(crate) async fn expire_acts(self) {
        loop {
            let mut deadlines = Vec::new();
            for record in self.shared.acts().await.unwrap_or_default() {
                let due = |span: Duration| Time::from_usec(record.act.time_usec + span.as_micros() as u64);
                let (caches_go, all_goes, now) =
                    (due(CACHES_KEPT_FOR), due(UNDONE_WITHIN), Time::from_usec(now_usec()));
                deadlines.extend([caches_go, all_goes].into_iter().filter(|deadline| *deadline > now));
                if all_goes <= now && matches!(record.phase, Phase::Done | Phase::Undone) {
                    let forgetting = self.doing(record).await.forget().await;
                    forgetting.unwrap_or_else(|error| tracing::warn!("{}", error.message()));
                } else if let Some(removal) =
                    record.removal.filter(|_| caches_go <= now && record.phase == Phase::Done)
                {
                    let _ = off_thread(move || removal.delete_caches()).await;
                }
            }
            tokio::select! {
                () = self.shared.acts_changed.notified() => {}
                () = sleep_until(deadlines.into_iter().min()) => {}
            }
        }
    }
}

impl Seat<'_> {
    /// Refuses while anybody is in a turn in its worktree, or it is being set up or merged.
    fn check_at_rest(&self) -> Result<(), Error> {
        let (checkout, name) = (self.checkout(), &self.work().name);
        let is_concerned = |work: &&crate::work::Work| checkout.is_linked || work.id == self.work().id;
        if let Some(busy) = checkout.works.iter().filter(is_concerned).find(|work| work.is_in_turn()) {
            return Err(Error::Busy(format!(
                "{} is in the middle of a turn; wait for its end, or interrupt it",
                busy.name
            )));
        }
        match operation_in(&checkout.own) {
            Some(operation) => Err(Error::Busy(format!(
                "{name} has a {operation} under way in {}; have that finished or aborted first",
                checkout.top.display()
            ))),
            None => Ok(()),
        }
    }

    fn check_unstaged(&self) -> Result<(), Error> {
        let what = match self.checkout().now.stage {
            Stage::Unknown => return Ok(()),
            Stage::Permission => "waits for your answer in the inbox",
            Stage::Setup => "is being set up",
            Stage::Teardown => "is being removed",
            Stage::Queued | Stage::Merging | Stage::Check => "is being merged",
        };
        Err(Error::Busy(format!("the worktree of {} {what}", self.work().name)))
    }
}

/// An index with conflicts has no tree, so then this is one that has its files under numbers.
async fn tree_of_index(git: &Git) -> Result<String, Error> {
    if let Ok(tree) = git.text(&["write-tree"]).await {
        return Ok(tree);
    }
    let listed = git.text(&["ls-files", "--format=%(objectmode) %(objectname)"]).await?;
    let files = listed.lines().filter_map(|line| line.split_once(' ')).filter(|(mode, _)| *mode != "160000");
    let lines = files.enumerate().map(|(number, (mode, id))| format!("{mode} blob {id}\t{number}\n"));
    Ok(git.text_for(&["mktree", "--missing"], String::from_iter(lines)).await?)
}

/// What git is in the middle of, by its folder for one working tree.
fn operation_in(own: &Path) -> Option<&'static str> {
    let marks = [
        ("rebase-merge", "rebase"),
        ("rebase-apply", "rebase"),
        ("MERGE_HEAD", "merge"),
        ("CHERRY_PICK_HEAD", "cherry-pick"),
        ("REVERT_HEAD", "revert"),
        ("BISECT_LOG", "bisection"),
    ];
    marks.into_iter().find(|(file, _)| own.join(file).exists()).map(|(_, operation)| operation)
}

/// An act goes on when its caller has gone.
async fn to_the_end<T: Send + 'static>(
    act: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Error> {
    tokio::spawn(act).await.map_err(failed)?
}
