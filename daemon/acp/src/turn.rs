//! One turn: its updates become events for the chat, and entries in the transcript.

use std::collections::BTreeMap;

use agent_client_protocol_schema::v1::{
    ContentBlock, Plan, PlanEntryStatus, SessionUpdate, ToolCall, ToolCallStatus, ToolCallUpdate,
};
use bullpen_agent::driver::{Block, Event};
use bullpen_agent::tool::ToolUse;
use bullpen_dbus::{CallKind, CallStatus};
use serde::{Deserialize, Serialize};

use crate::call;
use crate::journal::{Entry, Writer};

/// It is a part of the protocol's memory, so a name here is never changed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    /// That of its message.
    pub id: String,
    /// How many blocks it has had.
    blocks: u32,
    /// The text that is being written, and whether it is a thought.
    writing: Option<(String, bool)>,
    /// What it has written to the user since its last call.
    pub reply: String,
    calls: BTreeMap<String, OpenCall>,
}

#[derive(Serialize, Deserialize)]
struct OpenCall {
    call: ToolCall,
    /// A program may announce a call before it has the arguments.
    is_written: bool,
    is_denied: bool,
}

impl Turn {
    pub fn new(id: String) -> Self {
        Self { id, ..Self::default() }
    }

    pub fn update(&mut self, update: SessionUpdate, journal: &mut Writer) -> Vec<Event> {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => self.write(chunk.content, false, journal),
            SessionUpdate::AgentThoughtChunk(chunk) => self.write(chunk.content, true, journal),
            SessionUpdate::ToolCall(call) => self.follow_call(call.into(), false, journal).1,
            SessionUpdate::ToolCallUpdate(update) => self.follow_call(update, false, journal).1,
            SessionUpdate::Plan(plan) => self.show_plan(&plan, journal),
            SessionUpdate::UsageUpdate(usage) if usage.used > 0 => {
                journal.add(&Entry::Context { used: usage.used, size: usage.size });
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    fn block_id(&self) -> String {
        format!("{} {}", self.id, self.blocks)
    }

    fn write(&mut self, content: ContentBlock, thinking: bool, journal: &mut Writer) -> Vec<Event> {
        let ContentBlock::Text(content) = content else { return Vec::new() };
        let mut events = Vec::new();
        if self.writing.as_ref().is_none_or(|(_, is_thought)| *is_thought != thinking) {
            events.extend(self.end_block(journal).into_iter().chain([Event::ReplyBegan]));
        }
        self.writing.get_or_insert((String::new(), thinking)).0 += &content.text;
        events.push(Event::Text(Block { reply: self.block_id(), index: 0, thinking }, content.text));
        events
    }

    pub fn end_block(&mut self, journal: &mut Writer) -> Option<Event> {
        let (text, thinking) = self.writing.take()?;
        if !thinking {
            self.reply.clone_from(&text);
        }
        journal.add(&Entry::Text { reply: self.block_id(), text, thinking });
        self.blocks += 1;
        Some(Event::ReplyEnded)
    }

    /// Returns all that is known of the call now.
    pub fn follow_call(
        &mut self,
        update: ToolCallUpdate,
        is_asked: bool,
        journal: &mut Writer,
    ) -> (ToolCall, Vec<Event>) {
        let (id, events) = (update.tool_call_id.to_string(), Vec::from_iter(self.end_block(journal)));
        self.reply.clear();
        let new = || OpenCall {
            call: ToolCall::new(update.tool_call_id.clone(), ""),
            is_written: false,
            is_denied: false,
        };
        let mut open = self.calls.remove(&id).unwrap_or_else(new);
        open.call.update(update.fields);
        let call = open.call.clone();
        // Ids need be unique only within a process, and a transcript has those of several.
        let own_id = format!("{} {id}", self.id);
        if (is_asked || call.status != ToolCallStatus::Pending)
            && !std::mem::replace(&mut open.is_written, true)
        {
            journal.add(&Entry::Call { id: own_id.clone(), used: call::used(&call) });
        }
        let status = match call.status {
            ToolCallStatus::Completed => CallStatus::Ok,
            ToolCallStatus::Failed if open.is_denied => CallStatus::Denied,
            ToolCallStatus::Failed => CallStatus::Failed,
            _ => {
                self.calls.insert(id, open);
                return (call, events);
            }
        };
        let text = if status == CallStatus::Denied { String::new() } else { call::texts(&call) };
        journal.add(&Entry::Result { id: own_id, status, text, detail: call::diffs(&call) });
        (call, events)
    }

    pub fn note_denial(&mut self, call: &str) {
        self.calls.entry(call.to_owned()).and_modify(|open| open.is_denied = true);
    }

    fn show_plan(&mut self, plan: &Plan, journal: &mut Writer) -> Vec<Event> {
        let events = Vec::from_iter(self.end_block(journal));
        let mark = |status: &PlanEntryStatus| match status {
            PlanEntryStatus::Completed => 'x',
            PlanEntryStatus::InProgress => '>',
            _ => ' ',
        };
        let items = plan
            .entries
            .iter()
            .map(|item| format!("[{}] {}", mark(&item.status), bullpen_core::one_line(&item.content)));
        let used = ToolUse {
            tool: "Plan".to_owned(),
            kind: CallKind::Checklist,
            detail: Vec::from_iter(items).join("\n"),
            ..ToolUse::default()
        };
        journal.add(&Entry::Call { id: self.block_id(), used });
        journal.add(&Entry::Result {
            id: self.block_id(),
            status: CallStatus::Ok,
            text: String::new(),
            detail: String::new(),
        });
        self.blocks += 1;
        events
    }
}
