//! Reaching this machine's daemon over its private socket, and starting it when nothing else has.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::Signal;
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use zbus::Connection;

use crate::connect::{PATIENCE, shake_hands};
use crate::{BUS_SOCKET, ConnectError, Paths, Start, in_new_session, login, sibling_program, user_units};

const START_POLL: Duration = Duration::from_millis(5);

/// A daemon that this client started, and the start lock.
type Started = (Child, File);

pub(crate) async fn connect(
    paths: &Paths,
    start: Start,
    call_limit: Option<Duration>,
) -> Result<Connection, ConnectError> {
    let connecting = async {
        let mut started = None;
        loop {
            if start != Start::Always && paths.stop_mark().exists() {
                return Err(ConnectError::Stopped);
            }
            match async { shake_hands(open_socket(paths).await?, call_limit).await }.await {
                outcome if start == Start::Never => return outcome,
                Err(ConnectError::NotRunning) => {}
                // A daemon that is going down drops those who have just connected.
                Err(ConnectError::Refused(error)) if error.is_disconnection() => {}
                outcome => return outcome,
            }
            see_to_starting(paths, &mut started).await.map_err(ConnectError::Start)?;
            sleep(START_POLL).await;
        }
    };
    timeout(PATIENCE, connecting).await.map_err(|_| hung(paths))?
}

pub async fn open_socket(paths: &Paths) -> Result<UnixStream, ConnectError> {
    for socket in paths.socket_candidates(BUS_SOCKET) {
        if let Ok(stream) = UnixStream::connect(socket).await {
            return Ok(stream);
        }
    }
    Err(ConnectError::NotRunning)
}

/// Whether a daemon holds the lock. It takes that before its sockets, and lets go of it last.
pub fn is_daemon_running(paths: &Paths) -> bool {
    File::open(paths.lock()).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

async fn see_to_starting(paths: &Paths, started: &mut Option<Started>) -> Result<(), String> {
    match started.as_mut().map(|(child, _)| child.try_wait()) {
        None => *started = start_if_needed(paths).await?,
        // Somebody killed it, which says nothing about the next.
        Some(Ok(Some(status))) if status.signal() == Some(Signal::KILL.as_raw()) => *started = None,
        Some(Ok(None)) => {}
        Some(_) if is_daemon_running(paths) => {}
        Some(_) => return Err(last_words(paths)),
    }
    Ok(())
}

/// `None` if waiting is enough: systemd or another client is starting one, or one is on its way up
/// or down.
async fn start_if_needed(paths: &Paths) -> Result<Option<Started>, String> {
    let in_state_folder = |error: io::Error| format!("{}: {error}", paths.state.display());
    DirBuilder::new().recursive(true).mode(0o700).create(&paths.state).map_err(in_state_folder)?;
    let turn = File::create(paths.start_lock()).map_err(in_state_folder)?;
    if turn.try_lock().is_err() || is_daemon_running(paths) {
        return Ok(None);
    }
    // If systemd is out of reach or the daemon fails there, one of our own either runs or says why.
    if user_units::are_installed(paths) && user_units::start().await.is_ok() {
        return Ok(None);
    }
    Ok(Some((spawn_daemon(paths.open_log().map_err(in_state_folder)?)?, turn)))
}

fn spawn_daemon(log: File) -> Result<Child, String> {
    let program = sibling_program("bullpend");
    let mut command = Command::new(&program);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    // Any agent could read a key among the daemon's first variables, for as long as the daemon runs.
    for (name, _) in std::env::vars_os().filter(|(name, _)| login::includes(name)) {
        command.env_remove(name);
    }
    in_new_session(&mut command).spawn().map_err(|error| format!("{}: {error}", program.display()))
}

fn hung(paths: &Paths) -> ConnectError {
    // A supervisor holds the socket of a daemon that fails at each start.
    if !is_daemon_running(paths) {
        return ConnectError::Start(last_words(paths));
    }
    ConnectError::Hung(
        fs::read_to_string(paths.lock()).map_or("unknown".to_owned(), |pid| pid.trim().to_owned()),
    )
}

fn last_words(paths: &Paths) -> String {
    let log = fs::read(paths.log()).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    match log.lines().next_back().and_then(|line| line.strip_prefix("error: ")) {
        Some(reason) => reason.to_owned(),
        None => format!("see {}", paths.log().display()),
    }
}
