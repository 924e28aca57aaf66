//! Undoing an act, unless that would lose what has been done since.

use bullpen_base::choose::choose;
use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::{Act, ActKind, Error, counted, listed};

use super::landing::Landing;
use super::{Doing, Phase, Record, to_the_end};
use crate::Reviews;
use crate::base;
use crate::checkout::Checkout;
use crate::store::names;

impl Reviews {
    /// Takes an act's id, or the start of it.
    pub async fn undo(self, query: String) -> Result<Act, Error> {
        to_the_end(async move {
            self.catch_up().await;
            let repository = self.doing(self.find_act(&query).await?).await.repository;
            let _turn = repository.queue.lock().await;
            // Another call may have undone it meanwhile.
            let mut doing = self.doing(self.find_act(&query).await?).await;
            match doing.record.phase {
                Phase::Undone => return Ok(doing.record.act),
                Phase::Done => doing.begin_undo().await?,
                Phase::Undoing => {}
                _ => return Err(Error::Busy("that is still being done".to_owned())),
            }
            doing.reverse().await?;
            self.catch_up().await;
            doing.settle().await
        })
        .await
    }

    async fn find_act(&self, query: &str) -> Result<Record, Error> {
        let records = self.shared.acts().await?;
        let found = choose(query, "acts", &records, &[&|record| record.act.id.starts_with(query)])?.cloned();
        found.ok_or_else(|| {
            Error::InvalidArgument(format!("nothing has the id \"{query}\"; see `bullpen undo --list`"))
        })
    }
}

impl Doing {
    async fn begin_undo(&mut self) -> Result<(), Error> {
        self.record.act.notes.clear();
        if self.record.act.kind == ActKind::Revert {
            self.check_files_unchanged().await?;
        }
        if let Some(landing) = self.record.landing.clone() {
            self.check_base_unchanged(&landing).await?;
            let rewinds = self.record.removal.is_some() || self.is_worktree_unchanged(&landing).await;
            if !rewinds && self.record.own.exists() {
                self.note("The worktree has later work, and stays as it is.".to_owned());
            }
            self.record.landing = Some(Landing { rewinds, ..landing });
        }
        self.plan_return().await?;
        self.enter(Phase::Undoing).await
    }

    async fn check_files_unchanged(&self) -> Result<(), Error> {
        if !self.record.own.exists() {
            return Err(failed(format!(
                "its worktree {} has gone; undo the removal first",
                self.record.top.display()
            )));
        }
        if let Ok(seat) = self.subject().seat().await {
            seat.check_at_rest().and(seat.check_unstaged())?;
        }
        let swap = self.swap().reversed();
        match listed(&names(&off_thread(move || swap.obstacles()).await?.map_err(failed)?)) {
            paths if paths.is_empty() => Ok(()),
            paths => Err(Error::Conflict(format!("an undo would lose the later edits of {paths}"))),
        }
    }

    async fn check_base_unchanged(&self, Landing { base, from, to, .. }: &Landing) -> Result<(), Error> {
        // The user may have taken the merge back already.
        if !self.has_landed().await {
            return Ok(());
        }
        let later = self.git.text(&["rev-list", "--count", &format!("{to}..refs/heads/{base}")]).await?;
        if later != "0" {
            let later = counted(later.parse().unwrap_or(1), "later commit");
            return Err(Error::Conflict(format!(
                "an undo would lose the {later} on {base}; undo what came later first, or use `git revert`"
            )));
        }
        let upstream = base::branch(&self.git, base).await?.map(|tip| tip.upstream).unwrap_or_default();
        for remote in [upstream, format!("refs/remotes/origin/{base}")] {
            if remote.starts_with("refs/remotes/") && base::is_ancestor(&self.git, to, &remote).await {
                return Err(Error::Conflict(format!(
                    "{base} has been pushed with that merge; use `git revert`"
                )));
            }
        }
        let store = self.repository.hold().await.store().await?;
        self.check_way_clear(base, &store.entries(to, from).await?).await
    }

    async fn is_worktree_unchanged(&self, Landing { to, .. }: &Landing) -> bool {
        let (subject, tree) = (self.subject(), base::tree_of(&self.git, to).await.unwrap_or_default());
        subject.fresh().await.is_ok_and(|(seat, _)| {
            let is_same =
                seat.checkout().tree == tree && seat.checkout().now.snapshot.head.as_ref() == Some(to);
            is_same && seat.check_at_rest().is_ok()
        })
    }

    /// It may be run again after any step.
    pub(super) async fn reverse(&mut self) -> Result<(), Error> {
        if self.record.act.kind == ActKind::Revert {
            self.apply(self.swap().reversed()).await?;
        }
        let landing = self.record.landing.clone();
        if let Some(landing) = &landing
            && let Err(error) = self.move_base_back(landing).await
        {
            return self.enter(Phase::Done).await.and(Err(error));
        }
        let top = self.bring_back().await?;
        if let Some(landing) = landing.as_ref().filter(|landing| landing.rewinds)
            && let Err(error) = self.rewind(&top, landing).await
        {
            self.note(format!("The work stays committed in its worktree: {}.", error.message()));
        }
        let reopen = |checkout: &mut Checkout| {
            checkout.merged.clear();
            landing.into_iter().for_each(|landing| checkout.set_base(landing.former_base));
        };
        let _ = self.subject().change(reopen).await;
        self.reinstate_agents(&top).await?;
        self.enter(Phase::Undone).await
    }
}
