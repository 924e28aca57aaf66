//! Finding the work that a call is about.

use std::path::PathBuf;
use std::sync::Arc;

use bullpen_base::repository::Layout;
use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::{Error, Review, Stage};

use crate::Reviews;
use crate::checkout::{Blame, Checkout};
use crate::crew::Worker;
use crate::repository::{Held, Note, Repository, made_usec};
use crate::shared::layout_of;
use crate::store::Store;
use crate::work::Work;

#[derive(Clone, Copy)]
pub enum Who<'a> {
    Review(&'a str),
    Agent(&'a str),
    Session(&'a str),
    Terminal(&'a str),
    /// The name that a worktree's agent had, or the name of its folder or its branch.
    Worktree(&'a str),
}

/// What a work is found by.
#[derive(Clone)]
pub struct Card {
    id: String,
    agent: String,
    pub sessions: Vec<String>,
    terminal: String,
    top: PathBuf,
    /// Git's folder for its working tree, and when that was made.
    origin: (PathBuf, u64),
    /// Only a worktree's owner has these.
    names: Vec<String>,
    /// The greatest is the one that is meant.
    rank: (bool, u64),
}

/// One work.
#[derive(Clone)]
pub struct Subject {
    pub(crate) repository: Arc<Repository>,
    pub(crate) id: String,
}

/// A work whose repository is held.
pub struct Seat<'a> {
    pub held: Held<'a>,
    pub checkout: usize,
    pub work: usize,
}

impl Who<'_> {
    fn is(self, worker: &Worker) -> bool {
        match self {
            Self::Agent(id) => !id.is_empty() && worker.agent == id,
            Self::Session(id) => !id.is_empty() && worker.session == id,
            Self::Terminal(id) => !id.is_empty() && worker.terminal == id,
            Self::Review(_) | Self::Worktree(_) => false,
        }
    }
}

impl Card {
    pub fn all(checkouts: &[Checkout]) -> Vec<Self> {
        let card = |checkout: &Checkout, work: &Work| {
            let folder = checkout.top.file_name().unwrap_or_default().to_string_lossy();
            let names = [&*work.name, &folder, &checkout.now.snapshot.branch].map(str::to_lowercase);
            Self {
                id: work.id.clone(),
                agent: work.agent.clone(),
                sessions: work.sessions.clone(),
                terminal: work.terminal.clone(),
                top: checkout.top.clone(),
                origin: (checkout.own.clone(), checkout.made_usec),
                names: if work.is_owner { names.into() } else { Vec::new() },
                rank: (work.worker.is_some(), work.active_usec),
            }
        };
        let present =
            checkouts.iter().filter(|checkout| checkout.removed_by.is_none() && !checkout.now.is_missing);
        present.flat_map(|checkout| checkout.works.iter().map(move |work| card(checkout, work))).collect()
    }

    fn is(&self, who: Who<'_>) -> bool {
        match who {
            Who::Review("") | Who::Agent("") | Who::Terminal("") | Who::Worktree("") => false,
            Who::Review(id) => self.id == id,
            Who::Agent(id) => self.agent == id && self.rank.0,
            Who::Session(id) => self.sessions.iter().any(|own| own == id),
            Who::Terminal(id) => self.terminal == id,
            Who::Worktree(name) => self.names.contains(&name.to_lowercase()),
        }
    }
}

impl Reviews {
    pub async fn find(&self, who: Who<'_>) -> Result<Option<Subject>, Error> {
        self.catch_up().await;
        if let Some(subject) = self.find_noted(who).await? {
            return Ok(Some(subject));
        }
        // Its folder may have become a repository, or another worktree, while it was at rest.
        self.shared.note_workers(|worker| who.is(worker)).await;
        self.find_noted(who).await
    }

    async fn find_noted(&self, who: Who<'_>) -> Result<Option<Subject>, Error> {
        let is_about = |(Note::Here(worker, _) | Note::Gone(worker)): &Note| who.is(worker);
        let mut found = Vec::new();
        for repository in self.shared.all() {
            if repository.notes.lock().iter().any(is_about) {
                repository.hold().await;
            }
            let cards = Vec::from_iter(repository.cards.lock().iter().filter(|card| card.is(who)).cloned());
            for Card { id, top, origin: (own, made), rank, .. } in cards {
                // Its worktree may have been removed by hand since the last survey.
                if off_thread(move || made_usec(&own) == made).await? {
                    found.push((rank, top, Subject { repository: repository.clone(), id }));
                }
            }
        }
        if let (Who::Worktree(name), [(_, one, _), (_, other, _), ..]) = (who, &found[..]) {
            let (one, other) = (one.display(), other.display());
            return Err(Error::Ambiguous(format!(
                "\"{name}\" fits both {one} and {other}; give one of those paths"
            )));
        }
        Ok(found.into_iter().max_by_key(|(rank, ..)| *rank).map(|(.., subject)| subject))
    }

    /// The work in the linked worktree that has this folder, if that was there at this time.
    pub async fn find_in(&self, folder: &str, time_usec: u64) -> Option<Subject> {
        self.catch_up().await;
        let was_there = |layout: &Layout| layout.is_linked() && made_usec(&layout.own) <= time_usec;
        let layout = layout_of(folder).await.filter(was_there)?;
        let repository = self.shared.repository(&layout);
        repository.begin();
        let mut held = repository.hold().await;
        let checkout = held.checkout_for(&layout);
        if checkout.owner().is_none() {
            checkout.works.push(Work::new(&layout.top.file_name()?.to_string_lossy(), true));
        }
        let id = checkout.owner()?.id.clone();
        held.update_cards();
        drop(held);
        Some(Subject { repository, id })
    }
}

impl Subject {
    pub(crate) async fn seat(&self) -> Result<Seat<'_>, Error> {
        let held = self.repository.hold().await;
        let mut checkouts =
            held.record.checkouts.iter().enumerate().filter(|(_, one)| one.removed_by.is_none());
        let found = checkouts
            .find_map(|(place, one)| Some((place, one.works.iter().position(|work| work.id == self.id)?)));
        let (checkout, work) = found.ok_or_else(|| failed("its worktree has gone"))?;
        Ok(Seat { held, checkout, work })
    }

    /// With a snapshot of this moment.
    pub(crate) async fn fresh(&self) -> Result<(Seat<'_>, Store), Error> {
        let mut seat = self.seat().await?;
        let before = (seat.checkout().tree.clone(), seat.work().at.clone());
        let store = seat.held.look(seat.checkout, Blame::ByTime).await?;
        let tree = seat.checkout().tree.clone();
        seat.work_mut().bring_up(&store, &tree).await?;
        if before != (tree.clone(), tree) {
            self.repository.wake.notify_one();
        }
        Ok((seat, store))
    }

    /// It is `None` for a work that is not open.
    pub async fn review(&self) -> Option<Review> {
        let mut held = self.repository.hold().await;
        held.survey(true).await.ok()?;
        held.shown.get(&self.id).cloned()
    }

    /// The agent's id, or else the session's. It is empty if the work never had either.
    pub async fn addressee(&self) -> Result<String, Error> {
        let seat = self.seat().await?;
        let work = seat.work();
        Ok(if work.agent.is_empty() { work.session() } else { &work.agent }.to_owned())
    }

    pub(crate) async fn change(&self, change: impl FnOnce(&mut Checkout) + Send) -> Result<(), Error> {
        let mut seat = self.seat().await?;
        change(seat.checkout_mut());
        seat.held.publish().await
    }

    pub(crate) async fn set_stage(&self, stage: Stage) -> Result<(), Error> {
        self.change(|checkout| checkout.now.stage = stage).await
    }
}

impl Seat<'_> {
    pub fn checkout(&self) -> &Checkout {
        &self.held.record.checkouts[self.checkout]
    }

    pub fn checkout_mut(&mut self) -> &mut Checkout {
        &mut self.held.record.checkouts[self.checkout]
    }

    pub fn work(&self) -> &Work {
        &self.checkout().works[self.work]
    }

    pub fn work_mut(&mut self) -> &mut Work {
        let place = self.work;
        &mut self.checkout_mut().works[place]
    }
}
