//! Which session runs in which terminal, and which one started it.

use std::collections::{BTreeMap, HashSet};

use bullpen_base::process;
use bullpen_core::{Process, Time};
use bullpen_dbus::TerminalKind;

use super::Terminals;
use super::handle::Handle;
use super::record::Record;

pub async fn run(terminals: Terminals) {
    let mut entries = terminals.observer.entries.clone();
    // A process stays where it is, so its ancestors are read once.
    let mut homes: BTreeMap<(u32, Time), Option<Handle>> = BTreeMap::new();
    loop {
        let running = terminals.those(|record| record.terminal.is_running());
        let listed = if running.is_empty() { Vec::new() } else { entries.borrow_and_update().clone() };
        let processes = Vec::from_iter(listed.iter().map(|entry| entry.process.clone()));
        let pids: HashSet<u32> = processes.iter().map(|one| one.pid).collect();
        homes.retain(|(pid, _), _| pids.contains(pid));
        for entry in &listed {
            let home =
                || process::own_lineage(entry.shown_by()?, &pids).find_map(|pid| terminals.of_process(pid));
            let known = homes.entry((entry.process.pid, entry.process.started)).or_insert_with(home);
            // A job comes and goes with the process that shows it.
            if entry.process.job.is_some() {
                *known = home();
            }
        }
        for handle in running {
            let is_here =
                |one: &&Process| homes[&(one.pid, one.started)].as_ref().is_some_and(|home| home.is(&handle));
            let record = handle.record();
            let inside = processes.iter().filter(is_here).max_by_key(|one| one.started).cloned();
            let outside =
                processes.iter().find(|one| one.pid != 0 && one.pid == record.orchestrator_pid).cloned();
            if linked(record.clone(), inside.as_ref(), outside.as_ref()) != record {
                let relink = handle.work(move |engine| {
                    if inside.is_none() && record.session_pid != 0 {
                        engine.screen().forget_status();
                    }
                    engine
                        .change(|record| *record = linked(record.clone(), inside.as_ref(), outside.as_ref()));
                });
                let _ = relink.await;
            }
        }
        if entries.changed().await.is_err() {
            return;
        }
    }
}

fn linked(mut record: Record, inside: Option<&Process>, orchestrator: Option<&Process>) -> Record {
    let terminal = &mut record.terminal;
    (record.session_pid, record.orchestrator_pid) =
        (inside.map_or(0, |one| one.pid), orchestrator.map_or(0, |one| one.pid));
    if let Some(inside) = inside {
        let earlier = std::mem::replace(&mut terminal.session, inside.session.to_string());
        if !earlier.is_empty() && earlier != terminal.session && !record.earlier_sessions.contains(&earlier) {
            record.earlier_sessions.push(earlier);
        }
        terminal.worker |= terminal.kind == TerminalKind::Command;
    }
    if let Some(orchestrator) = orchestrator {
        terminal.orchestrator = orchestrator.session.to_string();
    }
    record
}
