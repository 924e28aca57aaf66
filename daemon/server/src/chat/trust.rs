//! Whether Claude Code may be started in a folder, and how much of that folder it may load.

use std::path::Path;

use bullpen_claude::ConfigDir;
use bullpen_claude::trust::Workspace;
use bullpen_dbus::Error;
use rusqlite::Connection;

use crate::daemon::{failed, off_thread};
use crate::database::{Rows, Shared};
use crate::folder;

#[derive(Clone, PartialEq)]
pub enum Standing {
    Trusted,
    /// It is not trusted, and brings no configuration but the user's own rules.
    Bare {
        own_rules: Vec<String>,
    },
    /// The user has to be asked. `configuration` is what would run or be granted.
    Unknown {
        root: String,
        configuration: String,
    },
}

impl Standing {
    /// A folder that is no longer bare may have had any rule written into it, so none of them holds.
    pub fn own_rules(&self) -> &[String] {
        match self {
            Self::Bare { own_rules } => own_rules,
            Self::Trusted | Self::Unknown { .. } => &[],
        }
    }
}

#[derive(Clone)]
pub struct Trust {
    pub claude: ConfigDir,
    pub database: Shared,
}

impl Trust {
    pub async fn standing(&self, cwd: &str) -> Result<Standing, Error> {
        let workspace = workspace(cwd).await?;
        let root = workspace.root().display().to_string();
        let (claude, key) = (self.claude.clone(), root.clone());
        let sql = "SELECT rule FROM granted_rules WHERE root = ?";
        let granted: Vec<String> =
            self.database.run(|messages| messages.rows(sql, [key], |row| row.get(0))).await?;
        let judge = move |_: &Path| {
            if workspace.is_trusted(&claude) {
                return Standing::Trusted;
            }
            match workspace.survey(&claude, &granted) {
                survey if survey.is_empty() => Standing::Bare { own_rules: survey.own_rules },
                survey => Standing::Unknown { configuration: survey.describe(workspace.root()), root },
            }
        };
        folder::look_into(cwd, judge).await
    }

    pub async fn is_trusted(&self, cwd: &str) -> Result<bool, Error> {
        let (workspace, claude) = (workspace(cwd).await?, self.claude.clone());
        off_thread(move || workspace.is_trusted(&claude)).await
    }

    /// Only for the user's own word.
    pub async fn grant(&self, cwd: &str) -> Result<(), Error> {
        let (workspace, claude) = (workspace(cwd).await?, self.claude.clone());
        off_thread(move || workspace.trust(&claude)).await?.map_err(failed)
    }

    /// Returns all of the user's own rules there, with these.
    pub async fn note_rules(&self, cwd: &str, rules: Vec<String>) -> Result<Vec<String>, Error> {
        let all = [self.standing(cwd).await?.own_rules(), &rules].concat();
        let root = workspace(cwd).await?.root().display().to_string();
        let save = move |messages: &Connection| {
            let mut insert = messages.prepare("REPLACE INTO granted_rules VALUES (?,?)")?;
            rules.iter().try_for_each(|rule| insert.execute([&root, rule]).map(drop))
        };
        self.database.run(save).await.map(|()| all)
    }
}

async fn workspace(cwd: &str) -> Result<Workspace, Error> {
    let found =
        folder::look_into(cwd, |folder| Workspace::of(folder).ok().filter(|_| folder.is_dir())).await?;
    found.ok_or_else(|| {
        Error::Failed(format!("the folder {cwd} is gone; bring it back, or add an agent for another"))
    })
}
