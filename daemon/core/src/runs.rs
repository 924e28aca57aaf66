//! The subagents of one session.
//!
//! A run is under way while its latest sign of work is later than its latest sign of an end, so
//! reports may come in any order. One that has called helpers of its own stops, and starts again
//! when they report back; it counts as under way throughout.

use std::collections::BTreeMap;

use crate::turn::Turn;
use crate::{Assignment, Outcome, RunFact, RunId, RunView, SessionId, State, Time, one_line};

/// Enough for any report about them to have come.
const REMEMBERED_ENDED: usize = 256;

#[derive(Debug, Default)]
struct TrackedRun {
    assignment: Assignment,
    turn: Turn,
    model: Option<String>,
    began: Option<Time>,
    ended: Option<(Time, Outcome)>,
    shown: Option<RunView>,
}

#[derive(Debug, Default)]
pub(crate) struct Runs {
    runs: BTreeMap<RunId, TrackedRun>,
    /// Nothing that was last heard of up to this time is still going on.
    cut_off: Time,
}

impl Runs {
    pub fn observe(&mut self, id: RunId, at: Time, fact: RunFact) {
        let run = self.runs.entry(id).or_default();
        if matches!(fact, RunFact::Worked | RunFact::CallOpened { .. }) {
            run.began = Some(run.began.map_or(at, |began| began.min(at)));
        }
        match fact {
            RunFact::Assigned(assignment) => run.assignment.add(assignment),
            RunFact::Worked => run.turn.work(at),
            RunFact::CallOpened { id, call } => run.turn.open(at, id, call, false),
            RunFact::CallClosed { id } => drop(run.turn.close(id)),
            RunFact::Model(model) => run.model = Some(one_line(&model)),
            RunFact::Ended(outcome) => {
                run.turn.end(at, 0);
                run.ended = run.ended.max(Some((at, outcome)));
            }
        }
    }

    /// For when the session is known to have had no subagent at work at that time.
    pub fn cut_off(&mut self, at: Time) {
        self.cut_off = self.cut_off.max(at);
    }

    pub fn times(&mut self) -> impl Iterator<Item = &mut Time> {
        let runs = self.runs.values_mut();
        runs.flat_map(|run| run.turn.times().chain(run.ended.as_mut().map(|(at, _)| at)))
            .chain([&mut self.cut_off])
    }

    /// The runs that look different since the last call. `waits` says whose question is open.
    pub fn take_changes(&mut self, session: &SessionId, waits: impl Fn(&RunId) -> bool) -> Vec<RunView> {
        let view = |(id, run): (&RunId, &TrackedRun)| {
            let view = self.view(id, run, session, waits(id));
            // One that was over before it was seen is history.
            let news = run.shown.as_ref().map_or(view.outcome.is_none(), |shown| *shown != view);
            news.then_some(view)
        };
        let changes: Vec<RunView> = self.runs.iter().filter_map(view).collect();
        for view in &changes {
            self.runs.entry(view.id.clone()).or_default().shown =
                view.outcome.is_none().then(|| view.clone());
        }
        self.forget_oldest();
        changes
    }

    fn view(&self, id: &RunId, run: &TrackedRun, session: &SessionId, waits: bool) -> RunView {
        let (state, activity, outcome) = match run.turn.running_calls().next() {
            _ if self.awaits_helpers(id, run, self.runs.len()) => {
                (State::Working, Some("Agent: waiting for its helpers".to_owned()), None)
            }
            _ if !self.is_at_work(run) => {
                let own_end = run.ended.filter(|_| !run.turn.is_in_progress());
                (State::Ended, None, Some(own_end.unwrap_or((self.cut_off, Outcome::Killed))))
            }
            call if waits => (State::Waiting, call.map(|call| call.summary()), None),
            Some(call) => (State::Working, Some(call.summary()), None),
            None => (State::Thinking, None, None),
        };
        RunView {
            id: id.clone(),
            session: session.clone(),
            assignment: run.assignment.clone(),
            number: 1,
            state,
            activity,
            outcome,
            model: run.model.clone(),
            started: run.began.unwrap_or_default(),
        }
    }

    pub fn count_under_way(&self) -> usize {
        let is_under_way = |(id, run): &(&RunId, &TrackedRun)| {
            self.is_at_work(run) || run.shown.is_some() && self.awaits_helpers(id, run, self.runs.len())
        };
        self.runs.iter().filter(is_under_way).count()
    }

    fn is_at_work(&self, run: &TrackedRun) -> bool {
        run.turn.is_in_progress() && run.turn.last_worked() > self.cut_off
    }

    /// It has stopped, and a helper is at work or has ended since, which will wake it. `depth`
    /// bounds the search, since the files could name a ring of parents.
    fn awaits_helpers(&self, id: &RunId, run: &TrackedRun, depth: usize) -> bool {
        let Some((stopped, Outcome::Completed)) = run.ended.filter(|_| depth > 0 && !self.is_at_work(run))
        else {
            return false;
        };
        let mut helpers = self.runs.iter().filter(|(_, other)| other.assignment.parent.as_ref() == Some(id));
        helpers.any(|(id, helper)| {
            self.is_at_work(helper)
                || helper.ended.is_some_and(|(ended, _)| ended > stopped.max(self.cut_off))
                || self.awaits_helpers(id, helper, depth - 1)
        })
    }

    fn forget_oldest(&mut self) {
        let over = self.runs.iter().filter(|(_, run)| run.shown.is_none());
        let mut over: Vec<_> = over.map(|(id, run)| (run.ended.map(|(at, _)| at), id.clone())).collect();
        over.sort();
        for (_, id) in over.iter().rev().skip(REMEMBERED_ENDED) {
            self.runs.remove(id);
        }
    }
}

/// Numbers the runs of one specialist that are under way at once, across the office.
#[derive(Debug, Default)]
pub(crate) struct Colleagues(BTreeMap<RunId, (String, u32)>);

impl Colleagues {
    /// A run takes the lowest number that is free, and keeps it to its end.
    pub fn number(&mut self, view: &mut RunView) {
        let specialist = &view.assignment.specialist;
        let kept = self.0.remove(&view.id).filter(|(known, _)| known == specialist);
        let is_free =
            |number: &u32| !self.0.values().any(|(other, taken)| other == specialist && taken == number);
        view.number = kept.map(|(_, number)| number).or_else(|| (1..).find(is_free)).unwrap_or(1);
        if view.outcome.is_none() {
            self.0.insert(view.id.clone(), (specialist.clone(), view.number));
        }
    }
}
