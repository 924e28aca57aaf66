use std::env;
use std::path::{Path, PathBuf};

/// Claude Code's configuration folder.
#[derive(Debug, Clone)]
pub struct ConfigDir(PathBuf);

impl ConfigDir {
    /// `CLAUDE_CONFIG_DIR`, or else `~/.claude`. This is the one place that decides.
    pub fn from_env() -> Option<Self> {
        let chosen = env::var_os("CLAUDE_CONFIG_DIR").and_then(|dir| std::path::absolute(dir).ok());
        chosen.or_else(|| Some(env::home_dir()?.join(".claude"))).map(Self)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Holds a file for each running process.
    pub fn registry(&self) -> PathBuf {
        self.0.join("sessions")
    }

    /// Holds a folder of transcripts for each project.
    pub fn projects(&self) -> PathBuf {
        self.0.join("projects")
    }

    pub fn settings(&self) -> PathBuf {
        self.0.join("settings.json")
    }

    /// A plugin here loads with no install step and no edit to `settings.json`.
    pub fn plugin(&self) -> PathBuf {
        self.0.join("skills/bullpen")
    }
}
