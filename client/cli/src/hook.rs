//! `bullpen hook`: forwards one hook to the daemon.
//!
//! Claude Code waits for this on every tool call, reads its output as a decision and takes a
//! failure as a veto. So whatever happens, it exits 0, and prints nothing but the user's own answer
//! to a prompt, or the outcome of one of the plugin's commands. It is quick unless it waits for one.
//! It never starts the daemon, and uses only the Unix socket, since anybody might hold the TCP port.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use bullpen_dbus::{CLAUDE_PID_HEADER, HOLD_HEADER, HTTP_SOCKET, Paths, TICKET_HEADER};
use rustix::process::{Pid, test_kill_process};
use serde_json::Value;
use serde_json::value::RawValue;

/// Leaves half of the promised second for starting a process on a busy machine.
const DEADLINE: Duration = Duration::from_millis(500);
/// Once a hook has run out of time, the next ones leave their payload in the socket and go.
const HUNG_DEADLINE: Duration = Duration::from_millis(50);
const PROMPT_EVENT: &str = "PermissionRequest";
const COMMAND_EVENT: &str = "UserPromptExpansion";
const ANSWERED_EVENTS: [&str; 2] = [PROMPT_EVENT, COMMAND_EVENT];
/// The registry tells of a dialog within this time of its hook.
const DIALOG_LAG: Duration = Duration::from_secs(1);
const CHUNK_BYTES: usize = 64 << 10;
/// The daemon holds no prompt with a larger body, so there is no need to keep one.
const KEPT_BYTES: usize = 17 << 20;
/// A subagent's dialog stays shut until this exits, so the daemon has to keep showing signs of life.
const RUN_SILENCE: Duration = Duration::from_secs(1);
const RECONNECT_PAUSE: Duration = Duration::from_millis(100);
/// For a session of which the registry says nothing.
const RECONNECT_PATIENCE: Duration = Duration::from_mins(10);

type Reply = BufReader<UnixStream>;

#[derive(PartialEq)]
enum Hold {
    Session,
    Run,
}

/// What the thread that talks to the daemon tells the one that keeps the deadline.
enum News {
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
    news: Sender<News>,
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
    let (sender, news) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        if exchange(&arguments, is_hung, sender.clone()).is_err() {
            // Claude Code may still be writing the payload, and should not meet a closed pipe.
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
        }
    });
    let (mut is_connected, mut has_dialog) = (false, false);
    loop {
        match news.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(News::Connected) => is_connected = true,
            Ok(News::HasDialog) => has_dialog = true,
            Ok(News::Held) => return news.iter().for_each(drop),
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

fn exchange(arguments: &[OsString], is_hung: bool, news: Sender<News>) -> io::Result<()> {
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
        let _ = news.send(News::HasDialog);
    }
    let awaits_reply = !is_hung || has_dialog || route.ends_with(COMMAND_EVENT);
    let mut request = Request { route, ticket, body: Vec::new(), awaits_reply, news };
    // The reply means that the hook has been taken, which keeps hooks in order.
    let mut outcome = request.send(start.as_slice().chain(io::stdin()));
    request.ticket.iter_mut().for_each(|ticket| ticket.push_str(" again"));
    if outcome.is_err() && has_dialog && is_dialog_open(began).is_some() {
        request.body = start;
        outcome = request.send_again(began);
    }
    let (mut reply, Some(hold)) = outcome? else { return Ok(()) };
    let _ = request.news.send(News::Held);
    reply.get_ref().set_read_timeout((hold == Hold::Run).then_some(RUN_SILENCE))?;
    loop {
        match verdict(&mut reply) {
            Ok(line) if line.trim() == "{}" => return Ok(()),
            Ok(line) => return io::stdout().write_all(line.as_bytes()),
            Err(_) if hold == Hold::Run => return Ok(()),
            Err(_) => match request.send_again(began)? {
                (next, Some(_)) => reply = next,
                (_, None) => return Ok(()),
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
    fn send(&mut self, mut payload: impl Read) -> io::Result<(Reply, Option<Hold>)> {
        let mut daemon = connect()?;
        let _ = self.news.send(News::Connected);
        daemon.set_nonblocking(!self.awaits_reply)?;
        let mut unsent = Vec::new();
        write!(unsent, "POST {} HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n", self.route)?;
        if let Some(pid) = claude_pid() {
            write!(unsent, "{CLAUDE_PID_HEADER}: {pid}\r\n")?;
        }
        self.ticket.iter().try_for_each(|ticket| write!(unsent, "{TICKET_HEADER}: {ticket}\r\n"))?;
        unsent.extend_from_slice(b"\r\n");
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            let length = payload.read(&mut chunk)?;
            if self.body.len() < KEPT_BYTES {
                self.body.extend_from_slice(&chunk[..length]);
            }
            write!(unsent, "{length:x}\r\n")?;
            unsent.extend_from_slice(&chunk[..length]);
            unsent.extend_from_slice(b"\r\n");
            if length == 0 || unsent.len() >= CHUNK_BYTES {
                daemon.write_all(&unsent)?;
                unsent.clear();
            }
            if length == 0 {
                let mut reply = BufReader::new(daemon);
                let hold = if self.awaits_reply { read_head(&mut reply)? } else { None };
                return Ok((reply, hold));
            }
        }
    }

    /// It looks for a daemon for as long as the dialog is open.
    fn send_again(&mut self, asked: Instant) -> io::Result<(Reply, Option<Hold>)> {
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

/// To the HTTP socket of a daemon that has not been stopped.
pub fn connect() -> io::Result<UnixStream> {
    let paths = Paths::from_env().map_err(io::Error::other)?;
    let mut sockets = paths.socket_candidates(HTTP_SOCKET).filter(|_| !paths.stop_mark().exists());
    Ok(sockets.find_map(|socket| UnixStream::connect(socket).ok()).ok_or(ErrorKind::NotConnected)?)
}

fn read_head(reply: &mut Reply) -> io::Result<Option<Hold>> {
    let mut hold = None;
    loop {
        let line = whole_line(reply)?;
        match line.trim_end().split_once(": ") {
            Some((HOLD_HEADER, whose)) => {
                hold = Some(if whose == "session" { Hold::Session } else { Hold::Run })
            }
            _ if line == "\r\n" => return Ok(hold),
            _ => {}
        }
    }
}

/// The other lines are heartbeats, and the lengths of chunks.
fn verdict(reply: &mut Reply) -> io::Result<String> {
    loop {
        let line = whole_line(reply)?;
        if line.starts_with('{') {
            return Ok(line);
        }
    }
}

fn whole_line(reply: &mut Reply) -> io::Result<String> {
    let mut line = String::new();
    reply.read_line(&mut line)?;
    if line.ends_with('\n') { Ok(line) } else { Err(ErrorKind::UnexpectedEof.into()) }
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
