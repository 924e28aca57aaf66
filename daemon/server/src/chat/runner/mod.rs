//! The task behind one chat. It does one thing at a time, and reads its child's output all the while.

mod lifecycle;
mod settings;
mod trust;

use std::collections::HashMap;
use std::future::pending;
use std::time::Duration;

use bullpen_claude::prompt::Answer;
use bullpen_claude::stream::{self, Control, Greeting};
use bullpen_core::SessionId;
use bullpen_dbus::{Delivery, Error};
use futures_util::future::BoxFuture;
use tokio::sync::{mpsc, watch};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep_until, timeout_at};

use self::trust::TrustRequest;
use super::child::{Child, STOPPED};
use super::content::Content;
use super::outbox::Entry;
use super::record::{Record, Running};
use super::{Context, program};
use crate::clock::now_usec;
use crate::daemon::{failed, new_id};
use crate::environment::Login;
use crate::inbox::{Asking, Route};
use crate::supervise::{self, DISK_RETRY};

pub type Job = Box<dyn for<'a> FnOnce(&'a mut Runner) -> BoxFuture<'a, ()> + Send>;

pub struct Runner {
    context: Context,
    record: watch::Sender<Record>,
    child: Option<Child>,
    /// The prompts that are in the inbox, by the id of their request.
    asked: HashMap<String, AbortHandle>,
    /// Each gives the line that answers one.
    answers: JoinSet<Option<Vec<u8>>>,
    trust_request: Option<TrustRequest>,
    /// What the sender of a message gave for the process that the message starts. It is never stored.
    login: Login,
}

impl Runner {
    /// Returns once the board shows all that a child from before has said.
    pub async fn start(context: Context, record: watch::Sender<Record>) -> Result<Self, Error> {
        let mut runner = Self {
            context,
            record,
            child: None,
            asked: HashMap::new(),
            answers: JoinSet::new(),
            trust_request: None,
            login: Login::default(),
        };
        // Format 1 did not note which conversations had begun.
        let Record { session, is_kept, .. } = runner.record();
        if !is_kept && runner.context.transcript(&session).await.is_some() {
            runner.keep().await.unwrap_or_else(warn);
        }
        runner.show_conversation().await;
        runner.adopt().await?;
        runner.ask_for_trust_again().await;
        Ok(runner)
    }

    pub async fn run(mut self, mut jobs: mpsc::UnboundedReceiver<Job>) {
        let (mut team, mut entries) = (self.context.team.timing(), self.context.observer.entries.clone());
        team.mark_changed();
        entries.mark_changed();
        self.post_queued().await;
        loop {
            let idle = self
                .child
                .as_ref()
                .filter(|_| !self.is_busy())
                .map(|child| child.idle_since + team.borrow().idle);
            tokio::select! {
                job = jobs.recv() => match job {
                    Some(job) => job(&mut self).await,
                    None => return,
                },
                () = news(&mut self.child) => self.read().await,
                Some(done) = self.answers.join_next() => if let Ok(Some(line)) = done { self.pass_on(&line).await },
                Ok(()) = team.changed() => self.follow_agent().await.unwrap_or_else(warn),
                Ok(()) = entries.changed() => {
                    self.give_way().await;
                    self.go_on_if_trusted().await;
                }
                answer = trust::answer(&mut self.trust_request) => self.take_trust_answer(answer).await,
                () = sleep_until(idle.unwrap_or_else(Instant::now)), if idle.is_some() => self.close_if_unused().await,
            }
            if self.child.as_ref().is_some_and(|child| child.kept.is_over()) {
                self.bury().await;
                self.post_queued().await;
            }
        }
    }

    pub async fn send(&mut self, id: String, content: Content, login: Login) -> Result<Delivery, Error> {
        if let Some(accepted) = self.context.outbox.find(&id).await? {
            return Ok(accepted);
        }
        self.login = login;
        match self.ensure_running().await {
            // The message is held until the user has answered, and its login with it.
            Err(Error::NotTrusted(_)) => {}
            outcome => {
                self.login = Login::default();
                outcome?;
            }
        }
        self.update(|record| record.chosen_usec = now_usec()).await?;
        let Record { id: chat, agent, session, .. } = self.record();
        let offset = self.context.transcript(&session).await.map_or(0, |(_, length)| length);
        let delivery = super::queued(id, session, agent, "own");
        let delivery = self
            .context
            .outbox
            .add(Entry { delivery, chat: Some(chat), offset, crashed_under: None }, content)
            .await?;
        self.post_queued().await;
        Ok(delivery)
    }

    pub async fn interrupt(&mut self) -> Result<(), Error> {
        if self.trust_request.is_some() {
            return self.release().await;
        }
        if self.is_busy() { self.control(Control::Interrupt).await.map(drop) } else { Ok(()) }
    }

    /// It is `undelivered` afterwards, unless it was read meanwhile.
    pub async fn withdraw(&mut self, id: String) -> Result<(), Error> {
        if self.trust_request.is_none() {
            return self.control(Control::Withdraw(&id)).await.map(drop);
        }
        self.context.outbox.set_undelivered(&id, STOPPED.to_owned()).await;
        if self.under_way().is_empty() { self.release().await } else { Ok(()) }
    }

    pub async fn greet(&mut self) -> Result<Greeting, Error> {
        self.ensure_running().await?;
        self.control(Control::Greet).await
    }

    pub fn is_busy(&self) -> bool {
        self.child.as_ref().is_some_and(|child| child.state.busy) || !self.under_way().is_empty()
    }

    fn record(&self) -> Record {
        self.record.borrow().clone()
    }

    fn under_way(&self) -> Vec<Entry> {
        self.context.outbox.under_way(&self.record.borrow().id)
    }

    /// What is shown follows the change even if the disk does not.
    async fn update(&mut self, change: impl FnOnce(&mut Record)) -> Result<(), Error> {
        let (before, mut record) = (self.record(), self.record());
        change(&mut record);
        if record == before {
            return Ok(());
        }
        let saved = record.save(&self.context.database).await;
        self.record.send_replace(record.clone());
        if let Some(former) = before.agent.as_ref().filter(|_| before.agent != record.agent) {
            self.context.board.set_conversation(former, None);
        }
        if (&before.agent, &before.session, before.is_kept)
            != (&record.agent, &record.session, record.is_kept)
        {
            self.show_conversation().await;
        }
        if record.shown() != before.shown() {
            self.context.observer.host(record.id.clone(), record.shown()).await;
        }
        saved
    }

    /// Hands the child every accepted message that it has not been handed yet.
    async fn post_queued(&mut self) {
        for Entry { delivery, .. } in
            self.under_way().into_iter().filter(|entry| entry.delivery.state == "queued")
        {
            match self.post(&delivery.id).await {
                Ok(()) => {}
                Err(Error::NotTrusted(_)) => return,
                Err(error) => self.context.outbox.set_undelivered(&delivery.id, error.message()).await,
            }
        }
    }

    async fn post(&mut self, id: &str) -> Result<(), Error> {
        if self.child.as_ref().is_some_and(|child| child.kept.was_posted(id)) {
            return Ok(());
        }
        self.ensure_running().await?;
        let Content { text, images } = self.context.outbox.content(id).await?;
        self.running()?.kept.post(id, &stream::message(id, &text, &images)).map_err(failed)
    }

    /// The user has been told that the answer is in, so a full disk only delays it.
    async fn pass_on(&mut self, answer: &[u8]) {
        while let Some(Err(error)) = self.child.as_mut().map(|child| child.kept.post("answer", answer)) {
            if error.kind() != std::io::ErrorKind::StorageFull {
                return tracing::warn!("cannot pass on an answer: {error}");
            }
            tokio::time::sleep(DISK_RETRY).await;
        }
    }

    async fn control(&mut self, control: Control<'_>) -> Result<Greeting, Error> {
        self.control_within(control, program::PATIENCE).await
    }

    async fn control_within(&mut self, control: Control<'_>, patience: Duration) -> Result<Greeting, Error> {
        let (id, child) = (new_id(), self.running()?);
        child.kept.post("control", &stream::control(&id, control)).map_err(failed)?;
        child.awaited = Some((id, None));
        self.read_until(patience, |child| {
            child.awaited.as_ref().is_some_and(|(_, response)| response.is_some())
        })
        .await;
        let child = self.running()?;
        match child.awaited.take().and_then(|(_, response)| response) {
            Some(response) => {
                response.map_err(|reason| Error::Failed(format!("Claude Code refused: {reason}")))
            }
            None if child.kept.is_over() => Err(Error::Failed(format!(
                "Claude Code exited: {}",
                bullpen_core::one_line(&supervise::last_words(&child.kept.folder))
            ))),
            None => {
                Err(Error::Failed("Claude Code does not answer; `bullpen agent stop` ends it".to_owned()))
            }
        }
    }

    /// Or until the child is over, or the time is up.
    async fn read_until(&mut self, patience: Duration, is_done: impl Fn(&Child) -> bool) {
        let deadline = Instant::now() + patience;
        while self.child.as_ref().is_some_and(|child| !is_done(child) && !child.kept.is_over())
            && timeout_at(deadline, news(&mut self.child)).await.is_ok()
        {
            self.read().await;
        }
    }

    async fn read(&mut self) {
        let Some(child) = &mut self.child else { return };
        if let Err(error) = child.read(&self.context).await {
            tracing::warn!("cannot read {}: {error}", child.kept.folder.output().display());
            return tokio::time::sleep(DISK_RETRY).await;
        }
        if child.kept.is_behind() {
            return;
        }
        if let Some((failed, session)) =
            child.ended.take_if(|_| !child.state.busy).zip(SessionId::new(&child.state.session))
        {
            self.context.observer.note_rest(session, failed);
        }
        let is_known = {
            let record = self.record.borrow();
            record.running.is_some()
                && record.session == child.state.session
                && record.failure == child.state.failure
        };
        if !is_known && let Some((keeper, pid)) = child.kept.folder.pids() {
            let running = Running { keeper, pid, started: child.started };
            let (session, failure) = (child.state.session.clone(), child.state.failure.clone());
            let note = |record: &mut Record| {
                (record.running, record.crash, record.failure) = (Some(running), None, failure);
                (record.awaits_trust_millis, record.is_kept) = (None, true);
                if !session.is_empty() {
                    record.session = session;
                }
            };
            self.update(note).await.unwrap_or_else(warn);
        }
        self.follow_process().await;
        self.show_mode();
        self.show_prompts().await;
        self.refuse_unsupported().await;
    }

    /// A request that got no reply would hold its turn up for good.
    async fn refuse_unsupported(&mut self) {
        let Some(child) = &mut self.child else { return };
        for (id, kind) in std::mem::take(&mut child.unsupported) {
            tracing::warn!("Claude Code made a request of the unknown kind {kind:?}, which was refused");
            self.pass_on(&stream::refusal(&id, &kind)).await;
        }
    }

    async fn show_prompts(&mut self) {
        let Some(child) = self.child.as_ref().filter(|child| !child.kept.is_over()) else { return };
        self.asked.extract_if(|id, _| !child.prompts.contains_key(id)).for_each(|(_, task)| task.abort());
        for (id, (prompt, asked)) in &child.prompts {
            let Some(session) = SessionId::new(&child.state.session).filter(|_| !self.asked.contains_key(id))
            else {
                continue;
            };
            self.context.observer.note_prompt(session.clone(), prompt);
            let asking = Asking {
                name: id.clone(),
                session,
                prompt: prompt.clone(),
                route: Route::Chat,
                asked: *asked,
            };
            let mut pending = self.context.inbox.ask(asking).await;
            let (request, is_restricted) = (id.clone(), child.settings.is_restricted);
            let prompt = prompt.clone();
            let (trust, folder) = (self.context.trust.clone(), self.record().folder);
            let answering = async move {
                let answer = pending.answer().await?;
                let mut lines = Vec::new();
                if is_restricted && answer == Answer::Always {
                    // Claude Code saves the rule in a file that this process does not read.
                    match trust.note_rules(&folder, prompt.local_rules()).await {
                        Ok(rules) => lines = stream::control(&new_id(), Control::Rules(&rules)),
                        Err(error) => warn(error),
                    }
                }
                lines.extend(stream::answer(&request, &prompt, &answer));
                Some(lines)
            };
            self.asked.insert(id.clone(), self.answers.spawn(answering));
        }
    }

    fn running(&mut self) -> Result<&mut Child, Error> {
        self.child.as_mut().ok_or_else(|| Error::Failed("its process has ended".to_owned()))
    }
}

async fn news(child: &mut Option<Child>) {
    match child {
        Some(child) => child.kept.news().await,
        None => pending().await,
    }
}

fn warn(error: Error) {
    tracing::warn!("{}", error.message());
}
