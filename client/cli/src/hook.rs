//! `bullpen hook`: forwards one hook to the daemon.
//!
//! Claude Code waits for this on every tool call, reads its output as a decision and takes a
//! failure as a veto. So whatever happens, it exits 0, and prints nothing but the user's own answer
//! to a prompt, or the outcome of one of the plugin's commands. It is quick unless it waits for one.
//! It never starts the daemon,
//! and uses only the Unix socket, since anybody might hold the TCP port.

use std::env;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use bullpen_dbus::{CLAUDE_PID_HEADER, HOLD_HEADER, HTTP_SOCKET, Paths, TICKET_HEADER};

/// Leaves half of the promised second for starting a process on a busy machine.
const DEADLINE: Duration = Duration::from_millis(500);
const CHUNK_BYTES: usize = 64 << 10;
/// The daemon holds no prompt with a larger body, so there is no need to keep one.
const KEPT_BYTES: usize = 17 << 20;
/// A subagent's dialog stays shut until this exits, so the daemon has to keep showing signs of life.
const RUN_SILENCE: Duration = Duration::from_secs(1);
const RECONNECT_PAUSE: Duration = Duration::from_millis(100);
const RECONNECT_PATIENCE: Duration = Duration::from_mins(10);

type Reply = BufReader<UnixStream>;

#[derive(PartialEq)]
enum Hold {
    Session,
    Run,
}

struct Request {
    route: String,
    /// With no terminal there is no dialog, and nobody expects to be asked.
    ticket: Option<String>,
    body: Vec<u8>,
}

pub fn forward(arguments: Vec<OsString>) {
    std::panic::set_hook(Box::new(|_| {}));
    // One deadline on a thread covers every place that can block: reading, connecting and writing.
    let (held, news) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        if exchange(&arguments, &held).is_err() {
            // Claude Code may still be writing the payload, and should not meet a closed pipe.
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
        }
    });
    if news.recv_timeout(DEADLINE).is_ok() {
        let _ = news.recv();
    }
}

fn exchange(arguments: &[OsString], held: &Sender<()>) -> io::Result<()> {
    let has_dialog = !env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk"));
    let asked = UNIX_EPOCH.elapsed().unwrap_or_default();
    let ticket =
        has_dialog.then(|| format!("{}-{} {}", std::process::id(), asked.as_nanos(), asked.as_millis()));
    let mut request =
        Request { route: route(arguments).ok_or(ErrorKind::InvalidInput)?, ticket, body: Vec::new() };
    // The reply means that the hook has been taken, which keeps hooks in order.
    let (mut reply, Some(hold)) = request.send(io::stdin())? else { return Ok(()) };
    let _ = held.send(());
    reply.get_ref().set_read_timeout((hold == Hold::Run).then_some(RUN_SILENCE))?;
    request.ticket.iter_mut().for_each(|ticket| ticket.push_str(" again"));
    loop {
        match verdict(&mut reply) {
            Ok(line) if line.trim() == "{}" => return Ok(()),
            Ok(line) => return io::stdout().write_all(line.as_bytes()),
            Err(_) if hold == Hold::Run => return Ok(()),
            Err(_) => match request.send_again()? {
                (next, Some(_)) => reply = next,
                (_, None) => return Ok(()),
            },
        }
    }
}

impl Request {
    fn send(&mut self, mut payload: impl Read) -> io::Result<(Reply, Option<Hold>)> {
        let mut daemon = connect()?;
        let mut unsent = Vec::new();
        write!(unsent, "POST {} HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n", self.route)?;
        if let Some(pid) = env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse::<u32>().ok()) {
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
                return read_head(&mut reply).map(|hold| (reply, hold));
            }
        }
    }

    fn send_again(&mut self) -> io::Result<(Reply, Option<Hold>)> {
        let (began, body) = (Instant::now(), std::mem::take(&mut self.body));
        loop {
            self.body.clear();
            match self.send(&body[..]) {
                Err(_) if began.elapsed() < RECONNECT_PATIENCE => thread::sleep(RECONNECT_PAUSE),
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
