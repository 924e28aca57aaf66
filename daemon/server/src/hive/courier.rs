//! Pushes mail into the conversations of agents and freelancers, as a peer's words.
//!
//! One push is under way at a time for each. It is on record before it is written, and counts as read
//! once the transcript has it. A push that is lost before that, to an interrupt or with its process, is
//! made anew with all the mail that has come since.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use bullpen_claude::outside::HIVE_MARK;
use bullpen_core::hive::MemberId;
use bullpen_dbus::hive::Event;
use bullpen_dbus::{Agent, Error, Object, Session};
use rusqlite::params;

use super::calls::waiting;
use super::mail::Push;
use super::office::folder_of;
use super::work::Work;
use crate::board::{Feed, Update};
use crate::daemon::Daemon;

const MOST_EVENTS: usize = 50;
/// Of one message. The rest is left to `hive_inbox`.
const MOST_PUSHED_BYTES: usize = 32 << 10;
/// A client that waits for its mail takes it long before this.
const WAITER_TIME: Duration = Duration::from_millis(200);

#[expect(clippy::large_enum_variant, reason = "one is made and used at a time")]
enum Next {
    /// It has no mail.
    Done,
    /// For a session, or for the user to resume a room.
    Wait,
    /// It is not in the office.
    Absent(String),
    LetFetch,
    Wake(Agent),
    Push(Session),
    Confirm(Push),
}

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
pub async fn dispatch(daemon: Daemon) {
    let (mut news, mut known) = (daemon.hive.news.subscribe(), BTreeSet::new());
    loop {
        let members = Vec::from_iter(news.borrow_and_update().mail.keys().copied());
        for member in members.into_iter().filter(|member| known.insert(*member)) {
            tokio::spawn(
                Courier { daemon: daemon.clone(), member, written: String::new(), revived_for: 0 }.run(),
            );
        }
        if news.changed().await.is_err() {
            return;
        }
    }
}

struct Courier {
    daemon: Daemon,
    member: MemberId,
    /// The id of the last push that this daemon has written.
    written: String,
    /// The last mail for which a crashed agent was woken again. Mail that crashes it is not tried for ever.
    revived_for: u64,
}

impl Courier {
    async fn run(mut self) {
        let (hive, member) = (self.daemon.hive.clone(), self.member);
        if matches!(hive.work(move |work| work.member(member)).await, Ok(member) if member.persona.is_none())
        {
            return;
        }
        let mut news = hive.news.subscribe();
        loop {
            let feed = self.daemon.board.feed();
            let seen = {
                let now = news.borrow_and_update();
                (now.changes, now.mail.get(&member).copied())
            };
            let awaited = self.advance().await.unwrap_or_else(|error| {
                tracing::warn!("cannot push hive mail: {}", error.message());
                Awaited::AnySession
            });
            tokio::select! {
                _ = async { drop(news.wait_for(|now| (now.changes, now.mail.get(&member).copied()) != seen).await) } => {}
                () = awaited.come(feed), if !matches!(awaited, Awaited::Nothing) => {}
            }
        }
    }

    /// Goes as far as it can.
    async fn advance(&mut self) -> Result<Awaited, Error> {
        let (daemon, member) = (self.daemon.clone(), self.member);
        loop {
            match daemon.hive.work(move |work| work.next_for(member)).await? {
                Next::Done => return Ok(Awaited::Nothing),
                Next::Absent(persona) => return Ok(Awaited::Arrival(persona)),
                Next::Wait => return Ok(Awaited::AnySession),
                Next::LetFetch => tokio::time::sleep(WAITER_TIME).await,
                Next::Wake(agent) => daemon.wake(agent).await?,
                Next::Push(session) => {
                    let way = daemon.chats.way_in(&session.id).await;
                    let Some((offset, by_channel)) = way else { return Ok(Awaited::AnySession) };
                    let Some(session) = daemon.board.session(&session.id) else { continue };
                    let push =
                        daemon.hive.work(move |work| work.begin_push(member, session, offset, by_channel));
                    if let Some(push) = push.await? {
                        self.write(&push).await?;
                    }
                }
                Next::Confirm(push) => {
                    // From before the reading, so that the transcript has all that a dead process wrote.
                    let session = daemon.board.session(&push.session);
                    let has_crashed =
                        session.as_ref().is_some_and(|one| one.host == "bullpen" && one.pid == 0);
                    let has_gone =
                        has_crashed || session.is_none_or(|one| push.pid != 0 && one.pid != push.pid);
                    let fate = daemon.chats.fate(&push.session, push.offset, &push.id).await;
                    let heading = push.text.lines().next().unwrap_or_default();
                    if fate.arrived {
                        daemon.hive.work(move |work| work.mark_read(member, push.last_seq)).await?;
                    } else if has_gone || fate.cancelled.iter().any(|text| text.contains(heading)) {
                        let wakes_again = has_crashed && self.revived_for < push.last_seq;
                        if wakes_again {
                            self.revived_for = push.last_seq;
                        }
                        daemon.hive.work(move |work| work.give_up_push(member, wakes_again)).await?;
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
        self.daemon.chats.pass_in(&push.session, &push.id, &push.text, push.by_channel).await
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

impl Work<'_> {
    fn next_for(&self, id: MemberId) -> anyhow::Result<Next> {
        if let Some(push) = self.push(id)? {
            return Ok(Next::Confirm(push));
        }
        let (member, pending) = (self.member(id)?, self.pending(id, 0)?);
        let person = self.office.person(member.persona.as_deref());
        Ok(
            match (
                person.and_then(|person| person.listener(member.pid)),
                person.and_then(|person| person.agent.clone()),
            ) {
                _ if pending.count == 0 => Next::Done,
                _ if self.connections.is_present(&waiting(id)) => Next::LetFetch,
                // What a room said before a session began is no reason to start a turn there.
                (Some(session), _)
                    if pending.latest_personal > 0 || pending.latest_usec > session.started_usec =>
                {
                    Next::Push(session.clone())
                }
                // Once for each message, so that an agent that was stopped or has crashed stays so.
                (None, Some(agent))
                    if self.run(
                        "UPDATE members SET woken = ?1 WHERE id = ?2 AND woken < ?1",
                        params![pending.latest_personal, id],
                    )? > 0 =>
                {
                    Next::Wake(agent)
                }
                _ if person.is_none() => Next::Absent(member.persona.unwrap_or_default()),
                _ => Next::Wait,
            },
        )
    }

    fn give_up_push(&self, member: MemberId, wakes_again: bool) -> anyhow::Result<()> {
        if wakes_again {
            self.run("UPDATE members SET woken = read WHERE id = ?", [member])?;
        }
        self.set_push(member, None)
    }

    fn begin_push(
        &self,
        member: MemberId,
        Session { id: session, pid, .. }: Session,
        offset: u64,
        by_channel: bool,
    ) -> anyhow::Result<Option<Push>> {
        let mail = self.mail_after(member, self.cursor(member)?, MOST_EVENTS)?;
        if mail.messages.is_empty() {
            return Ok(None);
        }
        let mut text = format!("Hive mail for {}. To answer, use the hive_ tools.\n", self.name(member));
        mail.messages.iter().try_for_each(|event| write_event(&mut text, event))?;
        for task in
            BTreeSet::from_iter(mail.messages.iter().map(|event| &event.task_id).filter(|id| !id.is_empty()))
        {
            let task = self.find_task(task)?;
            if task.task.waits_for().contains(&member) {
                write!(text, "\nTask {}: {}.\n", task.id, task.task.what_is_next(&|id| self.name(id)))?;
            }
        }
        let id = format!("{HIVE_MARK}{}", uuid::Uuid::new_v4());
        let push = Push {
            id,
            session,
            pid,
            offset,
            last_seq: mail.cursor,
            text,
            by_channel,
            was_passed_over: false,
        };
        self.set_push(member, Some(&push))?;
        self.run("UPDATE members SET woken = max(woken, ?) WHERE id = ?", params![mail.cursor, member])?;
        Ok(Some(push))
    }
}

/// Each line of a peer's is quoted, so that none can pass for another sender's, or close the channel's tag.
fn write_event(text: &mut String, event: &Event) -> std::fmt::Result {
    let Event { seq, from, kind, room, task_id, title, step, to, artifacts, content, .. } = event;
    let mut heading = format!("From {from}");
    for (label, value) in [
        ("in", room.clone()),
        ("task", if task_id.is_empty() { String::new() } else { format!("{task_id} {title:?}") }),
        ("event", if kind == "message" { String::new() } else { kind.clone() }),
        ("step", if *step == 0 { String::new() } else { step.to_string() }),
        ("to", to.join(", ")),
        ("artifacts", artifacts.join(", ")),
    ] {
        if !value.is_empty() {
            write!(heading, ", {label} {value}")?;
        }
    }
    let shown = &content[..content.floor_char_boundary(MOST_PUSHED_BYTES)];
    let lines = shown.lines().flat_map(|line| line.split(['\r', '\u{85}', '\u{2028}', '\u{2029}']));
    let quoted = String::from_iter(lines.map(|line| format!("> {line}\n")));
    write!(text, "\n{}", format!("{heading}:\n{quoted}").replace("</channel", "<\\/channel"))?;
    if shown.len() < content.len() {
        writeln!(text, "That was cut short. hive_inbox with after: {} has all of it.", seq - 1)?;
    }
    Ok(())
}
