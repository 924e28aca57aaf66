//! What all repositories have in common, and which of them each worker is in.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bullpen_base::database::Database;
use bullpen_base::folder::look_into;
use bullpen_base::repository::Layout;
use bullpen_base::watch::{Trees, Watch};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::crew::{Crew, Worker};
use crate::repository::{Note, Record, Repository};

/// A worker, with the working tree that it is in.
type Placed = (Worker, Option<Layout>);

/// It lasts as long as the daemon.
pub struct Shared {
    pub database: Database,
    pub crew: Arc<dyn Crew>,
    pub snapshots: PathBuf,
    pub reverts: PathBuf,
    pub trees: Trees,
    pub watch: Watch,
    pub started_usec: u64,
    pub acts_changed: Notify,
    /// Held until the acts that the last daemon has left are finished.
    pub recovering: Arc<tokio::sync::Mutex<()>>,
    /// By git's common folder.
    pub repositories: Mutex<HashMap<PathBuf, Arc<Repository>>>,
    /// Each worker as it was last noted, by its key.
    pub workers: tokio::sync::Mutex<HashMap<String, Placed>>,
}

impl Shared {
    /// Takes note of what each worker does now. The snapshots that this calls for follow in the background.
    pub async fn catch_up(self: &Arc<Self>) {
        self.note_workers(|_| false).await;
    }

    /// The folder of a worker that `may_have_moved` is looked at even if the worker has not changed.
    pub async fn note_workers(self: &Arc<Self>, may_have_moved: impl Fn(&Worker) -> bool) {
        let mut known = self.workers.lock().await;
        let mut gone = known.clone();
        for worker in self.crew.workers() {
            let before = gone.remove(&worker.key());
            if before.as_ref().is_some_and(|(noted, _)| *noted == worker) && !may_have_moved(&worker) {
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

    pub fn repository(self: &Arc<Self>, layout: &Layout) -> Arc<Repository> {
        let start = || Repository::start(self.clone(), layout.common.clone(), Record::of(layout));
        self.repositories.lock().entry(layout.common.clone()).or_insert_with(start).clone()
    }

    pub fn all(&self) -> Vec<Arc<Repository>> {
        self.repositories.lock().values().cloned().collect()
    }
}

/// A session that has entered a worktree works there. Any other step into a folder changes nothing.
async fn locate(worker: &Worker) -> Option<Layout> {
    let (began, now) = (layout_of(&worker.folder).await, layout_of(&worker.cwd).await);
    now.clone().filter(Layout::is_linked).or(began).or(now)
}

/// A home folder that is under git for its settings' sake is no project.
pub async fn layout_of(folder: &str) -> Option<Layout> {
    let find = |folder: &Path| {
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let is_project =
            |layout: &Layout| layout.own.join("HEAD").exists() && Some(&layout.top) != home.as_ref();
        Layout::around(&folder.canonicalize().ok()?).filter(is_project)
    };
    look_into(folder, find).await.ok().flatten()
}
