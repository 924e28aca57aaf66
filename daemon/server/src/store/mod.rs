//! `history.db`: sessions and events, in SQLite.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use bullpen_dbus::{Event, Session, State};
use bullpen_notices::Shown;
use parking_lot::Mutex;
use rusqlite::{Connection, Row, params};
use rusqlite_migration::M;

use crate::database::{self, Durability, Json, Rows};

const MIGRATIONS: &[M<'_>] = &[M::up(include_str!("001-history.sql"))];
/// Some weeks of heavy use, in about 20 MB.
const KEPT_EVENTS: u64 = 100_000;

#[derive(Clone)]
pub struct Store(Arc<Mutex<Connection>>);

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = database::open(path, MIGRATIONS, Durability::Crash)?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    /// Runs `work` off the async thread.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        Ok(tokio::task::spawn_blocking(move || work(&store)).await??)
    }

    /// Runs `announce` first, with the store held: the news does not wait for the disk, and whoever
    /// hears it and asks finds it here.
    pub fn save(
        &self,
        sessions: &[Session],
        events: &[Event],
        announce: impl FnOnce(),
    ) -> rusqlite::Result<()> {
        let mut connection = self.0.lock();
        announce();
        let transaction = connection.transaction()?;
        for session in sessions {
            let row = params![session.id, session.state == State::Ended, session.since_usec, Json(session)];
            transaction.prepare_cached("REPLACE INTO sessions VALUES (?,?,?,?)")?.execute(row)?;
        }
        for event in events {
            transaction.prepare_cached("INSERT INTO events VALUES (?,?,?,?,?,?,?,?)")?.execute(params![
                event.id,
                event.time_usec,
                event.session,
                event.name,
                event.kind,
                event.state.as_str(),
                event.detail,
                event.run,
            ])?;
        }
        if let Some(last_dropped) = events.last().and_then(|event| event.id.checked_sub(KEPT_EVENTS)) {
            transaction.prepare_cached("DELETE FROM events WHERE id <= ?")?.execute([last_dropped])?;
        }
        transaction.commit()
    }

    pub fn session(&self, id: &str) -> rusqlite::Result<Option<Session>> {
        Ok(self.0.lock().rows("SELECT * FROM sessions WHERE id = ?", [id], session)?.pop())
    }

    pub fn live_sessions(&self) -> rusqlite::Result<Vec<Session>> {
        self.0.lock().rows("SELECT * FROM sessions WHERE ended = 0", [], session)
    }

    /// Latest first.
    pub fn ended_sessions(&self, limit: u32) -> rusqlite::Result<Vec<Session>> {
        self.0.lock().rows(
            "SELECT * FROM sessions WHERE ended = 1 ORDER BY since_usec DESC LIMIT ?",
            [limit],
            session,
        )
    }

    pub fn last_event_id(&self) -> rusqlite::Result<u64> {
        self.0.lock().query_row("SELECT coalesce(max(id), 0) FROM events", [], |row| row.get(0))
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
        let sql = format!("SELECT * FROM events WHERE {of_session} AND id < ?2 ORDER BY id DESC LIMIT ?3");
        let mut events = self.0.lock().rows(&sql, params![session, before, limit], event)?;
        events.reverse();
        Ok(events)
    }

    pub fn notifications(&self) -> rusqlite::Result<Vec<Shown>> {
        self.0.lock().rows("SELECT session, since_usec, server, id FROM notifications", [], |row| {
            let (session, since_usec, server, id) = row.try_into()?;
            Ok(Shown { session, since_usec, server, id })
        })
    }

    pub fn set_notifications(&self, shown: &[Shown]) -> rusqlite::Result<()> {
        let mut connection = self.0.lock();
        let transaction = connection.transaction()?;
        transaction.execute("DELETE FROM notifications", [])?;
        for Shown { session, since_usec, server, id } in shown {
            transaction.execute(
                "INSERT INTO notifications VALUES (?,?,?,?)",
                params![session, since_usec, server, id],
            )?;
        }
        transaction.commit()
    }
}

fn session(row: &Row<'_>) -> rusqlite::Result<Session> {
    row.get("record").map(|Json(session)| session)
}

fn event(row: &Row<'_>) -> rusqlite::Result<Event> {
    Ok(Event {
        id: row.get("id")?,
        time_usec: row.get("time_usec")?,
        session: row.get("session")?,
        name: row.get("name")?,
        kind: row.get("kind")?,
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
        let store = Store::open(Path::new(":memory:")).unwrap();
        let events = [(1, "a"), (2, "a"), (3, "b"), (KEPT_EVENTS + 1, "a")].map(|(id, session)| Event {
            id,
            session: session.into(),
            ..Event::default()
        });
        store.save(&[], &events, || {}).unwrap();
        assert_eq!(store.events(None, None, 9).unwrap(), events[1..]);
        assert_eq!(store.events(None, Some(KEPT_EVENTS), 1).unwrap(), events[2..3]);
        assert_eq!(store.events(Some("a"), Some(KEPT_EVENTS), 9).unwrap(), events[1..2]);
    }
}
