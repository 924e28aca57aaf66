//! The record of every decision.

use std::path::Path;

use bullpen_claude::prompt::Answer;
use bullpen_dbus::{Decision, Error};
use rusqlite::{OptionalExtension, params};
use rusqlite_migration::M;

use crate::database::{self, Durability, Json, Rows, Shared};

const MIGRATIONS: &[M<'_>] = &[M::up(include_str!("001-decisions.sql"))];

#[derive(Clone)]
pub struct Log(Shared);

impl Log {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        database::open(path, MIGRATIONS, Durability::PowerCut).map(Shared::new).map(Self)
    }

    /// An answer stands for good. A request that only closed may be back after a restart.
    pub async fn add(&self, decision: Decision, answer: Option<Answer>) -> Result<(), Error> {
        let sql = "REPLACE INTO decisions SELECT ?1, ?2, ?3, ?4
                   WHERE NOT EXISTS (SELECT 1 FROM decisions WHERE id = ?1 AND answer IS NOT NULL)";
        let add = move |log: &rusqlite::Connection| {
            log.execute(sql, params![decision.id, decision.session, Json(&decision), answer.map(Json)])
        };
        self.0.run(add).await.map(drop)
    }

    pub async fn answer_to(&self, id: String) -> Result<Option<Answer>, Error> {
        let sql = "SELECT answer FROM decisions WHERE id = ? AND answer IS NOT NULL";
        let found = self.0.run(move |log| log.query_row(sql, [id], |row| row.get(0)).optional()).await?;
        Ok(found.map(|Json(answer)| answer))
    }

    /// Latest first. `start` is the start of an id.
    pub async fn list(
        &self,
        start: String,
        session: Option<String>,
        limit: u32,
    ) -> Result<Vec<Decision>, Error> {
        let sql = "SELECT record FROM decisions WHERE instr(id, ?1) = 1 AND (?2 IS NULL OR session = ?2)
                   ORDER BY rowid DESC LIMIT ?3";
        self.0.run(move |log| log.records(sql, params![start, session, limit])).await
    }
}
