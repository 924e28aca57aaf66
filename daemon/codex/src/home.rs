//! Codex's folder, and the program that uses it.

use std::path::{Path, PathBuf};

use bullpen_agent::Executable;
use bullpen_base::environment;
use bullpen_dbus::Error;

use crate::{NAME, TITLE};

pub const VARIABLE: &str = "CODEX_HOME";

#[derive(Clone)]
pub struct Home {
    pub path: PathBuf,
    is_named: bool,
}

impl Home {
    pub fn from_env(users_home: &Path) -> Self {
        let named = std::env::var_os(VARIABLE).and_then(|folder| std::path::absolute(folder).ok());
        Self { is_named: named.is_some(), path: named.unwrap_or_else(|| users_home.join(".codex")) }
    }

    pub fn variable(&self) -> Option<&Path> {
        self.is_named.then_some(&self.path)
    }

    /// With another folder than the daemon's, its sessions would be out of sight.
    pub async fn executable(&self) -> Result<Executable, Error> {
        let mut codex = Executable::find(TITLE, NAME, Some("BULLPEN_CODEX")).await?;
        environment::assign(&mut codex.environment.variables, VARIABLE, self.variable());
        Ok(codex)
    }

    pub fn config(&self) -> PathBuf {
        self.path.join("config.toml")
    }

    pub fn sessions(&self) -> PathBuf {
        self.path.join("sessions")
    }

    pub fn archived_sessions(&self) -> PathBuf {
        self.path.join("archived_sessions")
    }

    pub fn titles(&self) -> PathBuf {
        self.path.join("session_index.jsonl")
    }

    pub fn locks(&self) -> PathBuf {
        self.path.join("thread-writer-locks")
    }

    /// A link to the socket of the server that the user's terminals share.
    pub fn shared_socket(&self) -> PathBuf {
        self.path.join("app-server-control/app-server-control.sock")
    }
}
