//! Which folders the user trusts. The record is Claude Code's own, and is read as Claude Code reads it.
//!
//! `claude -p` never asks about trust, and runs a folder's hooks and servers anyway. It does ignore a
//! project's permission rules until this record has the folder, so Bullpen keeps no record of its own.

mod survey;

use std::io;
use std::path::{Path, PathBuf};

use bullpen_agent::driver::{Standing, Workspace};
use bullpen_base::repository;

use crate::{ConfigDir, state_file};
use bullpen_agent::json::Object;

const ACCEPTED: &str = "hasTrustDialogAccepted";

/// A folder, and the repository that it is in.
pub struct Folder {
    folder: PathBuf,
    /// The top of the working tree.
    top: Option<PathBuf>,
    /// For a linked worktree, the top of the main one.
    main: Option<PathBuf>,
    home: Option<PathBuf>,
    claude: ConfigDir,
}

impl Folder {
    pub fn of(folder: &Path, claude: ConfigDir) -> io::Result<Self> {
        let folder = folder.canonicalize()?;
        let top = repository::top_of(&folder).map(Path::to_owned);
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        Ok(Self { main: top.as_deref().and_then(repository::main_worktree), top, folder, home, claude })
    }

    /// With no repository, every folder is.
    fn is_within_repository(&self, folder: &Path) -> bool {
        self.top.as_ref().is_none_or(|top| folder.starts_with(top))
    }
}

impl Workspace for Folder {
    /// What the user is asked to trust: the whole repository, or else the folder. A record for the home
    /// folder would cover all that is downloaded into it, so a repository of dotfiles does not count.
    fn root(&self) -> &Path {
        let repository = self.main.as_ref().or(self.top.as_ref());
        repository.filter(|top| Some(*top) != self.home.as_ref()).unwrap_or(&self.folder)
    }

    /// A folder's trust covers those below it, but for a repository. What is in the home folder itself is
    /// the user's own configuration.
    fn is_trusted(&self) -> bool {
        if Some(&self.folder) == self.home.as_ref() {
            return true;
        }
        let text = state_file::read(&self.claude).unwrap_or_default();
        let projects =
            Object::parse(text.trim_start_matches('\u{feff}')).unwrap_or_default().object("projects");
        let within = self.folder.ancestors().take_while(|above| self.is_within_repository(above));
        within
            .chain(self.main.as_deref())
            .any(|folder| projects.object(&folder.to_string_lossy()).flag(ACCEPTED))
    }

    fn standing(&self, granted: &[String]) -> Standing {
        if self.is_trusted() {
            return Standing::Trusted;
        }
        let survey = self.survey(&self.claude, granted);
        if survey.is_empty() {
            return Standing::Bare { own_rules: survey.own_rules };
        }
        Standing::Unknown {
            root: self.root().display().to_string(),
            configuration: survey.describe(self.root()),
        }
    }

    fn trust(&self) -> io::Result<()> {
        if !self.is_trusted() {
            let root = self.root().to_string_lossy();
            state_file::set(&self.claude, &["projects", &root, ACCEPTED], Some(true.into()))?;
        }
        Ok(())
    }
}
