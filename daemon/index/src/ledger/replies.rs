//! Enters replies in the tables `replies` and `totals`, each once.

use std::collections::{BTreeMap, HashMap};

use bullpen_agent::models::{Terms, Tokens};
use bullpen_agent::transcript::Reply;
use bullpen_core::Time;
use rusqlite::{OptionalExtension, Row, Statement, params};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Ledger, QUARTER_MS};
use crate::files::File;

const INSERT: &str = "INSERT OR IGNORE INTO replies VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";
const REPLACE: &str = "REPLACE INTO replies VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";

/// A row of `replies`.
#[derive(Clone, Copy, PartialEq)]
struct Entry {
    file: i64,
    copied: bool,
    quarter: u64,
    model: i64,
    began: Option<u64>,
    lot: Lot,
}

/// Tokens that all have one price.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lot {
    pub band: u64,
    pub terms: Terms,
    pub tokens: Tokens,
}

/// The columns that [`Lot::read`] takes. Both tables have them.
pub(super) const LOT: &str =
    "band, terms, input, output, cache_read, cache_write, cache_write_1h, searches, stated";

impl Lot {
    pub fn read(row: &Row<'_>, first: usize) -> rusqlite::Result<Self> {
        let tokens = Tokens {
            input: row.get(first + 2)?,
            output: row.get(first + 3)?,
            cache_read: row.get(first + 4)?,
            cache_write: row.get(first + 5)?,
            cache_write_1h: row.get(first + 6)?,
            searches: row.get(first + 7)?,
            stated_nano_usd: row.get(first + 8)?,
        };
        Ok(Self { band: row.get(first)?, terms: Terms::from_bits_retain(row.get(first + 1)?), tokens })
    }
}

/// What is to be added to each row of `totals`, by its key.
#[derive(Default)]
struct Differences(BTreeMap<(i64, u64, i64, u64, Terms), [i64; 8]>);

impl Differences {
    fn add(&mut self, Entry { file, quarter, model, lot, .. }: Entry, sign: i64) {
        let Tokens { input, output, cache_read, cache_write, cache_write_1h, searches, stated_nano_usd } =
            lot.tokens;
        let counts = [input, output, cache_read, cache_write, cache_write_1h, searches, stated_nano_usd, 1];
        let sums = self.0.entry((file, quarter, model, lot.band, lot.terms)).or_default();
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += sign * count.cast_signed());
    }
}

impl Ledger {
    pub fn has_reply(&self, id: &str) -> rusqlite::Result<bool> {
        Ok(self.entry(xxh3_64(id.as_bytes()))?.is_some())
    }

    pub(super) fn enter_all(&mut self, file: &File, replies: &[Reply]) -> rusqlite::Result<()> {
        let mut differences = Differences::default();
        let mut models = HashMap::new();
        let (mut insert, mut repeats) = (self.database.prepare_cached(INSERT)?, Vec::new());
        let mut time = file.metadata.modified().map(Time::from).unwrap_or_default();
        for reply in replies {
            if !models.contains_key(&reply.model) {
                models.insert(&reply.model, self.model_id(&reply.model)?);
            }
            time = reply.time.unwrap_or(time);
            let entry = Entry {
                file: file.id,
                copied: reply.copied,
                quarter: time.0 / QUARTER_MS,
                model: models[&reply.model],
                began: reply.began.map(|began| began.0),
                lot: Lot { band: reply.band, terms: reply.terms, tokens: reply.tokens },
            };
            if write(&mut insert, xxh3_64(reply.id.as_bytes()), entry)? {
                differences.add(entry, 1);
            } else {
                repeats.push((reply, entry));
            }
        }
        drop(insert);
        repeats
            .into_iter()
            .try_for_each(|(reply, entry)| self.enter_again(reply, entry, &mut differences))?;
        self.apply(differences)
    }

    /// For a reply whose id is in the table.
    fn enter_again(
        &mut self,
        reply: &Reply,
        entry: Entry,
        differences: &mut Differences,
    ) -> rusqlite::Result<()> {
        let mut id = xxh3_64(reply.id.as_bytes());
        let mut known = self.entry(id)?;
        if let (true, Some(began), Some(other)) =
            (reply.is_dated, entry.began, known.and_then(|known| known.began))
            && began != other
        {
            id = xxh3_64_with_seed(reply.id.as_bytes(), began);
            known = self.entry(id)?;
        }
        let merged = known.map_or(Ok(entry), |known| self.merge(known, entry))?;
        if Some(merged) != known {
            write(&mut *self.database.prepare_cached(REPLACE)?, id, merged)?;
            known.into_iter().for_each(|known| differences.add(known, -1));
            differences.add(merged, 1);
        }
        Ok(())
    }

    /// A reply that is met again keeps the larger counts, and belongs to the original file.
    fn merge(&mut self, known: Entry, again: Entry) -> rusqlite::Result<Entry> {
        if known.file == again.file && known.began.is_none() && again.began.is_some() {
            // Format 1 has one row for all the replies that share an id, with the largest counts of any.
            return Ok(again);
        }
        let seniority = |entry: Entry| {
            let mut find =
                self.database.prepare_cached("SELECT born, first_length, path FROM files WHERE id = ?")?;
            find.query_row([entry.file], |row| Ok((entry.copied, <(u64, u64, Vec<u8>)>::try_from(row)?)))
        };
        let is_known_older = known.file == again.file || seniority(known)? <= seniority(again)?;
        let (original, copy) = if is_known_older { (known, again) } else { (again, known) };
        if copy.file != original.file {
            self.forks.insert(copy.file, original.file);
        }
        let tokens = known.lot.tokens.max(again.lot.tokens);
        let band = if again.lot.tokens.prompt() == tokens.prompt() { again.lot.band } else { known.lot.band };
        let lot = Lot { band, terms: known.lot.terms | again.lot.terms, tokens };
        Ok(Entry { lot, began: known.began.or(again.began), ..original })
    }

    fn entry(&self, id: u64) -> rusqlite::Result<Option<Entry>> {
        let sql = format!("SELECT file, copied, quarter, model, began, {LOT} FROM replies WHERE id = ?");
        let read = |row: &Row<'_>| {
            let (file, copied, quarter, model, began) =
                (row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?);
            Ok(Entry { file, copied, quarter, model, began, lot: Lot::read(row, 5)? })
        };
        self.database.prepare_cached(&sql)?.query_row([id.cast_signed()], read).optional()
    }

    fn model_id(&self, name: &str) -> rusqlite::Result<i64> {
        self.database.prepare_cached("INSERT OR IGNORE INTO models (name) VALUES (?)")?.execute([name])?;
        self.database
            .prepare_cached("SELECT id FROM models WHERE name = ?")?
            .query_row([name], |row| row.get(0))
    }

    fn apply(&mut self, differences: Differences) -> rusqlite::Result<()> {
        let mut add = self.database.prepare_cached(
            "INSERT INTO totals VALUES (?,?,?,?,?, ?6,?7,?8,?9,?10,?11,?12,?13) ON CONFLICT DO UPDATE SET
                input = input + ?6, output = output + ?7, cache_read = cache_read + ?8,
                cache_write = cache_write + ?9, cache_write_1h = cache_write_1h + ?10,
                replies = replies + ?11, searches = searches + ?12, stated = stated + ?13",
        )?;
        for ((file, quarter, model, band, terms), sums) in differences.0 {
            let [input, output, read, write, write_1h, searches, stated, replies] = sums;
            let terms = terms.bits();
            add.execute(params![
                file, quarter, model, band, terms, input, output, read, write, write_1h, replies, searches,
                stated
            ])?;
            self.touched.insert(file);
        }
        Ok(())
    }
}

/// Returns whether the statement has written the row.
fn write(statement: &mut Statement<'_>, id: u64, entry: Entry) -> rusqlite::Result<bool> {
    let Entry { file, copied, quarter, model, began, lot: Lot { band, terms, tokens } } = entry;
    let Tokens { input, output, cache_read, cache_write, cache_write_1h, searches, stated_nano_usd } = tokens;
    let (id, terms) = (id.cast_signed(), terms.bits());
    let row = (
        id,
        file,
        copied,
        quarter,
        model,
        terms,
        input,
        output,
        cache_read,
        cache_write,
        cache_write_1h,
        searches,
        band,
        began,
        stated_nano_usd,
    );
    Ok(statement.execute(row)? > 0)
}
