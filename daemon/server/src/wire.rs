//! From the types of the rules and of Claude Code's formats to those of the bus.

use bullpen_claude::models::{self, Models};
use bullpen_claude::transcript::page::{self, Body};
use bullpen_core::{self as core, Aim, Owner, Phase, RunView, Stage, Time, View};
use bullpen_dbus::project::Overview;
use bullpen_dbus::{Agent, Cost, FOCUS_DONE, FOCUS_GONE, Message, Model, Observation, Run, Session, State};

use crate::index::Spending;

pub fn usec(time: Time) -> u64 {
    time.0.saturating_mul(1000)
}

pub fn session(view: View) -> Session {
    let mut session = Session {
        id: view.id.to_string(),
        name: view.name,
        persona: view.persona,
        state: state(view.state),
        activity: view.activity.unwrap_or_default(),
        waiting_kind: view.wait.as_ref().map_or("", |wait| wait.kind.as_str()).to_owned(),
        waiting_for: view.wait.map(|wait| wait.what).unwrap_or_default(),
        title: view.title.unwrap_or_default(),
        named: view.is_named,
        prompt: view.prompt.unwrap_or_default(),
        permission_mode: view.mode.unwrap_or_default(),
        cwd: view.cwd,
        model: view.model.unwrap_or_default(),
        pid: view.pid.unwrap_or_default(),
        started_usec: usec(view.started),
        since_usec: usec(view.since),
        active_usec: usec(view.active),
        host: view.host.to_owned(),
        reason: view.reason.to_owned(),
        agent: view.agent.unwrap_or_default(),
        folder: view.folder,
        background: view.background,
        branch: view.branch.unwrap_or_default(),
        skill: view.skill.unwrap_or_default(),
        context_tokens: view.context,
        shells: view.shells as u32,
        subagents: view.subagents as u32,
        goal_met: view.goal.as_ref().is_some_and(|goal| goal.is_met),
        goal: view.goal.map(|goal| goal.condition).unwrap_or_default(),
        ..Session::default()
    };
    view.stage.inspect(|stage| set_stage(&mut session, *stage));
    session
}

fn set_stage(session: &mut Session, Stage { phase, step, cue }: Stage) {
    (session.phase, session.step, session.cue) = (phase.as_str().to_owned(), step.to_owned(), cue.to_owned());
}

/// It may be done again, with another aim.
pub fn aim_session(session: &mut Session, aim: &Aim, project: Option<&Overview>) {
    let (focus, work) = (aim.focus.clone().unwrap_or_default(), aim.work.clone().unwrap_or_default());
    let change = project.filter(|_| aim.focus.is_some()).and_then(|project| project.change(&focus.change));
    let tasks = change.iter().flat_map(|change| &change.tasks);
    let task =
        tasks.filter(|task| focus.is_on(&task.id, &task.label)).min_by_key(|task| task.id != focus.task);
    let state = task.map_or(FOCUS_GONE, |task| if task.done { FOCUS_DONE } else { "open" });
    session.focus_state = if project.is_some() && aim.focus.is_some() { state } else { "" }.to_owned();
    (session.focus_done, session.focus_total) =
        change.map_or((0, 0), |change| (change.tasks_done, change.tasks_total));
    (session.focus_task, session.focus_label) =
        task.map_or((focus.task, focus.label), |task| (task.id.clone(), task.label.clone()));
    session.focus_change = core::one_line(&focus.change);
    (session.work, session.work_awaits_validation) = (work.intent, work.awaits_validation);
    if [Phase::Listening, Phase::Waiting].iter().any(|phase| phase.as_str() == session.phase) {
        let has_aim = session.has_focus() || session.intent().is_some();
        let stage = Stage::at_rest(has_aim, session.goal_met || session.work_awaits_validation);
        set_stage(session, stage);
    }
}

pub fn price_session(session: &mut Session, spending: &Spending, models: &Models) {
    let cost = spending.cost(None, models);
    (session.tokens, session.cost_usd, session.unpriced_tokens) =
        (cost.tokens, cost.usd, cost.unpriced_tokens);
    session.context_size = models.context_size(&session.model, session.context_tokens);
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
        outcome: view.outcome.map_or("", |(_, outcome)| outcome.as_str()).to_owned(),
        activity: view.activity.unwrap_or_default(),
        model: view.model.unwrap_or_default(),
        started_usec: usec(view.started),
        ended_usec: view.outcome.map_or(0, |(time, _)| usec(time)),
        ..Run::default()
    }
}

pub fn run_name(specialist: &str, number: u32) -> String {
    let name = if specialist.is_empty() { "Subagent" } else { specialist };
    if number > 1 { format!("{name} · {number}") } else { name.to_owned() }
}

pub fn price_run(run: &mut Run, cost: Cost) {
    (run.tokens, run.cost_usd, run.unpriced_tokens) = (cost.tokens, cost.usd, cost.unpriced_tokens);
}

pub fn owner(agent: &Agent, conversation: Option<String>) -> Owner {
    Owner {
        id: agent.id.clone(),
        name: agent.name.clone(),
        folder: agent.cwd.clone(),
        covers_subfolders: agent.declared,
        conversation,
    }
}

pub fn observation(seen: core::Observation) -> Observation {
    Observation { time_usec: usec(seen.at), source: seen.source.as_str().to_owned(), text: seen.text }
}

/// A call with no result gets no status here, since that takes knowing whether its thread lives.
pub fn message(message: page::Message) -> Message {
    let said = |kind: &str, text| Message { kind: kind.to_owned(), text, ..Message::default() };
    let body = match message.body {
        Body::Text(text) => said("text", text),
        Body::Thinking(text) => said("thinking", text),
        Body::Error(text) => said("error", text),
        Body::Notice(text) => said("notice", text),
        Body::Tool { id, tool, summary, input, end } => {
            let span = message.time.zip(end.as_ref().and_then(|end| end.time));
            Message {
                call: id,
                tool,
                summary,
                input,
                status: end.as_ref().map_or("", |end| end.status.as_str()).to_owned(),
                result: end.map(|end| end.result).unwrap_or_default(),
                duration_ms: span.map_or(0, |(start, end)| end.0.saturating_sub(start.0)),
                ..said("tool", String::new())
            }
        }
    };
    Message {
        cursor: message.offset,
        id: message.id,
        time_usec: message.time.map_or(0, usec),
        role: message.role.as_str().to_owned(),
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
