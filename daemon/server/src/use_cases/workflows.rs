//! Test chats, and the runs of workflows.
//!
//! A step is a chat that runs as its agent, and one message to that chat. The session's id is stored first and
//! is the message's id too, so a new daemon does the same again, and finds the message under way or answered.

use std::path::PathBuf;

use bullpen_base::id::new_id;
use bullpen_dbus::library::{RunStep, StepState, WorkflowRun};
use bullpen_dbus::{DeliveryState, Error};
use bullpen_library::Library;

use super::{Manner, Messaging};
use crate::chat::{Chats, Content};

#[derive(Clone)]
pub struct Workflows {
    pub library: Library,
    pub chats: Chats,
    pub messaging: Messaging,
}

impl Workflows {
    pub async fn open_test_chat(&self, agent: String, folder: Option<PathBuf>) -> Result<String, Error> {
        let (folder, session) = (folder.or_else(std::env::home_dir).unwrap_or_default(), new_id());
        self.open_checked(agent, folder, session.clone()).await.map(|()| session)
    }

    async fn open_checked(&self, agent: String, folder: PathBuf, session: String) -> Result<(), Error> {
        self.library.check_agent(folder.clone(), agent.clone()).await?;
        self.chats.open_alone(agent, folder.display().to_string(), session).await
    }

    pub async fn start(&self, path: String, folder: String, input: String) -> Result<WorkflowRun, Error> {
        let (run, steps) = self.library.plan_run(path, folder, input).await?;
        self.go_on_from(&run, steps, 0).await
    }

    pub async fn retry(&self, query: &str, number: usize) -> Result<WorkflowRun, Error> {
        let run = self.library.find_run(query).await?;
        let steps = run.parsed_steps();
        let last =
            steps.iter().position(|step| step.state != StepState::Completed).unwrap_or(steps.len() - 1);
        match number.checked_sub(1).unwrap_or(last) {
            _ if run.state == StepState::Running => {
                Err(Error::Busy("it is still running; stop it first".to_owned()))
            }
            place if place > last => {
                Err(Error::InvalidArgument(format!("it can go on from a step up to {}", last + 1)))
            }
            place => self.go_on_from(&run, steps, place).await,
        }
    }

    pub async fn stop(&self, query: &str) -> Result<WorkflowRun, Error> {
        let run = self.library.find_run(query).await?;
        let mut steps = run.parsed_steps();
        let Some(step) = steps.iter_mut().find(|step| step.state == StepState::Running) else {
            return Ok(run);
        };
        step.state = StepState::Stopped;
        let session = step.session.clone();
        let stopped = self.library.advance(&run, StepState::Stopped, &steps).await?;
        self.end_step(&session).await;
        Ok(stopped)
    }

    pub async fn resume_all(&self) -> Result<(), Error> {
        for run in self.library.running().await? {
            self.drive(run);
        }
        Ok(())
    }

    async fn go_on_from(
        &self,
        run: &WorkflowRun,
        mut steps: Vec<RunStep>,
        place: usize,
    ) -> Result<WorkflowRun, Error> {
        for step in &mut steps[place..] {
            (step.state, step.session, step.output) = (StepState::Pending, String::new(), String::new());
        }
        (steps[place].state, steps[place].session) = (StepState::Running, new_id());
        self.library.advance(run, StepState::Running, &steps).await.inspect(|run| self.drive(run.clone()))
    }

    fn drive(&self, run: WorkflowRun) {
        tokio::spawn(self.clone().see_through(run));
    }

    /// Sees the running step through, and starts the next.
    async fn see_through(self, run: WorkflowRun) {
        let mut steps = run.parsed_steps();
        let Some(place) = steps.iter().position(|step| step.state == StepState::Running) else { return };
        let outcome = tokio::select! {
            outcome = self.run_step(&run, &steps, place) => Some(outcome),
            // The user has stopped the run, perhaps before the step's process was there.
            _ = self.library.await_run(&run.id, run.revision) => None,
        };
        let session = steps[place].session.clone();
        if let Some(outcome) = outcome {
            let (state, output) = outcome.unwrap_or_else(|error| (StepState::Failed, error.message()));
            (steps[place].state, steps[place].output) = (state, output);
            let next = if state == StepState::Completed && place + 1 < steps.len() {
                self.go_on_from(&run, steps, place + 1).await
            } else {
                self.library.advance(&run, state, &steps).await
            };
            if let Err(error) = next {
                tracing::warn!("the workflow {} cannot go on: {}", run.workflow, error.message());
            }
        }
        self.end_step(&session).await;
    }

    async fn run_step(
        &self,
        run: &WorkflowRun,
        steps: &[RunStep],
        place: usize,
    ) -> Result<(StepState, String), Error> {
        let RunStep { agent, session, .. } = &steps[place];
        if self.chats.delivery(session).await.is_err() {
            self.open_checked(agent.clone(), run.folder.clone().into(), session.clone()).await?;
            let content = Content::new(prompt(run, steps, place), Vec::new())?;
            self.messaging.send(session, Some(session.clone()), content, Manner::default()).await?;
        }
        let delivery = self.chats.outcome(session).await?;
        Ok(match delivery.state {
            DeliveryState::Answered => (StepState::Completed, delivery.reply),
            DeliveryState::Interrupted | DeliveryState::Discarded => (StepState::Stopped, String::new()),
            _ => (StepState::Failed, delivery.error),
        })
    }

    /// The step may have had no process, or no message.
    async fn end_step(&self, session: &str) {
        let _ = self.chats.release(session).await;
        let _ = self.chats.discard(session).await;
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
        if !text.trim().is_empty() {
            prompt += &format!("\n## {heading}\n{text}\n");
        }
    }
    prompt
}
