//! A chat: JSON-RPC on pipes, with one session.
//!
//! The output never repeats a message, nor tells that a request has been answered. Both are learnt from what was sent.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES, CLIENT_METHOD_NAMES, CancelNotification, ContentBlock, ImageContent, PromptRequest,
    RequestPermissionRequest, SessionNotification, SessionUpdate, StopReason,
};
use bstr::ByteSlice;
use bullpen_agent::driver::{
    ChatLaunch, Control, Event, Greeting, Handling, Image, Progress, Protocol, TurnEnd, chosen_model,
};
use bullpen_agent::json::{Object, line, method_not_found, readable_error};
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_agent::request_ids::{CONTROL, MESSAGE, id_in, key_of};
use bullpen_base::clock::now;
use bullpen_base::id::new_id;
use bullpen_core::Time;
use bullpen_dbus::Command;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call;
use crate::handshake::{Agreement, Request};
use crate::journal::{Entry, Writer};
use crate::profile::{EndedTurn, Profile};
use crate::turn::Turn;

/// The protocol has no place for an agent's instructions, so they come before its first message.
const INSTRUCTIONS: &str = "The user's standing instructions for you:\n";
/// Gemini CLI tells of a change of its mode as if the model had written this.
const MODE_NOTICE: &str = "[MODE_UPDATE] ";

pub struct Connection {
    profile: Arc<dyn Profile>,
    /// Where a new transcript goes.
    folder: PathBuf,
    cwd: String,
    steps: u8,
    memory: Memory,
    /// The messages that an earlier daemon has sent behind the turn that is being read.
    sent: VecDeque<(String, String)>,
    /// The requests that are open, each with the id of its call.
    asked: BTreeMap<String, String>,
    /// Those that an earlier daemon has answered, each with whether that was a denial.
    answered: HashMap<String, bool>,
}

/// It is stored, so a name here is never changed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    /// Each process numbers its requests from zero.
    process: String,
    is_open: bool,
    agreement: Agreement,
    journal: Writer,
    instructions: String,
    /// Each one's name and description.
    commands: Vec<(String, String)>,
    turn: Option<Turn>,
    /// What it has spent until then is in the transcript.
    counted: Time,
}

fn request(id: &str, (method, params): Request) -> Vec<u8> {
    line(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
}

/// A denial is marked, since the id of an option says nothing by itself.
fn response(key: &str, mut result: Value, is_denial: bool) -> Vec<u8> {
    result["_meta"] = json!({"denied": is_denial});
    line(&json!({"jsonrpc": "2.0", "id": id_in(key), "result": result}))
}

impl Connection {
    pub fn new(profile: Arc<dyn Profile>, folder: PathBuf, cwd: &str, memory: Value) -> Self {
        let new = |_| Memory { process: new_id(), counted: now(), ..Memory::default() };
        let (memory, (sent, asked, answered)) =
            (serde_json::from_value(memory).unwrap_or_else(new), Default::default());
        Self { profile, folder, cwd: cwd.to_owned(), steps: 0, memory, sent, asked, answered }
    }

    fn key(&self, message: &Object<'_>) -> String {
        key_of(&self.memory.process, &message.get("id").unwrap_or_default())
    }

    fn own_mode(&self, mode: &str) -> Option<&'static str> {
        self.profile.own_modes().iter().find(|(id, _)| *id == mode).map(|(_, own)| *own)
    }

    fn open(&mut self, id: &str, launch: &ChatLaunch<'_>) -> Handling {
        self.steps += 1;
        let step = match self.steps {
            1 => Some(Agreement::initialize()),
            2 => match self.memory.agreement.open_session(launch) {
                Ok(step) => Some(step),
                Err(reason) => return Handling::Refused(reason),
            },
            3 => self.own_mode(launch.mode).map(|mode| self.memory.agreement.set_mode(mode)),
            4 => launch.chosen_model().map(|model| self.choose_model(model)),
            _ => {
                self.memory.journal =
                    Writer::at_end_of(self.folder.join(format!("{}.jsonl", launch.session)));
                (self.memory.instructions, self.memory.is_open) = (launch.instructions_text(), true);
                return Handling::done();
            }
        };
        step.map_or_else(|| self.open(id, launch), |step| Handling::AskAndRepeat(request(id, step)))
    }

    fn choose_model(&mut self, model: &str) -> Request {
        model.clone_into(&mut self.memory.agreement.model);
        self.memory.agreement.set_model(model)
    }

    fn begin_next_turn(&mut self) -> Vec<Event> {
        let Some((id, text)) = self.sent.pop_front_if(|_| self.memory.turn.is_none()) else {
            return Vec::new();
        };
        let Memory { journal, agreement, turn, instructions, .. } = &mut self.memory;
        if journal.is_empty() {
            journal.add(&Entry::Head { cwd: self.cwd.clone(), session: agreement.session.clone() });
        }
        let model = agreement.model.rsplit('/').next().unwrap_or_default().to_owned();
        journal.add(&Entry::Prompt { id: id.clone(), text, model });
        *turn = Some(Turn::new(id.clone()));
        instructions.clear();
        vec![Event::Busy(true), Event::Progress(id, Progress::Started)]
    }

    fn end_turn(&mut self, result: &Object<'_>, error: Option<String>) -> Vec<Event> {
        let Memory { journal, agreement, turn, counted, .. } = &mut self.memory;
        let Some(mut turn) = turn.take() else { return Vec::new() };
        let mut events = Vec::from_iter(turn.end_block(journal));
        let failed = |reason: &str| TurnEnd::Failed(reason.to_owned());
        let end = match result.get("stopReason") {
            _ if let Some(error) = error => TurnEnd::Failed(error),
            Some(StopReason::Cancelled) => TurnEnd::Interrupted,
            Some(StopReason::MaxTokens) => failed("The reply has reached the limit on its tokens"),
            Some(StopReason::MaxTurnRequests) => failed("The turn has reached the limit on its requests"),
            Some(StopReason::Refusal) => failed("The model has refused to go on"),
            _ => TurnEnd::Replied(std::mem::take(&mut turn.reply)),
        };
        let ended = EndedTurn {
            id: &turn.id,
            session: &agreement.session,
            model: &agreement.model,
            since: *counted,
            result,
        };
        journal.add(&Entry::Charges(self.profile.charges(&ended)));
        journal.add(&Entry::End(end.clone()));
        *counted = now();
        events.extend(std::mem::take(&mut self.asked).into_keys().map(Event::Closed));
        events.extend([Event::TurnEnded(end), Event::Busy(false)]);
        events.extend(self.begin_next_turn());
        events
    }

    fn read_response(&mut self, response: &Object<'_>) -> Vec<Event> {
        let (id, result, error) =
            (response.string("id"), response.object("result"), response.object("error"));
        let reason = response.has("error").then(|| {
            let words = error.object("data").text("details").or(error.text("message")).unwrap_or_default();
            readable_error(words.trim_start_matches("Internal error: "))
        });
        let Some(control) = id.strip_prefix(CONTROL) else {
            return if id.starts_with(MESSAGE) { self.end_turn(&result, reason) } else { Vec::new() };
        };
        let outcome = reason.map_or_else(|| self.memory.agreement.take(&result), Err);
        vec![Event::Response(control.to_owned(), outcome.map(|()| Greeting::default()))]
    }

    fn read_update(&mut self, update: SessionUpdate) -> Vec<Event> {
        let mode = |own: &str| {
            Vec::from_iter(
                self.profile
                    .own_modes()
                    .iter()
                    .filter(|(_, its)| *its == own)
                    .map(|(id, _)| Event::Mode((*id).to_owned())),
            )
        };
        let Memory { journal, turn, commands, .. } = &mut self.memory;
        match (update, turn) {
            (SessionUpdate::AvailableCommandsUpdate(update), _) => {
                *commands = update
                    .available_commands
                    .into_iter()
                    .map(|command| (command.name, command.description))
                    .collect();
            }
            // Outside a turn, a session that is loaded tells its past.
            (_, None) => {}
            (SessionUpdate::CurrentModeUpdate(update), _) => {
                return mode(&update.current_mode_id.to_string());
            }
            (SessionUpdate::AgentMessageChunk(ref chunk), _)
                if let ContentBlock::Text(block) = &chunk.content
                    && let Some(own) = block.text.strip_prefix(MODE_NOTICE) =>
            {
                return mode(own);
            }
            (SessionUpdate::SessionInfoUpdate(update), _) => {
                update.title.take().into_iter().for_each(|title| journal.add(&Entry::Title(title)))
            }
            (update, Some(turn)) => return turn.update(update, journal),
        }
        Vec::new()
    }

    fn read_request(&mut self, key: String, request: RequestPermissionRequest) -> Vec<Event> {
        let Some(turn) = &mut self.memory.turn else {
            return vec![Event::Unsupported(key, "for a permission outside a turn".to_owned())];
        };
        let (call, mut events) = turn.follow_call(request.tool_call, true, &mut self.memory.journal);
        match self.answered.remove(&key) {
            Some(true) => turn.note_denial(&call.tool_call_id.to_string()),
            Some(false) => {}
            None => {
                self.asked.insert(key.clone(), call.tool_call_id.to_string());
                events.push(Event::Asked(key, call::prompt(&call, request.options, &self.cwd).into()));
            }
        }
        events
    }
}

impl Protocol for Connection {
    fn read(&mut self, bytes: &[u8]) -> Vec<Event> {
        let text = bytes.to_str_lossy();
        let Some(message) = Object::parse(&text) else { return Vec::new() };
        match message.text("method").as_deref() {
            None => self.read_response(&message),
            Some(method) if method == CLIENT_METHOD_NAMES.session_update => {
                let own = message
                    .get::<SessionNotification>("params")
                    .filter(|one| one.session_id.to_string() == self.memory.agreement.session);
                own.map(|notification| self.read_update(notification.update)).unwrap_or_default()
            }
            Some(method)
                if method == CLIENT_METHOD_NAMES.session_request_permission
                    && let Some(request) = message.get("params") =>
            {
                self.read_request(self.key(&message), request)
            }
            Some(method) => Vec::from_iter(
                message.has("id").then(|| Event::Unsupported(self.key(&message), method.to_owned())),
            ),
        }
    }

    fn note_sent(&mut self, bytes: &[u8]) -> Vec<Event> {
        let text = bytes.to_str_lossy();
        let sent = Object::parse(&text).unwrap_or_default();
        if let Some(id) = sent.string("id").strip_prefix(MESSAGE) {
            let blocks = sent.object("params").objects("prompt");
            let words =
                blocks.iter().map(|block| block.text("text").map_or("[Image]".to_owned(), String::from));
            let skipped = usize::from(blocks.len() > 1 && blocks[0].string("text").starts_with(INSTRUCTIONS));
            self.sent.push_back((id.to_owned(), Vec::from_iter(words.skip(skipped)).join("\n")));
            return self.begin_next_turn();
        }
        if !sent.has("result") {
            return Vec::new();
        }
        let (key, is_denial) = (self.key(&sent), sent.object("result").object("_meta").flag("denied"));
        match (self.asked.remove(&key), &mut self.memory.turn) {
            (Some(call), Some(turn)) if is_denial => turn.note_denial(&call),
            (Some(_), _) => {}
            (None, _) => drop(self.answered.insert(key.clone(), is_denial)),
        }
        vec![Event::Closed(key)]
    }

    fn memory(&self) -> Value {
        json!(self.memory)
    }

    fn is_open(&self) -> bool {
        self.memory.is_open
    }

    /// In some programs, a second prompt cancels the first.
    fn takes_message(&self) -> bool {
        self.memory.turn.is_none()
    }

    fn has_gate(&self) -> bool {
        false
    }

    fn message(&mut self, id: &str, text: &str, images: &[Image]) -> Result<Vec<u8>, String> {
        let Memory { agreement, instructions, .. } = &self.memory;
        if !images.is_empty() && !agreement.takes_images {
            return Err("it takes no images; send the path of the file instead".to_owned());
        }
        let instructions =
            (!instructions.is_empty()).then(|| format!("{INSTRUCTIONS}{instructions}\n\n").into());
        let images = images
            .iter()
            .map(|image| ContentBlock::Image(ImageContent::new(&image.base64, &image.media_type)));
        let blocks =
            instructions.into_iter().chain(images).chain((!text.trim().is_empty()).then(|| text.into()));
        let prompt = PromptRequest::new(agreement.session.clone(), blocks.collect());
        Ok(request(&format!("{MESSAGE}{id}"), (AGENT_METHOD_NAMES.session_prompt, json!(prompt))))
    }

    fn control(&mut self, id: &str, control: Control<'_>) -> Handling {
        let id = &format!("{CONTROL}{id}");
        match control {
            Control::Open(launch) => self.open(id, launch),
            Control::Greet => {
                let command = |(name, description): &(String, String)| Command {
                    name: name.clone(),
                    description: description.clone(),
                    hint: String::new(),
                };
                Handling::Done(Greeting {
                    commands: self.memory.commands.iter().map(command).collect(),
                    seems_logged_out: false,
                    has_work: Some(false),
                })
            }
            Control::Interrupt => {
                let cancel = CancelNotification::new(self.memory.agreement.session.clone());
                let cancel = line(
                    &json!({"jsonrpc": "2.0", "method": AGENT_METHOD_NAMES.session_cancel, "params": cancel}),
                );
                Handling::Tell(
                    cancel
                        .into_iter()
                        .chain(self.asked.keys().flat_map(|key| response(key, call::cancellation(), false)))
                        .collect(),
                )
            }
            Control::Mode(mode) => match self.own_mode(mode) {
                Some(own) => Handling::Ask(request(id, self.memory.agreement.set_mode(own))),
                None => Handling::Restart,
            },
            Control::Model(model) if chosen_model(model).is_none() => Handling::Restart,
            Control::Model(model) => Handling::Ask(request(id, self.choose_model(model))),
            Control::Withdraw(_) | Control::Rules(_) | Control::Gate(_) => Handling::done(),
        }
    }

    fn answer(&mut self, request: &str, prompt: &Prompt, answer: &Answer) -> Vec<u8> {
        response(request, prompt.native.reply(answer), matches!(answer, Answer::Deny(_)))
    }

    fn refusal(&mut self, request: &str, kind: &str) -> Vec<u8> {
        method_not_found(&id_in(request), kind)
    }
}
