//! Keepers, as the daemon sees them. Dropping anything here leaves a keeper and its child running.

mod pipes;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use bullpen_base::environment::Limits;
use bullpen_core::one_line;
use bullpen_dbus::{in_new_session, sibling_program};
use bullpen_keeper::{Folder, Pty, RING_TO_END, SCOPE_OPTION};
use nix::sys::signal::{self, SigHandler};
use nix::sys::stat::Mode;
use rustix::fs::OFlags;
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

pub use self::pipes::Kept;
use crate::service::systemd;

/// More than a keeper takes to kill whatever does not end.
pub const ENDING: Duration = Duration::from_secs(10);
pub const DISK_RETRY: Duration = Duration::from_secs(1);
/// What `rm -r` gets to reach the keepers' folders.
const DELETION: Duration = Duration::from_millis(500);
const LAST_WORDS_BYTES: u64 = 2048;

/// The keeper takes the folder of `child`, the variables that are set on it and no others, and passes them
/// on. It blocks for as long as that folder does. Returns the keeper's pid.
pub fn spawn(folder: &Folder, pty: Option<Pty>, child: &Command, limits: Option<Limits>) -> io::Result<u32> {
    let fifo = |path: PathBuf| {
        nix::unistd::mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR)?;
        File::options().read(true).write(true).open(path)
    };
    let program = sibling_program("bullpen-keeper");
    let mut keeper = tokio::process::Command::new(&program);
    let scope = systemd::new_scope_name();
    keeper.args(scope.iter().map(|scope| format!("{SCOPE_OPTION}{scope}")));
    keeper.args(pty.map(Pty::argument)).arg(&folder.0).arg(child.get_program()).args(child.get_args());
    keeper.current_dir(child.get_current_dir().unwrap_or(Path::new("/")));
    keeper.env_clear().envs(child.get_envs().filter_map(|(name, value)| Some((name, value?))));
    // SAFETY: these are plain system calls, and allocate nothing.
    unsafe {
        keeper.pre_exec(move || {
            // A daemon that a script started in the background ignores some signals, and would pass that on.
            for ignored in signal::Signal::iterator() {
                let _ = signal::signal(ignored, SigHandler::SigDfl);
            }
            if let Some(limits) = &limits {
                limits.apply();
            }
            Ok(())
        })
    };
    pty.map(|_| fifo(folder.input())).transpose()?;
    let errors = File::options().create(true).append(true).open(folder.errors())?;
    // It has its FIFOs from its first instant, so no daemon can take it for gone.
    keeper.stdin(fifo(folder.bell())?).stdout(fifo(folder.news())?).stderr(errors);
    let keeper = in_new_session(&mut keeper).spawn();
    let pid = keeper
        .map_err(|error| io::Error::other(format!("{}: {error}", program.display())))?
        .id()
        .unwrap_or_default();
    if let Some(scope) = scope {
        let name = Path::new(child.get_program()).file_name().unwrap_or_default().display();
        let place = child.get_current_dir().unwrap_or(Path::new("/")).display();
        tokio::spawn(systemd::move_to_scope(scope, pid, one_line(&format!("Bullpen: {name} in {place}"))));
    }
    Ok(pid)
}

/// `None` once the keeper has gone.
#[derive(Default)]
pub struct OutputSignal(Option<pipe::Receiver>);

impl OutputSignal {
    pub fn open(folder: &Folder) -> io::Result<Self> {
        // A FIFO whose writer went before it was opened never polls as ready.
        let Some(mut fifo) = open_news(folder)? else { return Ok(Self(None)) };
        if !cfg!(target_os = "macos") {
            return pipe::Receiver::from_file(fifo).map(Some).map(Self);
        }
        // There kqueue never tells of a FIFO's end. A blocking read does, and kqueue tells of a pipe's.
        let (reader, mut writer) = io::pipe()?;
        rustix::fs::fcntl_setfl(&fifo, OFlags::empty())?;
        std::thread::Builder::new().spawn(move || io::copy(&mut fifo, &mut writer))?;
        pipe::Receiver::from_owned_fd(reader.into()).map(Some).map(Self)
    }

    /// Returns when there may be more output, or the keeper has gone. It is safe to cancel.
    pub async fn next(&mut self) {
        if let Some(news) = &mut self.0
            && !matches!(news.read(&mut [0; 4096]).await, Ok(1..))
        {
            self.0 = None;
        }
    }

    pub fn has_ended(&self) -> bool {
        self.0.is_none()
    }
}

/// `None` if the keeper has gone. It may use up a byte of news, so the output has to be read afterwards.
pub fn open_news(folder: &Folder) -> io::Result<Option<File>> {
    let fifo = File::options().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(folder.news())?;
    Ok((rustix::io::read(&fifo, &mut [0; 1]) != Ok(0)).then_some(fifo))
}

/// It fails only if the keeper has gone, which its news tells.
pub fn ring(folder: &Folder, bytes: &[u8]) {
    let _ = open_to_write(&folder.bell()).and_then(|mut bell| bell.write(bytes));
}

/// A FIFO that neither waits for its reader nor for room.
pub fn open_to_write(fifo: &Path) -> io::Result<File> {
    File::options().write(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(fifo)
}

/// The child gets a moment to end, and is then killed.
pub fn end(folder: &Folder) {
    // With no room for the mark, a daemon that dies just now takes the end for a crash.
    let _ = File::create(ending_mark(folder));
    ring(folder, &[RING_TO_END]);
}

/// Ends those of these keepers whose folders are gone, since no daemon could ever reach them. It blocks
/// the whole daemon, which is to take no more calls.
pub fn end_homeless(keepers: impl Iterator<Item = (Folder, u32)>) {
    std::thread::sleep(DELETION);
    for (_, keeper) in keepers.filter(|(folder, _)| !folder.bell().exists()) {
        let _ = Pid::from_raw(keeper as i32).map(|pid| kill_process(pid, Signal::TERM));
    }
}

pub fn was_told_to_end(folder: &Folder) -> bool {
    ending_mark(folder).exists()
}

fn ending_mark(folder: &Folder) -> PathBuf {
    folder.0.join("ending")
}

/// The end of the keeper's standard error, which a child on pipes shares.
pub fn last_words(folder: &Folder) -> String {
    let read = || {
        let errors = File::open(folder.errors())?;
        let length = errors.metadata()?.len();
        let mut bytes = vec![0; length.min(LAST_WORDS_BYTES) as usize];
        errors.read_exact_at(&mut bytes, length.saturating_sub(LAST_WORDS_BYTES)).map(|()| bytes)
    };
    String::from_utf8_lossy(&read().unwrap_or_default()).trim().to_owned()
}

/// For a folder that outlasts its keeper.
pub fn remove_fifos(folder: &Folder) {
    for fifo in [folder.bell(), folder.news(), folder.input()] {
        let _ = fs::remove_file(fifo);
    }
}

pub fn remove(folder: &Folder) {
    match fs::remove_dir_all(&folder.0) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            tracing::warn!("cannot remove {}: {error}", folder.0.display())
        }
        _ => {}
    }
}
