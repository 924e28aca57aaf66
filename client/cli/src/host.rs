//! The machine that a command is for, and the connections to its daemon.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::Result;
use bullpen_dbus::{
    BUS_SOCKET, Client, ConnectError, Error, Host, Paths, Ssh, Start, access, is_daemon_running,
};
use tokio::sync::Mutex;

/// A daemon that was told to go may be restarting.
const RESTART_PATIENCE: Duration = Duration::from_secs(10);
const RESTART_POLL: Duration = Duration::from_millis(50);
/// Long enough for a laptop to find another network.
const LINK_PATIENCE: Duration = Duration::from_mins(2);
const LINK_RETRY: Duration = Duration::from_secs(1);

static REMOTE: OnceLock<Ssh> = OnceLock::new();

/// An empty target is this machine.
pub fn choose(target: &str) -> Result<()> {
    if !target.trim().is_empty() {
        let ssh = Ssh::new(target)?;
        REMOTE.get_or_init(|| ssh);
        if std::env::var_os("CLAUDECODE").is_some() {
            access::declare_agent();
        }
    }
    Ok(())
}

pub fn remote() -> Option<&'static Ssh> {
    REMOTE.get()
}

/// `bullpen`, as a hint has to spell it for the command to reach the same machine.
pub fn program() -> String {
    remote().map_or("bullpen".to_owned(), |ssh| format!("bullpen --host {}", ssh.target()))
}

/// For a message whose hints were written on the other machine, or with no thought of it.
pub fn with_hints_aimed(message: &str) -> String {
    message.replace("`bullpen ", &format!("`{} ", program()))
}

pub fn host() -> Result<Host> {
    Ok(match remote() {
        Some(ssh) => Host::Ssh(ssh.clone()),
        None => Host::Here(Paths::from_env()?),
    })
}

/// Connects, starting the daemon if it is not running.
pub async fn start() -> Result<Client> {
    Ok(Client(host()?.connect(Start::Always).await?))
}

/// For a command that another program runs, and which must not undo `bullpen stop`.
pub async fn start_unless_stopped() -> Result<Client> {
    Ok(Client(host()?.connect(Start::UnlessStopped).await?))
}

/// For a command that has lost its daemon. One that was killed is started again, and one that was
/// stopped is not.
pub async fn await_restart() -> Result<Client> {
    let (host, began) = (host()?, Instant::now());
    loop {
        let (start, patience, pause) = match &host {
            Host::Ssh(_) => (Start::UnlessStopped, LINK_PATIENCE, LINK_RETRY),
            // One that goes on purpose removes its socket before it lets go of the lock, and
            // `bullpen restart` starts the next.
            Host::Here(paths) => {
                let was_killed = !is_daemon_running(paths)
                    && paths.socket_candidates(BUS_SOCKET).any(|socket| socket.exists());
                (if was_killed { Start::UnlessStopped } else { Start::Never }, RESTART_PATIENCE, RESTART_POLL)
            }
        };
        match host.connect(start).await {
            Ok(connection) => return Ok(Client(connection)),
            Err(error) if matches!(error, ConnectError::Stopped) || began.elapsed() > patience => {
                return Err(error.into());
            }
            Err(_) => tokio::time::sleep(pause).await,
        }
    }
}

/// Gives `follow` one daemon after another, until it has an outcome. It returns `None` when its daemon goes.
pub async fn through_restarts<T>(
    mut client: Client,
    mut follow: impl AsyncFnMut(&Client) -> Result<Option<T>>,
) -> Result<T> {
    loop {
        match follow(&client).await {
            Ok(Some(outcome)) => return Ok(outcome),
            Err(error) if !error.downcast_ref().is_some_and(Error::is_disconnection) => return Err(error),
            _ => {
                if let Some(ssh) = remote().filter(|_| io::stderr().is_terminal()) {
                    eprintln!("Lost the daemon on {}, and waiting for it.", ssh.target());
                }
                client = await_restart().await?
            }
        }
    }
}

/// A connection for calls that wait without a limit. It outlasts the daemon, as terminals do.
#[derive(Default)]
pub struct Patient(Mutex<Option<Client>>);

impl Patient {
    pub async fn client(&self) -> Result<Client> {
        let mut known = self.0.lock().await;
        let start = match &*known {
            Some(client) if !client.0.is_closed() => return Ok(client.clone()),
            Some(_) => await_restart().await.map(|_| Start::UnlessStopped)?,
            None => Start::Always,
        };
        Ok(known.insert(Client(host()?.connect_for_waiting(start).await?)).clone())
    }

    /// For a call that is safe to repeat.
    pub async fn call<T>(&self, call: impl AsyncFn(Client) -> Result<T, Error>) -> Result<T> {
        loop {
            let client = self.client().await?;
            match call(client.clone()).await {
                Err(error) if error.is_disconnection() => client.0.closed().await,
                outcome => return Ok(outcome?),
            }
        }
    }
}
