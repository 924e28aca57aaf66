//! Asks the process for something other than a turn, and waits for its reply.

use std::time::Duration;

use bullpen_agent::Executable;
use bullpen_agent::driver::{Control, Greeting, Handling};
use bullpen_base::id::new_id;
use bullpen_base::task::failed;
use bullpen_dbus::Error;

use super::Runner;
use crate::chat::child::Child;
use crate::supervise;

impl Runner {
    pub(super) async fn control(&mut self, control: Control<'_>) -> Result<Greeting, Error> {
        self.control_within(control, Executable::PATIENCE).await
    }

    pub(super) async fn control_within(
        &mut self,
        control: Control<'_>,
        patience: Duration,
    ) -> Result<Greeting, Error> {
        Ok(self.try_control(control, patience).await?.unwrap_or_default())
    }

    /// It is `None` if only a new process can have that.
    pub(super) async fn try_control(
        &mut self,
        control: Control<'_>,
        patience: Duration,
    ) -> Result<Option<Greeting>, Error> {
        loop {
            let id = new_id();
            match self.running()?.protocol.control(&id, control) {
                Handling::Ask(lines) => return self.ask(id, &lines, patience).await.map(Some),
                Handling::AskAndRepeat(lines) => drop(self.ask(id, &lines, patience).await?),
                Handling::Tell(lines) => return self.tell(&lines).await.map(|()| Some(Greeting::default())),
                Handling::Done(greeting) => return Ok(Some(greeting)),
                Handling::Refused(reason) => return Err(self.refusal(&reason)),
                Handling::Restart => return Ok(None),
            }
        }
    }

    async fn tell(&mut self, lines: &[u8]) -> Result<(), Error> {
        let context = self.context.clone();
        self.running()?.post("control", lines, &context).await.map_err(failed)
    }

    async fn ask(&mut self, id: String, lines: &[u8], patience: Duration) -> Result<Greeting, Error> {
        self.tell(lines).await?;
        self.running()?.awaited = Some((id, None));
        let has_replied =
            |child: &Child| child.awaited.as_ref().is_some_and(|(_, response)| response.is_some());
        self.read_until(patience, has_replied).await;
        let (title, child) = (self.program.title, self.running()?);
        match child.awaited.take().and_then(|(_, response)| response) {
            Some(response) => response.map_err(|reason| self.refusal(&reason)),
            None if child.kept.is_over() => Err(Error::Failed(format!(
                "{title} exited: {}",
                bullpen_core::one_line(&supervise::last_words(&child.kept.folder))
            ))),
            None => Err(Error::Failed(format!("{title} does not answer; `bullpen agent stop` ends it"))),
        }
    }

    fn refusal(&self, reason: &str) -> Error {
        Error::Failed(format!("{} refused: {reason}", self.program.title))
    }
}
