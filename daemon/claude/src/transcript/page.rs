//! A conversation as messages, read from its end backwards.
//!
//! A result comes after its call, so it is met first and kept until the call is. A page does not
//! end while one is kept, and so no call is ever parted from its result.

use bullpen_core::GoalState;
use std::collections::HashMap;
use std::io;

use bstr::ByteSlice;
use bullpen_agent::Skipped;
use bullpen_agent::transcript::page::{Body, End, Message, Place};
use bullpen_core::{RunId, Time};
use bullpen_dbus::{Role, counted};

use super::line::{Item, Line};
use super::lines::Lines;
use super::rewind::{Parent, Rewind};
use super::teammates;
use crate::tool;

const MAX_TEXT_BYTES: usize = 256 << 10;
/// Of a call's input, and of its result.
const MAX_TOOL_BYTES: usize = 32 << 10;
const MAX_PAGE_BYTES: usize = 8 << 20;
/// A result whose call is not found within this many further messages has none.
const MAX_OVERRUN: usize = 100;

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
        let belongs = match place {
            Place::Session(_) => !line.is_sidechain(),
            Place::Run(_) => true,
            Place::Inline { run, span, .. } => {
                line.is_sidechain()
                    && line.fields.text("agentId").map_or(span.contains(&offset), |id| id == *run)
            }
        };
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
    Ok((page.messages, more))
}

#[derive(Default)]
struct Page {
    /// Latest first.
    messages: Vec<Message>,
    /// By the id of the call. Each has the run that it started, and whether it was clipped.
    ends: HashMap<String, (End, Option<RunId>, bool)>,
    bytes: usize,
}

impl Page {
    fn is_full(&self, limit: usize) -> bool {
        let count = self.messages.len();
        let enough = count >= limit || (count > 0 && self.bytes >= MAX_PAGE_BYTES);
        enough && (self.ends.is_empty() || count >= limit + MAX_OVERRUN || self.bytes >= 2 * MAX_PAGE_BYTES)
    }

    fn add_rewind(&mut self, rewind: &Rewind, time: Option<Time>) {
        let body = Body::Notice(format!("Rewound: {} taken back", counted(rewind.prompts as u64, "prompt")));
        let (offset, id) = (rewind.start, String::new());
        self.messages.push(Message { offset, id, time, role: Role::System, body, run: None, clipped: false });
    }

    fn add(&mut self, offset: u64, line: &Line<'_>) {
        let time = line.time();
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
                Item::Call { id, name, input, started: false } => {
                    let call = tool::call(name, input, &line.fields.string("cwd"));
                    let input = keep(&input.to_json(), MAX_TOOL_BYTES);
                    let end = self.ends.remove(id).map(|(end, started, long)| {
                        (run, clipped) = (started, clipped || long);
                        end
                    });
                    let (tool, summary) = (call.tool().to_owned(), call.summary());
                    (Role::Assistant, Body::Tool { id: id.clone(), tool, summary, input, end })
                }
                Item::Result(result) => {
                    let end =
                        End { time, status: result.status, result: keep(&result.text(), MAX_TOOL_BYTES) };
                    self.ends.insert(result.id.clone(), (end, result.run(), clipped));
                    continue;
                }
                _ => continue,
            };
            let id = line.message_id().unwrap_or_default();
            self.messages.push(Message { offset, id, time, role, body, run, clipped });
        }
    }
}

pub(super) fn clip(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most)]
}
