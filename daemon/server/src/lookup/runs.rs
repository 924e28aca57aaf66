//! The runs of specialists.

use std::collections::{BTreeSet, HashMap};

use bullpen_base::choose::{Fits, choose};
use bullpen_base::id::session_id;
use bullpen_dbus::{Error, Report, Run, RunOutcome, State};
use bullpen_index::{Indexes, RunFilter, Scope};

use crate::live_state::LiveState;
use crate::wire;

/// Enough to tell the user how ambiguous a short id is.
const MAX_CANDIDATES: u32 = 100;

#[derive(Clone)]
pub struct Runs {
    pub live_state: LiveState,
    pub indexes: Indexes,
}

impl Runs {
    /// Latest first.
    pub async fn list(&self, filter: RunFilter, limit: u32) -> Result<Vec<(Run, Report)>, Error> {
        let session = filter.session.as_deref().map(session_id).transpose()?;
        let scope = session.map_or(Scope::All, Scope::Session);
        // From before the reading, so that a run which ends meanwhile is not taken for killed.
        let earlier = self.live_state.snapshot().runs;
        let wanted = filter.clone();
        let written =
            self.indexes.catalog.ask(scope.clone(), move |catalog| catalog.runs(&wanted, limit)).await?;
        let mut runs: HashMap<String, (Run, Report)> =
            written.into_iter().map(|run| (run.0.id.clone(), run)).collect();
        let unsettled = earlier
            .into_iter()
            .filter(|run| runs.get(&run.id).is_none_or(|(run, _)| run.outcome == RunOutcome::Killed));
        let live: Vec<Run> =
            unsettled.chain(self.live_state.snapshot().runs).filter(|run| filter.admits(run)).collect();
        for run in live {
            let brief = runs.remove(&run.id).map(|(_, report)| report.brief).unwrap_or_default();
            runs.insert(run.id.clone(), (run, Report { brief, answer: String::new() }));
        }
        let runs = latest(runs.into_values().collect(), limit);

        let models = self.live_state.models();
        let priced = self.indexes.ledger.ask(scope, move |ledger| {
            let mut runs = runs.clone();
            let sessions: BTreeSet<String> = runs.iter().map(|(run, _)| run.session.clone()).collect();
            for session in sessions {
                let spending = ledger.spending(&session)?;
                for (run, _) in runs.iter_mut().filter(|(run, _)| run.session == session) {
                    wire::price_run(run, spending.cost(Some(&run.id), &models));
                }
            }
            Ok(runs)
        });
        priced.await
    }

    /// The live runs need only their own sessions indexed.
    pub async fn live(&self, filter: RunFilter, limit: u32) -> Result<Vec<(Run, Report)>, Error> {
        let live = self.live_state.snapshot().runs.into_iter().filter(|run| filter.admits(run));
        let mut runs = Vec::new();
        for session in live.map(|run| run.session).collect::<BTreeSet<_>>() {
            runs.extend(self.list(RunFilter { session: Some(session), ..filter.clone() }, u32::MAX).await?);
        }
        runs.retain(|(run, _)| run.state != State::Ended);
        Ok(latest(runs, limit))
    }

    pub async fn find(&self, query: &str) -> Result<(Run, Report), Error> {
        let live = self.live_state.snapshot().runs;
        let tiers: [Fits<'_, Run>; 2] = [&|run| run.id == query, &|run| run.name == query];
        let filter = match choose(query, "runs", &live, &tiers)? {
            Some(run) => {
                RunFilter { session: Some(run.session.clone()), id: Some(run.id.clone()), specialist: None }
            }
            None => RunFilter { id: Some(query.to_owned()), ..RunFilter::default() },
        };
        let id = filter.id.clone().unwrap_or_default();
        let runs = self.list(filter, MAX_CANDIDATES).await?;
        let run = choose(query, "runs", &runs, &[&|(run, _)| run.id == id, &|_| true])?.cloned();
        run.ok_or_else(|| Error::NoSuchRun(format!("no run has the id or name \"{query}\"")))
    }
}

fn latest(mut runs: Vec<(Run, Report)>, limit: u32) -> Vec<(Run, Report)> {
    runs.sort_by(|(a, _), (b, _)| (b.started_usec, &b.id).cmp(&(a.started_usec, &a.id)));
    runs.truncate(limit as usize);
    runs
}
