mod attention;
mod cases;
mod hive;
mod holds;
mod lifecycle;
mod objectives;
mod properties;
mod roster;
mod runs;

use std::collections::BTreeMap;

use proptest::test_runner::{Config, RngSeed};

use crate::*;

/// An office with a clock, and the views that a client would hold.
#[derive(Default)]
struct Scene {
    tracker: SessionTracker,
    now: u64,
    processes: BTreeMap<u32, Process>,
    views: BTreeMap<SessionId, View>,
    runs: BTreeMap<RunId, RunView>,
}

impl Scene {
    fn tick(&mut self) -> Time {
        self.now += 10;
        Time(self.now)
    }

    fn register(&mut self, pid: u32, session: &str, status: Status) {
        self.register_in("/code/api", pid, session, status);
    }

    fn register_in(&mut self, cwd: &str, pid: u32, session: &str, status: Status) {
        let now = self.tick();
        let started = self.processes.get(&pid).map_or(now, |process| process.started);
        let cwd = cwd.to_owned();
        let process = Process {
            pid,
            session: id(session),
            cwd,
            name: None,
            started,
            status,
            status_since: now,
            job: None,
            continues: None,
            dialog: None,
            has_shells: false,
            host: Launcher::Terminal,
            witness: Witness::Registry,
        };
        self.processes.insert(pid, process);
        self.sync();
    }

    fn exit(&mut self, pid: u32) {
        self.processes.remove(&pid);
        self.sync();
    }

    fn sync(&mut self) {
        let now = self.tick();
        self.tracker.set_processes(self.processes.values().cloned().collect(), now);
        self.collect();
    }

    fn hook(&mut self, session: &str, fact: Fact) {
        self.hook_claiming(None, session, fact);
    }

    fn hook_claiming(&mut self, claim: Option<Claim>, session: &str, fact: Fact) {
        let now = self.tick();
        assert!(self.tracker.hear(Hearing { claim, ..hearing(session, fact) }, now));
        self.collect();
    }

    fn line(&mut self, session: &str, at: Time, fact: Fact) {
        self.tracker.observe(&id(session), at, fact);
        self.collect();
    }

    /// Takes what has settled, too.
    fn collect(&mut self) {
        let times = [self.now, self.now + session::SETTLE_MS];
        for changes in times.map(|now| self.tracker.take_changes(Time(now))) {
            self.views.extend(changes.sessions.into_iter().map(|view| (view.id.clone(), view)));
            self.runs.extend(changes.runs.into_iter().map(|run| (run.id.clone(), run)));
        }
    }

    fn view(&self, session: &str) -> &View {
        &self.views[&id(session)]
    }

    fn doing(&self, session: &str) -> (State, &str) {
        let view = self.view(session);
        let detail = view.wait.as_ref().map(|wait| &wait.what).or(view.activity.as_ref());
        (view.state, detail.map_or("", String::as_str))
    }
}

const PROMPT: Status = Status::Waiting(WaitKind::Permission);
const ENDED: Fact = Fact::TurnEnded { background_agents: 0 };

fn id(session: &str) -> SessionId {
    SessionId::new(session).unwrap()
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..Config::default() }
}

fn run_id(run: &str) -> RunId {
    RunId::new(run).unwrap()
}

fn hearing(session: &str, fact: Fact) -> Hearing {
    Hearing { session: id(session), cwd: "/code/api".into(), facts: vec![fact], claim: None }
}

fn bash(command: &str) -> Call {
    Call::new("Bash", command, WaitKind::Permission)
}

fn opened(command: &str) -> Fact {
    Fact::CallOpened { id: command.into(), call: bash(command), running: false }
}

fn asked(call: Call) -> Fact {
    Fact::Asked { call, by: None }
}

fn closed(command: &str) -> Fact {
    Fact::CallClosed { id: command.into(), failed: false }
}

fn failed(message: &str) -> Fact {
    Fact::TurnFailed { message: message.into() }
}
