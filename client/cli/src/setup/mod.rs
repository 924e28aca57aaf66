//! `bullpen setup` and `uninstall`, and the commands for each of their parts.

mod account;
mod desktop;
mod files;
mod launchd;
pub mod service;
mod systemd;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::{Ability, Error, Paths, Program, SetupOutcome, SetupPart, has_display};

use self::service::Manager;
use crate::arguments::{Setup, StatusLine};
use crate::host::{Patient, start};
use crate::output::{describe, print, printable, short_path};
use crate::{daemon, json};

/// Prints what each step has changed. One that fails does not hold up the others.
#[derive(Default)]
struct Report {
    /// It prints a list of [`SetupOutcome`]s at the end, and nothing before.
    as_json: bool,
    outcomes: Vec<SetupOutcome>,
}

impl Report {
    fn add(&mut self, part: &str, changes: Result<Vec<String>>) -> Result<()> {
        let part = part.to_owned();
        self.push(match changes {
            Ok(changes) => SetupOutcome { part, changes, ..SetupOutcome::default() },
            Err(error) => SetupOutcome { part, error: describe(&error), ..SetupOutcome::default() },
        })
    }

    fn push(&mut self, outcome: SetupOutcome) -> Result<()> {
        let skipped = (!outcome.skipped.is_empty()).then_some(&outcome.skipped);
        outcome
            .changes
            .iter()
            .chain(skipped)
            .filter(|_| !self.as_json)
            .try_for_each(|line| print(printable(line)))?;
        self.outcomes.push(outcome);
        Ok(())
    }

    fn finish(self, unchanged: &str) -> Result<()> {
        if self.as_json {
            json::print(&serde_json::to_value(&self.outcomes)?)?;
        }
        let failed = self.outcomes.iter().filter(|outcome| !outcome.error.is_empty());
        let failures = Vec::from_iter(failed.map(|outcome| format!("{}: {}", outcome.part, outcome.error)));
        ensure!(failures.is_empty(), "{}", failures.join(". "));
        let has_changes = self.outcomes.iter().any(|outcome| !outcome.changes.is_empty());
        if has_changes || self.as_json { Ok(()) } else { Ok(print(unchanged)?) }
    }
}

pub async fn everything(opens: bool, as_json: bool) -> Result<()> {
    let (paths, mut report) = (Paths::from_env()?, Report { as_json, ..Report::default() });
    let [service, hooks, server, entry] = SetupOutcome::PARTS;
    account::enlist(&paths).await?;
    // Either way a daemon of this version runs next, with this environment.
    match Manager::find(&paths).await {
        Ok(manager) => report.add(service, manager.install(&paths).await)?,
        Err(reason) => {
            let skipped = format!("No service: {reason}.");
            report.push(SetupOutcome { part: service.to_owned(), skipped, ..SetupOutcome::default() })?;
            daemon::make_way(&paths).await?;
        }
    }
    let programs = start().await?.programs().await?;
    // Somebody who has no program yet is set up for the first.
    if programs.iter().position(|program| program.installed).is_none_or(|first| first == 0) {
        let account = account::observed(Setup::Install).await?;
        report.add(hooks, change_hooks(&account, Setup::Install).await)?;
        report.add(server, change_server(&account, Setup::Install).await)?;
    }
    change_other_programs(&programs, Setup::Install, &mut report).await?;
    report.add(entry, desktop::install(&paths))?;
    report.finish("Everything is up to date.")?;
    if opens && !as_json && has_display() && desktop::has_window() {
        daemon::open(&[], "").await?;
    }
    Ok(())
}

pub async fn uninstall(force: bool) -> Result<()> {
    let (paths, mut report) = (Paths::from_env()?, Report::default());
    account::observed(Setup::Uninstall).await?;
    let client = start().await?;
    for account in client.status().await?.accounts {
        report.add("the hooks", change_hooks(&account, Setup::Uninstall).await)?;
        report.add("the MCP server", change_server(&account, Setup::Uninstall).await)?;
        report.add("the status line", change_status_line(&account, &[]).await)?;
    }
    change_other_programs(&client.programs().await?, Setup::Uninstall, &mut report).await?;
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
    report.add("the service", Manager::native().uninstall(&paths).await)?;
    report.finish("Nothing was installed.")?;
    let [config, state] = [&paths.config, &paths.state].map(|folder| short_path(&folder.to_string_lossy()));
    Ok(print(printable(&format!("Your settings stay in {config}, and your data in {state}.")))?)
}

pub async fn hooks(action: Setup) -> Result<()> {
    let unchanged =
        if action == Setup::Install { "The hooks are up to date." } else { "The hooks are not installed." };
    tell(change_hooks(&account::observed(action).await?, action).await?, unchanged)
}

pub async fn channel(action: Setup) -> Result<()> {
    let state = if action == Setup::Install { "up to date" } else { "not installed" };
    tell(
        change_server(&account::observed(action).await?, action).await?,
        &format!("The MCP server bullpen is {state}."),
    )
}

pub async fn status_line(StatusLine { action, hide, .. }: StatusLine) -> Result<()> {
    let account = account::observed(action.unwrap_or(Setup::Install)).await?;
    if action == Some(Setup::Uninstall) {
        return tell(change_status_line(&account, &[]).await?, "The status line is not Bullpen's.");
    }
    let hidden = (!hide.is_empty()).then(|| format!("--hide={}", hide.join(",")));
    let words = Vec::from_iter([own_path()?, "statusline".to_owned()].into_iter().chain(hidden));
    tell(change_status_line(&account, &words).await?, "The status line is up to date.")
}

async fn change_status_line(account: &str, words: &[String]) -> Result<Vec<String>> {
    let (file, changed) = set_up(account, SetupPart::StatusLine, words).await?;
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

async fn change_hooks(account: &str, action: Setup) -> Result<Vec<String>> {
    let (folder, changed) = set_up(account, SetupPart::Hooks, &words_for(action)?).await?;
    let folder = short_path(&folder);
    Ok(Vec::from_iter(changed.then(|| match action {
        Setup::Install => {
            format!("Installed the hooks and skills in {folder}. Sessions started from now on use them.")
        }
        Setup::Uninstall => format!("Removed the hooks and skills from {folder}."),
    })))
}

async fn change_server(account: &str, action: Setup) -> Result<Vec<String>> {
    let (_, changed) = set_up(account, SetupPart::Channel, &words_for(action)?).await?;
    let lines: &[&str] = match action {
        Setup::Install if changed => &[
            "Added the MCP server bullpen. Optional: it is also a channel in sessions that you start with",
            "  claude --dangerously-load-development-channels server:bullpen",
        ],
        Setup::Uninstall if changed => &["Removed the MCP server bullpen."],
        _ => &[],
    };
    Ok(lines.iter().map(|line| (*line).to_owned()).collect())
}

/// Those that are set up once, and not for each account.
async fn change_other_programs(programs: &[Program], action: Setup, report: &mut Report) -> Result<()> {
    for program in programs.iter().filter(|program| !program.can(Ability::Accounts)) {
        for part in program.parts.iter().map(|part| SetupPart::from_name(part)) {
            let what = format!(
                "the {} for {}",
                if part == SetupPart::Tools { "MCP server" } else { part.as_str() },
                program.title
            );
            let told = |(file, changed): (String, bool)| {
                Vec::from_iter(changed.then(|| match action {
                    Setup::Install => format!(
                        "Installed {what} in {}. Sessions started from now on use it.",
                        short_path(&file)
                    ),
                    Setup::Uninstall => format!("Removed {what}."),
                }))
            };
            report.add(&what, set_up(&program.name, part, &words_for(action)?).await.map(told))?;
        }
    }
    Ok(())
}

/// A part may have to run Claude Code, which takes its time.
async fn set_up(account: &str, part: SetupPart, words: &[String]) -> Result<(String, bool)> {
    Ok(Patient::default().client().await?.set_up(account, part.as_str(), words).await?)
}

fn words_for(action: Setup) -> Result<Vec<String>> {
    Ok(if action == Setup::Install { vec![own_path()?] } else { Vec::new() })
}

fn own_path() -> Result<String> {
    std::env::current_exe()?
        .into_os_string()
        .into_string()
        .ok()
        .context("the path of this program is not UTF-8")
}
