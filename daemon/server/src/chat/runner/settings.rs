//! Keeps a process's mode and model, and its agent's, the same. Either side may change first.

use std::path::Path;

use bullpen_claude::library::templates::ASSISTANT;
use bullpen_claude::stream::Control;
use bullpen_dbus::{ALLOW_ALL, Agent, Error};

use super::{Runner, warn};
use crate::chat::child::Settings;
use crate::team::{Choice, DEFAULT_MODE};

impl Runner {
    /// A choice that Claude Code refuses is not kept.
    pub async fn choose(&mut self, agent: String, choice: Choice) -> Result<(), Error> {
        self.apply(choice.clone()).await?;
        self.context.team.choose(agent, choice).await
    }

    pub async fn belong_to(&mut self, agent: Option<String>) -> Result<(), Error> {
        self.update(|record| record.agent = agent).await?;
        self.follow_agent().await
    }

    pub(super) fn wanted_settings(&self) -> Settings {
        match self.agent() {
            Some(Agent { permission_mode: mode, model, instructions, .. }) => {
                Settings { mode, model, instructions }
            }
            None => {
                let is_assistant = self.record.borrow().specialist.as_deref() == Some("");
                let instructions = if is_assistant { ASSISTANT } else { "" }.to_owned();
                Settings { mode: DEFAULT_MODE.to_owned(), instructions, ..Settings::default() }
            }
        }
    }

    /// An agent may leave `agents.yaml` by a slip, so its chat goes on as a freelancer's.
    pub(super) async fn follow_agent(&mut self) -> Result<(), Error> {
        if self.agent().is_none() {
            self.update(|record| record.agent = None).await?;
        }
        let Settings { mode, model, .. } = self.wanted_settings();
        if let Err(error) = self.apply(Choice::Mode(mode)).await {
            // What is shown has to be the mode that the process is in, and the next one starts in it.
            self.stop().await?;
            return Err(error);
        }
        if model.is_empty() { Ok(()) } else { self.apply(Choice::Model(model)).await }
    }

    /// An approved plan, or an answer of "always", changes the mode. Nothing but the user's own
    /// choice makes it Allow all: for that, the next [`Runner::follow_agent`] changes it back.
    pub(super) async fn follow_process(&mut self) {
        let Some(child) = self.child.as_mut().filter(|child| child.awaited.is_none()) else { return };
        let mode = child.state.mode.clone();
        if mode == child.settings.mode {
            return;
        }
        if let Some(agent) = self.agent() {
            let kept = if mode == ALLOW_ALL { agent.permission_mode } else { mode.clone() };
            self.context.team.choose(agent.id, Choice::Mode(kept)).await.unwrap_or_else(warn);
        }
        self.child.iter_mut().for_each(|child| child.agree(|settings| settings.mode.clone_from(&mode)));
    }

    async fn apply(&mut self, choice: Choice) -> Result<(), Error> {
        let Some(child) = self.child.as_ref().filter(|child| !child.kept.is_over()) else { return Ok(()) };
        match choice {
            Choice::Mode(mode) if mode != child.state.mode => {
                self.control(Control::Mode(&mode)).await?;
                let child = self.running()?;
                child.state.mode.clone_from(&mode);
                child.agree(|settings| settings.mode = mode);
            }
            Choice::Model(model) if model != child.settings.model => {
                self.control(Control::Model(&model)).await?;
                self.running()?.agree(|settings| settings.model = model);
            }
            _ => {}
        }
        Ok(())
    }

    /// One whose folder has changed is another agent with the same id.
    fn agent(&self) -> Option<Agent> {
        let record = self.record.borrow();
        let agent = self.context.board.agent(record.agent.as_deref()?)?;
        Path::new(&record.folder).starts_with(&agent.cwd).then_some(agent)
    }
}
