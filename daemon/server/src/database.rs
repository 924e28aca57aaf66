//! What the daemon's SQLite files have in common.
//!
//! A released migration is never edited; a change is a new file at the end of its list.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use bullpen_dbus::{Error, Paths};
use parking_lot::Mutex;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row, ToSql};
use rusqlite_migration::{M, Migrations};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::daemon::off_thread;

/// What a commit outlasts. Neither corrupts a file.
#[derive(Clone, Copy)]
pub enum Durability {
    /// A killed daemon. A power cut may cost the last commits.
    Crash,
    PowerCut,
}

pub fn open(path: &Path, migrations: &[M<'_>], durability: Durability) -> Result<Connection> {
    let open = || {
        let mut connection = Connection::open(path)?;
        let version: usize = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if version > migrations.len() {
            bail!("it was written by a later Bullpen (format {version}); upgrade, or move the file away");
        }
        connection.set_prepared_statement_cache_capacity(32);
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        // On macOS a plain sync stops at the drive's cache.
        connection.pragma_update(None, "checkpoint_fullfsync", true)?;
        connection.pragma_update(None, "fullfsync", matches!(durability, Durability::PowerCut))?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        connection.pragma_update(None, "journal_size_limit", 4 << 20)?;
        Migrations::from_slice(migrations).to_latest(&mut connection)?;
        if matches!(durability, Durability::PowerCut) {
            connection.pragma_update(None, "synchronous", "FULL")?;
        }
        Ok(connection)
    };
    // Opening takes a little room, and SQLite calls the lack of it an I/O error.
    let named = |error: anyhow::Error| match error.downcast_ref().and_then(rusqlite::Error::sqlite_error) {
        Some(cause) if cause.extended_code == rusqlite::ffi::SQLITE_IOERR_SHMSIZE => {
            anyhow!("the disk is full")
        }
        _ => error,
    };
    open().map_err(named).with_context(|| format!("cannot open {}", path.display()))
}

/// The first of those that cannot be rebuilt in which any page is damaged.
pub fn find_damaged(paths: &Paths) -> Option<PathBuf> {
    let verdict = |file: &Path| {
        let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))
    };
    paths
        .user_databases()
        .into_iter()
        .find(|file| verdict(file).map_or_else(|error| is_damage(&error), |verdict| verdict != "ok"))
}

/// Empties the log into the file, so that a copy of the file alone is a whole backup.
pub fn settle(path: &Path) {
    let sql = "PRAGMA checkpoint_fullfsync = true; PRAGMA wal_checkpoint(TRUNCATE)";
    let settling = Connection::open(path).and_then(|file| file.execute_batch(sql));
    settling.unwrap_or_else(|error| tracing::warn!("cannot settle {}: {error}", path.display()));
}

/// A connection for the async thread, whose work is done on another.
#[derive(Clone)]
pub struct Shared(Arc<Mutex<Connection>>);

impl Shared {
    pub fn new(connection: Connection) -> Self {
        Self(Arc::new(Mutex::new(connection)))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let connection = self.0.clone();
        let outcome = off_thread(move || work(&connection.lock())).await?;
        outcome.map_err(|error| Error::Failed(format!("cannot use the daemon's database: {error}")))
    }
}

pub trait Rows {
    fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>>;

    /// For a query whose one column is a [`Json`].
    fn records<T: DeserializeOwned>(&self, sql: &str, parameters: impl Params) -> rusqlite::Result<Vec<T>> {
        self.rows(sql, parameters, |row| row.get(0).map(|Json(record)| record))
    }
}

impl Rows for Connection {
    fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.prepare_cached(sql)?.query_map(parameters, read)?.collect()
    }
}

pub fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// A record in one column, so that it can gain fields without a migration.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0);
        text.map(Into::into).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}
