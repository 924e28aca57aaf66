//! Keeps a process's mode and model, and its agent's, the same. Either side may change first.

use bullpen_agent::Executable;
use bullpen_agent::driver::Control;
use bullpen_core::Fact;
use bullpen_dbus::{ALLOW_ALL, Agent, DEFAULT_MODE, Error};
use bullpen_library::ASSISTANT;

use super::{Runner, warn};
use crate::chat::child::Settings;
use crate::live_state::Conversation;
use crate::roster::Choice;

impl Runner {
    /// A choice that the program refuses is not kept.
    pub async fn choose(&mut self, agent: String, choice: Choice) -> Result<(), Error> {
        self.apply(choice.clone()).await?;
        self.context.agents.choose(agent, choice).await
    }

    pub async fn belong_to(&mut self, agent: Option<String>) -> Result<(), Error> {
        // What one agent has left is not for the next agent of that folder.
        self.update(|record| (record.is_aside, record.agent) = (agent.is_none(), agent)).await?;
        self.follow_agent().await
    }

    /// Starts the process, unless that agent has been removed meanwhile.
    pub async fn wake_as(&mut self, agent: String) -> Result<(), Error> {
        if self.agent().is_none_or(|own| own.id != agent) {
            return Err(Error::NoSuchAgent(format!("{agent} has been removed")));
        }
        self.wake().await
    }

    /// From now on no terminal takes the place of this conversation.
    pub async fn keep(&mut self) -> Result<(), Error> {
        self.update(|record| record.is_kept = true).await
    }

    pub(super) async fn show_conversation(&self) {
        let record = self.record();
        if let Some(id) = &record.agent {
            let has_moved = self.context.live_state.agent(id).is_some_and(|agent| !record.belongs_to(&agent));
            let conversation = Conversation { session: record.session.clone(), is_kept: record.is_kept };
            self.context.live_state.set_conversation(id, (!has_moved).then_some(conversation));
        }
        self.context.observer.reread_roster().await;
    }

    pub(super) fn show_mode(&mut self) {
        let Some(child) = self.child.as_mut().filter(|_| self.record.borrow().running.is_some()) else {
            return;
        };
        let (session, mode) = (&child.state.session, &child.state.mode);
        if (&child.shown_mode.0, &child.shown_mode.1) != (session, mode) {
            self.context.observer.note_fact(session, Fact::Mode(mode.clone()));
            child.shown_mode = (session.clone(), mode.clone());
        }
    }

    pub(super) fn wanted_settings(&self) -> Settings {
        match self.agent() {
            Some(Agent { permission_mode, model, instructions, program, .. }) => {
                // A conversation may be of another program than its agent's.
                let model = if program == self.program.name { model } else { String::new() };
                let mode = self.program.known_mode(&permission_mode).to_owned();
                Settings { mode, model, instructions, ..Settings::default() }
            }
            None => {
                let is_assistant = self.record.borrow().specialist.as_deref() == Some("");
                let instructions = if is_assistant { ASSISTANT } else { "" }.to_owned();
                Settings { mode: DEFAULT_MODE.to_owned(), instructions, ..Settings::default() }
            }
        }
    }

    /// An agent may leave `agents.yaml` by a slip, or while that file is written. Its chat is then kept for
    /// it as it is, but for Allow all.
    pub(super) async fn follow_agent(&mut self) -> Result<(), Error> {
        let has_agent = self.record.borrow().agent.is_some();
        if has_agent {
            self.show_conversation().await;
        }
        let allows_all = self.child.as_ref().is_some_and(|child| child.state.mode == ALLOW_ALL);
        if has_agent && self.agent().is_none() && !allows_all {
            return Ok(());
        }
        let Settings { mode, model, .. } = self.wanted_settings();
        if let Err(error) = self.apply(Choice::Mode(mode)).await {
            // What is shown has to be the mode that the process is in, and the next one starts in it.
            self.release().await?;
            return Err(error);
        }
        self.fit_gate().await?;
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
            self.context.agents.choose(agent.id, Choice::Mode(kept)).await.unwrap_or_else(warn);
        }
        if let Some(child) = &mut self.child {
            child.agree(|settings| settings.mode = mode);
        }
    }

    async fn apply(&mut self, choice: Choice) -> Result<(), Error> {
        let Some(child) = self.child.as_ref().filter(|child| !child.kept.is_over()) else { return Ok(()) };
        match choice {
            Choice::Mode(mode) if mode != child.state.mode => {
                if !self.change(Control::Mode(&mode)).await? {
                    return Ok(());
                }
                let child = self.running()?;
                child.state.mode.clone_from(&mode);
                child.agree(|settings| settings.mode = mode);
                self.show_mode();
            }
            Choice::Model(model) if model != child.settings.model => {
                if !self.change(Control::Model(&model)).await? {
                    return Ok(());
                }
                self.running()?.agree(|settings| settings.model = model);
            }
            _ => {}
        }
        Ok(())
    }

    /// False if the process has been closed, since only the next one can have that.
    async fn change(&mut self, control: Control<'_>) -> Result<bool, Error> {
        if self.try_control(control, Executable::PATIENCE).await?.is_some() {
            return Ok(true);
        }
        if self.has_work().await {
            let title = self.program.title;
            return Err(Error::Busy(format!(
                "{title} takes that only as it starts, and it is at work; interrupt it, or wait"
            )));
        }
        self.close().await;
        Ok(false)
    }

    pub(super) fn agent(&self) -> Option<Agent> {
        let record = self.record.borrow();
        self.context.live_state.agent(record.agent.as_deref()?).filter(|agent| record.belongs_to(agent))
    }
}
