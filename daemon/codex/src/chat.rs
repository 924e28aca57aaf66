//! A chat: `codex app-server` on pipes, with one thread and that thread's subagents.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use bullpen_agent::driver::{
    Block, ChatLaunch, Control, Event, Greeting, Handling, Image, Progress, Protocol, TurnEnd, chosen_model,
};
use bullpen_agent::json::{Object, line, readable_error};
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_agent::request_ids::{CONTROL, MESSAGE, id_in, key_of};
use bullpen_agent::{MCP_ARGUMENTS, MCP_VARIABLES};
use bullpen_base::id::new_id;
use bullpen_core::{Retry, RunId, SessionId, Time};
use bullpen_dbus::sibling_program;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::request::{self, Patches};
use crate::{item, modes};

const LOGGED_OUT: &str = "it is logged out; run `codex login`";

/// All of it is the protocol's memory, so a name here is never changed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AppServer {
    #[serde(skip)]
    cwd: String,
    /// Each process numbers its requests from zero.
    process: String,
    #[serde(skip)]
    steps: u8,
    is_open: bool,
    thread: String,
    /// The turn that each thread has under way.
    turns: BTreeMap<String, String>,
    /// The messages that a turn has accepted and not read, with that turn.
    unread: BTreeMap<String, String>,
    /// Those that the turn under way has read.
    read: BTreeSet<String>,
    reply: String,
    /// The last that the model has done was to write to the user.
    has_spoken: bool,
    /// The process of the command that it waits for, which would outlive an interrupt.
    command: Option<String>,
    patches: Patches,
}

pub fn initialize(id: &str) -> Value {
    let client = json!({"name": "bullpen", "title": "Bullpen", "version": env!("CARGO_PKG_VERSION")});
    json!({"id": id, "method": "initialize", "params": {"clientInfo": client, "capabilities": {"experimentalApi": true}}})
}

pub fn message_params(thread: &str, id: &str, text: &str, images: &[Image]) -> Value {
    let image = |Image { media_type, base64 }: &Image| json!({"type": "image", "url": format!("data:{media_type};base64,{base64}")});
    let words = (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}));
    json!({"threadId": thread, "clientUserMessageId": id, "input": Value::from_iter(images.iter().map(image).chain(words))})
}

/// What an `error` says, if Codex tries again. Its message is such as `Reconnecting... 2/5`.
pub fn retry(params: &Object<'_>) -> Option<Retry> {
    let error = Some(params.object("error")).filter(|_| params.flag("willRetry"))?;
    let message = error.string("message");
    let (attempt, most) = message.rsplit(' ').next()?.split_once('/').unwrap_or_default();
    let reason = error.text("additionalDetails").map(|details| readable_error(&details));
    Some(Retry { attempt: attempt.parse().unwrap_or(1), most: most.parse().ok(), reason })
}

fn call(id: &str, method: &str, params: &Value) -> Vec<u8> {
    line(&json!({"id": id, "method": method, "params": params}))
}

impl AppServer {
    pub fn new(cwd: &str, memory: Value) -> Self {
        let known =
            serde_json::from_value(memory).unwrap_or_else(|_| Self { process: new_id(), ..Self::default() });
        Self { cwd: cwd.to_owned(), ..known }
    }

    fn open(&mut self, id: &str, launch: &ChatLaunch<'_>) -> Handling {
        self.steps += 1;
        Handling::AskAndRepeat(match self.steps {
            1 => line(&initialize(id)),
            2 => [line(&json!({"method": "initialized"})), call(id, "account/read", &json!({}))].concat(),
            3 => {
                let server = json!({"command": sibling_program("bullpen"), "args": MCP_ARGUMENTS, "env_vars": MCP_VARIABLES});
                let instructions = Some(launch.instructions_text()).filter(|text| !text.is_empty());
                // With any other sandbox here, Codex records that the user trusts the folder, and loads it.
                let mut params = json!({
                    "cwd": launch.cwd, "sandbox": "read-only", "model": launch.chosen_model(),
                    "developerInstructions": instructions, "config": {"mcp_servers.bullpen": server},
                });
                if launch.transcript.is_some() {
                    (params["threadId"], params["excludeTurns"]) =
                        (launch.session.as_str().into(), true.into());
                }
                call(id, if launch.transcript.is_some() { "thread/resume" } else { "thread/start" }, &params)
            }
            4 => call(id, "thread/settings/update", &modes::policy(launch.mode).settings(&self.thread)),
            _ => {
                self.is_open = true;
                return Handling::done();
            }
        })
    }

    fn interrupt(&self, id: &str) -> Handling {
        let command = self.command.iter().map(|process| {
            call(
                "end",
                "thread/backgroundTerminals/terminate",
                &json!({"threadId": self.thread, "processId": process}),
            )
        });
        let turns = self
            .turns
            .iter()
            .map(|(thread, turn)| call(id, "turn/interrupt", &json!({"threadId": thread, "turnId": turn})));
        Handling::Tell(turns.chain(command).flatten().collect())
    }

    fn read_response(&mut self, id: &str, response: &Object<'_>) -> Vec<Event> {
        let (result, error) =
            (response.object("result"), response.object("error").text("message").map(String::from));
        if let Some(message) = id.strip_prefix(MESSAGE) {
            if let Some(error) = error {
                return vec![Event::Progress(message.to_owned(), Progress::Refused(error))];
            }
            let turn = result.object("turn").string("id");
            if !self.read.contains(message) {
                self.unread.insert(message.to_owned(), turn.clone());
            }
            self.turns.insert(self.thread.clone(), turn);
            return vec![Event::Busy(true)];
        }
        let Some(control) = id.strip_prefix(CONTROL) else { return Vec::new() };
        let is_logged_out =
            result.flag("requiresOpenaiAuth") && result.get::<Object<'_>>("account").is_none();
        let outcome = match error {
            Some(error) => Err(error),
            None if is_logged_out => Err(LOGGED_OUT.to_owned()),
            None => {
                Ok(Greeting { has_work: Some(!result.objects("data").is_empty()), ..Greeting::default() })
            }
        };
        let session = SessionId::new(&result.object("thread").string("id"));
        if let Some(session) = &session {
            self.thread = session.to_string();
        }
        session
            .map(Event::Session)
            .into_iter()
            .chain([Event::Response(control.to_owned(), outcome)])
            .collect()
    }

    fn read_request(&self, id: &Value, method: &str, params: &Object<'_>) -> Event {
        let Some(prompt) = request::prompt(method, params, &self.patches, &self.cwd) else {
            return Event::Unsupported(self.key(id), method.to_owned());
        };
        let run = params
            .text("threadId")
            .filter(|thread| *thread != self.thread)
            .and_then(|thread| RunId::new(&thread));
        Event::Asked(self.key(id), Box::new(Prompt { run, ..prompt }))
    }

    fn read_notification(&mut self, method: &str, params: &Object<'_>) -> Vec<Event> {
        let (thread, item, turn) = (params.string("threadId"), params.object("item"), params.object("turn"));
        let is_own = thread == self.thread;
        let text = |thinking| {
            let block = Block { reply: params.string("itemId"), index: 0, thinking };
            vec![Event::Text(block, params.string("delta"))]
        };
        match method {
            "serverRequest/resolved" => {
                Vec::from_iter(params.get("requestId").map(|id| Event::Closed(self.key(&id))))
            }
            "turn/started" => {
                self.turns.insert(thread, turn.string("id"));
                vec![Event::Busy(true)]
            }
            "turn/completed" => {
                self.turns.remove(&thread);
                let mut events = if is_own { self.end_turn(&turn) } else { Vec::new() };
                events.push(Event::Busy(!self.turns.is_empty()));
                events
            }
            "item/started" | "item/completed" => {
                self.patches.follow(&item);
                if is_own { self.read_item(method, &item) } else { Vec::new() }
            }
            "thread/tokenUsage/updated" if !(self.turns.is_empty() || is_own && self.has_spoken) => {
                vec![Event::Spent]
            }
            "item/agentMessage/delta" if is_own => text(false),
            "item/reasoning/summaryTextDelta" if is_own => text(true),
            "error" if is_own => Vec::from_iter(retry(params).map(Event::Retrying)),
            _ => Vec::new(),
        }
    }

    fn read_item(&mut self, method: &str, item: &Object<'_>) -> Vec<Event> {
        let (has_ended, kind) = (method == "item/completed", item.string("type"));
        self.has_spoken = kind == "agentMessage";
        self.command = item.text("processId").filter(|_| !has_ended).map(String::from);
        match &*kind {
            "userMessage" if has_ended && let Some(id) = item.text("clientId").map(String::from) => {
                self.unread.remove(&id);
                self.read.insert(id.clone());
                vec![Event::Progress(id, Progress::Started)]
            }
            "agentMessage" | "reasoning" if !has_ended => vec![Event::ReplyBegan],
            "agentMessage" | "reasoning" => {
                if let Some(text) = item.text("text") {
                    self.reply = text.into_owned();
                }
                vec![Event::ReplyEnded]
            }
            _ => Vec::from_iter(item::fact(method, item, &self.cwd).map(Event::Fact)),
        }
    }

    /// A message that has joined the turn, and was not read in it, is dropped.
    fn end_turn(&mut self, turn: &Object<'_>) -> Vec<Event> {
        let reply = std::mem::take(&mut self.reply);
        (self.read, self.command) = Default::default();
        let end = match &*turn.string("status") {
            "completed" => TurnEnd::Replied(reply),
            "interrupted" => TurnEnd::Interrupted,
            _ => TurnEnd::Failed(readable_error(&turn.object("error").string("message"))),
        };
        let dropped = self.unread.extract_if(.., |_, its_turn| turn.is("id", its_turn));
        dropped
            .map(|(id, _)| Event::Progress(id, Progress::Cancelled))
            .chain([Event::TurnEnded(end)])
            .collect()
    }

    fn key(&self, id: &Value) -> String {
        key_of(&self.process, id)
    }
}

impl Protocol for AppServer {
    fn read(&mut self, bytes: &[u8]) -> Vec<Event> {
        let text = bytes.to_str_lossy();
        let Some(message) = Object::parse(&text) else { return Vec::new() };
        let clock = message.get("emittedAtMs").map(|millis| Event::Clock(Time(millis)));
        let events = match (message.text("method"), message.get::<Value>("id")) {
            (Some(method), Some(id)) => vec![self.read_request(&id, &method, &message.object("params"))],
            (Some(method), None) => self.read_notification(&method, &message.object("params")),
            (None, _) => self.read_response(&message.string("id"), &message),
        };
        clock.into_iter().chain(events).collect()
    }

    fn memory(&self) -> Value {
        json!(self)
    }

    fn is_open(&self) -> bool {
        self.is_open
    }

    fn has_gate(&self) -> bool {
        false
    }

    fn message(&mut self, id: &str, text: &str, images: &[Image]) -> Result<Vec<u8>, String> {
        Ok(call(&format!("{MESSAGE}{id}"), "turn/start", &message_params(&self.thread, id, text, images)))
    }

    fn control(&mut self, id: &str, control: Control<'_>) -> Handling {
        let id = &format!("{CONTROL}{id}");
        let ask = |method, params: Value| Handling::Ask(call(id, method, &params));
        match control {
            Control::Open(launch) => self.open(id, launch),
            Control::Greet => ask("thread/backgroundTerminals/list", json!({"threadId": self.thread})),
            Control::Interrupt => self.interrupt(id),
            Control::Withdraw(_) => Handling::Refused("the message has joined its turn already".to_owned()),
            Control::Mode(_) if !self.turns.is_empty() => {
                Handling::Refused("a turn keeps the mode that it began in; interrupt it, or wait".to_owned())
            }
            Control::Mode(mode) => ask("thread/settings/update", modes::policy(mode).settings(&self.thread)),
            Control::Model(model) if chosen_model(model).is_none() => Handling::Restart,
            Control::Model(model) => {
                ask("thread/settings/update", json!({"threadId": self.thread, "model": model}))
            }
            Control::Rules(_) | Control::Gate(_) => Handling::done(),
        }
    }

    fn answer(&mut self, request: &str, prompt: &Prompt, answer: &Answer) -> Vec<u8> {
        request::answers(&id_in(request), prompt, answer).iter().flat_map(line).collect()
    }

    fn refusal(&mut self, request: &str, kind: &str) -> Vec<u8> {
        bullpen_agent::json::method_not_found(&id_in(request), kind)
    }
}
