//! What the index keeps of a transcript: a summary, the words said, and the tool calls.

use std::io;
use std::path::Path;
use std::sync::Arc;

use bullpen_core::{Fact, Time, TitleSource, one_line};
use bullpen_dbus::{CallKind, CallStatus, Role};

use super::tail::outcome;
use super::{Format, Head, Item, Reader};
use crate::driver::TurnEnd;
use crate::transcript::{Bookmark, CallEnd, CallStart, Digest, Said, Thread, Transcript, report};

pub fn read(
    format: &Arc<dyn Format>,
    transcript: &Transcript,
    from: Bookmark,
    mut threads: Vec<Thread>,
    budget: u64,
) -> io::Result<Digest> {
    let (reader, mut lines) = Reader::open(format, &transcript.path)?;
    let mut digest = Digest { starts_over: !lines.continues(from), ..Digest::default() };
    let known = threads.pop().filter(|_| !digest.starts_over);
    let mut thread = known.unwrap_or_else(|| new_thread(transcript, &reader.head));
    let from = if digest.starts_over { 0 } else { from.offset };
    digest.bookmark = lines.forwards(from, budget, |offset, bytes| {
        let line = reader.read(bytes, &mut digest.skipped);
        let time = line.time.unwrap_or(Time(thread.updated));
        for item in line.items {
            note(&mut thread, &item, time);
            add(&mut digest, &thread, item, offset, time);
        }
    })?;
    let own = transcript.session.as_ref().filter(|_| transcript.run.is_none());
    if let Some(title) = own.and_then(|session| format.title(session)) {
        thread.retitle(TitleSource::Generated, &title);
    }
    digest.skipped.broken_lines += lines.skipped;
    digest.threads = Vec::from_iter((digest.bookmark.offset > 0).then_some(thread));
    Ok(digest)
}

fn new_thread(transcript: &Transcript, Head { cwd, branch, assignment, .. }: &Head) -> Thread {
    Thread {
        run: transcript.run.as_ref().map(ToString::to_string).unwrap_or_default(),
        cwd: cwd.clone(),
        branch: one_line(branch),
        specialist: one_line(&assignment.specialist),
        description: one_line(&assignment.description),
        parent: assignment.parent.as_ref().map(ToString::to_string).unwrap_or_default(),
        ..Thread::default()
    }
}

fn note(thread: &mut Thread, item: &Item, time: Time) {
    if let Some((source, title)) = item.title() {
        thread.retitle(source, title);
    }
    match item {
        Item::Fact(Fact::Model(model)) => thread.model = one_line(model),
        Item::Fact(Fact::Context(tokens)) => thread.context = *tokens,
        Item::Fact(Fact::ContextSize(tokens)) => thread.context_size = *tokens,
        Item::Head(_) | Item::Title(..) | Item::Fact(_) | Item::Notice(_) => {}
        _ => {
            let end = if let Item::Ended(end) = item { Some(end) } else { None };
            if let Some(TurnEnd::Replied(text) | TurnEnd::Failed(text)) =
                end.filter(|_| !thread.run.is_empty())
            {
                thread.answer = report(text);
            }
            thread.outcome = end.map_or("", |end| outcome(end).as_str()).to_owned();
            thread.started = if thread.started == 0 { time.0 } else { thread.started };
            (thread.updated, thread.has_messages) = (time.0, true);
        }
    }
}

fn add(digest: &mut Digest, Thread { run, cwd, .. }: &Thread, item: Item, offset: u64, time: Time) {
    let run = run.clone();
    match item {
        Item::Prompt { text, .. } => digest.said.push(Said { run, offset, role: Role::User, time, text }),
        Item::Text { text, .. } => digest.said.push(Said { run, offset, role: Role::Assistant, time, text }),
        Item::Call { id, used, is_wrapper: false, began } => digest.calls.push(CallStart {
            id,
            run,
            time: began.unwrap_or(time),
            is_running: false,
            summary: used.call(cwd).summary(),
            edits: (used.kind == CallKind::Edit)
                .then(|| Path::new(cwd).join(&used.file).display().to_string()),
            tool: one_line(&used.tool),
            assignment: None,
            brief: None,
        }),
        Item::Result { id, status, detail, .. } => {
            let count = |sign| detail.lines().filter(|line| line.starts_with(sign)).count() as u32;
            digest.ends.push(CallEnd {
                id,
                time,
                status,
                was_asked: status == CallStatus::Denied,
                started_run: None,
                awaited_run: false,
                added: count('+'),
                removed: count('-'),
            });
        }
        _ => {}
    }
}
