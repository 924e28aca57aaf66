//! Whatever a child has started, however it has detached itself.

use std::io;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, test_kill_process_group, wait,
};

pub(crate) use self::system::adopt_orphans;

/// How long they may take to end by themselves, and then how long the kernel may take.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(10);
/// An agent that runs `bullpen` may have started the daemon, which holds everybody else.
const SPARED: [&str; 2] = ["bullpend", "bullpen-keeper"];

const TMUX_SERVER: &str = "tmux: server";

/// What to do with a tmux server, which may hold other people's sessions too. It ends with its last pane.
#[derive(Clone, Copy, PartialEq)]
pub enum Servers {
    Spare,
    Include,
}

pub struct Member {
    pub pid: Pid,
    parent: Pid,
    pub name: String,
}

/// The running processes that descend from `elder` or that `is_chosen` picks, with all their descendants.
pub fn members(elder: Option<Pid>, servers: Servers, is_chosen: impl Fn(Pid) -> bool) -> Vec<Member> {
    let mut others = system::processes();
    others.retain(|other| !SPARED.contains(&other.name.as_str()));
    others.retain(|other| servers == Servers::Include || other.name != TMUX_SERVER);
    let mut family =
        Vec::from_iter(others.extract_if(.., |one| Some(one.parent) == elder || is_chosen(one.pid)));
    let mut searched = 0;
    while let Some(parent) = family.get(searched).map(|member| member.pid) {
        family.extend(others.extract_if(.., |other| other.parent == parent));
        searched += 1;
    }
    family
}

/// Asks those that `find` gives to end, and kills those that it still gives after a moment.
pub fn end(find: impl Fn() -> Vec<Member>) {
    insist(|signal| send(&find(), signal));
}

/// Ends the whole family of a child that has exited.
pub(crate) fn end_all(child: Pid, servers: Servers) {
    insist(|signal| {
        reap();
        send_to_group(child, signal) | send(&members(Some(getpid()), servers, |_| false), signal)
    });
}

/// Ends the helpers of a child that has exited, as closing its terminal would. What has left its process
/// group lives on.
pub(crate) fn end_group(child: Pid) {
    insist(|signal| {
        reap();
        send_to_group(child, signal)
    });
}

/// `send` tells whether anybody is left. With no signal, it only looks.
fn insist(send: impl Fn(Option<Signal>) -> bool) {
    let began = Instant::now();
    let mut remain = send(Some(Signal::TERM));
    while remain && began.elapsed() < 2 * GRACE {
        sleep(POLL);
        remain = send((began.elapsed() >= GRACE).then_some(Signal::KILL));
    }
}

fn send(members: &[Member], signal: Option<Signal>) -> bool {
    let is_there = |member: &&Member| signal.is_none_or(|signal| kill_process(member.pid, signal).is_ok());
    members.iter().filter(is_there).count() > 0
}

fn send_to_group(leader: Pid, signal: Option<Signal>) -> bool {
    match signal {
        Some(signal) => kill_process_group(leader, signal).is_ok(),
        None => test_kill_process_group(leader).is_ok(),
    }
}

fn reap() {
    while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::os::unix::process::CommandExt;

    use rustix::process::{set_child_subreaper, set_parent_process_death_signal};

    use super::*;

    pub fn adopt_orphans(child: &mut Command) -> io::Result<()> {
        // SAFETY: it makes one system call, and allocates nothing.
        unsafe { child.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
        Ok(set_child_subreaper(Some(getpid()))?)
    }

    pub fn processes() -> Vec<Member> {
        let read = |entry: fs::DirEntry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let stat = fs::read(entry.path().join("stat")).ok()?;
            let stat = String::from_utf8_lossy(&stat);
            let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
            let mut fields = fields.split_whitespace();
            let is_running = fields.next()? != "Z";
            let parent = Pid::from_raw(fields.next()?.parse().ok()?)?;
            is_running.then(|| Member { pid, parent, name: name.to_owned() })
        };
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
    }
}

/// Elsewhere only the child's process group is known.
#[cfg(not(target_os = "linux"))]
mod system {
    use super::*;

    pub fn adopt_orphans(_child: &mut Command) -> io::Result<()> {
        Ok(())
    }

    pub fn processes() -> Vec<Member> {
        Vec::new()
    }
}
