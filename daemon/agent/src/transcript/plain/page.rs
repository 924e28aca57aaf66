//! A conversation as messages, read from its end backwards. A result is met before its call, and kept until then.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use bullpen_core::Time;
use bullpen_dbus::{CallStatus, Role};

use super::{Format, Item, Line, Reader};
use crate::Skipped;
use crate::discovery::HIVE_MARK;
use crate::driver::TurnEnd;
use crate::tool::ToolUse;
use crate::transcript::page::{Body, Call, End, MAX_TEXT_BYTES, MAX_TOOL_BYTES, Message, clip, is_full};

pub fn read(
    format: &Arc<dyn Format>,
    path: &Path,
    before: u64,
    limit: usize,
) -> io::Result<(Vec<Message>, bool)> {
    let (reader, mut lines) = Reader::open(format, path)?;
    let (mut page, mut more, mut parent) = (Page::new(&reader.head.cwd), false, None::<String>);
    // The line at the cursor is not on this page, and tells which line comes before it.
    lines.backwards(before.saturating_add(1), |offset, bytes| {
        let mut line = reader.read(bytes, &mut Skipped::default());
        if let Some((own, its_parent)) = line.lineage.take() {
            if parent.as_ref().is_some_and(|wanted| *wanted != own) {
                return true;
            }
            parent = Some(its_parent);
        }
        if offset < before && is_full(page.messages.len(), page.bytes, limit, !page.ends.is_empty()) {
            let mut beyond = Page::new("");
            beyond.add(offset, line);
            more = !beyond.messages.is_empty();
        } else if offset < before {
            page.add(offset, line);
        }
        !more
    })?;
    page.messages.reverse();
    Ok((page.messages, more))
}

/// The page ends where somebody begins to speak, since no call is open there.
pub fn later_offset(
    format: &Arc<dyn Format>,
    path: &Path,
    from: u64,
    count: usize,
) -> io::Result<Option<u64>> {
    let (reader, mut lines) = Reader::open(format, path)?;
    let (mut start, mut passed, mut found) = (lines.start_of_line(from)?, 0, None);
    loop {
        let next = lines.forwards(start, 1, |offset, bytes| {
            for item in reader.read(bytes, &mut Skipped::default()).items.iter().filter(|_| offset >= from) {
                let is_speech = matches!(item, Item::Prompt { .. } | Item::Text { .. });
                if is_speech && passed >= count {
                    found.get_or_insert(offset);
                }
                passed += usize::from(is_speech || matches!(item, Item::Call { is_wrapper: false, .. }));
            }
        })?;
        if found.is_some() || next.offset == start {
            return Ok(found);
        }
        start = next.offset;
    }
}

/// A result whose call is yet to be met.
struct Ending {
    end: End,
    detail: String,
    /// How many calls come after it.
    later_calls: usize,
}

struct Page<'a> {
    cwd: &'a str,
    /// Latest first.
    messages: Vec<Message>,
    /// By the id of the call.
    ends: HashMap<String, Ending>,
    /// Wrappers are not counted.
    calls: usize,
    /// When the next of those began, if its line says so. It may be written after its wrapper's result.
    next_began: Option<Time>,
    bytes: usize,
    /// The error that comes next has been tried again.
    is_resumed: bool,
    is_clipped: bool,
}

impl<'a> Page<'a> {
    fn new(cwd: &'a str) -> Self {
        Self {
            cwd,
            messages: Vec::new(),
            ends: HashMap::new(),
            calls: 0,
            next_began: None,
            bytes: 0,
            is_resumed: false,
            is_clipped: false,
        }
    }

    fn add(&mut self, offset: u64, Line { time, items, .. }: Line) {
        for item in items.into_iter().rev() {
            self.is_clipped = false;
            if let Some((id, role, body)) = self.take(item, time) {
                self.messages.push(Message {
                    offset,
                    id,
                    time,
                    role,
                    body,
                    run: None,
                    clipped: self.is_clipped,
                });
            }
        }
    }

    fn take(&mut self, item: Item, time: Option<Time>) -> Option<(String, Role, Body)> {
        let notice = |text| (String::new(), Role::System, Body::Notice(text));
        Some(match item {
            Item::Text { text, .. } | Item::Thinking { text, .. } if text.trim().is_empty() => return None,
            Item::Prompt { id, text } if id.starts_with(HIVE_MARK) => {
                notice(self.keep(&text, MAX_TEXT_BYTES))
            }
            Item::Prompt { id, text } => (id, Role::User, Body::Text(self.keep(&text, MAX_TEXT_BYTES))),
            Item::Text { reply, text } => {
                (reply, Role::Assistant, Body::Text(self.keep(&text, MAX_TEXT_BYTES)))
            }
            Item::Thinking { reply, text } => {
                (reply, Role::Assistant, Body::Thinking(self.keep(&text, MAX_TEXT_BYTES)))
            }
            Item::Notice(text) => notice(self.keep(&text, MAX_TEXT_BYTES)),
            Item::Resumed => {
                self.is_resumed = true;
                return None;
            }
            Item::Ended(_) if std::mem::take(&mut self.is_resumed) => return None,
            Item::Ended(TurnEnd::Interrupted) => notice("Interrupted".to_owned()),
            Item::Ended(TurnEnd::Failed(error)) => {
                (String::new(), Role::Assistant, Body::Error(self.keep(&error, MAX_TEXT_BYTES)))
            }
            Item::Result { id, status, text, detail } => {
                // One character more shows the call that something is missing.
                let result = clip(&text, MAX_TOOL_BYTES + char::MAX.len_utf8()).to_owned();
                let end = End { time, status, result, answer: String::new() };
                self.ends.insert(id, Ending { end, detail, later_calls: self.calls });
                return None;
            }
            Item::Call { id, used, is_wrapper, began } => {
                let ending = self.ends.remove(&id);
                let wraps = |ending: &Ending| {
                    ending.later_calls < self.calls
                        || self.next_began.is_some_and(|next| Some(next) < ending.end.time)
                };
                if is_wrapper && ending.as_ref().is_some_and(wraps) {
                    return None;
                }
                self.next_began = if is_wrapper { self.next_began } else { began };
                self.calls += usize::from(!is_wrapper);
                (String::new(), Role::Assistant, Body::Tool(Box::new(self.call(id, used, began, ending))))
            }
            Item::Ended(TurnEnd::Replied(_))
            | Item::Head(_)
            | Item::Began
            | Item::Title(..)
            | Item::Fact(_) => return None,
        })
    }

    fn call(&mut self, id: String, used: ToolUse, began: Option<Time>, ending: Option<Ending>) -> Call {
        let (end, detail) = ending.map(|ending| (ending.end, ending.detail)).unzip();
        let (named, detail) = (used.call(self.cwd), detail.filter(|detail| !detail.is_empty()));
        let end = end.map(|end| match end.status {
            CallStatus::Denied => {
                End { result: String::new(), answer: self.keep(&end.result, MAX_TOOL_BYTES), ..end }
            }
            _ => End { result: self.keep(&end.result, MAX_TOOL_BYTES), ..end },
        });
        Call {
            id,
            tool: named.tool().to_owned(),
            summary: named.summary(),
            input: self.keep(if used.input.is_empty() { "{}" } else { &used.input }, MAX_TOOL_BYTES),
            kind: used.kind,
            detail: self.keep(&detail.unwrap_or(used.detail), MAX_TOOL_BYTES),
            file: used.file,
            began,
            end,
        }
    }

    fn keep(&mut self, text: &str, most: usize) -> String {
        self.is_clipped |= text.len() > most;
        self.bytes += text.len().min(most);
        clip(text, most).to_owned()
    }
}
