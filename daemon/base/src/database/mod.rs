//! The database of the user's data, and what the two indexes have in common with it.
//!
//! A released migration is never edited; a change is a new file at the end of its list.

mod format_1;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use bullpen_dbus::{Error, Paths};
use parking_lot::{Mutex, MutexGuard};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row, ToSql};
use rusqlite_migration::{HookError, M, Migrations};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::task::off_thread;

/// The hive alone has some ninety statements.
const CACHED_STATEMENTS: usize = 160;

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
        connection.pragma_update(None, "foreign_keys", true)?;
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        // On macOS a plain sync stops at the drive's cache.
        connection.pragma_update(None, "checkpoint_fullfsync", true)?;
        connection.pragma_update(None, "fullfsync", matches!(durability, Durability::PowerCut))?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        connection.pragma_update(None, "journal_size_limit", 4 << 20)?;
        if matches!(durability, Durability::PowerCut) {
            connection.pragma_update(None, "synchronous", "FULL")?;
        }
        match Migrations::from_slice(migrations).to_latest(&mut connection) {
            Err(rusqlite_migration::Error::Hook(cause)) => bail!(cause),
            outcome => outcome?,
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

/// Of the databases that cannot be rebuilt, the first in which any page is damaged.
pub fn find_damaged(paths: &Paths) -> Option<PathBuf> {
    let verdict = |file: &Path| {
        let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))
    };
    let mut files = [paths.user_data(), paths.usage()].into_iter().chain(format_1::files(&paths.state));
    files.find(|file| verdict(file).map_or_else(|error| is_damage(&error), |verdict| verdict != "ok"))
}

/// Empties the log into the file, so that a copy of the file alone is a whole backup.
pub fn settle(path: &Path) {
    let sql = "PRAGMA checkpoint_fullfsync = true; PRAGMA wal_checkpoint(TRUNCATE)";
    let settling = Connection::open(path).and_then(|file| file.execute_batch(sql));
    settling.unwrap_or_else(|error| tracing::warn!("cannot settle {}: {error}", path.display()));
}

/// Writes the file anew and empties its log, so that neither holds anything that has been deleted.
pub fn scrub(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("VACUUM")?;
    match connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
        true => {
            Err(rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY), None))
        }
        false => Ok(()),
    }
}

/// The one connection to the user's data. Whoever holds it is the only writer, so a transaction may span
/// any capabilities, and none has to be tried again.
#[derive(Clone)]
pub struct Database(Arc<Mutex<Connection>>);

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        let connection = open(path, &migrations(folder), Durability::PowerCut)?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        format_1::delete_copied(&connection, folder)
            .with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    /// It blocks, so it is not for the async thread.
    pub fn lock(&self) -> MutexGuard<'_, Connection> {
        self.0.lock()
    }

    /// Does the work on another thread.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let connection = self.0.clone();
        off_thread(move || work(&connection.lock())).await?.map_err(unusable)
    }
}

/// A second connection to the user's data, whose commits do not wait for the disk. It may read at any
/// time, and write only while [`Database::lock`] is held.
pub fn open_unsynced(path: &Path) -> Result<Connection> {
    open(path, &migrations(path.parent().unwrap_or(path)), Durability::Crash)
}

fn migrations(folder: &Path) -> [M<'static>; 7] {
    let folder = folder.to_owned();
    [
        M::up(include_str!("001-user.sql")),
        M::up_with_hook(include_str!("002-one-database.sql"), move |transaction| {
            format_1::copy_all(transaction, &folder).map_err(|error| HookError::Hook(format!("{error:#}")))
        }),
        M::up(include_str!("003-accounts.sql")),
        M::up(include_str!("004-attention.sql")),
        M::up(include_str!("005-tasks.sql")),
        M::up(include_str!("006-reviews.sql")),
        M::up(include_str!("007-programs.sql")),
    ]
}

pub fn unusable(error: rusqlite::Error) -> Error {
    Error::Failed(format!("cannot use the daemon's database: {error}"))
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
