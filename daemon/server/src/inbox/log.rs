//! The record of every decision.

use bullpen_agent::prompt::Answer;
use bullpen_base::database::{Database, Json, Rows};
use bullpen_dbus::{Decision, DecisionOutcome, Error, RequestKind};
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

#[derive(Clone)]
pub struct Log(pub Database);

#[derive(Serialize, Deserialize)]
struct StoredDecision(#[serde(with = "DecisionRow")] Decision);

/// The keys of a decision in the database. They stay as they are if the bus record changes.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Decision", default = "Decision::default")]
struct DecisionRow {
    id: String,
    kind: RequestKind,
    session: String,
    name: String,
    tool: String,
    summary: String,
    outcome: DecisionOutcome,
    detail: String,
    source: String,
    pid: u32,
    asked_usec: u64,
    time_usec: u64,
    #[serde(skip)]
    covers: Vec<String>,
}

/// An answer stands for good. A request that only closed may be back after a restart.
pub fn store_decision(
    database: &Connection,
    decision: Decision,
    answer: Option<Answer>,
) -> rusqlite::Result<()> {
    let sql = "REPLACE INTO decisions SELECT ?1, ?2, ?3, ?4
               WHERE NOT EXISTS (SELECT 1 FROM decisions WHERE id = ?1 AND answer IS NOT NULL)";
    let (id, session) = (decision.id.clone(), decision.session.clone());
    database.execute(sql, params![id, session, Json(StoredDecision(decision)), answer.map(Json)]).map(drop)
}

impl Log {
    pub async fn add(&self, decision: Decision, answer: Option<Answer>) -> Result<(), Error> {
        self.0.run(move |database| store_decision(database, decision, answer)).await
    }

    pub async fn erase(&self, session: String) -> Result<(), Error> {
        self.0.run(|log| log.execute("DELETE FROM decisions WHERE session = ?", [session])).await.map(drop)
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
        let stored = self.0.run(move |log| log.records(sql, params![start, session, limit])).await?;
        Ok(stored.into_iter().map(|StoredDecision(decision)| decision).collect())
    }
}
