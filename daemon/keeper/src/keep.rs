//! What the keeper does for either kind of child.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::process::{Child, Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, wait};

use crate::{Exit, Folder, Pty, family, pipes, pty};

pub const SCOPE_OPTION: &str = "--scope=";
const SCOPE_PATIENCE: Duration = Duration::from_secs(3);
const SCOPE_POLL: Duration = Duration::from_millis(2);
const DISK_RETRY: Duration = Duration::from_secs(1);
/// What a shell exits with for a program that it cannot run.
const NOT_RUN: Exit = Exit::Code(127);

/// From then on the child's pid may be another process's.
static REAPED: AtomicBool = AtomicBool::new(false);

/// `bullpen-keeper [--scope=UNIT] [--pty=SETTINGS] FOLDER PROGRAM [ARGUMENT…]`. The child gets the
/// keeper's folder and environment.
pub fn run(arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let mut arguments = arguments.peekable();
    if let Some(scope) =
        arguments.next_if_map_mut(|first| Some(first.to_str()?.strip_prefix(SCOPE_OPTION)?.to_owned()))
    {
        wait_until_in(&scope);
    }
    let settings = arguments.peek().and_then(|first| Pty::from_argument(first.to_str()?));
    let mut arguments = arguments.skip(settings.is_some().into());
    let (Some(folder), Some(program)) = (arguments.next(), arguments.next()) else {
        eprintln!("error: this program is run by the Bullpen daemon");
        return ExitCode::FAILURE;
    };
    let (folder, mut command) = (Folder(folder.into()), Command::new(&program));
    let outcome = match settings {
        Some(settings) => pty::keep(&folder, command.args(arguments), settings),
        None => pipes::keep(&folder, command.args(arguments)),
    };
    let exit = outcome.unwrap_or_else(|error| {
        eprintln!("cannot run {}: {error}", program.display());
        NOT_RUN
    });
    with_room_on_disk(|| folder.set_exit(exit));
    ExitCode::SUCCESS
}

/// The daemon asks systemd to move the keeper, and a child that was started sooner would stay behind.
fn wait_until_in(scope: &str) {
    let began = Instant::now();
    let is_there = || std::fs::read_to_string("/proc/self/cgroup").is_ok_and(|groups| groups.contains(scope));
    while !is_there() && began.elapsed() < SCOPE_PATIENCE {
        sleep(SCOPE_POLL);
    }
}

pub fn start(folder: &Folder, command: &mut Command) -> io::Result<Child> {
    // Nobody may be there to read the news.
    fcntl_setfl(io::stdout(), OFlags::NONBLOCK)?;
    family::adopt_orphans(command)?;
    let child = command.spawn()?;
    // The folder of the child may be on a disk that the user wants to eject later.
    let _ = std::env::set_current_dir("/");
    with_room_on_disk(|| folder.set_pids(child.id()));
    announce();
    Ok(child)
}

/// Reaps the orphans that end meanwhile too.
pub fn wait_for(child: Pid) -> io::Result<Exit> {
    loop {
        match wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == child => {
                REAPED.store(true, SeqCst);
                let code = || Exit::Code(status.exit_status().unwrap_or_default());
                return Ok(status.terminating_signal().map_or_else(code, Exit::Signal));
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
}

pub fn is_reaped() -> bool {
    REAPED.load(SeqCst)
}

/// Writes all of it, and then tells the daemon.
pub fn spool(file: &mut impl Write, mut output: &[u8]) {
    while !output.is_empty() {
        output = &output[with_room_on_disk(|| file.write(output)).unwrap_or(output.len())..];
    }
    announce();
}

fn announce() {
    let _ = rustix::io::write(io::stdout(), b"n");
}

/// Tries until the disk has room. `None` for any other failure, which waiting would not mend.
pub fn with_room_on_disk<T>(mut write: impl FnMut() -> io::Result<T>) -> Option<T> {
    loop {
        match write() {
            Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                sleep(DISK_RETRY);
            }
            outcome => return outcome.ok(),
        }
    }
}
