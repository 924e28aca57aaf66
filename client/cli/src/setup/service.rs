//! `bullpen service`: the daemon under systemd or launchd.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use bullpen_dbus::{PROGRAM_HOMES, Paths, TERMINAL_VARIABLE, is_daemon_running, open_socket, user_units};

use super::{files, launchd, systemd, tell};
use crate::arguments::Service;
use crate::daemon;
use crate::host::start;
use crate::output::{print, printable};

const REMEMBERED_PATHS: [&str; 6] = [
    PROGRAM_HOMES[0],
    PROGRAM_HOMES[1],
    PROGRAM_HOMES[2],
    "BULLPEN_HOME",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
];
/// They are about one command, and not about the daemon.
const PASSING: [&str; 2] = ["BULLPEN_HOST", TERMINAL_VARIABLE];
const SECRET_WORDS: [&str; 6] = ["TOKEN", "SECRET", "PASS", "KEY", "CRED", "AUTH"];

pub type Variables = BTreeMap<String, String>;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Manager {
    Systemd,
    Launchd,
}

pub async fn run(action: Service) -> Result<()> {
    let paths = Paths::from_env()?;
    match action {
        Service::Install => {
            let manager = Manager::find(&paths).await.map_err(|reason| anyhow!(reason))?;
            tell(manager.install(&paths).await?, "The service is up to date.")
        }
        Service::Uninstall => {
            let was_running = is_daemon_running(&paths);
            tell(Manager::native().uninstall(&paths).await?, "The service is not installed.")?;
            // Its agents still need a daemon.
            if was_running { start().await.map(drop) } else { Ok(()) }
        }
        Service::Show { manager } => {
            for (path, text) in manager.unwrap_or(Manager::native()).files(&paths)? {
                eprintln!("{}:", printable(&path.to_string_lossy()));
                print(text)?;
            }
            Ok(())
        }
    }
}

impl Manager {
    pub fn native() -> Self {
        if cfg!(target_os = "macos") { Self::Launchd } else { Self::Systemd }
    }

    /// The one that can run a service for this user, or why none is needed or there.
    pub async fn find(paths: &Paths) -> Result<Self, &'static str> {
        if Self::native() == Self::Launchd {
            let lack = "launchd has no desktop login of this user's, so a command starts the daemon when it is needed";
            return launchd::has_domain().await.then_some(Self::Launchd).ok_or(lack);
        }
        let owner = async { open_socket(paths).await.ok()?.peer_cred().ok() }.await;
        if owner.is_some_and(|owner| owner.pid() == Some(1)) {
            return Err("the system's bullpend@ unit runs the daemon for this user");
        }
        match user_units::systemctl(&["show", "--property=Version"]).await {
            Ok(_) => Ok(Self::Systemd),
            Err(_) => {
                Err("no systemd user manager answers here, so a command starts the daemon when it is needed")
            }
        }
    }

    fn files(self, paths: &Paths) -> Result<Vec<(PathBuf, String)>> {
        let program = files::program("bullpend")?;
        match self {
            Self::Systemd => systemd::units(paths, &program, &remembered()),
            Self::Launchd => Ok(vec![(launchd::place()?, launchd::plist(paths, &program, &remembered())?)]),
        }
    }

    /// Ends with a new daemon, which has the agents of the last.
    pub async fn install(self, paths: &Paths) -> Result<Vec<String>> {
        let mut changes = files::write(&self.files(paths)?)?;
        match self {
            Self::Systemd => changes.extend(systemd::activate(paths).await?),
            Self::Launchd => launchd::activate(paths).await?,
        }
        let is_left_out =
            |(name, value): &(String, String)| name.starts_with("BULLPEN_") && is_secret(name, value);
        let given = std::fs::read_to_string(paths.environment()).unwrap_or_default();
        for (name, _) in variables().filter(is_left_out).filter(|(name, _)| !given.contains(name)) {
            let file = paths.environment();
            eprintln!(
                "warning: the service is not given {name}; put it in {}, with mode 600, and run `bullpen restart`",
                file.display()
            );
        }
        Ok(changes)
    }

    pub async fn uninstall(self, paths: &Paths) -> Result<Vec<String>> {
        match self {
            Self::Systemd if user_units::are_installed(paths) => {
                daemon::make_way(paths).await?;
                systemd::uninstall().await
            }
            Self::Systemd => Ok(Vec::new()),
            Self::Launchd => launchd::uninstall().await,
        }
    }
}

fn variables() -> impl Iterator<Item = (String, String)> {
    env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

/// The service has another working folder, so nothing relative is kept.
fn remembered() -> Variables {
    let whole = |path: &str| Some(std::path::absolute(path).ok()?.to_str()?.to_owned());
    let keep = |(name, value): (String, String)| {
        let value = match name.as_str() {
            "PATH" => Vec::from_iter(value.split(':').filter(|folder| folder.starts_with('/'))).join(":"),
            name if name.starts_with("XDG_") && !value.starts_with('/') => return None,
            name if REMEMBERED_PATHS.contains(&name) || name == "BULLPEN_CLAUDE" && value.contains('/') => {
                whole(&value)?
            }
            name if name.starts_with("BULLPEN_") && !PASSING.contains(&name) && !is_secret(name, &value) => {
                value
            }
            _ => return None,
        };
        Some((name, value))
    };
    variables().filter_map(keep).collect()
}

/// By its name, or as a URL with a login in it.
fn is_secret(name: &str, value: &str) -> bool {
    SECRET_WORDS.iter().any(|word| name.contains(word))
        || value.split_once("://").is_some_and(|(_, rest)| rest.contains('@'))
}
