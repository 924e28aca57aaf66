//! Where Bullpen keeps its files. The daemon and every client ask here, so they agree.

use std::env;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

/// D-Bus, peer to peer.
pub const BUS_SOCKET: &str = "bus.sock";
/// HTTP, for hooks.
pub const HTTP_SOCKET: &str = "http.sock";
/// The folder for sockets inside the state folder, for when there is no other place.
const OWN_RUNTIME: &str = "run";
/// `bullpend@USER.socket` listens in a folder here, which only root can make.
const SYSTEM_RUNTIME: &str = "/run/bullpen";
/// Past this size the log is set aside at the next start, so that two files are the most kept.
const LOG_LIMIT_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("there is no home folder: set HOME or BULLPEN_HOME")]
pub struct NoHome;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paths {
    /// `BULLPEN_HOME`, made absolute.
    pub home: Option<PathBuf>,
    /// Holds `agents.yaml` and `config.yaml`.
    pub config: PathBuf,
    pub state: PathBuf,
    /// Where a daemon with this environment binds its sockets.
    pub runtime: PathBuf,
}

impl Paths {
    pub fn from_env() -> Result<Self, NoHome> {
        if let Some(home) = env::var_os("BULLPEN_HOME").and_then(|home| without_steps_up(home.as_ref()).ok())
        {
            return Ok(Self {
                config: home.clone(),
                state: home.clone(),
                runtime: home.join(OWN_RUNTIME),
                home: Some(home),
            });
        }
        let (config, state) =
            (config_home()?.join("bullpen"), xdg_home("XDG_STATE_HOME", ".local/state")?.join("bullpen"));
        let runtime =
            xdg_folder("XDG_RUNTIME_DIR").map_or_else(|| state.join(OWN_RUNTIME), |dir| dir.join("bullpen"));
        Ok(Self { home: None, config, state, runtime })
    }

    /// A link that the daemon points at its runtime folder. A service, a login shell and ssh may
    /// each have another `XDG_RUNTIME_DIR`, or none, but they share the state folder.
    pub fn runtime_link(&self) -> PathBuf {
        self.state.join("sockets")
    }

    /// The places to try for one of the daemon's sockets, in order.
    pub fn socket_candidates(&self, socket: &str) -> impl Iterator<Item = PathBuf> {
        let user = env::var_os("USER").filter(|_| self.home.is_none());
        let system = user.map(|user| Path::new(SYSTEM_RUNTIME).join(user));
        [self.runtime.clone(), self.runtime_link()]
            .into_iter()
            .chain(system)
            .map(move |folder| folder.join(socket))
    }

    /// It is there from `bullpen stop` until the next daemon starts. Meanwhile only the user's own
    /// commands touch the sockets, since a supervisor would start the daemon for any caller.
    pub fn stop_mark(&self) -> PathBuf {
        self.state.join("stopped")
    }

    /// A hook that got no reply in time leaves this, so that the next hooks do not wait. The daemon removes it.
    pub fn hung_mark(&self) -> PathBuf {
        self.state.join("hung")
    }

    /// Variables for the daemon and its agents, such as an API key.
    pub fn environment(&self) -> PathBuf {
        self.config.join("environment")
    }

    pub fn accounts(&self) -> PathBuf {
        self.config.join("accounts")
    }

    /// The running daemon holds an exclusive `flock` on this file, and writes its pid there.
    pub fn lock(&self) -> PathBuf {
        self.state.join("lock")
    }

    /// A client holds this while it starts the daemon, so that clients which race start only one.
    pub fn start_lock(&self) -> PathBuf {
        self.state.join("start.lock")
    }

    pub fn log(&self) -> PathBuf {
        self.state.join("bullpend.log")
    }

    /// One that is full is set aside first.
    pub fn open_log(&self) -> io::Result<File> {
        let log = self.log();
        if fs::metadata(&log).is_ok_and(|file| file.len() > LOG_LIMIT_BYTES) {
            fs::rename(&log, log.with_extension("log.old"))?;
        }
        File::options().create(true).append(true).open(log)
    }

    pub fn token(&self) -> PathBuf {
        self.state.join("token")
    }

    /// The database of all that the user has made, and of the history.
    pub fn user_data(&self) -> PathBuf {
        self.state.join("user.db")
    }

    /// Holds a folder for each child of the daemon.
    pub fn keepers(&self) -> PathBuf {
        self.state.join("keepers")
    }

    /// Holds a folder for each terminal, the closed ones too.
    pub fn terminals(&self) -> PathBuf {
        self.state.join("terminals")
    }

    /// The window's own preferences.
    pub fn window_settings(&self) -> PathBuf {
        self.config.join("window.ini")
    }

    pub fn window_state(&self) -> PathBuf {
        self.state.join("window-state.ini")
    }

    /// Holds what has been typed in the window, and not sent.
    pub fn drafts(&self) -> PathBuf {
        self.state.join("drafts")
    }

    /// Holds the messages that the command line could not send.
    pub fn unsent(&self) -> PathBuf {
        self.state.join("unsent")
    }

    /// Every reply's tokens. It outlasts the transcripts, so it is user data too.
    pub fn usage(&self) -> PathBuf {
        self.state.join("usage.db")
    }

    /// Holds the compressed copies of transcripts.
    pub fn archive(&self) -> PathBuf {
        self.state.join("archive")
    }

    /// Holds a store of git objects for each repository that has snapshots.
    pub fn snapshots(&self) -> PathBuf {
        self.state.join("snapshots")
    }

    /// Holds the files that each revert has replaced.
    pub fn reverts(&self) -> PathBuf {
        self.state.join("reverts")
    }

    /// A folder for each program that needs one, such as for the transcripts that Bullpen keeps of it.
    pub fn programs(&self) -> PathBuf {
        self.state.join("programs")
    }

    pub fn ports(&self) -> PathBuf {
        self.state.join("ports")
    }

    /// What can be rebuilt from the transcripts.
    pub fn index(&self) -> PathBuf {
        self.state.join("index.db")
    }
}

pub fn config_home() -> Result<PathBuf, NoHome> {
    xdg_home("XDG_CONFIG_HOME", ".config")
}

pub fn data_home() -> Result<PathBuf, NoHome> {
    xdg_home("XDG_DATA_HOME", ".local/share")
}

fn xdg_home(variable: &str, in_home: &str) -> Result<PathBuf, NoHome> {
    xdg_folder(variable).or_else(|| Some(env::home_dir()?.join(in_home))).ok_or(NoHome)
}

/// Absolute, and with no `..`, which systemd refuses in a socket's path.
fn without_steps_up(path: &Path) -> io::Result<PathBuf> {
    std::path::absolute(path)?.components().try_fold(PathBuf::new(), |above, step| match step {
        Component::ParentDir => Ok(above.join(step).canonicalize().unwrap_or_else(|_| above.join(step))),
        _ => io::Result::Ok(above.join(step)),
    })
}

/// The XDG specification has relative paths ignored.
fn xdg_folder(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}
