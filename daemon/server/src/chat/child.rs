//! One process of a chat, and what its output has said so far.
//!
//! A new daemon reads the output again from the last checkpoint, so whatever a line causes has to
//! be harmless the second time. Requests are only noted here, and put in the inbox once the reading
//! has caught up, by when those that were answered long ago have closed again.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{fs, io};

use bullpen_agent::Program;
use bullpen_agent::discovery::Limits;
use bullpen_agent::driver::{Event, Greeting, Progress, Protocol, TurnEnd};
use bullpen_agent::prompt::Prompt;
use bullpen_base::clock::now;
use bullpen_core::{Ending, Fact, Origin, Remark, RunId, Time};
use bullpen_dbus::DeliveryState;
use bullpen_keeper::Folder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::Context;
use super::outbox::Entry;
use super::record::{Failure, Record};
use crate::supervise::Kept;

/// Bounds the spool, and what a new daemon has to read again, in a turn that goes on for hours.
const CHECKPOINT_BYTES: u64 = 1 << 20;
const CHECKPOINT: &str = "checkpoint.json";
const SETTINGS: &str = "settings.json";

/// All that the output up to `offset` has said that still counts.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    pub offset: u64,
    pub session: String,
    pub mode: String,
    pub busy: bool,
    /// The messages that the turn under way has taken.
    pub started: Vec<String>,
    /// Of the last turn, even one in an earlier process.
    pub failure: Option<Failure>,
}

/// What the process and its agent last agreed on.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub mode: String,
    pub model: String,
    pub instructions: String,
    /// It loads nothing of its folder, which is not trusted.
    pub is_restricted: bool,
    /// It stops before each call to the model, since a budget holds for it.
    pub is_gated: bool,
}

pub struct Gate {
    pub request: String,
    pub run: Option<RunId>,
    pub since: Time,
}

pub struct Child {
    pub kept: Kept,
    pub protocol: Box<dyn Protocol>,
    pub state: Checkpoint,
    pub settings: Settings,
    pub started: Time,
    pub idle_since: Instant,
    /// By the id of the request, each with when it was asked.
    pub prompts: HashMap<String, (Prompt, Time)>,
    /// The requests of unknown kinds that have had no reply: each one's kind, by its id.
    pub unsupported: HashMap<String, String>,
    /// The calls to the model that wait to be let through, oldest first.
    pub gates: Vec<Gate>,
    /// The id of the last reply to the session and to each of its runs, with its time.
    pub replies: HashMap<Option<RunId>, (String, Option<Time>)>,
    /// Its account's limits, if it has told of them since this was last taken.
    pub limits: Option<Limits>,
    /// The session and the mode that the observer was last told of.
    pub shown_mode: (String, String),
    /// The id of the control request that is being waited for, and then its response.
    pub awaited: Option<(String, Option<Result<Greeting, String>>)>,
    /// The turn has ended since this was last taken, perhaps with an error.
    pub ended: Option<Option<String>>,
    clock: Option<Time>,
    /// When the limit that has refused its last request resets.
    limited_until: Option<Time>,
    is_writing: bool,
    is_retrying: bool,
    saved_offset: u64,
}

impl Child {
    /// Before the keeper starts, so that any daemon which finds it knows what it is.
    pub fn prepare(
        folder: &Folder,
        record: &Record,
        program: &Program,
        settings: &Settings,
    ) -> io::Result<Option<PathBuf>> {
        fs::create_dir_all(&folder.0)?;
        let state = Checkpoint {
            session: record.session.clone(),
            mode: settings.mode.clone(),
            failure: record.last_failure(program).filter(|_| !record.is_cut_off()),
            ..Checkpoint::default()
        };
        save(folder, CHECKPOINT, &state)?;
        save(folder, SETTINGS, settings)?;
        if settings.instructions.is_empty() {
            return Ok(None);
        }
        let file = folder.0.join("instructions");
        fs::write(&file, &settings.instructions)?;
        Ok(Some(file))
    }

    pub fn open(folder: Folder, protocol: Box<dyn Protocol>) -> io::Result<Self> {
        let (state, settings): (Checkpoint, _) = (load(&folder, CHECKPOINT), load(&folder, SETTINGS));
        Ok(Self {
            kept: Kept::adopt(folder, state.offset)?,
            saved_offset: state.offset,
            state,
            settings,
            started: now(),
            idle_since: Instant::now(),
            prompts: HashMap::new(),
            unsupported: HashMap::new(),
            shown_mode: Default::default(),
            awaited: None,
            ended: None,
            clock: None,
            limited_until: None,
            gates: Vec::new(),
            replies: HashMap::new(),
            limits: None,
            protocol,
            is_writing: false,
            is_retrying: false,
        })
    }

    pub fn agree(&mut self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.settings);
        if let Err(error) = save(&self.kept.folder, SETTINGS, &self.settings) {
            tracing::warn!("cannot write to {}: {error}", self.kept.folder.0.display());
        }
    }

    /// Takes the lines that are there now.
    pub async fn read(&mut self, context: &Context) -> io::Result<()> {
        for line in self.kept.read()?.split(|byte| *byte == b'\n') {
            for output in self.protocol.read(line) {
                self.take(output, context).await;
            }
        }
        self.state.offset = self.kept.offset();
        let unsaved = self.state.offset - self.saved_offset;
        let is_due = unsaved >= CHECKPOINT_BYTES || (unsaved > 0 && !self.state.busy);
        let is_asking = !self.prompts.is_empty() || !self.unsupported.is_empty() || !self.gates.is_empty();
        if is_due && !is_asking && !self.is_writing {
            // With no room for it, the last checkpoint still holds.
            if save(&self.kept.folder, CHECKPOINT, &self.state).is_ok() {
                self.saved_offset = self.state.offset;
                let _ = self.kept.tidy(|key| context.outbox.entry(key).is_some());
            }
        }
        Ok(())
    }

    async fn take(&mut self, output: Event, Context { outbox, streams, observer, .. }: &Context) {
        let session = &self.state.session;
        match output {
            Event::Session(next) if next.as_str() != session => {
                streams.close(session);
                self.state.session = next.to_string();
            }
            Event::Session(_) => {}
            Event::Busy(busy) => {
                if busy && !self.state.busy {
                    self.state.failure = None;
                }
                (self.state.busy, self.idle_since) = (busy, Instant::now());
                self.replies.retain(|run, _| busy || run.is_none());
            }
            Event::Clock(time) => self.clock = Some(time),
            Event::Mode(mode) => self.state.mode = mode,
            Event::Progress(id, Progress::Started) => {
                if let Some(Entry { delivery, .. }) = outbox.entry(&id) {
                    if self.state.started.is_empty() {
                        let asked = Remark::Asked {
                            id: id.clone(),
                            origin: Origin::User,
                            text: delivery.text.clone(),
                        };
                        observer.note_fact(session, Fact::Remark(self.clock, asked));
                    }
                    observer.note_fact(session, Fact::PromptText(delivery.text));
                    if delivery.state != DeliveryState::Delivered {
                        outbox.set_state(&id, DeliveryState::Delivered).await;
                    }
                }
                self.state.started.push(id);
            }
            // The end of the turn says more.
            Event::Progress(id, _) if self.state.started.contains(&id) => {}
            // The conversation had it already.
            Event::Progress(id, Progress::Completed) => {
                outbox.finish(&id, TurnEnd::Replied(String::new())).await
            }
            Event::Progress(id, Progress::Cancelled) => outbox.set_undelivered(&id, STOPPED.to_owned()).await,
            Event::Retrying(retry) => {
                self.is_retrying = true;
                observer.note_fact(session, Fact::Retrying(retry));
            }
            Event::ReplyBegan => {
                if std::mem::take(&mut self.is_retrying) {
                    observer.note_fact(session, Fact::Requested);
                }
                streams.end_reply(session, false);
                self.is_writing = true;
            }
            Event::Text(block, text) => {
                let is_for_the_user = !block.thinking;
                if streams.write(session, block, &text) && is_for_the_user {
                    observer.note_fact(session, Fact::Replying);
                }
            }
            Event::ReplyEnded => {
                streams.end_reply(session, true);
                self.is_writing = false;
            }
            Event::Replied(run, id) => drop(self.replies.insert(run, (id, self.clock))),
            Event::Limits(limits, resets) => (self.limits, self.limited_until) = (Some(limits), resets),
            Event::AtGate(request, run) => {
                self.gates.push(Gate { request, run, since: self.clock.unwrap_or_else(now) })
            }
            Event::TurnEnded(end) => {
                let replied = self.replies.get_mut(&None).and_then(|(_, time)| time.take());
                // The transcript tells the same a moment later, but only it knows who began any other turn.
                if !self.state.started.is_empty() {
                    observer.note_fact(session, self.ending(end.clone(), replied));
                }
                streams.end_turn(session);
                self.is_writing = false;
                let error = if let TurnEnd::Failed(error) = &end { Some(error.clone()) } else { None };
                self.state.failure = error.clone().map(|error| Failure { millis: now().0, error });
                self.ended = Some(error);
                for id in std::mem::take(&mut self.state.started) {
                    outbox.finish(&id, end.clone()).await;
                }
            }
            Event::Asked(id, prompt) => {
                drop(self.prompts.insert(id, (*prompt, self.clock.unwrap_or_else(now))))
            }
            Event::Closed(id) => {
                self.prompts.remove(&id);
                self.gates.retain(|gate| gate.request != id);
            }
            Event::Unsupported(id, kind) => drop(self.unsupported.insert(id, kind)),
            Event::Response(id, response) => {
                self.unsupported.remove(&id);
                self.gates.retain(|gate| gate.request != id);
                if let Some((_, slot)) = self.awaited.as_mut().filter(|(awaited, _)| *awaited == id) {
                    *slot = Some(response);
                }
            }
        }
    }

    /// With the very time that the transcript gives it.
    fn ending(&self, end: TurnEnd, replied: Option<Time>) -> Fact {
        let (time, ending) = match end {
            TurnEnd::Replied(reply) if replied.is_some() => (replied, Ending::Replied(reply)),
            TurnEnd::Replied(_) => (self.clock, Ending::Unanswered),
            TurnEnd::Interrupted => (self.clock, Ending::Stopped),
            TurnEnd::Failed(error) => (self.clock, Ending::Failed { error, resets: self.limited_until }),
        };
        Fact::Remark(time, Remark::Ended(ending))
    }
}

pub const STOPPED: &str = "it was stopped before it read this";

fn save(folder: &Folder, name: &str, value: &impl Serialize) -> io::Result<()> {
    folder.replace(&folder.0.join(name), &serde_json::to_vec(value)?)
}

/// Only a power cut leaves such a file unreadable, and then no process is left to go with it.
fn load<T: DeserializeOwned + Default>(folder: &Folder, name: &str) -> T {
    fs::read(folder.0.join(name))
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default()
}
