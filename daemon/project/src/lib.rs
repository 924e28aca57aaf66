//! Each project's plans and health.
//!
//! - A provider reads one source and gives a plain value. Nothing here writes into a project.
//! - A project is watched only while somebody holds a [`Subscription`] to it. Any call reads it anew.
//! - Nothing in a project can name a program to run, but for git's filters in a folder that the user trusts,
//!   and the commands for its worktrees, which the user has to allow.

mod diagnostics;
mod git;
mod openspec;
mod orchestration;
mod settings;
mod status_file;
mod tracked;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bullpen_base::folder;
use bullpen_base::task::off_thread;
use bullpen_base::watch::Watch;
use bullpen_dbus::Error;
use bullpen_dbus::project::{Job, Overview, Source};
use parking_lot::Mutex;
use tokio::sync::watch::Receiver;

pub use self::settings::{Options, Settings, WorktreeCommand};
use self::tracked::Tracked;

/// This many projects keep their last good values while nobody subscribes to them.
const REMEMBERED: usize = 32;

/// It gets a watched project whenever that changes, and whether to show it.
pub type Listener = Box<dyn Fn(&Arc<Overview>, bool) + Send + Sync>;

/// Whether the user trusts a folder. It may block.
pub type Trust = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

/// Keeps a project watched for as long as it is held.
pub struct Subscription {
    project: Arc<Tracked>,
    overview: Receiver<Arc<Overview>>,
}

impl Subscription {
    pub fn root(&self) -> &Path {
        &self.project.root
    }

    /// Has the project read again, for a change that no watch sees.
    pub fn refresh(&self) {
        self.project.watch.wake();
    }
}

/// What every project shares.
struct Context {
    listener: Listener,
    trust: Trust,
    settings: Receiver<Arc<Settings>>,
    /// Each project has a sibling of this watch.
    watch: Watch,
    /// Each job has the folder that it works in.
    jobs: Mutex<Vec<(String, Job)>>,
}

#[derive(Clone)]
pub struct Projects {
    context: Arc<Context>,
    /// The latest to be asked for comes last.
    tracked: Arc<Mutex<Vec<Arc<Tracked>>>>,
}

impl Projects {
    pub fn new(settings: Receiver<Arc<Settings>>, listener: Listener, trust: Trust) -> Self {
        let context = Context { listener, trust, settings, watch: Watch::default(), jobs: Mutex::default() };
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

    /// `root` is a repository's main working tree.
    pub async fn commands(&self, root: &Path) -> Result<Vec<WorktreeCommand>, Error> {
        let (settings, root) = (self.context.settings.borrow().clone(), root.to_owned());
        off_thread(move || settings.commands_for(&root)).await?.map_err(Error::Failed)
    }

    pub async fn await_change(&self, folder: String, known: u64) -> Result<u64, Error> {
        let Subscription { project, mut overview } = self.subscribe(folder).await?;
        project.read().await;
        let changed = overview.wait_for(|overview| overview.digest() != known).await;
        Ok(changed.map_or(known, |overview| overview.digest()))
    }

    /// Subscribes to the project that this folder is in.
    pub async fn subscribe(&self, folder: String) -> Result<Subscription, Error> {
        let project = self.find(folder).await?;
        Ok(Subscription { overview: project.subscribe(), project })
    }

    async fn find(&self, folder: String) -> Result<Arc<Tracked>, Error> {
        let projects = self.clone();
        off_thread(move || projects.root_of(&folder).map(|root| projects.at(root))).await?
    }

    /// The nearest folder that has any source or is in the settings, or else the folder itself.
    fn root_of(&self, folder: &str) -> Result<PathBuf, Error> {
        let whole = PathBuf::from(folder::existing(folder)?);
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
        if all.iter().filter(|project| is_unused(project)).count() >= REMEMBERED
            && let Some(oldest) = all.iter().position(is_unused)
        {
            all.remove(oldest);
        }
        all.push_mut(known.unwrap_or_else(|| Arc::new(Tracked::new(root, self.context.clone())))).clone()
    }

    /// The jobs are Bullpen's own tasks and workflows, each with its folder.
    pub fn set_jobs(&self, jobs: Vec<(String, Job)>) {
        if std::mem::replace(&mut *self.context.jobs.lock(), jobs.clone()) != jobs {
            for project in self.tracked.lock().iter() {
                project.update(|_| ());
            }
        }
    }
}
