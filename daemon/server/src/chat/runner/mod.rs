//! The task behind one chat. It does one thing at a time, and reads its child's output all the while.

mod budget;
mod control;
mod lifecycle;
mod posting;
mod prompts;
mod settings;
mod trust;

use std::collections::HashMap;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use bullpen_agent::Program;
use bullpen_agent::driver::{Control, Greeting};
use bullpen_base::clock::now_usec;
use bullpen_base::environment::Login;
use bullpen_core::{SessionId, Witness};
use bullpen_dbus::{Delivery, DeliveryRoute, Error};
use futures_util::future::BoxFuture;
use tokio::sync::{mpsc, watch};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep_until, timeout_at};

use self::budget::BudgetRequest;
use self::prompts::Answered;
use self::trust::TrustRequest;
use super::Context;
use super::child::{Child, STOPPED};
use super::content::Content;
use super::outbox::Entry;
use super::record::Record;
use super::trust::Trust;
use crate::supervise::DISK_RETRY;

pub type Job = Box<dyn for<'a> FnOnce(&'a mut Runner) -> BoxFuture<'a, ()> + Send>;

pub struct Runner {
    context: Context,
    program: Arc<Program>,
    trust: Trust,
    record: watch::Sender<Record>,
    child: Option<Child>,
    /// The prompts that are in the inbox, by the id of their request.
    asked: HashMap<String, AbortHandle>,
    /// Each task waits for the answer to one of those prompts.
    answers: JoinSet<Option<Answered>>,
    trust_request: Option<TrustRequest>,
    budget_request: Option<BudgetRequest>,
    /// The hive's messages that are yet to be posted, each with its id. The hive gives a new daemon those again.
    mail: Vec<(String, String)>,
    /// A message waits for the process to take one.
    has_held_back: bool,
    /// What the sender of a message gave for the process that the message starts. It is never stored.
    login: Login,
}

impl Runner {
    /// Returns once the live state shows all that a child from before has said.
    pub async fn start(context: Context, record: watch::Sender<Record>) -> Result<Self, Error> {
        let program = record.borrow().program_among(&context.programs)?;
        let mut runner = Self {
            trust: context.trust_for(&program),
            program,
            context,
            record,
            child: None,
            asked: HashMap::new(),
            answers: JoinSet::new(),
            trust_request: None,
            budget_request: None,
            mail: Vec::new(),
            has_held_back: false,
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
        let mut timing = self.context.timing.clone();
        let mut agents = self.context.agents.changes();
        let mut entries = self.context.observer.entries.clone();
        let mut budgets = self.context.budgets.changes();
        budgets.mark_changed();
        agents.mark_changed();
        entries.mark_changed();
        self.post_queued().await;
        loop {
            let idle = self
                .child
                .as_ref()
                .filter(|_| !self.is_busy())
                .map(|child| child.idle_since + timing.borrow().idle);
            tokio::select! {
                job = jobs.recv() => match job {
                    Some(job) => job(&mut self).await,
                    None => return,
                },
                () = await_output(&mut self.child) => self.read().await,
                Some(done) = self.answers.join_next() => if let Ok(Some(answered)) = done { self.pass_on_answer(answered).await },
                Ok(()) = timing.changed() => {}
                Ok(()) = agents.changed() => self.follow_agent().await.unwrap_or_else(warn),
                Ok(()) = budgets.changed() => self.follow_budgets().await,
                answer = budget::answer(&mut self.budget_request) => self.take_budget_answer(answer).await,
                Ok(()) = entries.changed() => {
                    self.give_way().await;
                    self.go_on_if_trusted().await;
                }
                answer = trust::answer(&mut self.trust_request) => self.take_trust_answer(answer).await,
                () = sleep_until(idle.unwrap_or_else(Instant::now)), if idle.is_some() => self.close_if_unused().await,
            }
            self.check_spending().await;
            if self.has_held_back && self.budget_request.is_none() {
                self.post_queued().await;
            }
            if self.child.as_ref().is_some_and(|child| child.has_news) {
                self.follow_child().await;
            }
            if self.child.as_ref().is_some_and(|child| child.kept.is_over()) {
                self.bury().await;
                self.post_queued().await;
            }
        }
    }

    pub async fn send(&mut self, id: String, content: Content, login: Login) -> Result<Delivery, Error> {
        if let Some(accepted) =
            self.context.outbox.find(&id).await?.filter(|_| !self.context.outbox.waits(&id))
        {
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
        let delivery = super::queued(id, session, agent, DeliveryRoute::Own);
        let delivery = self.context.outbox.add(Entry::new(delivery, Some(chat), offset), content).await?;
        self.post_queued().await;
        Ok(delivery)
    }

    pub async fn interrupt(&mut self) -> Result<(), Error> {
        if self.trust_request.is_some() {
            return self.release().await;
        }
        self.drop_unposted().await;
        if self.is_busy() { self.control(Control::Interrupt).await.map(drop) } else { Ok(()) }
    }

    /// It is `undelivered` afterwards, unless it was read meanwhile.
    pub async fn withdraw(&mut self, id: String) -> Result<(), Error> {
        if self.was_posted(&id) {
            return self.control(Control::Withdraw(&id)).await.map(drop);
        }
        self.drop_message(&id, STOPPED.to_owned()).await;
        if self.trust_request.is_some() && self.under_way().is_empty() {
            self.release().await
        } else {
            Ok(())
        }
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
        let is_stored = Record { running: record.running, ..before.clone() } == record;
        let saved = if is_stored { Ok(()) } else { record.save(&self.context.database).await };
        self.record.send_replace(record.clone());
        if let Some(former) = before.agent.as_ref().filter(|_| before.agent != record.agent) {
            self.context.live_state.set_conversation(former, None);
        }
        if (&before.agent, &before.session, before.is_kept)
            != (&record.agent, &record.session, record.is_kept)
        {
            self.show_conversation().await;
        }
        let shown = record.shown(&self.program);
        if shown != before.shown(&self.program) {
            self.context.observer.host(record.id.clone(), shown).await;
        }
        saved
    }

    /// Reads until `is_done` holds, the child is over, or the time is up.
    async fn read_until(&mut self, patience: Duration, is_done: impl Fn(&Child) -> bool) {
        let deadline = Instant::now() + patience;
        while self.child.as_ref().is_some_and(|child| !is_done(child) && !child.kept.is_over())
            && timeout_at(deadline, await_output(&mut self.child)).await.is_ok()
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
        self.follow_child().await;
    }

    /// Shows what the child has said, once all of that has been read.
    async fn follow_child(&mut self) {
        let Some(child) = self.child.as_mut().filter(|child| !child.kept.is_behind()) else { return };
        child.has_news = false;
        if let Some((failed, session)) =
            child.ended.take_if(|_| !child.state.busy).zip(SessionId::new(&child.state.session))
        {
            self.context.observer.note_rest(session, failed);
        }
        if let Some(limits) = child.limits.take() {
            self.context.limits.note(&child.state.session, &self.program.account(), limits);
        }
        let Record { running: known, session, failure, .. } = self.record.borrow().clone();
        let is_known = known.is_some()
            && (&session, &failure) == (&child.state.session, &child.state.failure)
            && (self.program.witness() == Witness::Registry || known == child.running());
        if !is_known && let Some(running) = child.running() {
            // One that went while no daemon ran has left output to read, and must not be shown as live again.
            let running = (known.is_some() || !child.kept.is_over()).then_some(running);
            let (session, failure) = (child.state.session.clone(), child.state.failure.clone());
            let note = |record: &mut Record| {
                (record.running, record.crash, record.failure) = (running, None, failure);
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
        self.attend_gates().await;
    }

    fn running(&mut self) -> Result<&mut Child, Error> {
        self.child.as_mut().ok_or_else(|| Error::Failed("its process has ended".to_owned()))
    }
}

async fn await_output(child: &mut Option<Child>) {
    match child {
        Some(child) => child.kept.await_output().await,
        None => pending().await,
    }
}

fn warn(error: Error) {
    tracing::warn!("{}", error.message());
}
