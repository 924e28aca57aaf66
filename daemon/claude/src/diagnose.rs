//! Claude Code's lines of `bullpen doctor`.

use std::path::Path;
use std::time::Duration;

use bullpen_agent::{Executable, HookTrial};
use bullpen_base::task::failed;
use bullpen_dbus::{Check, Error};
use tokio::time::timeout;

use crate::config::ConfigDir;
use crate::probe::{self, Hindrance};
use crate::{executable, launch, mcp_server, plugin};

/// Claude Code waits for its hooks, so by its exit they have as good as arrived.
const HOOK_LAG: Duration = Duration::from_secs(2);

pub async fn checks(claude: &ConfigDir, trial: HookTrial<'_>) -> Vec<Check> {
    let (mut checks, hooks, server) = tokio::join!(program(claude), hooks(claude, trial), mcp_server(claude));
    checks.extend([hooks, server]);
    checks
}

/// Runs Claude Code itself with no prompt, and waits for its first hook to arrive. Only that shows what a
/// company's policy lets it load.
async fn hooks(claude: &ConfigDir, trial: HookTrial<'_>) -> Check {
    const FIX: &str = "run `bullpen setup`";
    if !plugin::is_installed(&claude.plugin()) {
        return Check::failed("hooks", "they are not installed", FIX);
    }
    let settings = claude.settings();
    if let Some(hindrance) = plugin::hindrance(&settings) {
        return Check::failed("hooks", format!("{}: {hindrance}", settings.display()), "edit that file");
    }
    let printed = match run_probe(claude, trial.folder, trial.session).await {
        Ok(printed) => printed,
        Err(error) => {
            return Check::failed("hooks", "Claude Code cannot be run to try them", error.message());
        }
    };
    if timeout(HOOK_LAG, trial.arrival).await.is_ok() {
        return Check::ok("hooks", "Claude Code loads them, and one has arrived");
    }
    const EFFECT: &str = "so the prompts of terminals do not reach the inbox";
    match probe::hindrance(&printed) {
        Some(Hindrance { words, is_policy: true }) => Check::failed(
            "hooks",
            format!("your organisation's managed setting {words}, {EFFECT}"),
            "ask your administrator to allow Bullpen's plugin; agents' own chats work without it",
        ),
        Some(Hindrance { words, .. }) => {
            Check::failed("hooks", format!("the setting {words}, {EFFECT}"), "change that setting")
        }
        None => Check::failed("hooks", "Claude Code's hook did not arrive; `bullpen` may have moved", FIX),
    }
}

/// Returns what Claude Code has printed.
async fn run_probe(claude: &ConfigDir, above: &Path, session: &str) -> Result<String, Error> {
    let folder = above.join(probe::FOLDER);
    std::fs::create_dir_all(&folder).map_err(failed)?;
    let arguments = probe::arguments(session);
    let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
    let program = executable::find(claude).await?;
    let output =
        program.run_in(&folder.to_string_lossy(), &arguments, &probe::input(), Executable::PATIENCE).await?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

async fn program(claude: &ConfigDir) -> Vec<Check> {
    let program = match executable::find(claude).await {
        Ok(program) => program,
        Err(error) => return vec![Check::of_error("claude", &error)],
    };
    let (version, login) =
        tokio::join!(executable::checked_version(&program), executable::check_login(&program, "/"));
    vec![
        Check::ok("claude", program.path.display().to_string()),
        version.map_or_else(|error| Check::of_error("claude version", &error), tested_or_not),
        login.map_or_else(
            |error| Check::of_error("claude login", &error),
            |()| Check::ok("claude login", "logged in"),
        ),
    ]
}

fn tested_or_not(version: String) -> Check {
    let Some(newest) = launch::untested_beyond(&version) else { return Check::ok("claude version", version) };
    let detail = format!("{version} is newer than {newest}, the last that this Bullpen was tested with");
    Check::failed("claude version", detail, "if states look wrong, see `bullpen status` and upgrade Bullpen")
        .into_note()
}

async fn mcp_server(claude: &ConfigDir) -> Check {
    const FIX: &str = "run `bullpen setup`";
    match mcp_server::registered(claude).await {
        Ok(Some(program)) if Path::new(&program).is_file() => Check::ok("mcp", format!("{program} mcp")),
        Ok(Some(program)) => Check::failed("mcp", format!("the server's program, {program}, is gone"), FIX),
        Ok(None) => Check::failed("mcp", "the server is not registered", FIX),
        Err(error) => Check::of_error("mcp", &error),
    }
}
