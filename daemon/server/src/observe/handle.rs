//! The observer thread, as the rest of the daemon talks to it.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use bullpen_agent::discovery::{LiveProcess, OwnCommand};
use bullpen_agent::prompt::Prompt;
use bullpen_agent::{Discovery, HookBody, Program, read_report};
use bullpen_base::clock::now;
use bullpen_core::{Fact, Hearing, Hold, Observation, SessionId, Time};
use bullpen_dbus::ProgramStatus;
use tokio::sync::{oneshot, watch};

use super::hosted::Tenancy;
use super::{Input, Worker};

/// A hook as it came over HTTP.
pub struct Post {
    /// The program whose hook it is.
    pub program: Arc<Program>,
    pub discovery: Arc<dyn Discovery>,
    pub route: Option<String>,
    pub body: HookBody,
    /// The process that sent it, if the socket can tell.
    pub caller: Option<u32>,
    /// The agent's process that it says it comes from.
    pub claimed: Option<u32>,
    /// It offers to wait for an answer.
    pub ticket: Option<Ticket>,
}

#[derive(Clone)]
pub struct Ticket {
    pub name: String,
    pub asked: Time,
    pub again: bool,
}

pub enum HookError {
    Unreadable(&'static str),
    TooManySessions,
    Stopping,
}

/// What a hook waits for the outcome of.
pub enum Heard {
    Prompt(Box<Held>),
    Command(SessionId, OwnCommand, String),
}

/// A prompt of a session that somebody else runs. Dropping it leaves the prompt to its terminal.
pub struct Held {
    pub session: SessionId,
    pub prompt: Prompt,
    pub ticket: Ticket,
    /// Fails once the evidence shows that the prompt has closed.
    pub open: oneshot::Receiver<()>,
    pub answered: bool,
    pub(super) inputs: Sender<Input>,
}

impl Drop for Held {
    fn drop(&mut self) {
        let (session, ticket, answered) = (self.session.clone(), self.ticket.name.clone(), self.answered);
        let let_go = move |worker: &mut Worker| worker.tracker.let_go(&session, &ticket, answered);
        let _ = self.inputs.send(Input::Job(Box::new(let_go)));
    }
}

#[derive(Clone)]
pub struct Observer {
    pub(super) inputs: Sender<Input>,
    /// Every process in the registry, with two for a conversation that two have open.
    pub entries: watch::Receiver<Vec<LiveProcess>>,
}

impl Observer {
    /// Returns once the hook's effect is in the live state.
    pub async fn hook(&self, post: Post) -> Result<Option<Heard>, HookError> {
        self.ask(|worker| worker.hear(post)).await.unwrap_or(Err(HookError::Stopping))
    }

    pub async fn hold(&self, session: SessionId, prompt: Prompt, ticket: Ticket) -> Option<Held> {
        self.ask(|worker| worker.hold(session, prompt, ticket)).await.flatten()
    }

    /// For the daemon's own children, whose prompts come with or without hooks.
    pub fn note_prompt(&self, session: SessionId, prompt: &Prompt) {
        let facts = vec![Fact::Asked { call: prompt.call.clone(), by: prompt.run.clone() }];
        let hear = move |worker: &mut Worker| {
            if worker.tracker.is_live(&session) {
                worker.tracker.hear(Hearing { session, cwd: String::new(), facts, claim: None }, now());
            }
        };
        let _ = self.inputs.send(Input::Job(Box::new(hear)));
    }

    pub fn note_rest(&self, session: SessionId, failed: Option<String>) {
        let note = move |worker: &mut Worker| {
            worker.with_transcripts(|transcripts, reading| transcripts.read_own(&session, reading));
            worker.tracker.note_rest(&session, failed, now());
        };
        let _ = self.inputs.send(Input::Job(Box::new(note)));
    }

    /// For the daemon's own children, whose prompts, modes and replies are known before the transcript has them.
    pub fn note_fact(&self, session: &str, fact: Fact) {
        let Some(session) = SessionId::new(session) else { return };
        let note = move |worker: &mut Worker| worker.tracker.observe(&session, now(), fact);
        let _ = self.inputs.send(Input::Job(Box::new(note)));
    }

    /// What a program has told in its own protocol.
    pub fn note_told(&self, session: SessionId, fact: Fact) {
        let note = move |worker: &mut Worker| worker.tracker.note_told(&session, fact, now());
        let _ = self.inputs.send(Input::Job(Box::new(note)));
    }

    /// The session's program has told its terminal this, through OSC 7501.
    pub fn note_report(&self, session: SessionId, status: ProgramStatus, kind: String, message: String) {
        let note = move |worker: &mut Worker| {
            worker.tracker.report(&session, read_report(status, &kind, &message), now())
        };
        let _ = self.inputs.send(Input::Job(Box::new(note)));
    }

    /// Shows the child of a chat, or no longer.
    pub async fn host(&self, chat: String, child: Option<LiveProcess>) {
        self.ask(|worker| {
            worker.add_sources();
            match child {
                Some(child) => worker.hosted.0.insert(chat, child),
                None => worker.hosted.0.remove(&chat),
            };
            worker.reread_registry();
        })
        .await;
    }

    /// Takes all the sessions that this program's liaison tells of.
    pub async fn list(&self, program: &'static str, sessions: Vec<LiveProcess>) {
        self.ask(move |worker| {
            worker.told.insert(program, sessions);
            worker.apply_registry();
        })
        .await;
    }

    /// A session under this keeper goes by its terminal's name, or no longer.
    pub fn set_tenancy(&self, keeper: u32, tenancy: Option<Tenancy>) {
        let note = move |worker: &mut Worker| {
            worker.tenants.set(keeper, tenancy);
            worker.apply_registry();
        };
        let _ = self.inputs.send(Input::Job(Box::new(note)));
    }

    /// As the files are now, for whatever must not act on a late event.
    pub async fn fresh_entries(&self) -> Vec<LiveProcess> {
        self.ask(Worker::reread_registry).await;
        self.entries.borrow().clone()
    }

    /// Returns once the live state shows whose each session is now.
    pub async fn reread_roster(&self) {
        self.ask(Worker::reread_roster).await;
    }

    pub fn reread_roster_blocking(&self) {
        let (reply, done) = mpsc::channel();
        let job = move |worker: &mut Worker| {
            worker.reread_roster();
            worker.publish();
            let _ = reply.send(());
        };
        let _ = self.inputs.send(Input::Job(Box::new(job)));
        let _ = done.recv();
    }

    /// `None` for a session that is not live.
    pub async fn explain(&self, session: SessionId) -> Option<Vec<Observation>> {
        self.ask(move |worker| worker.tracker.explain(&session)).await.flatten()
    }

    /// Whether every folder has its file watch.
    pub async fn is_watching(&self) -> bool {
        self.ask(|worker| worker.is_watching()).await.unwrap_or(false)
    }

    pub async fn ping(&self) -> bool {
        self.ask(|_| ()).await.is_some()
    }

    /// Returns once whatever `work` changed is in the live state.
    async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Worker) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        let job = move |worker: &mut Worker| {
            let outcome = work(worker);
            worker.publish();
            let _ = reply.send(outcome);
        };
        let _ = self.inputs.send(Input::Job(Box::new(job)));
        answer.await.ok()
    }
}

impl Ticket {
    pub(super) fn hold(&self, prompt: &Prompt) -> Hold {
        let (call, by) = (prompt.call.clone(), prompt.run.clone());
        Hold { ticket: self.name.clone(), call, by, asked: self.asked, again: self.again }
    }
}
