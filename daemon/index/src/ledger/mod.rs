//! `usage.db`: the tokens of every reply, each counted once.

mod kinship;
mod replies;
mod sums;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use bullpen_agent::Transcripts;
use bullpen_agent::transcript::{Bookmark, Scan};
use bullpen_base::database::{self, Durability};
use bullpen_core::{SessionId, Time};
use rusqlite::{Connection, params};
use rusqlite_migration::M;

pub use self::kinship::Continuations;
pub use self::sums::{Grouping, Outlay, Spending, UsageQuery};
use super::Index;
use super::files::File;
use crate::Listener;

const MIGRATIONS: &[M<'_>] = &[
    M::up(include_str!("001-usage.sql")),
    M::up(include_str!("002-charges.sql")),
    M::up(include_str!("003-stated-prices.sql")),
];
const QUARTER_MS: u64 = 15 * 60 * 1000;
/// Replies land all over their table. This holds half a million, and is let go after a backlog.
const CACHE_KIB: i64 = 32 << 10;

pub struct Ledger {
    database: Connection,
    /// The files whose totals have changed since the last announcement.
    touched: BTreeSet<i64>,
    /// Each file that was found meanwhile to have another's replies, with that other file. A fork made
    /// with `--fork-session` has no other sign of its parent.
    forks: BTreeMap<i64, i64>,
    /// The folders in which the files began that were just read. A look into one would hold up the reading.
    folders: BTreeSet<String>,
}

impl Ledger {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let database = database::open(path, MIGRATIONS, Durability::Crash)?;
        database.pragma_update(None, "cache_size", -CACHE_KIB)?;
        Ok(Self { database, touched: BTreeSet::new(), forks: BTreeMap::new(), folders: BTreeSet::new() })
    }

    fn describe(&mut self, file: &File, scan: &Scan) -> rusqlite::Result<()> {
        if let Some((cwd, session)) = &scan.origin {
            let sql =
                "UPDATE files SET cwd = ?, session = iif(session = '', ?, session) WHERE id = ? AND cwd = ''";
            self.database.prepare_cached(sql)?.execute(params![cwd, session, file.id])?;
            self.folders.insert(cwd.clone());
        }
        if !scan.replies.is_empty() {
            // A history that was restored has new files with old lines.
            let created = file.metadata.created().ok().map(Time::from);
            let born =
                scan.replies.iter().filter_map(|reply| reply.time).max().into_iter().chain(created).min();
            let sql = "UPDATE files SET born = ?, first_length = ? WHERE id = ? AND born IS NULL";
            self.database.prepare_cached(sql)?.execute(params![
                born.unwrap_or_default().0,
                file.metadata.len(),
                file.id
            ])?;
        }
        Ok(())
    }

    fn note_continuation(&mut self, file: &File, scan: &Scan) -> rusqlite::Result<()> {
        let (Some(session), None) = (&file.transcript.session, &file.transcript.run) else { return Ok(()) };
        if let Some(next) = &scan.continued_in {
            let mut note = self.database.prepare_cached("REPLACE INTO continuations VALUES (?,?)")?;
            note.execute([session.as_str(), next.as_str()])?;
            self.touched.insert(file.id);
        } else if !scan.replies.is_empty() {
            self.database
                .prepare_cached("DELETE FROM continuations WHERE session = ?")?
                .execute([session.as_str()])?;
        }
        Ok(())
    }

    fn session_of(&self, file: i64) -> rusqlite::Result<String> {
        self.database
            .prepare_cached("SELECT session FROM files WHERE id = ?")?
            .query_row([file], |row| row.get(0))
    }
}

impl Index for Ledger {
    const NAME: &str = "usage index";
    const STRIDE_BYTES: u64 = 32 << 20;
    const BATCH_BYTES: u64 = 96 << 20;
    const NICENESS: i32 = 2;
    const HAS_WORDS: bool = false;
    /// The last scan's [`Scan::carry`].
    type Memory = String;
    type Findings = Scan;

    fn database(&self) -> &Connection {
        &self.database
    }

    fn recall(&self, file: &File) -> rusqlite::Result<String> {
        if file.bookmark.offset == 0 {
            return Ok(String::new());
        }
        self.database
            .prepare_cached("SELECT carry FROM files WHERE id = ?")?
            .query_row([file.id], |row| row.get(0))
    }

    fn read(reader: &dyn Transcripts, file: &File, carry: String) -> io::Result<(Scan, Bookmark)> {
        let scan = reader.scan_usage(&file.transcript, file.bookmark, &carry, Self::STRIDE_BYTES)?;
        let bookmark = scan.bookmark;
        Ok((scan, bookmark))
    }

    fn save(&mut self, file: &File, scan: Scan) -> rusqlite::Result<()> {
        self.describe(file, &scan)?;
        self.note_continuation(file, &scan)?;
        self.database
            .prepare_cached("UPDATE files SET carry = ? WHERE id = ?")?
            .execute(params![scan.carry, file.id])?;
        self.enter_all(file, &scan.replies)
    }

    /// Its replies stay counted.
    fn forget(&mut self, file: i64) -> rusqlite::Result<()> {
        let sql = "UPDATE files SET length = 0, changed = 0, offset = 0, seam = 0 WHERE id = ?";
        self.database.prepare_cached(sql)?.execute([file]).map(drop)
    }

    fn tidy(&mut self) -> rusqlite::Result<()> {
        std::mem::take(&mut self.folders).iter().try_for_each(|folder| self.note_project(folder))
    }

    fn announce(&mut self, listener: &dyn Listener, asked: &[SessionId]) -> rusqlite::Result<()> {
        for (fork, parent) in std::mem::take(&mut self.forks) {
            let (fork, parent) = (self.session_of(fork)?, self.session_of(parent)?);
            // A transcript that was moved, or copied by the archive, is no fork.
            if fork != parent {
                listener.note_fork(&fork, &parent);
            }
        }
        let mut sessions: BTreeSet<String> = asked.iter().map(SessionId::to_string).collect();
        if sessions.is_empty() && self.touched.is_empty() {
            return Ok(());
        }
        let continuations = self.continuations()?;
        for file in std::mem::take(&mut self.touched) {
            let session = self.session_of(file)?;
            sessions.extend([continuations.latest(&session).to_owned(), session]);
        }
        for session in sessions.iter().filter(|session| listener.is_live(session)) {
            listener.note_spending(session, self.spending(session)?);
        }
        Ok(())
    }

    /// This is user data, and is never thrown away.
    fn recover(&mut self, _: &rusqlite::Error) -> bool {
        self.touched.clear();
        self.forks.clear();
        false
    }
}
