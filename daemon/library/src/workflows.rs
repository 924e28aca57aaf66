//! The runs of workflows as they are stored, and the checks before an agent runs as a definition.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use bullpen_base::choose::choose;
use bullpen_base::clock::now_usec;
use bullpen_base::database::{Json, Rows};
use bullpen_base::folder;
use bullpen_base::id::new_id;
use bullpen_claude::definitions::BUILT_IN;
use bullpen_claude::library::Kind;
use bullpen_claude::library::workflow::Workflow;
use bullpen_dbus::Error;
use bullpen_dbus::library::{RunStep, StepState, WorkflowRun};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::{Library, documents};

const KEPT_RUNS: u32 = 100;

#[derive(Serialize, Deserialize)]
struct StoredRun(#[serde(with = "RunRow")] WorkflowRun);

/// The keys of a run in the database. They stay as they are if the bus record changes.
#[derive(Serialize, Deserialize)]
#[serde(remote = "WorkflowRun", default = "WorkflowRun::default")]
struct RunRow {
    id: String,
    workflow: String,
    folder: String,
    input: String,
    state: StepState,
    steps: String,
    revision: u32,
    started_usec: u64,
}

fn load(
    library: &Connection,
    filter: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<Vec<WorkflowRun>> {
    let sql = format!("SELECT record FROM workflow_runs WHERE {filter} ORDER BY rowid DESC");
    Ok(library.records(&sql, parameters)?.into_iter().map(|StoredRun(run)| run).collect())
}

impl Library {
    /// Claude Code would run an unknown agent with all tools, and say nothing.
    fn check_agents<'a>(
        &self,
        folder: &Path,
        mut names: impl Iterator<Item = &'a String>,
    ) -> anyhow::Result<()> {
        ensure!(folder::within_time(folder, Path::is_dir)?, "{} is not a folder", folder.display());
        let agents = self.items(Some(folder), &[Kind::Agent], false);
        names.try_for_each(|name| {
            match agents.iter().find(|agent| agent.name == *name).map(|agent| &agent.fault) {
                Some(None) => Ok(()),
                _ if BUILT_IN.iter().any(|(own, ..)| own == name) => Ok(()),
                Some(Some(fault)) => Err(anyhow!("the agent {name} does not load: {fault}")),
                None => Err(anyhow!(
                    "there is no agent {name:?} in {}; see `bullpen library list`",
                    folder.display()
                )),
            }
        })
    }

    /// An empty name stands for the assistant, which needs no definition.
    pub async fn check_agent(&self, folder: PathBuf, name: String) -> Result<(), Error> {
        let names = Some(name).filter(|name| !name.is_empty());
        self.blocking(move |library| library.check_agents(&folder, names.iter())).await
    }

    /// Reads the workflow at `path` into a run that is not stored yet, and its steps.
    pub async fn plan_run(
        &self,
        path: String,
        folder: String,
        input: String,
    ) -> Result<(WorkflowRun, Vec<RunStep>), Error> {
        let folder = folder::resolve(folder).await?;
        self.blocking(move |library| {
            let text = documents::read(&library.place(&path)?)?.text;
            let Workflow { name, steps, .. } = Workflow::parse(&text).map_err(|fault| anyhow!(fault))?;
            ensure!(!steps.is_empty(), "it has no steps");
            library.check_agents(folder.as_ref(), steps.iter().map(|step| &step.agent_slug))?;
            let run = WorkflowRun {
                id: new_id(),
                workflow: name,
                folder,
                input,
                started_usec: now_usec(),
                ..WorkflowRun::default()
            };
            let steps = steps.into_iter().map(|step| RunStep {
                agent: step.agent_slug,
                label: step.label,
                ..RunStep::default()
            });
            Ok((run, steps.collect()))
        })
        .await
    }

    pub async fn runs(&self) -> Result<Vec<WorkflowRun>, Error> {
        self.database.run(|library| load(library, "true", [])).await
    }

    pub async fn running(&self) -> Result<Vec<WorkflowRun>, Error> {
        self.database.run(|library| load(library, "record ->> 'state' = 'running'", [])).await
    }

    /// It changes whenever a run does.
    pub fn progress(&self) -> tokio::sync::watch::Receiver<u64> {
        self.progress.subscribe()
    }

    pub async fn find_run(&self, query: &str) -> Result<WorkflowRun, Error> {
        let start = query.to_owned();
        let runs = self.database.run(|library| load(library, "instr(id, ?) = 1", [start])).await?;
        let run = choose(query, "runs", &runs, &[&|_| true])?.cloned();
        run.ok_or_else(|| {
            Error::NoSuchRun(format!("no run has the id \"{query}\"; `bullpen library runs` lists them"))
        })
    }

    pub async fn await_run(&self, query: &str, revision: u32) -> Result<WorkflowRun, Error> {
        let mut progress = self.progress.subscribe();
        loop {
            let run = self.find_run(query).await?;
            if run.revision > revision || progress.changed().await.is_err() {
                return Ok(run);
            }
        }
    }

    /// Erases the runs that are over in which the session with this id did a step, since they hold its reply.
    pub async fn erase_runs_of(&self, session: String) -> Result<(), Error> {
        let sql = "DELETE FROM workflow_runs WHERE instr(record, ?) AND record ->> 'state' != 'running'";
        self.database.run(move |library| library.execute(sql, [session]).map(drop)).await
    }

    /// Stores the next revision, unless another has been stored since this one.
    pub async fn advance(
        &self,
        run: &WorkflowRun,
        state: StepState,
        steps: &[RunStep],
    ) -> Result<WorkflowRun, Error> {
        let steps = serde_json::to_string(steps).unwrap_or_default();
        let next = WorkflowRun { state, steps, revision: run.revision + 1, ..run.clone() };
        let sql = "INSERT INTO workflow_runs VALUES (?1, ?2) ON CONFLICT DO UPDATE SET record = ?2 WHERE record ->> 'revision' = ?3";
        let saved = self.database.run(move |library| {
            let is_saved = library.execute(sql, params![next.id, Json(StoredRun(next.clone())), next.revision - 1])? > 0;
            library.execute("DELETE FROM workflow_runs WHERE rowid <= (SELECT max(rowid) FROM workflow_runs) - ? AND record ->> 'state' != 'running'", [KEPT_RUNS])?;
            Ok(is_saved.then_some(next))
        });
        let saved =
            saved.await?.ok_or_else(|| Error::Conflict("the run has just moved on; try again".to_owned()))?;
        self.progress.send_modify(|count| *count += 1);
        Ok(saved)
    }
}
