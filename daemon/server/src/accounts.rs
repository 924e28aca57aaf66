//! Which of the user's accounts the daemon observes, and which of those is the default.

use bullpen_base::environment;
use bullpen_dbus::Paths;
use bullpen_dbus::accounts::{self, ACCOUNT_VARIABLE, Account};

/// The default comes first, and there is always one. The file `environment` has been loaded.
///
/// The daemon's own variable is that of whichever `bullpen setup` ran last, so it is the default only if the user
/// has written it down, or no account is listed.
pub fn choose(paths: &Paths) -> Vec<Account> {
    let mut chosen =
        accounts::listed(paths).inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
    chosen.retain(|account| account.folder().is_some_and(|folder| folder.is_dir()));
    let in_file = environment::file::read(&paths.environment()).unwrap_or_default();
    let is_written = in_file.iter().any(|(name, _)| name == ACCOUNT_VARIABLE);
    chosen.insert(if is_written { 0 } else { chosen.len() }, Account::from_env());

    let mut distinct: Vec<Account> = Vec::new();
    for account in chosen {
        if distinct.iter().all(|known| !known.is(&account)) {
            distinct.push(account);
        }
    }
    distinct
}

/// All that the daemon starts gets this account, unless it is given another.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn make_default(account: &Account) {
    // SAFETY: the caller promises that nothing else reads the environment.
    unsafe {
        match &account.0 {
            Some(folder) => std::env::set_var(ACCOUNT_VARIABLE, folder),
            None => std::env::remove_var(ACCOUNT_VARIABLE),
        }
    }
}
