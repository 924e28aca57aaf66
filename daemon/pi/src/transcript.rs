//! A session's file, `sessions/FOLDER/TIME_ID.jsonl`. Its lines form a tree, of which the last line's branch is shown.

use std::path::Path;

use bullpen_agent::Skipped;
use bullpen_agent::driver::TurnEnd;
use bullpen_agent::json::{Object, readable_error};
use bullpen_agent::prompt::PLAIN_DENIAL;
use bullpen_agent::transcript::Scan;
use bullpen_agent::transcript::plain::{Format, Head, Item, Line};
use bullpen_core::{Fact, Goal, GoalState, RunId, SessionId, TitleSource};
use bullpen_dbus::{CallStatus, UNNAMED_GOAL};

use crate::{tool, usage};

pub struct SessionFiles;

impl Format for SessionFiles {
    fn identify(&self, path: &Path) -> Option<(SessionId, Option<RunId>)> {
        let (_, id) = path.file_stem()?.to_str()?.split_once('_')?;
        Some((SessionId::new(id)?, None))
    }

    fn read(&self, line: &Object<'_>, skipped: &mut Skipped) -> Line {
        let (kind, notice) = (line.string("type"), |text: &str| vec![Item::Notice(text.to_owned())]);
        let items = match &*kind {
            "session" => vec![Item::Head(Head { cwd: line.string("cwd"), ..Head::default() })],
            "message" => of_message(&line.object("message"), line.string("id")),
            "model_change" => vec![Item::Fact(Fact::Model(line.string("modelId")))],
            "session_info" => vec![Item::Title(TitleSource::Chosen, line.string("name"))],
            "compaction" => notice("The conversation was compacted"),
            "branch_summary" => notice("It went back to an earlier point of the conversation"),
            "custom_message" if line.flag("display") => notice(&texts(line)),
            "custom" if line.is("customType", "goal-state") => Vec::from_iter(goal(&line.object("data"))),
            // The reply that has failed is taken out of the conversation, and the request is tried again.
            "context_edit" if line.get::<String>("targetId") == line.get("parentId") => vec![Item::Resumed],
            "thinking_level_change" | "usage" | "label" | "custom" | "custom_message" | "context_edit" => {
                Vec::new()
            }
            other => {
                skipped.note_line(other);
                Vec::new()
            }
        };
        let lineage = line
            .text("id")
            .filter(|_| kind != "session")
            .map(|id| (id.into_owned(), line.string("parentId")));
        Line { time: line.time("timestamp"), number: None, lineage, items }
    }

    fn scan(&self, block: &[u8], scan: &mut Scan) {
        usage::scan(block, scan);
    }
}

/// A reply has no id while it is written, so its time stands for one.
pub fn reply_id(message: &Object<'_>) -> String {
    message.number("timestamp").to_string()
}

/// How the turn ends, if this reply of the model's ends it.
pub fn ending(reply: &Object<'_>) -> Option<TurnEnd> {
    match &*reply.string("stopReason") {
        "stop" | "length" => Some(TurnEnd::Replied(texts(reply))),
        "aborted" => Some(TurnEnd::Interrupted),
        "error" => Some(TurnEnd::Failed(readable_error(&reply.string("errorMessage")))),
        _ => None,
    }
}

fn of_message(message: &Object<'_>, line_id: String) -> Vec<Item> {
    match &*message.string("role") {
        "user" => vec![
            Item::Began,
            Item::Prompt {
                id: message.text("bullpenId").map_or(line_id, String::from),
                text: texts(message),
            },
        ],
        "assistant" => {
            let block = |block: &Object<'_>| match &*block.string("type") {
                "text" => Some(Item::Text { reply: reply_id(message), text: block.string("text") }),
                "thinking" => {
                    Some(Item::Thinking { reply: reply_id(message), text: block.string("thinking") })
                }
                "toolCall" => Some(Item::call(
                    block.string("id"),
                    tool::used(&block.string("name"), &block.object("arguments")),
                )),
                _ => None,
            };
            let context = Some(message.get::<usage::Usage>("usage").unwrap_or_default().tokens().prompt())
                .filter(|tokens| *tokens > 0);
            let facts = message
                .text("model")
                .map(|model| Fact::Model(model.into_owned()))
                .into_iter()
                .chain(context.map(Fact::Context));
            let blocks = message.objects("content");
            facts
                .map(Item::Fact)
                .chain(blocks.iter().filter_map(block))
                .chain(ending(message).map(Item::Ended))
                .collect()
        }
        "toolResult" => {
            let text = texts(message);
            let (status, text) = match text.strip_prefix(PLAIN_DENIAL) {
                _ if !message.flag("isError") => (CallStatus::Ok, text),
                Some(reason) => (CallStatus::Denied, reason.trim().to_owned()),
                None if text.ends_with(" aborted") => (CallStatus::Interrupted, text),
                None => (CallStatus::Failed, text),
            };
            let patch = message.object("details").string("patch");
            let detail = patch.find("@@").map(|hunks| patch[hunks..].to_owned()).unwrap_or_default();
            vec![Item::Result { id: message.string("toolCallId"), status, text, detail }]
        }
        "bashExecution" => {
            vec![Item::Notice(format!("! {}\n{}", message.string("command"), message.string("output")))]
        }
        _ => Vec::new(),
    }
}

/// Its `content` is a text, or a list of blocks.
fn texts(message: &Object<'_>) -> String {
    let text = |block: &Object<'_>| {
        block.text("text").map(String::from).or(block.is("type", "image").then(|| "[Image]".to_owned()))
    };
    let of_blocks = || Vec::from_iter(message.objects("content").iter().filter_map(text)).join("\n\n");
    message.text("content").map_or_else(of_blocks, String::from)
}

/// What the extension pi-goal has stored. Only the state and the count are read, and never the goal's words.
fn goal(data: &Object<'_>) -> Option<Item> {
    let goal = Some(data.object("goal")).filter(|_| data.has("goal"))?;
    let state = match &*goal.string("status") {
        "active" if goal.get::<Object<'_>>("waiting").is_some() => GoalState::Waiting,
        "active" => GoalState::Active,
        "waiting" | "queued" => GoalState::Waiting,
        "paused" => GoalState::Paused,
        "blocked" => GoalState::Blocked,
        "usage_limited" | "budget_limited" => GoalState::Limited,
        "complete" => GoalState::Met,
        _ => GoalState::Cleared,
    };
    let turns = goal.get("automaticModelTurns").or(goal.get("iteration")).unwrap_or(0);
    Some(Item::Fact(Fact::Goal(Goal { condition: UNNAMED_GOAL.to_owned(), state, turns })))
}
