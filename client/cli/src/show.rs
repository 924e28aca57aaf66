//! `bullpen show` and `bullpen explain`.

use std::io;

use anyhow::Result;
use bullpen_dbus::{
    CallStatus, ChangedFile, Client, Error, Index, Options, Report, Run, RunOutcome, Session, ToolCall,
    short_count, short_duration,
};
use serde_json::json;

use crate::arguments::OneSession;
use crate::output::{
    BOLD, day_and_time, local_time, paint, print, printable, short_path, state_style, status_style,
};
use crate::progress::while_indexing;
use crate::table::Column::{Number, Text};
use crate::table::{self, Cell};
use crate::{json, sessions, specialists};

/// Text shows the latest calls, and JSON as many as the daemon gives.
const CALLS_IN_TEXT: u32 = 20;
const CALLS_IN_JSON: u32 = 10_000;
const MAX_RUNS: u32 = 1000;

/// Whatever has a transcript.
#[expect(clippy::large_enum_variant, reason = "a command has one")]
pub enum Subject {
    Session(Session),
    Run(Run, Report),
}

impl Subject {
    pub async fn find(client: &Client, query: &str) -> Result<Self, Error> {
        let find = async {
            match client.find_session(query).await {
                Err(no_session @ Error::NoSuchSession(_)) => match client.find_run(query).await {
                    Err(Error::NoSuchRun(_)) => Err(no_session),
                    found => found.map(|(run, report)| Self::Run(run, report)),
                },
                found => found.map(Self::Session),
            }
        };
        while_indexing(client, Index::Text, find).await
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Session(Session { id, .. }) | Self::Run(Run { id, .. }, _) => id,
        }
    }

    pub fn session(&self) -> &str {
        match self {
            Self::Session(Session { id: session, .. }) | Self::Run(Run { session, .. }, _) => session,
        }
    }

    /// What narrows a call about its session to it.
    pub fn options(&self) -> Options {
        Options::default().with_some("run", matches!(self, Self::Run(..)).then(|| self.id().to_owned()))
    }
}

pub async fn show(client: &Client, options: OneSession) -> Result<()> {
    let subject = Subject::find(client, &options.session).await?;
    let limit = if options.format.json { CALLS_IN_JSON } else { CALLS_IN_TEXT };
    let calls = client.tool_calls(subject.session(), subject.options().with("limit", limit)).await?;
    let files = client.changed_files(subject.session(), subject.options()).await?;
    let mut runs = client
        .runs(Options::default().with("session", subject.session().to_owned()).with("limit", MAX_RUNS))
        .await?;
    runs.retain(|(run, _)| matches!(subject, Subject::Session(_)) || run.parent == subject.id());

    if options.format.json {
        let own = match &subject {
            Subject::Session(session) => sessions::to_json(session),
            Subject::Run(run, report) => specialists::run_json(run, report),
        };
        let runs: Vec<_> = runs.iter().map(|(run, report)| specialists::run_json(run, report)).collect();
        return json::print(&json::joined(
            own,
            json!({"files": json::list(&files), "tools": json::list(&calls), "runs": runs}),
        ));
    }
    match &subject {
        Subject::Session(session) => print_session(session)?,
        Subject::Run(run, report) => print_run(run, report)?,
    }
    if !files.is_empty() {
        print("")?;
        print_files(&files)?;
    }
    if !calls.is_empty() {
        print("")?;
        print_calls(&calls)?;
    }
    if !runs.is_empty() {
        print("")?;
        specialists::print_runs(&runs)?;
    }
    Ok(())
}

fn print_session(session: &Session) -> io::Result<()> {
    let context = match (session.context_tokens, session.context_size) {
        (0, _) => String::new(),
        (used, 0) => short_count(used),
        (used, size) => format!("{} of {} ({}%)", short_count(used), short_count(size), used * 100 / size),
    };
    let [focus, goal, work] = session.aim_facts();
    print_facts(&[
        ("Session", &session.id),
        ("Name", &session.name),
        ("Title", &session.title),
        ("State", &format!("{} for {}", session.state, session.timer())),
        ("Doing", session.detail()),
        (
            "Phase",
            &if session.phase.is_empty() || session.phase == session.discreet_detail() {
                session.phase.clone()
            } else {
                format!("{} ({})", session.phase, session.discreet_detail())
            },
        ),
        (focus.0, &focus.1),
        (goal.0, &goal.1),
        (work.0, &work.1),
        ("Skill", &session.skill),
        ("Folder", &short_path(&session.cwd)),
        ("Branch", &session.branch),
        (session.start_word(), &day_and_time(session.started_usec)),
        ("Model", &session.model),
        ("Mode", &session.mode_name),
        ("Context", &context),
        ("Tokens", &short_count(session.tokens)),
        ("Cost", &session.cost().to_string()),
    ])
}

fn print_run(run: &Run, report: &Report) -> io::Result<()> {
    print_facts(&[
        ("Run", &run.id),
        ("Name", &run.name),
        ("Task", &run.description),
        ("State", if run.outcome == RunOutcome::Unknown { run.state.as_str() } else { run.outcome.as_str() }),
        ("Doing", &run.activity),
        ("Session", &run.session),
        ("Caller", &run.parent),
        ("Started", &day_and_time(run.started_usec)),
        ("Model", &run.model),
        ("Tokens", &short_count(run.tokens)),
        ("Cost", &run.cost().to_string()),
        ("Brief", &report.brief),
        ("Answer", &report.answer),
    ])
}

pub fn print_facts(facts: &[(&str, &str)]) -> io::Result<()> {
    for (name, value) in facts {
        for (at, line) in value.lines().enumerate() {
            print(format!("{:9}{}", if at == 0 { name } else { "" }, printable(line)).trim_end())?;
        }
    }
    Ok(())
}

fn print_files(files: &[ChangedFile]) -> io::Result<()> {
    let rows = files.iter().map(|file| {
        [
            short_path(&file.path),
            file.edits.to_string(),
            format!("+{}", file.added),
            format!("-{}", file.removed),
        ]
        .map(Cell::from)
    });
    table::print(&[Text("FILE", usize::MAX), Number("EDITS"), Number("ADDED"), Number("REMOVED")], rows)
}

fn print_calls(calls: &[ToolCall]) -> io::Result<()> {
    let rows = calls.iter().map(|call| {
        let took =
            if matches!(call.status, CallStatus::Running | CallStatus::Waiting | CallStatus::Interrupted) {
                String::new()
            } else {
                short_duration(call.duration_ms)
            };
        [
            local_time(call.time_usec, "%b %d %T").into(),
            Cell(call.status.to_string(), status_style(call.status)),
            took.into(),
            (&call.summary).into(),
        ]
    });
    table::print(&[Text("TIME", 15), Text("STATUS", 11), Number("TOOK"), Text("TOOL", 70)], rows)
}

pub async fn explain(client: &Client, options: OneSession) -> Result<()> {
    let id = while_indexing(client, Index::Text, client.find_session(&options.session)).await?.id;
    let observations = client.explain(&id).await?;
    let session = client.find_session(&id).await?;
    if options.format.json {
        return json::print(&json::joined(
            sessions::to_json(&session),
            json!({"observations": json::list(&observations)}),
        ));
    }
    let (name, state) =
        (paint(&printable(&session.name), BOLD), paint(session.state.as_str(), state_style(session.state)));
    print(format!("{name}: {state} for {}. {}", session.timer(), printable(&session.reason)).trim_end())?;
    if observations.is_empty() {
        return Ok(print("Only its transcript is known: no process has it open.")?);
    }
    let rows = observations
        .into_iter()
        .map(|seen| [local_time(seen.time_usec, "%b %d %T%.3f"), seen.source, seen.text].map(Cell::from));
    print("")?;
    Ok(table::print(&[Text("TIME", 19), Text("SOURCE", 10), Text("OBSERVED", usize::MAX)], rows)?)
}
