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
use crate::subject::{Seat, Subject};

/// Each time that the base moves during the check, the check runs again.
const MOST_ROUNDS: usize = 5;
const MOST_SUBJECT_CHARS: usize = 72;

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
            self.claim(options.into.clone(), Stage::Queued).await?;
            let merging = self.merge_in_turn(&options).await;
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

    async fn claim(&self, into: Option<String>, stage: Stage) -> Result<(), Error> {
        let (mut seat, store) = self.fresh().await?;
        seat.check_unstaged()?;
        if let Some(into) = into.filter(|_| seat.checkout().is_linked) {
            if into == seat.checkout().now.snapshot.branch || base::branch(&store.git, &into).await?.is_none()
            {
                return Err(Error::InvalidArgument(format!("there is no other branch {into} to merge into")));
            }
            seat.checkout_mut().set_base(into);
            seat.held.look(seat.checkout, crate::checkout::Blame::ByTime).await?;
        }
        seat.check_mergeable()?;
        let checkout = seat.checkout_mut();
        (checkout.now.stage, checkout.failure) = (stage, None);
        seat.held.publish().await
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
        self.repository.wake.notify_one();
        seat.held.survey(true).await.and(outcome)
    }

    async fn merge_in_turn(&self, options: &MergeOptions) -> Result<Act, Stop> {
        // The user is asked before the queue is joined, so that no other merge waits for the answer.
        let check =
            if options.skips_check { Permitted::Nothing } else { self.permitted(Stage::Check, true).await? };
        if matches!(check, Permitted::Denied) {
            return Err(failed(
                "you have not allowed the repository's check; `--no-check` merges without it",
            )
            .into());
        }
        if !options.keeps {
            self.permitted(Stage::Teardown, true).await?;
        }
        let _turn = self.repository.queue.lock().await;
        self.set_stage(Stage::Merging).await?;
        let (mut seat, store) = self.fresh().await?;
        let (tip, base) = (seat.check_mergeable()?, seat.checkout().base.clone());
        let commit = seat.checkout_mut().commit(&store).await?;
        let (record, message) =
            (Record::new(ActKind::Merge, options.id.clone(), &seat), seat.commit_message(options));
        let turns = seat.turns_so_far();
        drop(seat);
        let trial = store.merge_commits(&tip.commit, &commit).await?;
        if !trial.conflicts.is_empty() {
            return Err(conflict(&base, &names(&trial.conflicts)));
        }
        let mut doing = Doing::new(self.repository.clone(), record).await;
        doing.check_way_clear(&base, &store.entries(&tip.tree, &trial.tree).await?).await?;
        doing.record.act.summary = format!("Merged the work of {} into {base}", doing.record.act.name);
        doing.enter(Phase::Preparing).await?;
        let job = Job { subject: self, store: &store, options, check, base, message, turns };
        match job.land(&mut doing).await {
            Err(stop) if !doing.has_landed().await => doing.forget().await.map_err(Stop::from).and(Err(stop)),
            _ => Ok(doing.after_landing().await?),
        }
    }

    async fn push_and_open(&self, options: &MergeOptions) -> Result<(), Stop> {
        let seat = self.seat().await?;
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
    message: String,
    /// As [`Seat::turns_so_far`] was at its start.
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
        let mut landing = Landing { base, head, index, files, keeps, ..Landing::default() };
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
            if has_gone_on || bench.head().await? != landing.to {
                let name = &doing.record.act.name;
                return Err(Error::Busy(format!(
                    "{name} has gone on working meanwhile; merge it when it has finished"
                ))
                .into());
            }
            if self.tip(doing).await? == tip {
                doing
                    .check_way_clear(&self.base, &self.store.entries(&landing.from, &landing.to).await?)
                    .await?;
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
        let failure = self.subject.run(Stage::Check, line).await?;
        self.subject.set_stage(Stage::Merging).await?;
        failure.map_or(Ok(()), |failure| Err(Stop::Failed(failure)))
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
        if bench.has_edits().await.unwrap_or(true) {
            return Some("it has edits that came after the commit".to_owned());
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
            let failure =
                Failure { reason: "the daemon stopped in the middle of the merge".to_owned(), message: None };
            self.subject().change(|checkout| checkout.failure = Some(failure)).await?;
        }
        self.forget().await
    }
}

impl Seat<'_> {
    /// Returns the base's tip.
    fn check_mergeable(&self) -> Result<Tip, Error> {
        let (checkout, name, handle) = (self.checkout(), &self.work().name, self.work().handle());
        let (base, left_out) = (&checkout.base, listed(&names(&checkout.now.snapshot.left_out)));
        let refusal = |reason: String| Err(Error::InvalidArgument(reason));
        if !checkout.is_linked {
            return refusal(format!(
                "{name} works in the main checkout, so there is nothing to merge; commit there, or start it with `--worktree`"
            ));
        }
        self.check_at_rest()?;
        match checkout.now.footing.tips.first() {
            None => refusal(format!("{name} has no base branch; name one with `--into`")),
            Some(_) if checkout.is_merged() => refusal(format!(
                "{base} has the work of {name} already; `bullpen discard {handle}` cleans up"
            )),
            Some(_) if !left_out.is_empty() => refusal(format!(
                "{name} has left {left_out}, which is too large, unreadable or a repository of its own; commit, ignore or delete it"
            )),
            Some(_) if checkout.tree == checkout.fork => {
                refusal(format!("{name} has changed nothing; `bullpen discard {handle}` removes it"))
            }
            Some(tip) => Ok(tip.clone()),
        }
    }

    /// It grows whenever anybody begins a turn in its worktree.
    fn turns_so_far(&self) -> u32 {
        let sessions = self.checkout().works.iter().filter(|work| work.terminal.is_empty());
        sessions.filter_map(|work| work.turns.last()).map(|turn| turn.number).sum()
    }

    fn commit_message(&self, options: &MergeOptions) -> String {
        let work = self.work();
        let prompts = work.turns.iter().map(|turn| &turn.prompt);
        let about = [&work.title].into_iter().chain(prompts).find(|text| !text.is_empty());
        let subject = about
            .map_or(format!("Work of {}", work.name), |text| text.chars().take(MOST_SUBJECT_CHARS).collect());
        options.message.clone().unwrap_or(subject)
    }
}
