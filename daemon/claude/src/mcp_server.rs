//! `bullpen mcp` in the user's list of MCP servers, which `claude mcp` reads and writes.

use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::Error;

use crate::{ConfigDir, executable, state_file};

const SERVER: &str = "bullpen";

/// The program that is registered, if one is.
pub async fn registered(claude: &ConfigDir) -> Result<Option<String>, Error> {
    let present = executable::find(claude).await?.run(&["mcp", "get", SERVER]).await?;
    let described = String::from_utf8_lossy(&present.stdout);
    let field = |name| described.lines().find_map(|line| line.trim().strip_prefix(name));
    match (field("Command: "), field("Args: ")) {
        _ if !present.status.success() => Ok(None),
        (Some(program), Some("mcp")) => Ok(Some(program.to_owned())),
        _ => Err(Error::Failed(format!(
            "Claude Code has another MCP server called {SERVER}; see `claude mcp get {SERVER}`"
        ))),
    }
}

/// Returns whether the server was there. It works after Claude Code has been removed too.
pub async fn unregister(claude: ConfigDir) -> Result<bool, Error> {
    if executable::find(&claude).await.is_ok() {
        return register(&claude, None).await;
    }
    off_thread(move || state_file::remove_mcp_server(&claude, SERVER)).await?.map_err(failed)
}

/// Registers `bullpen`, or with `None` removes it. Returns whether that changed anything.
pub async fn register(account: &ConfigDir, bullpen: Option<&str>) -> Result<bool, Error> {
    let (claude, present) = (executable::find(account).await?, registered(account).await?);
    if present.as_deref() == bullpen {
        return Ok(false);
    }
    let remove = present.map(|_| vec!["mcp", "remove", "--scope=user", SERVER]);
    let add = bullpen.map(|bullpen| vec!["mcp", "add", "--scope=user", SERVER, "--", bullpen, "mcp"]);
    for arguments in remove.into_iter().chain(add) {
        let output = claude.run(&arguments).await?;
        if !output.status.success() {
            let reason = bullpen_core::one_line(&String::from_utf8_lossy(&output.stderr));
            return Err(Error::Failed(format!("`claude mcp {}` failed: {reason}", arguments[1])));
        }
    }
    Ok(true)
}
