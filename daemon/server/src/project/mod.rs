//! Each project's plans and health.
//!
//! - A provider reads one source and gives a plain value. Nothing here writes into a project.
//! - A project is watched only while somebody holds a [`Care`] for it. Any call reads it anew.
//! - Nothing in a project can name a program to run.

mod attend;
mod diagnostics;
mod git;
mod openspec;
mod orchestration;
mod program;
mod settings;
mod status_file;
mod tracked;
mod trail;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bullpen_dbus::Error;
use bullpen_dbus::project::{Job, Overview, Source};
use parking_lot::Mutex;
use tokio::sync::watch::Receiver;

pub use self::attend::attend;
pub use self::settings::{Options, Settings};
use self::tracked::Tracked;
use self::watch::Watches;
use crate::board::Board;
use crate::daemon::off_thread;

/// So many that nobody cares for keep their last good values.
const REMEMBERED: usize = 32;

pub type Care = Receiver<Arc<Overview>>;

/// What every project shares.
struct Context {
    board: Board,
    settings: Receiver<Arc<Settings>>,
    watches: Watches,
    /// Each with its folder.
    jobs: Mutex<Vec<(String, Job)>>,
}

#[derive(Clone)]
pub struct Projects {
    context: Arc<Context>,
    /// The latest to be asked for comes last.
    tracked: Arc<Mutex<Vec<Arc<Tracked>>>>,
}

impl Projects {
    pub fn new(board: Board, settings: Receiver<Arc<Settings>>) -> Self {
        let context = Context { board, settings, watches: Watches::default(), jobs: Mutex::default() };
        Self { context: Arc::new(context), tracked: Arc::default() }
    }

    /// With `runs_command`, the user's diagnostics command runs first.
    pub async fn read(
        &self,
        folder: String,
        runs_command: bool,
    ) -> Result<(Arc<Overview>, Vec<Source>), Error> {
        let project = self.find(folder).await?;
        tokio::join!(project.read(), async {
            if runs_command {
                project.run_command().await
            }
        });
        Ok((project.overview(), project.sources()))
    }

    /// It blocks, and does not wait for git.
    pub fn read_files(&self, folder: &str) -> Result<Arc<Overview>, Error> {
        let project = self.at(self.root_of(folder)?);
        project.read_files();
        Ok(project.overview())
    }

    pub async fn await_change(&self, folder: String, known: u64) -> Result<u64, Error> {
        let project = self.find(folder).await?;
        let mut care = project.care();
        project.read().await;
        let changed = care.wait_for(|overview| overview.digest() != known).await;
        Ok(changed.map_or(known, |overview| overview.digest()))
    }

    async fn find(&self, folder: String) -> Result<Arc<Tracked>, Error> {
        let projects = self.clone();
        off_thread(move || projects.root_of(&folder).map(|root| projects.at(root))).await?
    }

    /// The nearest folder that has any source or is in the settings, or else the folder itself.
    fn root_of(&self, folder: &str) -> Result<PathBuf, Error> {
        let whole = PathBuf::from(crate::folder::existing(folder)?);
        let settings = self.context.settings.borrow().clone();
        let is_root = |folder: &&Path| {
            let mut marks =
                [".git", settings::FILE].iter().chain(diagnostics::FILES).chain(orchestration::FILES);
            settings.names(folder)
                || openspec::is_home(folder)
                || marks.any(|mark| folder.join(mark).exists())
        };
        Ok(whole.ancestors().find(is_root).unwrap_or(&whole).to_owned())
    }

    fn at(&self, root: PathBuf) -> Arc<Tracked> {
        let mut all = self.tracked.lock();
        let known = all.iter().position(|project| project.root == root).map(|place| all.remove(place));
        let is_unused = |project: &Arc<Tracked>| Arc::strong_count(project) == 1;
        if all.iter().filter(|project| is_unused(project)).count() >= REMEMBERED {
            all.iter().position(is_unused).map(|oldest| all.remove(oldest));
        }
        all.push_mut(known.unwrap_or_else(|| Arc::new(Tracked::new(root, self.context.clone())))).clone()
    }

    fn set_jobs(&self, jobs: Vec<(String, Job)>) {
        if std::mem::replace(&mut *self.context.jobs.lock(), jobs.clone()) != jobs {
            self.tracked.lock().iter().for_each(|project| project.update(|_| ()));
        }
    }
}
