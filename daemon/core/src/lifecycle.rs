//! Where a session is in its turn, in a fixed vocabulary.
//!
//! Every word here is a constant, so no argument, path or prose of an agent's can reach a shared screen.

use std::collections::BTreeMap;

use crate::{Call, RunId, State, Time, Wait, WaitKind, one_line};

/// Far more than a session keeps running.
const REMEMBERED_SHELLS: usize = 256;

/// What a tool call is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    Reads,
    Changes,
    Checks,
    /// It writes memory or a skill.
    Learns,
    Delegates,
    #[default]
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Understanding,
    Working,
    Assuring,
    Learning,
    Answering,
    Blocked,
    Waiting,
    Listening,
    Aborted,
}

impl Phase {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Understanding => "understanding",
            Self::Working => "working",
            Self::Assuring => "assuring",
            Self::Learning => "learning",
            Self::Answering => "answering",
            Self::Blocked => "blocked",
            Self::Waiting => "waiting",
            Self::Listening => "listening",
            Self::Aborted => "aborted",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stage {
    pub phase: Phase,
    pub step: &'static str,
    /// What it wants of the user, or nothing.
    pub cue: &'static str,
}

impl Stage {
    const fn new(phase: Phase, step: &'static str) -> Self {
        Self { phase, step, cue: "" }
    }

    /// The turn is over. Whether work is selected is not among the observations, so whoever knows asks here.
    pub fn at_rest(has_work: bool, awaits_validation: bool) -> Self {
        let waiting = |step, cue| Self { phase: Phase::Waiting, step, cue };
        match (has_work, awaits_validation) {
            (false, _) => Self::new(Phase::Listening, "listening"),
            (true, true) => waiting("awaiting validation", "requesting-validation"),
            (true, false) => waiting("awaiting continuation", "awaiting-continuation"),
        }
    }

    fn during(purpose: Purpose) -> Self {
        match purpose {
            Purpose::Reads => Self::new(Phase::Understanding, "reading"),
            Purpose::Changes => Self::new(Phase::Working, "applying changes"),
            Purpose::Checks => Self::new(Phase::Assuring, "running checks"),
            Purpose::Learns => Self::new(Phase::Learning, "recording what it learned"),
            Purpose::Delegates => Self::new(Phase::Working, "delegating"),
            Purpose::Other => Self::new(Phase::Working, "using a tool"),
        }
    }

    fn after(purpose: Purpose) -> Self {
        let step = match purpose {
            Purpose::Reads => "reviewing findings",
            Purpose::Changes => "reviewing applied changes",
            Purpose::Checks => "reviewing check results",
            Purpose::Learns => "reviewing what it recorded",
            Purpose::Delegates | Purpose::Other => "reviewing results",
        };
        Self { step, ..Self::during(purpose) }
    }
}

const BEGINNING: Stage = Stage::new(Phase::Understanding, "reading the request");
const RECOVERING: Stage = Stage::new(Phase::Understanding, "recovering from a failure");
const ANSWERING: Stage = Stage::new(Phase::Answering, "writing its reply");
const COMPACTING: Stage = Stage::new(Phase::Understanding, "compacting its conversation");
pub const RETRYING_STEP: &str = "retrying after an error";
const RETRYING: Stage = Stage::new(Phase::Understanding, RETRYING_STEP);
const ABORTED: Stage = Stage { phase: Phase::Aborted, step: "interrupted", cue: "requesting-redirection" };

/// What a session is to keep working towards, as with Claude Code's `/goal`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Goal {
    pub condition: String,
    pub state: GoalState,
    /// How many turns have been judged by it.
    pub turns: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GoalState {
    Active,
    Met,
    Failed,
    Cleared,
    Paused,
    Blocked,
    /// It has used up its tokens, or its account has.
    Limited,
    Waiting,
}

/// A request to the model has failed, and the program tries it again. What is not known is `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Retry {
    pub attempt: u32,
    pub most: Option<u32>,
    pub reason: Option<String>,
}

impl Retry {
    /// `Retrying, attempt 4 of 10: 429 rate limit`.
    pub(crate) fn summary(&self) -> String {
        let count = match self.most {
            Some(most) => format!("{} of {most}", self.attempt.min(most)),
            None => self.attempt.to_string(),
        };
        one_line(&format!(
            "Retrying, attempt {count}: {}",
            self.reason.as_deref().unwrap_or("the request failed")
        ))
    }
}

/// What the open calls do not show. Of each thing the latest news counts, in whatever order it comes.
#[derive(Debug, Default)]
pub(crate) struct Course {
    /// Where the turn stands while no call is open.
    between_calls: Option<(Time, Stage)>,
    /// The one whose end that follows.
    last_call: Option<String>,
    /// It counts while the stage is [`RETRYING`].
    retry: Retry,
    prompted: Time,
    interrupted: Option<Time>,
    goal: Option<(Time, Option<Goal>)>,
    /// Commands in the background: when each began and what it is, or `None` once it has ended.
    shells: BTreeMap<RunId, Option<(Time, String)>>,
    /// No command that began up to then still runs.
    without_shells: Time,
}

impl Course {
    /// Returns whether it is news.
    fn reach(&mut self, at: Time, stage: Stage) -> bool {
        let is_news = self.between_calls.is_none_or(|(since, _)| since <= at);
        if is_news {
            (self.between_calls, self.last_call) = (Some((at, stage)), None);
        }
        is_news
    }

    /// A goal that is over has had its answer with the next prompt.
    pub fn begin(&mut self, at: Time) {
        self.prompted = self.prompted.max(at);
        self.interrupted.take_if(|since| *since <= at);
        if self.goal().is_some_and(|goal| goal.state != GoalState::Active) {
            self.set_goal(at, None);
        }
        self.reach(at, BEGINNING);
    }

    /// So that the next turn does not start with the words of this one.
    pub fn rest(&mut self, at: Time) {
        self.reach(at, BEGINNING);
    }

    pub fn finish_call(&mut self, at: Time, id: &str, call: &Call) {
        if self.reach(at, Stage::after(call.purpose)) {
            self.last_call = Some(id.to_owned());
        }
    }

    /// How a call went may be told later than that it is over.
    pub fn fail_call(&mut self, id: &str) {
        if self.last_call.as_deref() == Some(id) {
            self.between_calls.iter_mut().for_each(|(_, stage)| *stage = RECOVERING);
        }
    }

    pub fn reply(&mut self, at: Time) {
        self.reach(at, ANSWERING);
    }

    pub fn request(&mut self, at: Time) {
        if self.is_at(RETRYING) || self.is_at(COMPACTING) {
            self.reach(at, BEGINNING);
        }
    }

    pub fn compact(&mut self, at: Time) {
        self.reach(at, COMPACTING);
    }

    /// One source knows the attempt first, and another the reason.
    pub fn retry(&mut self, at: Time, news: Retry) {
        let known = if self.is_at(RETRYING) { self.retry.clone() } else { Retry::default() };
        if self.reach(at, RETRYING) || self.is_at(RETRYING) {
            let (most, reason) = (news.most.or(known.most), news.reason.or(known.reason));
            self.retry = Retry { attempt: news.attempt.max(known.attempt), most, reason };
        }
    }

    pub fn retrying(&self) -> Option<&Retry> {
        self.is_at(RETRYING).then_some(&self.retry)
    }

    fn is_at(&self, stage: Stage) -> bool {
        self.between_calls.is_some_and(|(_, now)| now == stage)
    }

    pub fn interrupt(&mut self, at: Time) {
        if at >= self.prompted {
            self.interrupted = self.interrupted.max(Some(at));
        }
    }

    pub fn set_goal(&mut self, at: Time, goal: Option<Goal>) {
        if self.goal.as_ref().is_none_or(|(since, _)| *since <= at) {
            self.goal = Some((at, goal));
        }
    }

    pub fn goal(&self) -> Option<&Goal> {
        self.goal.as_ref()?.1.as_ref()
    }

    pub fn start_shell(&mut self, at: Time, id: RunId, command: String) {
        self.shells.entry(id).or_insert(Some((at, command)));
    }

    pub fn end_shell(&mut self, id: RunId) {
        if self.shells.len() >= REMEMBERED_SHELLS {
            self.shells
                .retain(|_, shell| shell.as_ref().is_some_and(|(began, _)| *began > self.without_shells));
        }
        self.shells.insert(id, None);
    }

    pub fn end_shells(&mut self, at: Time) {
        self.without_shells = self.without_shells.max(at);
    }

    pub fn times(&mut self) -> impl Iterator<Item = &mut Time> {
        [&mut self.prompted, &mut self.without_shells]
            .into_iter()
            .chain(self.between_calls.as_mut().map(|(at, _)| at))
            .chain(self.goal.as_mut().map(|(at, _)| at))
            .chain(&mut self.interrupted)
            .chain(self.shells.values_mut().flatten().map(|(began, _)| began))
    }

    /// The command of each, which is empty if its call was not seen.
    pub fn background_shells(&self) -> impl Iterator<Item = &str> {
        let running = self.shells.values().flatten().filter(|(began, _)| *began > self.without_shells);
        running.map(|(_, command)| command.as_str())
    }

    /// `call` is the newest that runs.
    pub fn stage(&self, state: State, wait: Option<&Wait>, call: Option<&Call>) -> Stage {
        let blocked = |step| Stage::new(Phase::Blocked, step);
        match (state, wait.map(|wait| wait.kind)) {
            (_, Some(WaitKind::Permission)) => blocked("asking for permission"),
            (_, Some(WaitKind::Question)) => blocked("asking a question"),
            (_, Some(WaitKind::Plan)) => blocked("proposing a plan"),
            (_, Some(WaitKind::Dialog)) => blocked("showing a dialog"),
            (State::Error, _) => blocked("stopped by an error"),
            (State::Working, _) => Stage::during(call.map_or(Purpose::Delegates, |call| call.purpose)),
            (State::Thinking, _) => self.between_calls.map_or(BEGINNING, |(_, stage)| stage),
            _ if self.interrupted.is_some() => ABORTED,
            _ => Stage::at_rest(false, false),
        }
    }
}
