//! Each session's focus and line of work. The rules are `core`'s. A shift is on disk before it is in the live state.

use bullpen_base::database::{self, Database, Json, Rows};
use bullpen_base::task::off_thread;
use bullpen_core::{Focus, Objective, Refusal, Shift, choices, one_line};
use bullpen_dbus::project::Overview;
use bullpen_dbus::{Error, Object, Session, SessionHost, State};
use bullpen_project::Projects;
use rusqlite::{Connection, OptionalExtension, params};

use crate::live_state::{LiveState, Update};
use crate::wire;

/// All of its methods but the async ones may block.
#[derive(Clone)]
pub struct Objectives {
    database: Database,
    live_state: LiveState,
    projects: Projects,
}

impl Objectives {
    pub fn open(database: Database, live_state: LiveState, projects: Projects) -> rusqlite::Result<Self> {
        let stored: Vec<(String, Json<Objective>)> =
            database.lock().rows("SELECT session, record FROM objectives", [], |row| row.try_into())?;
        for (session, Json(objective)) in stored {
            live_state.set_objective(&session, objective);
        }
        Ok(Self { database, live_state, projects })
    }

    /// Makes the shifts, each for its session, in one transaction.
    pub fn shift<const N: usize>(&self, shifts: [(&str, Shift); N]) -> Result<(), Error> {
        let mut database = self.database.lock();
        let transaction = database.transaction().map_err(database::unusable)?;
        let mut changed = Vec::new();
        for (session, shift) in shifts {
            if let Some(objective) = store_shift(&transaction, session, shift)? {
                changed.push((session, objective));
            }
        }
        transaction.commit().map_err(database::unusable)?;
        for (session, objective) in changed {
            self.live_state.set_objective(session, objective);
        }
        Ok(())
    }

    /// Fills in what the session works towards, with its progress as the files of `folder` have it now.
    pub fn complete(&self, session: &mut Session, folder: &str) {
        let objective = self.live_state.objective(&session.id).unwrap_or_default();
        let project = objective.focus.as_ref().and_then(|_| self.projects.read_files(folder).ok());
        wire::apply_objective(session, &objective, project.as_deref());
    }

    /// Gives a fork its parent's objective, unless the fork has had one of its own.
    pub fn inherit(&self, fork: &str, parent: &str) {
        if self.live_state.objective(parent).is_none() {
            return;
        }
        let database = self.database.lock();
        if let (None, Some(objective)) = (self.live_state.objective(fork), self.live_state.objective(parent))
        {
            match save(&database, fork, &objective) {
                Ok(()) => self.live_state.set_objective(fork, objective),
                Err(error) => warn_of(Err(error)),
            }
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

    /// Gives an agent's first session the focus that a task of the hive left for it, and a parked session what it had.
    pub async fn hand_over(self) {
        let (objects, mut feed) = self.live_state.follow();
        let mut update = Update::Snapshot(objects);
        loop {
            let objects = match &update {
                Update::Snapshot(objects) => &objects[..],
                Update::Object(object) => std::slice::from_ref(&**object),
                Update::Stopping => return,
                _ => &[],
            };
            for object in objects {
                if let Object::Session(Session { id, continues, .. }) = object
                    && !continues.is_empty()
                {
                    let (objectives, id, earlier) = (self.clone(), id.clone(), continues.clone());
                    warn_of(off_thread(move || objectives.inherit(&id, &earlier)).await);
                }
                if let Object::Session(Session { id, agent, state, host, .. }) = object
                    && *state != State::Ended
                    && *host != SessionHost::Script
                    && let Some(focus) = self
                        .live_state
                        .objective(&Objective::key_of_agent(agent))
                        .and_then(|objective| objective.focus)
                {
                    let (objectives, id, key) = (self.clone(), id.clone(), Objective::key_of_agent(agent));
                    let move_it = move || {
                        // A session that has a focus of its own keeps it, and the waiting one is dropped.
                        let moved =
                            objectives.shift([(&id, Shift::SetFocus(focus)), (&key, Shift::ClearFocus)]);
                        moved.or_else(|refusal| {
                            objectives.shift([(&key, Shift::ClearFocus)]).and(Err(refusal))
                        })
                    };
                    warn_of(off_thread(move_it).await.flatten());
                }
            }
            update = feed.next().await;
        }
    }
}

/// Stores the outcome of a shift in the caller's transaction, and returns it if it differs. The caller shows it
/// after the commit.
pub fn store_shift(
    transaction: &Connection,
    session: &str,
    shift: Shift,
) -> Result<Option<Objective>, Error> {
    let sql = "SELECT record FROM objectives WHERE session = ?";
    let stored =
        transaction.query_row(sql, [session], |row| row.get(0)).optional().map_err(database::unusable)?;
    let before: Objective = stored.map(|Json(objective)| objective).unwrap_or_default();
    let after = before.after(shift).map_err(|refusal| match refusal {
        Refusal::EmptyIntent => Error::InvalidArgument("the intent is empty".to_owned()),
        Refusal::NoWork => Error::InvalidArgument("there is no work to validate; set some first".to_owned()),
        Refusal::FocusedOn(Focus { change, task, .. }) => {
            Error::Conflict(format!("the focus is on {change} {task}; replace or clear that"))
        }
    })?;
    if after == before {
        return Ok(None);
    }
    save(transaction, session, &after)?;
    Ok(Some(after))
}

fn save(database: &Connection, session: &str, objective: &Objective) -> Result<(), Error> {
    let stored = database.execute("REPLACE INTO objectives VALUES (?,?)", params![session, Json(objective)]);
    stored.map(drop).map_err(database::unusable)
}

/// For a shift that no caller waits for.
fn warn_of(outcome: Result<(), Error>) {
    outcome.unwrap_or_else(|error| tracing::warn!("cannot change a session's focus: {}", error.message()));
}
