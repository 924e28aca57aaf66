//! From the types of the rules and of the programs to those of the bus.

use bullpen_agent::Program;
use bullpen_agent::models::{self, Models};
use bullpen_agent::transcript::page::{self, Body};
use bullpen_core::specialist::run_name;
use bullpen_core::{
    self as core, Launcher, Objective, Owner, Phase, Reach, RunView, Stage, Time, View, WaitKind,
};
use bullpen_core::{Entry, Identity, SessionId};
use bullpen_dbus::project::Overview;
use bullpen_dbus::{Ability, Attention, Need, Revival, last_line};
use bullpen_dbus::{
    Agent, Cost, FocusState, GoalState, Message, MessageKind, Model, Observation, Run, RunOutcome, Session,
    SessionHost, State, WaitingKind,
};
use bullpen_index::Spending;

pub fn session(view: View, program: &Program) -> Session {
    let goal_state = match view.goal.as_ref().map(|goal| goal.state) {
        None => GoalState::Unknown,
        Some(core::GoalState::Active) => GoalState::Active,
        Some(core::GoalState::Met) => GoalState::Met,
        Some(core::GoalState::Failed) => GoalState::Failed,
        Some(core::GoalState::Cleared) => GoalState::Cleared,
        Some(core::GoalState::Paused) => GoalState::Paused,
        Some(core::GoalState::Blocked) => GoalState::Blocked,
        Some(core::GoalState::Limited) => GoalState::Limited,
        Some(core::GoalState::Waiting) => GoalState::Waiting,
    };
    let mut session = Session {
        id: view.id.to_string(),
        name: view.name,
        persona: view.persona,
        state: state(view.state),
        activity: view.activity.unwrap_or_default(),
        waiting_kind: view.wait.as_ref().map(|wait| waiting_kind(wait.kind)).unwrap_or_default(),
        waiting_for: view.wait.map(|wait| wait.what).unwrap_or_default(),
        title: view.title.unwrap_or_default(),
        named: view.is_named,
        prompt: view.prompt.unwrap_or_default(),
        permission_mode: view.mode.unwrap_or_default(),
        cwd: view.cwd,
        model: view.model.unwrap_or_default(),
        pid: view.pid.unwrap_or_default(),
        started_usec: view.started.usec(),
        since_usec: view.since.usec(),
        active_usec: view.active.usec(),
        host: view.host.as_ref().map(host).unwrap_or_default(),
        waiting_calls: view.waiting_calls,
        reason: view.reason.to_owned(),
        agent: view.agent.unwrap_or_default(),
        folder: view.folder,
        background: view.background,
        branch: view.branch.unwrap_or_default(),
        skill: view.skill.unwrap_or_default(),
        context_tokens: view.context,
        shells: view.shells as u32,
        subagents: view.subagents as u32,
        continues: view.continues.map(|id| id.to_string()).unwrap_or_default(),
        lead: view.lead.map(|id| id.to_string()).unwrap_or_default(),
        account: program.account(),
        context_size: view.context_size,
        goal_met: goal_state == GoalState::Met,
        goal_state,
        goal_turns: view.goal.as_ref().map_or(0, |goal| goal.turns),
        goal: view.goal.map(|goal| goal.condition).unwrap_or_default(),
        ..Session::default()
    };
    if let Some(stage) = view.stage {
        set_stage(&mut session, stage);
    }
    set_program(&mut session, program);
    session.abilities.retain(|ability| !view.hides_prompts || ability != Ability::Prompts.as_str());
    session
}

pub fn set_program(session: &mut Session, program: &Program) {
    session.program = program.name.to_owned();
    session.abilities = program.ability_names();
    session.mode_name = program.mode_name(&session.permission_mode).to_owned();
}

fn waiting_kind(kind: WaitKind) -> WaitingKind {
    match kind {
        WaitKind::Dialog => WaitingKind::Dialog,
        WaitKind::Permission => WaitingKind::Permission,
        WaitKind::Question => WaitingKind::Question,
        WaitKind::Plan => WaitingKind::Plan,
    }
}

fn host(launcher: &Launcher) -> SessionHost {
    match launcher {
        Launcher::Terminal => SessionHost::Terminal,
        Launcher::Script => SessionHost::Script,
        Launcher::Worker => SessionHost::Worker,
        Launcher::Specialist => SessionHost::Specialist,
        Launcher::Bullpen { .. } => SessionHost::Bullpen,
    }
}

fn set_stage(session: &mut Session, Stage { phase, step, cue }: Stage) {
    (session.phase, session.step, session.cue) = (phase.as_str().to_owned(), step.to_owned(), cue.to_owned());
}

/// Fills in the focus and the work. It may be done again, with another objective.
pub fn apply_objective(session: &mut Session, objective: &Objective, project: Option<&Overview>) {
    let (focus, work) =
        (objective.focus.clone().unwrap_or_default(), objective.work.clone().unwrap_or_default());
    let change =
        project.filter(|_| objective.focus.is_some()).and_then(|project| project.change(&focus.change));
    let tasks = change.iter().flat_map(|change| &change.tasks);
    let task =
        tasks.filter(|task| focus.is_on(&task.id, &task.label)).min_by_key(|task| task.id != focus.task);
    session.focus_state = match task {
        _ if project.is_none() || objective.focus.is_none() => FocusState::Unknown,
        None => FocusState::Gone,
        Some(task) if task.done => FocusState::Done,
        Some(_) => FocusState::Open,
    };
    (session.focus_done, session.focus_total) =
        change.map_or((0, 0), |change| (change.tasks_done, change.tasks_total));
    (session.focus_task, session.focus_label) =
        task.map_or((focus.task, focus.label), |task| (task.id.clone(), task.label.clone()));
    session.focus_change = core::one_line(&focus.change);
    (session.work, session.work_awaits_validation) = (work.intent, work.awaits_validation);
    if [Phase::Listening, Phase::Waiting].iter().any(|phase| phase.as_str() == session.phase) {
        let has_goal = !matches!(session.goal_state, GoalState::Unknown | GoalState::Cleared);
        let has_objective = session.has_focus() || has_goal || !session.work.is_empty();
        let stage = Stage::at_rest(has_objective, session.goal_met || session.work_awaits_validation);
        set_stage(session, stage);
    }
}

/// What the attention queue has to say of a session.
#[derive(Clone, Default)]
pub struct Standing {
    pub attention: Option<Attention>,
    pub last_reply: String,
    pub turn_since_usec: u64,
    pub limited_until_usec: u64,
}

impl Standing {
    pub fn apply(&self, session: &mut Session) {
        session.attention = self.attention.as_ref().map(Attention::need).unwrap_or_default();
        session.last_reply.clone_from(&self.last_reply);
        (session.turn_since_usec, session.limited_until_usec) =
            (self.turn_since_usec, self.limited_until_usec);
    }
}

pub fn standing(id: &SessionId, entry: &Entry, now: Time) -> Standing {
    let Identity { name, agent, persona, folder, title, is_chat, .. } = entry.identity.clone();
    let (limited_until_usec, lost) = (entry.limited_until().map_or(0, Time::usec), entry.restorable_since());
    let plain = Attention {
        session: id.to_string(),
        agent,
        name,
        title,
        folder,
        persona,
        since_usec: lost.map_or(0, Time::usec),
        snoozed_until_usec: entry.snoozed_until(now).map_or(0, Time::usec),
        limited_until_usec,
        restores_as: lost
            .map(|_| if is_chat { Revival::Chat } else { Revival::Terminal })
            .unwrap_or_default(),
        ..Attention::default()
    };
    let attention = match entry.attention().cloned() {
        Some(core::Attention { need: core::Need::Done, since, text }) => Some(Attention {
            kind: Need::Done,
            since_usec: since.usec(),
            summary: core::one_line(&last_line(&text)),
            reply: text,
            took_ms: entry.took_ms(),
            ..plain
        }),
        Some(core::Attention { need, since, text }) => {
            let kind = match need {
                core::Need::Request => Need::Request,
                core::Need::Error => Need::Error,
                core::Need::Interrupted | core::Need::Done => Need::Interrupted,
            };
            Some(Attention { kind, since_usec: since.usec(), summary: text, ..plain })
        }
        None => lost.map(|_| plain),
    };
    let turn_since_usec = entry.busy_since().map_or(0, Time::usec);
    Standing { attention, last_reply: entry.last_reply().to_owned(), turn_since_usec, limited_until_usec }
}

pub fn run(view: RunView) -> Run {
    Run {
        id: view.id.to_string(),
        session: view.session.to_string(),
        parent: view.assignment.parent.map(|parent| parent.to_string()).unwrap_or_default(),
        call: view.assignment.call,
        name: run_name(&view.assignment.specialist, view.number),
        specialist: view.assignment.specialist,
        description: view.assignment.description,
        state: state(view.state),
        outcome: view.outcome.map(|(_, outcome)| RunOutcome::from_name(outcome.as_str())).unwrap_or_default(),
        activity: view.activity.unwrap_or_default(),
        model: view.model.unwrap_or_default(),
        started_usec: view.started.usec(),
        ended_usec: view.outcome.map_or(0, |(time, _)| time.usec()),
        ..Run::default()
    }
}

pub fn owner(agent: &Agent, conversation: Option<String>) -> Owner {
    Owner {
        id: agent.id.clone(),
        name: agent.name.clone(),
        folder: agent.cwd.clone(),
        reach: match agent {
            Agent { declared: true, .. } => Reach::Subfolders,
            Agent { for_task: true, .. } => Reach::OwnSessions,
            _ => Reach::Folder,
        },
        conversation,
    }
}

pub fn observation(seen: core::Observation) -> Observation {
    Observation { time_usec: seen.at.usec(), source: seen.source.as_str().to_owned(), text: seen.text }
}

/// A call with no result gets no status here, since that takes knowing whether its thread lives.
pub fn message(message: page::Message) -> Message {
    let said = |kind: MessageKind, text| Message { kind, text, ..Message::default() };
    let body = match message.body {
        Body::Text(text) => said(MessageKind::Text, text),
        Body::Thinking(text) => said(MessageKind::Thinking, text),
        Body::Error(text) => said(MessageKind::Error, text),
        Body::Notice(text) => said(MessageKind::Notice, text),
        Body::Tool(call) => {
            let page::Call { id, tool, summary, input, kind, detail, file, began, end } = *call;
            let span = began.or(message.time).zip(end.as_ref().and_then(|end| end.time));
            let (status, result, answer) =
                end.map(|end| (end.status, end.result, end.answer)).unwrap_or_default();
            Message {
                call: id,
                tool,
                summary,
                input,
                call_kind: kind,
                detail,
                file,
                status,
                result,
                answer,
                duration_ms: span.map_or(0, |(start, end)| end.0.saturating_sub(start.0)),
                ..said(MessageKind::Tool, String::new())
            }
        }
    };
    Message {
        cursor: message.offset,
        id: message.id,
        time_usec: message.time.map_or(0, Time::usec),
        role: message.role,
        run: message.run.map(|run| run.to_string()).unwrap_or_default(),
        clipped: message.clipped,
        ..body
    }
}

pub fn model(model: &models::Model) -> Model {
    Model {
        id: model.id.clone(),
        name: model.name.clone(),
        aliases: model.aliases.clone(),
        programs: model.programs.clone(),
        color: model.color.clone(),
        context_size: model.context,
        input: model.input,
        output: model.output,
        cache_read: model.cache_read,
        cache_write_5m: model.cache_write_5m,
        cache_write_1h: model.cache_write_1h,
    }
}

fn state(state: core::State) -> State {
    match state {
        core::State::Thinking => State::Thinking,
        core::State::Working => State::Working,
        core::State::Waiting => State::Waiting,
        core::State::Error => State::Error,
        core::State::Idle => State::Idle,
        core::State::Ended => State::Ended,
    }
}

pub fn price_session(session: &mut Session, spending: &Spending, models: &Models) {
    let cost = spending.cost(None, models);
    (session.tokens, session.cost_usd, session.unpriced_tokens) =
        (cost.tokens, cost.usd, cost.unpriced_tokens);
    session.context_size = models.context_size(&session.model, session.context_size, session.context_tokens);
}

pub fn price_run(run: &mut Run, cost: Cost) {
    (run.tokens, run.cost_usd, run.unpriced_tokens) = (cost.tokens, cost.usd, cost.unpriced_tokens);
}
