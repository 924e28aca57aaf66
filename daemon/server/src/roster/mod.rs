//! The user's agents: those in `agents.yaml`, and those made by a call.

mod choices;
mod declared;
pub mod fields;
pub mod worktree;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

use bullpen_agent::{Program, Programs};
use bullpen_base::choose::{Fits, choose};
use bullpen_base::database::{Database, Rows};
use bullpen_base::folder;
use bullpen_base::repository::repository_of;
use bullpen_base::task::{failed, off_thread};
use bullpen_base::watch::Watch;
use bullpen_dbus::{Agent, DEFAULT_MODE, Error};
use parking_lot::Mutex;
use rusqlite::Params;
use tokio::sync::watch;

pub use self::choices::Choice;
use self::declared::Declared;
use crate::live_state::LiveState;
use crate::observe::Observer;
use crate::settings_file::{self, SettingsFile};
use crate::wire;

const FILE: &str = "agents.yaml";
const EXAMPLE: &str = include_str!("../../../../data/agents.yaml");
/// Short, and each with a letter of its own, so that they are quick to type.
const NAMES: [&str; 26] = [
    "Ada", "Bo", "Cy", "Di", "Eli", "Fay", "Gus", "Hal", "Ivy", "Jo", "Kit", "Lea", "Max", "Nia", "Oz",
    "Pia", "Quin", "Rae", "Sam", "Tia", "Uma", "Val", "Wes", "Xia", "Yan", "Zoe",
];

#[derive(Clone)]
pub struct Agents {
    inner: Arc<Mutex<Inner>>,
    changes: watch::Receiver<()>,
    /// Held from choosing a worktree's name until its agent has that name.
    branching: Arc<tokio::sync::Mutex<()>>,
    live_state: LiveState,
}

#[derive(Default)]
pub struct NewAgent {
    pub name: String,
    pub folder: String,
    pub role: Option<String>,
    pub room: Option<String>,
    /// The folder of one of the accounts, or `None` for the default one.
    pub account: Option<String>,
    /// The name of one of the programs, or `None` for the first that is installed.
    pub program: Option<String>,
    /// It works in a new git worktree of the folder.
    pub worktree: bool,
    /// It is for one task. It may then share its folder, and with no name it gets one.
    pub for_task: bool,
}

struct Inner {
    database: Database,
    declared: SettingsFile<Declared>,
    /// The declared agents, and then the others.
    agents: Vec<Agent>,
    programs: Programs,
    /// How many there were when the file was last read. It may name one that was not there yet.
    program_count: usize,
    /// That of an agent in the file who names none.
    usual_program: &'static str,
    live_state: LiveState,
    observer: Option<Observer>,
    changes: watch::Sender<()>,
}

impl Agents {
    /// Returns once the live state shows the agents.
    pub async fn open(
        folder: &Path,
        database: Database,
        programs: Programs,
        live_state: LiveState,
    ) -> anyhow::Result<Self> {
        // Looking for the programs runs the user's shell, which somebody who has used the default one is spared.
        let is_used = |program: &Arc<Program>| program.setup.home().is_dir();
        let is_other_used = !is_used(programs.default()) && programs.iter().any(is_used);
        let usual_program = if is_other_used { programs.preferred().await } else { programs.default() }.name;
        let known = programs.clone();
        let modes_of = move |name: &str| {
            known.named(name).map(|program| program.modes.clone()).map_err(|error| error.message())
        };
        let parse = Box::new(move |text: &str| Declared::parse(text, &modes_of));
        let declared = SettingsFile::new(folder, FILE, parse, database.clone(), live_state.clone())?;
        if let Err(error) = write_example(&declared.path)
            && error.kind() != ErrorKind::AlreadyExists
        {
            tracing::warn!("cannot create {}: {error}", declared.path.display());
        }
        let (sender, changes) = watch::channel(());
        let mut inner = Inner {
            database,
            declared,
            agents: Vec::new(),
            program_count: programs.iter().len(),
            usual_program,
            programs,
            live_state: live_state.clone(),
            observer: None,
            changes: sender,
        };
        inner.reread()?;
        Ok(Self { inner: Arc::new(Mutex::new(inner)), changes, branching: Arc::default(), live_state })
    }

    /// From now on, a saved file takes effect, and the observer hears of every change.
    pub fn follow_file(&self, watch: Watch, observer: Observer) {
        let mut inner = self.inner.lock();
        inner.observer = Some(observer);
        let agents = self.clone();
        let reread = move || {
            if let Err(error) = agents.inner.lock().reread() {
                tracing::warn!("cannot load the agents: {error}");
            }
        };
        tokio::spawn(settings_file::follow(inner.declared.path.clone(), watch, reread));
    }

    /// `config_changes` tells when there may be one more program.
    pub async fn follow_programs<T>(self, mut config_changes: watch::Receiver<T>) {
        while config_changes.changed().await.is_ok() {
            self.reload().await.unwrap_or_else(|error| tracing::warn!("{}", error.message()));
        }
    }

    /// It changes whenever an agent may have.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.clone()
    }

    /// Takes an id, a name, or the start of an id.
    pub async fn find(&self, query: &str) -> Result<Agent, Error> {
        self.reload().await?;
        let agents = self.live_state.agents();
        let lowered = query.trim().to_lowercase();
        let tiers: [Fits<'_, Agent>; 3] =
            [&|agent| agent.id == query, &|agent| agent.name.to_lowercase() == lowered, &|agent| {
                agent.id.starts_with(query)
            }];
        let agent = choose(query, "agents", &agents, &tiers)?.cloned();
        agent.ok_or_else(|| Error::NoSuchAgent(format!("no agent has the id or name \"{query}\"")))
    }

    /// The rooms that the file gives to specialists, by their names in lower case.
    pub async fn specialist_rooms(&self) -> Result<BTreeMap<String, &'static str>, Error> {
        self.with_current(|inner| Ok(inner.declared.good.rooms.clone())).await
    }

    /// For a call that comes right after a save, before the watch has settled.
    pub async fn reload(&self) -> Result<(), Error> {
        self.with_current(|_| Ok(())).await
    }

    /// Returns the new agent's id.
    pub async fn add(
        &self,
        NewAgent { name, folder, role, room, account, program, worktree, for_task }: NewAgent,
    ) -> Result<String, Error> {
        let role = fields::role(role.as_deref()).map_err(Error::InvalidArgument)?;
        let room = room
            .map_or(Ok(bullpen_dbus::room_for(role)), |room| fields::room(&room))
            .map_err(Error::InvalidArgument)?;
        let programs = self.inner.lock().programs.clone();
        let program = match program {
            Some(name) => programs.named(&name)?.name,
            None => programs.preferred().await.name,
        };
        let account = match account {
            Some(account) => {
                let account = folder::resolve(account).await?;
                off_thread(move || programs.with_account(program, &account).map(|found| found.account()))
                    .await??
            }
            None => String::new(),
        };
        let mut folder = folder::find(folder).await?;
        let name_in = move |inner: &Inner| match name.trim() {
            "" if for_task => Ok(inner.spare_name()),
            name => inner.free_name(name, ""),
        };
        let _branching = if worktree { Some(self.branching.lock().await) } else { None };
        if worktree {
            // Outside the lock, since a checkout may take minutes.
            let name_in = name_in.clone();
            let id = self.with_current(move |inner| Ok(inner.free_id(&name_in(inner)?))).await?;
            folder = worktree::create(&folder, &id).await?;
        }
        self.with_current(move |inner| {
            let owner = inner.agents.iter().find(|agent| agent.cwd == folder && !agent.for_task);
            if let Some(Agent { name, .. }) = owner.filter(|_| !for_task) {
                return Err(Error::InvalidArgument(format!("{folder} is the folder of {name} already")));
            }
            let name = name_in(inner)?;
            let id = inner.free_id(&name);
            inner.replace(
                &id,
                "REPLACE INTO agents VALUES (?,?,?,?,?,?,?,?)",
                (&id, name, folder, role, room, account, for_task, program),
            )?;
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
            inner.replace(&id, "DELETE FROM agents WHERE id = ?", [&id])
        })
        .await
    }

    async fn with_current<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Inner) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let agents = self.clone();
        off_thread(move || {
            let mut inner = agents.inner.lock();
            inner.reread().map_err(failed)?;
            work(&mut inner)
        })
        .await?
    }
}

impl Inner {
    fn reread(&mut self) -> rusqlite::Result<()> {
        let count = self.programs.iter().len();
        if std::mem::replace(&mut self.program_count, count) != count {
            self.declared.forget();
        }
        if self.declared.reread() { self.publish() } else { Ok(()) }
    }

    fn change(&mut self, sql: &str, parameters: impl Params) -> Result<(), Error> {
        self.database.lock().execute(sql, parameters).map_err(failed)?;
        self.publish().map_err(failed)
    }

    /// Adds or removes the agent with this id. Its star and its choices go, so that none passes to the next.
    fn replace(&mut self, id: &str, sql: &str, parameters: impl Params) -> Result<(), Error> {
        let store = || {
            let mut database = self.database.lock();
            let transaction = database.transaction()?;
            transaction.execute("DELETE FROM stars WHERE agent = ?", [id])?;
            transaction.execute("DELETE FROM choices WHERE agent = ?", [id])?;
            transaction.execute(sql, parameters)?;
            transaction.commit()
        };
        store().and_then(|()| self.publish()).map_err(failed)
    }

    /// An agent that was made, and then written into the file under its id, is the file's.
    fn publish(&mut self) -> rusqlite::Result<()> {
        let mut agents = self.declared.good.agents.clone();
        let sql =
            "SELECT id, name, folder, role, room, account, for_task, program FROM agents ORDER BY rowid";
        let made = self.database.lock().rows(sql, [], |row| row.try_into())?;
        for (id, name, cwd, role, room, account, for_task, program) in made {
            if agents.iter().all(|agent| agent.id != id) {
                let permission_mode = DEFAULT_MODE.to_owned();
                agents.push(Agent {
                    id,
                    name,
                    cwd,
                    role,
                    room,
                    account,
                    for_task,
                    program,
                    permission_mode,
                    ..Agent::default()
                });
            }
        }
        self.apply_choices(&mut agents)?;
        let starred: Vec<String> =
            self.database.lock().rows("SELECT agent FROM stars", [], |row| row.get(0))?;
        for agent in &mut agents {
            agent.starred = starred.contains(&agent.id);
            agent.repository = repository_of(&agent.cwd);
            agent.persona = wire::owner(agent, None).persona(1);
            if agent.program.is_empty() {
                self.usual_program.clone_into(&mut agent.program);
            }
            if let Ok(program) = self.programs.named(&agent.program) {
                agent.permission_mode = program.known_mode(&agent.permission_mode).to_owned();
                agent.mode_name = program.mode_name(&agent.permission_mode).to_owned();
            }
        }
        self.agents.clone_from(&agents);
        self.live_state.set_agents(agents);
        if let Some(observer) = &self.observer {
            observer.reread_roster_blocking();
        }
        self.changes.send_replace(());
        Ok(())
    }

    fn free_id(&self, name: &str) -> String {
        let stem = fields::id_for(name);
        let mut ids = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        ids.find(|id| self.agents.iter().all(|agent| agent.id != *id)).unwrap_or(stem.clone())
    }

    /// One that neither an agent nor a live session has.
    fn spare_name(&self) -> String {
        let sessions = self.live_state.snapshot().sessions;
        let rounds = std::iter::once(String::new()).chain((2..).map(|round: u32| round.to_string()));
        let mut names = rounds.flat_map(|round| NAMES.map(|name| format!("{name}{round}")));
        let is_spare = |name: &String| {
            self.free_name(name, "").is_ok()
                && !sessions.iter().any(|one| one.name.eq_ignore_ascii_case(name))
        };
        names.find(is_spare).unwrap_or_default()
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
        let Some(agent) = self.agents.iter().find(|agent| agent.id == id && agent.declared) else {
            return Ok(());
        };
        Err(Error::InvalidArgument(format!(
            "{} stands in {}; {verb} it there",
            agent.name,
            self.declared.path.display()
        )))
    }
}

fn write_example(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::create_new(path)?.write_all(EXAMPLE.as_bytes())
}
