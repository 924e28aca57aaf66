//! A chat: `pi --mode rpc`. The extension gives it what that mode lacks: ids for messages, approvals, and a gate.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use bullpen_agent::driver::{
    Block, Control, Event, Greeting, Handling, Image, Progress, Protocol, TurnEnd, chosen_model,
};
use bullpen_agent::json::{Object, line, readable_error};
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_agent::request_ids::{CONTROL, MESSAGE};
use bullpen_core::{Fact, Retry, Time};
use bullpen_dbus::Command;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::extension::{APPROVAL, CONTROL_COMMAND, GATE};
use crate::{request, transcript};

/// All of it is the protocol's memory, so a name here is never changed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Rpc {
    #[serde(skip)]
    cwd: String,
    /// The messages that wait behind the turn under way.
    queued: BTreeSet<String>,
    reply: String,
    /// How the turn ends if nothing follows.
    end: Option<TurnEnd>,
    /// Why the extension could not carry out the last control.
    fault: Option<String>,
    /// The dialogs that are open, each with whether it is our extension's.
    #[serde(skip)]
    dialogs: BTreeMap<String, bool>,
    /// Those that an earlier daemon has answered. Pi does not tell that a dialog has closed.
    #[serde(skip)]
    answered: BTreeSet<String>,
}

fn tell_extension(id: &str, control: &Value) -> Vec<u8> {
    line(&json!({"id": id, "type": "prompt", "message": format!("/{CONTROL_COMMAND} {control}")}))
}

fn close_dialog(id: &str, mut fields: Value) -> Vec<u8> {
    (fields["type"], fields["id"]) = ("extension_ui_response".into(), id.into());
    line(&fields)
}

impl Rpc {
    pub fn new(cwd: &str, memory: Value) -> Self {
        Self { cwd: cwd.to_owned(), ..serde_json::from_value(memory).unwrap_or_default() }
    }

    fn read_response(&mut self, response: &Object<'_>) -> Vec<Event> {
        let (id, data) = (response.string("id"), response.object("data"));
        let error = (!response.flag("success")).then(|| response.string("error"));
        if let Some(message) = id.strip_prefix(MESSAGE).map(str::to_owned) {
            return match (error, &*data.string("disposition")) {
                (Some(error), _) => vec![Event::Progress(message, Progress::Refused(error))],
                (None, "handled") => vec![Event::Progress(message, Progress::Completed)],
                (None, "queued") => {
                    self.queued.insert(message);
                    Vec::new()
                }
                (None, _) => vec![Event::Busy(true)],
            };
        }
        let mut events = Vec::new();
        if response.is("command", "clear_queue") {
            events.extend(
                std::mem::take(&mut self.queued)
                    .into_iter()
                    .map(|id| Event::Progress(id, Progress::Cancelled)),
            );
        }
        if let Some(control) = id.strip_prefix(CONTROL) {
            let command = |one: &Object<'_>| Command {
                name: one.string("name"),
                description: one.string("description"),
                hint: String::new(),
            };
            let commands = data
                .objects("commands")
                .iter()
                .map(command)
                .filter(|one| one.name != CONTROL_COMMAND)
                .collect();
            let greeting = Greeting { commands, seems_logged_out: false, has_work: Some(false) };
            events.push(Event::Response(
                control.to_owned(),
                error.or(self.fault.take()).map_or(Ok(greeting), Err),
            ));
        }
        events
    }

    fn read_dialog(&mut self, dialog: &Object<'_>) -> Option<Event> {
        let (id, title) = (dialog.string("id"), dialog.string("title"));
        if self.answered.remove(&id) {
            return None;
        }
        let event = match &*title {
            GATE => Event::AtGate(id.clone(), None),
            APPROVAL => Event::Asked(
                id.clone(),
                request::approval(&Object::parse(&dialog.string("placeholder"))?, &self.cwd).into(),
            ),
            _ => Event::Asked(id.clone(), request::dialog(dialog)?.into()),
        };
        self.dialogs.insert(id, [GATE, APPROVAL].contains(&&*title));
        Some(event)
    }

    fn read_message(&mut self, message: &Object<'_>) -> Vec<Event> {
        let clock = Event::Clock(Time(message.number("timestamp") + message.number("durationMs")));
        if message.is("role", "assistant") {
            self.end = transcript::ending(message);
            return vec![clock, Event::ReplyEnded];
        }
        let Some(id) = message.text("bullpenId").map(String::from) else { return Vec::new() };
        self.queued.remove(&id);
        vec![clock, Event::Progress(id, Progress::Started)]
    }

    fn settle(&mut self, is_aborted: bool) -> Vec<Event> {
        let end = self.end.take().unwrap_or(TurnEnd::Replied(String::new()));
        let closed = self.dialogs.extract_if(.., |_, is_ours| *is_ours).map(|(id, _)| Event::Closed(id));
        closed
            .chain([
                Event::TurnEnded(if is_aborted { TurnEnd::Interrupted } else { end }),
                Event::Busy(false),
            ])
            .collect()
    }
}

impl Protocol for Rpc {
    fn read(&mut self, bytes: &[u8]) -> Vec<Event> {
        let text = bytes.to_str_lossy();
        let event = Object::parse(&text).unwrap_or_default();
        match &*event.string("type") {
            "response" => self.read_response(&event),
            "extension_ui_request" => Vec::from_iter(self.read_dialog(&event)),
            "extension_error" if event.string("extensionPath").ends_with(CONTROL_COMMAND) => {
                self.fault = Some(event.string("error"));
                Vec::new()
            }
            "agent_start" => vec![Event::Busy(true)],
            "agent_settled" => self.settle(event.flag("aborted")),
            "message_start" if event.object("message").is("role", "assistant") => {
                self.reply = transcript::reply_id(&event.object("message"));
                vec![Event::ReplyBegan]
            }
            "message_update" => {
                let update = event.object("assistantMessageEvent");
                let thinking = update.is("type", "thinking_delta");
                let block = Block {
                    reply: self.reply.clone(),
                    index: update.get("contentIndex").unwrap_or(0),
                    thinking,
                };
                Vec::from_iter(
                    (thinking || update.is("type", "text_delta"))
                        .then(|| Event::Text(block, update.string("delta"))),
                )
            }
            "message_end" => self.read_message(&event.object("message")),
            "compaction_start" => vec![Event::Fact(Fact::Compacting)],
            "auto_retry_start" => {
                let reason = Some(readable_error(&event.string("errorMessage")));
                vec![Event::Retrying(Retry {
                    attempt: event.get("attempt").unwrap_or(1),
                    most: event.get("maxAttempts"),
                    reason,
                })]
            }
            _ => Vec::new(),
        }
    }

    fn note_sent(&mut self, bytes: &[u8]) -> Vec<Event> {
        let text = bytes.to_str_lossy();
        let Some(sent) = Object::parse(&text).filter(|sent| sent.is("type", "extension_ui_response")) else {
            return Vec::new();
        };
        if self.dialogs.remove(&sent.string("id")).is_none() {
            self.answered.insert(sent.string("id"));
        }
        vec![Event::Closed(sent.string("id"))]
    }

    fn memory(&self) -> Value {
        json!(self)
    }

    fn message(&mut self, id: &str, text: &str, images: &[Image]) -> Result<Vec<u8>, String> {
        // Whoever may send a message must not get to change the mode that way.
        if text.trim_start().starts_with(&format!("/{CONTROL_COMMAND}")) {
            return Err("that command is the daemon's own".to_owned());
        }
        let images = images
            .iter()
            .map(|image| json!({"type": "image", "data": image.base64, "mimeType": image.media_type}));
        let prompt = json!({
            "id": format!("{MESSAGE}{id}"), "type": "prompt", "message": text, "images": Value::from_iter(images),
            "streamingBehavior": "steer",
        });
        Ok([tell_extension("expect", &json!({"expect": id})), line(&prompt)].concat())
    }

    fn control(&mut self, id: &str, control: Control<'_>) -> Handling {
        let id = &format!("{CONTROL}{id}");
        let command = |kind: &str| line(&json!({"id": id, "type": kind}));
        Handling::Ask(match control {
            Control::Open(_) | Control::Rules(_) => return Handling::done(),
            Control::Greet => command("get_commands"),
            // An abort waits for any dialog that another extension has open.
            Control::Interrupt => {
                let foreign = self.dialogs.iter().filter(|(_, is_ours)| !**is_ours);
                let closings =
                    foreign.flat_map(|(dialog, _)| close_dialog(dialog, json!({"cancelled": true})));
                [line(&json!({"type": "clear_queue"})), command("abort"), closings.collect()].concat()
            }
            Control::Withdraw(message) if self.queued.iter().all(|queued| queued == message) => {
                command("clear_queue")
            }
            Control::Withdraw(_) => {
                return Handling::Refused("it takes back all that waits or nothing; interrupt it".to_owned());
            }
            Control::Mode(mode) => tell_extension(id, &json!({"mode": mode})),
            Control::Model(model) if chosen_model(model).is_none() => return Handling::Restart,
            Control::Model(model) => tell_extension(id, &json!({"model": model})),
            Control::Gate(is_up) => tell_extension(id, &json!({"gate": is_up})),
        })
    }

    fn answer(&mut self, request: &str, prompt: &Prompt, answer: &Answer) -> Vec<u8> {
        let reply = prompt.native.reply(answer);
        let is_ours = self.dialogs.get(request) == Some(&true);
        close_dialog(request, if is_ours { json!({"value": reply.to_string()}) } else { reply })
    }

    fn pass(&mut self, request: &str) -> Vec<u8> {
        close_dialog(request, json!({"value": ""}))
    }

    fn refusal(&mut self, request: &str, _: &str) -> Vec<u8> {
        close_dialog(request, json!({"cancelled": true}))
    }
}
