//! The mail that the daemon pushes into the conversations of agents and freelancers, as a peer's words.
//!
//! One push is under way at a time for each member. It is on record before it is written, and counts as read
//! once the transcript has it. A push that is lost before that, to an interrupt or with its process, is
//! made anew with all the mail that has come since.

use bullpen_base::id::new_id;
use std::collections::BTreeSet;
use std::fmt::Write;

use bullpen_agent::discovery::HIVE_MARK;
use bullpen_core::hive::MemberId;
use bullpen_dbus::hive::{Event, EventKind};
use bullpen_dbus::{Agent, Error, Session};
use rusqlite::params;

use super::calls::waiting;
use super::mail::Push;
use super::transaction::Transaction;
use crate::Hive;

const MOST_EVENTS: usize = 50;
/// The most that is pushed of one message. The rest is left to `hive_inbox`.
const MOST_PUSHED_BYTES: usize = 32 << 10;

/// What has to happen next for a member to get its mail.
#[expect(clippy::large_enum_variant, reason = "one is made and used at a time")]
pub enum NextStep {
    /// The member has no mail.
    Done,
    /// The mail waits for a session, or for the user to resume a room.
    Wait,
    /// The member with this persona is not in the office.
    Absent(String),
    /// The member waits in `hive_inbox`, and so takes the mail itself.
    LetFetch,
    Wake(Agent),
    Push(Session),
    /// The transcript has to show whether this push has arrived.
    Confirm(Push),
}

impl Hive {
    /// Only an agent or a freelancer has a conversation to push mail into.
    pub async fn takes_pushes(&self, member: MemberId) -> Result<bool, Error> {
        self.transact(move |transaction| Ok(transaction.member(member)?.persona.is_some())).await
    }

    pub async fn next_step(&self, member: MemberId) -> Result<NextStep, Error> {
        self.transact(move |transaction| transaction.next_for(member)).await
    }

    /// Puts the member's unread mail on record as a push. `offset` is the length of the session's transcript.
    pub async fn begin_push(
        &self,
        member: MemberId,
        session: Session,
        offset: u64,
        by_channel: bool,
    ) -> Result<Option<Push>, Error> {
        self.transact(move |transaction| transaction.begin_push(member, session, offset, by_channel)).await
    }

    pub async fn confirm_push(&self, member: MemberId, last_seq: u64) -> Result<(), Error> {
        self.transact(move |transaction| transaction.mark_read(member, last_seq)).await
    }

    /// The mail stays unread. With `wakes_again`, it may start the agent's process a second time.
    pub async fn give_up_push(&self, member: MemberId, wakes_again: bool) -> Result<(), Error> {
        self.transact(move |transaction| transaction.give_up_push(member, wakes_again)).await
    }
}

impl Transaction<'_> {
    fn next_for(&self, id: MemberId) -> anyhow::Result<NextStep> {
        if let Some(push) = self.push(id)? {
            return Ok(NextStep::Confirm(push));
        }
        let pending = self.pending(id, 0)?;
        if pending.count == 0 {
            return Ok(NextStep::Done);
        }
        if self.connections.is_present(&waiting(id)) {
            return Ok(NextStep::LetFetch);
        }
        let member = self.member(id)?;
        let Some(person) = self.people.person(member.persona.as_deref()) else {
            return Ok(NextStep::Absent(member.persona.unwrap_or_default()));
        };
        if let Some(session) = person.listener(member.pid) {
            // What a room said before a session began is no reason to start a turn there.
            let is_due = pending.latest_personal > 0 || pending.latest_usec > session.started_usec;
            return Ok(if is_due { NextStep::Push(session.clone()) } else { NextStep::Wait });
        }
        // Each message wakes an agent once, so that an agent that was stopped or has crashed stays so.
        let wake = "UPDATE members SET woken = ?1 WHERE id = ?2 AND woken < ?1";
        if let Some(agent) = &person.agent
            && self.run(wake, params![pending.latest_personal, id])? > 0
        {
            return Ok(NextStep::Wake(agent.clone()));
        }
        Ok(NextStep::Wait)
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
        let id = format!("{HIVE_MARK}{}", new_id());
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
        ("event", if *kind == EventKind::Message { String::new() } else { kind.to_string() }),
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
