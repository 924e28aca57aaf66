//! Agents' messages, rooms and tasks.
//!
//! - Each call is one transaction on the database of the user's data. So a call is on disk before it
//!   returns, a refused one changes nothing, and of two at once one is the first.
//! - Everything that is said or done is an event in a room. A member's mail is a list of events, with
//!   one cursor, whether the member fetches them or they are pushed.

mod arguments;
mod calls;
mod enrolment;
mod federation;
mod focus;
mod identity;
mod leases;
mod mail;
mod members;
mod people;
mod push;
mod requests;
mod rooms;
mod task_views;
mod tasks;
mod tool;
mod tools;
mod transaction;
mod upkeep;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bullpen_base::database::Database;
use bullpen_base::task::off_thread;
use bullpen_core::hive::MemberId;
use bullpen_core::{Focus, Objective, Shift};
use bullpen_dbus::{Error, Object, Posted, Snapshot};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::watch;

pub use self::arguments::Arguments;
use self::federation::Links;
use self::identity::Connections;
pub use self::identity::{Hold, Speaker};
pub use self::mail::Push;
use self::people::People;
pub use self::people::folder_of;
pub use self::push::NextStep;
use self::transaction::{Effects, Transaction};

/// The daemon around the hive. Its methods are called off the async thread, with the database locked.
pub trait Surroundings: Send + Sync {
    /// The agents and the live sessions, as they are now.
    fn snapshot(&self) -> Snapshot;
    /// The object is an open task, or a request for the user.
    fn show(&self, object: Object);
    fn withdraw(&self, object: &Object);
    fn announce(&self, posted: Posted);
    /// A task of an OpenSpec change, as its file has it now.
    fn find_planned_task(&self, folder: &str, change: &str, task: &str) -> Result<Focus, Error>;
    /// Stores a change of a session's focus in the hive's own transaction. Returns the outcome, if it differs.
    fn store_shift(
        &self,
        transaction: &Connection,
        session: &str,
        shift: Shift,
    ) -> Result<Option<Objective>, Error>;
    /// The transaction that has stored this objective is on disk.
    fn show_objective(&self, session: &str, objective: Objective);
}

/// What the tasks that wait on the hive follow. A count only shows that something has changed.
#[derive(Default)]
pub struct Activity {
    /// The seq of each member's latest mail.
    pub mail: HashMap<MemberId, u64>,
    /// Counts the changes of members, tasks and pauses.
    pub changes: u64,
    outbound: u64,
}

/// It is boxed, so that the code around a job is compiled once.
type Job<'a> = Box<dyn FnOnce(&Transaction<'_>) -> anyhow::Result<()> + 'a>;

/// What one transaction leaves for the next.
#[derive(Default)]
struct Cache {
    /// The people as they were when they were last given members.
    enrolled: Option<Arc<People>>,
    /// The tasks and requests that the surroundings show.
    shown: Vec<Object>,
}

#[derive(Clone)]
pub struct Hive {
    database: Database,
    /// It is locked before the database.
    cache: Arc<Mutex<Cache>>,
    surroundings: Arc<dyn Surroundings>,
    activity: watch::Sender<Activity>,
    connections: Connections,
    links: Links,
}

impl Hive {
    /// Returns once the open tasks are shown, and each peer has its link.
    pub async fn open(database: Database, surroundings: Arc<dyn Surroundings>) -> anyhow::Result<Self> {
        let hive = Self {
            database,
            cache: Arc::default(),
            surroundings,
            activity: watch::Sender::default(),
            connections: Connections::default(),
            links: Links::default(),
        };
        let mut has_peers = false;
        let first_look = |transaction: &Transaction<'_>| {
            let unread = transaction.unread_members()?;
            transaction.effects().mail = unread;
            transaction.effects().has_changed_tasks = true;
            has_peers = !transaction.peers()?.is_empty();
            Ok(())
        };
        hive.commit(&mut hive.cache.lock(), &People::default(), Box::new(first_look))?;
        // Linking enrols the whole office, which most starts can do without.
        if has_peers {
            hive.link_peers().await?;
        }
        Ok(hive)
    }

    pub fn activity(&self) -> watch::Receiver<Activity> {
        self.activity.subscribe()
    }

    /// Brings the members in line with the office now, and not only at the next call.
    pub async fn enrol(&self) -> Result<(), Error> {
        self.transact(|_| Ok(())).await
    }

    /// Runs one transaction, in which everyone who is in the office now is a member. An error that is not
    /// the database's is a refusal.
    async fn transact<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Transaction<'_>) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let hive = self.clone();
        off_thread(move || {
            let mut outcome = None;
            hive.commit_enrolled(Box::new(|transaction| {
                outcome = Some(job(transaction)?);
                Ok(())
            }))?;
            Ok(outcome.expect("a job that was committed has run"))
        })
        .await?
    }

    fn commit_enrolled(&self, job: Job<'_>) -> Result<(), Error> {
        let mut cache = self.cache.lock();
        let people = Arc::new(People::of(self.surroundings.snapshot()));
        let explain = |error: anyhow::Error| {
            if error.is::<rusqlite::Error>() {
                Error::Failed(format!("cannot use the hive's database: {error}"))
            } else {
                Error::InvalidArgument(format!("{error:#}"))
            }
        };
        if cache.enrolled.as_ref().is_none_or(|earlier| !earlier.are_the_same_as(&people)) {
            self.commit(&mut cache, &people, Box::new(|transaction| transaction.enrol())).map_err(explain)?;
            cache.enrolled = Some(people.clone());
        }
        self.commit(&mut cache, &people, job).map_err(explain)
    }

    fn commit(&self, cache: &mut Cache, people: &People, job: Job<'_>) -> anyhow::Result<()> {
        let mut database = self.database.lock();
        let open = database.transaction()?;
        let transaction = Transaction::new(&open, people, &self.connections, &*self.surroundings);
        job(&transaction)?;
        if transaction.effects().has_changed_members {
            transaction.announce_rosters()?;
        }
        let effects = transaction.take_effects();
        let mut changed_objects = None;
        if effects.has_changed_members || effects.has_changed_tasks {
            let objects = transaction.objects()?;
            changed_objects = Some((transaction.finished_among(&cache.shown, &objects)?, objects));
        }
        drop(transaction);
        open.commit()?;

        // The database stays locked, so that a later change of a focus cannot be shown before this one.
        for (session, objective) in &effects.objectives {
            self.surroundings.show_objective(session, objective.clone());
        }
        drop(database);
        if let Some((finished, objects)) = changed_objects {
            self.show(cache, finished, objects);
        }
        if effects.has_changed_members {
            cache.enrolled = None;
        }
        self.announce(effects);
        Ok(())
    }

    /// A task that has finished is shown once more, in its last state.
    fn show(&self, cache: &mut Cache, finished: Vec<Object>, objects: Vec<Object>) {
        for object in finished.into_iter().chain(objects.iter().cloned()) {
            self.surroundings.show(object);
        }
        let paths = HashSet::<_>::from_iter(objects.iter().map(Object::path));
        for old in std::mem::replace(&mut cache.shown, objects) {
            if !paths.contains(&old.path()) {
                self.surroundings.withdraw(&old);
            }
        }
    }

    fn announce(&self, effects: Effects) {
        let has_changed = effects.has_changed_members || effects.has_changed_tasks;
        if has_changed && effects.posted.is_empty() {
            self.surroundings.announce(Posted::default());
        }
        for posted in effects.posted {
            self.surroundings.announce(posted);
        }
        self.activity.send_if_modified(|activity| {
            activity.changes += u64::from(has_changed);
            activity.outbound += u64::from(effects.has_outbound);
            activity.mail.extend(&effects.mail);
            has_changed || effects.has_outbound || !effects.mail.is_empty()
        });
    }
}

#[cfg(test)]
mod tests;
