use std::env;
use std::path::{Path, PathBuf};

use bullpen_dbus::accounts::Account;

/// Claude Code's configuration folder. Each account has one.
#[derive(Debug, Clone)]
pub struct ConfigDir {
    folder: PathBuf,
    state_file: PathBuf,
    account: Account,
}

impl ConfigDir {
    /// `None` if there is no home folder.
    pub fn of(account: Account) -> Option<Self> {
        let state_file = account.0.clone().or_else(env::home_dir)?.join(".claude.json");
        Some(Self { folder: account.folder()?, state_file, account })
    }

    /// What `CLAUDE_CONFIG_DIR` has to be for this folder.
    pub fn variable(&self) -> Option<&Path> {
        self.account.0.as_deref()
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// `account-.claude-work` for `~/.claude-work`. It names a folder of stored data, and stays when the home folder moves.
    pub fn short_name(&self) -> String {
        let path =
            env::home_dir().and_then(|home| self.folder.strip_prefix(home).ok()).unwrap_or(&self.folder);
        format!("account-{}", path.display().to_string().replace('%', "%25").replace('/', "%2F"))
    }

    /// Holds a file for each running process.
    pub fn registry(&self) -> PathBuf {
        self.folder.join("sessions")
    }

    /// Says where a job in the background came from.
    pub fn job_state(&self, job: &str) -> PathBuf {
        self.folder.join("jobs").join(job).join("state.json")
    }

    pub fn team(&self, name: &str) -> PathBuf {
        self.folder.join("teams").join(name).join("config.json")
    }

    /// Holds a folder of transcripts for each project.
    pub fn projects(&self) -> PathBuf {
        self.folder.join("projects")
    }

    /// Holds what Claude Code remembers, such as the trusted folders. An early version's file comes first.
    pub fn state_file(&self) -> PathBuf {
        let early = self.folder.join(".config.json");
        if early.exists() { early } else { self.state_file.clone() }
    }

    pub fn settings(&self) -> PathBuf {
        self.folder.join("settings.json")
    }

    /// A plugin here loads with no install step and no edit to `settings.json`.
    pub fn plugin(&self) -> PathBuf {
        self.folder.join("skills/bullpen")
    }
}
