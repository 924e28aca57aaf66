//! The file `accounts`, which names each folder of Claude Code's that has been set up.
//!
//! It has one folder to a line, and the first is the default account. The command line adds to it, and the daemon
//! reads it when it starts.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::Paths;

pub const ACCOUNT_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// How the file names the account that has no variable.
const USUAL: &str = "~/.claude";

/// The value of [`ACCOUNT_VARIABLE`]. Claude Code keeps its login elsewhere when the variable is not set, so
/// `None` is not the same as the path of `~/.claude`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Account(pub Option<PathBuf>);

impl Account {
    /// The one that a `claude` would use here.
    pub fn from_env() -> Self {
        Self(env::var_os(ACCOUNT_VARIABLE).and_then(|folder| std::path::absolute(folder).ok()))
    }

    /// The folder of the one that `claude` would use in this shell. With no variable, that counts only if there
    /// is a choice among those that are `observed`.
    pub fn of_shell(observed: &[String]) -> Option<PathBuf> {
        let own = Self::from_env();
        let is_a_choice = observed.len() > 1 && observed.iter().any(|folder| own.has_folder(folder.as_ref()));
        own.folder().filter(|_| own.0.is_some() || is_a_choice)
    }

    fn from_line(line: &str) -> Option<Self> {
        let path: PathBuf = Path::new(line).components().collect();
        match path.strip_prefix("~") {
            _ if path == Path::new(USUAL) => Some(Self(None)),
            Ok(rest) => Some(Self(Some(env::home_dir()?.join(rest)))),
            Err(_) => path.is_absolute().then_some(Self(Some(path))),
        }
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.0.clone().or_else(|| Some(env::home_dir()?.join(".claude")))
    }

    pub fn has_folder(&self, other: &Path) -> bool {
        self.folder().is_some_and(|own| is_same_folder(&own, other))
    }

    pub fn is(&self, other: &Self) -> bool {
        other.folder().is_some_and(|folder| self.has_folder(&folder))
    }
}

/// A folder may have several spellings.
pub fn is_same_folder(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|real| other.canonicalize().is_ok_and(|other| real == other))
}

pub fn listed(paths: &Paths) -> io::Result<Vec<Account>> {
    let file = paths.accounts();
    let fault = |reason: String| io::Error::other(format!("{}: {reason}", file.display()));
    let text = match fs::read_to_string(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        text => text.map_err(|error| fault(error.to_string()))?,
    };
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    let read = |(number, line): (u32, &str)| {
        Account::from_line(line)
            .ok_or_else(|| fault(format!("line {number} is not a path that starts with / or ~/")))
    };
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(read).collect()
}

/// Adds those that are not listed yet, and leaves the rest of the file as it is.
pub fn add(paths: &Paths, accounts: &[Account]) -> io::Result<()> {
    for account in accounts {
        if listed(paths)?.iter().all(|known| !known.is(account)) {
            let line = account.0.as_deref().unwrap_or(USUAL.as_ref()).display();
            let before = fs::read_to_string(paths.accounts()).unwrap_or_default();
            fs::create_dir_all(&paths.config)?;
            fs::write(paths.accounts(), format!("{}\n{line}\n", before.trim_end()).trim_start())?;
        }
    }
    Ok(())
}
