//! Merging a worktree into its base, or opening a pull request for it.

use bullpen_base::git::Git;
use bullpen_base::task::failed;
use bullpen_dbus::{Act, ActKind, Error, PullState, Review, Stage, listed};

use super::landing::Landing;
use super::preparing::{Bench, Stop, conflict};
use super::{Doing, PATIENCE, Phase, Record, to_the_end};
use crate::base::{self, Tip};
use crate::checkout::Failure;
use crate::commands::Permitted;
use crate::pull_request::Forge;
use crate::store::{Store, names};
use crate::subject::Subject;

/// Each time that the base moves during the check, the check runs again.
const MOST_ROUNDS: usize = 5;

#[derive(Default)]
pub struct MergeOptions {
    pub squashes: bool,
    pub keeps: bool,
    pub skips_check: bool,
    /// The branch that is its base from now on.
    pub into: Option<String>,
    /// For the commit of what is left, or of the squash.
    pub message: Option<String>,
    pub id: Option<String>,
}

impl Subject {
    pub async fn merge(self, options: MergeOptions) -> Result<Act, Error> {
        to_the_end(async move {
            drop(self.repository.shared.recovering.lock().await);
            let former_base = self.claim(options.into.clone(), Stage::Queued).await?;
            let merging = self.merge_in_turn(&options, former_base).await;
            self.conclude(merging, "was not merged").await
        })
        .await
    }

    pub async fn open_pull_request(self, options: MergeOptions) -> Result<Review, Error> {
        to_the_end(async move {
            self.claim(options.into.clone(), Stage::Merging).await?;
            let opening = self.push_and_open(&options).await;
            self.conclude(opening, "has no pull request").await?;
            self.review().await.ok_or_else(|| failed("its worktree has gone"))
        })
        .await
    }

    /// Gives up a merge whose base has not moved yet. Its own call then fails.
    pub async fn cancel_merge(&self) -> Result<(), Error> {
        self.seat().await?.checkout().now.cancelling.send_replace(true);
        Ok(())
    }

    /// Returns the base that it had.
    async fn claim(&self, into: Option<String>, stage: Stage) -> Result<String, Error> {
        let (mut seat, store) = self.fresh().await?;
        seat.check_unstaged()?;
        let former = seat.checkout().base.clone();
        if let Some(into) = into.filter(|_| seat.checkout().is_linked) {
            seat.change_base(&store, into).await?;
        }
        if let Err(refusal) = seat.check_mergeable() {
            seat.checkout_mut().set_base(former);
            return Err(refusal);
        }
        let checkout = seat.checkout_mut();
        (checkout.now.stage, checkout.failure) = (stage, None);
        checkout.now.cancelling.send_replace(false);
        seat.held.publish().await.map(|()| former)
    }

    /// `wait` has to be safe to drop.
    async fn unless_cancelled<T>(&self, wait: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let mut cancelling = self.seat().await?.checkout().now.cancelling.subscribe();
        tokio::select! {
            biased;
            _ = cancelling.wait_for(|is_cancelled| *is_cancelled) => Err(failed("the merge was cancelled, and its base is untouched")),
            outcome = wait => outcome,
        }
    }

    async fn conclude<T>(&self, outcome: Result<T, Stop>, verdict: &str) -> Result<T, Error> {
        let Ok(mut seat) = self.seat().await else {
            return outcome.map_err(|stop| match stop {
                Stop::Refused(error) => error,
                Stop::Failed(failure) => failed(failure.reason),
            });
        };
        seat.checkout_mut().now.stage = Stage::Unknown;
        let outcome = outcome.map_err(|stop| match stop {
            Stop::Refused(error) => error,
            Stop::Failed(failure) => {
                let (name, handle) = (&seat.work().name, seat.work().handle());
                let advice = format!("`bullpen review {handle} hand-back` tells it so");
                let error = failed(format!("{name} {verdict}: {}; {advice}", failure.reason));
                seat.checkout_mut().failure = Some(failure);
                error
            }
        });
        seat.held.publish_with(&self.id).await.and(outcome)
    }

    async fn merge_in_turn(&self, options: &MergeOptions, former_base: String) -> Result<Act, Stop> {
        // The user is asked before the queue is joined, so that no other merge waits for the answer.
        let check = match options.skips_check {
            true => Permitted::Nothing,
            false => self.unless_cancelled(self.permitted(Stage::Check, true)).await?,
        };
        if matches!(check, Permitted::Denied) {
            return Err(failed(
                "you have not allowed the repository's check; `--no-check` merges without it",
            )
            .into());
        }
        if !options.keeps {
            self.unless_cancelled(self.permitted(Stage::Teardown, true)).await?;
        }
        let _turn = self.unless_cancelled(async { Ok(self.repository.queue.lock().await) }).await?;
        self.set_stage(Stage::Merging).await?;
        let (mut seat, store) = self.fresh().await?;
        let (tip, base) = (seat.check_mergeable()?, seat.checkout().base.clone());
        seat.check_resolved(&store, options.skips_check).await?;
        let commit = seat.checkout_mut().commit(&store).await?;
        let (record, message) =
            (Record::new(ActKind::Merge, options.id.clone(), &seat), seat.commit_message(options));
        let turns = seat.turns_so_far();
        drop(seat);
        let trial = store.merge_commits(&tip.commit, &commit).await?;
        if !trial.conflicts.is_empty() {
            return Err(Stop::Failed(Failure {
                is_from_trial: true,
                ..conflict(&base, &names(&trial.conflicts))
            }));
        }
        let mut doing = Doing::new(self.repository.clone(), record).await;
        doing.check_way_clear(&base, &store.entries(&tip.tree, &trial.tree).await?).await?;
        doing.record.act.summary = format!("Merged the work of {} into {base}", doing.record.act.name);
        doing.enter(Phase::Preparing).await?;
        let job = Job { subject: self, store: &store, options, check, base, former_base, message, turns };
        match job.land(&mut doing).await {
            Err(stop) if !doing.has_landed().await => doing.forget().await.map_err(Stop::from).and(Err(stop)),
            _ => Ok(doing.after_landing().await?),
        }
    }

    async fn push_and_open(&self, options: &MergeOptions) -> Result<(), Stop> {
        let (seat, store) = self.fresh().await?;
        seat.check_resolved(&store, false).await?;
        let (checkout, message) = (seat.checkout(), seat.commit_message(options));
        let (top, own, base) = (checkout.top.clone(), checkout.own.clone(), checkout.base.clone());
        let branch = checkout.now.snapshot.branch.clone();
        drop(seat);
        if branch.is_empty() {
            return Err(failed("its worktree is on no branch, which a pull request needs").into());
        }
        let bench = Bench { git: Git::for_user(&top, PATIENCE).await, own };
        let forge = Forge::of(&bench.git, &branch, &base).await?;
        bench.commit_leftovers(&message).await?;
        let push =
            ["push", "--quiet", "--set-upstream", "--", &forge.remote, &format!("refs/heads/{branch}")];
        bench.git.text(&push).await.map_err(|error| failed(format!("cannot push {branch}: {error}")))?;
        let found = match forge.view(&bench.git, &branch).await {
            Ok(open) if matches!(open.state, PullState::Open | PullState::Draft) => open,
            _ => {
                forge.create(&branch, &base, options.message.as_deref()).await?;
                forge.view(&bench.git, &branch).await?
            }
        };
        self.repository.note_pull_request(&top, Some(found), bench.head().await?).await;
        Ok(())
    }
}

/// A merge whose turn has come.
struct Job<'a> {
    subject: &'a Subject,
    store: &'a Store,
    options: &'a MergeOptions,
    check: Permitted,
    base: String,
    former_base: String,
    message: String,
    /// As [`crate::subject::Seat::turns_so_far`] was at its start.
    turns: u32,
}

impl Job<'_> {
    async fn land(&self, doing: &mut Doing) -> Result<(), Stop> {
        let bench = doing.bench();
        let (head, index) = (bench.head().await?, bench.git.text(&["write-tree"]).await?);
        doing.pin(&[&head]).await?;
        if let Err(stop) = bench.commit_leftovers(&self.message).await {
            return bench
                .git
                .text(&["read-tree", "--reset", &index])
                .await
                .map_err(Stop::from)
                .and(Err(stop));
        }
        let (base, files, keeps) = (self.base.clone(), bench.head().await?, self.options.keeps);
        let mut landing = Landing {
            base,
            former_base: self.former_base.clone(),
            head,
            index,
            files,
            keeps,
            ..Landing::default()
        };
        for _ in 0..MOST_ROUNDS {
            let tip = self.tip(doing).await?;
            bench.catch_up(&self.base, &tip).await?;
            if self.options.squashes {
                bench.squash(&tip, self.options.message.as_deref()).await?;
            }
            (landing.from, landing.to) = (tip.commit.clone(), bench.head().await?);
            self.run_check().await?;
            let seat = self.subject.seat().await?;
            let has_gone_on = seat.turns_so_far() != self.turns;
            drop(seat);
            let has_base_moved = self.tip(doing).await? != tip;
            let is_edited = has_base_moved && !bench.edited_files("no").await?.is_empty();
            if has_gone_on || is_edited || bench.head().await? != landing.to {
                let name = &doing.record.act.name;
                return Err(Error::Busy(format!(
                    "the worktree of {name} has changed during the merge; merge it again when it is at rest"
                ))
                .into());
            }
            if !has_base_moved {
                doing
                    .check_way_clear(&self.base, &self.store.entries(&landing.from, &landing.to).await?)
                    .await?;
                self.subject.unless_cancelled(async { Ok(()) }).await?;
                doing.pin(&[&landing.files, &landing.to]).await?;
                doing.record.landing = Some(landing.clone());
                doing.enter(Phase::Changing).await?;
                return Ok(doing.move_base(&landing).await?);
            }
        }
        Err(Error::Busy(format!("{} has moved during each of {MOST_ROUNDS} checks", self.base)).into())
    }

    async fn run_check(&self) -> Result<(), Stop> {
        let Permitted::Line(line) = &self.check else { return Ok(()) };
        let terminal = self.subject.start(Stage::Check, line).await?;
        let failure = self.subject.unless_cancelled(self.subject.finish(Stage::Check, line, &terminal)).await;
        if failure.is_err() {
            self.subject.repository.shared.crew.close_terminal(&terminal).await;
        }
        self.subject.set_stage(Stage::Merging).await?;
        failure?.map_or(Ok(()), |failure| Err(Stop::Failed(failure)))
    }

    async fn tip(&self, doing: &Doing) -> Result<Tip, Error> {
        base::branch(&doing.git, &self.base)
            .await?
            .ok_or_else(|| failed(format!("the branch {} has gone", self.base)))
    }
}

impl Doing {
    pub(super) fn bench(&self) -> Bench {
        Bench { git: self.git.at(&self.record.top), own: self.record.own.clone() }
    }

    pub(super) fn subject(&self) -> Subject {
        Subject { repository: self.repository.clone(), id: self.record.review.clone() }
    }

    pub(super) async fn after_landing(&mut self) -> Result<Act, Error> {
        if self.record.landing.as_ref().is_some_and(|landing| landing.keeps) {
            return self.finish().await;
        }
        if let Some(hindrance) = self.hindrance_to_removal().await.or(self.unmerged_rest().await) {
            self.note(format!("The worktree stays, since {hindrance}."));
            return self.finish().await;
        }
        self.begin_removal().await
    }

    /// What the merge has not taken out of the worktree, if anything.
    async fn unmerged_rest(&self) -> Option<String> {
        let bench = self.bench();
        match bench.edited_files("normal").await {
            Ok(files) if files.is_empty() => {}
            Ok(files) => return Some(format!("it has changed after its commit, in {}", listed(&files))),
            Err(error) => return Some(format!("it cannot be read ({})", error.message())),
        }
        if !self.record.top.join(".gitmodules").exists() {
            return None;
        }
        match bench.unsaved_submodules().await {
            Ok(names) if names.is_empty() => None,
            Ok(names) => Some(format!("the submodule {} has work that is not pushed", listed(&names))),
            Err(error) => Some(format!("its submodules cannot be read ({})", error.message())),
        }
    }

    /// For a merge whose daemon was killed before the base had moved.
    pub(super) async fn give_up_merge(&mut self) -> Result<(), Error> {
        if self.record.own.exists() {
            self.bench().abort().await?;
        }
        if let Ok(terminal) = self.subject().seat().await.map(|seat| seat.checkout().terminal.clone()) {
            self.repository.shared.crew.close_terminal(&terminal).await;
            let failure = Failure {
                reason: "the daemon stopped in the middle of the merge".to_owned(),
                ..Failure::default()
            };
            self.subject().change(|checkout| checkout.failure = Some(failure)).await?;
        }
        self.forget().await
    }
}
