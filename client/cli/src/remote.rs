//! The two ends of ssh: `bullpen bridge` there, and here the commands that have to run there.

use std::io::{self, IsTerminal, Write};
use std::process::Stdio;

use anyhow::{Context, Result};
use bullpen_dbus::{BRIDGE_READY, BRIDGE_STOPPED, ConnectError, Host, Paths, Ssh, open_socket};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::arguments::Bridge;
use crate::host::with_hints_aimed;
use crate::output::print;

const MOST_FIRST_LINE_BYTES: u64 = 1024;

/// Joins standard input and output to the daemon's private socket, until either end closes.
pub async fn bridge(Bridge { start, greet }: Bridge) -> Result<()> {
    let paths = Paths::from_env()?;
    match Host::Here(paths.clone()).connect(start).await {
        Err(ConnectError::Stopped | ConnectError::NotRunning) if greet => return Ok(print(BRIDGE_STOPPED)?),
        outcome => drop(outcome?),
    }
    let (mut from_daemon, mut to_daemon) = open_socket(&paths).await?.into_split();
    if greet {
        print(BRIDGE_READY)?;
    }
    let (mut input, mut output) = (BufReader::new(tokio::io::stdin()), tokio::io::stdout());
    let calls = async {
        let mut first = Vec::new();
        (&mut input).take(MOST_FIRST_LINE_BYTES).read_until(b'\n', &mut first).await?;
        to_daemon.write_all(&as_own_user(first)).await?;
        tokio::io::copy(&mut input, &mut to_daemon).await
    };
    let outcome = tokio::select! {
        outcome = calls => outcome,
        outcome = tokio::io::copy(&mut from_daemon, &mut output) => outcome,
    };
    // The runtime would wait for its thread that reads standard input.
    std::process::exit(outcome.is_err().into())
}

/// The client names the uid that it has on its own machine. ssh has already proven who it is here.
fn as_own_user(first_line: Vec<u8>) -> Vec<u8> {
    if !first_line.starts_with(b"\0AUTH EXTERNAL ") {
        return first_line;
    }
    let uid = rustix::process::geteuid().as_raw().to_string();
    let digits: String = uid.bytes().map(|digit| format!("{digit:02x}")).collect();
    format!("\0AUTH EXTERNAL {digits}\r\n").into_bytes()
}

/// What a command prints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Printing {
    /// Its hints are made to name the host.
    Report,
    Log,
    /// It gets a terminal, through which Ctrl+C reaches it.
    EndlessLog,
}

/// Runs this very command there, and exits as it does.
pub async fn run_there(ssh: &Ssh, printing: Printing) -> Result<()> {
    let goes_on = printing == Printing::EndlessLog;
    let mut words: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with("--host=")).collect();
    while let Some(place) = words.iter().position(|word| word == "--host") {
        words.drain(place..words.len().min(place + 2));
    }
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let with_terminal = goes_on && io::stdin().is_terminal();
    let mut command = ssh.command(&words, with_terminal)?;
    command.stdin(if with_terminal { Stdio::inherit() } else { Stdio::null() });
    command.stdout(if printing == Printing::Report { Stdio::piped() } else { Stdio::inherit() });
    command.stderr(if goes_on { Stdio::inherit() } else { Stdio::piped() });
    let output = command.spawn().context("cannot run ssh")?.wait_with_output().await?;
    if Ssh::did_not_get_there(output.status) {
        return Err(ssh.failure(output.status, &output.stderr).into());
    }
    let [printed, complaints] =
        [output.stdout, output.stderr].map(|bytes| with_hints_aimed(&String::from_utf8_lossy(&bytes)));
    io::stdout().write_all(printed.as_bytes())?;
    io::stderr().write_all(complaints.as_bytes())?;
    std::process::exit(output.status.code().unwrap_or(1))
}
