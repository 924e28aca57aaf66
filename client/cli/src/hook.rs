//! `bullpen hook`: forwards one hook to the daemon.
//!
//! Claude Code waits for this on every tool call, reads its output as a decision and takes a
//! failure as a veto. So whatever happens, it exits 0, and prints nothing but the user's own answer
//! to a prompt, or the outcome of one of the plugin's commands. It is quick unless it waits for one.
//! It never starts the daemon.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{env, thread};

use bullpen_dbus::{CLAUDE_PID_HEADER, HOLD_HEADER, Paths, TICKET_HEADER};
use rustix::process::{Pid, test_kill_process};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::http::{self, Response};

/// Leaves half of the promised second for starting a process on a busy machine.
const DEADLINE: Duration = Duration::from_millis(500);
/// Once a hook has run out of time, the next ones leave their payload in the socket and go.
const HUNG_DEADLINE: Duration = Duration::from_millis(50);
const PROMPT_EVENT: &str = "PermissionRequest";
const COMMAND_EVENT: &str = "UserPromptExpansion";
const ANSWERED_EVENTS: [&str; 2] = [PROMPT_EVENT, COMMAND_EVENT];
/// The registry tells of a dialog within this time of its hook.
const DIALOG_LAG: Duration = Duration::from_secs(1);
/// The daemon holds no prompt with a larger body, so there is no need to keep one.
const KEPT_BYTES: usize = 17 << 20;
/// A subagent's dialog stays shut until this exits, so the daemon has to keep showing signs of life.
const RUN_SILENCE: Duration = Duration::from_secs(1);
const RECONNECT_PAUSE: Duration = Duration::from_millis(100);
/// For a session of which the registry says nothing.
const RECONNECT_PATIENCE: Duration = Duration::from_mins(10);

/// A reply whose body is still to come.
struct Hold {
    /// It is a subagent's prompt, and not a session's.
    is_runs: bool,
    body: Box<dyn BufRead>,
}

/// Keeps a copy of the start of what is read through it.
struct Copying<'a, R> {
    source: R,
    copy: &'a mut Vec<u8>,
}

/// What the thread that talks to the daemon tells the one that keeps the deadline.
enum Progress {
    Connected,
    /// This hook's prompt has a dialog of its own, which stays usable however long the hook takes.
    HasDialog,
    Held,
}

struct Request {
    route: String,
    /// With no terminal there is no dialog, and nobody expects to be asked.
    ticket: Option<String>,
    body: Vec<u8>,
    awaits_reply: bool,
    progress: Sender<Progress>,
}

pub fn forward(arguments: Vec<OsString>) {
    std::panic::set_hook(Box::new(|_| {}));
    let began = Instant::now();
    let hung_mark = Paths::from_env().map(|paths| paths.hung_mark());
    let is_hung = hung_mark.as_ref().is_ok_and(|mark| mark.exists());
    let may_get_answer =
        arguments.first().is_none_or(|event| ANSWERED_EVENTS.iter().any(|name| event == name));
    let deadline = began + if is_hung && !may_get_answer { HUNG_DEADLINE } else { DEADLINE };
    // One deadline on a thread covers every place that can block: reading, connecting and writing.
    let (sender, progress) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        if exchange(&arguments, is_hung, sender.clone()).is_err() {
            // Claude Code may still be writing the payload, and should not meet a closed pipe.
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
        }
    });
    let (mut is_connected, mut has_dialog) = (false, false);
    loop {
        match progress.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Progress::Connected) => is_connected = true,
            Ok(Progress::HasDialog) => has_dialog = true,
            Ok(Progress::Held) => return progress.iter().for_each(drop),
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) if has_dialog && is_dialog_open(began) == Some(true) => {
                thread::sleep(RECONNECT_PAUSE)
            }
            Err(RecvTimeoutError::Timeout) => break,
        }
    }
    if is_connected && let Ok(mark) = hung_mark {
        let _ = File::create(mark);
    }
}

fn exchange(arguments: &[OsString], is_hung: bool, progress: Sender<Progress>) -> io::Result<()> {
    let began = Instant::now();
    let in_terminal = !env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk"));
    let asked = UNIX_EPOCH.elapsed().unwrap_or_default();
    let ticket =
        in_terminal.then(|| format!("{}-{} {}", std::process::id(), asked.as_nanos(), asked.as_millis()));
    let route = route(arguments).ok_or(ErrorKind::InvalidInput)?;

    let mut start = Vec::new();
    let mut has_dialog = false;
    if in_terminal && route.ends_with(PROMPT_EVENT) {
        io::stdin().take(KEPT_BYTES as u64).read_to_end(&mut start)?;
        // A subagent's dialog stays shut until its hook exits.
        let fields = serde_json::from_slice::<HashMap<String, &RawValue>>(&start);
        has_dialog = fields.is_ok_and(|fields| !fields.contains_key("agent_id"));
    }
    if has_dialog {
        let _ = progress.send(Progress::HasDialog);
    }
    let awaits_reply = !is_hung || has_dialog || route.ends_with(COMMAND_EVENT);
    let mut request = Request { route, ticket, body: Vec::new(), awaits_reply, progress };
    // The reply means that the hook has been taken, which keeps hooks in order.
    let mut outcome = request.send(start.as_slice().chain(io::stdin()));
    request.ticket.iter_mut().for_each(|ticket| ticket.push_str(" again"));
    if outcome.is_err() && has_dialog && is_dialog_open(began).is_some() {
        request.body = start;
        outcome = request.send_again(began);
    }
    let Some(mut hold) = outcome? else { return Ok(()) };
    let _ = request.progress.send(Progress::Held);
    loop {
        match hold.verdict() {
            Ok(Some(verdict)) => return io::stdout().write_all(verdict.as_bytes()),
            Ok(None) => return Ok(()),
            Err(_) if hold.is_runs => return Ok(()),
            Err(_) => match request.send_again(began)? {
                Some(next) => hold = next,
                None => return Ok(()),
            },
        }
    }
}

/// Claude Code does not tell a hook that its dialog was answered, so with no daemon the hook reads its
/// session's file in the registry. `None` if there is none to read.
fn is_dialog_open(asked: Instant) -> Option<bool> {
    let pid = claude_pid()?;
    let folder = env::var_os("CLAUDE_CONFIG_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".claude")))?;
    if test_kill_process(Pid::from_raw(pid as i32)?).is_err() {
        return Some(false);
    }
    let entry = std::fs::read(folder.join(format!("sessions/{pid}.json"))).ok()?;
    // A file that is being written says nothing.
    let is_waiting =
        serde_json::from_slice::<Value>(&entry).map_or(true, |entry| entry["status"] == "waiting");
    Some(is_waiting || asked.elapsed() < DIALOG_LAG)
}

fn claude_pid() -> Option<u32> {
    env::var("CLAUDE_PID").ok()?.parse().ok()
}

impl Request {
    fn send(&mut self, payload: impl Read) -> io::Result<Option<Hold>> {
        let daemon = http::connect()?;
        let _ = self.progress.send(Progress::Connected);
        daemon.set_nonblocking(!self.awaits_reply)?;
        let mut headers = Vec::new();
        headers.extend(claude_pid().map(|pid| (CLAUDE_PID_HEADER, pid.to_string())));
        headers.extend(self.ticket.clone().map(|ticket| (TICKET_HEADER, ticket)));
        http::post(&daemon, &self.route, &headers, Copying { source: payload, copy: &mut self.body })?;
        if !self.awaits_reply {
            return Ok(None);
        }
        let hold = Hold::of(Response::read(daemon.try_clone()?)?);
        if hold.as_ref().is_some_and(|hold| hold.is_runs) {
            daemon.set_read_timeout(Some(RUN_SILENCE))?;
        }
        Ok(hold)
    }

    /// It looks for a daemon for as long as the dialog is open.
    fn send_again(&mut self, asked: Instant) -> io::Result<Option<Hold>> {
        let (began, body) = (Instant::now(), std::mem::take(&mut self.body));
        loop {
            self.body.clear();
            match self.send(&body[..]) {
                Err(_) if is_dialog_open(asked).unwrap_or(began.elapsed() < RECONNECT_PATIENCE) => {
                    thread::sleep(RECONNECT_PAUSE)
                }
                outcome => return outcome,
            }
        }
    }
}

impl Hold {
    fn of(response: Response) -> Option<Self> {
        let whose = response.header(HOLD_HEADER).filter(|_| response.is_success)?;
        Some(Self { is_runs: whose != "session", body: response.body })
    }

    /// The body is heartbeats, which are empty lines, and then one line with a JSON object. An empty object,
    /// or anything else, is no verdict. It is an error if the body breaks off.
    fn verdict(&mut self) -> io::Result<Option<String>> {
        loop {
            let mut line = String::new();
            self.body.read_line(&mut line)?;
            if !line.ends_with('\n') {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            if line != "\n" {
                let fields = serde_json::from_str::<HashMap<String, &RawValue>>(&line);
                return Ok(fields.is_ok_and(|fields| !fields.is_empty()).then_some(line));
            }
        }
    }
}

impl<R: Read> Read for Copying<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        if self.copy.len() < KEPT_BYTES {
            self.copy.extend_from_slice(&buffer[..length]);
        }
        Ok(length)
    }
}

fn route(arguments: &[OsString]) -> Option<String> {
    match arguments {
        [] => Some("/hooks".to_owned()),
        [event] => {
            let is_name =
                |event: &&str| !event.is_empty() && event.bytes().all(|byte| byte.is_ascii_alphanumeric());
            event.to_str().filter(is_name).map(|event| format!("/hooks/{event}"))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELD: &str = "200 OK\r\nHOLD: session";

    /// The outer `None` stands for a body that broke off.
    fn verdict(head: &str, chunks: &[&str]) -> Option<Option<String>> {
        let head = head.replace("HOLD", HOLD_HEADER);
        let body: String = chunks.iter().map(|chunk| format!("{:x}\r\n{chunk}\r\n", chunk.len())).collect();
        let reply = format!("HTTP/1.1 {head}\r\ntransfer-encoding: chunked\r\n\r\n{body}");
        match Hold::of(Response::read(io::Cursor::new(reply)).unwrap()) {
            Some(mut hold) => hold.verdict().ok(),
            None => Some(None),
        }
    }

    #[test]
    fn a_verdict_is_whole_however_it_is_cut_into_chunks() {
        let line = "{\"decision\":{\"behavior\":\"allow\"}}\n";
        for cut in 1..line.len() {
            assert_eq!(verdict(HELD, &["\n", &line[..cut], &line[cut..]]), Some(Some(line.to_owned())));
            assert_eq!(verdict(HELD, &["\n", &line[..cut]]), None);
        }
    }

    #[test]
    fn only_an_object_in_a_held_success_is_a_verdict() {
        let line = "{\"decision\":\"allow\"}\n";
        assert_eq!(verdict("200 OK", &[line]), Some(None));
        assert_eq!(verdict("500 Internal Server Error\r\nHOLD: session", &[line]), Some(None));
        for other in ["{}\n", "{ broken\n", "[1]\n", "error\n"] {
            assert_eq!(verdict(HELD, &[other, line]), Some(None), "{other}");
        }
    }
}
