//! What the index keeps of a transcript: a summary, the words said, and the tool calls.

use bullpen_agent::models::LARGE_CONTEXT;
use std::io;
use std::path::Path;

use bstr::ByteSlice;
use bullpen_agent::transcript::{Bookmark, CallEnd, CallStart, Digest, Said, Thread, report};
use bullpen_core::{Outcome, RunId, Time, one_line};
use bullpen_dbus::Role;

use super::line::{Ending, Item, Line, ToolResult};
use super::{Transcript, assignment};
use crate::tool;
use bullpen_agent::transcript::lines::Lines;

/// Reads about `budget` bytes at most, and carries on with the `threads` of the last reading.
pub fn read(
    transcript: &Transcript,
    from: Bookmark,
    threads: Vec<Thread>,
    budget: u64,
) -> io::Result<Digest> {
    let mut lines = Lines::open(&transcript.path)?;
    let (from, mut digest) = match lines.continues(from) {
        true => (from.offset, Digest { threads, ..Digest::default() }),
        false => (0, Digest { starts_over: true, ..Digest::default() }),
    };
    digest.bookmark = lines.forwards(from, budget, |offset, bytes| {
        let text = bytes.to_str_lossy();
        let line = Line::parse(&text, &mut digest.skipped);
        add(&mut digest, transcript.run.as_ref(), offset, &line);
    })?;
    digest.skipped.broken_lines += lines.skipped;
    if let (Some(_), [thread]) = (&transcript.run, &mut digest.threads[..])
        && let Some(told) = assignment(&transcript.path)
    {
        thread.parent = told.parent.map(|parent| parent.to_string()).unwrap_or_default();
        [thread.specialist, thread.description, thread.call] =
            [told.specialist, told.description, told.call].map(|text| one_line(&text));
    }
    Ok(digest)
}

fn add(digest: &mut Digest, file_run: Option<&RunId>, offset: u64, line: &Line<'_>) {
    if line.items.is_empty() && !line.fields.has("cwd") {
        return;
    }
    let index = thread_of(digest, file_run, offset, line);
    let thread = &mut digest.threads[index];
    let cwd = line.fields.text("cwd").unwrap_or(thread.cwd.clone().into());
    if thread.cwd.is_empty() {
        thread.cwd = cwd.clone().into_owned();
    }
    if thread.named_session.is_empty() {
        thread.named_session = line.fields.string("sessionId");
    }
    if let Some(branch) = line.branch() {
        thread.branch = one_line(&branch);
    }
    let time = line.time().unwrap_or(Time(thread.updated));
    for item in &line.items {
        note(thread, item, time);
        let run = thread.run.clone();
        let skill = match item {
            Item::TypedSkill { name, .. } => Some((name.clone(), time.0.to_string())),
            Item::Call { id, name, input, .. } => tool::skill(name, input).map(|skill| (skill, id.clone())),
            _ => None,
        };
        digest.skills.extend(skill);
        match item {
            Item::Prompt(text) | Item::TypedSkill { typed: text, .. } => {
                digest.said.push(Said { run, offset, role: Role::User, time, text: text.clone() });
            }
            Item::Text(text) => {
                digest.said.push(Said { run, offset, role: Role::Assistant, time, text: text.to_string() })
            }
            Item::Call { id, name, input, started } => {
                let (call, assignment) = (tool::call(name, input, &cwd), tool::assignment(name, input));
                let brief = assignment.as_ref().map(|_| report(input.string("prompt").trim()));
                let edits = tool::edited_file(name, input)
                    .map(|file| Path::new(&*cwd).join(file).display().to_string());
                let (tool, summary) = (call.tool().to_owned(), call.summary());
                digest.calls.push(CallStart {
                    id: id.clone(),
                    run,
                    time,
                    is_running: *started,
                    tool,
                    summary,
                    edits,
                    assignment,
                    brief,
                });
            }
            Item::Result(result) => {
                let (added, removed) = changed_lines(result);
                let (started_run, awaited_run) =
                    (result.run(), !result.details.is("status", "async_launched"));
                digest.ends.push(CallEnd {
                    id: result.id.clone(),
                    time,
                    status: result.status,
                    was_asked: result.was_asked,
                    started_run,
                    awaited_run,
                    added,
                    removed,
                });
            }
            _ => {}
        }
    }
}

/// The oldest layout names no run. There, a subagent's line with no parent begins one.
fn thread_of(digest: &mut Digest, file_run: Option<&RunId>, offset: u64, line: &Line<'_>) -> usize {
    let run = match (file_run, line.is_sidechain()) {
        (Some(run), _) => run.to_string(),
        (None, false) => String::new(),
        (None, true) => {
            let latest = digest.threads.iter().rfind(|thread| !thread.run.is_empty());
            let continued = latest.filter(|_| line.fields.text("parentUuid").is_some());
            let id = |key| line.fields.text(key).and_then(|id| RunId::new(&id)).map(|id| id.to_string());
            let known = id("agentId").or(continued.map(|thread| thread.run.clone()));
            known.or(id("uuid")).unwrap_or(format!("at-{offset}"))
        }
    };
    digest.threads.iter().rposition(|thread| thread.run == run).unwrap_or_else(|| {
        digest.threads.push(Thread { run, start: offset, ..Thread::default() });
        digest.threads.len() - 1
    })
}

fn note(thread: &mut Thread, item: &Item<'_>, time: Time) {
    let is_run = !thread.run.is_empty();
    let mut outcome = None;
    if let Some((source, title)) = item.title() {
        thread.retitle(source, title);
    }
    match item {
        Item::Compacted { context } => return thread.context = context.unwrap_or(thread.context),
        Item::Prompt(text) if is_run && !thread.has_messages => thread.brief = report(text),
        Item::FromTeam(messages) if is_run && !thread.has_messages => {
            thread.brief = report(&messages[0].text)
        }
        Item::Reply { model, context, is_large, ending } => {
            thread.context_size =
                is_large.map_or(thread.context_size, |is_large| if is_large { LARGE_CONTEXT } else { 0 });
            thread.model = model.as_deref().map_or(thread.model.clone(), one_line);
            thread.context = if *context > 0 { *context } else { thread.context };
            outcome = (*ending != Ending::No).then_some(Outcome::Completed);
        }
        Item::Text(text) if is_run => return thread.answer = report(text),
        Item::Error(text) if is_run => (thread.answer, outcome) = (report(text), Some(Outcome::Failed)),
        Item::Interrupted => outcome = Some(Outcome::Killed),
        Item::Prompt(_)
        | Item::FromTeam(_)
        | Item::TypedSkill { .. }
        | Item::Woken { .. }
        | Item::Shell(_)
        | Item::Error(_)
        | Item::Result(_) => {}
        _ => return,
    }
    thread.outcome = outcome.map_or("", Outcome::as_str).to_owned();
    thread.started = if thread.started == 0 { time.0 } else { thread.started };
    (thread.updated, thread.has_messages) = (time.0, true);
}

/// The lines that an edit added and removed.
fn changed_lines(result: &ToolResult<'_>) -> (u32, u32) {
    if result.details.is("type", "create") {
        return (result.details.string("content").lines().count() as u32, 0);
    }
    let hunks = result.details.objects("structuredPatch");
    let lines: Vec<String> = hunks.iter().flat_map(|hunk| hunk.strings("lines")).collect();
    let count = |sign| lines.iter().filter(|line| line.starts_with(sign)).count() as u32;
    (count('+'), count('-'))
}
