//! The conversations and the runs in the catalog.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bullpen_agent::transcript::Thread;
use bullpen_agent::transcript::page::Place;
use bullpen_base::database::{Json, Rows};
use bullpen_core::Time;
use bullpen_core::specialist::run_name;
use bullpen_dbus::{CallStatus, Report, Run, RunOutcome, Session, State};
use rusqlite::{Row, params};

use super::Catalog;

#[derive(Clone, Default)]
pub struct RunFilter {
    pub session: Option<String>,
    pub specialist: Option<String>,
    /// The start of the id.
    pub id: Option<String>,
}

impl RunFilter {
    pub fn admits(&self, run: &Run) -> bool {
        self.session.as_ref().is_none_or(|session| *session == run.session)
            && self
                .specialist
                .as_ref()
                .is_none_or(|specialist| specialist.eq_ignore_ascii_case(&run.specialist))
            && self.id.as_ref().is_none_or(|start| run.id.starts_with(start))
    }
}

impl Catalog {
    /// One session, or all that have a message, each as if it had ended with its last one. Oldest first.
    pub fn conversations(&self, only: Option<&str>) -> rusqlite::Result<Vec<Session>> {
        let which = if only.is_some() { "session = ?" } else { "? IS NULL" };
        let sql = format!(
            "SELECT session, record, path FROM files JOIN threads ON file = id
             WHERE {which} AND threads.run = '' AND listed ORDER BY updated"
        );
        self.database.rows(&sql, [only], |row| {
            let (id, Json::<Thread>(thread)) = (row.get(0)?, row.get(1)?);
            let program = self.programs.owner_of(Path::new(OsStr::from_bytes(row.get_ref(2)?.as_blob()?)));
            Ok(Session {
                id,
                program: program.map(|program| program.name.to_owned()).unwrap_or_default(),
                state: State::Ended,
                title: thread.title,
                folder: thread.cwd.clone(),
                cwd: thread.cwd,
                model: thread.model,
                branch: thread.branch,
                context_tokens: thread.context,
                context_size: thread.context_size,
                account: program.map(|program| program.account()).unwrap_or_default(),
                started_usec: Time(thread.started).usec(),
                since_usec: Time(thread.updated).usec(),
                ..Session::default()
            })
        })
    }

    /// Latest first, each as if it had ended. A fork copies its session's runs, and those are listed once.
    pub fn runs(&self, filter: &RunFilter, limit: u32) -> rusqlite::Result<Vec<(Run, Report)>> {
        let which = if filter.session.is_some() { "session = ?1" } else { "?1 IS NULL" };
        let sql = format!(
            "SELECT session, record, specialist, call, parent, description, result,
                    max(updated * 2 + (session = record ->> 'named_session'))
             FROM runs WHERE {which} AND (?2 IS NULL OR specialist = ?2 COLLATE NOCASE) AND (?3 IS NULL OR instr(run, ?3) = 1 OR substr(run, -8) = ?3)
             GROUP BY run ORDER BY started DESC, run DESC LIMIT ?4"
        );
        self.database.rows(&sql, params![filter.session, filter.specialist, filter.id, limit], run)
    }

    /// How often each specialist has run, and when last.
    pub fn run_counts(&self) -> rusqlite::Result<HashMap<String, (u32, Time)>> {
        let sql = "SELECT specialist, count(DISTINCT run), max(started) FROM runs GROUP BY specialist";
        self.database
            .rows(sql, [], |row| Ok((row.get(0)?, (row.get(1)?, Time(row.get(2)?)))))
            .map(HashMap::from_iter)
    }

    pub fn skill_counts(&self) -> rusqlite::Result<HashMap<String, u32>> {
        self.database
            .rows("SELECT name, count(DISTINCT key) FROM skills GROUP BY name", [], |row| row.try_into())
            .map(HashMap::from_iter)
    }

    /// The folders in which specialists have worked since then.
    pub fn run_folders(&self, since: Time) -> rusqlite::Result<Vec<String>> {
        let sql = "SELECT cwd FROM threads WHERE run != '' AND started >= ? GROUP BY cwd ORDER BY max(started) DESC";
        self.database.rows(sql, [since.0], |row| row.get(0))
    }

    /// Where the lines of a session's own thread are, or those of one of its runs.
    pub fn place(&self, session: &str, run: &str) -> rusqlite::Result<Option<Place>> {
        let sql = format!(
            "SELECT {PLACE} FROM files JOIN threads ON file = id
             WHERE session = ? AND threads.run = ? ORDER BY updated DESC LIMIT 1"
        );
        Ok(self.database.rows(&sql, [session, run], place)?.pop())
    }
}

/// The columns that [`place`] takes, from `files` and `threads`.
pub(super) const PLACE: &str = "path, files.run, threads.run, threads.start,
    (SELECT min(start) FROM threads AS later WHERE later.file = files.id AND later.run != '' AND later.start > threads.start)";

pub(super) fn place(row: &Row<'_>) -> rusqlite::Result<Place> {
    let path = PathBuf::from(OsStr::from_bytes(row.get_ref(0)?.as_blob()?));
    let (file_run, run, end): (String, String, Option<u64>) = (row.get(1)?, row.get(2)?, row.get(4)?);
    Ok(match (file_run.is_empty(), run.is_empty()) {
        (false, _) => Place::Run(path),
        (true, true) => Place::Session(path),
        (true, false) => Place::Inline { path, run, span: row.get(3)?..end.unwrap_or(u64::MAX) },
    })
}

fn run(row: &Row<'_>) -> rusqlite::Result<(Run, Report)> {
    let (Json::<Thread>(thread), specialist) = (row.get("record")?, row.get::<_, String>("specialist")?);
    let own_or_callers = |own: String, column| match own.is_empty() {
        true => row.get(column).map(Option::unwrap_or_default),
        false => Ok(own),
    };
    // With no last line of its own and no result for its caller, it went down with its process.
    let result = CallStatus::from_name(row.get_ref("result")?.as_str_or_null()?.unwrap_or_default());
    let outcome = match (RunOutcome::from_name(&thread.outcome), result) {
        (RunOutcome::Unknown, CallStatus::Ok) => RunOutcome::Completed,
        (RunOutcome::Unknown, CallStatus::Failed) => RunOutcome::Failed,
        (RunOutcome::Unknown, _) => RunOutcome::Killed,
        (own, _) => own,
    };
    let run = Run {
        outcome,
        id: thread.run,
        session: row.get("session")?,
        parent: own_or_callers(thread.parent, "parent")?,
        call: own_or_callers(thread.call, "call")?,
        name: run_name(&specialist, 1),
        specialist,
        description: own_or_callers(thread.description, "description")?,
        state: State::Ended,
        model: thread.model,
        started_usec: Time(thread.started).usec(),
        ended_usec: Time(thread.updated).usec(),
        ..Run::default()
    };
    Ok((run, Report { brief: thread.brief, answer: thread.answer }))
}
