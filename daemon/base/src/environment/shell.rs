//! What the user's shell makes of an environment as it starts.
//!
//! The shell is asked to run this program, which prints a report on one line. So any shell will do, and
//! whatever else it prints is passed over.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};

use bullpen_dbus::{in_new_session, sibling_program};
use nix::unistd::{User, geteuid};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStdout, Command};
use tokio::sync::Mutex;

use super::{Limits, Variables, value};

pub const REPORT_OPTION: &str = "--report-environment";
/// Start-up files can test for this variable, and skip what only a person needs.
const READING_VARIABLE: &str = "BULLPEN_READING_ENVIRONMENT";
/// They describe the shell that was asked, and not the user.
const SHELLS_OWN: [&str; 5] = ["PWD", "OLDPWD", "SHLVL", "_", READING_VARIABLE];
const MARK: &str = "bullpen-environment ";
/// Enough for nvm and conda on a cold disk, and less than a client waits for a call.
const PATIENCE: Duration = Duration::from_secs(7);
/// For what is still in the pipe when the shell exits. A program that it has started may hold the pipe open.
const DRAIN: Duration = Duration::from_millis(200);
const MOST_PRINTED_BYTES: u64 = 16 << 20;
/// A start-up file may read any other file, so an outcome is not kept for good.
const FRESH: Duration = Duration::from_mins(5);
/// A change to one of these counts at once.
const START_UP_FILES: [&str; 9] = [
    ".profile",
    ".bash_profile",
    ".bash_login",
    ".bashrc",
    ".zshenv",
    ".zprofile",
    ".zshrc",
    ".zlogin",
    ".config/fish/config.fish",
];

/// It is held while the shell runs, so that agents which start together share one run.
static LATEST: Mutex<Option<(Inputs, Instant, Outcome)>> = Mutex::const_new(None);

#[derive(PartialEq)]
struct Inputs {
    variables: Variables,
    changed: [Option<SystemTime>; START_UP_FILES.len()],
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub variables: Vec<(OsString, OsString)>,
    pub limits: Limits,
}

#[derive(Clone)]
pub struct Outcome {
    /// From as far as the shell got.
    pub report: Option<Report>,
    pub fault: Option<String>,
}

pub fn print_report() -> io::Result<()> {
    let variables =
        std::env::vars_os().filter(|(name, _)| SHELLS_OWN.iter().all(|own| name != own)).collect();
    let report = serde_json::to_string(&Report { variables, limits: Limits::of_this_process() })?;
    io::Write::write_all(&mut io::stdout(), format!("\n{MARK}{report}\n").as_bytes())
}

/// cron and make name `/bin/sh` for every user, so that name gives way to the account's shell.
pub fn choose(named: Option<&OsStr>) -> PathBuf {
    const PLAIN: &str = "/bin/sh";
    let of_account = || User::from_uid(geteuid()).ok().flatten().map(|user| user.shell);
    let is_usable = |shell: &PathBuf| {
        shell.is_absolute()
            && shell.is_file()
            && !["nologin", "false"].iter().any(|name| shell.ends_with(name))
    };
    let named = named.filter(|named| *named != PLAIN).map(PathBuf::from);
    named.filter(is_usable).or_else(|| of_account().filter(is_usable)).unwrap_or(PLAIN.into())
}

pub async fn start_up(shell: &Path, variables: &Variables) -> Outcome {
    let home = Path::new(value(variables, "HOME").unwrap_or("/".as_ref()));
    let changed = START_UP_FILES.map(|file| home.join(file).metadata().and_then(|file| file.modified()).ok());
    let inputs = Inputs { variables: variables.clone(), changed };
    let mut latest = LATEST.lock().await;
    if let Some((known, time, outcome)) = &*latest
        && *known == inputs
        && time.elapsed() < FRESH
    {
        return outcome.clone();
    }
    let mut report = None;
    let failure = run(shell, variables, home, &mut report).await.err();
    let fault = failure.map(|error| format!("the start-up of {} {error}", shell.display()));
    if let Some(fault) = &fault {
        tracing::warn!("{fault}");
    }
    let outcome = Outcome { report, fault };
    *latest = Some((inputs, Instant::now(), outcome.clone()));
    outcome
}

async fn run(
    shell: &Path,
    variables: &Variables,
    home: &Path,
    report: &mut Option<Report>,
) -> Result<(), String> {
    let (arguments, stages) = arguments(shell).ok_or("cannot be asked, since its path is not plain text")?;
    let mut command = Command::new(shell);
    command.args(arguments).env_clear().envs(variables).env(READING_VARIABLE, "1");
    command.current_dir(if home.is_dir() { home } else { Path::new("/") });
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = in_new_session(&mut command).spawn().map_err(|error| format!("cannot run: {error}"))?;
    let printed = child.stdout.take().expect("it is piped");
    let exit = async {
        let _ = child.wait().await;
        tokio::time::sleep(DRAIN).await;
    };
    let fault = tokio::select! {
        outcome = read_reports(printed, stages, report) => match outcome {
            Some(()) => return Ok(()),
            None => "did not get as far as running a command".to_owned(),
        },
        () = exit => "did not get as far as running a command".to_owned(),
        () = tokio::time::sleep(PATIENCE) => format!("took more than {} seconds", PATIENCE.as_secs()),
    };
    // It has an id until it is reaped, so the group's is nobody else's.
    if let Some(group) = child.id().and_then(|id| Pid::from_raw(id as i32)) {
        let _ = kill_process_group(group, Signal::KILL);
    }
    Err(fault)
}

/// With the number of reports to expect. A Linux desktop logs in first, and then each terminal starts an
/// interactive shell. A terminal on macOS does both in one shell.
fn arguments(shell: &Path) -> Option<(Vec<String>, usize)> {
    let program = sibling_program("bullpend");
    let report = shlex::try_join([program.to_str()?, REPORT_OPTION]).ok()?;
    if cfg!(target_os = "macos") {
        return Some((["-l", "-i", "-c", &report].map(str::to_owned).into(), 1));
    }
    let interactive = shlex::try_join([shell.to_str()?, "-i", "-c", &report]).ok()?;
    Some((["-l", "-c", &format!("{report}; exec {interactive}")].map(str::to_owned).into(), 2))
}

/// `None` if the output ends first.
async fn read_reports(printed: ChildStdout, mut count: usize, latest: &mut Option<Report>) -> Option<()> {
    let mut lines = BufReader::new(printed.take(MOST_PRINTED_BYTES)).split(b'\n');
    while count > 0 {
        if let Some(json) = lines.next_segment().await.ok()??.strip_prefix(MARK.as_bytes()) {
            *latest = Some(serde_json::from_slice(json).ok()?);
            count -= 1;
        }
    }
    Some(())
}
