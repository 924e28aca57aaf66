//! A conversation as messages, read from its end backwards.
//!
//! A result comes after its call, so it is met first and kept until the call is. A page does not
//! end while one is kept, and so no call is ever parted from its result.

use bullpen_core::GoalState;
use std::collections::{HashMap, HashSet};
use std::io;

use bstr::ByteSlice;
use bullpen_agent::Skipped;
use bullpen_agent::transcript::page::{
    Body, Call, End, MAX_OVERRUN, MAX_TEXT_BYTES, MAX_TOOL_BYTES, Message, Place, clip, is_full,
};
use bullpen_core::{RunId, Time};
use bullpen_dbus::{CallKind, Role, counted};

use super::line::{Item, Line};
use super::rewind::{Parent, Rewind};
use super::{call_view, checklist, teammates};
use crate::tool;
use bullpen_agent::transcript::lines::Lines;

/// How much is read at a time on the way to a later page.
const STRIDE_BYTES: u64 = 64 << 10;

/// Returns about `limit` messages whose lines start before `before`, oldest first, and whether
/// any come before those.
pub fn read(place: &Place, before: u64, limit: usize) -> io::Result<(Vec<Message>, bool)> {
    let (mut page, mut more) = (Page::default(), false);
    // The line at the cursor is not on this page, and tells which line comes before it.
    let (mut parent, mut kept_before) = (None::<Parent>, u64::MAX);
    Lines::open(place.path())?.backwards(before.saturating_add(1), |offset, bytes| {
        if offset >= kept_before {
            return true;
        }
        let text = bytes.to_str_lossy();
        let line = Line::parse(&text, &mut Skipped::default());
        let belongs = belongs(place, offset, &line);
        if let (true, Place::Session(path), Some(uuid)) = (belongs, place, line.fields.text("uuid")) {
            let other = parent.take().filter(|parent| !parent.is(&uuid));
            if let Some(rewind) = other.and_then(|parent| parent.rewind(path, offset + 1).ok()?) {
                more = page.is_full(limit);
                if !more {
                    page.add_rewind(&rewind, line.time());
                }
                kept_before = rewind.start;
                return !more;
            }
            parent = Parent::of(&line);
        }
        let belongs = belongs && offset < before;
        if belongs && page.is_full(limit) {
            let mut beyond = Page::default();
            beyond.add(offset, &line);
            more = !beyond.messages.is_empty();
        } else if belongs {
            page.add(offset, &line);
        }
        !more
    })?;
    page.messages.reverse();
    page.complete_calls(place)?;
    Ok((page.messages, more))
}

/// The page ends where somebody begins to speak and no call is open, so that it parts no call from its result.
pub fn later_offset(place: &Place, from: u64, count: usize) -> io::Result<Option<u64>> {
    let mut lines = Lines::open(place.path())?;
    let (mut start, mut passed, mut open, mut found) = (lines.start_of_line(from)?, 0, HashSet::new(), None);
    loop {
        let next = lines.forwards(start, STRIDE_BYTES, |offset, bytes| {
            let text = bytes.to_str_lossy();
            let line = Line::parse(&text, &mut Skipped::default());
            for item in line.items.iter().filter(|_| offset >= from && belongs(place, offset, &line)) {
                match item {
                    Item::Call { id, started: false, .. } => passed += usize::from(open.insert(id.clone())),
                    Item::Result(result) => drop(open.remove(&result.id)),
                    Item::Prompt(_) | Item::Text(_) => {
                        if passed >= count && (open.is_empty() || passed >= count + MAX_OVERRUN) {
                            found.get_or_insert(offset);
                        }
                        passed += 1;
                    }
                    _ => {}
                }
            }
        })?;
        if found.is_some() || next.offset == start {
            return Ok(found);
        }
        start = next.offset;
    }
}

fn belongs(place: &Place, offset: u64, line: &Line<'_>) -> bool {
    match place {
        Place::Session(_) => !line.is_sidechain(),
        Place::Run(_) => true,
        Place::Inline { run, span, .. } => {
            line.is_sidechain() && line.fields.text("agentId").map_or(span.contains(&offset), |id| id == *run)
        }
    }
}

/// A result whose call is yet to be met.
struct Ending {
    end: End,
    was_asked: bool,
    /// It is empty unless the result knows better than the call's input.
    detail: String,
    run: Option<RunId>,
    clipped: bool,
}

#[derive(Default)]
struct Page {
    /// Latest first.
    messages: Vec<Message>,
    /// Both are by the id of the call.
    ends: HashMap<String, Ending>,
    starts: HashMap<String, Time>,
    /// The offset of the last line.
    last: u64,
    bytes: usize,
}

impl Page {
    fn is_full(&self, limit: usize) -> bool {
        is_full(self.messages.len(), self.bytes, limit, !self.ends.is_empty())
    }

    /// Adds what other lines than a call's own have to say of it.
    fn complete_calls(&mut self, place: &Place) -> io::Result<()> {
        let lacks_list = |message: &&Message| matches!(&message.body, Body::Tool(call) if call.kind == CallKind::Checklist && call.detail.is_empty());
        let mut lists = match self.messages.iter().find(lacks_list) {
            Some(first) => checklist::after_each_call(place.path(), first.offset..self.last + 1)?,
            None => HashMap::new(),
        };
        for message in &mut self.messages {
            if let Body::Tool(call) = &mut message.body {
                call.began = self.starts.remove(&call.id).or(call.began);
                if let Some(list) = lists.remove(&call.id).filter(|_| call.kind == CallKind::Checklist) {
                    call.detail = list;
                }
            }
        }
        Ok(())
    }

    fn add_rewind(&mut self, rewind: &Rewind, time: Option<Time>) {
        let body = Body::Notice(format!("Rewound: {} taken back", counted(rewind.prompts as u64, "prompt")));
        let (offset, id) = (rewind.start, String::new());
        self.messages.push(Message { offset, id, time, role: Role::System, body, run: None, clipped: false });
    }

    fn add(&mut self, offset: u64, line: &Line<'_>) {
        let time = line.time();
        self.last = self.last.max(offset);
        for item in line.items.iter().rev() {
            let (mut run, mut clipped) = (None, false);
            let mut keep = |text: &str, most: usize| {
                clipped |= text.len() > most;
                self.bytes += text.len().min(most);
                clip(text, most).to_owned()
            };
            let mut text = |text: &str| keep(text, MAX_TEXT_BYTES);
            let (role, body) = match item {
                Item::Text(said) | Item::Thinking(said) if said.trim().is_empty() => continue,
                Item::Notice(said) | Item::ShellOutput(said) if said.is_empty() => continue,
                Item::Prompt(said) | Item::TypedSkill { typed: said, .. } => {
                    (Role::User, Body::Text(text(said)))
                }
                Item::Text(said) => (Role::Assistant, Body::Text(text(said))),
                Item::Thinking(thought) => (Role::Assistant, Body::Thinking(text(thought))),
                Item::Error(error) => (Role::Assistant, Body::Error(text(error))),
                Item::Shell(command) => (Role::System, Body::Notice(text(&format!("! {command}")))),
                Item::Notice(notice) | Item::ShellOutput(notice) => {
                    (Role::System, Body::Notice(text(&strip_ansi_escapes::strip_str(notice))))
                }
                Item::Woken { summary, run: task } => {
                    run.clone_from(task);
                    (Role::System, Body::Notice(text(summary)))
                }
                Item::FromTeam(messages) => (Role::System, Body::Notice(text(&teammates::summary(messages)))),
                Item::GoalJudged { condition, state: GoalState::Met, .. } => {
                    (Role::System, Body::Notice(text(&format!("Goal met: {condition}"))))
                }
                Item::GoalJudged { condition, state: GoalState::Failed, .. } => {
                    (Role::System, Body::Notice(text(&format!("Goal failed: {condition}"))))
                }
                Item::Interrupted => (Role::System, Body::Notice("Interrupted".to_owned())),
                Item::Compacted { .. } => {
                    (Role::System, Body::Notice("The conversation was compacted".to_owned()))
                }
                Item::Call { id, started: true, .. } => {
                    self.starts.extend(time.map(|time| (id.clone(), time)));
                    continue;
                }
                Item::Call { id, name, input, .. } => {
                    let (named, ending) =
                        (tool::call(name, input, &line.fields.string("cwd")), self.ends.remove(id));
                    let detail = match ending.as_ref().filter(|ending| !ending.detail.is_empty()) {
                        Some(ending) => ending.detail.clone(),
                        None => keep(&call_view::detail_of_call(name, input), MAX_TOOL_BYTES),
                    };
                    let mut call = Call {
                        id: id.clone(),
                        tool: named.tool().to_owned(),
                        summary: named.summary(),
                        input: keep(&input.to_json(), MAX_TOOL_BYTES),
                        kind: call_view::kind(name),
                        detail,
                        file: tool::FILE_KEYS.iter().find_map(|key| input.get(key)).unwrap_or_default(),
                        ..Call::default()
                    };
                    if let Some(ending) = ending {
                        // With no line for its start, the wait cannot be told from the work.
                        call.began = ending.end.time.filter(|_| ending.was_asked);
                        (call.end, run, clipped) = (Some(ending.end), ending.run, clipped || ending.clipped);
                    }
                    (Role::Assistant, Body::Tool(Box::new(call)))
                }
                Item::Result(result) => {
                    let [text, answer, detail] =
                        [result.text(), call_view::answer(line, result), call_view::detail_of_result(result)]
                            .map(|text| keep(&text, MAX_TOOL_BYTES));
                    let end = End { time, status: result.status, result: text, answer };
                    let ending =
                        Ending { end, was_asked: result.was_asked, detail, run: result.run(), clipped };
                    self.ends.insert(result.id.clone(), ending);
                    continue;
                }
                _ => continue,
            };
            let id = line.message_id().unwrap_or_default();
            self.messages.push(Message { offset, id, time, role, body, run, clipped });
        }
    }
}
