//! The user's definitions and Claude Code's settings. The files are the only truth, so each call reads
//! them anew, and they are watched only while somebody waits for a change.

mod definitions;
mod documents;
mod git;
mod imports;
mod listing;
mod offers;
mod place;
mod plugins;
mod trash;
mod watch;
mod workflows;

use std::path::PathBuf;
use std::sync::Arc;

use bullpen_claude::ConfigDir;
use bullpen_dbus::{Error, Paths};
use parking_lot::Mutex;
use rusqlite_migration::M;

pub use self::imports::Taking;
pub use self::offers::templates;
pub use self::plugins::{change_marketplace, change_plugin, marketplaces, plugins};
use crate::daemon::off_thread;
use crate::database::{self, Durability, Shared};

const MIGRATIONS: &[M<'_>] = &[M::up(include_str!("001-library.sql"))];

#[derive(Clone)]
pub struct Library {
    claude: ConfigDir,
    trash: PathBuf,
    clones: PathBuf,
    database: Shared,
    /// Counts the changes to runs.
    progress: tokio::sync::watch::Sender<u64>,
    /// Held from a file's last check until it is replaced.
    writing: Arc<Mutex<()>>,
    fetching: Arc<tokio::sync::Mutex<()>>,
}

/// The cause of [`Error::Conflict`].
#[derive(Debug)]
struct Conflict(String);

impl std::fmt::Display for Conflict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Library {
    pub fn open(paths: &Paths, claude: ConfigDir) -> anyhow::Result<Self> {
        let database = Shared::new(database::open(&paths.library(), MIGRATIONS, Durability::PowerCut)?);
        let (trash, clones, progress) =
            (paths.state.join("trash"), paths.state.join("clones"), tokio::sync::watch::Sender::new(0));
        Ok(Self {
            claude,
            trash,
            clones,
            database,
            progress,
            writing: Arc::default(),
            fetching: Arc::default(),
        })
    }

    async fn blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Self) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let library = self.clone();
        off_thread(move || job(&library)).await?.map_err(|error| match format!("{error:#}") {
            text if error.is::<Conflict>() => Error::Conflict(text),
            text if error.is::<std::io::Error>() => Error::Failed(text),
            text => Error::InvalidArgument(text),
        })
    }

    async fn changing<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Self) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        self.blocking(|library| {
            let _writing = library.writing.lock();
            job(library)
        })
        .await
    }
}

fn shown(path: &std::path::Path) -> String {
    path.display().to_string()
}
