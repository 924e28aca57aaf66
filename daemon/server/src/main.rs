//! `bullpend` watches and runs coding agents' sessions, and serves them on D-Bus.
//!
//! Data flows one way. The observer thread reads the sources, lets `core` decide, and posts the result in the
//! live state and to the history's thread. Two more threads index the transcripts, and never hold the observer up.
//! Terminals' screens are worked on in a pool of threads. Everything else runs on one async thread, and reads
//! the live state or asks an index.

mod accounts;
mod budgets;
mod bus;
mod chat;
mod config;
mod history;
mod http;
mod inbox;
mod instance;
mod limits;
mod live_state;
mod lookup;
mod objectives;
mod observe;
mod presence;
mod queue;
mod roster;
mod service;
mod settings_file;
mod sockets;
mod startup;
mod status_line;
mod supervise;
mod switches;
mod terminal;
mod use_cases;
mod wire;

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use bullpen_base::{database, environment, supervisor};
use bullpen_claude::ConfigDir;
use bullpen_core::choices;
use bullpen_dbus::{Paths, Supervisor};
use bullpen_library::Library;
use clap::Parser;

use self::instance::Instance;
use crate::service::log::Log;

/// The Bullpen daemon. `bullpen` and `bullpen-office` start it when they need it.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Who started it; the service's files pass this
    #[arg(long, value_parser = named_supervisor)]
    supervisor: Option<Supervisor>,
}

fn named_supervisor(name: &str) -> Result<Supervisor, String> {
    let known = Supervisor::KNOWN.iter().copied().find(|supervisor| supervisor.as_str() == name);
    known.ok_or_else(|| {
        format!("write one of {}", choices(Supervisor::KNOWN.iter().map(Supervisor::to_string)))
    })
}

fn main() -> ExitCode {
    let outcome = if std::env::args_os().nth(1).is_some_and(|first| first == environment::REPORT_OPTION) {
        environment::print_report().map_err(Into::into)
    } else {
        if let Some(supervisor) = Arguments::parse().supervisor {
            supervisor::declare(supervisor);
        }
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
    bullpen_base::task::allow_a_heap_for_each_thread();
    let paths = Paths::from_env()?;
    // Never dropped, since the index threads write on until the process exits.
    let _instance = std::mem::ManuallyDrop::new(Instance::claim(&paths)?);
    let log = Log::start(&paths);
    // SAFETY: this is still the only thread.
    unsafe { environment::start(&paths) };
    let accounts = accounts::choose(&paths);
    // SAFETY: this is still the only thread.
    unsafe { accounts::make_default(&accounts[0]) };
    let folders = accounts.into_iter().map(ConfigDir::of).collect::<Option<Vec<_>>>();
    let folders = folders.context("there is no home folder: set HOME or CLAUDE_CONFIG_DIR")?;
    let claude = folders[0].clone();
    let programs = bullpen_claude::programs(folders, &paths.archive());
    let home = std::env::home_dir().unwrap_or_default();
    let others = [bullpen_codex::program(&home), bullpen_pi::program(&home, &paths)];
    others.into_iter().chain(bullpen_acp::built_in(&paths)).for_each(|program| programs.add(program));
    let (drivers, own_paths) = (programs.clone(), paths.clone());
    let make_program = Box::new(move |named| bullpen_acp::named(&own_paths, named));
    environment::set_markers(Box::new(move |name| {
        drivers.iter().any(|program| program.driver.is_marker(name))
    }));
    let library_for = |database| Library::new(&paths, database, claude);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // SQLite finds damage at whichever query meets it, and names no file.
    let named = |error| match database::find_damaged(&paths) {
        Some(file) => {
            anyhow!("{} is damaged; restore it from a backup, or move the file away", file.display())
        }
        None => error,
    };
    let outcome = runtime.block_on(startup::serve(&paths, programs, make_program, library_for));
    // A thread that is stuck on a dead network mount would otherwise keep the daemon from ending.
    runtime.shutdown_timeout(startup::FAREWELL);
    outcome.map_err(named).inspect_err(|error| log.note_failure(error))
}
