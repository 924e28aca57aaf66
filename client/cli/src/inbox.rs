//! `bullpen inbox` and `bullpen decisions`.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::{
    Change, Client, Decision, DetailFormat, Object, Options, Question, Request, RequestKind, Session,
    Snapshot, State, time_since,
};
use serde_json::{Value, json};

use crate::arguments::{Decisions, Format, Inbox};
use crate::host::{program, through_restarts};
use crate::output::{
    BOLD, DIM, GREEN, PLAIN, RED, day_and_time, paint, print, printable, printable_lines, short_id,
    short_path,
};
use crate::table::Column::{Number, Text};
use crate::{json, table};

pub async fn list(client: &Client, Inbox { id, follow, format }: Inbox) -> Result<()> {
    if follow {
        let mut printed = HashSet::new();
        return through_restarts(client.clone(), async |client| {
            print_as_they_come(client, &mut printed, format).await
        })
        .await;
    }
    let mut requests = client.requests().await?;
    let live = client.mirror().await?.snapshot();
    let sessions = &live.sessions;
    if let Some(id) = id {
        let id = live.request_id(&id)?;
        requests.retain(|request| request.id.starts_with(&id));
        ensure!(requests.len() < 2, "\"{id}\" fits {} requests; give more of the id", requests.len());
        let request =
            requests.first().with_context(|| format!("no request in the inbox has the id \"{id}\""))?;
        return if format.json { json::print(&to_json(request, &live)) } else { print_whole(request, &live) };
    }
    if format.json {
        return json::print(&requests.iter().map(|one| to_json(one, &live)).collect());
    }
    let columns = [Text("ID", 8), Text("FROM", 24), Text("KIND", 10), Number("FOR"), Text("REQUEST", 90)];
    let row = |one: &Request| {
        [
            short_id(&one.id),
            name_of(one, &live),
            one.kind.to_string(),
            time_since(one.time_usec),
            if one.reason.is_empty() { one.summary.clone() } else { format!("! {}", one.summary) },
        ]
        .map(Into::into)
    };
    match requests.is_empty() {
        true => print("The inbox is empty.")?,
        false => table::print(&columns, requests.iter().map(row))?,
    }
    for one in requests.iter().filter(|one| !one.reason.is_empty()) {
        print(paint(&printable(&format!("! {}: {}", short_id(&one.id), one.reason)), RED))?;
    }
    let is_elsewhere = |session: &&Session| {
        session.state == State::Waiting && requests.iter().all(|one| one.session != session.id)
    };
    for session in sessions.iter().filter(is_elsewhere) {
        print(paint(
            &printable(&format!("{} waits in its terminal: {}", session.name, session.detail())),
            DIM,
        ))?;
    }
    Ok(())
}

/// It returns when the daemon goes.
async fn print_as_they_come(
    client: &Client,
    printed: &mut HashSet<String>,
    format: Format,
) -> Result<Option<()>> {
    let mut mirror = client.mirror().await?;
    mirror.during(client.attend(Options::default().with("inbox", true))).await?;
    let mut requests = mirror.snapshot().requests;
    loop {
        for request in requests.drain(..).filter(|request| printed.insert(request.id.clone())) {
            if format.json {
                print(to_json(&request, &mirror.snapshot()))?
            } else {
                print_whole(&request, &mirror.snapshot())?
            }
        }
        match mirror.next().await {
            Some(Change::Updated(Object::Request(request))) => requests.push(request),
            Some(Change::Removed(Object::Request(request))) => drop(printed.remove(&request.id)),
            Some(Change::Stopping) | None => return Ok(None),
            Some(_) => {}
        }
    }
}

fn print_whole(request: &Request, live: &Snapshot) -> Result<()> {
    let (id, questions) = (short_id(&request.id), request.parsed_questions());
    let about =
        if request.tool.is_empty() || matches!(request.kind, RequestKind::Trust | RequestKind::Commands) {
            &request.summary
        } else {
            &request.tool
        };
    let heading = format!("{id}  {}, {}: {about}", name_of(request, live), request.kind);
    print(paint(&printable(&heading), BOLD))?;
    let waited = format!("for {}", time_since(request.time_usec));
    let mut context = vec![short_path(&request.folder), request.branch.clone(), waited];
    context.retain(|part| !part.is_empty());
    print(paint(&printable(&context.join(" · ")), DIM))?;
    if !request.prompt.is_empty() {
        print(paint(&printable(&format!("Prompt: {}", request.prompt)), DIM))?;
    }
    for line in printable_lines(&request.reason).lines() {
        print(paint(&format!("! {line}"), RED))?;
    }
    for line in printable_lines(&request.detail)
        .lines()
        .filter(|_| request.kind != RequestKind::Question || questions.is_empty())
    {
        let style = match (request.format, line.chars().next()) {
            (DetailFormat::Diff, Some('+')) => GREEN,
            (DetailFormat::Diff, Some('-')) => RED,
            _ => PLAIN,
        };
        print(format_args!("  {}", paint(line, style)))?;
    }
    for question @ Question { text, multiple, optional, options, .. } in &questions {
        let count = if *multiple { " (any number)" } else { "" };
        let need = if *optional { " (optional: '' leaves it out)" } else { "" };
        print(format_args!("  {}{count}{need}", printable(text)))?;
        for (number, option) in (1..).zip(options) {
            let mark = if question.is_numbered() { format!("{number}.") } else { "-".to_owned() };
            print(format_args!(
                "    {mark} {}  {}",
                printable(&option.label),
                paint(&printable(&option.description), DIM)
            ))?;
        }
    }
    printable_lines(&request.notes)
        .lines()
        .try_for_each(|note| print(format_args!("  {}", paint(note, DIM))))?;
    let bullpen = program();
    match questions.is_empty() {
        true => print(format_args!("{bullpen} allow {id}"))?,
        false => print(format_args!("{bullpen} answer {id} CHOICE…"))?,
    }
    if !request.always.is_empty() {
        print(format_args!(
            "{bullpen} allow {id} --always  {}",
            paint(&format!("# {}", printable(&request.always)), DIM)
        ))?;
    }
    Ok(print(format_args!("{bullpen} deny {id} -m WHY"))?)
}

fn to_json(request: &Request, live: &Snapshot) -> Value {
    let named = Request { from: name_of(request, live), ..request.clone() };
    json::joined(json::record(&named), json!({"questions": request.parsed_questions()}))
}

/// An agent that has to be trusted first has a conversation, and no session yet.
pub fn name_of(request: &Request, live: &Snapshot) -> String {
    if request.session.is_empty() {
        return request.from.clone();
    }
    let session =
        live.sessions.iter().find(|session| session.id == request.session).map(|session| &session.name);
    let agent =
        || live.agents.iter().find(|agent| agent.conversation == request.session).map(|agent| &agent.name);
    session.or_else(agent).cloned().unwrap_or_else(|| short_id(&request.session))
}

pub async fn decisions(client: &Client, Decisions { session, limit, format }: Decisions) -> Result<()> {
    let session = match session {
        Some(query) => Some(client.find_session(&query).await?.id),
        None => None,
    };
    let decisions =
        client.decisions(Options::default().with("limit", limit).with_some("session", session)).await?;
    if format.json {
        return json::print(&json::list(&decisions));
    }
    if decisions.is_empty() {
        return Ok(print("Nothing has been decided yet.")?);
    }
    let columns = [
        Text("WHEN", 16),
        Text("SESSION", 8),
        Text("NAME", 20),
        Text("OUTCOME", 9),
        Text("FROM", 16),
        Text("REQUEST", 50),
        Text("DETAIL", 50),
    ];
    let rows = decisions.into_iter().map(
        |Decision { time_usec, session, name, outcome, source, summary, detail, .. }| {
            [day_and_time(time_usec), short_id(&session), name, outcome.into(), source, summary, detail]
                .map(Into::into)
        },
    );
    Ok(table::print(&columns, rows)?)
}
