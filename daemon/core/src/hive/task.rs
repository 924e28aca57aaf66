//! A task's workflow. An act either gives the next task and what happened, or says what would be
//! valid and changes nothing.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{MemberId, USER};

pub const MOST_STEPS: usize = 50;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    #[default]
    Created,
    Proposing,
    /// A task only passes through it, since approval starts the first step.
    Approved,
    InProgress,
    Completed,
    Canceled,
}

impl TaskState {
    pub fn as_str(self) -> &'static str {
        ["created", "proposing", "approved", "in_progress", "completed", "canceled"][self as usize]
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Completed | Self::Canceled)
    }
}

/// How many of a step's assignees have to complete it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Completion {
    #[default]
    All,
    Any,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub title: String,
    pub action: String,
    pub assignees: BTreeSet<MemberId>,
    pub completion: Completion,
    /// Where a rejection of it goes, unless that says otherwise. By default, the step before.
    pub back_to: Option<usize>,
    pub done_by: BTreeSet<MemberId>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub title: String,
    pub input: String,
    pub creator: MemberId,
    pub assignee: Option<MemberId>,
    pub state: TaskState,
    pub steps: Vec<Step>,
    /// The step that is under way, from 1. It is 0 before the first, and past the last at the end.
    pub step: usize,
    /// Counts the proposals, so that an approval can name the one that was read.
    pub revision: u32,
    /// The OpenSpec change and the task in it, on which its assignee is focused.
    pub openspec: Option<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    Assign(MemberId),
    Claim,
    /// A step with no assignees is the proposer's.
    Propose(Vec<Step>),
    Approve {
        revision: Option<u32>,
    },
    Complete {
        step: usize,
    },
    /// Of the step under way, or of a proposal.
    Reject {
        step: Option<usize>,
        back_to: Option<usize>,
    },
    /// Of the input.
    Edit(String),
    Cancel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Assigned,
    Claimed,
    Proposed,
    Approved,
    StepStarted,
    StepCompleted,
    Rejected,
    Edited,
    Completed,
    Canceled,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Happening {
    pub kind: Kind,
    /// Or 0, if it is about none.
    pub step: usize,
    /// Those who need to know.
    pub tell: BTreeSet<MemberId>,
}

type Outcome = Result<Vec<Happening>, String>;
type Names<'a> = &'a dyn Fn(MemberId) -> String;

impl Task {
    /// `name` is for the words of a refusal.
    pub fn after(&self, by: MemberId, act: Act, name: Names<'_>) -> Result<(Self, Vec<Happening>), String> {
        let mut next = self.clone();
        let happenings = match (self.state, act) {
            (TaskState::Created | TaskState::Proposing, Act::Assign(to)) => next.assign(by, to, name),
            (TaskState::Created, Act::Claim) => Ok(next.hand_to(by, Kind::Claimed)),
            (TaskState::Proposing, Act::Propose(steps)) => next.propose(by, steps, name),
            (TaskState::Proposing, Act::Approve { revision }) if self.awaits_approval() => {
                next.approve(by, revision, name)
            }
            (TaskState::Proposing, Act::Reject { .. }) if self.awaits_approval() => next.turn_down(by, name),
            (TaskState::InProgress, Act::Complete { step }) => next.complete(by, step, name),
            (TaskState::InProgress, Act::Reject { step, back_to }) => {
                next.roll_back(by, step.unwrap_or(self.step), back_to, name)
            }
            (state, Act::Edit(input)) if !state.is_finished() => next.edit(by, input, name),
            (state, Act::Cancel) if !state.is_finished() => next.cancel(by, name),
            (state, _) => Err(format!("the task is {}: {}", state.as_str(), self.what_is_next(name))),
        }?;
        Ok((next, happenings))
    }

    pub fn awaits_approval(&self) -> bool {
        self.state == TaskState::Proposing && !self.steps.is_empty()
    }

    pub fn present_step(&self) -> Option<&Step> {
        self.steps.get(self.step.checked_sub(1)?).filter(|_| self.state == TaskState::InProgress)
    }

    /// Those whose act it waits for.
    pub fn waits_for(&self) -> BTreeSet<MemberId> {
        match self.present_step() {
            Some(step) => &step.assignees - &step.done_by,
            None if self.awaits_approval() => [self.creator].into(),
            None => self.assignee.into_iter().filter(|_| self.state == TaskState::Proposing).collect(),
        }
    }

    pub fn what_is_next(&self, name: Names<'_>) -> String {
        let who = list(self.waits_for(), name);
        match self.state {
            TaskState::Created => "anyone may take it with hive_task_claim".to_owned(),
            TaskState::Proposing if self.awaits_approval() => {
                format!("it waits for hive_workflow_approve or hive_workflow_reject from {who}")
            }
            TaskState::Proposing => format!("it waits for hive_workflow_propose from {who}"),
            TaskState::Approved | TaskState::InProgress => {
                format!("step {} waits for hive_workflow_step_complete from {who}", self.step)
            }
            TaskState::Completed | TaskState::Canceled => "nothing more can be done with it".to_owned(),
        }
    }

    pub fn members(&self) -> BTreeSet<MemberId> {
        let in_steps = self.steps.iter().flat_map(|step| &step.assignees).copied();
        in_steps.chain(self.assignee).chain([self.creator]).collect()
    }

    /// The same task in another node's ids.
    pub fn with_members(mut self, id: impl Fn(MemberId) -> MemberId) -> Self {
        (self.creator, self.assignee) = (id(self.creator), self.assignee.map(&id));
        self.steps.iter_mut().for_each(|step| step.map_members(&id));
        self
    }

    fn assign(&mut self, by: MemberId, to: MemberId, name: Names<'_>) -> Outcome {
        only(by, [self.creator, USER], "assign it", name)?;
        Ok(self.hand_to(to, Kind::Assigned))
    }

    fn hand_to(&mut self, assignee: MemberId, kind: Kind) -> Vec<Happening> {
        let tell = self.assignee.replace(assignee).into_iter().chain([assignee, self.creator]);
        (self.state, self.steps) = (TaskState::Proposing, Vec::new());
        vec![happening(kind, 0, tell)]
    }

    fn propose(&mut self, by: MemberId, mut steps: Vec<Step>, name: Names<'_>) -> Outcome {
        only(by, self.assignee, "propose its steps", name)?;
        if !(1..=MOST_STEPS).contains(&steps.len()) {
            return Err(format!("a workflow has 1 to {MOST_STEPS} steps"));
        }
        for (number, step) in (1..).zip(&mut steps) {
            step.back_to.map(|back_to| check_way_back(number, back_to)).transpose()?;
            step.assignees.extend(step.assignees.is_empty().then_some(by));
            step.done_by.clear();
        }
        (self.steps, self.revision) = (steps, self.revision + 1);
        Ok(vec![happening(Kind::Proposed, 0, [self.creator])])
    }

    fn approve(&mut self, by: MemberId, revision: Option<u32>, name: Names<'_>) -> Outcome {
        only(by, [self.creator], "approve it", name)?;
        if revision.is_some_and(|revision| revision != self.revision) {
            return Err(format!("the proposal is now revision {}; read it with hive_check", self.revision));
        }
        Ok(vec![happening(Kind::Approved, 0, self.assignee), self.start(1)])
    }

    fn turn_down(&mut self, by: MemberId, name: Names<'_>) -> Outcome {
        only(by, [self.creator, USER], "reject the proposal", name)?;
        self.steps.clear();
        Ok(vec![happening(Kind::Rejected, 0, self.members())])
    }

    fn start(&mut self, number: usize) -> Happening {
        (self.step, self.state) = (number, TaskState::InProgress);
        self.steps.iter_mut().skip(number - 1).for_each(|step| step.done_by.clear());
        if self.present_step().is_some() {
            return happening(Kind::StepStarted, number, self.waits_for());
        }
        self.state = TaskState::Completed;
        happening(Kind::Completed, 0, self.members())
    }

    fn complete(&mut self, by: MemberId, number: usize, name: Names<'_>) -> Outcome {
        let awaited = self.waits_for();
        self.check_present(number, name)?;
        only(by, awaited.clone(), &format!("still complete step {number}"), name)?;
        let step = &mut self.steps[number - 1];
        step.done_by.insert(by);
        let is_over = step.completion == Completion::Any || step.done_by == step.assignees;
        // Whoever else is still at it can stop.
        let tell = awaited.into_iter().filter(|_| is_over).chain([self.creator]);
        let completed = happening(Kind::StepCompleted, number, tell);
        Ok([completed].into_iter().chain(is_over.then(|| self.start(number + 1))).collect())
    }

    fn roll_back(&mut self, by: MemberId, number: usize, back_to: Option<usize>, name: Names<'_>) -> Outcome {
        let step = self.check_present(number, name)?;
        let judges = step.assignees.iter().copied().chain([self.creator]);
        only(by, judges.clone().chain([USER]), &format!("reject step {number}"), name)?;
        let back_to = back_to.or(step.back_to).unwrap_or(1.max(number - 1));
        check_way_back(number, back_to)?;
        let tell = judges.chain(self.assignee).chain(self.steps[back_to - 1].assignees.iter().copied());
        let rejected = happening(Kind::Rejected, number, tell);
        Ok(vec![rejected, self.start(back_to)])
    }

    fn cancel(&mut self, by: MemberId, name: Names<'_>) -> Outcome {
        only(by, [self.creator, USER], "cancel it", name)?;
        let tell = self.those_who_know();
        self.state = TaskState::Canceled;
        Ok(vec![happening(Kind::Canceled, 0, tell)])
    }

    fn edit(&mut self, by: MemberId, input: String, name: Names<'_>) -> Outcome {
        only(by, [self.creator, USER], "edit it", name)?;
        let is_news = std::mem::replace(&mut self.input, input) != self.input;
        Ok(Vec::from_iter(is_news.then(|| happening(Kind::Edited, 0, self.those_who_know()))))
    }

    /// The assignees of a mere proposal have never heard of it.
    fn those_who_know(&self) -> BTreeSet<MemberId> {
        match self.state {
            TaskState::InProgress => self.members(),
            _ => self.assignee.into_iter().chain([self.creator]).collect(),
        }
    }

    fn check_present(&self, number: usize, name: Names<'_>) -> Result<&Step, String> {
        let refusal = || format!("step {number} is not under way: {}", self.what_is_next(name));
        self.present_step().filter(|_| number == self.step).ok_or_else(refusal)
    }
}

impl Step {
    pub fn map_members(&mut self, id: impl Fn(MemberId) -> MemberId) {
        for members in [&mut self.assignees, &mut self.done_by] {
            *members = members.iter().copied().map(&id).collect();
        }
    }
}

fn happening(kind: Kind, step: usize, tell: impl IntoIterator<Item = MemberId>) -> Happening {
    Happening { kind, step, tell: tell.into_iter().collect() }
}

fn only(
    by: MemberId,
    who: impl IntoIterator<Item = MemberId>,
    what: &str,
    name: Names<'_>,
) -> Result<(), String> {
    let who = BTreeSet::from_iter(who);
    if who.contains(&by) { Ok(()) } else { Err(format!("only {} may {what}", list(who, name))) }
}

fn check_way_back(from: usize, to: usize) -> Result<(), String> {
    match (1..=from).contains(&to) {
        true => Ok(()),
        false => Err(format!("step {from} cannot go back to step {to}, only to one from 1 to {from}")),
    }
}

fn list(members: BTreeSet<MemberId>, name: Names<'_>) -> String {
    Vec::from_iter(members.into_iter().map(name)).join(", ")
}
