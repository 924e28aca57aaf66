//! Each session's focus and line of work. The rules are `core`'s. A shift is on disk before it is on the board.

mod calls;
mod status_line;

use std::sync::Arc;

use bullpen_core::{Aim, Focus, Refusal, Shift, choices, one_line};
use bullpen_dbus::project::Overview;
use bullpen_dbus::{Error, Object, Paths, Session, State};
use parking_lot::Mutex;
use rusqlite::{Connection, params};
use rusqlite_migration::M;

pub use self::calls::Wish;
use crate::board::{Board, Update, key_of_agent};
use crate::daemon::{failed, off_thread};
use crate::database::{self, Durability, Json};
use crate::project::Projects;

const MIGRATIONS: &[M<'_>] = &[M::up(include_str!("001-aims.sql"))];

/// All of its methods but the async ones may block.
#[derive(Clone)]
pub struct Aims {
    database: Arc<Mutex<Connection>>,
    board: Board,
    projects: Projects,
}

impl Aims {
    pub fn open(paths: &Paths, board: Board, projects: Projects) -> anyhow::Result<Self> {
        let database = database::open(&paths.aims(), MIGRATIONS, Durability::PowerCut)?;
        for row in database.prepare("SELECT session, aim FROM aims")?.query_map([], |row| row.try_into())? {
            let (session, Json(aim)): (String, _) = row?;
            board.set_aim(&session, aim);
        }
        Ok(Self { database: Arc::new(Mutex::new(database)), board, projects })
    }

    /// What a shift would give. Nothing changes.
    pub fn after(&self, session: &str, shift: Shift) -> Result<Aim, Error> {
        self.board.aim(session).unwrap_or_default().after(shift).map_err(|refusal| match refusal {
            Refusal::EmptyIntent => Error::InvalidArgument("the intent is empty".to_owned()),
            Refusal::NoWork => {
                Error::InvalidArgument("there is no work to validate; set some first".to_owned())
            }
            Refusal::FocusedOn(Focus { change, task, .. }) => {
                Error::Conflict(format!("the focus is on {change} {task}; replace or clear that"))
            }
        })
    }

    pub fn shift(&self, session: &str, shift: Shift) -> Result<(), Error> {
        let database = self.database.lock();
        let aim = self.after(session, shift)?;
        if aim == self.board.aim(session).unwrap_or_default() {
            Ok(())
        } else {
            self.save(&database, session, aim)
        }
    }

    /// Unless the fork has had an aim of its own.
    pub fn inherit(&self, fork: &str, parent: &str) {
        let database = self.database.lock();
        if let (None, Some(aim)) = (self.board.aim(fork), self.board.aim(parent)) {
            warn_of(self.save(&database, fork, aim));
        }
    }

    /// The task as its file has it now.
    pub fn find_task(&self, folder: &str, change: &str, task: &str) -> Result<Focus, Error> {
        let (change, task, refuse) =
            (change.trim(), task.trim(), |reason| Err(Error::InvalidArgument(reason)));
        if change.is_empty() || task.is_empty() {
            return refuse("name both a change and the id of one of its tasks".to_owned());
        }
        let project = self.projects.read_files(folder)?;
        let Overview { root, openspec: Some(plans), .. } = &*project else {
            return refuse(format!("{} has no OpenSpec folder", project.root));
        };
        let Some(found) = project.change(change) else {
            let names = choices(plans.changes.iter().map(|one| one.name.clone()));
            return refuse(format!(
                "{root} has no change \"{}\"; its changes are: {names}",
                one_line(change)
            ));
        };
        match found.tasks.iter().find(|one| one.id == task) {
            Some(one) => {
                Ok(Focus { change: found.name.clone(), task: one.id.clone(), label: one.label.clone() })
            }
            None => {
                let ids = choices(found.tasks.iter().map(|one| one.id.clone()));
                refuse(format!("{change} has no task \"{}\"; its tasks are: {ids}", one_line(task)))
            }
        }
    }

    /// Gives an agent's first session the focus that a task of the hive left for it.
    pub async fn hand_over(self) {
        let (objects, mut feed) = self.board.follow();
        let mut update = Update::Snapshot(objects);
        loop {
            let objects = match &update {
                Update::Snapshot(objects) => &objects[..],
                Update::Object(object) => std::slice::from_ref(&**object),
                Update::Stopping => return,
                _ => &[],
            };
            for object in objects {
                if let Object::Session(Session { id, agent, state, host, .. }) = object
                    && *state != State::Ended
                    && host != "script"
                    && let Some(focus) = self.board.aim(&key_of_agent(agent)).and_then(|aim| aim.focus)
                {
                    let (aims, id, key) = (self.clone(), id.clone(), key_of_agent(agent));
                    let move_it = move || {
                        aims.shift(&id, Shift::SetFocus(focus)).and(aims.shift(&key, Shift::ClearFocus))
                    };
                    warn_of(off_thread(move_it).await.flatten());
                }
            }
            update = feed.next().await;
        }
    }

    fn save(&self, database: &Connection, session: &str, aim: Aim) -> Result<(), Error> {
        database.execute("REPLACE INTO aims VALUES (?,?)", params![session, Json(&aim)]).map_err(failed)?;
        self.board.set_aim(session, aim);
        Ok(())
    }
}

/// For a shift that no caller waits for.
pub fn warn_of(outcome: Result<(), Error>) {
    outcome.unwrap_or_else(|error| tracing::warn!("cannot change a session's focus: {}", error.message()));
}
