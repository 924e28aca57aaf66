//! Short runs of `claude`, to learn whether it can be used and to change its settings.

use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use bullpen_claude::launch;
use bullpen_dbus::Error;

/// Far more than it takes, even with a dozen starting at once.
pub const PATIENCE: Duration = Duration::from_mins(1);

/// The program, if it is there and recent enough.
pub async fn usable() -> Result<PathBuf, Error> {
    let program = launch::find().map_err(Error::Failed)?;
    checked_version(&program).await?;
    Ok(program)
}

pub async fn checked_version(program: &Path) -> Result<String, Error> {
    let version = String::from_utf8_lossy(&run(program, &["--version"]).await?.stdout).trim().to_owned();
    launch::check_version(&version)
        .map_err(|reason| Error::Failed(format!("cannot use {}: {reason}", program.display())))?;
    Ok(version)
}

pub async fn check_login(program: &Path, folder: &str) -> Result<(), Error> {
    let status = run_in(folder, program, &launch::LOGIN_QUERY).await?.stdout;
    if !launch::is_logged_out(&String::from_utf8_lossy(&status)) {
        return Ok(());
    }
    let advice = "run `claude auth login`, or put ANTHROPIC_API_KEY in the file ~/.config/bullpen/environment and run `bullpen restart`";
    Err(Error::Failed(format!("Claude Code is logged out; {advice}")))
}

pub async fn run(program: &Path, arguments: &[&str]) -> Result<Output, Error> {
    run_in("/", program, arguments).await
}

/// For what may have to download something.
pub async fn run_slow(arguments: &[&str]) -> Result<Output, Error> {
    run_within(10 * PATIENCE, "/", &launch::find().map_err(Error::Failed)?, arguments).await
}

async fn run_in(folder: &str, program: &Path, arguments: &[&str]) -> Result<Output, Error> {
    run_within(PATIENCE, folder, program, arguments).await
}

async fn run_within(
    patience: Duration,
    folder: &str,
    program: &Path,
    arguments: &[&str],
) -> Result<Output, Error> {
    let mut command = tokio::process::Command::from(launch::command(program));
    let running =
        command.args(arguments).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(patience, running).await.unwrap_or_else(|late| Err(late.into()));
    output.map_err(|error| Error::Failed(format!("cannot run {}: {error}", program.display())))
}
