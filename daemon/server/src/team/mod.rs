//! The user's own settings: the agents in `agents.yaml`, those made by a call, and the model table.

mod choices;
mod config;
mod declared;
pub mod fields;
mod files;
mod watch;
mod worktree;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bullpen_dbus::{Agent, Error, Object, Paths, Privacy};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Params};
use rusqlite_migration::M;

pub use self::choices::Choice;
use self::config::Config;
pub use self::config::Timing;
pub use self::declared::DEFAULT_MODE;
use self::declared::Declared;
use self::files::{Kept, Settings};
use crate::board::Board;
use crate::daemon::{failed, off_thread};
use crate::database::{self, Durability};
use crate::observe::Observer;
use crate::{environment, folder, project, wire};

const MIGRATIONS: &[M<'_>] = &[M::up(include_str!("001-user.sql"))];
const EXAMPLE: &str = include_str!("../../../../data/agents.yaml");

#[derive(Clone)]
pub struct Team {
    folder: PathBuf,
    inner: Arc<Mutex<Inner>>,
    timing: tokio::sync::watch::Receiver<Timing>,
    projects: tokio::sync::watch::Receiver<Arc<project::Settings>>,
}

#[derive(Default)]
pub struct NewAgent {
    pub name: String,
    pub folder: String,
    pub role: Option<String>,
    pub room: Option<String>,
    /// It works in a new git worktree of the folder.
    pub worktree: bool,
}

struct Inner {
    database: Connection,
    declared: Kept<Declared>,
    config: Kept<Config>,
    /// The declared agents, and then the others.
    agents: Vec<Agent>,
    board: Board,
    observer: Option<Observer>,
    timing: tokio::sync::watch::Sender<Timing>,
    projects: tokio::sync::watch::Sender<Arc<project::Settings>>,
}

impl Team {
    /// Returns once the board shows the agents.
    pub fn open(paths: &Paths, board: Board) -> anyhow::Result<Self> {
        let database = database::open(&paths.user_data(), MIGRATIONS, Durability::PowerCut)?;
        let good_text = |name: &str| {
            let text =
                database.query_row("SELECT text FROM good_files WHERE name = ?", [name], |row| row.get(0));
            text.optional().map(Option::unwrap_or_default)
        };
        let declared = Kept::new(&paths.config, good_text(Declared::FILE)?);
        let config = Kept::<Config>::new(&paths.config, good_text(Config::FILE)?);
        match write_example(&declared.path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                tracing::warn!("cannot create {}: {error}", declared.path.display());
            }
            _ => {}
        }
        let (timing, latest) = tokio::sync::watch::channel(config.good.timing);
        let (projects, latest_projects) = tokio::sync::watch::channel(config.good.projects.clone());
        let mut inner =
            Inner { database, declared, config, agents: Vec::new(), board, observer: None, timing, projects };
        inner.reread()?;
        Ok(Self {
            folder: paths.config.clone(),
            inner: Arc::new(Mutex::new(inner)),
            timing: latest,
            projects: latest_projects,
        })
    }

    /// From now on, a saved file takes effect.
    pub fn follow_files(&self, observer: Observer) -> io::Result<()> {
        self.inner.lock().observer = Some(observer);
        let (team, files) = (self.clone(), [Declared::FILE, Config::FILE].map(|name| self.folder.join(name)));
        let reread = move || {
            drop(
                team.inner
                    .lock()
                    .reread()
                    .inspect_err(|error| tracing::warn!("cannot load the agents: {error}")),
            )
        };
        std::thread::Builder::new()
            .name("settings".into())
            .spawn(move || watch::run(&files, reread))
            .map(drop)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// It changes whenever anything of the team's does.
    pub fn timing(&self) -> tokio::sync::watch::Receiver<Timing> {
        self.timing.clone()
    }

    pub fn project_settings(&self) -> tokio::sync::watch::Receiver<Arc<project::Settings>> {
        self.projects.clone()
    }

    /// All that is wrong with `config.yaml` as it is now.
    pub async fn config_problems(&self) -> Result<Vec<String>, Error> {
        self.with_current(|inner| {
            let outcome = if inner.config.is_in_use() {
                ""
            } else {
                "; no change to this file counts until that is put right"
            };
            Ok(inner.config.problems().map(|problem| format!("{problem}{outcome}")).collect())
        })
        .await
    }

    /// By the specialist's name in lower case. It may block.
    pub fn specialist_rooms(&self) -> BTreeMap<String, &'static str> {
        self.inner.lock().declared.good.rooms.clone()
    }

    /// For a call that comes right after a save, before the watch has settled.
    pub async fn reload(&self) -> Result<(), Error> {
        self.with_current(|_| Ok(())).await
    }

    /// Returns the new agent's id.
    pub async fn add(
        &self,
        NewAgent { name, folder, role, room, worktree }: NewAgent,
    ) -> Result<String, Error> {
        let role = fields::role(role.as_deref()).map_err(Error::InvalidArgument)?;
        let room = room
            .map_or(Ok(bullpen_dbus::room_for(role)), |room| fields::room(&room))
            .map_err(Error::InvalidArgument)?;
        let mut folder = folder::find(folder).await?;
        if worktree {
            // Outside the lock, since a checkout may take minutes.
            let name = name.clone();
            let id = self.with_current(move |inner| Ok(inner.free_id(&inner.free_name(&name, "")?))).await?;
            let environment = environment::of_user().await;
            let creating = off_thread(move || worktree::create(&folder, &id, &environment));
            folder = creating.await?.map_err(Error::Failed)?;
        }
        self.with_current(move |inner| {
            if let Some(Agent { name, .. }) = inner.agents.iter().find(|agent| agent.cwd == folder) {
                return Err(Error::InvalidArgument(format!("{folder} is the folder of {name} already")));
            }
            let name = inner.free_name(&name, "")?;
            let id = inner.free_id(&name);
            inner.forget(&id)?;
            inner.change("REPLACE INTO agents VALUES (?,?,?,?,?)", (&id, name, folder, role, room))?;
            Ok(id)
        })
        .await
    }

    pub async fn rename(&self, id: String, name: String) -> Result<(), Error> {
        self.with_current(move |inner| {
            inner.refuse_declared(&id, "rename")?;
            let name = inner.free_name(&name, &id)?;
            inner.change("UPDATE agents SET name = ? WHERE id = ?", [name, id])
        })
        .await
    }

    pub async fn star(&self, id: String, starred: bool) -> Result<(), Error> {
        let sql = if starred { "REPLACE INTO stars VALUES (?)" } else { "DELETE FROM stars WHERE agent = ?" };
        self.with_current(move |inner| inner.change(sql, [id])).await
    }

    pub async fn remove(&self, id: String) -> Result<(), Error> {
        self.with_current(move |inner| {
            inner.refuse_declared(&id, "remove")?;
            inner.change("DELETE FROM agents WHERE id = ?", [&id])?;
            inner.forget(&id)
        })
        .await
    }

    async fn with_current<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Inner) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let team = self.clone();
        off_thread(move || {
            let mut inner = team.inner.lock();
            inner.reread().map_err(failed)?;
            work(&mut inner)
        })
        .await?
    }
}

impl Inner {
    fn reread(&mut self) -> rusqlite::Result<()> {
        if !(self.declared.reread() | self.config.reread()) {
            return Ok(());
        }
        for good in [(Declared::FILE, &self.declared.good_text), (Config::FILE, &self.config.good_text)] {
            let sql = "REPLACE INTO good_files SELECT ?1, ?2 WHERE ?2 != coalesce((SELECT text FROM good_files WHERE name = ?1), '')";
            // The example is as good as nothing, and a first start need not wait for the disk.
            let good = if good.1 == EXAMPLE { (good.0, "") } else { (good.0, good.1.as_str()) };
            if let Err(error) = self.database.execute(sql, good) {
                tracing::warn!("cannot keep a copy of {}: {error}", good.0);
            }
        }
        self.publish()
    }

    fn change(&mut self, sql: &str, parameters: impl Params) -> Result<(), Error> {
        self.database.execute(sql, parameters).and_then(|_| self.publish()).map_err(failed)
    }

    /// So that nothing passes to the next agent with this id.
    fn forget(&self, id: &str) -> Result<(), Error> {
        for table in ["stars", "choices"] {
            self.database.execute(&format!("DELETE FROM {table} WHERE agent = ?"), [id]).map_err(failed)?;
        }
        Ok(())
    }

    /// An agent that was made, and then written into the file under its id, is the file's.
    fn publish(&mut self) -> rusqlite::Result<()> {
        let mut agents = self.declared.good.agents.clone();
        let mut made =
            self.database.prepare_cached("SELECT id, name, folder, role, room FROM agents ORDER BY rowid")?;
        for row in made.query_map([], |row| row.try_into())? {
            let (id, name, cwd, role, room) = row?;
            if agents.iter().all(|agent| agent.id != id) {
                let permission_mode = DEFAULT_MODE.to_owned();
                agents.push(Agent { id, name, cwd, role, room, permission_mode, ..Agent::default() });
            }
        }
        self.apply_choices(&mut agents)?;
        for agent in &mut agents {
            agent.starred =
                self.database.prepare_cached("SELECT 1 FROM stars WHERE agent = ?")?.exists([&agent.id])?;
            agent.persona = wire::owner(agent, None).persona(1);
        }
        self.agents.clone_from(&agents);
        let problems = [self.declared.problem(), self.config.problem()].into_iter().flatten().collect();
        self.board.set_team(agents, problems, self.config.good.models.clone());
        self.observer.iter().for_each(Observer::reread_roster_blocking);
        self.timing.send_replace(self.config.good.timing);
        if *self.projects.borrow() != self.config.good.projects {
            self.projects.send_replace(self.config.good.projects.clone());
        }
        self.board.show(Object::Privacy(Privacy { on: !self.switches()?.details }));
        Ok(())
    }

    fn free_id(&self, name: &str) -> String {
        let stem = fields::id_for(name);
        let mut ids = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        ids.find(|id| self.agents.iter().all(|agent| agent.id != *id)).unwrap_or(stem.clone())
    }

    fn free_name(&self, name: &str, own_id: &str) -> Result<String, Error> {
        let name = fields::name(name).map_err(Error::InvalidArgument)?;
        match self
            .agents
            .iter()
            .find(|agent| agent.id != own_id && agent.name.to_lowercase() == name.to_lowercase())
        {
            Some(other) => Err(Error::InvalidArgument(format!(
                "the agent of {} is called {} already",
                other.cwd, other.name
            ))),
            None => Ok(name),
        }
    }

    fn refuse_declared(&self, id: &str, verb: &str) -> Result<(), Error> {
        self.agents.iter().find(|agent| agent.id == id && agent.declared).map_or(Ok(()), |agent| {
            Err(Error::InvalidArgument(format!(
                "{} stands in {}; {verb} it there",
                agent.name,
                self.declared.path.display()
            )))
        })
    }
}

fn write_example(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::create_new(path)?.write_all(EXAMPLE.as_bytes())
}
