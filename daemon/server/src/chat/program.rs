//! The `claude` program: finding it, and short runs that check it or change its settings.

use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use bullpen_claude::launch;
use bullpen_dbus::Error;
use tokio::io::AsyncWriteExt;

use crate::environment::{self, Environment, Login};

/// Far more than it takes, even with a dozen starting at once.
pub const PATIENCE: Duration = Duration::from_mins(1);

pub struct Program {
    pub path: PathBuf,
    pub environment: Environment,
}

impl Program {
    pub async fn find() -> Result<Self, Error> {
        let environment = environment::of_user().await;
        let path = launch::find(|name| environment.get(name)).map_err(Error::Failed)?;
        Ok(Self { path, environment })
    }

    /// If it is there and recent enough. A mistake in the file `environment` may have cost it its proxy or its
    /// endpoint, so it does not start then.
    pub async fn usable() -> Result<Self, Error> {
        environment::check_file()?;
        let program = Self::find().await?;
        program.checked_version().await?;
        Ok(program)
    }

    pub fn with_login(self, login: &Login) -> Self {
        Self { environment: self.environment.with_login(login), ..self }
    }

    pub fn command(&self) -> std::process::Command {
        self.environment.command(&self.path)
    }

    pub async fn checked_version(&self) -> Result<String, Error> {
        let version = String::from_utf8_lossy(&self.run(&["--version"]).await?.stdout).trim().to_owned();
        launch::check_version(&version)
            .map_err(|reason| Error::Failed(format!("cannot use {}: {reason}", self.path.display())))?;
        Ok(version)
    }

    /// A folder's settings may name a login, so `folder` has to be one that may be loaded.
    pub async fn check_login(&self, folder: &str) -> Result<(), Error> {
        let status = self.run_in(folder, &launch::LOGIN_QUERY, "", PATIENCE).await?.stdout;
        if !launch::is_logged_out(&String::from_utf8_lossy(&status)) {
            return Ok(());
        }
        let advice =
            "run `claude auth login`, or put ANTHROPIC_API_KEY in the file ~/.config/bullpen/environment";
        Err(Error::Failed(format!("Claude Code is logged out; {advice}")))
    }

    /// In the root folder, so that no project's configuration is loaded.
    pub async fn run(&self, arguments: &[&str]) -> Result<Output, Error> {
        self.run_in("/", arguments, "", PATIENCE).await
    }

    /// For what may have to download something.
    pub async fn run_slow(&self, arguments: &[&str]) -> Result<Output, Error> {
        self.run_in("/", arguments, "", 10 * PATIENCE).await
    }

    /// `input` has to fit in a pipe.
    pub async fn run_in(
        &self,
        folder: &str,
        arguments: &[&str],
        input: &str,
        patience: Duration,
    ) -> Result<Output, Error> {
        let mut command = tokio::process::Command::from(self.command());
        command.args(arguments).current_dir(folder).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let running = async {
            let mut child = command.spawn()?;
            if let Some(mut stdin) = child.stdin.take() {
                // A program that exits without reading has its reasons in its output.
                let _ = stdin.write_all(input.as_bytes()).await;
            }
            child.wait_with_output().await
        };
        let output = tokio::time::timeout(patience, running).await.unwrap_or_else(|late| Err(late.into()));
        output.map_err(|error| Error::Failed(format!("cannot run {}: {error}", self.path.display())))
    }
}
