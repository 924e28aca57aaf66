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
use bullpen_base::process;
use bullpen_core::{Ending, Fact, Origin, Remark, RunId, SessionId, Status, Time, Witness};
use bullpen_dbus::DeliveryState;
use bullpen_keeper::Folder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::Instant;

use super::Context;
use super::outbox::Entry;
use super::record::{Failure, Record, Running};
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
    /// When the process was started, and when it last became busy or idle. Format 1 has neither.
    pub launched: Option<Time>,
    pub busy_since: Time,
    /// The number of the last input file.
    pub posted: u64,
    /// The protocol's.
    pub memory: Value,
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
    /// It has paid for a reply since this was last taken, and no gate holds it back from the next.
    pub has_spent: bool,
    /// Something has been posted that may have changed its state.
    pub has_news: bool,
    witness: Witness,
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
            launched: Some(now()),
            busy_since: now(),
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

    /// What is known of a process that has outlived a daemon, until its output has been read. A registry knows better.
    pub fn glimpse(folder: &Folder, program: &Program) -> Option<Running> {
        let (keeper, pid) = folder.pids().filter(|(keeper, _)| process::is_running(*keeper, None))?;
        let state = Some(load::<Checkpoint>(folder, CHECKPOINT)).filter(|state| !state.memory.is_null())?;
        let started = state.launched.filter(|_| program.witness() != Witness::Registry)?;
        Some(Running {
            keeper,
            pid,
            started,
            witness: Witness::Transcript,
            status: Status::Idle,
            status_since: started,
        })
    }

    pub async fn open(folder: Folder, program: &Program, cwd: &str, context: &Context) -> io::Result<Self> {
        let (state, settings): (Checkpoint, _) = (load(&folder, CHECKPOINT), load(&folder, SETTINGS));
        let protocol = program.driver.protocol(cwd, state.memory.clone());
        let mut child = Self {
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
            has_spent: false,
            has_news: false,
            witness: program.witness(),
        };
        let sent = child.kept.posted_after(child.state.posted)?;
        child.note_sent(&sent, context).await;
        Ok(child)
    }

    /// It is `None` until the process has its conversation.
    pub fn running(&self) -> Option<Running> {
        let (keeper, pid) = self.kept.folder.pids().filter(|_| self.protocol.is_open())?;
        let (started, witness) = (self.started, self.witness);
        let running = Running { keeper, pid, started, witness, status: Status::Idle, status_since: started };
        if witness == Witness::Registry {
            return Some(running);
        }
        let (status, status_since) = match self.prompts.values().min_by_key(|(_, asked)| *asked) {
            Some((prompt, asked)) => (Status::Waiting(prompt.call.asks()), *asked),
            None => (if self.state.busy { Status::Busy } else { Status::Idle }, self.state.busy_since),
        };
        Some(Running { started: self.state.launched.unwrap_or(started), status, status_since, ..running })
    }

    /// Once this returns, the child gets `lines` whatever becomes of the daemon.
    pub async fn post(&mut self, key: &str, lines: &[u8], context: &Context) -> io::Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        // A program with a registry repeats in its output all that it was sent.
        if self.witness == Witness::Registry {
            return self.kept.post(key, lines);
        }
        self.kept.post_with_copy(key, lines)?;
        self.note_sent(lines, context).await;
        Ok(())
    }

    async fn note_sent(&mut self, lines: &[u8], context: &Context) {
        for line in lines.split(|byte| *byte == b'\n') {
            for event in self.protocol.note_sent(line) {
                self.has_news = true;
                self.take(event, context).await;
            }
        }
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
        if is_due && self.protocol.is_open() {
            self.save_checkpoint(context);
        }
        Ok(())
    }

    /// It does nothing while a request or a reply is open. With no room for it, the last checkpoint still holds.
    pub fn save_checkpoint(&mut self, context: &Context) {
        let is_asking = !self.prompts.is_empty() || !self.unsupported.is_empty() || !self.gates.is_empty();
        // What was sent belongs to output that is yet to be read.
        let is_behind = self.witness != Witness::Registry && self.kept.is_behind();
        if is_asking || self.is_writing || is_behind {
            return;
        }
        (self.state.posted, self.state.memory) = (self.kept.posted(), self.protocol.memory());
        if save(&self.kept.folder, CHECKPOINT, &self.state).is_ok() {
            self.saved_offset = self.state.offset;
            let _ = self.kept.tidy(|key| context.outbox.entry(key).is_some());
        }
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
                if busy != self.state.busy {
                    self.state.busy_since = now();
                }
                (self.state.busy, self.idle_since) = (busy, Instant::now());
                self.replies.retain(|run, _| busy || run.is_none());
            }
            Event::Clock(time) => self.clock = Some(time),
            Event::Mode(mode) => self.state.mode = mode,
            Event::Progress(id, Progress::Started) => {
                if let Some(Entry { delivery, .. }) = outbox.entry(&id) {
                    if self.state.started.is_empty() && self.witness == Witness::Registry {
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
            Event::Progress(id, Progress::Refused(reason)) => outbox.set_undelivered(&id, reason).await,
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
            Event::Spent => self.has_spent = true,
            Event::Fact(fact) => {
                SessionId::new(session).into_iter().for_each(|own| observer.note_told(own, fact.clone()))
            }
            Event::Limits(limits, resets) => (self.limits, self.limited_until) = (Some(limits), resets),
            Event::AtGate(request, run) => {
                self.gates.push(Gate { request, run, since: self.clock.unwrap_or_else(now) })
            }
            Event::TurnEnded(end) => {
                let replied = self.replies.get_mut(&None).and_then(|(_, time)| time.take());
                // The transcript tells the same a moment later, but only it knows who began any other turn. A
                // program with no registry has written its transcript by now.
                if !self.state.started.is_empty() && self.witness == Witness::Registry {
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
                if let Some((prompt, _)) =
                    self.prompts.remove(&id).filter(|_| self.witness != Witness::Registry)
                {
                    observer.note_fact(session, Fact::Answered(prompt.call));
                    self.state.busy_since = now();
                }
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
