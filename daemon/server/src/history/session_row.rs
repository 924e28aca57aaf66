//! A session as the database has it.

use bullpen_dbus::{Session, SessionHost, State, WaitingKind};
use serde::{Deserialize, Serialize};

/// A field's name is its key in the database, and stays as it is if the bus record changes. The cost, the
/// project and the objective are not here, since each has a place of its own.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionRow {
    id: String,
    name: String,
    named: bool,
    persona: String,
    state: State,
    activity: String,
    waiting_for: String,
    waiting_kind: WaitingKind,
    title: String,
    prompt: String,
    program: String,
    permission_mode: String,
    cwd: String,
    model: String,
    pid: u32,
    started_usec: u64,
    since_usec: u64,
    active_usec: u64,
    host: SessionHost,
    reason: String,
    agent: String,
    folder: String,
    background: bool,
    branch: String,
    skill: String,
    context_tokens: u64,
    phase: String,
    step: String,
    cue: String,
    shells: u32,
    subagents: u32,
    goal: String,
    goal_met: bool,
}

impl From<Session> for SessionRow {
    fn from(session: Session) -> Self {
        Self {
            id: session.id,
            name: session.name,
            named: session.named,
            persona: session.persona,
            state: session.state,
            activity: session.activity,
            waiting_for: session.waiting_for,
            waiting_kind: session.waiting_kind,
            title: session.title,
            prompt: session.prompt,
            program: session.program,
            permission_mode: session.permission_mode,
            cwd: session.cwd,
            model: session.model,
            pid: session.pid,
            started_usec: session.started_usec,
            since_usec: session.since_usec,
            active_usec: session.active_usec,
            host: session.host,
            reason: session.reason,
            agent: session.agent,
            folder: session.folder,
            background: session.background,
            branch: session.branch,
            skill: session.skill,
            context_tokens: session.context_tokens,
            phase: session.phase,
            step: session.step,
            cue: session.cue,
            shells: session.shells,
            subagents: session.subagents,
            goal: session.goal,
            goal_met: session.goal_met,
        }
    }
}

impl From<SessionRow> for Session {
    fn from(row: SessionRow) -> Self {
        Self {
            id: row.id,
            name: row.name,
            named: row.named,
            persona: row.persona,
            state: row.state,
            activity: row.activity,
            waiting_for: row.waiting_for,
            waiting_kind: row.waiting_kind,
            title: row.title,
            prompt: row.prompt,
            program: row.program,
            permission_mode: row.permission_mode,
            cwd: row.cwd,
            model: row.model,
            pid: row.pid,
            started_usec: row.started_usec,
            since_usec: row.since_usec,
            active_usec: row.active_usec,
            host: row.host,
            reason: row.reason,
            agent: row.agent,
            folder: row.folder,
            background: row.background,
            branch: row.branch,
            skill: row.skill,
            context_tokens: row.context_tokens,
            phase: row.phase,
            step: row.step,
            cue: row.cue,
            shells: row.shells,
            subagents: row.subagents,
            goal: row.goal,
            goal_met: row.goal_met,
            ..Self::default()
        }
    }
}
