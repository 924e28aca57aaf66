//! A chat that has a budget. Its process stops before each call to the model, and goes on once the ledger has
//! counted its last reply and shows room for more.
//!
//! A program that cannot stop there has its messages held back instead. If it tells what it spends in mid-turn, its
//! turn is interrupted, and a message to go on is held back.

use std::future::pending;
use std::time::Duration;

use bullpen_agent::driver::Control;
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_base::clock::now;
use bullpen_base::environment::Login;
use bullpen_base::id::{new_id, session_id};
use bullpen_core::{Fact, SessionId};
use bullpen_dbus::{Ability, Budget, Error, RequestRoute, dollars};
use bullpen_index::Scope;
use tokio::time::Instant;

use super::{Runner, warn};
use crate::chat::child::{Child, Gate};
use crate::chat::content::Content;
use crate::inbox::{Asking, Pending};

/// A reply is in the transcript some 100 ms after it ends.
const TRANSCRIPT_LAG: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(20);
/// How long a turn may take to end after an interrupt.
const STOPPING: Duration = Duration::from_secs(10);
const GO_ON: &str = "Your turn was paused for its budget. Go on.";

pub struct BudgetRequest {
    budget: Budget,
    session: String,
    pending: Pending,
}

/// It is safe to cancel.
pub async fn answer(request: &mut Option<BudgetRequest>) -> Option<Answer> {
    match request {
        Some(request) => request.pending.answer().await,
        None => pending().await,
    }
}

impl Runner {
    /// A process with no budget has no gate, so that it waits neither for the ledger nor for the daemon.
    pub(super) async fn fit_gate(&mut self) -> Result<(), Error> {
        let is_wanted = self.context.budgets.applies_to(self.agent().as_ref());
        let is_unfit = |child: &Child| !child.kept.is_over() && child.settings.is_gated != is_wanted;
        if self.child.as_ref().is_some_and(is_unfit) {
            self.control(Control::Gate(is_wanted)).await?;
            self.running()?.agree(|settings| settings.is_gated = is_wanted);
        }
        Ok(())
    }

    /// If not, the message with this id waits at a gate of the daemon's own.
    pub(super) async fn has_budget_for(&mut self, message: &str) -> Result<bool, Error> {
        if self.used_up_without_gate().await?.is_none() {
            self.drop_gate_of(message);
            return Ok(true);
        }
        let gates = &mut self.running()?.gates;
        if gates.iter().all(|gate| gate.request != message) {
            gates.push(Gate { request: message.to_owned(), run: None, since: now() });
        }
        self.keep_gates().await;
        Ok(false)
    }

    pub(super) fn drop_gate_of(&mut self, message: &str) {
        let Some(child) = &mut self.child else { return };
        if child.gates.extract_if(.., |gate| gate.request == message).count() > 0 {
            self.withdraw_budget_request();
        }
    }

    pub(super) async fn check_spending(&mut self) {
        let is_spending = |child: &mut Child| std::mem::take(&mut child.has_spent) && child.state.busy;
        if self.child.as_mut().is_some_and(is_spending) {
            self.pause_if_used_up().await.unwrap_or_else(warn);
        }
    }

    async fn pause_if_used_up(&mut self) -> Result<(), Error> {
        if self.used_up_without_gate().await?.is_some() {
            self.control(Control::Interrupt).await?;
            self.read_until(STOPPING, |child| !child.state.busy).await;
            self.send(new_id(), Content::new(GO_ON.to_owned(), Vec::new())?, Login::default()).await?;
        }
        Ok(())
    }

    async fn used_up_without_gate(&self) -> Result<Option<Budget>, Error> {
        let is_counted = self.program.abilities.contains(&Ability::Usage);
        let Some(child) = self
            .child
            .as_ref()
            .filter(|child| is_counted && child.settings.is_gated && !child.protocol.has_gate())
        else {
            return Ok(None);
        };
        self.await_count(&session_id(&child.state.session)?, Vec::new()).await?;
        self.context.budgets.used_up(self.agent().as_ref()).await
    }

    /// Somebody may have raised the budget that it waits for, or taken that away.
    pub(super) async fn follow_budgets(&mut self) {
        self.keep_gates().await;
        self.fit_gate().await.unwrap_or_else(warn);
    }

    /// For new output.
    pub(super) async fn attend_gates(&mut self) {
        match self.child.as_ref().is_some_and(|child| !child.gates.is_empty()) {
            true if self.budget_request.is_some() => {}
            true => self.keep_gates().await,
            false => self.withdraw_budget_request(),
        }
    }

    /// A ledger that fails must not let an agent spend unwatched, so that ends the turn.
    async fn keep_gates(&mut self) {
        let Err(error) = self.pass_or_ask().await else { return };
        tracing::warn!("cannot check a budget: {}", error.message());
        if let Some(child) = &mut self.child {
            let interruption = child.protocol.control(&new_id(), Control::Interrupt).into_lines();
            child.gates.clear();
            self.pass_on(&interruption).await;
        }
    }

    async fn pass_or_ask(&mut self) -> Result<(), Error> {
        let Some(child) = self.child.as_ref().filter(|child| !child.kept.is_over()) else { return Ok(()) };
        let Some(first) = child.gates.first() else { return Ok(()) };
        let (gate, asked, session) = (first.request.clone(), first.since, session_id(&child.state.session)?);
        let replies = child.gates.iter().filter_map(|gate| Some(child.replies.get(&gate.run)?.0.clone()));
        self.await_count(&session, replies.collect()).await?;

        let Some(budget) = self.context.budgets.used_up(self.agent().as_ref()).await? else {
            self.withdraw_budget_request();
            let child = self.running()?;
            let gates = std::mem::take(&mut child.gates);
            let passes = Vec::from_iter(gates.iter().flat_map(|gate| child.protocol.pass(&gate.request)));
            self.pass_on(&passes).await;
            return Ok(());
        };
        let identity = |Budget { agent, since_usec, ceiling_usd, .. }: &Budget| {
            format!("{agent} {since_usec} {ceiling_usd}")
        };
        if self.budget_request.as_ref().is_some_and(|open| identity(&open.budget) == identity(&budget)) {
            return Ok(());
        }
        let prompt = Prompt::of_budget(&budget.summary(), &explanation(&budget));
        self.context.observer.note_fact(session.as_str(), Fact::Paused(Some(prompt.call.request())));
        let name = format!("budget {gate} {}", identity(&budget));
        let asking = Asking { name, session: session.clone(), prompt, route: RequestRoute::Chat, asked };
        let pending = self.context.inbox.ask(asking).await;
        self.budget_request = Some(BudgetRequest { budget, session: session.to_string(), pending });
        Ok(())
    }

    async fn await_count(&self, session: &SessionId, replies: Vec<String>) -> Result<(), Error> {
        let deadline = Instant::now() + TRANSCRIPT_LAG;
        loop {
            let replies = replies.clone();
            let counting = self.context.indexes.ledger.ask(Scope::Session(session.clone()), move |ledger| {
                replies.iter().try_fold(true, |has_all, id| Ok(has_all && ledger.has_reply(id)?))
            });
            if counting.await? || Instant::now() > deadline {
                return Ok(());
            }
            tokio::time::sleep(POLL).await;
        }
    }

    pub(super) async fn take_budget_answer(&mut self, answer: Option<Answer>) {
        let Some(budget) = self.budget_request.as_ref().map(|request| request.budget.clone()) else { return };
        self.withdraw_budget_request();
        if answer == Some(Answer::Allow) && self.context.budgets.grant(&budget).await.map_err(warn).is_ok() {
            return self.keep_gates().await;
        }
        self.release_unread().await;
        self.drop_unposted().await;
        // Mail that is held back would ask again at once, so it waits for the next process.
        if !self.mail.is_empty() {
            return self.release().await.unwrap_or_else(warn);
        }
        self.control(Control::Interrupt).await.map(drop).unwrap_or_else(warn);
    }

    /// A message that was stopped at the gate is in no conversation. It becomes undelivered, and so is not lost.
    async fn release_unread(&mut self) {
        let Some(child) = &mut self.child else { return };
        child.gates.clear();
        for id in std::mem::take(&mut child.state.started) {
            let offset = self.context.outbox.entry(&id).map_or(0, |entry| entry.offset);
            if self.context.fate(&child.state.session, offset, &id).await.arrived {
                child.state.started.push(id);
            }
        }
    }

    pub(super) fn withdraw_budget_request(&mut self) {
        if let Some(request) = self.budget_request.take() {
            self.context.observer.note_fact(&request.session, Fact::Paused(None));
        }
    }
}

fn explanation(budget: &Budget) -> String {
    let (whose, reach) = match budget.agent.is_empty() {
        true => ("The daily budget", " today, to everybody"),
        false => ("Its budget", ""),
    };
    format!(
        "{}.\n{whose} is used up, so it has stopped before its next call to the model.\n\
         Allow grants {} more{reach}. Deny ends the turn.",
        budget.summary(),
        dollars(budget.budget_usd)
    )
}
