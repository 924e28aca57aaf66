//! Keeps a repository's reviews true: takes the snapshots that are due, counts, and shows the result.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bullpen_base::task::off_thread;
use bullpen_base::watch::{TreeWatch, WatchedPaths};
use bullpen_dbus::{Error, Review, sums};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::checkout::{Blame, Checkout};
use crate::repository::{Held, Repository};
use crate::store::Store;
use crate::work::Work;

/// Between two surveys that follow at once, at the least.
const PAUSE: Duration = Duration::from_millis(50);

impl Repository {
    pub async fn attend(self: Arc<Self>) {
        let (watch, mut looks_at_all) = (Arc::new(self.shared.watch.sibling()), true);
        tokio::spawn(self.clone().follow_pull_requests());
        loop {
            let (mut held, began) = (self.hold().await, Instant::now());
            let surveying = held.survey(looks_at_all).await;
            if let Err(error) = surveying.and(held.tidy().await) {
                tracing::warn!("{}: {}", self.layout.top.display(), error.message());
            }
            let (refs, contested, own_watch) = (held.ref_files(), held.contested_trees(), watch.clone());
            drop(held);
            let may_have_missed = off_thread(move || own_watch.set(refs)).await.unwrap_or(false);
            // A repository that never rests gets half a core at most.
            sleep(began.elapsed().clamp(PAUSE, Duration::from_secs(2))).await;
            // A conflict that the user resolves by hand has to go too.
            let mut edits =
                JoinSet::from_iter(contested.into_iter().map(|tree| async move { tree.changed().await }));
            looks_at_all = may_have_missed
                || tokio::select! {
                    () = self.wake.notified() => false,
                    () = watch.changed() => true,
                    Some(_) = edits.join_next() => true,
                };
        }
    }
}

impl Held<'_> {
    /// Without `looks_at_all`, only the working trees that are due get a snapshot.
    pub async fn survey(&mut self, looks_at_all: bool) -> Result<(), Error> {
        self.drop_outdated().await?;
        self.find_strays().await;
        for place in 0..self.record.checkouts.len() {
            let checkout = &self.record.checkouts[place];
            let has_marks = !checkout.tree.is_empty();
            let is_open = checkout.is_shown() && has_marks && (looks_at_all || checkout.now.camera.is_none());
            if (is_open || checkout.now.is_due) && checkout.removed_by.is_none() && !checkout.now.is_missing {
                let looking = self.look_and_bring_up(place).await;
                // One broken working tree leaves the others as they are, and whoever asks for it gets the error.
                looking.unwrap_or_else(|error| tracing::debug!("{}", error.message()));
            }
        }
        if self.record.checkouts.iter().any(|checkout| checkout.is_shown() && checkout.now.camera.is_some()) {
            self.find_conflicts().await?;
        } else {
            self.conflicts.clear();
        }
        self.publish().await
    }

    /// Shows this work as it is now, and leaves the rest to the background.
    pub async fn publish_with(&mut self, work: &str) -> Result<(), Error> {
        let has_it =
            |checkout: &Checkout| checkout.is_shown() && checkout.works.iter().any(|own| own.id == work);
        if let Some(place) = self.record.checkouts.iter().position(has_it) {
            self.look_and_bring_up(place).await?;
        }
        self.repository.wake.notify_one();
        self.publish().await
    }

    /// Whoever was in a working tree that has gone may be in a new one at the same place.
    async fn find_strays(&mut self) {
        let works = self.record.checkouts.iter().filter(|one| one.now.is_missing).flat_map(|one| &one.works);
        let keys = Vec::from_iter(works.filter_map(|work| Some(work.worker.as_ref()?.key())));
        if !keys.is_empty() {
            self.repository.shared.note_workers(|worker| keys.contains(&worker.key())).await;
            self.take_notes();
        }
    }

    async fn look_and_bring_up(&mut self, place: usize) -> Result<(), Error> {
        let store = self.look(place, Blame::ByTime).await?;
        let checkout = &mut self.record.checkouts[place];
        for work in checkout.works.iter_mut().filter(|work| work.worker.is_some()) {
            work.bring_up(&store, &checkout.tree).await?;
        }
        Ok(())
    }

    /// Stores the record, and shows each review as that has it.
    pub async fn publish(&mut self) -> Result<(), Error> {
        let has_marks = |checkout: &Checkout| checkout.is_shown() && !checkout.tree.is_empty();
        let store = if self.record.checkouts.iter().any(has_marks) { self.store().await.ok() } else { None };
        let mut reviews = HashMap::new();
        for checkout in &self.record.checkouts {
            for work in checkout.works.iter().filter(|work| checkout.shows(work)) {
                reviews.insert(work.id.clone(), self.review(store.as_ref(), checkout, work).await);
            }
        }
        let crew = &self.repository.shared.crew;
        let mut gone = std::mem::replace(&mut self.shown, reviews);
        for (id, review) in &self.shown {
            if gone.remove(id).as_ref() != Some(review) {
                crew.show(review.clone());
            }
        }
        gone.into_values().for_each(|review| crew.withdraw(review));
        self.save().await
    }

    async fn review(&self, store: Option<&Store>, checkout: &Checkout, work: &Work) -> Review {
        let mut counts = [(0, 0, 0); 2];
        for (count, mark) in counts.iter_mut().zip([&work.start, &work.reviewed]) {
            if let Some(store) = store {
                *count = sums(&store.files(&checkout.top, mark, &work.at).await.unwrap_or_default());
            }
        }
        let [(files, added, removed), (new_files, new_added, new_removed)] = counts;
        let mut review = Review {
            id: work.id.clone(),
            name: work.name.clone(),
            agent: work.agent.clone(),
            session: work.worker.as_ref().map(|worker| worker.session.clone()).unwrap_or_default(),
            folder: checkout.top.display().to_string(),
            is_worktree: checkout.is_linked,
            branch: checkout.now.snapshot.branch.clone(),
            base: checkout.base.clone(),
            files,
            added,
            removed,
            new_files,
            new_added,
            new_removed,
            comments: work.comments.len() as u32,
            shared_with: checkout.others(work),
            stage: checkout.now.stage,
            terminal: checkout.terminal.clone(),
            failure: checkout.failure.as_ref().map(|failure| failure.reason.clone()).unwrap_or_default(),
            can_hand_back: checkout.failure.as_ref().is_some_and(|failure| failure.message.is_some()),
            is_merged: checkout.is_merged(),
            pull_request: checkout.pull_request.number,
            pull_request_url: checkout.pull_request.url.clone(),
            pull_request_state: checkout.pull_request.state,
            checks: checkout.pull_request.checks,
            ..Review::default()
        };
        for conflict in self.conflicts.iter().filter(|conflict| conflict.reviews.contains(&work.id)) {
            let other = usize::from(conflict.reviews[0] == work.id);
            review.conflicts.push(conflict.names[other].clone());
            review.rivals.extend(conflict.reviews.get(other).cloned());
            review.conflict_paths.extend(conflict.paths.iter().cloned());
        }
        review.conflict_paths.sort();
        review.conflict_paths.dedup();
        review
    }

    /// Only a worktree has a base to follow.
    fn ref_files(&self) -> WatchedPaths {
        let mut paths = WatchedPaths::default();
        for checkout in self.record.checkouts.iter().filter(|one| one.is_linked && one.is_shown()) {
            let layout = checkout.layout(&self.repository.layout.common);
            checkout.ref_files(&layout).iter().for_each(|file| paths.note(file));
        }
        paths
    }

    fn contested_trees(&self) -> Vec<Arc<TreeWatch>> {
        let is_contested =
            |work: &Work| self.conflicts.iter().any(|conflict| conflict.reviews.contains(&work.id));
        let contested =
            self.record.checkouts.iter().filter(|checkout| checkout.works.iter().any(is_contested));
        let watches = contested.filter_map(|checkout| Some(checkout.now.camera.as_ref()?.watch.clone()));
        watches.filter(|watch| watch.is_watching()).collect()
    }
}

impl Checkout {
    /// The names of those who work in it besides.
    pub fn others(&self, work: &Work) -> Vec<String> {
        let is_here = |other: &&Work| other.worker.as_ref().is_some_and(|worker| !worker.session.is_empty());
        self.works
            .iter()
            .filter(is_here)
            .filter(|other| other.id != work.id)
            .map(|other| other.name.clone())
            .collect()
    }
}
