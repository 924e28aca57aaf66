//! Starting and stopping the daemon, its log, and its window.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bullpen_dbus::{
    Client, ConnectError, Host, Options, Paths, Start, has_display, is_daemon_running, sibling_program,
    user_units,
};

use crate::arguments::Logs;
use crate::host::{self, start};
use crate::output::{print, printable};

const STOP_PATIENCE: Duration = Duration::from_secs(30);
const SOCKET_PATIENCE: Duration = Duration::from_secs(3);
const STOP_POLL: Duration = Duration::from_millis(5);
/// A window that cannot open says so within this time.
const OPEN_PATIENCE: Duration = Duration::from_millis(700);

/// Becomes the daemon, and so keeps this pid and any sockets that systemd passed to it.
pub fn run() -> Result<()> {
    let program = sibling_program("bullpend");
    Err(Command::new(&program).exec()).with_context(|| format!("cannot run {}", program.display()))
}

pub async fn open(arguments: &[&str], without_display: &str) -> Result<()> {
    ensure!(has_display(), "there is no display; {without_display}");
    start().await?;

    let program = sibling_program("bullpen-office");
    let mut command = tokio::process::Command::new(&program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    command.args(host::remote().map(|ssh| format!("--host={}", ssh.target())));
    let mut window = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;
    match tokio::time::timeout(OPEN_PATIENCE, window.wait()).await {
        Ok(Ok(status)) if !status.success() => {
            bail!("the window did not open; run {} to see why", program.display())
        }
        _ => Ok(()),
    }
}

pub fn logs(Logs { follow, lines }: Logs) -> Result<()> {
    let log = Paths::from_env()?.log();
    if !follow && !log.exists() {
        return Ok(print("The daemon has not run yet.")?);
    }
    let mut tail = Command::new("tail");
    Err(tail.args(["-n", &lines.to_string()]).args(follow.then_some("-F")).arg(log).exec())
        .context("cannot run tail")
}

pub async fn start_and_tell() -> Result<()> {
    let already = if is_daemon_running(&Paths::from_env()?) { " already" } else { "" };
    start_and_say(already).await
}

async fn start_and_say(already: &str) -> Result<()> {
    let status = start().await?.status().await?;
    if !status.environment_fault.is_empty() {
        eprintln!("warning: no variable is set, because of {}", printable(&status.environment_fault));
    }
    Ok(print(format_args!("The daemon runs{already}, with pid {}.", status.pid))?)
}

pub async fn stop(force: bool) -> Result<()> {
    let was_running = stop_everything(&Paths::from_env()?, force).await?;
    Ok(print(if was_running { "Stopped the daemon." } else { "The daemon is not running." })?)
}

/// Returns whether a daemon was running.
pub async fn stop_everything(paths: &Paths, force: bool) -> Result<bool> {
    // The keepers of a daemon that was killed run on, and it takes a daemon to stop them. Each has a bell.
    let mut folders =
        [paths.keepers(), paths.terminals()].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let has_keepers = folders.any(|folder| folder.path().join("bell").exists());
    let was_running = has_keepers || is_daemon_running(paths);
    // So may what agents have detached.
    let has_gone_unstopped = paths.user_data().exists() && !paths.stop_mark().exists();
    if has_keepers || has_gone_unstopped {
        if bullpen_dbus::open_socket(paths).await.is_err() {
            make_way(paths).await?;
        }
        // A daemon that cannot start, as with a damaged database, is as stopped as it can be.
        if let Err(error) = start().await
            && has_keepers
        {
            return Err(error);
        }
    }
    let mut detached = Vec::new();
    if force
        && is_daemon_running(paths)
        && let Ok(connection) = Host::Here(paths.clone()).connect(Start::Never).await
    {
        detached = Client(connection).detached("").await.unwrap_or_default();
    }
    shut_down(paths, || Options::default().with("force", force)).await?;
    keep_stopped(paths).await;
    crate::agents::name_ended(&detached)?;
    Ok(was_running)
}

pub async fn keep_stopped(paths: &Paths) {
    // While the lock is shared no daemon can start, and be left running under the mark.
    let idle_lock = File::open(paths.lock()).ok().filter(|lock| lock.try_lock_shared().is_ok());
    idle_lock.into_iter().for_each(|_held| drop(File::create(paths.stop_mark())));
    if user_units::are_installed(paths) {
        // A manager that is out of reach is not listening either.
        let _ = user_units::systemctl(&["stop", user_units::SOCKET, user_units::SERVICE]).await;
    }
}

pub async fn restart() -> Result<()> {
    make_way(&Paths::from_env()?).await?;
    start_and_say("").await
}

/// Ends the daemon, and leaves its agents and terminals to the next. Returns whether it was running.
pub async fn make_way(paths: &Paths) -> Result<bool> {
    shut_down(paths, || Options::default().with("keep_agents", true)).await
}

/// Returns once the daemon has exited, so that the next command starts a new one.
async fn shut_down(paths: &Paths, options: impl Fn() -> Options) -> Result<bool> {
    let began = Instant::now();
    let mut asked = false;
    let holder = || std::fs::read(paths.lock()).ok();
    let mut told = None;
    // Another client may start the next one at once.
    while is_daemon_running(paths) && !(asked && holder() != told) {
        ensure!(
            began.elapsed() < STOP_PATIENCE,
            "the daemon has not stopped after {} seconds",
            STOP_PATIENCE.as_secs()
        );
        if !asked {
            told = holder();
            match Host::Here(paths.clone()).connect(Start::Never).await {
                Ok(connection) => match Client(connection).stop(options()).await {
                    Err(error) if error.is_disconnection() => {}
                    outcome => asked = outcome.map(|()| true)?,
                },
                Err(hung @ ConnectError::Hung(_)) => return Err(hung.into()),
                // Its socket has gone, as with the runtime folder at a logout.
                Err(ConnectError::NotRunning) if began.elapsed() > SOCKET_PATIENCE => {
                    asked = terminate(told.as_deref())
                }
                // It is on its way up or down.
                Err(_) => {}
            }
        }
        tokio::time::sleep(STOP_POLL).await;
    }
    Ok(asked)
}

/// By the pid in the lock. SIGTERM leaves its agents and terminals running.
fn terminate(lock: Option<&[u8]>) -> bool {
    let pid =
        lock.and_then(|lock| rustix::process::Pid::from_raw(str::from_utf8(lock).ok()?.trim().parse().ok()?));
    pid.is_some_and(|pid| rustix::process::kill_process(pid, rustix::process::Signal::TERM).is_ok())
}
