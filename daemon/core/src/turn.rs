//! The turn in progress: its open calls, what it asks, and how it ended.
//!
//! A hook reports a call at once, and the transcript reports it again later, perhaps after it has
//! ended. So a closed call never reopens, and news from before the turn's end is dropped.

use std::collections::VecDeque;

use crate::{Call, Hold, RunId, Time};

/// Far more calls than a transcript ever lags behind the hooks, or than one reply makes.
const REMEMBERED_CALLS: usize = 256;

#[derive(Debug)]
struct OpenCall {
    id: String,
    call: Call,
    at: Time,
    running: bool,
}

#[derive(Debug)]
struct Question {
    call: Call,
    at: Time,
    by: Option<RunId>,
    ticket: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Turn {
    open: VecDeque<OpenCall>,
    closed: VecDeque<String>,
    asked: VecDeque<Question>,
    failure: Option<(Time, String)>,
    background_agents: usize,
    skill: Option<(Time, String)>,
    /// The latest sign of work, and the latest sign that it stopped.
    worked: Time,
    stopped: Time,
    in_progress: bool,
    /// The latest sign that the session itself, and not just a subagent, was at work.
    acted: Time,
    /// No question put up to then is still open.
    answered: Time,
}

impl Turn {
    /// Work goes on, so an earlier failure is past.
    pub fn work(&mut self, at: Time) {
        self.worked = self.worked.max(at);
        self.failure.take_if(|(failed, _)| *failed <= at);
        self.in_progress |= at >= self.stopped;
    }

    /// The session itself works on, and so is not just waiting for its subagents.
    pub fn act(&mut self, at: Time) {
        self.work(at);
        self.acted = self.acted.max(at);
        if at >= self.stopped {
            self.background_agents = 0;
        }
    }

    /// Nothing of the session's own that began up to `at` is still going on.
    fn stop(&mut self, at: Time) {
        self.stopped = self.stopped.max(at);
        self.open.retain(|open| open.at > at);
        self.skill.take_if(|(since, _)| *since <= at);
        self.asked.retain(|question| question.by.is_some() || question.at > at);
        self.in_progress &= at < self.worked;
    }

    pub fn end(&mut self, at: Time, background_agents: usize) {
        if at >= self.stopped.max(self.acted) {
            self.background_agents = background_agents;
        }
        self.stop(at);
    }

    pub fn fail(&mut self, at: Time, message: String) {
        if at >= self.worked && self.failure.as_ref().is_none_or(|(failed, _)| *failed <= at) {
            self.failure = Some((at, message));
        }
        self.stop(at);
    }

    pub fn open(&mut self, at: Time, id: String, call: Call, running: bool) {
        if at < self.stopped || self.closed.contains(&id) {
            return;
        }
        self.act(at);
        if running {
            self.answer(&call);
        }
        match self.open.iter_mut().find(|open| open.id == id) {
            Some(open) => open.running |= running,
            None => push_bounded(&mut self.open, OpenCall { id, call, at, running }),
        }
    }

    /// Returns the call, if this is the first news of its end.
    pub fn close(&mut self, id: String) -> Option<Call> {
        let index = self.open.iter().position(|open| open.id == id);
        if !self.closed.contains(&id) {
            push_bounded(&mut self.closed, id);
        }
        Some(self.open.remove(index?)?.call).inspect(|call| self.answer(call))
    }

    pub fn ask(&mut self, at: Time, call: Call, by: Option<RunId>) {
        let is_held = |question: &Question| question.ticket.is_some() && question.call == call;
        if (by.is_some() || at >= self.stopped) && !self.asked.iter().any(is_held) {
            self.answer(&call);
            push_bounded(&mut self.asked, Question { call, at, by, ticket: None });
        }
    }

    pub fn hold(&mut self, Hold { ticket, call, by, asked, .. }: Hold) {
        if asked > self.answered && (by.is_some() || asked >= self.stopped) {
            let is_same =
                |known: &Question| known.ticket.as_ref().map_or(known.call == call, |own| *own == ticket);
            self.asked.retain(|known| !is_same(known));
            push_bounded(&mut self.asked, Question { call, at: asked, by, ticket: Some(ticket) });
        }
    }

    pub fn is_held(&self, ticket: &str) -> bool {
        self.asked.iter().any(|question| question.ticket.as_deref() == Some(ticket))
    }

    /// A question that was not `answered` goes on in its terminal.
    pub fn let_go(&mut self, ticket: &str, answered: bool) {
        self.asked.retain_mut(|question| question.ticket.take_if(|own| own == ticket).is_none() || !answered);
    }

    /// A background subagent's dialog does not open while its question is held.
    pub fn held_back_since(&self) -> Option<Time> {
        self.asked
            .iter()
            .find(|question| question.by.is_some() && question.ticket.is_some())
            .map(|held| held.at)
    }

    pub fn answer(&mut self, call: &Call) {
        self.asked.retain(|question| question.call != *call);
    }

    /// No question put up to `at` is still open.
    pub fn answer_all(&mut self, at: Time) {
        self.answered = self.answered.max(at);
        self.asked.retain(|question| question.at > at);
    }

    /// A subagent that has ended asks nothing more.
    pub fn drop_questions_of(&mut self, run: &RunId, at: Time) {
        self.asked.retain(|question| question.by.as_ref() != Some(run) || question.at > at);
    }

    pub fn use_skill(&mut self, at: Time, skill: String) {
        if at >= self.stopped && self.skill.as_ref().is_none_or(|(since, _)| *since <= at) {
            self.skill = Some((at, skill));
        }
    }

    pub fn times(&mut self) -> impl Iterator<Item = &mut Time> {
        let dated = [&mut self.failure, &mut self.skill].into_iter().flatten().map(|(at, _)| at);
        [&mut self.worked, &mut self.stopped, &mut self.acted, &mut self.answered]
            .into_iter()
            .chain(self.open.iter_mut().map(|open| &mut open.at))
            .chain(self.asked.iter_mut().map(|question| &mut question.at))
            .chain(dated)
    }

    pub fn skill(&self) -> Option<&str> {
        self.skill.as_ref().map(|(_, skill)| skill.as_str())
    }

    pub fn last_stopped(&self) -> Time {
        self.stopped
    }

    pub fn last_worked(&self) -> Time {
        self.worked
    }

    /// When the session itself stopped, unless it has acted since. It may have `concluded` with no word of a stop.
    pub fn rests_since(&self, concluded: Time) -> Option<Time> {
        Some(self.stopped.max(concluded)).filter(|since| *since >= self.acted)
    }

    pub fn is_asked_by(&self, run: &RunId) -> bool {
        self.asked.iter().any(|question| question.by.as_ref() == Some(run))
    }

    pub fn is_in_progress(&self) -> bool {
        self.in_progress
    }

    pub fn is_asking(&self) -> bool {
        !self.asked.is_empty()
    }

    /// Calls begin in the order in which they were made. If none is known to have, the first is taken to.
    pub fn running_calls(&self) -> impl DoubleEndedIterator<Item = &Call> {
        let has_begun = self.open.iter().any(|open| open.running);
        let begun = self
            .open
            .iter()
            .enumerate()
            .filter(move |(place, open)| open.running || !has_begun && *place == 0);
        begun.map(|(_, open)| &open.call)
    }

    /// The calls that the dialog on screen may be about. Parallel calls ask at once, and their
    /// dialogs come in no known order. With no hook to name any, it is one that has not begun.
    pub fn waiting_calls(&self) -> Vec<&Call> {
        if self.is_asking() {
            self.asked.iter().map(|question| &question.call).collect()
        } else {
            self.open.iter().filter(|open| !open.running).map(|open| &open.call).collect()
        }
    }

    pub fn failure(&self) -> Option<&(Time, String)> {
        self.failure.as_ref()
    }

    /// Subagents that the last turn left at work, until the next one begins.
    pub fn background_agents(&self) -> usize {
        self.background_agents
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == REMEMBERED_CALLS {
        queue.pop_front();
    }
    queue.push_back(item);
}
