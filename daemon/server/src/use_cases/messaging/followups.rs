//! Messages that follow a turn: those sent with `after`, and the word to go on after an error.

use std::collections::HashSet;

use bullpen_base::clock::{now, sleep_until};
use bullpen_base::environment::Login;
use bullpen_base::id::new_id;
use bullpen_core::{Entry, Origin, Time};
use bullpen_dbus::{Delivery, Error, SessionHost, State};

use super::{Manner, Messaging};
use crate::chat::{Content, Waiting};
use crate::live_state::Update;

/// A session is at rest before its turn's last lines are on disk, by far less than this.
const TRANSCRIPT_LAG_MS: u64 = 3000;
/// The clocks here and at the model may differ a little.
const RESET_MARGIN_MS: u64 = 5000;
const GO_ON: &str = "Your last turn stopped before it was finished. Go on from there, and check what is already done \
                     before you repeat any of it.";
pub(super) const BROKE_OFF: &str = "the turn before it did not finish, so it was held back";

/// What is to become of the message that is next for a session.
enum Verdict {
    /// Until something changes, or until this time.
    Wait(Option<Time>),
    Send,
    Hold,
    /// It was to go on after a limit, and the session has done so already.
    Drop,
}

impl Messaging {
    /// Returns the message that was sent now, if any, and then the one that waits for a reset.
    pub async fn retry(&self, who: &str, only_at_reset: bool, login: Login) -> Result<Vec<Delivery>, Error> {
        let target = self.target(who).await?;
        let (session, since) = (target.session.clone().unwrap_or_default(), now());
        self.sessions.observer.fresh_entries().await;
        let live = self.live_state.session(&session);
        let name = self.queue.read(&session, |entry| entry.identity.name.clone());
        let who = name.or(target.agent.as_ref().map(|agent| agent.name.clone())).unwrap_or(who.to_owned());
        if live.as_ref().is_some_and(|live| live.is_in_turn()) || self.chats.has_under_way(&session) {
            return Err(Error::Busy(format!("{who} is at work, so there is nothing to retry")));
        }
        if self.queue.read(&session, Entry::is_troubled) != Some(true) {
            return Err(Error::InvalidArgument(format!(
                "{who} has not failed or been cut off; `bullpen send` gives it a prompt"
            )));
        }
        let (failed, resets) =
            self.queue.read(&session, |entry| (entry.began(), entry.limited_until())).unwrap_or_default();
        if only_at_reset && resets.is_none() {
            return Err(Error::InvalidArgument(format!(
                "{who} has not hit a limit, so there is no reset to wait for; `bullpen retry` goes on now"
            )));
        }
        let resets = resets.filter(|resets| *resets > since);
        let content = || Content::new(GO_ON.to_owned(), Vec::new());
        let mut deliveries = Vec::new();
        if !only_at_reset || resets.is_none() {
            deliveries
                .push(self.send(&session, None, content()?, Manner { login, ..Manner::default() }).await?);
        }

        let _handing_on = self.chats.hold_waiting().await;
        // In a terminal, Claude Code goes on at the reset by itself.
        let is_ours = live.is_none_or(|live| live.host == SessionHost::Bullpen);
        if let Some(due) = resets.filter(|_| only_at_reset || is_ours) {
            let known =
                self.chats.waiting().into_iter().find(|one| one.session == session && one.due.is_some());
            let waiting = Waiting {
                id: new_id(),
                session: session.clone(),
                since,
                due: Some(due),
                is_from_agent: false,
            };
            if let Some(known) = known {
                self.chats.drop_waiting(&known.id).await;
            }
            deliveries.push(self.chats.add_waiting(target, waiting, content()?).await?);
        }
        self.chats.wait_again(&session, failed, since).await;
        Ok(deliveries)
    }

    /// The user has stopped this conversation or left it, so nothing more is sent to it, and it needs nothing.
    pub async fn set_aside(&self, session: &str) {
        let _handing_on = self.chats.hold_waiting().await;
        for waiting in self.chats.waiting().into_iter().filter(|one| one.session == session) {
            match waiting.due {
                Some(_) => self.chats.drop_waiting(&waiting.id).await,
                None => self.chats.hold_back(&waiting.id, BROKE_OFF.to_owned()).await,
            }
        }
        self.queue.change(session, |entry| entry.set_aside(now()));
    }

    pub(super) fn has_work_ahead(&self, session: &str) -> bool {
        self.live_state.session(session).is_some_and(|live| live.is_in_turn())
            || self.chats.has_under_way(session)
            || self.chats.waiting().iter().any(|one| one.session == session)
    }

    /// Whether its last turn has failed, and messages are held behind that.
    pub(super) fn has_line_held(&self, session: &str) -> bool {
        let failed = self.queue.read(session, |entry| entry.is_troubled().then(|| entry.began())).flatten();
        failed.is_some_and(|failed| self.chats.has_held_back(session, failed))
    }

    /// Hands on each waiting message when its time has come.
    pub async fn attend(self) {
        loop {
            let mut feed = self.live_state.feed();
            let next_look = self.hand_on().await;
            let news = async { while matches!(feed.next().await, Update::Event(_) | Update::Hook(_)) {} };
            tokio::select! {
                () = news => {}
                () = sleep_until(next_look) => {}
            }
        }
    }

    /// Returns when to look again, even if nothing changes.
    async fn hand_on(&self) -> Option<Time> {
        if self.chats.waiting().is_empty() {
            return None;
        }
        let _handing_on = self.chats.hold_waiting().await;
        let (mut settled, mut looks) = (HashSet::new(), Vec::new());
        for waiting in self.chats.waiting() {
            if settled.contains(&waiting.session) || self.chats.has_under_way(&waiting.session) {
                continue;
            }
            // A chat has told the observer how a turn ended before it tells the outbox.
            self.sessions.observer.ping().await;
            match self.judge(&waiting) {
                Verdict::Wait(until) => {
                    looks.extend(until);
                    settled.insert(waiting.session);
                }
                Verdict::Hold => self.chats.hold_back(&waiting.id, BROKE_OFF.to_owned()).await,
                Verdict::Drop => self.chats.drop_waiting(&waiting.id).await,
                Verdict::Send => {
                    if let Err(error) = self.release(&waiting).await {
                        self.set_behind(&waiting, error).await;
                    }
                    settled.insert(waiting.session);
                }
            }
        }
        looks.into_iter().min()
    }

    fn judge(&self, Waiting { session, since, due, .. }: &Waiting) -> Verdict {
        let live = self.live_state.session(session);
        let read =
            |entry: &Entry| (entry.is_troubled(), entry.has_broken_off_since(*since), entry.lacks_ending());
        let (is_troubled, has_broken_off, is_open) = self.queue.read(session, read).unwrap_or_default();
        if live.as_ref().is_some_and(|live| live.state.is_busy()) {
            return Verdict::Wait(None);
        }
        if let Some(due) = due.map(|due| Time(due.0 + RESET_MARGIN_MS)) {
            return match () {
                () if !is_troubled && is_open => Verdict::Wait(None),
                () if !is_troubled => Verdict::Drop,
                () if due > now() => Verdict::Wait(Some(due)),
                () => Verdict::Send,
            };
        }
        // A session that has gone, as in a reboot, is sent nothing until the user says so.
        let Some(live) = live.filter(|_| !has_broken_off) else { return Verdict::Hold };
        let rested = Time::from_usec(live.since_usec);
        let is_written = Time(rested.0 + TRANSCRIPT_LAG_MS);
        match () {
            () if live.state == State::Error && rested >= *since => Verdict::Hold,
            () if is_open && is_written > now() => Verdict::Wait(Some(is_written)),
            // Esc before the reply begins leaves no line.
            () if is_open && rested >= *since => Verdict::Hold,
            () => Verdict::Send,
        }
    }

    async fn release(&self, Waiting { id, session, due, is_from_agent, .. }: &Waiting) -> Result<(), Error> {
        let (target, content, since) = (self.target(session).await?, self.chats.content(id).await?, now());
        let failed = self.queue.read(session, Entry::began).unwrap_or_default();
        self.queue.expect(id, if *is_from_agent { Origin::Other } else { Origin::Deferred });
        self.deliver(session, target, id.clone(), content, Login::default()).await?;
        if due.is_some() {
            self.chats.wait_again(session, failed, since).await;
        }
        Ok(())
    }

    /// A message that cannot be sent holds back those behind it, which count on its work.
    async fn set_behind(&self, failed: &Waiting, error: Error) {
        for waiting in self.chats.waiting().into_iter().filter(|one| one.session == failed.session) {
            let reason = if waiting.id == failed.id { error.message() } else { BROKE_OFF.to_owned() };
            self.chats.hold_back(&waiting.id, reason).await;
        }
    }
}
