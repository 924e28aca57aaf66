//! `bullpend` watches and runs Claude Code's sessions, and serves them on D-Bus.
//!
//! Data flows one way. The observer thread reads the sources, lets `core` decide, posts the result
//! on the board and writes the store. Two more threads index the transcripts, and never hold it up.
//! Terminals' screens are worked on in a pool of threads. Everything else runs on one async thread, and
//! reads the board or asks an index.

mod aim;
mod board;
mod bus;
mod chat;
mod clock;
mod daemon;
mod database;
mod diagnose;
mod environment;
mod folder;
mod hive;
mod http;
mod inbox;
mod index;
mod instance;
mod library;
mod lookup;
mod notifications;
mod observe;
mod parallel;
mod presence;
mod process;
mod project;
mod service;
mod sockets;
mod store;
mod supervise;
mod team;
mod terminal;
mod watcher;
mod wire;
mod yaml;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use bullpen_claude::ConfigDir;
use bullpen_dbus::Paths;
use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use crate::aim::Aims;
use crate::board::{Board, Update};
use crate::daemon::Daemon;
use crate::hive::Hive;
use crate::inbox::Inbox;
use crate::index::Indexes;
use crate::instance::Instance;
use crate::library::Library;
use crate::observe::Observer;
use crate::presence::Presence;
use crate::project::Projects;
use crate::service::log::Log;
use crate::service::{Supervisor, systemd};
use crate::sockets::Sockets;
use crate::store::Store;
use crate::team::Team;
use crate::terminal::Terminals;

/// How long clients get to take the last signals, and notifications to be withdrawn.
const FAREWELL: Duration = Duration::from_secs(1);

/// The Bullpen daemon. `bullpen` and `bullpen-office` start it when they need it.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Who started it; the service's files pass this
    #[arg(long)]
    supervisor: Option<Supervisor>,
}

fn main() -> ExitCode {
    let outcome = if std::env::args_os().nth(1).is_some_and(|first| first == environment::REPORT_OPTION) {
        environment::print_report().map_err(Into::into)
    } else {
        Arguments::parse().supervisor.into_iter().for_each(Supervisor::declare);
        start()
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn start() -> Result<()> {
    // SAFETY: nothing has been opened yet.
    unsafe { environment::shed() }?;
    let paths = Paths::from_env()?;
    // Never dropped, since the index threads write on until the process exits.
    let _instance = std::mem::ManuallyDrop::new(Instance::claim(&paths)?);
    let log = Log::start(&paths);
    // SAFETY: this is still the only thread.
    unsafe { environment::start(&paths) };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // SQLite finds damage at whichever query meets it, and names no file.
    let named = |error| match database::find_damaged(&paths) {
        Some(file) => {
            anyhow!("{} is damaged; restore it from a backup, or move the file away", file.display())
        }
        None => error,
    };
    let outcome = runtime.block_on(serve(paths.clone()));
    // A thread that is stuck on a dead network mount would otherwise keep the daemon from ending.
    runtime.shutdown_timeout(FAREWELL);
    outcome.map_err(named).inspect_err(|error| log.note_failure(error))
}

async fn serve(paths: Paths) -> Result<()> {
    let claude = ConfigDir::from_env().context("there is no home folder: set HOME or CLAUDE_CONFIG_DIR")?;
    // The folder that we were started in may be on a disk that the user wants to eject.
    std::env::set_current_dir("/")?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let store = Store::open(&paths.history())?;
    let token = http::load_token(&paths.token())?;
    // Bound before the first look round, so that hooks sent meanwhile queue up and are not lost.
    let (sockets, _socket_files) = Sockets::open(&paths).await?;
    let eviction = instance::eviction(&paths);
    let board = Board::new();
    let team = Team::open(&paths, board.clone())?;
    let projects = Projects::new(board.clone(), team.project_settings());
    let aims = Aims::open(&paths, board.clone(), projects.clone())?;
    let indexes = Indexes::start(&paths, &claude, &board, aims.clone())?;
    let stored = chat::Stored::open(&paths).await?;
    let (observer, observer_gone) =
        Observer::start(claude.clone(), board.clone(), store.clone(), indexes.clone(), stored.crashed())?;
    team.follow_files(observer.clone())?;

    let inbox = Inbox::open(&paths, board.clone())?;
    let chats =
        stored.start(&paths, &claude, (board.clone(), team.clone(), observer.clone(), inbox.clone())).await?;

    let terminals = Terminals::open(&paths, board.clone(), observer.clone()).await?;

    let stop = Arc::new(Notify::new());
    let daemon = Daemon {
        board: board.clone(),
        store,
        chats,
        terminals,
        inbox,
        hive: Hive::open(&paths, board.clone(), aims.clone())?,
        library: Library::open(&paths, claude.clone())?,
        projects,
        aims: aims.clone(),
        presence: Presence::default(),
        team,
        indexes,
        observer: observer.clone(),
        paths: paths.clone(),
        claude: claude.clone(),
        http_port: sockets.tcp_port(),
        stop: stop.clone(),
    };
    Hive::start(&daemon).await?;
    daemon.resume_workflows().await?;
    tokio::spawn(project::attend(daemon.clone()));
    tokio::spawn(aims.hand_over());
    tokio::spawn(chat::follow_terminals(board.clone(), daemon.chats.clone()));
    http::serve(sockets.http, sockets.tcp, token, daemon.clone());
    let mut services = JoinSet::new();
    services.spawn(bus::serve_peers(sockets.bus, daemon.clone()));
    match bus::join_session_bus(daemon.clone()).await {
        Ok(publisher) => drop(services.spawn(bus::stay_on_session_bus(publisher, daemon.clone()))),
        Err(error) => tracing::warn!("no session bus, so no notifications either: {error}"),
    }
    systemd::report_ready(observer, board.clone());
    tracing::info!("observing {}", claude.path().display());

    tokio::select! {
        () = stop.notified() => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        lost = eviction => {
            supervise::end_homeless(daemon.chats.keepers().into_iter().chain(daemon.terminals.keepers()));
            anyhow::bail!("{} was deleted or moved", lost.display());
        }
        // Serving on would show states that are no longer true.
        _ = observer_gone => anyhow::bail!("the observer thread crashed"),
    }
    systemd::report_stopping();
    board.post(Update::Stopping);
    let _ = tokio::time::timeout(FAREWELL, services.join_all()).await;
    paths.user_databases().iter().for_each(|path| database::settle(path));
    tracing::info!("stopped");
    Ok(())
}
