//! The account that a set-up command is for, which is the one that `claude` would use in this shell.

use std::path::Path;

use anyhow::{Context, Result};
use bullpen_dbus::accounts::{self, Account};
use bullpen_dbus::{Client, Host, Paths, Start, access};

use crate::arguments::Setup;
use crate::daemon;
use crate::host::start;

/// Has the daemon observe the account, and returns its folder. The daemon takes on a new account only as it starts.
pub async fn observed(action: Setup) -> Result<String> {
    let (paths, own) = (Paths::from_env()?, Account::from_env());
    let folder = own.folder().context("there is no home folder: set HOME or CLAUDE_CONFIG_DIR")?;
    let is_observed =
        start().await?.status().await?.accounts.iter().any(|known| own.has_folder(known.as_ref()));
    if action == Setup::Install || !is_observed {
        enlist(&paths).await?;
    }
    if !is_observed {
        daemon::make_way(&paths).await?;
    }
    Ok(folder.display().to_string())
}

/// Lists this shell's account after those that are set up already, so that the default account stays what it is.
pub async fn enlist(paths: &Paths) -> Result<()> {
    let usual = Account(None);
    let running =
        async { Client(Host::Here(paths.clone()).connect(Start::Never).await.ok()?).status().await.ok() };
    let default =
        running.await.map(|status| status.claude_dir).filter(|folder| !usual.has_folder(folder.as_ref()));
    let mut all =
        Vec::from_iter(default.map(|folder| Account(Some(folder.into()))).into_iter().chain([usual.clone()]));
    all.retain(|account| account.folder().is_some_and(|folder| has_plugin(&folder)));
    all.push(Account::from_env());
    // Most users have only the usual account, and need no list.
    if all.iter().all(|account| *account == usual) && !paths.accounts().exists() {
        return Ok(());
    }
    access::check_is_user()?;
    std::fs::create_dir_all(Account::from_env().folder().unwrap_or_default())?;
    Ok(accounts::add(paths, &all)?)
}

fn has_plugin(account: &Path) -> bool {
    account.join("skills/bullpen/.claude-plugin").exists()
}
