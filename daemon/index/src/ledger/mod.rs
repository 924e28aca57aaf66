//! `usage.db`: the tokens of every reply, each counted once.

mod sums;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::Path;

use bullpen_agent::Transcripts;
use bullpen_agent::models::Tokens;
use bullpen_agent::transcript::{Bookmark, Scan};
use bullpen_base::database::{self, Durability};
use bullpen_core::{SessionId, Time};
use rusqlite::{Connection, Row, params};
use rusqlite_migration::M;
use xxhash_rust::xxh3::xxh3_64;

pub use self::sums::{Grouping, Spending, UsageQuery};
use super::Index;
use super::files::File;
use crate::Listener;

const MIGRATIONS: &[M<'_>] = &[M::up(include_str!("001-usage.sql"))];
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
}

/// A row of `replies`.
#[derive(Clone, Copy, PartialEq)]
struct Entry {
    file: i64,
    copied: bool,
    quarter: u64,
    model: i64,
    fast: bool,
    tokens: Tokens,
}

/// What is to be added to each row of `totals`, by its key.
#[derive(Default)]
struct Differences(BTreeMap<(i64, u64, i64, u64, bool), [i64; 6]>);

impl Differences {
    fn add(&mut self, Entry { file, quarter, model, fast, tokens, .. }: Entry, sign: i64) {
        let counts =
            [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write, tokens.cache_write_1h, 1];
        let sums = self.0.entry((file, quarter, model, tokens.band(), fast)).or_default();
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += sign * count.cast_signed());
    }
}

impl Ledger {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let database = database::open(path, MIGRATIONS, Durability::Crash)?;
        database.pragma_update(None, "cache_size", -CACHE_KIB)?;
        Ok(Self { database, touched: BTreeSet::new(), forks: BTreeMap::new() })
    }

    fn describe(&self, file: &File, scan: &Scan) -> rusqlite::Result<()> {
        if let Some((cwd, session)) = &scan.origin {
            let sql =
                "UPDATE files SET cwd = ?, session = iif(session = '', ?, session) WHERE id = ? AND cwd = ''";
            self.database.prepare_cached(sql)?.execute(params![cwd, session, file.id])?;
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

    fn session_of(&self, file: i64) -> rusqlite::Result<String> {
        self.database
            .prepare_cached("SELECT session FROM files WHERE id = ?")?
            .query_row([file], |row| row.get(0))
    }

    fn model_id(&self, name: &str) -> rusqlite::Result<i64> {
        self.database.prepare_cached("INSERT OR IGNORE INTO models (name) VALUES (?)")?.execute([name])?;
        self.database
            .prepare_cached("SELECT id FROM models WHERE name = ?")?
            .query_row([name], |row| row.get(0))
    }

    /// A reply that is met again keeps the larger counts, and belongs to the original file.
    fn merge(&self, known: Entry, again: Entry) -> rusqlite::Result<Entry> {
        let seniority = |entry: Entry| {
            let mut find =
                self.database.prepare_cached("SELECT born, first_length, path FROM files WHERE id = ?")?;
            find.query_row([entry.file], |row| Ok((entry.copied, <(u64, u64, Vec<u8>)>::try_from(row)?)))
        };
        let original =
            if known.file == again.file || seniority(known)? <= seniority(again)? { known } else { again };
        Ok(Entry { tokens: known.tokens.max(again.tokens), fast: known.fast || again.fast, ..original })
    }

    fn apply(&mut self, differences: Differences) -> rusqlite::Result<()> {
        let mut add = self.database.prepare_cached(
            "INSERT INTO totals VALUES (?,?,?,?,?, ?6,?7,?8,?9,?10,?11) ON CONFLICT DO UPDATE SET
             input = input + ?6, output = output + ?7, cache_read = cache_read + ?8,
             cache_write = cache_write + ?9, cache_write_1h = cache_write_1h + ?10, replies = replies + ?11",
        )?;
        for ((file, quarter, model, band, fast), [input, output, read, write, write_1h, replies]) in
            differences.0
        {
            add.execute(params![
                file, quarter, model, band, fast, input, output, read, write, write_1h, replies
            ])?;
            self.touched.insert(file);
        }
        Ok(())
    }
}

impl Index for Ledger {
    const NAME: &str = "usage index";
    const STRIDE_BYTES: u64 = 32 << 20;
    const BATCH_BYTES: u64 = 96 << 20;
    const NICENESS: i32 = 2;
    type Memory = ();
    type Findings = Scan;

    fn database(&self) -> &Connection {
        &self.database
    }

    fn recall(&self, _: &File) -> rusqlite::Result<()> {
        Ok(())
    }

    fn read(reader: &dyn Transcripts, file: &File, (): ()) -> io::Result<(Scan, Bookmark)> {
        let scan = reader.scan_usage(&file.transcript, file.bookmark, Self::STRIDE_BYTES)?;
        let bookmark = scan.bookmark;
        Ok((scan, bookmark))
    }

    fn save(&mut self, file: &File, scan: Scan) -> rusqlite::Result<()> {
        self.describe(file, &scan)?;
        let mut differences = Differences::default();
        let mut models = HashMap::new();
        let mut time = file.metadata.modified().map(Time::from).unwrap_or_default();
        let mut insert =
            self.database.prepare_cached("INSERT OR IGNORE INTO replies VALUES (?,?,?,?,?,?,?,?,?,?,?)")?;
        let mut replace =
            self.database.prepare_cached("REPLACE INTO replies VALUES (?,?,?,?,?,?,?,?,?,?,?)")?;
        for reply in &scan.replies {
            if !models.contains_key(&reply.model) {
                models.insert(&reply.model, self.model_id(&reply.model)?);
            }
            time = reply.time.unwrap_or(time);
            let id = xxh3_64(reply.id.as_bytes()).cast_signed();
            let (model, quarter) = (models[&reply.model], time.0 / QUARTER_MS);
            let entry = Entry {
                file: file.id,
                copied: reply.copied,
                quarter,
                model,
                fast: reply.fast,
                tokens: reply.tokens,
            };
            if insert.execute(columns(id, entry))? > 0 {
                differences.add(entry, 1);
                continue;
            }
            let known = self
                .database
                .prepare_cached("SELECT * FROM replies WHERE id = ?")?
                .query_row([id], entry_in)?;
            let merged = self.merge(known, entry)?;
            if known.file != entry.file {
                self.forks
                    .insert(if merged.file == entry.file { known.file } else { entry.file }, merged.file);
            }
            if merged != known {
                replace.execute(columns(id, merged))?;
                differences.add(known, -1);
                differences.add(merged, 1);
            }
        }
        drop((insert, replace));
        self.apply(differences)
    }

    /// Its replies stay counted.
    fn forget(&mut self, file: i64) -> rusqlite::Result<()> {
        let sql = "UPDATE files SET length = 0, changed = 0, offset = 0, seam = 0 WHERE id = ?";
        self.database.prepare_cached(sql)?.execute([file]).map(drop)
    }

    fn announce(&mut self, listener: &dyn Listener, asked: &[SessionId]) -> rusqlite::Result<()> {
        for (fork, parent) in std::mem::take(&mut self.forks) {
            listener.note_fork(&self.session_of(fork)?, &self.session_of(parent)?);
        }
        let mut sessions: BTreeSet<String> = asked.iter().map(SessionId::to_string).collect();
        for file in std::mem::take(&mut self.touched) {
            sessions.insert(self.session_of(file)?);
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

fn columns(id: i64, Entry { file, copied, quarter, model, fast, tokens }: Entry) -> impl rusqlite::Params {
    let Tokens { input, output, cache_read, cache_write, cache_write_1h } = tokens;
    (id, file, copied, quarter, model, fast, input, output, cache_read, cache_write, cache_write_1h)
}

fn entry_in(row: &Row<'_>) -> rusqlite::Result<Entry> {
    let (file, copied, quarter, model, fast) =
        (row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?, row.get(5)?);
    Ok(Entry { file, copied, quarter, model, fast, tokens: tokens_in(row, 6)? })
}

/// The five columns of counts, from the one at `first`.
fn tokens_in(row: &Row<'_>, first: usize) -> rusqlite::Result<Tokens> {
    Ok(Tokens {
        input: row.get(first)?,
        output: row.get(first + 1)?,
        cache_read: row.get(first + 2)?,
        cache_write: row.get(first + 3)?,
        cache_write_1h: row.get(first + 4)?,
    })
}
