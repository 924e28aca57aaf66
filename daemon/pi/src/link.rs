//! The connection of one extension: a JSON object to a line, each way.

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_agent::discovery::OwnCommand;
use bullpen_agent::json::{Object, line};
use bullpen_agent::liaison::{Footer, Office};
use bullpen_base::clock::now;
use bullpen_base::process;
use bullpen_core::{
    Call, Fact, Launcher, Process, Purpose, SessionId, Status, Time, WaitKind, Witness, one_line,
};
use bullpen_dbus::Error;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use crate::sessions::{Outbox, Sessions};
use crate::{footer, request};

pub struct Link {
    pid: u32,
    started: Time,
    sessions: Sessions,
    office: Arc<dyn Office>,
    outbox: Outbox,
    /// As its first line has described it.
    process: Option<Process>,
    /// The phases that its Taskflow run is in, and how many calls have shown those.
    flow: (Option<String>, u32),
    footer: Option<Footer>,
    tasks: JoinSet<()>,
    /// The requests and the calls that are under way, by their ids.
    open: HashMap<String, AbortHandle>,
}

impl Link {
    pub async fn serve(stream: UnixStream, sessions: Sessions, office: Arc<dyn Office>) {
        let Some(pid) = process::of_peer(&stream).filter(|_| process::is_peer_our_user(&stream)) else {
            return;
        };
        let (started, (outbox, mut unsent)) =
            (process::describe(pid).map_or_else(now, |own| own.started), mpsc::unbounded_channel());
        let _ = outbox.send(json!({"type": "tools", "tools": office.tools()}));
        let (flow, footer, tasks, open) = Default::default();
        let mut link =
            Self { pid, started, sessions, office, outbox, process: None, flow, footer, tasks, open };
        let (input, mut output) = stream.into_split();
        let mut lines = BufReader::new(input).lines();
        loop {
            let in_terminal = link.process.as_ref().filter(|own| own.host == Launcher::Terminal);
            let next_footer =
                async { Some(link.office.next_footer(&in_terminal?.session, link.footer.as_ref()).await) };
            tokio::select! {
                text = lines.next_line() => match text {
                    Ok(Some(text)) => link.take(&Object::parse(&text).unwrap_or_default()).await,
                    _ => break,
                },
                Some(message) = unsent.recv() => drop(output.write_all(&line(&message)).await),
                Some(footer) = next_footer => {
                    let _ = link.outbox.send(footer::message(link.footer.insert(footer), link.flow.0.as_deref()));
                }
                Some(_) = link.tasks.join_next() => link.open.retain(|_, task| !task.is_finished()),
            }
        }
        link.tasks.shutdown().await;
        link.sessions.disconnect(&*link.office, pid, &link.outbox).await;
    }

    async fn take(&mut self, message: &Object<'_>) {
        let (kind, id, office) = (message.string("type"), message.string("id"), self.office.clone());
        if kind == "state" {
            return self.take_state(message).await;
        }
        let Some(Process { session, cwd, .. }) = self.process.clone() else { return };
        match &*kind {
            "closed" => self.open.remove(&id).iter().for_each(AbortHandle::abort),
            "ask" => {
                let (prompt, asked) = (request::approval(message, &cwd), Time(message.number("time")));
                self.start(id.clone(), async move {
                    let answer = office.ask(session, id.clone(), prompt.clone(), asked).await?;
                    Some(json!({"type": "verdict", "id": id, "verdict": prompt.native.reply(&answer)}))
                });
            }
            "command" => {
                let command = if message.is("name", "work") { OwnCommand::Work } else { OwnCommand::Focus };
                let words = message.string("words");
                self.start(id.clone(), async move {
                    Some(reply(&id, office.command(&session, command, &words).await))
                });
            }
            "tool" => {
                let (tool, input) = (message.string("tool"), message.get("input").unwrap_or_default());
                self.start(id.clone(), async move {
                    Some(reply(&id, office.call_tool(&session, &tool, input).await))
                });
            }
            _ => {}
        }
    }

    /// What the work gives is sent to the extension.
    fn start(&mut self, id: String, work: impl Future<Output = Option<Value>> + Send + 'static) {
        let outbox = self.outbox.clone();
        let task = self.tasks.spawn(async move { drop(work.await.map(|message| outbox.send(message))) });
        self.open.insert(id, task);
    }

    async fn take_state(&mut self, state: &Object<'_>) {
        let Some(session) = SessionId::new(&state.string("session")) else { return };
        let (dialog, is_agent) = (state.text("dialog").map(String::from), state.flag("isAgent"));
        let status = match &dialog {
            Some(_) if state.flag("isAsking") => Status::Waiting(WaitKind::Permission),
            Some(_) if state.flag("isBusy") => Status::Waiting(WaitKind::Question),
            Some(_) => Status::Waiting(WaitKind::Dialog),
            None if state.flag("isBusy") => Status::Busy,
            None => Status::Idle,
        };
        let process = self.process.insert(Process {
            status,
            status_since: Time(state.number("since")),
            dialog: dialog.filter(|title| !title.is_empty()).map(|title| one_line(&title)),
            host: if state.flag("hasTerminal") { Launcher::Terminal } else { Launcher::Script },
            ..Process::new(self.pid, session.clone(), state.string("cwd"), self.started, Witness::Program)
        });
        // A chat is shown by its own output.
        if state.flag("hasTerminal") || !is_agent {
            self.sessions.set(&*self.office, process.clone(), &self.outbox).await;
        }
        let told = [
            state.text("model").map(|model| Fact::Model(model.into())),
            state.text("mode").map(|mode| Fact::Mode(mode.into())),
        ];
        told.into_iter().flatten().for_each(|fact| self.office.note(&session, fact));
        self.follow_flow(&session, state.get("flow").as_ref().map(phases));
    }

    /// The session shows the run's phase as the call that it is in.
    fn follow_flow(&mut self, session: &SessionId, flow: Option<String>) {
        if flow == self.flow.0 {
            return;
        }
        let id = |number| format!("taskflow {} {number}", self.pid);
        self.office.note(session, Fact::CallClosed { id: id(self.flow.1), failed: false });
        (self.flow, self.footer) = ((flow, self.flow.1 + 1), None);
        if let (Some(phases), number) = &self.flow {
            let call =
                Call::new("Taskflow", phases, WaitKind::Permission).for_purpose(Purpose::Delegates, false);
            self.office.note(session, Fact::CallOpened { id: id(*number), call, running: true });
        }
    }
}

/// `implement 1/4`.
fn phases(flow: &Object<'_>) -> String {
    one_line(&format!(
        "{} {}/{}",
        flow.strings("phases").join(", "),
        flow.number("done"),
        flow.number("total")
    ))
}

fn reply(id: &str, outcome: Result<String, Error>) -> Value {
    let failed = outcome.is_err();
    json!({"type": "reply", "id": id, "failed": failed, "text": outcome.unwrap_or_else(|error| error.message())})
}
