//! The latest observations of a session, in words, so that a state can be explained.

use std::collections::VecDeque;

use crate::{Fact, Process, RunFact, Status, Time, one_line};

const KEPT: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Registry,
    Transcript,
    Hook,
    Process,
    Terminal,
}

impl Source {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Registry => "registry",
            Self::Transcript => "transcript",
            Self::Hook => "hook",
            Self::Process => "process",
            Self::Terminal => "terminal",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observation {
    pub at: Time,
    pub source: Source,
    pub text: String,
}

#[derive(Debug, Default)]
pub(crate) struct Evidence {
    recent: VecDeque<Observation>,
    /// The last word of the registry and on the process. They hold however long ago they came.
    standing: [Option<Observation>; 2],
}

impl Evidence {
    pub fn note_entry(&mut self, process: &Process) {
        let status = match process.status {
            Status::Idle => "idle".to_owned(),
            Status::Busy => "busy".to_owned(),
            Status::Waiting(kind) => format!("waiting ({})", kind.as_str()),
        };
        let who =
            if process.pid == 0 { "the session".to_owned() } else { format!("process {}", process.pid) };
        self.note(process.status_since, Source::Registry, format!("{who} is {status}"));
    }

    pub fn note_fact(&mut self, at: Time, source: Source, fact: &Fact) {
        let text = match fact {
            Fact::SessionStarted => "the session started".to_owned(),
            Fact::SessionEnded => "the session ended".to_owned(),
            Fact::Prompted => "a turn began".to_owned(),
            Fact::CallOpened { id, call, running: false } => {
                format!("call {} made: {}", end_of(id), call.summary())
            }
            Fact::CallOpened { id, call, .. } => format!("call {} began: {}", end_of(id), call.summary()),
            Fact::CallClosed { id, .. } => format!("call {} ended", end_of(id)),
            Fact::Asked { call, by: None } => format!("it asked about {}", call.summary()),
            Fact::Asked { call, by: Some(run) } => format!("run {run} asked about {}", call.summary()),
            Fact::TurnEnded { background_agents: 0 } => "the turn ended".to_owned(),
            Fact::TurnEnded { background_agents } => {
                format!("the turn ended, with {background_agents} in the background")
            }
            Fact::Interrupted => "it was interrupted".to_owned(),
            Fact::TurnFailed { message } => format!("the turn failed: {message}"),
            Fact::Retrying(retry) => retry.summary(),
            Fact::Compacting => "it compacts its conversation".to_owned(),
            Fact::Relays(request) => format!("it shows a teammate's request: {request}"),
            Fact::Skill(skill) => format!("it uses the skill {skill}"),
            Fact::Run(run, RunFact::Worked) => format!("run {run} is at work"),
            Fact::Run(run, RunFact::Ended(outcome)) => format!("run {run} ended: {}", outcome.as_str()),
            _ => return,
        };
        self.note(at, source, text);
    }

    pub fn note(&mut self, at: Time, source: Source, text: String) {
        let observation = Observation { at, source, text: one_line(&text) };
        let is_repeat = |last: &Observation| (last.source, &last.text) == (source, &observation.text);
        let newest = match source {
            Source::Registry => self.standing[0].replace(observation).filter(|last| last.at != at),
            Source::Process if self.standing[1].as_ref().is_some_and(is_repeat) => None,
            Source::Process => self.standing[1].replace(observation),
            _ => (!self.recent.back().is_some_and(is_repeat)).then_some(observation),
        };
        self.recent.extend(newest);
        if self.recent.len() > KEPT {
            self.recent.pop_front();
        }
    }

    /// Oldest first.
    pub fn observations(&self) -> Vec<Observation> {
        let mut all: Vec<_> = self.recent.iter().chain(self.standing.iter().flatten()).cloned().collect();
        all.sort_by_key(|observation| observation.at);
        all
    }
}

/// Call ids differ only towards their ends.
fn end_of(id: &str) -> &str {
    &id[id.floor_char_boundary(id.len().saturating_sub(6))..]
}
