//! The user's definitions and Claude Code's settings. The files are the only truth, so each call reads
//! them anew, and they are watched only while somebody waits for a change.

mod definitions;
mod documents;
mod imports;
mod listing;
mod offers;
mod place;
mod plugins;
mod repository;
mod trash;
mod watch;
mod workflows;

use std::path::PathBuf;
use std::sync::Arc;

use bullpen_base::database::Database;
use bullpen_base::task::off_thread;
use bullpen_claude::ConfigDir;
pub use bullpen_claude::library::templates::ASSISTANT;
use bullpen_dbus::{Error, Paths};
use parking_lot::Mutex;

pub use self::imports::ImportRequest;
pub use self::offers::templates;
pub use self::plugins::{change_marketplace, change_plugin, marketplaces, plugins};

#[derive(Clone)]
pub struct Library {
    claude: ConfigDir,
    trash: PathBuf,
    clones: PathBuf,
    database: Database,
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
    pub fn new(paths: &Paths, database: Database, claude: ConfigDir) -> Self {
        Self {
            claude,
            trash: paths.state.join("trash"),
            clones: paths.state.join("clones"),
            database,
            progress: tokio::sync::watch::Sender::new(0),
            writing: Arc::default(),
            fetching: Arc::default(),
        }
    }

    async fn blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Self) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let library = self.clone();
        off_thread(move || job(&library)).await?.map_err(|error| match format!("{error:#}") {
            _ if let Some(Error::Ambiguous(text)) = error.downcast_ref() => Error::Ambiguous(text.clone()),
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
