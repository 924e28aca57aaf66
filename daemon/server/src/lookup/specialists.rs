//! The specialists, and their runs.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use bullpen_claude::definitions;
use bullpen_core::Time;
use bullpen_core::specialist::{desks_since, home_room};
use bullpen_dbus::{Error, Report, Run, Specialist, State};

use super::{Fits, choose, session_id};
use crate::clock::now;
use crate::daemon::{Daemon, off_thread};
use crate::index::{RunFilter, Scope};
use crate::wire::{self, usec};

/// Enough to tell the user how ambiguous a short id is.
const MAX_CANDIDATES: u32 = 100;

impl Daemon {
    /// Those that a session in `folder` can call, or else all that are known. Desks come first.
    pub async fn specialists(&self, folder: Option<String>) -> Result<Vec<Specialist>, Error> {
        self.team.reload().await?;
        let since = desks_since(now());
        let past = self
            .indexes
            .catalog
            .ask(Scope::All, move |catalog| Ok((catalog.run_counts()?, catalog.run_folders(since)?)));
        let (counts, run_folders) = past.await?;
        let now = self.board.snapshot();
        let mut folders = folder.map(|folder| vec![folder]).unwrap_or_else(|| {
            let live = now.sessions.iter().map(|session| session.folder.clone());
            live.chain(now.agents.iter().map(|agent| agent.cwd.clone())).chain(run_folders).collect()
        });
        let mut met = BTreeSet::new();
        folders.retain(|folder| !folder.is_empty() && met.insert(folder.clone()));

        let (claude, team) = (self.claude.clone(), self.team.clone());
        let folders: Vec<PathBuf> = folders.into_iter().map(PathBuf::from).collect();
        let (definitions, rooms) =
            off_thread(move || (definitions::load(&claude, &folders), team.specialist_rooms())).await?;
        let specialists = definitions.into_iter().map(|definition| {
            let (runs, last) = counts.get(&definition.name).copied().unwrap_or((0, Time(0)));
            let chosen = rooms.get(&definition.name.to_lowercase()).copied();
            Specialist {
                room: chosen
                    .unwrap_or_else(|| home_room(&definition.name, &definition.description))
                    .to_owned(),
                has_desk: last > since || now.runs.iter().any(|run| run.specialist == definition.name),
                name: definition.name,
                description: definition.description,
                source: definition.source.to_owned(),
                path: definition.path.display().to_string(),
                color: definition.color,
                model: definition.model,
                runs,
                last_run_usec: usec(last),
            }
        });
        let mut specialists: Vec<Specialist> = specialists.collect();
        specialists.sort_by_cached_key(|specialist| (!specialist.has_desk, specialist.name.to_lowercase()));
        Ok(specialists)
    }

    /// Latest first.
    pub async fn runs(&self, filter: RunFilter, limit: u32) -> Result<Vec<(Run, Report)>, Error> {
        let session = filter.session.as_deref().map(session_id).transpose()?;
        let scope = session.map_or(Scope::All, Scope::Session);
        // From before the reading, so that a run which ends meanwhile is not taken for killed.
        let earlier = self.board.snapshot().runs;
        let wanted = filter.clone();
        let written =
            self.indexes.catalog.ask(scope.clone(), move |catalog| catalog.runs(&wanted, limit)).await?;
        let mut runs: HashMap<String, (Run, Report)> =
            written.into_iter().map(|run| (run.0.id.clone(), run)).collect();
        let unsettled = earlier
            .into_iter()
            .filter(|run| runs.get(&run.id).is_none_or(|(run, _)| run.outcome == "killed"));
        let live: Vec<Run> =
            unsettled.chain(self.board.snapshot().runs).filter(|run| filter.admits(run)).collect();
        for run in live {
            let brief = runs.remove(&run.id).map(|(_, report)| report.brief).unwrap_or_default();
            runs.insert(run.id.clone(), (run, Report { brief, answer: String::new() }));
        }
        let runs = latest(runs.into_values().collect(), limit);

        let models = self.board.models();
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

    /// These need only their own sessions indexed.
    pub async fn live_runs(&self, filter: RunFilter, limit: u32) -> Result<Vec<(Run, Report)>, Error> {
        let live = self.board.snapshot().runs.into_iter().filter(|run| filter.admits(run));
        let mut runs = Vec::new();
        for session in live.map(|run| run.session).collect::<BTreeSet<_>>() {
            runs.extend(self.runs(RunFilter { session: Some(session), ..filter.clone() }, u32::MAX).await?);
        }
        runs.retain(|(run, _)| run.state != State::Ended);
        Ok(latest(runs, limit))
    }

    pub async fn find_run(&self, query: &str) -> Result<(Run, Report), Error> {
        let live = self.board.snapshot().runs;
        let tiers: [Fits<'_, Run>; 2] = [&|run| run.id == query, &|run| run.name == query];
        let filter = match choose(query, "runs", &live, &tiers)? {
            Some(run) => {
                RunFilter { session: Some(run.session.clone()), id: Some(run.id.clone()), specialist: None }
            }
            None => RunFilter { id: Some(query.to_owned()), ..RunFilter::default() },
        };
        let id = filter.id.clone().unwrap_or_default();
        let runs = self.runs(filter, MAX_CANDIDATES).await?;
        let run = choose(query, "runs", &runs, &[&|(run, _)| run.id == id, &|_| true])?.cloned();
        run.ok_or_else(|| Error::NoSuchRun(format!("no run has the id or name \"{query}\"")))
    }
}

fn latest(mut runs: Vec<(Run, Report)>, limit: u32) -> Vec<(Run, Report)> {
    runs.sort_by(|(a, _), (b, _)| (b.started_usec, &b.id).cmp(&(a.started_usec, &a.id)));
    runs.truncate(limit as usize);
    runs
}
