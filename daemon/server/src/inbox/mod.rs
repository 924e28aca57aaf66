//! Everything that waits for the user, by whichever route it came.
//!
//! - An answer comes only from [`Inbox::answer`], and is on disk before its program hears it.
//!   Whatever else happens to a request, it just closes.
//! - A request's id is made from its prompt's own name, so a new daemon gives it the same one, and
//!   finds the answer that the last one had no time to pass on.

mod held;
mod log;
mod room;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_base::choose::choose;
use bullpen_base::clock::now_usec;
use bullpen_base::database::Database;
use bullpen_base::id::{id_of, new_id};
use bullpen_base::task::off_thread;
use bullpen_base::{folder, small_file};
use bullpen_core::{SessionId, Time};
use bullpen_dbus::{
    Decision, DecisionOutcome, Error, Object, Request, RequestKind, RequestRoute, Session, SessionHost,
    State, time_since,
};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use self::log::Log;
pub use self::log::store_decision;
use crate::live_state::LiveState;

/// A hook that has lost its daemon looks for the next ten times a second.
const HOOKS_RETURN: Duration = Duration::from_millis(400);

pub struct Asking {
    /// The same for as long as the prompt lasts, and never again.
    pub name: String,
    pub session: SessionId,
    pub prompt: Prompt,
    pub route: RequestRoute,
    pub asked: Time,
}

/// The source of a decision that was made in a session's own terminal.
pub const IN_TERMINAL: &str = "terminal";

/// Where an answer came from.
pub struct Source {
    pub name: String,
    pub pid: u32,
}

struct Open {
    request: Request,
    prompt: Prompt,
    route: RequestRoute,
    reply: oneshot::Sender<Answer>,
}

#[derive(Clone)]
pub struct Inbox {
    live_state: LiveState,
    log: Log,
    open: Arc<Mutex<HashMap<String, Open>>>,
    /// Held from choosing a request until its decision is on record.
    deciding: Arc<tokio::sync::Mutex<()>>,
    started: Instant,
}

/// A request's place in the inbox, which it leaves when this is dropped.
pub struct Pending {
    inbox: Inbox,
    id: String,
    answer: oneshot::Receiver<Answer>,
    /// What to record if it leaves with no answer.
    outcome: DecisionOutcome,
}

impl Inbox {
    pub fn new(database: Database, live_state: LiveState) -> Self {
        let log = Log(database);
        Self { live_state, log, open: Arc::default(), deciding: Arc::default(), started: Instant::now() }
    }

    pub async fn ask(&self, asking: Asking) -> Pending {
        let Asking { name, session, prompt, route, asked } = asking;
        let head =
            Request { session: session.to_string(), route, time_usec: asked.usec(), ..Request::default() };
        self.open(&name, head, prompt).await
    }

    /// For a question that comes from no session. It ends with the daemon.
    pub async fn ask_for(&self, from: &str, folder: &str, prompt: Prompt) -> Pending {
        let (from, folder, route) = (from.to_owned(), folder.to_owned(), RequestRoute::Chat);
        let head = Request { from, folder, route, time_usec: now_usec(), ..Request::default() };
        self.open(&new_id(), head, prompt).await
    }

    /// `head` says who asks, when, and by which route.
    async fn open(&self, name: &str, head: Request, prompt: Prompt) -> Pending {
        let (reply, answer) = oneshot::channel();
        let (id, route) = (id_of(name), head.route);
        let outcome =
            if route == RequestRoute::Chat { DecisionOutcome::Cancelled } else { DecisionOutcome::Closed };
        let pending = Pending { inbox: self.clone(), id: id.clone(), answer, outcome };
        if let Some(answer) = self.earlier_answer(name).await {
            let _ = reply.send(answer);
        } else if let Ok((request, prompt)) = off_thread(move || (request(id, head, &prompt), prompt)).await {
            self.show(Open { request, prompt, route, reply });
        }
        pending
    }

    async fn earlier_answer(&self, name: &str) -> Option<Answer> {
        self.log.answer_to(id_of(name)).await.ok().flatten()
    }

    /// A hook and a channel tell of the same prompts, and the hook tells more.
    fn show(&self, mut new: Open) {
        let mut open = self.open.lock();
        let is_twin = |other: &Open, route| {
            other.route == route
                && (&other.request.session, &other.request.tool) == (&new.request.session, &new.request.tool)
        };
        if new.route == RequestRoute::Channel && open.values().any(|other| is_twin(other, RequestRoute::Hook))
        {
            return;
        }
        for (_, twin) in open
            .extract_if(|_, other| new.route == RequestRoute::Hook && is_twin(other, RequestRoute::Channel))
        {
            self.live_state.withdraw(&Object::Request(twin.request));
        }
        room::make_fit(&mut new.request, open.values().map(|other| &other.request));
        self.live_state.show(Object::Request(new.request.clone()));
        open.insert(new.request.id.clone(), new);
    }

    /// Oldest first.
    pub async fn requests(&self) -> Vec<Request> {
        self.await_hooks().await;
        self.live_state.snapshot().requests
    }

    /// Just after a start, the hooks that the last daemon held are still on their way back.
    async fn await_hooks(&self) {
        if self.started.elapsed() < HOOKS_RETURN {
            let sessions = self.live_state.snapshot().sessions;
            if sessions
                .iter()
                .any(|session| session.state == State::Waiting && session.host != SessionHost::Bullpen)
            {
                tokio::time::sleep_until(self.started + HOOKS_RETURN).await;
            }
        }
    }

    pub async fn answer(&self, query: &str, answer: Answer, source: Source) -> Result<Decision, Error> {
        self.await_hooks().await;
        let _deciding = self.deciding.lock().await;
        let Some((request, prompt)) = self.find(query)? else {
            return Err(self.explain_absence(query).await?);
        };
        let answer = prompt.check(answer).map_err(Error::InvalidArgument)?;
        let decision = self.decision_of(&request, &answer, source);
        self.log.add(decision.clone(), Some(answer.clone())).await?;
        let is_always = answer == Answer::Always;
        if let Some(open) = self.take(&request.id) {
            let _ = open.reply.send(answer);
        }
        Ok(Decision {
            covers: if is_always { self.covered_by(&request, &prompt) } else { Vec::new() },
            ..decision
        })
    }

    /// The open requests that would not have been made after this one's "always", oldest first. One that
    /// comes with a warning is asked whatever the rules say.
    fn covered_by(&self, granted: &Request, grant: &Prompt) -> Vec<String> {
        let project = |request: &Request| {
            let Session { project, cwd, .. } = self.live_state.session(&request.session)?;
            Some(if project.is_empty() { cwd } else { project })
        };
        let is_covered = |Open { request, prompt, .. }: &&Open| {
            let is_in_reach = match &prompt.local_rules[..] {
                [] => request.session == granted.session && request.always == granted.always,
                rules => {
                    rules.iter().all(|rule| grant.local_rules.contains(rule))
                        && project(request) == project(granted)
                }
            };
            request.kind == RequestKind::Permission && request.reason.is_empty() && is_in_reach
        };
        let open = self.open.lock();
        let mut covered = Vec::from_iter(open.values().filter(is_covered).map(|open| &open.request));
        covered.sort_by_key(|request| request.time_usec);
        covered.into_iter().map(|request| request.id.clone()).collect()
    }

    /// The record of this answer, for [`store_decision`].
    pub fn decision_of(&self, request: &Request, answer: &Answer, source: Source) -> Decision {
        let (outcome, detail) = match answer {
            Answer::Allow => (DecisionOutcome::Allowed, String::new()),
            Answer::Always => (DecisionOutcome::Always, request.always.clone()),
            Answer::Deny(reason) => (DecisionOutcome::Denied, reason.clone()),
            Answer::Choices(choices) => (DecisionOutcome::Answered, choices.join("; ")),
        };
        Decision { detail, ..self.decision(request, outcome, source) }
    }

    pub async fn decisions(&self, session: Option<String>, limit: u32) -> Result<Vec<Decision>, Error> {
        let _deciding = self.deciding.lock().await;
        self.log.list(String::new(), session, limit).await
    }

    pub async fn erase_decisions(&self, session: String) -> Result<(), Error> {
        let _deciding = self.deciding.lock().await;
        self.log.erase(session).await
    }

    fn find(&self, query: &str) -> Result<Option<(Request, Prompt)>, Error> {
        let open = self.open.lock();
        let all: Vec<&Open> = open.values().collect();
        let found = choose(query, "requests", &all, &[&|open| open.request.id.starts_with(query)])?;
        Ok(found.map(|open| (open.request.clone(), open.prompt.clone())))
    }

    async fn explain_absence(&self, query: &str) -> Result<Error, Error> {
        let Some(earlier) = self.log.list(query.to_owned(), None, 1).await?.pop() else {
            return Ok(Error::NoSuchRequest(format!(
                "no request has the id \"{query}\"; `bullpen inbox` lists them"
            )));
        };
        let how = match earlier.outcome {
            DecisionOutcome::Closed => "already answered or cancelled in its terminal".to_owned(),
            DecisionOutcome::Cancelled => "cancelled with its turn".to_owned(),
            DecisionOutcome::Released => "left to its terminal, where it has to be answered,".to_owned(),
            DecisionOutcome::Always => format!("already allowed ({})", earlier.source),
            outcome => format!("already {outcome} ({})", earlier.source),
        };
        Ok(Error::AlreadyAnswered(format!("that request was {how} {} ago", time_since(earlier.time_usec))))
    }

    fn decision(&self, request: &Request, outcome: DecisionOutcome, source: Source) -> Decision {
        Decision {
            id: request.id.clone(),
            kind: request.kind,
            session: request.session.clone(),
            name: self
                .live_state
                .session(&request.session)
                .map_or(request.from.clone(), |session| session.name),
            tool: request.tool.clone(),
            summary: request.summary.clone(),
            outcome,
            detail: String::new(),
            source: source.name,
            pid: source.pid,
            asked_usec: request.time_usec,
            time_usec: now_usec(),
            covers: Vec::new(),
        }
    }

    fn take(&self, id: &str) -> Option<Open> {
        let open = self.open.lock().remove(id)?;
        self.live_state.withdraw(&Object::Request(open.request.clone()));
        Some(open)
    }
}

impl Pending {
    /// `None` if another route has the same prompt.
    pub async fn answer(&mut self) -> Option<Answer> {
        (&mut self.answer).await.ok()
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let Some(open) = self.inbox.take(&self.id) else { return };
        let name = if open.route == RequestRoute::Chat { "chat" } else { IN_TERMINAL }.to_owned();
        let (inbox, decision) =
            (self.inbox.clone(), self.inbox.decision(&open.request, self.outcome, Source { name, pid: 0 }));
        // A runtime that is going down drops this unrun, and rightly: the prompt is still open.
        tokio::spawn(async move {
            let _deciding = inbox.deciding.lock().await;
            if let Err(error) = inbox.log.add(decision, None).await {
                tracing::warn!("{}", error.message());
            }
        });
    }
}

fn request(id: String, head: Request, prompt: &Prompt) -> Request {
    let view = prompt.native.view(&|file| folder::within_time(file, small_file::read_small_file)?);
    Request {
        id,
        kind: prompt.kind,
        run: prompt.run.as_ref().map(ToString::to_string).unwrap_or_default(),
        tool: prompt.call.tool().to_owned(),
        summary: prompt.call.request(),
        format: view.format,
        detail: view.detail,
        notes: view.notes,
        always: prompt.always.clone().unwrap_or_default(),
        always_label: prompt.always_label.clone(),
        questions: serde_json::to_string(&prompt.questions).unwrap_or_default(),
        reason: prompt.reason.clone(),
        ..head
    }
}
