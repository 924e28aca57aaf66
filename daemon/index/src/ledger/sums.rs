//! Sums of the ledger, priced by the model table as it is now.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use bullpen_agent::Programs;
use bullpen_agent::models::{Model, Models, Terms};
use bullpen_agent::transcript::Reply;
use bullpen_base::database::Json;
use bullpen_core::Time;
use bullpen_dbus::{Cost, Usage};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::replies::{LOT, Lot};
use super::{Ledger, QUARTER_MS};

#[derive(Clone, Copy, Default)]
pub struct Grouping {
    pub day: bool,
    pub project: bool,
    pub model: bool,
    pub program: bool,
    pub session: bool,
}

pub struct UsageQuery {
    pub by: Grouping,
    pub days: RangeInclusive<Date>,
    /// Each quarter of an hour that this touches counts whole.
    pub moments: RangeInclusive<Timestamp>,
    pub zone: TimeZone,
    pub session: Option<String>,
    pub run: Option<String>,
}

/// A transcript that has replies.
struct Counted {
    file: i64,
    path: PathBuf,
    session: String,
    /// That of the folder where the session's own file began.
    project: String,
}

impl Lot {
    fn add_to(self, sum: &mut Usage, model: Option<&Model>) {
        sum.input += self.tokens.input;
        sum.output += self.tokens.output;
        sum.cache_read += self.tokens.cache_read;
        sum.cache_write += self.tokens.cache_write;
        match model {
            _ if self.terms.contains(Terms::PRICED) => {
                sum.cost_usd += self.tokens.stated_nano_usd as f64 / 1e9
            }
            Some(model) => sum.cost_usd += model.cost(self.tokens, self.band, self.terms),
            None => sum.unpriced_tokens += self.tokens.total(),
        }
    }
}

/// One session's tokens, each lot with its run and its model.
#[derive(Default)]
pub struct Spending(Vec<(String, String, Lot)>);

impl Spending {
    /// For a stretch of time that is finer than the ledger's. A reply may come once for each of its lines.
    pub fn of_replies(replies: impl IntoIterator<Item = Reply>) -> Self {
        let mut lots = HashMap::new();
        for Reply { id, began, is_dated, model, tokens, band, terms, .. } in replies {
            let key = (id, began.filter(|_| is_dated).map(|began| began.0));
            let (.., lot) = lots.entry(key).or_insert((String::new(), model, Lot { band, terms, tokens }));
            lot.tokens = lot.tokens.max(tokens);
        }
        Self(lots.into_values().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Of one run, or else of the session with all its runs.
    pub fn cost(&self, run: Option<&str>, models: &Models) -> Cost {
        let mut sum = Usage::default();
        for (_, model, lot) in self.0.iter().filter(|(own, ..)| run.is_none_or(|run| run == own)) {
            lot.add_to(&mut sum, models.find(model));
        }
        sum.cost()
    }
}

/// What one session has spent in some time, with its runs.
pub struct Outlay {
    pub session: String,
    /// The folder in which it began.
    pub folder: String,
    /// One of its transcripts, which tells its account.
    pub path: PathBuf,
    pub cost: Cost,
}

impl Ledger {
    /// It counts from the start of the quarter of an hour in which `since` lies.
    pub fn outlays(&self, since: Time, models: &Models) -> rusqlite::Result<Vec<Outlay>> {
        let mut lots = self.database.prepare_cached(&format!(
            "SELECT session, path, name, coalesce((
                 SELECT cwd FROM files AS own WHERE own.session = files.session AND cwd != '' ORDER BY run LIMIT 1
             ), ''), {LOT}
             FROM totals CROSS JOIN files ON file = files.id JOIN models ON models.id = model WHERE quarter >= ?"
        ))?;
        let (mut rows, mut sums) = (lots.query([since.0 / QUARTER_MS])?, BTreeMap::new());
        while let Some(row) = rows.next()? {
            let (path, folder) = (PathBuf::from(OsString::from_vec(row.get(1)?)), row.get(3)?);
            let (.., sum) = sums.entry(row.get(0)?).or_insert((folder, path, Usage::default()));
            Lot::read(row, 4)?.add_to(sum, models.find(row.get_ref(2)?.as_str()?));
        }
        let outlay = |(session, (folder, path, sum)): (_, (_, _, Usage))| Outlay {
            session,
            folder,
            path,
            cost: sum.cost(),
        };
        Ok(sums.into_iter().map(outlay).collect())
    }

    /// With what the conversation spent under its earlier ids.
    pub fn spending(&self, session: &str) -> rusqlite::Result<Spending> {
        let mut lots = self.database.prepare_cached(
            "WITH RECURSIVE ids (id) AS (SELECT ? UNION SELECT session FROM continuations JOIN ids ON next = id)
             SELECT run, name, band, terms,
                 sum(input), sum(output), sum(cache_read), sum(cache_write), sum(cache_write_1h), sum(searches), sum(stated)
             FROM ids CROSS JOIN files ON session = ids.id JOIN totals ON file = files.id JOIN models ON models.id = model
             GROUP BY run, model, band, terms",
        )?;
        let lots = lots.query_map([session], |row| Ok((row.get(0)?, row.get(1)?, Lot::read(row, 2)?)))?;
        lots.collect::<Result<_, _>>().map(Spending)
    }

    /// Returns the totals and the rows. Days are in order, and other rows are by cost.
    pub fn usage(
        &self,
        query: &UsageQuery,
        table: &Models,
        programs: &Programs,
    ) -> rusqlite::Result<(Usage, Vec<Usage>)> {
        let mut names = self.database.prepare_cached("SELECT id, name FROM models")?;
        let names: HashMap<i64, String> =
            names.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        // A dated id and a plain one are one model.
        let priced = |name| table.find(name).map_or((name, None), |model| (&*model.id, Some(model)));
        let models: HashMap<i64, (&str, Option<&Model>)> =
            names.iter().map(|(id, name)| (*id, priced(name))).collect();

        let quarter_of = |moment: &Timestamp| moment.as_millisecond().div_euclid(QUARTER_MS as i64);
        let quarters = quarter_of(query.moments.start())..=quarter_of(query.moments.end());
        let files = self.files_of(query)?;
        let sql = format!("SELECT quarter, model, replies, {LOT} FROM totals WHERE file = ? AND replies > 0");
        let mut lots = self.database.prepare_cached(&sql)?;
        let (mut totals, mut groups) = (Usage::default(), BTreeMap::<_, Usage>::new());
        for Counted { file, path, session, project } in &files {
            // Only the default program has accounts, of which one may no longer be observed.
            let program = query.by.program.then(|| programs.owner_of(path).unwrap_or(programs.default()));
            let mut rows = lots.query([file])?;
            while let Some(row) = rows.next()? {
                let day = day_of(row.get(0)?, &query.zone);
                if !query.days.contains(&day) || !quarters.contains(&row.get(0)?) {
                    continue;
                }
                let (model, prices) = models.get(&row.get(1)?).copied().unwrap_or_default();
                let key = (
                    query.by.day.then_some(day),
                    query.by.project.then_some(project),
                    query.by.model.then_some(model),
                    query.by.session.then_some((session, project)),
                    program.map(|program| (program.name, program.title, program.mark.1)),
                );
                let (lot, replies) = (Lot::read(row, 3)?, row.get::<_, u64>(2)?);
                for sum in [&mut totals, groups.entry(key).or_default()] {
                    lot.add_to(sum, prices);
                    sum.replies += if lot.terms.contains(Terms::ASIDE) { 0 } else { replies };
                }
            }
        }

        let rows = groups.into_iter().map(|((day, project, model, session, program), sum)| Usage {
            day: day.map(|day| day.to_string()).unwrap_or_default(),
            project: project.or(session.map(|(_, project)| project)).cloned().unwrap_or_default(),
            model: model.unwrap_or_default().to_owned(),
            session: session.map(|(session, _)| session.clone()).unwrap_or_default(),
            program: program.map_or("", |(name, ..)| name).to_owned(),
            label: model
                .map_or(program.map_or("", |(_, title, _)| title), |id| {
                    table.find(id).map_or(id, |model| &model.name)
                })
                .to_owned(),
            color: model.map_or(program.map_or("", |(.., color)| color), |id| table.color(id)).to_owned(),
            ..sum
        });
        let mut rows: Vec<Usage> = rows.collect();
        rows.sort_by(|a, b| a.day.cmp(&b.day).then(b.cost_usd.total_cmp(&a.cost_usd)));
        Ok((totals, rows))
    }

    fn files_of(&self, query: &UsageQuery) -> rusqlite::Result<Vec<Counted>> {
        let mut files = self.database.prepare_cached(
            "SELECT id, path, session, coalesce((
                 SELECT cwd FROM files AS own WHERE own.session = files.session AND cwd != '' ORDER BY run LIMIT 1
             ), '')
             FROM files WHERE born IS NOT NULL AND (?1 IS NULL OR run = ?1)
                 AND (?2 IS NULL OR session IN (SELECT value FROM json_each(?2)))",
        )?;
        let continuations = self.continuations()?;
        let projects = if query.by.project || query.by.session { self.projects()? } else { HashMap::new() };
        let ids = query.session.as_ref().map(|session| Json(continuations.chain(session)));
        let mut wanted = Vec::new();
        for row in
            files.query_map((&query.run, ids), |row| <(i64, Vec<u8>, String, String)>::try_from(row))?
        {
            let (file, path, session, cwd) = row?;
            let latest = continuations.latest(&session);
            if query.session.as_ref().is_none_or(|only| *only == session || only == latest) {
                let (path, project) =
                    (OsString::from_vec(path).into(), projects.get(&cwd).cloned().unwrap_or(cwd));
                wanted.push(Counted { file, path, session: latest.to_owned(), project });
            }
        }
        Ok(wanted)
    }
}

fn day_of(quarter: u64, zone: &TimeZone) -> Date {
    let time =
        Timestamp::from_millisecond(quarter.saturating_mul(QUARTER_MS).cast_signed()).unwrap_or_default();
    zone.to_datetime(time).date()
}
