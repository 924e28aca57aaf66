//! `bullpen setup` and `uninstall`, and the commands for each of their parts.

mod desktop;
mod files;
mod launchd;
pub mod service;
mod systemd;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::{Client, Error, Paths, has_display};

use self::service::Manager;
use crate::arguments::{Setup, StatusLine};
use crate::daemon;
use crate::host::{Patient, start};
use crate::output::{describe, print, printable, short_path};

/// Prints what each step has changed. One that fails does not hold up the others.
#[derive(Default)]
struct Report {
    has_changes: bool,
    failures: Vec<String>,
}

impl Report {
    fn add(&mut self, part: &str, changes: Result<Vec<String>>) -> Result<()> {
        match changes {
            Ok(changes) => {
                self.has_changes |= !changes.is_empty();
                changes.iter().try_for_each(|change| print(printable(change)))?;
            }
            Err(error) => self.failures.push(format!("{part}: {}", describe(&error))),
        }
        Ok(())
    }

    fn finish(self, unchanged: &str) -> Result<()> {
        ensure!(self.failures.is_empty(), "{}", self.failures.join(". "));
        if self.has_changes { Ok(()) } else { Ok(print(unchanged)?) }
    }
}

pub async fn everything(opens: bool) -> Result<()> {
    let (paths, mut report) = (Paths::from_env()?, Report::default());
    // Either way a daemon of this version runs next, with this environment.
    match Manager::find(&paths).await {
        Ok(manager) => report.add("the service", manager.install(&paths).await)?,
        Err(reason) => {
            print(format_args!("No service: {reason}."))?;
            daemon::make_way(&paths).await?;
        }
    }
    let client = start().await?;
    report.add("the hooks", change_hooks(&client, Setup::Install).await)?;
    report.add("the MCP server", change_server(Setup::Install).await)?;
    report.add("the desktop entry", desktop::install(&paths))?;
    report.finish("Everything is up to date.")?;
    if opens && has_display() && desktop::has_window() {
        daemon::open(&[], "").await?;
    }
    Ok(())
}

pub async fn uninstall(force: bool) -> Result<()> {
    let (paths, client, mut report) = (Paths::from_env()?, start().await?, Report::default());
    report.add("the hooks", change_hooks(&client, Setup::Uninstall).await)?;
    report.add("the MCP server", change_server(Setup::Uninstall).await)?;
    report.add("the status line", change_status_line(&client, &[]).await)?;
    report.add("the desktop entry", desktop::uninstall())?;
    let terminals = client.mirror().await?.snapshot().terminals.len();
    let is_busy = match daemon::stop_everything(&paths, force).await {
        Err(error) if matches!(error.downcast_ref(), Some(Error::Busy(_))) => true,
        outcome => outcome.map(|_| false)?,
    };
    if is_busy {
        daemon::make_way(&paths).await?;
        daemon::keep_stopped(&paths).await;
        print(format_args!(
            "Agents at work and terminals ({terminals}) are left running; `bullpen stop --force` ends them."
        ))?;
    } else if terminals > 0 {
        print(format_args!("Closed the terminals ({terminals})."))?;
    }
    let usual = std::env::home_dir().map(|home| home.join(".claude/skills/bullpen/.claude-plugin"));
    if usual.is_some_and(|plugin| plugin.exists()) {
        eprintln!(
            "warning: ~/.claude is set up too; run `bullpen uninstall` again, without CLAUDE_CONFIG_DIR"
        );
    }
    report.add("the service", Manager::native().uninstall(&paths).await)?;
    report.finish("Nothing was installed.")?;
    let [config, state] = [&paths.config, &paths.state].map(|folder| short_path(&folder.to_string_lossy()));
    Ok(print(printable(&format!("Your settings stay in {config}, and your data in {state}.")))?)
}

pub async fn hooks(client: &Client, action: Setup) -> Result<()> {
    let unchanged =
        if action == Setup::Install { "The hooks are up to date." } else { "The hooks are not installed." };
    tell(change_hooks(client, action).await?, unchanged)
}

pub async fn channel(action: Setup) -> Result<()> {
    let state = if action == Setup::Install { "up to date" } else { "not installed" };
    tell(change_server(action).await?, &format!("The MCP server bullpen is {state}."))
}

pub async fn status_line(client: &Client, StatusLine { action, hide, .. }: StatusLine) -> Result<()> {
    if action == Some(Setup::Uninstall) {
        return tell(change_status_line(client, &[]).await?, "The status line is not Bullpen's.");
    }
    let hidden = (!hide.is_empty()).then(|| format!("--hide={}", hide.join(",")));
    let words = Vec::from_iter([own_path()?, "statusline".to_owned()].into_iter().chain(hidden));
    tell(change_status_line(client, &words).await?, "The status line is up to date.")
}

async fn change_status_line(client: &Client, words: &[String]) -> Result<Vec<String>> {
    let (file, changed) = client.set_status_line(words).await?;
    let file = short_path(&file);
    Ok(Vec::from_iter(changed.then(|| match words {
        [] => format!("Restored the status line that {file} had."),
        _ => {
            format!("Set the status line in {file}. `bullpen statusline uninstall` restores what was there.")
        }
    })))
}

fn tell(changes: Vec<String>, unchanged: &str) -> Result<()> {
    let mut report = Report::default();
    report.add("", Ok(changes))?;
    report.finish(unchanged)
}

async fn change_hooks(client: &Client, action: Setup) -> Result<Vec<String>> {
    let (folder, changed) = match action {
        Setup::Install => client.install_hooks(&own_path()?).await?,
        Setup::Uninstall => client.uninstall_hooks().await?,
    };
    let folder = short_path(&folder);
    Ok(Vec::from_iter(changed.then(|| match action {
        Setup::Install => {
            format!("Installed the hooks and skills in {folder}. Sessions started from now on use them.")
        }
        Setup::Uninstall => format!("Removed the hooks and skills from {folder}."),
    })))
}

async fn change_server(action: Setup) -> Result<Vec<String>> {
    let client = Patient::default().client().await?;
    let lines: &[&str] = match action {
        Setup::Install if client.install_channel(&own_path()?).await? => &[
            "Added the MCP server bullpen. Optional: it is also a channel in sessions that you start with",
            "  claude --dangerously-load-development-channels server:bullpen",
        ],
        Setup::Uninstall if client.uninstall_channel().await? => &["Removed the MCP server bullpen."],
        _ => &[],
    };
    Ok(lines.iter().map(|line| (*line).to_owned()).collect())
}

fn own_path() -> Result<String> {
    std::env::current_exe()?
        .into_os_string()
        .into_string()
        .ok()
        .context("the path of this program is not UTF-8")
}
