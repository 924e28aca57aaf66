//! Whatever the child started, however it has detached itself.

use std::io;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, wait};

/// How long they may take to end by themselves, and then how long the kernel may take.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(10);

/// Asks the family of a child that has exited to end, and kills those that do not.
pub fn end_all(child: Pid) {
    let began = Instant::now();
    let signal_all = |signal| {
        let group = kill_process_group(child, signal).is_ok();
        system::descendants().into_iter().filter(|pid| kill_process(*pid, signal).is_ok()).count() > 0
            || group
    };
    let mut remain = signal_all(Signal::TERM);
    while remain && began.elapsed() < 2 * GRACE {
        sleep(POLL);
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
        remain = if began.elapsed() < GRACE { system::any_remain(child) } else { signal_all(Signal::KILL) };
    }
}

pub use system::adopt_orphans;

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::os::unix::process::CommandExt;

    use rustix::process::{getpid, set_child_subreaper, set_parent_process_death_signal};

    use super::*;

    /// An agent that runs `bullpen` may have started the daemon, which holds everybody else.
    const SPARED: [&str; 2] = ["bullpend", "bullpen-keeper"];

    pub fn adopt_orphans(child: &mut Command) -> io::Result<()> {
        // SAFETY: it makes one system call, and allocates nothing.
        unsafe { child.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
        Ok(set_child_subreaper(Some(getpid()))?)
    }

    pub fn descendants() -> Vec<Pid> {
        let read = |entry: fs::DirEntry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let stat = fs::read(entry.path().join("stat")).ok()?;
            let stat = String::from_utf8_lossy(&stat);
            let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
            let parent = Pid::from_raw(fields.split_whitespace().nth(1)?.parse().ok()?)?;
            (!SPARED.contains(&name)).then_some((pid, parent))
        };
        let mut others: Vec<_> =
            fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect();
        let (mut family, mut searched) = (vec![getpid()], 0);
        while let Some(&elder) = family.get(searched) {
            family.extend(others.extract_if(.., |(_, parent)| *parent == elder).map(|(pid, _)| pid));
            searched += 1;
        }
        family.split_off(1)
    }

    pub fn any_remain(_child: Pid) -> bool {
        !descendants().is_empty()
    }
}

/// Elsewhere only the child's process group is known.
#[cfg(not(target_os = "linux"))]
mod system {
    use super::*;

    pub fn adopt_orphans(_child: &mut Command) -> io::Result<()> {
        Ok(())
    }

    pub fn descendants() -> Vec<Pid> {
        Vec::new()
    }

    pub fn any_remain(child: Pid) -> bool {
        rustix::process::test_kill_process_group(child).is_ok()
    }
}
