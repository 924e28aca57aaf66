//! What each agent may spend, and what everybody may spend in a day.

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_base::clock::now;
use bullpen_base::database::{Database, Json, Rows};
use bullpen_base::task::failed;
use bullpen_core::{self as core, Time};
use bullpen_dbus::{Agent, Budget, Cost, Error};
use bullpen_index::{Indexes, Scope};
use parking_lot::Mutex;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::live_state::LiveState;

const MAX_USD: f64 = 1e9;
/// The key of the daily budget's row.
const DAILY: &str = "";

/// It is stored as JSON, so a name here is never changed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Row {
    budget: core::Budget,
    /// An agent whose folder has changed is another agent with the same id.
    folder: String,
    since: Time,
    /// The ledger counts by the quarter of an hour. This is what it had of that quarter before `since`.
    earlier_usd: f64,
}

#[derive(Clone)]
pub struct Budgets {
    /// By agent.
    rows: Arc<Mutex<HashMap<String, Row>>>,
    daily_usd: watch::Receiver<Option<f64>>,
    changes: watch::Sender<()>,
    database: Database,
    indexes: Indexes,
    live_state: LiveState,
}

pub fn check_amount(usd: f64) -> Result<(), String> {
    let refusal = || format!("a budget has to be a number of US dollars from 0 to {MAX_USD}");
    (0.0..=MAX_USD).contains(&usd).then_some(()).ok_or_else(refusal)
}

impl Budgets {
    pub fn open(
        database: Database,
        indexes: Indexes,
        live_state: LiveState,
        daily_usd: watch::Receiver<Option<f64>>,
    ) -> rusqlite::Result<Self> {
        let read = |row: &rusqlite::Row<'_>| Ok((row.get(0)?, row.get::<_, Json<Row>>(1)?.0));
        let rows = database.lock().rows("SELECT agent, record FROM budgets", [], read)?;
        let (rows, changes) = (Arc::new(Mutex::new(HashMap::from_iter(rows))), watch::Sender::new(()));
        let (mut daily, told) = (daily_usd.clone(), changes.clone());
        tokio::spawn(async move {
            while daily.changed().await.is_ok() {
                told.send_replace(());
            }
        });
        Ok(Self { rows, daily_usd, changes, database, indexes, live_state })
    }

    /// It fires when a budget is set, raised or taken away.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Whether any budget holds for a session of this agent, or of nobody.
    pub fn applies_to(&self, agent: Option<&Agent>) -> bool {
        self.daily_usd.borrow().is_some() || agent.is_some_and(|agent| self.row_of(agent).is_some())
    }

    /// The agent's own budget if that is used up, or else the daily one if that is.
    pub async fn used_up(&self, agent: Option<&Agent>) -> Result<Option<Budget>, Error> {
        let own = agent.and_then(|agent| Some((Some(agent), self.row_of(agent)?)));
        for (agent, row) in own.into_iter().chain(self.daily_row()?.map(|row| (None, row))) {
            let budget = self.measure(agent, &row, Scope::AsIs).await?;
            if row.budget.is_used_up(budget.spent_usd) {
                return Ok(Some(budget));
            }
        }
        Ok(None)
    }

    /// The daily one comes first.
    pub async fn list(&self) -> Result<Vec<Budget>, Error> {
        let agents = self.live_state.agents();
        let own = Vec::from_iter(agents.iter().filter_map(|agent| Some((Some(agent), self.row_of(agent)?))));
        let mut all = Vec::new();
        for (agent, row) in self.daily_row()?.map(|row| (None, row)).into_iter().chain(own) {
            let scope = if all.is_empty() { Scope::All } else { Scope::AsIs };
            all.push(self.measure(agent, &row, scope).await?);
        }
        Ok(all)
    }

    /// It counts from now. Zero takes the budget away.
    pub async fn set(&self, agent: &Agent, usd: f64) -> Result<Budget, Error> {
        check_amount(usd).map_err(Error::InvalidArgument)?;
        if usd == 0.0 {
            self.store(&agent.id, None).await?;
            return Ok(Budget { agent: agent.id.clone(), name: agent.name.clone(), ..Budget::default() });
        }
        let budget = core::Budget { usd, granted_usd: 0.0 };
        let mut row = Row { budget, folder: agent.cwd.clone(), since: now(), earlier_usd: 0.0 };
        let measured = self.measure(Some(agent), &row, Scope::All).await?;
        row.earlier_usd = measured.spent_usd;
        self.store(&agent.id, Some(row)).await?;
        Ok(Budget { spent_usd: 0.0, ..measured })
    }

    /// Grants as much again, unless somebody has done so since this was measured.
    pub async fn grant(&self, used_up: &Budget) -> Result<(), Error> {
        let row = match &*used_up.agent {
            DAILY => self.daily_row()?,
            agent => self.rows.lock().get(agent).cloned(),
        };
        let Some(mut row) = row.filter(|row| row.since.usec() == used_up.since_usec) else { return Ok(()) };
        row.budget.grant(used_up.spent_usd);
        self.store(&used_up.agent, Some(row)).await
    }

    fn row_of(&self, agent: &Agent) -> Option<Row> {
        self.rows.lock().get(&agent.id).filter(|row| row.folder == agent.cwd).cloned()
    }

    /// What was granted holds for one day, and for one amount in `config.yaml`.
    fn daily_row(&self) -> Result<Option<Row>, Error> {
        let Some(usd) = *self.daily_usd.borrow() else { return Ok(None) };
        let midnight = jiff::ZonedDateTime::now().start_of_day().map_err(failed)?;
        let since = Time(midnight.timestamp().as_millisecond().unsigned_abs());
        let stored =
            self.rows.lock().get(DAILY).filter(|row| (row.since, row.budget.usd) == (since, usd)).cloned();
        Ok(stored.or(Some(Row { budget: core::Budget { usd, granted_usd: 0.0 }, since, ..Row::default() })))
    }

    async fn measure(&self, agent: Option<&Agent>, row: &Row, scope: Scope) -> Result<Budget, Error> {
        let (since, models, roster) = (row.since, self.live_state.models(), self.live_state.roster());
        let mut outlays =
            self.indexes.ledger.ask(scope, move |ledger| ledger.outlays(since, &models)).await?;
        if let Some(agent) = agent {
            outlays.retain(|outlay| {
                roster
                    .owner_of(&outlay.session, &outlay.folder, None)
                    .is_some_and(|owner| owner.id == agent.id)
            });
        }
        let costs = || outlays.iter().map(|outlay| outlay.cost);
        let Agent { id, name, .. } = agent.cloned().unwrap_or_default();
        Ok(Budget {
            agent: id,
            name,
            budget_usd: row.budget.usd,
            ceiling_usd: row.budget.ceiling(),
            spent_usd: (costs().map(|Cost { usd, .. }| usd).sum::<f64>() - row.earlier_usd).max(0.0),
            unpriced_tokens: costs().map(|cost| cost.unpriced_tokens).sum(),
            since_usec: since.usec(),
        })
    }

    async fn store(&self, agent: &str, row: Option<Row>) -> Result<(), Error> {
        let (key, stored) = (agent.to_owned(), row.clone());
        let writing = self.database.run(move |database| match stored {
            Some(row) => database.execute("REPLACE INTO budgets VALUES (?,?)", params![key, Json(row)]),
            None => database.execute("DELETE FROM budgets WHERE agent = ?", [key]),
        });
        writing.await?;
        match row {
            Some(row) => self.rows.lock().insert(agent.to_owned(), row),
            None => self.rows.lock().remove(agent),
        };
        self.changes.send_replace(());
        Ok(())
    }
}
