//! A program's file with the user's environment, and short runs that check the program or change its settings.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use bullpen_base::command::{self, Bounds};
use bullpen_base::environment::{Environment, Login};
use bullpen_dbus::Error;

const MOST_MEBIBYTES: u64 = 64;

pub struct Executable {
    pub path: PathBuf,
    pub environment: Environment,
}

impl Executable {
    /// Far more than a program takes to reply, even with a dozen starting at once.
    pub const PATIENCE: Duration = Duration::from_mins(1);

    pub fn with_login(self, login: &Login) -> Self {
        Self { environment: self.environment.with_login(login), ..self }
    }

    pub fn command(&self) -> Command {
        self.environment.command(&self.path)
    }

    /// Runs in the root folder, so that no project's configuration is loaded.
    pub async fn run(&self, arguments: &[&str]) -> Result<Output, Error> {
        self.run_in("/", arguments, "", Self::PATIENCE).await
    }

    /// For what may have to download something.
    pub async fn run_slow(&self, arguments: &[&str]) -> Result<Output, Error> {
        self.run_in("/", arguments, "", 10 * Self::PATIENCE).await
    }

    pub async fn run_in(
        &self,
        folder: &str,
        arguments: &[&str],
        input: &str,
        patience: Duration,
    ) -> Result<Output, Error> {
        let mut command = self.command();
        command.args(arguments).current_dir(folder).stderr(Stdio::piped());
        let output =
            command::run(command, input.as_bytes(), Bounds { patience, mebibytes: MOST_MEBIBYTES }).await;
        output.map_err(|error| Error::Failed(format!("cannot run {}: {error}", self.path.display())))
    }
}
