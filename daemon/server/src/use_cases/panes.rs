//! The terminal that a session is shown in, where the daemon can reach that: one of its own, or a pane of tmux.

use std::process::Stdio;
use std::time::Duration;

use bullpen_base::command::{self, Bounds};
use bullpen_base::task::failed;
use bullpen_base::{environment, process};
use bullpen_dbus::Error;

use crate::terminal::{Handle, Terminals};

const TMUX_BOUNDS: Bounds = Bounds { patience: Duration::from_secs(5), mebibytes: 4 };

pub enum Pane {
    Own(Handle),
    Tmux { socket: String, pane: String },
}

impl Pane {
    pub async fn of(pid: u32, terminals: &Terminals) -> Option<Self> {
        let variables = process::variable(pid, "TMUX").zip(process::variable(pid, "TMUX_PANE"));
        let Some((server, pane)) = variables else { return terminals.around(pid).map(Self::Own) };
        let socket = server.rsplitn(3, ',').last()?.to_owned();
        // A terminal that was opened from a pane inherits that pane's variables.
        let first = tmux(&socket, &["display-message", "-p", "-t", &pane, "#{pane_pid}"]).await.ok()?;
        let first: u32 = first.trim().parse().ok()?;
        process::lineage(pid).any(|pid| pid == first).then_some(Self::Tmux { socket, pane })
    }

    /// Selects a pane of tmux, and with `switches` takes the client that was last used to it. Returns whether there was one.
    pub async fn select(&self, switches: bool) -> Result<bool, Error> {
        let Self::Tmux { socket, pane } = self else { return Ok(false) };
        tmux(socket, &["select-window", "-t", pane, ";", "select-pane", "-t", pane]).await?;
        Ok(switches && tmux(socket, &["switch-client", "-t", pane]).await.is_ok())
    }

    pub async fn text(&self) -> Result<String, Error> {
        match self {
            Self::Own(terminal) => terminal.text().await,
            Self::Tmux { socket, pane } => tmux(socket, &["capture-pane", "-p", "-t", pane]).await,
        }
    }

    pub async fn type_keys(&self, keys: &str) -> Result<(), Error> {
        match self {
            Self::Own(terminal) => terminal.write(keys.into()).await,
            Self::Tmux { socket, pane } => {
                // As numbers, so that tmux takes no text for a key's name or for a command.
                let bytes = Vec::from_iter(keys.bytes().map(|byte| format!("{byte:x}")));
                let words = ["copy-mode", "-q", "-t", pane, ";", "send-keys", "-H", "-t", pane];
                tmux(socket, &Vec::from_iter(words.into_iter().chain(bytes.iter().map(String::as_str))))
                    .await
                    .map(drop)
            }
        }
    }
}

async fn tmux(socket: &str, arguments: &[&str]) -> Result<String, Error> {
    let mut tmux = environment::of_user().await.command("tmux");
    tmux.args(["-u", "-S", socket]).args(arguments).stderr(Stdio::null());
    let output = command::run(tmux, b"", TMUX_BOUNDS).await.map_err(failed)?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(Error::Failed(format!("`tmux {}` failed", arguments[0]))),
    }
}
