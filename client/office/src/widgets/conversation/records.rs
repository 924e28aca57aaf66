//! The lines of the Tools and History tabs, each latest first.

use anyhow::Result;
use bullpen_dbus::{CallStatus, Client, Options, Session, State, ToolCall, short_duration};

use crate::subject::{Subject, Topic};
use crate::widgets::line_list::{Line, Mark};
use crate::widgets::parts::Emptiness;
use crate::words;

const MOST_LINES: u32 = 1000;

pub const NO_TOOLS: Emptiness<'_> =
    ("utilities-terminal-symbolic", "No Tools Used", "Each call is listed here, with how it went.");

pub fn no_history(topic: &Topic) -> Emptiness<'static> {
    match specialist(topic) {
        Some(_) => ("document-open-recent-symbolic", "No Runs Yet", "Ask an agent to call this specialist."),
        None => ("document-open-recent-symbolic", "No Conversations Yet", "Start a session in this folder."),
    }
}

pub async fn tools(client: &Client, topic: &Topic) -> Result<Vec<Line>> {
    let Some(thread) = topic.thread() else { return Ok(Vec::new()) };
    let line = |call: ToolCall| {
        let is_delegated = !call.run.is_empty() && thread.run.is_none();
        let status = if call.status == CallStatus::Ok {
            "Done".to_owned()
        } else {
            words::capitalised(call.status.as_str())
        };
        Line {
            mark: Mark::of_status(call.status),
            title: call.summary,
            subtitle: words::joined([&status, if is_delegated { "by a specialist" } else { "" }]),
            figure: if call.duration_ms == 0 { String::new() } else { short_duration(call.duration_ms) },
            note: words::when(call.time_usec),
            opens: is_delegated.then(|| Subject::Run(call.run).into()),
        }
    };
    let calls = client.tool_calls(&thread.session, thread.options().with("limit", MOST_LINES)).await?;
    Ok(calls.into_iter().rev().map(line).collect())
}

/// A specialist's runs, or else the conversations and the finished terminals of an agent or a folder.
pub async fn history(client: &Client, topic: &Topic) -> Result<Vec<Line>> {
    let options = Options::default().with("limit", MOST_LINES);
    if let Some(specialist) = specialist(topic) {
        let runs = client.runs(options.with("specialist", specialist.to_owned())).await?;
        return Ok(runs.iter().map(|(run, report)| Line::of_run(run, &report.answer)).collect());
    }
    let options = match &topic.agent {
        Some(agent) => options.with("agent", agent.id.clone()),
        None => options.with("folder", topic.folder().to_owned()),
    };
    let sessions = client.sessions(options.with("all", true)).await?;
    let mut terminals = client.terminals(Options::default().with("all", true)).await?;
    terminals.retain(|terminal| {
        let is_here =
            terminal.cwd == topic.folder() || sessions.iter().any(|one| one.id == terminal.orchestrator);
        is_here && !terminal.is_running()
    });
    let past = |session: &Session| if session.state == State::Ended { session.since_usec } else { u64::MAX };
    let conversations = sessions.iter().map(|session| (past(session), Line::of_session(session)));
    Ok(latest_first(
        conversations.chain(terminals.iter().map(|one| (one.ended_usec, Line::of_terminal(one)))),
    ))
}

fn latest_first(lines: impl Iterator<Item = (u64, Line)>) -> Vec<Line> {
    let mut lines = Vec::from_iter(lines);
    lines.sort_by_key(|(time_usec, _)| std::cmp::Reverse(*time_usec));
    lines.into_iter().map(|(_, line)| line).collect()
}

fn specialist(topic: &Topic) -> Option<&str> {
    topic.run().map(|run| &*run.specialist).or(topic.specialist.as_ref().map(|specialist| &*specialist.name))
}
