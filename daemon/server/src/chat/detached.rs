//! The processes that a chat has started and let go of, as with `nohup` or `tmux new -d`. They outlive
//! the chat's process, as they would a `claude` in a terminal, and only the user's stop ends them.

use bullpen_claude::launch::CHAT_VARIABLE;
use bullpen_dbus::Error;
use bullpen_keeper::family::{self, Member};
use rustix::process::Pid;

use super::record::Record;
use crate::daemon::off_thread;
use crate::process;

/// Each as its command line, with its pid.
pub async fn list(record: Record) -> Result<Vec<String>, Error> {
    let describe = |Member { pid, name, .. }| {
        format!("{} (pid {pid})", process::command_line(number(pid)).unwrap_or(name))
    };
    off_thread(move || find(&record).into_iter().map(describe).collect()).await
}

pub async fn end(record: Record) -> Result<(), Error> {
    off_thread(move || family::end(|| find(&record))).await
}

/// Those of the present process have its keeper for a parent. Those of earlier ones have only their variable.
fn find(record: &Record) -> Vec<Member> {
    let to_pid = |pid: u32| Pid::from_raw(pid as i32);
    let mark = format!("{CHAT_VARIABLE}={}", record.id);
    let keeper = record.running.and_then(|running| to_pid(running.keeper));
    let mut members = family::members(keeper, |pid| process::has_variable(number(pid), &mark));
    if let Some(running) = record.running {
        members.retain(|member| process::lineage(number(member.pid)).all(|pid| pid != running.pid));
    }
    members
}

fn number(pid: Pid) -> u32 {
    pid.as_raw_pid().unsigned_abs()
}
