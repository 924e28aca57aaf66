//! The tool calls in the catalog, and the files that they changed.

use bullpen_base::database::Rows;
use bullpen_core::Time;
use bullpen_dbus::{CallStatus, ChangedFile, ToolCall};
use rusqlite::params;

use super::Catalog;

impl Catalog {
    /// The latest, oldest first. One with no result has no status.
    pub fn tool_calls(
        &self,
        session: &str,
        run: Option<&str>,
        limit: u32,
    ) -> rusqlite::Result<Vec<ToolCall>> {
        let sql = "SELECT calls.id, calls.run, tool, summary, status, time, coalesce(ended, time),
                       max(coalesce(ended - coalesce(began, time), 0), 0)
                   FROM files JOIN calls ON file = files.id WHERE session = ?1 AND (?2 IS NULL OR calls.run = ?2)
                   GROUP BY calls.id ORDER BY time DESC, number DESC LIMIT ?3";
        let mut calls = self.database.rows(sql, params![session, run, limit], |row| {
            let (id, run, tool, summary, status, time, ended, duration_ms): (_, _, _, _, String, _, _, _) =
                row.try_into()?;
            let status = CallStatus::from_name(&status);
            let (time_usec, ended_usec) = (Time(time).usec(), Time(ended).usec());
            Ok(ToolCall { id, run, tool, summary, status, time_usec, ended_usec, duration_ms })
        })?;
        calls.reverse();
        Ok(calls)
    }

    /// Latest first. An edit that failed or was denied changed nothing.
    pub fn changed_files(&self, session: &str, run: Option<&str>) -> rusqlite::Result<Vec<ChangedFile>> {
        let sql = "SELECT edits, count(*), sum(added), sum(removed), max(time) FROM (
                       SELECT * FROM files JOIN calls ON file = files.id
                       WHERE session = ?1 AND (?2 IS NULL OR calls.run = ?2) AND edits IS NOT NULL AND status = 'ok'
                       GROUP BY calls.id
                   ) GROUP BY edits ORDER BY 5 DESC, 1";
        self.database.rows(sql, params![session, run], |row| {
            let (path, edits, added, removed, time) = row.try_into()?;
            Ok(ChangedFile { path, edits, added, removed, time_usec: Time(time).usec() })
        })
    }
}
