//! What agents have changed in git repositories: snapshots, reviews and conflicts, and reverting, merging,
//! discarding and undoing.
//!
//! - Looking writes nothing in a repository, and takes none of its locks. No git runs while nothing changes.
//! - An act is on record before its first step, and the next daemon finishes it or takes it back.
//! - An act deletes nothing. What it replaces or removes is kept until it can no longer be undone.

mod acts;
mod base;
mod blame;
mod changes;
mod checkout;
mod commands;
mod comments;
mod conflicts;
mod crew;
mod listing;
mod pull_request;
mod repository;
mod retention;
mod snapshot;
mod stamps;
mod store;
mod subject;
mod survey;
mod work;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bullpen_base::clock::now_usec;
use bullpen_base::database::{Database, Json, Rows};
use bullpen_base::folder::look_into;
use bullpen_base::repository::Layout;
use bullpen_base::watch::{Trees, Watch};
use bullpen_dbus::{Conflict, Error, Paths, Review};
use parking_lot::Mutex;

pub use self::acts::{MergeOptions, RevertOptions};
pub use self::changes::{Diff, PatchOptions, Sides};
pub use self::comments::NewComment;
pub use self::crew::{Activity, Command, Crew, Deed, Finished, Worker};
use self::repository::{Note, Repository, Shared};
pub use self::subject::{Subject, Who};
pub use self::work::Span;

/// A worker, with the working tree that it is in.
type Placed = (Worker, Option<Layout>);

#[derive(Clone)]
pub struct Reviews {
    shared: Arc<Shared>,
    /// By git's common folder.
    repositories: Arc<Mutex<HashMap<PathBuf, Arc<Repository>>>>,
    /// Each worker as it was last noted, by its key.
    workers: Arc<tokio::sync::Mutex<HashMap<String, Placed>>>,
}

impl Reviews {
    pub async fn open(paths: &Paths, database: Database, crew: Arc<dyn Crew>) -> Result<Self, Error> {
        let sql = "SELECT repository, record FROM reviews";
        let stored = database
            .run(move |database| database.rows(sql, [], |row| <(String, Json<_>)>::try_from(row)))
            .await?;
        let shared = Arc::new(Shared {
            database,
            crew,
            snapshots: paths.snapshots(),
            reverts: paths.reverts(),
            trees: Trees::default(),
            watch: Watch::default(),
            started_usec: now_usec(),
            acts_changed: Default::default(),
            recovering: Arc::default(),
        });
        let repositories = stored.into_iter().map(|(common, Json(record))| {
            (PathBuf::from(&common), Repository::start(shared.clone(), common.into(), record))
        });
        let repositories = Arc::new(Mutex::new(repositories.collect()));
        let reviews = Self { shared, repositories, workers: Arc::default() };
        reviews.recover().await?;
        tokio::spawn(reviews.clone().expire_acts());
        Ok(reviews)
    }

    /// Takes note of what each worker does now. The snapshots that this calls for follow in the background.
    pub async fn catch_up(&self) {
        let mut known = self.workers.lock().await;
        let mut gone = known.clone();
        for worker in self.shared.crew.workers() {
            let before = gone.remove(&worker.key());
            if before.as_ref().is_some_and(|(noted, _)| *noted == worker) {
                continue;
            }
            let layout = locate(&worker).await;
            if let Some((noted, Some(left))) = before.filter(|(_, left)| *left != layout) {
                self.repository(&left).note(Note::Gone(noted));
            }
            if let Some(layout) = &layout {
                self.repository(layout).note(Note::Here(worker.clone(), layout.clone()));
            }
            known.insert(worker.key(), (worker, layout));
        }
        for (key, (worker, layout)) in gone {
            known.remove(&key);
            layout.inspect(|layout| self.repository(layout).note(Note::Gone(worker)));
        }
        self.all().iter().for_each(|repository| repository.begin());
    }

    /// The open work as it is now, and the conflicts in it.
    pub async fn list(&self, asks_for_pull_requests: bool) -> Result<(Vec<Review>, Vec<Conflict>), Error> {
        self.catch_up().await;
        let (mut reviews, mut conflicts) = (Vec::new(), Vec::new());
        for repository in self.all() {
            if asks_for_pull_requests {
                repository.refresh_pull_requests(|_| true).await;
            }
            let mut held = repository.hold().await;
            held.survey(true).await?;
            reviews.extend(held.shown.values().cloned());
            conflicts.extend(held.conflicts.iter().cloned());
        }
        reviews.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
        Ok((reviews, conflicts))
    }

    /// Erases a session's prompts, comments and snapshots. Its worktree stays, and can still be merged.
    pub async fn erase(&self, session: &str) -> Result<(), Error> {
        for repository in self.all().iter().filter(|repository| repository.knows(session)) {
            repository.hold().await.erase(session).await?;
        }
        Ok(())
    }

    fn repository(&self, layout: &Layout) -> Arc<Repository> {
        let start =
            || Repository::start(self.shared.clone(), layout.common.clone(), repository::Record::of(layout));
        self.repositories.lock().entry(layout.common.clone()).or_insert_with(start).clone()
    }

    fn all(&self) -> Vec<Arc<Repository>> {
        self.repositories.lock().values().cloned().collect()
    }
}

/// A session that has entered a worktree works there. Any other step into a folder changes nothing.
async fn locate(worker: &Worker) -> Option<Layout> {
    let (began, now) = (layout_of(&worker.folder).await, layout_of(&worker.cwd).await);
    now.clone().filter(Layout::is_linked).or(began).or(now)
}

/// A home folder that is under git for its settings' sake is no project.
async fn layout_of(folder: &str) -> Option<Layout> {
    let find = |folder: &Path| {
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let is_project =
            |layout: &Layout| layout.own.join("HEAD").exists() && Some(&layout.top) != home.as_ref();
        Layout::around(&folder.canonicalize().ok()?).filter(is_project)
    };
    look_into(folder, find).await.ok().flatten()
}
