//! Whether a program may be started in a folder, and how much of that folder it may load.

use std::path::Path;
use std::sync::Arc;

use bullpen_agent::Driver;
use bullpen_agent::driver::{Standing, Workspace};
use bullpen_base::database::{Database, Rows};
use bullpen_base::folder;
use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::Error;
use rusqlite::Connection;

#[derive(Clone)]
pub struct Trust {
    pub driver: Arc<dyn Driver>,
    pub database: Database,
}

impl Trust {
    pub async fn standing(&self, cwd: &str) -> Result<Standing, Error> {
        let workspace = self.workspace(cwd).await?;
        let root = workspace.root().display().to_string();
        let sql = "SELECT rule FROM granted_rules WHERE root = ?";
        let granted: Vec<String> =
            self.database.run(|database| database.rows(sql, [root], |row| row.get(0))).await?;
        folder::look_into(cwd, move |_| workspace.standing(&granted)).await
    }

    pub async fn is_trusted(&self, cwd: &str) -> Result<bool, Error> {
        let workspace = self.workspace(cwd).await?;
        off_thread(move || workspace.is_trusted()).await
    }

    /// Only the user's own word may lead here.
    pub async fn grant(&self, cwd: &str) -> Result<(), Error> {
        let workspace = self.workspace(cwd).await?;
        off_thread(move || workspace.trust()).await?.map_err(failed)
    }

    /// Returns all of the user's own rules there, with these.
    pub async fn note_rules(&self, cwd: &str, rules: Vec<String>) -> Result<Vec<String>, Error> {
        let all = [self.standing(cwd).await?.own_rules(), &rules].concat();
        let root = self.workspace(cwd).await?.root().display().to_string();
        let save = move |database: &Connection| {
            let mut insert = database.prepare("REPLACE INTO granted_rules VALUES (?,?)")?;
            rules.iter().try_for_each(|rule| insert.execute([&root, rule]).map(drop))
        };
        self.database.run(save).await.map(|()| all)
    }

    async fn workspace(&self, cwd: &str) -> Result<Box<dyn Workspace>, Error> {
        let driver = self.driver.clone();
        let find = move |folder: &Path| if folder.is_dir() { driver.workspace(folder).ok() } else { None };
        folder::look_into(cwd, find).await?.ok_or_else(|| {
            Error::Failed(format!("the folder {cwd} is gone; bring it back, or add an agent for another"))
        })
    }
}
