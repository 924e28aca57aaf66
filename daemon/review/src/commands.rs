//! A project's `setup`, `check` and `teardown`, each of which runs in a terminal.

use bullpen_base::database::Rows;
use bullpen_base::task::failed;
use bullpen_core::one_line;
use bullpen_dbus::{Error, Stage};

use crate::checkout::Failure;
use crate::crew::{Command, Finished};
use crate::subject::Subject;

/// Of a failed command, the agent is sent this many last lines.
const MOST_LINES: usize = 150;

/// What a project has for one stage.
pub enum Permitted {
    Nothing,
    Denied,
    Line(String),
}

impl Subject {
    /// Asks the user first, if the repository names the command and its commands are new to them.
    pub(crate) async fn permitted(&self, stage: Stage, may_ask: bool) -> Result<Permitted, Error> {
        let (shared, root) = (&self.repository.shared, &self.repository.layout.top);
        let all = shared.crew.commands(root).await?;
        let Some(command) = all.iter().find(|command| command.stage == stage) else {
            return Ok(Permitted::Nothing);
        };
        let line =
            |Command { stage, line, .. }: &Command| format!("{stage}: {}\n", line.replace('\n', "\n    "));
        let text = String::from_iter(all.iter().filter(|command| command.needs_permission).map(line));
        if !command.needs_permission || self.is_allowed(&text).await? {
            return Ok(Permitted::Line(command.line.clone()));
        }
        if !may_ask {
            return Ok(Permitted::Denied);
        }
        let (name, before) =
            self.seat().await.map(|seat| (seat.work().name.clone(), seat.checkout().now.stage))?;
        self.set_stage(Stage::Permission).await?;
        let asking = self.repository.asking.lock().await;
        let is_allowed =
            self.is_allowed(&text).await? || shared.crew.ask_permission(&name, root, &text).await;
        if is_allowed {
            let row = [root.display().to_string(), text];
            shared
                .database
                .run(|database| database.execute("REPLACE INTO allowed_commands VALUES (?, ?)", row))
                .await?;
        }
        drop(asking);
        self.set_stage(before).await?;
        Ok(if is_allowed { Permitted::Line(command.line.clone()) } else { Permitted::Denied })
    }

    async fn is_allowed(&self, commands: &str) -> Result<bool, Error> {
        let sql = "SELECT 1 FROM allowed_commands WHERE repository = ? AND commands = ?";
        let row = [self.repository.layout.top.display().to_string(), commands.to_owned()];
        let found = self.repository.shared.database.run(|database| database.rows(sql, row, |_| Ok(())));
        Ok(!found.await?.is_empty())
    }

    /// It is `None` if the command has succeeded.
    pub(crate) async fn run(&self, stage: Stage, line: &str) -> Result<Option<Failure>, Error> {
        self.finish(stage, line, &self.start(stage, line).await?).await
    }

    /// Returns its terminal.
    pub(crate) async fn start(&self, stage: Stage, line: &str) -> Result<String, Error> {
        let (crew, seat) = (&self.repository.shared.crew, self.seat().await?);
        let (top, earlier) = (seat.checkout().top.clone(), seat.checkout().terminal.clone());
        drop(seat);
        crew.close_terminal(&earlier).await;
        let name = format!("{}-{stage}", top.file_name().unwrap_or_default().to_string_lossy());
        // As in CI, the first line that fails ends the command.
        let script = if line.contains('\n') { format!("set -e\n{line}") } else { line.to_owned() };
        let terminal = crew.start_terminal(name, &script, &top).await?;
        self.change(|checkout| (checkout.now.stage, checkout.terminal) = (stage, terminal.clone())).await?;
        Ok(terminal)
    }

    pub(crate) async fn finish(
        &self,
        stage: Stage,
        line: &str,
        terminal: &str,
    ) -> Result<Option<Failure>, Error> {
        let Finished { exit_code, output } = self.repository.shared.crew.finish_terminal(terminal).await?;
        if exit_code == 0 {
            return Ok(None);
        }
        let reason = format!(
            "the {stage} `{}` has failed with status {exit_code}",
            one_line(&line.replace('\n', "; "))
        );
        Ok(Some(Failure::with_output(reason, &output)))
    }

    /// Runs the setup of a new worktree, or waits for the one that the last daemon has begun.
    pub async fn set_up(&self) -> Result<(), Error> {
        let outcome = self.try_setup().await;
        let failure =
            outcome.unwrap_or_else(|error| Some(Failure { reason: error.message(), ..Failure::default() }));
        let reason = failure.as_ref().map(|failure| failure.reason.clone());
        self.change(|checkout| (checkout.now.stage, checkout.failure) = (Stage::Unknown, failure)).await?;
        reason.map_or(Ok(()), |reason| Err(failed(reason)))
    }

    async fn try_setup(&self) -> Result<Option<Failure>, Error> {
        let Permitted::Line(line) = self.permitted(Stage::Setup, true).await? else { return Ok(None) };
        let begun = self.seat().await?.checkout().terminal.clone();
        if begun.is_empty() {
            return self.run(Stage::Setup, &line).await;
        }
        self.set_stage(Stage::Setup).await?;
        self.finish(Stage::Setup, &line, &begun).await
    }

    /// What the agent is to be told of the last failure.
    pub async fn failure_as_message(&self) -> Result<String, Error> {
        let seat = self.seat().await?;
        let message = seat.checkout().failure.as_ref().and_then(|failure| failure.message.clone());
        message.ok_or_else(|| {
            Error::InvalidArgument(format!(
                "{} has no conflict or failed check to be handed back",
                seat.work().name
            ))
        })
    }

    pub async fn clear_failure(&self) -> Result<(), Error> {
        self.change(|checkout| checkout.failure = None).await
    }
}

impl Failure {
    pub fn with_output(reason: String, output: &str) -> Self {
        let lines = Vec::from_iter(output.trim_end().lines());
        let end = lines[lines.len().saturating_sub(MOST_LINES)..].iter().map(|line| format!("    {line}\n"));
        let message = format!(
            "In your worktree, {reason}. Please fix the cause. Its output ends with:\n\n{}",
            String::from_iter(end)
        );
        Self { reason, message: Some(message), is_from_trial: false }
    }
}
