//! The server that the user's terminals share, as one more of its clients.
//!
//! Every client hears of each thread's status. Only a subscriber gets a thread's items and requests, and a
//! subscriber keeps the thread from closing. So a thread is subscribed to only for as long as it is at work.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use bullpen_agent::discovery::{LiveProcess, SharedServer};
use bullpen_agent::json::Object;
use bullpen_agent::liaison::Office;
use bullpen_agent::prompt::Prompt;
use bullpen_base::clock::now;
use bullpen_base::process;
use bullpen_core::{Fact, Process, RunId, SessionId, Status, Time, TitleSource, WaitKind, Witness};
use bullpen_dbus::Error;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::UnixStream;
use tokio::sync::oneshot;
use tokio::task::{AbortHandle, JoinSet};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::chat::{initialize, message_params, retry};
use crate::home::Home;
use crate::locks::Lock;
use crate::request::{self, Patches};
use crate::{NAME, THREAD_VARIABLE, item};

pub type Outcome = oneshot::Sender<Result<(), Error>>;

pub struct Server {
    pub pid: u32,
    /// With the pid, it tells this server's requests from those of the next, which has the same numbers.
    start_ticks: u64,
    socket: WebSocketStream<UnixStream>,
    office: Arc<dyn Office>,
    unsent: Vec<Value>,
    last_id: u64,
    awaited: HashMap<u64, Awaited>,
    threads: BTreeMap<String, Thread>,
    patches: Patches,
    /// By the id of each request that is in the inbox: its thread, what it waits for, and the task that asks.
    requests: HashMap<String, (String, WaitKind, AbortHandle)>,
    /// Each task gives the messages that answer its request.
    answers: JoinSet<Vec<Value>>,
    /// What is to be noted once the sessions have been listed.
    facts: Vec<(String, Fact)>,
}

enum Awaited {
    List,
    Thread,
    Subscription(String),
    /// The turn that is to be interrupted.
    Turn(String, Outcome),
    Order(Outcome),
    Nothing,
}

struct Thread {
    /// The thread itself, or the session whose subagent it is.
    session: String,
    cwd: String,
    seen: Time,
    status: Status,
    since: Time,
    is_subscribed: bool,
}

impl Server {
    /// The server names its first client as the origin of all later threads. One that holds a thread has had a client.
    pub async fn join(socket: &Path, locks: &[Lock], office: Arc<dyn Office>) -> Option<Self> {
        // The link's own path may be too long for a socket.
        let stream =
            UnixStream::connect(socket.canonicalize().ok().filter(|_| !locks.is_empty())?).await.ok()?;
        let is_used =
            |pid: &u32| process::is_peer_our_user(&stream) && locks.iter().any(|lock| lock.holder == *pid);
        let pid = process::of_peer(&stream).filter(is_used)?;
        let config = WebSocketConfig::default().read_buffer_size(16 << 10).max_frame_size(None);
        let (socket, _) =
            tokio_tungstenite::client_async_with_config("ws://localhost/", stream, Some(config))
                .await
                .ok()?;
        let mut server = Self {
            pid,
            start_ticks: process::describe(pid).map_or(0, |server| server.start_ticks),
            socket,
            office,
            unsent: vec![initialize("first"), json!({"method": "initialized"})],
            last_id: 0,
            awaited: HashMap::new(),
            threads: BTreeMap::new(),
            patches: Patches::default(),
            requests: HashMap::new(),
            answers: JoinSet::new(),
            facts: Vec::new(),
        };
        server.call("thread/loaded/list", json!({}), Awaited::List);
        Some(server)
    }

    pub fn has(&self, thread: &SessionId) -> bool {
        self.threads.contains_key(thread.as_str())
    }

    pub fn sessions(&self, home: &Home, locks: &[Lock]) -> Vec<LiveProcess> {
        let session = |(id, own): (&String, &Thread)| {
            let id = SessionId::new(id).filter(|_| own.session == *id)?;
            let family = || self.threads.iter().filter(|(_, thread)| thread.session == own.session);
            let asked = self.requests.values().filter(|(asker, ..)| family().any(|(id, _)| id == asker));
            let waits = asked.map(|(_, kind, _)| Status::Waiting(*kind)).min();
            let status = waits.or(family().map(|(_, thread)| thread.status).max())?;
            let started = locks.iter().find(|lock| lock.thread == id).map_or(own.seen, |lock| lock.since);
            let status_since = family().map(|(_, thread)| thread.since).max()?.max(started);
            let process = Process {
                status,
                status_since,
                ..Process::new(0, id, own.cwd.clone(), started, Witness::Program)
            };
            Some(LiveProcess {
                server: Some(SharedServer { pid: self.pid, variable: THREAD_VARIABLE }),
                ..LiveProcess::new(NAME, &home.path, process)
            })
        };
        self.threads.iter().filter_map(session).collect()
    }

    pub fn tell(&mut self, thread: &SessionId, id: &str, text: &str, outcome: Outcome) {
        self.call("turn/start", message_params(thread.as_str(), id, text, &[]), Awaited::Order(outcome));
    }

    pub fn interrupt(&mut self, thread: &SessionId, outcome: Outcome) {
        let params = json!({"threadId": thread.as_str(), "limit": 1, "itemsView": "notLoaded"});
        self.call("thread/turns/list", params, Awaited::Turn(thread.to_string(), outcome));
    }

    /// Sends what is due, and notes what the sessions that have just been listed do.
    pub async fn flush(&mut self) {
        for (thread, fact) in self.facts.drain(..) {
            SessionId::new(&thread).inspect(|session| self.office.note(session, fact));
        }
        for message in std::mem::take(&mut self.unsent) {
            // The next reading tells that the server has gone.
            let _ = self.socket.send(message.to_string().into()).await;
        }
    }

    /// Takes the next message or answer. False if the server has gone. It is safe to cancel.
    pub async fn advance(&mut self) -> bool {
        tokio::select! {
            message = self.socket.next() => match message {
                Some(Ok(message)) => self.read(message.to_text().unwrap_or_default()),
                _ => return false,
            },
            Some(answer) = self.answers.join_next() => self.unsent.extend(answer.unwrap_or_default()),
        }
        true
    }

    fn call(&mut self, method: &str, params: Value, awaited: Awaited) {
        self.last_id += 1;
        self.awaited.insert(self.last_id, awaited);
        self.unsent.push(json!({"id": self.last_id, "method": method, "params": params}));
    }

    fn read(&mut self, text: &str) {
        let message = Object::parse(text).unwrap_or_default();
        let params = message.object("params");
        match message.text("method") {
            Some(_) if message.has("id") => self.ask(&message),
            Some(method) => self.read_notification(&method, &params),
            None => {
                if let Some(awaited) = message.get("id").and_then(|id| self.awaited.remove(&id)) {
                    self.read_response(awaited, &message);
                }
            }
        }
    }

    fn read_response(&mut self, awaited: Awaited, response: &Object<'_>) {
        let (result, error) = (response.object("result"), response.object("error").text("message"));
        let turn = result.objects("data").into_iter().next().unwrap_or_default();
        match awaited {
            Awaited::List => result.strings("data").iter().for_each(|thread| self.look_up(thread)),
            Awaited::Thread => self.add(&result.object("thread")),
            // It fails until the first prompt has been written, and is tried again at the next status.
            Awaited::Subscription(id) if error.is_some() => {
                self.threads.entry(id).and_modify(|thread| thread.is_subscribed = false);
            }
            Awaited::Turn(thread, outcome) if turn.is("status", "inProgress") => {
                self.call(
                    "turn/interrupt",
                    json!({"threadId": thread, "turnId": turn.string("id")}),
                    Awaited::Order(outcome),
                );
            }
            Awaited::Turn(_, outcome) | Awaited::Order(outcome) => {
                let _ = outcome.send(
                    error.map_or(Ok(()), |error| Err(Error::Failed(format!("Codex refused: {error}")))),
                );
            }
            Awaited::Subscription(_) | Awaited::Nothing => {}
        }
    }

    fn read_notification(&mut self, method: &str, params: &Object<'_>) {
        let id = params.string("threadId");
        match method {
            "thread/started" => self.add(&params.object("thread")),
            "thread/status/changed" if self.threads.contains_key(&id) => {
                self.set_status(&id, &params.object("status"))
            }
            "thread/status/changed" if !params.object("status").is("type", "notLoaded") => self.look_up(&id),
            "thread/closed" => self.remove(&id),
            "thread/name/updated" => {
                self.facts.push((id, Fact::Titled(TitleSource::Generated, params.string("threadName"))))
            }
            "serverRequest/resolved" => {
                let request = params.get::<Value>("requestId").unwrap_or_default();
                self.requests.remove(&request.to_string()).inspect(|(.., task)| task.abort());
            }
            "item/started" | "item/completed" if let Some(thread) = self.threads.get(&id) => {
                let item = params.object("item");
                self.patches.follow(&item);
                self.facts.extend(item::fact(method, &item, &thread.cwd).map(|fact| (id, fact)));
            }
            "error" => self.facts.extend(retry(params).map(|retry| (id, Fact::Retrying(retry)))),
            _ => {}
        }
    }

    fn look_up(&mut self, thread: &str) {
        self.call("thread/read", json!({"threadId": thread}), Awaited::Thread);
    }

    /// Codex makes titles in threads that are ephemeral.
    fn add(&mut self, thread: &Object<'_>) {
        let Some(id) = thread.text("id").filter(|_| !thread.flag("ephemeral")).map(String::from) else {
            return;
        };
        let parent = thread.text("parentThreadId").map(String::from);
        let session = parent.map_or(id.clone(), |parent| {
            self.threads.get(&parent).map_or(parent, |known| known.session.clone())
        });
        let session = thread.text("sessionId").filter(|root| *root != id).map_or(session, String::from);
        let since = Time(thread.number("updatedAt") * 1000);
        let new = Thread {
            session,
            cwd: thread.string("cwd"),
            seen: since,
            status: Status::Idle,
            since,
            is_subscribed: false,
        };
        self.threads.entry(id.clone()).or_insert(new);
        self.facts.extend(thread.text("model").map(|model| (id.clone(), Fact::Model(model.into_owned()))));
        self.set_status(&id, &thread.object("status"));
    }

    fn remove(&mut self, id: &str) {
        self.threads.remove(id);
        self.withdraw_requests(id);
    }

    fn withdraw_requests(&mut self, id: &str) {
        self.requests.extract_if(|_, (asker, ..)| asker == id).for_each(|(_, (.., task))| task.abort());
    }

    fn set_status(&mut self, id: &str, told: &Object<'_>) {
        let has_flag = |flag| told.strings("activeFlags").iter().any(|own| own == flag);
        let status = match &*told.string("type") {
            "notLoaded" => return self.remove(id),
            "active" if has_flag("waitingOnApproval") => Status::Waiting(WaitKind::Permission),
            "active" if has_flag("waitingOnUserInput") => Status::Waiting(WaitKind::Question),
            "active" => Status::Busy,
            _ => Status::Idle,
        };
        let Some(thread) = self.threads.get_mut(id) else { return };
        if thread.status != status {
            (thread.status, thread.since) = (status, now());
        }
        let is_at_work = status != Status::Idle;
        match (std::mem::replace(&mut thread.is_subscribed, is_at_work), is_at_work) {
            (false, true) => {
                self.call(
                    "thread/resume",
                    json!({"threadId": id, "excludeTurns": true}),
                    Awaited::Subscription(id.to_owned()),
                );
            }
            (true, false) => {
                self.withdraw_requests(id);
                self.call("thread/unsubscribe", json!({"threadId": id}), Awaited::Nothing);
            }
            _ => {}
        }
    }

    /// A request that is not for the user is left to the terminal, which gets it too.
    fn ask(&mut self, message: &Object<'_>) {
        let (id, params) = (message.get::<Value>("id").unwrap_or_default(), message.object("params"));
        let asker = params.string("threadId");
        let Some(thread) = self.threads.get(&asker).filter(|_| !self.requests.contains_key(&id.to_string()))
        else {
            return;
        };
        let prompt = request::prompt(&message.string("method"), &params, &self.patches, &thread.cwd);
        let Some((prompt, session)) = prompt.zip(SessionId::new(&thread.session)) else { return };
        let prompt = Prompt { run: RunId::new(&asker).filter(|_| asker != thread.session), ..prompt };
        let (name, asked) = (
            format!("{asker} {} {} {id}", self.pid, self.start_ticks),
            params.get("startedAtMs").map_or_else(now, Time),
        );
        let (office, key, kind) = (self.office.clone(), id.to_string(), prompt.call.asks());
        let task = self.answers.spawn(async move {
            let answer = office.ask(session, name, prompt.clone(), asked).await;
            answer.map(|answer| request::answers(&id, &prompt, &answer)).unwrap_or_default()
        });
        self.requests.insert(key, (asker, kind, task));
    }
}
