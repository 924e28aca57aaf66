//! One working tree, with its latest snapshot and the works in it. It is stored as JSON.

use std::path::{Path, PathBuf};

use bullpen_base::repository::Layout;
use bullpen_base::watch::Trees;
use bullpen_dbus::{Error, Stage};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::base::{self, Footing};
use crate::blame::{self, Author};
use crate::crew::{Crew, Worker};
use crate::pull_request::PullRequest;
use crate::snapshot::{Camera, Snapshot, head_files};
use crate::stamps::Stamps;
use crate::store::{Entry, Id, Store};
use crate::work::Work;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkout {
    pub top: PathBuf,
    /// Git's folder for it.
    pub own: PathBuf,
    pub is_linked: bool,
    /// When git made it, which tells it from a later worktree in the same place.
    pub made_usec: u64,
    pub base: String,
    /// The latest snapshot, and when it was first seen.
    pub tree: Id,
    pub looked_usec: u64,
    /// As [`Footing::fork`] last was.
    pub fork: Id,
    /// The latest snapshot that differed from the fork, as a commit.
    pub offered: Id,
    /// The snapshot whose every change was found in the base.
    pub merged: Id,
    /// The act that has removed it.
    pub removed_by: Option<String>,
    pub failure: Option<Failure>,
    /// Of its latest setup, check or teardown.
    pub terminal: String,
    pub pull_request: PullRequest,
    pub works: Vec<Work>,
    #[serde(skip)]
    pub now: Present,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Failure {
    pub reason: String,
    /// For the agent, if it can mend this.
    pub message: Option<String>,
    /// A trial merge with the base has found it, so it holds only while such a merge has a conflict.
    #[serde(default)]
    pub is_from_trial: bool,
}

/// What a new daemon finds out anew.
#[derive(Default)]
pub struct Present {
    pub camera: Option<Camera>,
    pub snapshot: Snapshot,
    pub footing: Footing,
    /// The refs and the head that the footing was read from.
    footing_source: (Stamps, Option<Id>),
    /// The snapshot on top of `HEAD`, once that is needed.
    pub commit: Option<Id>,
    pub stage: Stage,
    /// A turn has begun or ended, or a tool has run.
    pub is_due: bool,
    pub is_missing: bool,
    /// It is set to give up the merge that is under way.
    pub cancelling: watch::Sender<bool>,
    /// The latest snapshot whose borrowed objects have been copied.
    pub kept_tree: Id,
}

/// Whose the changes are that a look finds.
#[derive(Clone, Copy)]
pub enum Blame {
    ByTime,
    /// Bullpen has made them, on behalf of the work in this place or of nobody.
    On(Option<usize>),
}

impl Checkout {
    pub fn layout(&self, common: &Path) -> Layout {
        Layout { top: self.top.clone(), own: self.own.clone(), common: common.to_owned() }
    }

    pub fn owner(&self) -> Option<&Work> {
        self.works.iter().find(|work| work.is_owner)
    }

    pub fn is_merged(&self) -> bool {
        !self.merged.is_empty() && self.merged == self.tree
    }

    /// Whether it is shown and kept up to date. A worktree with work in it stays so when its session has gone.
    pub fn shows(&self, work: &Work) -> bool {
        let is_left =
            work.is_owner && (self.tree != self.fork || self.is_merged() || self.now.stage != Stage::Unknown);
        self.removed_by.is_none()
            && !self.now.is_missing
            && work.terminal.is_empty()
            && (work.worker.is_some() || is_left)
    }

    pub fn is_shown(&self) -> bool {
        self.works.iter().any(|work| self.shows(work))
    }

    /// The work of this worker. The next session in a worktree takes over from the one that has left it.
    pub fn work_for(&mut self, worker: &Worker) -> &mut Work {
        let may_own = self.is_linked && worker.terminal.is_empty();
        let is_vacant =
            |work: &Work| may_own && work.is_owner && work.worker.is_none() && work.agent.is_empty();
        let known = self.works.iter().position(|work| work.is_of(worker));
        let place = known.or_else(|| self.works.iter().position(is_vacant)).unwrap_or_else(|| {
            self.works.push(Work::new(&worker.name, may_own && self.owner().is_none()));
            self.works.len() - 1
        });
        &mut self.works[place]
    }

    /// One of these changes whenever its head or its base moves.
    pub fn ref_files(&self, layout: &Layout) -> Vec<PathBuf> {
        let mut files = head_files(layout, &self.now.snapshot.branch);
        if !self.base.is_empty() {
            files.extend(self.now.footing.files(layout, &self.base, &self.now.snapshot.branch));
        }
        files
    }

    pub async fn commit(&mut self, store: &Store) -> Result<Id, Error> {
        if let Some(commit) = &self.now.commit {
            return Ok(commit.clone());
        }
        let commit = store.commit(&self.tree, self.now.snapshot.head.as_deref()).await?;
        Ok(self.now.commit.insert(commit).clone())
    }

    /// Takes a snapshot if anything has changed. Returns whether it has changes that no work has yet.
    pub async fn take_snapshot(&mut self, eyes: &Eyes<'_>) -> Result<bool, Error> {
        let (layout, store) = (self.layout(eyes.common), eyes.store);
        self.now.is_due = false;
        let camera = self.now.camera.get_or_insert_with(|| Camera::new(store, &layout, eyes.trees));
        if let Some(snapshot) = camera.take(store, &layout).await? {
            (self.now.snapshot, self.now.commit) = (snapshot, None);
        }
        if self.is_linked {
            self.find_footing(store, &layout).await?;
        }
        Ok(self.now.snapshot.tree != self.tree)
    }

    /// Gives each change in the latest snapshot, which was begun at this time, to its work.
    pub async fn take_in(&mut self, eyes: &Eyes<'_>, blame: Blame, began_usec: u64) -> Result<(), Error> {
        let (before, store) = (self.tree.clone(), eyes.store);
        if let Err(error) = self.share_out(eyes, blame).await {
            if self.has_all_objects(store).await {
                return Err(error);
            }
            self.start_afresh();
            self.share_out(eyes, blame).await?;
        }
        if self.tree != before {
            self.looked_usec = began_usec;
        }
        Ok(())
    }

    async fn find_footing(&mut self, store: &Store, layout: &Layout) -> Result<(), Error> {
        // The head may have moved since the snapshot, and the stamps would not tell of that again.
        let source = (Stamps::of(self.ref_files(layout)).await?, self.now.snapshot.head.clone());
        if source == self.now.footing_source {
            return Ok(());
        }
        let (git, Snapshot { head, branch, .. }) = (store.git.at(&self.top), &self.now.snapshot);
        let Some(head) = head else { return Ok(()) };
        self.now.footing = Footing::read(&git, &self.base, head, branch).await?;
        if self.now.footing.tips.is_empty() {
            self.base = base::guess(&git, layout, branch).await?;
            self.now.footing = Footing::read(&git, &self.base, head, branch).await?;
        }
        self.now.footing_source = source;
        Ok(())
    }

    pub fn set_base(&mut self, base: String) {
        (self.base, self.now.footing_source) = (base, Default::default());
    }

    async fn share_out(&mut self, eyes: &Eyes<'_>, blame: Blame) -> Result<(), Error> {
        let (store, now) = (eyes.store, self.now.snapshot.tree.clone());
        if self.tree.is_empty() {
            self.tree = match &self.now.snapshot.head {
                Some(head) => base::tree_of(&store.git, head).await?,
                None => store.empty_tree.clone(),
            };
            self.fork = self.now.footing.fork.clone().unwrap_or(self.tree.clone());
        }
        let fork = self.now.footing.fork.clone().unwrap_or(self.fork.clone());
        let is_concerned = |place: usize, work: &Work| {
            work.is_owner
                || work.open_turns().next().is_some()
                || matches!(blame, Blame::On(Some(own)) if own == place)
        };
        // With nobody else to blame, the owner's marks stay as they are.
        let is_in_doubt = self.works.iter().any(|work| work.open_turns().next().is_some());
        let entries = match is_in_doubt || matches!(blame, Blame::On(_)) {
            true => store.entries(&self.tree, &now).await?,
            false => Vec::new(),
        };
        let authors = match blame {
            Blame::On(place) => vec![Vec::from_iter(place.map(|place| (place, None))); entries.len()],
            Blame::ByTime => {
                blame::authors(eyes.crew, &self.top, &self.works, &entries, self.looked_usec).await?
            }
        };
        let sessions = Vec::from_iter(self.works.iter().map(|work| work.terminal.is_empty()));
        let step = Step { store, from: &self.tree, to: &now, entries: &entries, authors: &authors };
        // A look that fails or is given up changes no work.
        let mut changed = Vec::new();
        for (place, work) in self.works.iter().enumerate().filter(|(place, work)| is_concerned(*place, work))
        {
            let mut work = work.clone();
            if work.at.is_empty() && work.is_owner {
                work.restart(&self.fork, &self.tree);
            }
            step.apply(place, &mut work, &sessions).await?;
            follow_base(store, &mut work, &self.fork, &fork).await?;
            for turn in
                work.turns.iter_mut().filter(|turn| turn.ended_usec.is_some() && turn.after.is_empty())
            {
                turn.after.clone_from(&now);
            }
            work.turns.retain(|turn| turn.is_prompted || turn.before != turn.after);
            changed.push((place, work));
        }
        changed.into_iter().for_each(|(place, work)| self.works[place] = work);
        (self.tree, self.fork) = (now, fork);
        Ok(())
    }

    pub fn roots(&self) -> impl Iterator<Item = &Id> {
        let all = [&self.tree, &self.fork].into_iter().chain(self.works.iter().flat_map(Work::roots));
        all.filter(|id| !id.is_empty())
    }

    async fn has_all_objects(&self, store: &Store) -> bool {
        let roots = String::from_iter(self.roots().flat_map(|id| [id, "\n"]));
        store.git.run(&["rev-list", "--objects", "--quiet", "--stdin"], roots.as_bytes()).await.is_ok()
    }

    /// Lets go of every snapshot. The comments stay on their lines' numbers.
    pub fn start_afresh(&mut self) {
        (self.tree, self.fork, self.now.commit) = Default::default();
        for work in &mut self.works {
            work.has_lost_marks = !work.at.is_empty();
            work.restart("", "");
            work.turns.retain(|turn| turn.after.is_empty());
            work.turns.iter_mut().for_each(|turn| turn.before.clear());
            work.comments.iter_mut().for_each(|one| (one.file, one.tree) = Default::default());
        }
    }
}

/// What a look needs.
pub struct Eyes<'a> {
    pub store: &'a Store,
    pub common: &'a Path,
    pub crew: &'a dyn Crew,
    pub trees: &'a Trees,
}

/// From one snapshot to the next.
struct Step<'a> {
    store: &'a Store,
    from: &'a str,
    to: &'a str,
    entries: &'a [Entry],
    authors: &'a [Vec<Author>],
}

impl Step<'_> {
    /// `sessions` tells of each work whether it is not a terminal's.
    async fn apply(&self, place: usize, work: &mut Work, sessions: &[bool]) -> Result<(), Error> {
        work.bring_up(self.store, self.from).await?;
        let others = self.without(|(author, _)| author == place).await?;
        work.carry_marks(self.store, self.from, &others).await?;
        work.at = self.to.to_owned();
        for (entry, authors) in self.entries.iter().zip(self.authors) {
            let rivals = Vec::from_iter(authors.iter().map(|one| one.0).filter(|author| sessions[*author]));
            if rivals.len() > 1 && rivals.contains(&place) {
                work.mixed.insert(entry.path.to_string_lossy().into_owned());
            }
        }
        for turn in work.turns.iter_mut().filter(|turn| turn.after.is_empty()) {
            let own = Some(turn.number);
            let before = if turn.before.is_empty() { self.from } else { &turn.before };
            let others = self.without(|author| author == (place, own)).await?;
            turn.before = self.store.carry(before, self.from, &others).await?.tree;
        }
        Ok(())
    }

    /// The later snapshot, as it would be without the changes of these authors.
    async fn without(&self, is_meant: impl Fn(Author) -> bool) -> Result<Id, Error> {
        let pairs = self.entries.iter().zip(self.authors);
        let others = pairs.filter(|(_, authors)| !authors.iter().copied().any(&is_meant));
        let others = Vec::from_iter(others.map(|(entry, _)| entry.clone()));
        if !others.is_empty() && others.len() == self.entries.len() {
            return Ok(self.to.to_owned());
        }
        self.store.graft(self.from, &others).await
    }
}

/// What a worktree takes in from its base, by a rebase or a merge, is nobody's work.
async fn follow_base(store: &Store, work: &mut Work, from: &str, to: &str) -> Result<(), Error> {
    let open = work.turns.iter_mut().filter(|turn| turn.after.is_empty()).map(|turn| &mut turn.before);
    for mark in open.chain([&mut work.start, &mut work.reviewed]) {
        *mark = store.carry_base(mark, from, to).await?;
    }
    Ok(())
}
