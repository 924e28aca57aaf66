use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};

use rustix::event::kqueue::{Event, EventFilter, EventFlags, ProcessEvents, kevent, kqueue};
use rustix::process::Pid;
use tokio::net::UnixStream;

/// Claude Code records no start time in ticks here, so a reused pid goes unnoticed.
pub fn is_running(pid: u32, _start_ticks: Option<u64>) -> bool {
    describe(pid).is_some_and(|process| process.pbsi_status != libc::SZOMB)
}

pub fn parent(pid: u32) -> Option<u32> {
    Some(describe(pid)?.pbsi_ppid)
}

pub fn name(pid: u32) -> Option<String> {
    let bytes = describe(pid)?.pbsi_comm.map(|byte| byte as u8);
    Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
}

/// A kqueue is itself readable once it has an event.
pub fn readable_on_exit(pid: Pid) -> io::Result<OwnedFd> {
    let (queue, filter) = (kqueue()?, EventFilter::Proc { pid, flags: ProcessEvents::EXIT });
    let change = Event::new(filter, EventFlags::ADD, std::ptr::null_mut());
    // SAFETY: the change names a process, and no descriptor that could be closed.
    unsafe { kevent(&queue, &[change], &mut [] as &mut [Event; 0], None)? };
    Ok(queue)
}

/// The short form, which the system gives for any user's process. `login` and sshd are root's.
fn describe(pid: u32) -> Option<libc::proc_bsdshortinfo> {
    let mut process = MaybeUninit::<libc::proc_bsdshortinfo>::uninit();
    let (pid, size) = (pid.try_into().ok()?, size_of_val(&process) as i32);
    // SAFETY: it writes `size` bytes at most, and the value is read only if it wrote them all.
    unsafe {
        let written =
            libc::proc_pidinfo(pid, libc::PROC_PIDT_SHORTBSDINFO, 0, process.as_mut_ptr().cast(), size);
        (written == size).then(|| process.assume_init())
    }
}

/// Whoever asks for these does without them here.
pub fn arguments(_pid: u32) -> Option<Vec<u8>> {
    None
}

pub fn variables(_pid: u32) -> Option<Vec<u8>> {
    None
}

/// Tokio asks for the pid too, which fails for a hook that has already left.
pub fn peer_user(stream: &UnixStream) -> Option<u32> {
    let (mut user, mut group) = (0, 0);
    // SAFETY: the descriptor is open, and both pointers are to our own variables.
    (unsafe { libc::getpeereid(stream.as_raw_fd(), &mut user, &mut group) } == 0).then_some(user)
}

pub fn description(_pid: u32) -> Option<super::Description> {
    None
}

/// A container runs in a virtual machine here.
pub fn shares_namespace(name: &str) -> bool {
    !name.starts_with("linux:")
}

pub fn find_contained(_inner_pid: u32, _start_ticks: u64) -> Option<u32> {
    None
}

/// The system does not tell who has an `flock`, so whoever has the file open is taken to.
pub fn lock_holders(files: Vec<std::path::PathBuf>) -> Vec<(std::path::PathBuf, u32)> {
    let holder = |file: std::path::PathBuf| {
        let printed = std::process::Command::new("/usr/sbin/lsof").arg("-t").arg(&file).output().ok()?.stdout;
        Some((file, String::from_utf8_lossy(&printed).lines().next()?.parse().ok()?))
    };
    files.into_iter().filter_map(holder).collect()
}
