//! The `claude` program: finding it, and checking its version and its login.

use bullpen_agent::Executable;
use bullpen_base::environment;
use bullpen_dbus::Error;

use crate::launch;

pub async fn find() -> Result<Executable, Error> {
    let environment = environment::of_user().await;
    let path = launch::find(|name| environment.get(name)).map_err(Error::Failed)?;
    Ok(Executable { path, environment })
}

pub(crate) async fn checked_version(claude: &Executable) -> Result<String, Error> {
    let version = String::from_utf8_lossy(&claude.run(&["--version"]).await?.stdout).trim().to_owned();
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
