//! The environment of all that the daemon runs for the user: what a new terminal of theirs would have.
//!
//! The daemon may have been started by a git hook, a cron job or an agent, so its own environment says
//! nothing about the user. The layers are, from the bottom: the system's files, the service manager, the
//! user's shell start-up, the file `environment`, and the login that came with a message.

pub mod file;
mod inherited;
mod limits;
mod manager;
mod shell;

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use bullpen_dbus::{Error, Paths, Supervisor, TERMINAL_VARIABLE, login, sibling_program};

pub use self::inherited::shed;
pub use self::limits::{Limits, lowered_limits};
pub use self::shell::{REPORT_OPTION, print_report};
use crate::supervisor::{self, OWN_VARIABLES};

pub type Variables = BTreeMap<OsString, OsString>;

/// These say who the user is and where the daemon is, so the daemon's own values are the user's too.
const IDENTITY: [&str; 6] =
    ["USER", "LOGNAME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "DBUS_SESSION_BUS_ADDRESS"];
/// With other values than the daemon's, an agent would be out of the daemon's sight.
const PINNED: [&str; 3] = ["HOME", "CLAUDE_CONFIG_DIR", "BULLPEN_HOME"];
const DEFAULTS: [(&str, &str); 3] =
    [("PATH", "/usr/local/bin:/usr/bin:/bin"), ("LANG", "C.UTF-8"), ("TERM", "xterm-256color")];

static START: OnceLock<Start> = OnceLock::new();

/// What is noted before the daemon changes its own environment.
struct Start {
    variables: Variables,
    file: PathBuf,
}

type IsMarker = Box<dyn Fn(&OsStr) -> bool + Send + Sync>;

static MARKERS: OnceLock<IsMarker> = OnceLock::new();

pub struct Environment {
    pub variables: Variables,
    /// `None` if the shell has not told its own, and the daemon's hold.
    pub limits: Option<Limits>,
    /// Where the variables came from, in words.
    pub sources: Vec<String>,
    /// Why the shell's start-up is missing from them, in whole or in part.
    pub shell_fault: Option<String>,
    shell_login: Login,
}

/// A key with its endpoint, or nothing.
#[derive(Clone, Default, PartialEq)]
pub struct Login(Variables);

/// Drops what the daemon has inherited and could pass on, and loads the file `environment`.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn start(paths: &Paths) {
    START.get_or_init(|| Start { variables: env::vars_os().collect(), file: paths.environment() });
    // SAFETY: the caller promises that nothing else reads the environment.
    unsafe {
        inherited::forget_repository();
        file::load(&paths.environment());
    }
}

/// It runs the user's shell, unless that was done a short while ago and nothing has changed since.
pub async fn of_user() -> Environment {
    let start = START.get().expect("the daemon notes its environment before it runs anything");
    let own = |names: &[&str]| {
        let mut chosen = start.variables.clone();
        chosen.retain(|name, _| names.iter().any(|wanted| name == wanted));
        chosen
    };
    let mut variables = to_variables(DEFAULTS);
    variables.extend(to_variables(file::read_system()));
    variables.extend(own(&IDENTITY));
    let mut sources = Vec::new();
    if let Some(managed) = from_manager(start).await {
        variables.extend(managed);
        sources.push("the service manager".to_owned());
    }
    variables.retain(|name, _| !PINNED.iter().any(|pinned| name == pinned));
    variables.extend(own(&PINNED));

    let from_file = to_variables(file::read(&start.file).unwrap_or_default());
    let named_shell =
        [&from_file, &variables, &start.variables].into_iter().find_map(|layer| value(layer, "SHELL"));
    let shell = shell::choose(named_shell);
    variables.insert("SHELL".into(), shell.clone().into());
    let outcome = shell::start_up(&shell, &variables).await;
    let mut limits = None;
    if let Some(report) = outcome.report {
        variables = report.variables.into_iter().collect();
        limits = Some(report.limits);
        let part = if outcome.fault.is_some() { "login start-up" } else { "start-up" };
        sources.push(format!("the {part} of {}", shell.display()));
    }
    let shell_login = Login::among(&variables);

    if !from_file.is_empty() {
        sources.push(start.file.display().to_string());
    }
    // The endpoint of a key that is replaced must not get the new key.
    if Login::among(&from_file).has_key() && shell_login.has_key() {
        variables.retain(|name, _| !login::includes(name));
    }
    variables.extend(from_file);
    let is_dropped = |name: &OsStr| {
        is_marker(name)
            || PINNED.iter().chain(&OWN_VARIABLES).chain(&[TERMINAL_VARIABLE]).any(|one| name == *one)
    };
    variables.retain(|name, _| !is_dropped(name));
    variables.extend(PINNED.iter().filter_map(|name| Some((name.into(), env::var_os(name)?))));
    add_bullpen_to_path(&mut variables);
    Environment { variables, limits, sources, shell_fault: outcome.fault, shell_login }
}

/// Tells which variables a coding agent sets for its own children. A program that inherits one takes itself for a
/// part of that session, so none is passed on.
pub fn set_markers(is_marker: IsMarker) {
    MARKERS.get_or_init(|| is_marker);
}

pub fn is_marker(name: &OsStr) -> bool {
    MARKERS.get().is_some_and(|is_marker| is_marker(name))
}

/// `None` removes the variable.
pub fn assign(variables: &mut Variables, name: &str, value: Option<&Path>) {
    variables.remove(OsStr::new(name));
    variables.extend(value.map(|value| (name.into(), value.into())));
}

pub fn check_file() -> Result<(), Error> {
    START.get().map_or(Ok(()), |start| file::read(&start.file).map(drop).map_err(Error::Failed))
}

/// For a Claude Code that starts with the variables of the user's present shell. It gets what an agent
/// would get from the file `environment`, where that shell has no value, or no login, of its own.
pub async fn fill_from_file(variables: &mut Variables) {
    let file = START.get().and_then(|start| file::read(&start.file).ok());
    let mut from_file = to_variables(file.unwrap_or_default());
    // An endpoint that was set only in this shell must not get the file's key.
    let own = Login::among(variables);
    if own.has_key() || (own != Login::default() && own != of_user().await.shell_login) {
        from_file.retain(|name, _| !login::includes(name));
    }
    // The file's key keeps the file's endpoint.
    from_file.retain(|name, _| login::includes(name) || !variables.contains_key(name));
    variables.extend(from_file);
}

/// launchd and systemd's system manager tell their variables only by giving them to the daemon.
async fn from_manager(start: &Start) -> Option<Variables> {
    match supervisor::present() {
        Some(Supervisor::Launchd | Supervisor::SystemdSystem) => Some(start.variables.clone()),
        _ => manager::variables().await,
    }
}

/// The plugin's skills tell agents to run `bullpen`, which may be in a checkout.
fn add_bullpen_to_path(variables: &mut Variables) {
    let mut folders = Vec::from_iter(env::split_paths(value(variables, "PATH").unwrap_or_default()));
    let program = sibling_program("bullpen");
    let Some(own) = program.parent().filter(|own| own.is_absolute()) else { return };
    if !folders.iter().any(|folder| folder == own) {
        folders.push(own.to_owned());
        if let Ok(path) = env::join_paths(folders) {
            variables.insert("PATH".into(), path);
        }
    }
}

impl Environment {
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(&self.variables);
        command
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        value(&self.variables, name)
    }

    /// A sender whose login is just that of the user's shell asks for nothing special, so the file still wins.
    pub fn with_login(mut self, sender: &Login) -> Self {
        if sender.has_key() && *sender != self.shell_login {
            self.variables.retain(|name, _| !login::includes(name));
            self.variables.extend(sender.0.clone());
        }
        self
    }
}

impl Login {
    /// Takes `NAME=VALUE` pairs.
    pub fn new(pairs: &[String]) -> Result<Self, Error> {
        let split = |pair: &String| match pair.split_once('=') {
            Some((name, value)) if login::includes(name.as_ref()) => Ok((name.into(), value.into())),
            _ => Err(Error::InvalidArgument(
                "the option \"login\" takes only Claude Code's login variables, each as NAME=VALUE"
                    .to_owned(),
            )),
        };
        pairs.iter().map(split).collect::<Result<_, _>>().map(Self)
    }

    fn among(variables: &Variables) -> Self {
        let mut own = variables.clone();
        own.retain(|name, _| login::includes(name));
        Self(own)
    }

    fn has_key(&self) -> bool {
        login::KEYS.iter().any(|name| value(&self.0, name).is_some())
    }
}

/// An empty value is none.
fn value<'a>(variables: &'a Variables, name: &str) -> Option<&'a OsStr> {
    variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
}

fn to_variables<T: Into<OsString>>(pairs: impl IntoIterator<Item = (T, T)>) -> Variables {
    pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}
