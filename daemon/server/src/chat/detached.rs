//! The processes that a chat has started and let go of, as with `nohup` or `tmux new -d`. They outlive
//! the chat's process, as they would a `claude` in a terminal, and only the user's stop ends them.

use bullpen_agent::driver::CHAT_VARIABLE;
use bullpen_base::process;
use bullpen_base::task::off_thread;
use bullpen_dbus::Error;
use bullpen_keeper::family::{self, Member, Servers};
use rustix::process::Pid;

use super::record::Record;

/// A tmux server gives every pane the variables of whoever started it, so the first mark would claim the
/// user's panes too. `WINDOWID` is among the few that tmux takes from whoever makes each session. Programs
/// that read it as a number get 0, which is no window.
pub fn marks(record: &Record) -> [(&'static str, String); 2] {
    [(CHAT_VARIABLE, record.id.clone()), ("WINDOWID", format!("0 {}", record.id))]
}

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
    let [anywhere, in_tmux] = marks(record).map(|(name, value)| format!("{name}={value}"));
    let is_marked = |pid| {
        let variables = process::variables(number(pid));
        let is_in_tmux = variables.iter().any(|pair| pair.starts_with("TMUX_PANE="));
        variables.contains(if is_in_tmux { &in_tmux } else { &anywhere })
    };
    let keeper = record.running.and_then(|running| to_pid(running.keeper));
    let mut members = family::members(keeper, Servers::Spare, is_marked);
    if let Some(running) = record.running {
        members.retain(|member| process::lineage(number(member.pid)).all(|pid| pid != running.pid));
    }
    members
}

fn number(pid: Pid) -> u32 {
    pid.as_raw_pid().unsigned_abs()
}
