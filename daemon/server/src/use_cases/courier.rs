//! Takes hive mail into the conversations of agents and freelancers, and wakes an agent that has no process.

use std::collections::BTreeSet;
use std::time::Duration;

use bullpen_core::hive::MemberId;
use bullpen_dbus::{Agent, Error, Object, Session, SessionHost};
use bullpen_hive::{Hive, NextStep, Push, folder_of};

use super::Messaging;
use crate::live_state::{Feed, Update};

/// A client that waits for its mail takes it long before this.
const WAITER_TIME: Duration = Duration::from_millis(200);

/// What gives a courier more to do, besides new mail.
enum Awaited {
    Nothing,
    AnySession,
    /// A session or an agent in this persona's folder. One that comes back may have another figure.
    Arrival(String),
    /// This session, or its transcript.
    Reading(String),
}

/// Gives each member a courier with its first mail.
pub async fn dispatch(hive: Hive, messaging: Messaging) {
    let (mut activity, mut known) = (hive.activity(), BTreeSet::new());
    loop {
        let members = Vec::from_iter(activity.borrow_and_update().mail.keys().copied());
        for member in members.into_iter().filter(|member| known.insert(*member)) {
            tokio::spawn(
                Courier {
                    hive: hive.clone(),
                    messaging: messaging.clone(),
                    member,
                    written: String::new(),
                    revived_for: 0,
                }
                .run(),
            );
        }
        if activity.changed().await.is_err() {
            return;
        }
    }
}

struct Courier {
    hive: Hive,
    messaging: Messaging,
    member: MemberId,
    /// The id of the last push that this daemon has written.
    written: String,
    /// The last mail for which a crashed agent was woken again. Mail that crashes it is not tried for ever.
    revived_for: u64,
}

impl Courier {
    async fn run(mut self) {
        let (hive, member) = (self.hive.clone(), self.member);
        if matches!(hive.takes_pushes(member).await, Ok(false)) {
            return;
        }
        let mut activity = hive.activity();
        loop {
            let feed = self.messaging.live_state.feed();
            let seen = {
                let now = activity.borrow_and_update();
                (now.changes, now.mail.get(&member).copied())
            };
            let awaited = self.advance().await.unwrap_or_else(|error| {
                tracing::warn!("cannot push hive mail: {}", error.message());
                Awaited::AnySession
            });
            tokio::select! {
                _ = async { drop(activity.wait_for(|now| (now.changes, now.mail.get(&member).copied()) != seen).await) } => {}
                () = awaited.come(feed), if !matches!(awaited, Awaited::Nothing) => {}
            }
        }
    }

    /// Goes as far as it can.
    async fn advance(&mut self) -> Result<Awaited, Error> {
        let (hive, messaging, member) = (self.hive.clone(), self.messaging.clone(), self.member);
        loop {
            match hive.next_step(member).await? {
                NextStep::Done => return Ok(Awaited::Nothing),
                NextStep::Absent(persona) => return Ok(Awaited::Arrival(persona)),
                NextStep::Wait => return Ok(Awaited::AnySession),
                NextStep::LetFetch => tokio::time::sleep(WAITER_TIME).await,
                NextStep::Wake(agent) => messaging.wake(agent).await?,
                NextStep::Push(session) => {
                    let way = messaging.chats.way_in(&session.id).await;
                    let Some((offset, by_channel)) = way else { return Ok(Awaited::AnySession) };
                    let Some(session) = messaging.live_state.session(&session.id) else { continue };
                    let push = hive.begin_push(member, session, offset, by_channel);
                    if let Some(push) = push.await? {
                        self.write(&push).await?;
                    }
                }
                NextStep::Confirm(push) => {
                    // From before the reading, so that the transcript has all that a dead process wrote.
                    let session = messaging.live_state.session(&push.session);
                    let has_crashed =
                        session.as_ref().is_some_and(|one| one.host == SessionHost::Bullpen && one.pid == 0);
                    let has_gone =
                        has_crashed || session.is_none_or(|one| push.pid != 0 && one.pid != push.pid);
                    let fate = messaging.chats.fate(&push.session, push.offset, &push.id).await;
                    let heading = push.text.lines().next().unwrap_or_default();
                    if fate.arrived {
                        hive.confirm_push(member, push.last_seq).await?;
                    } else if has_gone || fate.cancelled.iter().any(|text| text.contains(heading)) {
                        let wakes_again = has_crashed && self.revived_for < push.last_seq;
                        if wakes_again {
                            self.revived_for = push.last_seq;
                        }
                        hive.give_up_push(member, wakes_again).await?;
                    } else {
                        // The socket drops a repeat, and a channel would not.
                        if !push.by_channel && self.written != push.id {
                            self.write(&push).await?;
                        }
                        return Ok(Awaited::Reading(push.session));
                    }
                }
            }
        }
    }

    async fn write(&mut self, push: &Push) -> Result<(), Error> {
        self.written.clone_from(&push.id);
        self.messaging.chats.pass_in(&push.session, &push.id, &push.text, push.by_channel).await
    }
}

impl Awaited {
    async fn come(&self, mut feed: Feed) {
        while !self.is_met_by(&feed.next().await) {}
    }

    fn is_met_by(&self, update: &Update) -> bool {
        match (self, update) {
            (_, Update::Snapshot(_)) => true,
            (Self::Reading(id), Update::Transcript(session)) => session.is_empty() || session == id,
            (_, Update::Object(object)) => match (self, &**object) {
                (Self::AnySession, Object::Session(_)) => true,
                (Self::Reading(id), Object::Session(session)) => session.id == *id,
                (
                    Self::Arrival(wanted),
                    Object::Session(Session { persona, .. }) | Object::Agent(Agent { persona, .. }),
                ) => folder_of(persona) == folder_of(wanted),
                _ => false,
            },
            _ => false,
        }
    }
}
