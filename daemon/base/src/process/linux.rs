use std::io;
use std::os::fd::OwnedFd;

use rustix::process::{Pid, PidfdFlags, pidfd_open};
use tokio::net::UnixStream;

pub fn is_running(pid: u32, start_ticks: Option<u64>) -> bool {
    let Some(stat) = stat(pid) else { return false };
    let mut fields = stat.split_whitespace();
    let (state, started) = (fields.next(), fields.nth(18).and_then(|ticks| ticks.parse().ok()));
    !matches!(state, Some("Z" | "X")) && (start_ticks.is_none() || start_ticks == started)
}

pub fn parent(pid: u32) -> Option<u32> {
    stat(pid)?.split_whitespace().nth(1)?.parse().ok()
}

/// The fields after the second, which is the program's name in brackets and may hold anything.
fn stat(pid: u32) -> Option<String> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit(')').next().map(str::to_owned)
}

pub fn readable_on_exit(pid: Pid) -> io::Result<OwnedFd> {
    Ok(pidfd_open(pid, PidfdFlags::empty())?)
}

pub fn name(pid: u32) -> Option<String> {
    std::fs::read_to_string(format!("/proc/{pid}/comm")).ok()
}

/// Each ends in a NUL.
pub fn arguments(pid: u32) -> Option<Vec<u8>> {
    std::fs::read(format!("/proc/{pid}/cmdline")).ok()
}

/// Each ends in a NUL.
pub fn variables(pid: u32) -> Option<Vec<u8>> {
    std::fs::read(format!("/proc/{pid}/environ")).ok()
}

pub fn peer_user(stream: &UnixStream) -> Option<u32> {
    stream.peer_cred().ok().map(|peer| peer.uid())
}
