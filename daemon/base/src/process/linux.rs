use super::Description;
use rustix::time::{ClockId, clock_gettime};
use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, PidfdFlags, pidfd_open};
use tokio::net::UnixStream;

pub fn is_running(pid: u32, start_ticks: Option<u64>) -> bool {
    let Some(stat) = stat(pid) else { return false };
    !matches!(stat.split_whitespace().next(), Some("Z" | "X"))
        && (start_ticks.is_none() || start_ticks == start_in(&stat))
}

fn start_in(stat: &str) -> Option<u64> {
    stat.split_whitespace().nth(19)?.parse().ok()
}

pub fn description(pid: u32) -> Option<Description> {
    let start_ticks = start_in(&stat(pid)?)?;
    let after_boot = Duration::from_millis(start_ticks * 1000 / rustix::param::clock_ticks_per_second());
    let age = Duration::try_from(clock_gettime(ClockId::Boottime)).ok()?.saturating_sub(after_boot);
    let input = std::fs::read_link(format!("/proc/{pid}/fd/0")).ok()?;
    Some(Description {
        cwd: std::fs::read_link(format!("/proc/{pid}/cwd")).ok()?,
        started: SystemTime::now().checked_sub(age)?.into(),
        start_ticks,
        has_terminal: ["/dev/pts/", "/dev/tty"]
            .iter()
            .any(|start| input.to_string_lossy().starts_with(start)),
    })
}

pub fn shares_namespace(name: &str) -> bool {
    std::fs::read_link("/proc/self/ns/pid").is_ok_and(|own| name.ends_with(&*own.to_string_lossy()))
}

/// These two files can be read for any user's process, which the link to its namespace cannot.
pub fn find_contained(inner_pid: u32, start_ticks: u64) -> Option<u32> {
    let has_inner_pid = |pid: u32| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        let pids = status.lines().find_map(|line| line.strip_prefix("NSpid:")).unwrap_or_default();
        pids.split_whitespace().next_back() == Some(&inner_pid.to_string())
    };
    let mut pids = std::fs::read_dir("/proc")
        .ok()?
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.find(|pid| is_running(*pid, Some(start_ticks)) && has_inner_pid(*pid))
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

pub fn lock_holders(files: Vec<PathBuf>) -> Vec<(PathBuf, u32)> {
    // A line is such as `1: FLOCK ADVISORY WRITE 47 fe:00:10266359 0 EOF`.
    let lock = |line: &str| {
        let [_, "FLOCK", _, _, pid, file, ..] = Vec::from_iter(line.split_whitespace())[..] else {
            return None;
        };
        Some((pid.parse::<u32>().ok()?, file.rsplit(':').next()?.parse::<u64>().ok()?))
    };
    let locks =
        Vec::from_iter(fs::read_to_string("/proc/locks").unwrap_or_default().lines().filter_map(lock));
    // The device in that line is not the file's own on btrfs or an overlay, so the holder's open files confirm it.
    let has_open = |pid: u32, file: &PathBuf| {
        let mut open = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        open.any(|one| fs::read_link(one.path()).is_ok_and(|target| target.file_name() == file.file_name()))
    };
    let holder = |file: PathBuf| {
        let inode = file.metadata().ok()?.ino();
        let (pid, _) = locks.iter().find(|(pid, locked)| *locked == inode && has_open(*pid, &file))?;
        Some((file, *pid))
    };
    files.into_iter().filter_map(holder).collect()
}
