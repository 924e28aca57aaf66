//! What the rules conclude.

use crate::Launcher;
use crate::{Assignment, Goal, Outcome, RunId, SessionId, Stage, Time, WaitKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Thinking,
    Working,
    Waiting,
    Error,
    Idle,
    Ended,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wait {
    pub kind: WaitKind,
    /// Never empty.
    pub what: String,
}

/// A session as it is shown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct View {
    pub id: SessionId,
    pub name: String,
    /// The user gave the session this name.
    pub is_named: bool,
    pub persona: String,
    pub agent: Option<String>,
    pub state: State,
    pub activity: Option<String>,
    /// Present exactly while the state is `Waiting`.
    pub wait: Option<Wait>,
    /// The summaries of the calls that the wait may be for.
    pub waiting_calls: Vec<String>,
    pub title: Option<String>,
    /// The latest prompt, on one line.
    pub prompt: Option<String>,
    pub mode: Option<String>,
    /// The folder in which it was first seen, which decides whose it is.
    pub folder: String,
    pub cwd: String,
    pub model: Option<String>,
    pub pid: Option<u32>,
    pub started: Time,
    pub since: Time,
    /// When it last changed its state, other than by ending.
    pub active: Time,
    /// It is `None` if only hooks have shown the session.
    pub host: Option<Launcher>,
    /// It is no agent's, whoever has its folder.
    pub is_alone: bool,
    /// Why it is in this state.
    pub reason: &'static str,
    /// It may wait for the user with no sign of that.
    pub hides_prompts: bool,
    pub background: bool,
    /// The session that was parked, and goes on as this one.
    pub continues: Option<SessionId>,
    /// The session whose teammate it is.
    pub lead: Option<SessionId>,
    pub branch: Option<String>,
    pub skill: Option<String>,
    pub context: u64,
    /// It is 0 for its model's usual size.
    pub context_size: u64,
    /// It has none once it has ended.
    pub stage: Option<Stage>,
    pub goal: Option<Goal>,
    pub shells: usize,
    pub subagents: usize,
    /// It has ended because the user took its process to another conversation, or to the background.
    pub has_moved_on: bool,
    /// It is shown only for [`crate::Halt::CutOff`].
    pub is_cut_off: bool,
}

impl View {
    /// A dialog that the user has opened is no part of a turn.
    pub(crate) fn is_in_turn(&self) -> bool {
        matches!(self.state, State::Thinking | State::Working)
            || self.wait.as_ref().is_some_and(|wait| wait.kind != WaitKind::Dialog)
    }
}

/// A subagent as it is shown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunView {
    pub id: RunId,
    pub session: SessionId,
    pub assignment: Assignment,
    /// Tells apart the runs of one specialist that are under way at once. It counts from 1.
    pub number: u32,
    pub state: State,
    pub activity: Option<String>,
    /// Present exactly when the state is `Ended`.
    pub outcome: Option<(Time, Outcome)>,
    pub model: Option<String>,
    pub started: Time,
}
