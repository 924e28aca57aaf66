//! `index.db`: conversations, runs, tool calls and words. It is rebuilt whenever it cannot be read.

mod calls;
mod search;
mod threads;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use bullpen_agent::transcript::{Bookmark, Digest, Thread};
use bullpen_agent::{Programs, Transcripts};
use bullpen_base::database::{self, Durability, Json, Rows};
use bullpen_core::{RunId, SessionId, one_line};
use rusqlite::{Connection, OptionalExtension, Params, params};
use rusqlite_migration::M;

pub use self::search::search_query;
pub use self::threads::RunFilter;
use super::Index;
use super::files::File;
use crate::Listener;

const MIGRATIONS: &[M<'_>] = &[
    M::up(include_str!("001-index.sql")),
    M::up(include_str!("002-marks.sql")),
    M::up(include_str!("003-titles.sql")),
    M::up(include_str!("004-began.sql")),
];

pub struct Catalog {
    path: PathBuf,
    database: Connection,
    programs: Programs,
    /// The sessions that have changed since the last announcement, and whether each was known before.
    touched: BTreeSet<(String, bool)>,
}

impl Catalog {
    pub fn open(path: PathBuf, programs: Programs) -> anyhow::Result<Self> {
        let database = database::open(&path, MIGRATIONS, Durability::Crash).or_else(|error| {
            tracing::warn!("building the text index anew: {error:#}");
            create(&path)
        })?;
        Ok(Self { path, database, programs, touched: BTreeSet::new() })
    }

    /// The files read, and the unknown and the broken lines in them.
    pub fn counts(&self) -> rusqlite::Result<(u64, u64, u64)> {
        let sql = "SELECT count(*), coalesce(sum(unknown_lines), 0), coalesce(sum(broken_lines), 0) FROM files WHERE changed > 0";
        self.database.prepare_cached(sql)?.query_row([], |row| row.try_into())
    }

    /// Leaves nothing in the file of what has been deleted. It is for [`crate::Scope::All`], whose questions run
    /// outside any transaction.
    pub fn scrub(&self) -> rusqlite::Result<()> {
        // Until its segments are merged, the table only notes which rows no longer count.
        self.execute("INSERT INTO words (words) VALUES ('optimize')", [])?;
        database::scrub(&self.database)
    }

    fn execute(&self, sql: &str, parameters: impl Params) -> rusqlite::Result<()> {
        self.database.prepare_cached(sql)?.execute(parameters).map(drop)
    }

    fn touch(&mut self, file: i64, was_known: bool) -> rusqlite::Result<()> {
        let mut find = self.database.prepare_cached("SELECT session FROM files WHERE id = ?")?;
        self.touched.extend(find.query_row([file], |row| Ok((row.get(0)?, was_known))).optional()?);
        Ok(())
    }

    fn save_calls(&self, file: i64, digest: &Digest) -> rusqlite::Result<()> {
        for call in &digest.calls {
            let called = call.assignment.as_ref();
            let (specialist, description) =
                called.map(|called| (one_line(&called.specialist), one_line(&called.description))).unzip();
            // A call's start may be logged before any line names the folder, so the later report wins.
            self.execute(
                "INSERT INTO calls (file, id, run, time, tool, summary, edits, specialist, description, brief, began)
                 VALUES (?,?,?,?,?,?6,?7,?,?,?,?11)
                 ON CONFLICT DO UPDATE SET summary = ?6, edits = ?7, began = coalesce(?11, began)",
                params![
                    file,
                    call.id,
                    call.run,
                    call.time.0,
                    call.tool,
                    call.summary,
                    call.edits,
                    specialist,
                    description,
                    call.brief,
                    call.is_running.then_some(call.time.0)
                ],
            )?;
        }
        for end in &digest.ends {
            let run = end.started_run.as_ref().map(RunId::as_str);
            self.execute(
                "UPDATE calls SET status = ?, ended = ?, added = ?, removed = ?, started_run = ?, awaited = ?,
                 began = coalesce(began, ?) WHERE file = ? AND id = ?",
                params![
                    end.status.as_str(),
                    end.time.0,
                    end.added,
                    end.removed,
                    run,
                    end.awaited_run,
                    end.was_asked.then_some(end.time.0),
                    file,
                    end.id
                ],
            )?;
        }
        Ok(())
    }
}

impl Index for Catalog {
    const NAME: &str = "text index";
    const STRIDE_BYTES: u64 = 4 << 20;
    const BATCH_BYTES: u64 = 8 << 20;
    const NICENESS: i32 = 15;
    const HAS_WORDS: bool = true;
    type Memory = Vec<Thread>;
    type Findings = Digest;

    fn database(&self) -> &Connection {
        &self.database
    }

    fn recall(&self, file: &File) -> rusqlite::Result<Vec<Thread>> {
        let sql = "SELECT record FROM threads WHERE file = ? ORDER BY start";
        self.database.records(sql, [file.id])
    }

    fn read(reader: &dyn Transcripts, file: &File, threads: Vec<Thread>) -> io::Result<(Digest, Bookmark)> {
        let digest = reader.digest(&file.transcript, file.bookmark, threads, Self::STRIDE_BYTES)?;
        let bookmark = digest.bookmark;
        Ok((digest, bookmark))
    }

    fn save(&mut self, file: &File, digest: Digest) -> rusqlite::Result<()> {
        if digest.starts_over {
            for table in ["threads", "calls", "skills", "said"] {
                self.execute(&format!("DELETE FROM {table} WHERE file = ?"), [file.id])?;
            }
            self.execute("UPDATE files SET unknown_lines = 0, broken_lines = 0 WHERE id = ?", [file.id])?;
        }
        let named_session = digest.threads.first().map_or("", |thread| &thread.named_session);
        self.execute(
            "UPDATE files SET unknown_lines = unknown_lines + ?, broken_lines = broken_lines + ?,
             session = iif(session = '', ?, session) WHERE id = ?",
            params![digest.skipped.unknown_lines, digest.skipped.broken_lines, named_session, file.id],
        )?;
        for thread in &digest.threads {
            let Thread { run, start, has_messages, started, updated, call, specialist, cwd, .. } = thread;
            self.execute(
                "REPLACE INTO threads VALUES (?,?,?,?,?,?,?,?,?,?)",
                params![
                    file.id,
                    run,
                    start,
                    has_messages,
                    started,
                    updated,
                    call,
                    specialist,
                    cwd,
                    Json(thread)
                ],
            )?;
        }
        self.save_calls(file.id, &digest)?;
        for (name, key) in &digest.skills {
            self.execute("INSERT INTO skills VALUES (?,?,?)", params![file.id, name, key])?;
        }
        for said in &digest.said {
            self.execute(
                "INSERT INTO said VALUES (NULL,?,?,?,?,?)",
                params![file.id, said.run, said.offset, said.role.as_str(), said.time.0],
            )?;
            let row = params![self.database.last_insert_rowid(), search::spaced(&said.text)];
            self.execute("INSERT INTO words (rowid, text) VALUES (?,?)", row)?;
        }
        self.touch(file.id, file.bookmark.offset > 0 && digest.bookmark.offset >= file.metadata.len())
    }

    fn forget(&mut self, file: i64) -> rusqlite::Result<()> {
        self.touch(file, true)?;
        self.execute("DELETE FROM files WHERE id = ?", [file])
    }

    /// First readings share one signal, which names no session: a history would be thousands.
    fn announce(&mut self, listener: &dyn Listener, _: &[SessionId]) -> rusqlite::Result<()> {
        let named = |(session, was_known): (String, bool)| {
            if was_known || listener.is_live(&session) { session } else { String::new() }
        };
        let sessions: BTreeSet<String> = std::mem::take(&mut self.touched).into_iter().map(named).collect();
        for session in sessions {
            listener.note_transcript(session);
        }
        Ok(())
    }

    fn recover(&mut self, error: &rusqlite::Error) -> bool {
        if !database::is_damage(error) {
            return false;
        }
        // The old connection goes first, since closing it removes the log of whatever is at its path.
        let Ok(nothing) = Connection::open_in_memory() else { return false };
        self.database = nothing;
        create(&self.path).map(|database| self.database = database).is_ok()
    }
}

fn create(path: &Path) -> anyhow::Result<Connection> {
    for extension in ["db", "db-wal", "db-shm"] {
        let _ = std::fs::remove_file(path.with_extension(extension));
    }
    database::open(path, MIGRATIONS, Durability::Crash)
}
