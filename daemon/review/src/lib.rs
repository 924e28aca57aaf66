//! What agents have changed in git repositories: snapshots, reviews and conflicts, and reverting, merging,
//! discarding and undoing.
//!
//! - Looking writes nothing in a repository, and takes none of its locks. No git runs while nothing changes.
//! - An act is on record before its first step, and the next daemon finishes it or takes it back.
//! - An act deletes nothing. What it replaces or removes is kept until it can no longer be undone.

mod acts;
mod base;
mod blame;
mod carrying;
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
mod shared;
mod snapshot;
mod stamps;
mod status;
mod store;
mod subject;
mod survey;
mod work;

use std::path::PathBuf;
use std::sync::Arc;

use bullpen_base::clock::now_usec;
use bullpen_base::database::{Database, Json, Rows};
use bullpen_base::watch::{Trees, Watch};
use bullpen_dbus::{Conflict, Error, Paths, Review};

pub use self::acts::{MergeOptions, RevertOptions};
pub use self::changes::{Diff, PatchOptions, Sides};
pub use self::comments::NewComment;
pub use self::crew::{Activity, Command, Crew, Deed, Finished, Worker};
use self::repository::Repository;
use self::shared::Shared;
pub use self::subject::{Subject, Who};
pub use self::work::Span;

#[derive(Clone)]
pub struct Reviews {
    shared: Arc<Shared>,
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
            repositories: Default::default(),
            workers: Default::default(),
        });
        for (common, Json(record)) in stored {
            let repository = Repository::start(shared.clone(), PathBuf::from(&common), record);
            shared.repositories.lock().insert(common.into(), repository);
        }
        let reviews = Self { shared };
        reviews.recover().await?;
        tokio::spawn(reviews.clone().expire_acts());
        Ok(reviews)
    }

    /// Takes note of what each worker does now. The snapshots that this calls for follow in the background.
    pub async fn catch_up(&self) {
        self.shared.catch_up().await;
    }

    /// The open work as it is now, and the conflicts in it.
    pub async fn list(&self, asks_for_pull_requests: bool) -> Result<(Vec<Review>, Vec<Conflict>), Error> {
        self.catch_up().await;
        let (mut reviews, mut conflicts) = (Vec::new(), Vec::new());
        for repository in self.shared.all() {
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
        // Work that has been merged or discarded is no longer shown, and is kept for an undo.
        for repository in self.shared.all().iter() {
            repository.hold().await.erase(session).await?;
        }
        Ok(())
    }
}
