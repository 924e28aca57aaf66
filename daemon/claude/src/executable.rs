//! The `claude` program: finding it, and checking its version and its login.

use bullpen_agent::Executable;
use bullpen_base::environment;
use bullpen_dbus::Error;
use bullpen_dbus::accounts::ACCOUNT_VARIABLE;

use crate::{ConfigDir, launch};

/// It runs with the default account.
pub async fn find_default() -> Result<Executable, Error> {
    Executable::find("Claude Code", "claude", Some("BULLPEN_CLAUDE")).await
}

/// It runs with this account.
pub(crate) async fn find(claude: &ConfigDir) -> Result<Executable, Error> {
    let mut executable = find_default().await?;
    environment::assign(&mut executable.environment.variables, ACCOUNT_VARIABLE, claude.variable());
    Ok(executable)
}

pub(crate) async fn checked_version(claude: &Executable) -> Result<String, Error> {
    let printed = claude.run(&["--version"]).await?.stdout;
    let version = launch::version_in(&String::from_utf8_lossy(&printed)).to_owned();
    launch::check_version(&version)
        .map_err(|reason| Error::Failed(format!("cannot use {}: {reason}", claude.path.display())))?;
    Ok(version)
}

pub(crate) async fn check_login(claude: &Executable, folder: &str) -> Result<(), Error> {
    let status = claude.run_in(folder, &launch::LOGIN_QUERY, "", Executable::PATIENCE).await?.stdout;
    if !launch::is_logged_out(&String::from_utf8_lossy(&status)) {
        return Ok(());
    }
    let advice =
        "run `claude auth login`, or put ANTHROPIC_API_KEY in the file ~/.config/bullpen/environment";
    Err(Error::Failed(format!("Claude Code is logged out; {advice}")))
}

pub(crate) async fn stop_job(claude: &Executable, job: &str) -> Result<(), Error> {
    let output = claude.run(&["stop", job]).await?;
    if output.status.success() {
        return Ok(());
    }
    let reason = bullpen_core::one_line(&String::from_utf8_lossy(&[output.stderr, output.stdout].concat()));
    Err(Error::Failed(format!("`claude stop {job}` failed: {reason}")))
}
