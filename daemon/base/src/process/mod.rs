//! What the system tells about other processes. Linux and macOS each have a file.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

use std::collections::HashSet;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use bullpen_core::Time;
use rustix::process::Pid;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::net::UnixStream;
use tokio::runtime::Handle;
use tokio::task::AbortHandle;

/// Ends the climb if pids are reused under it.
const MAX_GENERATIONS: usize = 1024;

/// `start_ticks`, if given, must match too, since a pid is reused.
pub fn is_running(pid: u32, start_ticks: Option<u64>) -> bool {
    system::is_running(pid, start_ticks)
}

/// Whether `ancestor` started `pid`, directly or through others.
pub fn descends_from(pid: u32, ancestor: u32) -> bool {
    lineage(pid).skip(1).any(|parent| parent == ancestor)
}

/// The process and its ancestors, short of the first process, from which all descend.
pub fn lineage(pid: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(pid), |pid| system::parent(*pid))
        .take(MAX_GENERATIONS)
        .take_while(|pid| *pid > 1)
}

/// As far as the next of the `sessions`. What that one runs in is not this one's own.
pub fn own_lineage(pid: u32, sessions: &HashSet<u32>) -> impl Iterator<Item = u32> {
    lineage(pid).take_while(move |one| *one == pid || !sessions.contains(one))
}

/// The name of its program, as far as the system keeps it.
pub fn name(pid: u32) -> Option<String> {
    system::name(pid).map(|name| bullpen_core::one_line(&name))
}

/// Its arguments, or else its name, on one line.
pub fn command_line(pid: u32) -> Option<String> {
    let words = system::arguments(pid).filter(|words| !words.is_empty());
    words.map(|words| bullpen_core::one_line(&String::from_utf8_lossy(&words))).or_else(|| name(pid))
}

pub fn arguments(pid: u32) -> Vec<String> {
    words(system::arguments(pid))
}

/// Each `NAME=VALUE` that the process was started with.
pub fn variables(pid: u32) -> Vec<String> {
    words(system::variables(pid))
}

pub fn variable(pid: u32, name: &str) -> Option<String> {
    variables(pid).iter().find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

fn words(bytes: Option<Vec<u8>>) -> Vec<String> {
    String::from_utf8_lossy(&bytes.unwrap_or_default()).split_terminator('\0').map(str::to_owned).collect()
}

/// The process that holds an `flock` on each of these files, for those that are held. It takes no lock itself.
pub fn lock_holders(files: Vec<PathBuf>) -> Vec<(PathBuf, u32)> {
    if files.is_empty() { Vec::new() } else { system::lock_holders(files) }
}

/// What is known of a process that has not described itself.
pub struct Description {
    pub cwd: PathBuf,
    pub started: Time,
    pub start_ticks: u64,
    /// Its standard input is a terminal.
    pub has_terminal: bool,
}

pub fn describe(pid: u32) -> Option<Description> {
    system::description(pid)
}

/// Whether the pids of the namespace that ends in this name, such as `pid:[4026531836]`, are those that we see.
pub fn shares_namespace(name: &str) -> bool {
    system::shares_namespace(name)
}

/// Our pid for the process that has `inner_pid` in a container, and started at these ticks.
pub fn find_contained(inner_pid: u32, start_ticks: u64) -> Option<u32> {
    system::find_contained(inner_pid, start_ticks)
}

/// Where we find the file that is at `path` for this process, which may be in a container.
pub fn path_within(pid: u32, path: &Path) -> PathBuf {
    format!("/proc/{pid}/root{}", path.display()).into()
}

/// The device of the terminal that it reads, where the system tells that.
pub fn terminal(pid: u32) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{pid}/fd/0")).ok().filter(|device| device.starts_with("/dev"))
}

/// The regular file that it prints to, where the system tells that.
pub fn output_file(pid: u32) -> Option<PathBuf> {
    Some(PathBuf::from(format!("/proc/{pid}/fd/1"))).filter(|file| file.is_file())
}

/// The processes that it has started itself, where the system tells that.
pub fn children(pid: u32) -> Vec<u32> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().flat_map(str::parse).collect()
}

/// The process at the other end of a socket, as the kernel tells it.
pub fn of_peer(stream: &UnixStream) -> Option<u32> {
    stream.peer_cred().ok()?.pid()?.try_into().ok()
}

pub fn is_peer_our_user(stream: &UnixStream) -> bool {
    system::peer_user(stream) == Some(rustix::process::geteuid().as_raw())
}

/// Calls back when a process exits, unless it is dropped first.
pub struct ExitWatch(AbortHandle);

impl ExitWatch {
    pub fn new(pid: u32, runtime: &Handle, on_exit: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        let descriptor: OwnedFd = system::readable_on_exit(to_pid(pid).ok_or(io::ErrorKind::InvalidInput)?)?;
        let _runtime = runtime.enter();
        // SAFETY: an `OwnedFd` is one open descriptor for as long as it lives.
        let descriptor = unsafe { AsyncFd::register_with_interest(descriptor, Interest::READABLE) }?;
        let task = runtime.spawn(async move {
            if descriptor.readable().await.is_ok() {
                on_exit();
            }
        });
        Ok(Self(task.abort_handle()))
    }
}

impl Drop for ExitWatch {
    fn drop(&mut self) {
        self.0.abort();
    }
}

fn to_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(pid.try_into().ok()?)
}
