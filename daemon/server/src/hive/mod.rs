//! Agents' messages, rooms and tasks.
//!
//! - All of it is in one database, and each call is one transaction. So a call is on disk before it
//!   returns, a refused one changes nothing, and of two at once one is the first.
//! - Everything that is said or done is an event in a room. A member's mail is a list of events, with
//!   one cursor, whether the member fetches them or they are pushed.

mod arguments;
mod calls;
mod courier;
mod enrolment;
mod federation;
mod focus;
mod identity;
mod leases;
mod mail;
mod members;
mod office;
mod requests;
mod rooms;
mod task_views;
mod tasks;
mod tools;
mod upkeep;
mod work;

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_core::hive::MemberId;
use bullpen_dbus::{Error, Object, Paths};
use parking_lot::Mutex;
use rusqlite::Connection;
use rusqlite_migration::M;
use tokio::sync::watch;

pub use self::arguments::Arguments;
use self::federation::Links;
use self::identity::Connections;
pub use self::identity::Speaker;
use self::office::Office;
use self::work::{Effects, Work};
use crate::aim::Aims;
use crate::board::{Board, Update};
use crate::daemon::{Daemon, off_thread};
use crate::database::{self, Durability};

const MIGRATIONS: &[M<'_>] =
    &[M::up(include_str!("001-hive.sql")), M::up(include_str!("002-shifts-and-names.sql"))];
const CACHED_STATEMENTS: usize = 96;

/// What tasks wait for. The counts only show that something has changed.
#[derive(Default)]
struct News {
    /// The seq of each member's latest mail.
    mail: HashMap<MemberId, u64>,
    /// Of bindings and pauses.
    changes: u64,
    outbound: u64,
}

struct Stored {
    database: Connection,
    /// As it was when its people were last given members.
    enrolled: Option<Arc<Office>>,
    /// The tasks and requests that are on the board.
    shown: Vec<Object>,
}

#[derive(Clone)]
pub struct Hive {
    stored: Arc<Mutex<Stored>>,
    board: Board,
    aims: Aims,
    news: watch::Sender<News>,
    connections: Connections,
    links: Links,
}

impl Hive {
    pub fn open(paths: &Paths, board: Board, aims: Aims) -> anyhow::Result<Self> {
        let database = database::open(&paths.hive(), MIGRATIONS, Durability::PowerCut)?;
        database.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        let stored = Arc::new(Mutex::new(Stored { database, enrolled: None, shown: Vec::new() }));
        let (news, connections, links) = Default::default();
        let hive = Self { stored, board, aims, news: watch::Sender::new(news), connections, links };
        hive.commit(&mut hive.stored.lock(), &Office::default(), |work| {
            (work.effects().mail, work.effects().has_changed_tasks) = (work.unread_members()?, true);
            work.effects().has_shifts = true;
            Ok(())
        })?;
        Ok(hive)
    }

    pub async fn start(daemon: &Daemon) -> Result<(), Error> {
        tokio::spawn(courier::dispatch(daemon.clone()));
        daemon.hive.link_peers().await
    }

    /// Brings the members in line with the office now, and not only at the next call.
    pub async fn enrol(&self) -> Result<(), Error> {
        self.work(|_| Ok(())).await
    }

    /// One transaction, in which everyone who is in the office now is a member. An error that is not
    /// the database's is a refusal.
    async fn work<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Work<'_>) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let hive = self.clone();
        let outcome = off_thread(move || {
            let mut stored = hive.stored.lock();
            let office = Arc::new(Office::of(hive.board.snapshot()));
            if stored.enrolled.as_ref().is_none_or(|earlier| !earlier.has_the_people_of(&office)) {
                hive.commit(&mut stored, &office, |work| work.enrol())?;
                stored.enrolled = Some(office.clone());
            }
            hive.commit(&mut stored, &office, job)
        });
        outcome.await?.map_err(|error| match error.is::<rusqlite::Error>() {
            true => Error::Failed(format!("cannot use the hive's database: {error}")),
            false => Error::InvalidArgument(format!("{error:#}")),
        })
    }

    fn commit<T>(
        &self,
        stored: &mut Stored,
        office: &Office,
        job: impl FnOnce(&Work<'_>) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let transaction = stored.database.transaction()?;
        let work = Work::new(&transaction, office, &self.connections, &self.aims);
        let outcome = job(&work)?;
        if work.effects().has_changed_members {
            work.announce_rosters()?;
        }
        let Effects { mail, posted, has_shifts, has_changed_members, has_changed_tasks, has_outbound } =
            work.take_effects();
        let has_changed = has_changed_members || has_changed_tasks;
        let objects = has_changed.then(|| work.objects()).transpose()?;
        let finished =
            objects.iter().map(|now| work.finished_among(&stored.shown, now)).next().transpose()?;
        drop(work);
        transaction.commit()?;

        if has_shifts && let Err(error) = focus::make_shifts(&stored.database, &self.aims) {
            tracing::warn!("cannot bring the focus in line with the tasks: {error}");
        }
        if let Some(objects) = objects {
            finished.into_iter().flatten().chain(objects.clone()).for_each(|object| self.board.show(object));
            let paths = std::collections::HashSet::<_>::from_iter(objects.iter().map(Object::path));
            let before = std::mem::replace(&mut stored.shown, objects);
            before.iter().filter(|old| !paths.contains(&old.path())).for_each(|old| self.board.withdraw(old));
        }
        stored.enrolled.take_if(|_| has_changed_members);
        let anything = (has_changed && posted.is_empty()).then(Default::default);
        posted
            .into_iter()
            .chain(anything)
            .for_each(|posted| self.board.post(Update::Posted(Arc::new(posted))));
        self.news.send_if_modified(|news| {
            news.changes += u64::from(has_changed);
            news.outbound += u64::from(has_outbound);
            news.mail.extend(&mail);
            has_changed || has_outbound || !mail.is_empty()
        });
        Ok(outcome)
    }
}
