//! The parts of the running daemon, as whoever answers a call needs them.

use std::sync::Arc;

use bullpen_claude::ConfigDir;
use bullpen_dbus::{Error, Paths};
use tokio::sync::Notify;

use crate::aim::Aims;
use crate::board::Board;
use crate::chat::Chats;
use crate::hive::Hive;
use crate::inbox::Inbox;
use crate::index::Indexes;
use crate::library::Library;
use crate::observe::Observer;
use crate::presence::Presence;
use crate::project::Projects;
use crate::store::Store;
use crate::team::Team;
use crate::terminal::Terminals;

#[derive(Clone)]
pub struct Daemon {
    pub board: Board,
    pub store: Store,
    pub team: Team,
    pub indexes: Indexes,
    pub observer: Observer,
    pub chats: Chats,
    pub terminals: Terminals,
    pub inbox: Inbox,
    pub hive: Hive,
    pub library: Library,
    pub projects: Projects,
    pub aims: Aims,
    pub presence: Presence,
    pub paths: Paths,
    pub claude: ConfigDir,
    pub http_port: Option<u16>,
    pub stop: Arc<Notify>,
}

/// Runs what may block away from the async thread.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(failed)
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub fn failed(error: impl std::fmt::Display) -> Error {
    Error::Failed(error.to_string())
}

/// glibc keeps what a thread has freed, which after a long backlog is most of the daemon's memory.
pub fn return_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn malloc_trim(keep: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
