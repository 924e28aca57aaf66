//! The sessions and events of the past, and what else follows from observing: who needs the user, the accounts'
//! limits, and the notifications that have been given.
//!
//! One thread does the work, in the order of asking. So the observer never waits for the disk or for another
//! capability's transaction, and whoever has heard of a change and then asks finds it here.

mod session_row;
mod standings;

use std::path::Path;
use std::sync::mpsc;

use bullpen_base::database::{self, Database, Json, Rows};
use bullpen_base::task::failed;
use bullpen_dbus::{Error, Event, EventKind, Session, State};
use bullpen_notices::Shown;
use rusqlite::{Connection, Row, params};
use tokio::sync::oneshot;

use self::session_row::SessionRow;

/// Some weeks of heavy use, in about 20 MB.
const KEPT_EVENTS: u64 = 100_000;

type Job = Box<dyn FnOnce(&mut Tables) + Send>;

#[derive(Clone)]
pub struct History(mpsc::Sender<Job>);

pub struct Tables {
    /// Its commits do not wait for the disk, since a power cut may cost the last events.
    connection: Connection,
    /// It is locked for each write.
    database: Database,
    is_failing: bool,
}

impl History {
    pub fn open(path: &Path, database: Database) -> anyhow::Result<Self> {
        let mut tables = Tables { connection: database::open_unsynced(path)?, database, is_failing: false };
        let (jobs, queue) = mpsc::channel::<Job>();
        std::thread::Builder::new().name("history".into()).spawn(move || {
            for job in queue {
                job(&mut tables);
            }
        })?;
        Ok(Self(jobs))
    }

    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Tables) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        let _ = self.0.send(Box::new(move |tables| drop(reply.send(question(tables)))));
        answer.await.map_err(failed)?.map_err(database::unusable)
    }

    /// [`History::ask`], for a thread that may block.
    pub fn ask_blocking<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Tables) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, answer) = mpsc::channel();
        let _ = self.0.send(Box::new(move |tables| drop(reply.send(question(tables)))));
        answer.recv().map_err(failed)?.map_err(database::unusable)
    }

    pub fn save(&self, sessions: Vec<Session>, events: Vec<Event>) {
        self.write(move |transaction| {
            sessions.into_iter().try_for_each(|session| save_session(transaction, session))?;
            save_events(transaction, &events)
        });
    }

    pub fn set_notifications(&self, shown: Vec<Shown>) {
        self.write(move |transaction| {
            transaction.execute("DELETE FROM notifications", [])?;
            for Shown { session, since_usec, server, id } in shown {
                transaction.execute(
                    "INSERT INTO notifications VALUES (?,?,?,?)",
                    params![session, since_usec, server, id],
                )?;
            }
            Ok(())
        });
    }

    pub async fn erase(&self, session: String) -> Result<(), Error> {
        self.ask(move |tables| {
            let _only_writer = tables.database.lock();
            tables.connection.execute("DELETE FROM session_events WHERE session = ?", [&session])?;
            tables.connection.execute("DELETE FROM sessions WHERE id = ?", [&session]).map(drop)
        })
        .await
    }

    /// Leaves nothing in the database's files of what any part has deleted. On this thread, no reader is in the way.
    pub async fn scrub(&self) -> Result<(), Error> {
        self.ask(|tables| database::scrub(&tables.database.lock())).await
    }

    /// Returns at once. A full disk costs the history, and must not cost the live state too.
    fn write(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<()> + Send + 'static) {
        let _ = self.0.send(Box::new(move |tables| {
            let _only_writer = tables.database.lock();
            let outcome = tables.connection.transaction().and_then(|transaction| {
                change(&transaction)?;
                transaction.commit()
            });
            if let Err(error) = &outcome
                && !tables.is_failing
            {
                tracing::warn!("cannot write the history: {error}");
            }
            tables.is_failing = outcome.is_err();
        }));
    }
}

impl Tables {
    pub fn session(&self, id: &str) -> rusqlite::Result<Option<Session>> {
        Ok(self.connection.rows("SELECT * FROM sessions WHERE id = ?", [id], session)?.pop())
    }

    pub fn live_sessions(&self) -> rusqlite::Result<Vec<Session>> {
        self.connection.rows("SELECT * FROM sessions WHERE ended = 0", [], session)
    }

    /// Latest first.
    pub fn ended_sessions(&self, limit: u32) -> rusqlite::Result<Vec<Session>> {
        self.connection.rows(
            "SELECT * FROM sessions WHERE ended = 1 ORDER BY since_usec DESC LIMIT ?",
            [limit],
            session,
        )
    }

    pub fn last_event_id(&self) -> rusqlite::Result<u64> {
        self.connection.query_row("SELECT coalesce(max(id), 0) FROM session_events", [], |row| row.get(0))
    }

    /// The latest events below the id `before`, oldest first.
    pub fn events(
        &self,
        session: Option<&str>,
        before: Option<u64>,
        limit: u32,
    ) -> rusqlite::Result<Vec<Event>> {
        let before = before.and_then(|id| id.try_into().ok()).unwrap_or(i64::MAX);
        let of_session = if session.is_some() { "session = ?1" } else { "?1 IS NULL" };
        let sql =
            format!("SELECT * FROM session_events WHERE {of_session} AND id < ?2 ORDER BY id DESC LIMIT ?3");
        let mut events = self.connection.rows(&sql, params![session, before, limit], event)?;
        events.reverse();
        Ok(events)
    }

    pub fn notifications(&self) -> rusqlite::Result<Vec<Shown>> {
        self.connection.rows("SELECT session, since_usec, server, id FROM notifications", [], |row| {
            let (session, since_usec, server, id) = row.try_into()?;
            Ok(Shown { session, since_usec, server, id })
        })
    }
}

fn save_session(transaction: &Connection, session: Session) -> rusqlite::Result<()> {
    let (id, has_ended, since_usec) = (session.id.clone(), session.state == State::Ended, session.since_usec);
    if has_ended && session.is_unstarted() {
        return transaction.execute("DELETE FROM sessions WHERE id = ?", [id]).map(drop);
    }
    let mut replace = transaction.prepare_cached("REPLACE INTO sessions VALUES (?,?,?,?)")?;
    replace.execute(params![id, has_ended, since_usec, Json(SessionRow::from(session))]).map(drop)
}

fn save_events(transaction: &Connection, events: &[Event]) -> rusqlite::Result<()> {
    for Event { id, time_usec, session, name, kind, state, detail, run } in events {
        let mut insert = transaction.prepare_cached("INSERT INTO session_events VALUES (?,?,?,?,?,?,?,?)")?;
        insert.execute(params![id, time_usec, session, name, kind.as_str(), state.as_str(), detail, run])?;
    }
    if let Some(last_dropped) = events.last().and_then(|event| event.id.checked_sub(KEPT_EVENTS)) {
        transaction.prepare_cached("DELETE FROM session_events WHERE id <= ?")?.execute([last_dropped])?;
    }
    Ok(())
}

fn session(row: &Row<'_>) -> rusqlite::Result<Session> {
    row.get("record").map(|Json::<SessionRow>(row)| row.into())
}

fn event(row: &Row<'_>) -> rusqlite::Result<Event> {
    Ok(Event {
        id: row.get("id")?,
        time_usec: row.get("time_usec")?,
        session: row.get("session")?,
        name: row.get("name")?,
        kind: EventKind::from_name(row.get_ref("kind")?.as_str()?),
        state: State::from_name(row.get_ref("state")?.as_str()?),
        detail: row.get("detail")?,
        run: row.get("run")?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_page_backwards_and_the_oldest_are_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("user.db");
        let history = History::open(&path, Database::open(&path).unwrap()).unwrap();
        let events = [(1, "a"), (2, "a"), (3, "b"), (KEPT_EVENTS + 1, "a")].map(|(id, session)| Event {
            id,
            session: session.into(),
            ..Event::default()
        });
        history.save(Vec::new(), events.to_vec());
        let page = |session, before, limit| {
            history.ask_blocking(move |tables| tables.events(session, before, limit)).unwrap()
        };
        assert_eq!(page(None, None, 9), events[1..]);
        assert_eq!(page(None, Some(KEPT_EVENTS), 1), events[2..3]);
        assert_eq!(page(Some("a"), Some(KEPT_EVENTS), 9), events[1..2]);
    }
}
