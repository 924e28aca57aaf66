//! Format 1 kept the user's data in `user.db` and six other files.
//!
//! Their rows are copied in the transaction that makes the new tables, and the files are only read. So a
//! daemon that is killed before the commit has changed nothing. The same transaction lists the files that it
//! has copied, and a daemon that is killed after the commit leaves their deletion to the next.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::types::ToSqlOutput;
use rusqlite::{Connection, OpenFlags, params_from_iter};

use super::Rows;

/// Each file with its tables, as the old name and the new. A table keeps the order of its columns.
#[rustfmt::skip]
const FILES: [(&str, &[(&str, &str)]); 6] = [
    ("history.db", &[("sessions", "sessions"), ("events", "session_events"), ("notifications", "notifications")]),
    ("messages.db", &[("chats", "chats"), ("deliveries", "deliveries"), ("contents", "contents")]),
    ("decisions.db", &[("decisions", "decisions")]),
    ("aims.db", &[("aims", "objectives"), ("status_lines", "status_lines")]),
    ("library.db", &[("imports", "imports"), ("runs", "workflow_runs")]),
    ("hive.db", &[
        ("settings", "hive_settings"), ("members", "members"), ("bindings", "bindings"), ("rooms", "rooms"),
        ("seats", "seats"), ("events", "events"), ("mail", "mail"), ("artifacts", "artifacts"), ("tasks", "tasks"),
        ("leases", "leases"), ("calls", "calls"), ("peers", "peers"), ("outbound", "outbound"), ("inbound", "inbound"),
        // It comes last, and keeps the numbers of deleted events and of sent updates from being used again.
        ("sqlite_sequence", "sqlite_sequence"),
    ]),
];

pub fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    FILES.into_iter().map(|(name, _)| folder.join(name))
}

pub fn copy_all(new: &Connection, folder: &Path) -> Result<()> {
    for (name, tables) in FILES {
        let path = folder.join(name);
        if path.exists() {
            copy_file(new, &path, tables).with_context(|| format!("cannot take over {}", path.display()))?;
            new.execute("INSERT INTO copied_files VALUES (?)", [name])?;
        }
    }
    Ok(())
}

fn copy_file(new: &Connection, path: &Path, tables: &[(&str, &str)]) -> rusqlite::Result<()> {
    let old = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    // A daemon was killed after it had made the file, and before it had made the tables.
    if old.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == 0 {
        return Ok(());
    }
    tables.iter().try_for_each(|(from, to)| copy_table(&old, from, new, to))
}

fn copy_table(old: &Connection, from: &str, new: &Connection, to: &str) -> rusqlite::Result<()> {
    // Some tables are read in the order of their making, which only a scan of the table itself has.
    let mut select = old.prepare(&format!("SELECT * FROM {from} NOT INDEXED"))?;
    let count = select.column_count();
    let sql = "SELECT name FROM pragma_table_info(?) LIMIT ?";
    let columns: Vec<String> = new.rows(sql, (to, count), |row| row.get(0))?;
    let places = vec!["?"; count].join(",");
    let mut insert = new.prepare(&format!("INSERT INTO {to} ({}) VALUES ({places})", columns.join(",")))?;
    // A new hive starts with a few rows.
    new.execute(&format!("DELETE FROM {to}"), [])?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let values = (0..count).map(|column| ToSqlOutput::Borrowed(row.get_ref_unwrap(column)));
        insert.execute(params_from_iter(values))?;
    }
    Ok(())
}

/// A file that the user puts back later is not on the list, and is left alone.
pub fn delete_copied(database: &Connection, folder: &Path) -> Result<()> {
    let names: Vec<String> = database.rows("SELECT name FROM copied_files", [], |row| row.get(0))?;
    if names.is_empty() {
        return Ok(());
    }
    for name in names {
        for suffix in ["", "-wal", "-shm"] {
            let path = folder.join(format!("{name}{suffix}"));
            if let Err(error) = fs::remove_file(&path)
                && error.kind() != ErrorKind::NotFound
            {
                tracing::warn!("cannot delete {}, which is no longer used: {error}", path.display());
            }
        }
    }
    database.execute("DELETE FROM copied_files", [])?;
    Ok(())
}
