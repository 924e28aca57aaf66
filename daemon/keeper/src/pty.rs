//! A child in a terminal. Each thing that the keeper waits for has a thread, so none holds up another.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{sleep, spawn};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, ioctl_tiocsctty, kill_process_group, setsid};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{
    InputModes, LocalModes, OptionalActions, Winsize, tcgetattr, tcgetpgrp, tcsetattr, tcsetwinsize,
};

use crate::input::Inbound;
use crate::keep::{self, is_reaped, with_room_on_disk};
use crate::{Exit, Folder, RING_FOR_ROOM, RING_TO_END, RING_TO_RESIZE, family};

/// Output goes into numbered files of this size, and the daemon removes those that it has saved.
pub const SEGMENT_BYTES: u64 = 1 << 20;
/// With this many left, the child waits.
pub const MOST_SEGMENTS: u64 = 32;
/// How long the child may take to end after each signal.
const GRACE: Duration = Duration::from_secs(1);
/// For the last output, since a process that was spared may hold the terminal open.
const DRAIN: Duration = Duration::from_millis(500);

/// Ctrl+Z: plain, in the kitty keyboard protocol, and with xterm's modifyOtherKeys.
const SUSPEND_KEYS: [&[u8]; 3] = [b"\x1a", b"\x1b[122;5", b"\x1b[27;5;122~"];
const WAKE_PAUSE: Duration = Duration::from_millis(50);
/// For five seconds, since a busy program may be slow to read the key.
const WAKE_LOOKS: u32 = 100;

static TOLD_TO_END: AtomicBool = AtomicBool::new(false);
/// Zero while no thread runs [`wake`].
static LOOKS_LEFT: AtomicU32 = AtomicU32::new(0);

#[derive(Debug, Clone, Copy)]
pub struct Pty {
    pub columns: u16,
    pub rows: u16,
    /// What the child has detached lives on even if it is told to end, as when any terminal closes.
    pub spares_family: bool,
}

impl Pty {
    pub fn argument(self) -> String {
        format!("--pty={},{},{}", self.columns, self.rows, self.spares_family)
    }

    pub(crate) fn from_argument(argument: &str) -> Option<Self> {
        let (columns, rest) = argument.strip_prefix("--pty=")?.split_once(',')?;
        let (rows, spares) = rest.split_once(',')?;
        Some(Self {
            columns: columns.parse().ok()?,
            rows: rows.parse().ok()?,
            spares_family: spares.parse().ok()?,
        })
    }
}

pub fn keep(folder: &Folder, command: &mut Command, settings: Pty) -> io::Result<Exit> {
    let input = File::options().read(true).write(true).open(folder.input())?;
    let terminal = Arc::new(open(command)?);
    resize(&terminal, settings.columns, settings.rows)?;
    let child = Pid::from_child(&keep::start(folder, command)?);
    // It holds the child's side open, which would hide the end of the output.
    *command = Command::new("");

    let ((room, has_room), (copying, copied)) = (mpsc::sync_channel(1), mpsc::channel::<()>());
    let (typed_into, listened_for, rung) = (terminal.clone(), terminal.clone(), room.clone());
    let segments = folder.clone();
    spawn(move || feed(input, &typed_into, child));
    spawn(move || listen(child, &listened_for, &rung));
    spawn(move || {
        let _copying = copying;
        copy(&terminal, &segments, &has_room);
    });

    let exit = keep::wait_for(child)?;
    if !settings.spares_family && TOLD_TO_END.load(SeqCst) {
        family::end_all(child, family::Servers::Include);
    }
    let _ = room.try_send(());
    let _ = copied.recv_timeout(DRAIN);
    Ok(exit)
}

/// Returns our side, and gives `command` the other.
fn open(command: &mut Command) -> io::Result<File> {
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&ours, FdFlags::CLOEXEC)?;
    grantpt(&ours)?;
    unlockpt(&ours)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
    let mut modes = tcgetattr(&theirs)?;
    modes.input_modes |= InputModes::IUTF8;
    tcsetattr(&theirs, OptionalActions::Now, &modes)?;
    command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs);
    // SAFETY: these are plain system calls, and allocate nothing.
    unsafe {
        command.pre_exec(|| {
            setsid()?;
            Ok(ioctl_tiocsctty(rustix::stdio::stdin())?)
        })
    };
    Ok(ours.into())
}

fn resize(terminal: &File, ws_col: u16, ws_row: u16) -> io::Result<()> {
    Ok(tcsetwinsize(terminal, Winsize { ws_col, ws_row, ws_xpixel: 0, ws_ypixel: 0 })?)
}

fn listen(child: Pid, terminal: &Arc<File>, room: &SyncSender<()>) -> io::Result<()> {
    let mut bell = io::stdin().lock();
    loop {
        match read(&mut bell)? {
            [RING_FOR_ROOM] => _ = room.try_send(()),
            [RING_TO_RESIZE] => {
                _ = resize(
                    terminal,
                    u16::from_le_bytes(read(&mut bell)?),
                    u16::from_le_bytes(read(&mut bell)?),
                );
            }
            [RING_TO_END] => end(child, terminal),
            _ => {}
        }
    }
}

fn read<const N: usize>(from: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes).map(|()| bytes)
}

/// A shell ignores TERM, and passes a hang-up on to its jobs.
fn end(child: Pid, terminal: &File) {
    TOLD_TO_END.store(true, SeqCst);
    for signal in [Signal::HUP, Signal::TERM, Signal::KILL] {
        for group in tcgetpgrp(terminal).ok().filter(|group| *group != child).into_iter().chain([child]) {
            if !is_reaped() {
                let _ = kill_process_group(group, signal).and(kill_process_group(group, Signal::CONT));
            }
        }
        sleep(GRACE);
    }
}

fn feed(input: File, terminal: &Arc<File>, child: Pid) -> io::Result<()> {
    let mut inbound = Inbound::new(BufReader::new(input));
    loop {
        let bytes = inbound.next()?;
        // It fails only while nothing has the child's side open.
        let _ = (&**terminal).write_all(&bytes);
        let has_key = |key: &&[u8]| bytes.windows(key.len()).any(|part| part == *key);
        if SUSPEND_KEYS.iter().any(has_key) && LOOKS_LEFT.swap(WAKE_LOOKS, SeqCst) == 0 {
            let terminal = terminal.clone();
            spawn(move || wake(child, &terminal));
        }
    }
}

/// A full-screen program answers Ctrl+Z by putting the terminal back in line mode, and then waits for its
/// shell's `fg`. The child has no shell above it, so the keeper stands in for one.
fn wake(child: Pid, terminal: &File) {
    while LOOKS_LEFT.fetch_sub(1, SeqCst) > 1 {
        sleep(WAKE_PAUSE);
        let reads_lines =
            tcgetattr(terminal).is_ok_and(|modes| modes.local_modes.contains(LocalModes::ICANON));
        if reads_lines && tcgetpgrp(terminal) == Ok(child) && !is_reaped() {
            let _ = kill_process_group(child, Signal::CONT);
        }
    }
}

fn copy(mut terminal: &File, folder: &Folder, has_room: &Receiver<()>) -> Option<()> {
    let mut buffer = [0; 16 << 10];
    for number in 0u64.. {
        let oldest = number.checked_sub(MOST_SEGMENTS).map(|oldest| folder.segment(oldest));
        while !is_reaped() && oldest.as_ref().is_some_and(|oldest| oldest.exists()) {
            has_room.recv().ok()?;
        }
        let mut segment = with_room_on_disk(|| File::create(folder.segment(number)))?;
        let mut rest = (&mut terminal).take(SEGMENT_BYTES);
        while rest.limit() > 0 {
            let length = rest.read(&mut buffer).ok().filter(|length| *length > 0)?;
            keep::spool(&mut segment, &buffer[..length]);
        }
    }
    None
}
