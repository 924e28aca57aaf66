use std::env;
use std::path::{Path, PathBuf};

/// Claude Code's configuration folder.
#[derive(Debug, Clone)]
pub struct ConfigDir {
    folder: PathBuf,
    state_file: PathBuf,
}

impl ConfigDir {
    /// `CLAUDE_CONFIG_DIR`, or else `~/.claude`. This is the one place that decides.
    pub fn from_env() -> Option<Self> {
        let chosen = env::var_os("CLAUDE_CONFIG_DIR").and_then(|dir| std::path::absolute(dir).ok());
        let state_file = chosen.clone().or_else(env::home_dir)?.join(".claude.json");
        Some(Self { folder: chosen.or_else(|| Some(env::home_dir()?.join(".claude")))?, state_file })
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// Holds a file for each running process.
    pub fn registry(&self) -> PathBuf {
        self.folder.join("sessions")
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
