//! A thread's file, `sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`. A subagent is a thread too, with a file of its own.
//!
//! A file has each message twice: as an item, and as the model gets it. Only items are read, but for the call with
//! which the model runs its tools, since that is written before they have ended. Old files have events in place of items.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use bullpen_agent::Skipped;
use bullpen_agent::driver::TurnEnd;
use bullpen_agent::json::{Object, readable_error};
use bullpen_agent::tool::ToolUse;
use bullpen_agent::transcript::lines::Lines;
use bullpen_agent::transcript::plain::{Format, Head, Item, Line};
use bullpen_agent::transcript::{Bookmark, Scan};
use bullpen_core::{Assignment, Fact, RunId, SessionId, Time};
use bullpen_dbus::{CallKind, CallStatus};
use parking_lot::Mutex;

use crate::{item, modes, usage};

const UUID_BYTES: usize = 36;
/// The first line names a subagent's parent within this many bytes, before its long instructions.
const PARENT_WITHIN: u64 = 2048;

pub struct Rollouts {
    /// The file to which every title is added.
    index: PathBuf,
    /// How far that has been read, and each thread's latest title.
    titles: Mutex<(Bookmark, HashMap<String, String>)>,
}

impl Rollouts {
    pub fn new(index: PathBuf) -> Self {
        Self { index, titles: Mutex::default() }
    }
}

impl Format for Rollouts {
    fn identify(&self, path: &Path) -> Option<(SessionId, Option<RunId>)> {
        let stem = path.file_stem()?.to_str()?.strip_prefix("rollout-")?;
        let own = stem.get(stem.len().checked_sub(UUID_BYTES)?..)?;
        let mut start = Vec::new();
        // A file that has gone is still somebody's.
        if let Ok(file) = File::open(path) {
            file.take(PARENT_WITHIN).read_to_end(&mut start).ok().filter(|count| *count > 0)?;
        }
        let first_line = start.lines().next().unwrap_or_default().to_str_lossy();
        let named =
            |key: &str| first_line.split_once(key)?.1.trim_start().strip_prefix('"')?.split('"').next();
        match named("\"parent_thread_id\":") {
            Some(parent) => {
                let root = named("\"session_id\":").filter(|root| *root != own).unwrap_or(parent);
                Some((SessionId::new(root)?, RunId::new(own)))
            }
            None => Some((SessionId::new(own)?, None)),
        }
    }

    fn read(&self, line: &Object<'_>, skipped: &mut Skipped) -> Line {
        let payload = line.object("payload");
        let items = match &*line.string("type") {
            "session_meta" => vec![Item::Head(head(&payload))],
            "event_msg" => of_event(&payload),
            "response_item" => Vec::from_iter(of_response(&payload)),
            "turn_context" => {
                let sandbox = payload.object("sandbox_policy");
                let mode = modes::mode_of(
                    &(sandbox.string("type") + &sandbox.string("mode")),
                    &payload.string("approval_policy"),
                );
                vec![Item::Fact(Fact::Model(payload.string("model"))), Item::Fact(Fact::Mode(mode))]
            }
            "compacted" => vec![Item::Notice("The conversation was compacted".to_owned())],
            "token_usage_record" | "world_state" | "inter_agent_communication_metadata" => Vec::new(),
            other => {
                skipped.note_line(other);
                Vec::new()
            }
        };
        Line { time: line.time("timestamp"), number: line.get("ordinal"), lineage: None, items }
    }

    fn scan(&self, block: &[u8], scan: &mut Scan) {
        usage::scan(block, scan);
    }

    fn title(&self, session: &SessionId) -> Option<String> {
        let (mut lines, (read, titles)) = (Lines::open(&self.index).ok()?, &mut *self.titles.lock());
        if lines.length != read.offset {
            let from = if lines.continues(*read) { read.offset } else { 0 };
            let take = |_, bytes: &[u8]| {
                titles.extend(
                    Object::parse(&bytes.to_str_lossy())
                        .map(|line| (line.string("id"), line.string("thread_name"))),
                );
            };
            *read = lines.forwards(from, u64::MAX, take).ok()?;
        }
        titles.get(session.as_str()).cloned()
    }
}

fn head(meta: &Object<'_>) -> Head {
    let parent = meta
        .text("parent_thread_id")
        .filter(|parent| meta.text("session_id").is_some_and(|root| root != *parent));
    let role = meta.text("agent_role").or(meta.text("agent_nickname"));
    Head {
        cwd: meta.string("cwd"),
        branch: meta.object("git").string("branch"),
        assignment: Assignment {
            specialist: role.unwrap_or_default().into_owned(),
            description: meta.string("agent_path").rsplit('/').next().unwrap_or_default().to_owned(),
            call: String::new(),
            parent: parent.and_then(|parent| RunId::new(&parent)),
        },
        first_own: meta.number("subagent_history_start_ordinal"),
    }
}

fn of_event(event: &Object<'_>) -> Vec<Item> {
    match &*event.string("type") {
        "task_started" => vec![Item::Began],
        "task_complete" => vec![Item::Ended(match event.object("error").text("message") {
            Some(error) => TurnEnd::Failed(readable_error(&error)),
            None => TurnEnd::Replied(event.string("last_agent_message")),
        })],
        "turn_aborted" => vec![Item::Ended(TurnEnd::Interrupted)],
        "item_completed" => of_item(&event.object("item"), event.get("started_at_ms").map(Time)),
        "user_message" => vec![Item::Prompt { id: event.string("client_id"), text: event.string("message") }],
        "agent_message" => vec![Item::Text { reply: String::new(), text: event.string("message") }],
        "agent_reasoning" => vec![Item::Thinking { reply: String::new(), text: event.string("text") }],
        "token_count" => {
            let info = event.object("info");
            let used = info.object("last_token_usage").get("input_tokens").map(Fact::Context);
            used.into_iter()
                .chain(info.get("model_context_window").map(Fact::ContextSize))
                .map(Item::Fact)
                .collect()
        }
        _ => Vec::new(),
    }
}

fn of_item(item: &Object<'_>, began: Option<Time>) -> Vec<Item> {
    let id = item.string("id");
    match &*item.string("type") {
        "UserMessage" => vec![Item::Prompt {
            id: item.text("client_id").map_or(id, String::from),
            text: texts(item, "content"),
        }],
        "AgentMessage" => vec![Item::Text { reply: id, text: texts(item, "content") }],
        "Plan" => vec![Item::Text { reply: id, text: item.string("text") }],
        "Reasoning" => vec![Item::Thinking { reply: id, text: item.strings("summary_text").join("\n\n") }],
        _ => {
            let results = [
                item.string("aggregated_output"),
                texts(&item.object("result"), "content"),
                item.object("error").string("message"),
            ];
            let call = |(place, used): (usize, ToolUse)| {
                let id = if place == 0 { id.clone() } else { format!("{id} {place}") };
                let detail = if used.kind == CallKind::Edit { used.detail.clone() } else { String::new() };
                let result = Item::Result {
                    id: id.clone(),
                    status: item::status(item),
                    text: results.concat(),
                    detail,
                };
                [Item::Call { id, used, is_wrapper: false, began }, result]
            };
            item::uses(item).into_iter().enumerate().flat_map(call).collect()
        }
    }
}

/// The value under `key` is a text, or a list of parts.
fn texts(fields: &Object<'_>, key: &str) -> String {
    let part = |part: &Object<'_>| part.text("text").map_or("[Image]".to_owned(), String::from);
    fields
        .text(key)
        .map_or_else(|| Vec::from_iter(fields.objects(key).iter().map(part)).join("\n"), String::from)
}

fn of_response(response: &Object<'_>) -> Option<Item> {
    // The item of the same call may have the same id.
    let id = format!("outer {}", response.text("call_id")?);
    if response.has("output") {
        let text = texts(response, "output");
        let status = match &text {
            text if text.starts_with("aborted") => CallStatus::Interrupted,
            text if text.starts_with("Script failed") => CallStatus::Failed,
            _ => CallStatus::Ok,
        };
        return Some(Item::Result { id, status, text, detail: String::new() });
    }
    let (name, arguments, script) =
        (response.string("name"), response.string("arguments"), response.string("input"));
    // The script is JavaScript, and only the plainest one tells its command.
    let inner = script.split_once("tools.exec_command(").and_then(|(_, rest)| Object::parse_start(rest));
    let arguments = inner.or(Object::parse(&arguments)).unwrap_or_default();
    let used = match arguments.text("cmd") {
        Some(command) => ToolUse::command(&command),
        None if arguments.has("command") => item::command(&arguments, "command"),
        None if let Some(first) = arguments.objects("questions").first() => ToolUse {
            target: first.string("question"),
            ..ToolUse::other("Question", CallKind::Other, &arguments)
        },
        None if script.is_empty() => ToolUse::other(&name, CallKind::Other, &arguments),
        None => ToolUse { tool: name, kind: CallKind::Other, detail: script, ..ToolUse::default() },
    };
    Some(Item::Call { id, used, is_wrapper: true, began: None })
}
