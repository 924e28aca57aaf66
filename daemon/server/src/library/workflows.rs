//! Test chats, and the runs of workflows.
//!
//! A step is a chat that runs as its agent, and one message to that. The session's id is stored first and
//! is the message's id too, so a new daemon does the same again, and finds the message under way or answered.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use bullpen_claude::definitions::BUILT_IN;
use bullpen_claude::library::Kind;
use bullpen_claude::library::workflow::Workflow;
use bullpen_dbus::Error;
use bullpen_dbus::library::{RunStep, WorkflowRun};
use rusqlite::{Connection, params};

use super::{Library, documents, shown};
use crate::chat::Content;
use crate::clock::now_usec;
use crate::daemon::{Daemon, new_id};
use crate::database::{Json, Rows};
use crate::environment::Login;
use crate::folder;
use crate::lookup::choose;

const KEPT_RUNS: u32 = 100;

fn load(
    library: &Connection,
    filter: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<Vec<WorkflowRun>> {
    library.records(&format!("SELECT record FROM runs WHERE {filter} ORDER BY rowid DESC"), parameters)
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

    async fn find_run(&self, query: &str) -> Result<WorkflowRun, Error> {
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

    /// The next revision, unless another has been stored since this one.
    async fn advance(&self, run: &WorkflowRun, state: &str, steps: &[RunStep]) -> Result<WorkflowRun, Error> {
        let steps = serde_json::to_string(steps).unwrap_or_default();
        let next = WorkflowRun { state: state.to_owned(), steps, revision: run.revision + 1, ..run.clone() };
        let sql = "INSERT INTO runs VALUES (?1, ?2) ON CONFLICT DO UPDATE SET record = ?2 WHERE record ->> 'revision' = ?3";
        let saved = self.database.run(move |library| {
            let is_saved = library.execute(sql, params![next.id, Json(&next), next.revision - 1])? > 0;
            library.execute("DELETE FROM runs WHERE rowid <= (SELECT max(rowid) FROM runs) - ? AND record ->> 'state' != 'running'", [KEPT_RUNS])?;
            Ok(is_saved.then_some(next))
        });
        let saved =
            saved.await?.ok_or_else(|| Error::Conflict("the run has just moved on; try again".to_owned()))?;
        self.progress.send_modify(|count| *count += 1);
        Ok(saved)
    }
}

impl Daemon {
    pub async fn open_test_chat(&self, agent: String, folder: Option<PathBuf>) -> Result<String, Error> {
        let (folder, session) = (folder.or_else(std::env::home_dir).unwrap_or_default(), new_id());
        self.open_checked(agent, folder, session.clone()).await.map(|()| session)
    }

    async fn open_checked(&self, agent: String, folder: PathBuf, session: String) -> Result<(), Error> {
        let (name, place) = (Some(agent.clone()).filter(|name| !name.is_empty()), folder.clone());
        self.library.blocking(move |library| library.check_agents(&place, name.iter())).await?;
        self.chats.open_alone(agent, shown(&folder), session).await
    }

    pub async fn start_workflow(
        &self,
        path: String,
        folder: String,
        input: String,
    ) -> Result<WorkflowRun, Error> {
        let folder = folder::resolve(folder).await?;
        let reading = self.library.blocking(move |library| {
            let Workflow { name, steps, .. } =
                Workflow::parse(&documents::read(&library.place(&path)?)?.text)
                    .map_err(|fault| anyhow!(fault))?;
            ensure!(!steps.is_empty(), "it has no steps");
            library.check_agents(folder.as_ref(), steps.iter().map(|step| &step.agent_slug))?;
            Ok((
                WorkflowRun {
                    id: new_id(),
                    workflow: name,
                    folder,
                    input,
                    started_usec: now_usec(),
                    ..WorkflowRun::default()
                },
                steps,
            ))
        });
        let (run, steps) = reading.await?;
        let steps = steps.into_iter().map(|step| RunStep {
            agent: step.agent_slug,
            label: step.label,
            ..RunStep::default()
        });
        self.go_on_from(&run, steps.collect(), 0).await
    }

    pub async fn retry_workflow(&self, query: &str, number: usize) -> Result<WorkflowRun, Error> {
        let run = self.library.find_run(query).await?;
        let steps = run.parsed_steps();
        let last = steps.iter().position(|step| step.state != "completed").unwrap_or(steps.len() - 1);
        match number.checked_sub(1).unwrap_or(last) {
            _ if run.state == "running" => Err(Error::Busy("it is still running; stop it first".to_owned())),
            place if place > last => {
                Err(Error::InvalidArgument(format!("it can go on from a step up to {}", last + 1)))
            }
            place => self.go_on_from(&run, steps, place).await,
        }
    }

    pub async fn stop_workflow(&self, query: &str) -> Result<WorkflowRun, Error> {
        let run = self.library.find_run(query).await?;
        let mut steps = run.parsed_steps();
        let Some(step) = steps.iter_mut().find(|step| step.state == "running") else { return Ok(run) };
        step.state = "stopped".to_owned();
        let session = step.session.clone();
        let stopped = self.library.advance(&run, "stopped", &steps).await?;
        self.end_step(&session).await;
        Ok(stopped)
    }

    pub async fn resume_workflows(&self) -> Result<(), Error> {
        self.library.running().await?.into_iter().for_each(|run| self.drive(run));
        Ok(())
    }

    async fn go_on_from(
        &self,
        run: &WorkflowRun,
        mut steps: Vec<RunStep>,
        place: usize,
    ) -> Result<WorkflowRun, Error> {
        for step in &mut steps[place..] {
            (step.state, step.session, step.output) = ("pending".to_owned(), String::new(), String::new());
        }
        (steps[place].state, steps[place].session) = ("running".to_owned(), new_id());
        self.library.advance(run, "running", &steps).await.inspect(|run| self.drive(run.clone()))
    }

    /// Sees the running step through, and starts the next.
    fn drive(&self, run: WorkflowRun) {
        let daemon = self.clone();
        tokio::spawn(async move {
            let mut steps = run.parsed_steps();
            let Some(place) = steps.iter().position(|step| step.state == "running") else { return };
            let outcome = tokio::select! {
                outcome = daemon.run_step(&run, &steps, place) => Some(outcome.unwrap_or_else(|error| ("failed", error.message()))),
                // The user has stopped it, perhaps before its process was there.
                _ = daemon.library.await_run(&run.id, run.revision) => None,
            };
            let session = steps[place].session.clone();
            if let Some((state, output)) = outcome {
                (steps[place].state, steps[place].output) = (state.to_owned(), output);
                let next = match state == "completed" && place + 1 < steps.len() {
                    true => daemon.go_on_from(&run, steps, place + 1).await,
                    false => daemon.library.advance(&run, state, &steps).await,
                };
                next.err().inspect(|error| {
                    tracing::warn!("the workflow {} cannot go on: {}", run.workflow, error.message())
                });
            }
            daemon.end_step(&session).await;
        });
    }

    async fn run_step(
        &self,
        run: &WorkflowRun,
        steps: &[RunStep],
        place: usize,
    ) -> Result<(&'static str, String), Error> {
        let RunStep { agent, session, .. } = &steps[place];
        if self.delivery(session).await.is_err() {
            self.open_checked(agent.clone(), run.folder.clone().into(), session.clone()).await?;
            let content = Content::new(prompt(run, steps, place), Vec::new())?;
            self.send(session, Some(session.clone()), content, Login::default()).await?;
        }
        let delivery = self.outcome(session).await?;
        Ok(match &*delivery.state {
            "answered" => ("completed", delivery.reply),
            "interrupted" | "discarded" => ("stopped", String::new()),
            _ => ("failed", delivery.error),
        })
    }

    /// It may have had no process, or no message.
    async fn end_step(&self, session: &str) {
        let _ = self.chats.release(session).await;
        let _ = self.discard(session).await;
    }
}

fn prompt(run: &WorkflowRun, steps: &[RunStep], place: usize) -> String {
    let (number, count, label) = (place + 1, steps.len(), &steps[place].label);
    let mut prompt = format!(
        "You are step {number} of {count} in the workflow \"{}\". Your last message is your result.\n",
        run.workflow
    );
    let earlier = place.checked_sub(1).map_or("", |before| &steps[before].output);
    for (heading, text) in
        [("Your step", &**label), ("The result of the step before", earlier), ("The task", &run.input)]
    {
        prompt.extend((!text.trim().is_empty()).then(|| format!("\n## {heading}\n{text}\n")));
    }
    prompt
}
