//! A member's unread events. They are fetched or pushed, and either moves the same cursor.

use std::collections::HashMap;

use anyhow::Result;
use bullpen_base::database::Json;
use bullpen_core::hive::MemberId;
use bullpen_dbus::hive::{Event, Mail, RoomKind};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::transaction::Transaction;

const FOLLOWS: &str = "New mail is being added to your conversation. If it does not appear, call this again.";

/// Mail on its way into a conversation. It is read once the transcript has it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Push {
    pub id: String,
    pub session: String,
    /// The process that it was written to. Format 1 did not note that, and reads as zero.
    #[serde(default)]
    pub pid: u32,
    /// The transcript's length before it.
    pub offset: u64,
    pub last_seq: u64,
    pub text: String,
    pub by_channel: bool,
    /// `hive_inbox` has left it to the push once.
    pub was_passed_over: bool,
}

/// A summary of a member's unread mail, without that of paused rooms.
#[derive(Default)]
pub struct Pending {
    pub latest: u64,
    pub count: u64,
    /// The latest direct message or task event.
    pub latest_personal: u64,
    pub latest_usec: u64,
}

impl Transaction<'_> {
    /// The members who have unread mail, each with the seq of the latest.
    pub fn unread_members(&self) -> Result<HashMap<MemberId, u64>> {
        let sql = "SELECT id, (SELECT max(seq) FROM mail WHERE member = id) AS latest FROM members WHERE latest > read";
        Ok(self.rows(sql, [], |row| row.try_into())?.into_iter().collect())
    }

    pub fn cursor(&self, member: MemberId) -> Result<u64> {
        Ok(self.value("SELECT read FROM members WHERE id = ?", [member])?.unwrap_or(0))
    }

    pub fn unread_count(&self, member: MemberId) -> Result<u32> {
        let sql = "SELECT count(*) FROM mail WHERE member = ? AND seq > ?";
        Ok(self.value(sql, params![member, self.cursor(member)?])?.unwrap_or(0))
    }

    pub fn pending(&self, member: MemberId, after: u64) -> Result<Pending> {
        let sql = "SELECT ifnull(max(seq), 0), count(*), ifnull(max(seq * (kind IN ('dm', 'task'))), 0), ifnull(max(time_usec), 0)
            FROM mail CROSS JOIN events USING (seq) CROSS JOIN rooms ON id = room WHERE member = ? AND seq > ? AND NOT paused";
        let found = self.rows(sql, params![member, after.max(self.cursor(member)?)], |row| {
            let (latest, count, latest_personal, latest_usec) = row.try_into()?;
            Ok(Pending { latest, count, latest_personal, latest_usec })
        });
        Ok(found?.pop().unwrap_or_default())
    }

    pub fn mail_after(&self, member: MemberId, after: u64, limit: usize) -> Result<Mail> {
        let source = "mail CROSS JOIN events USING (seq) WHERE member = ? AND seq > ? ORDER BY mail.seq";
        let (page, more) = self.page(source, params![member, after.min(i64::MAX.unsigned_abs())], limit)?;
        let placed = |(room, event): (String, Event)| {
            let room = self.room(&room)?;
            anyhow::Ok(match room.kind {
                RoomKind::Direct => event,
                RoomKind::Task => Event { title: self.room_name(&room)?, task_id: room.id, ..event },
                _ => Event { room: self.room_name(&room)?, ..event },
            })
        };
        let messages: Vec<Event> = page.into_iter().map(placed).collect::<Result<_>>()?;
        Ok(Mail {
            cursor: messages.last().map_or(after, |last| last.seq),
            messages,
            more,
            note: String::new(),
        })
    }

    /// Claude Code takes a push after the running tool, which is this one. If that has not happened by
    /// the next call, the session holds or refuses messages from outside.
    pub fn fetch(&self, member: MemberId, after: Option<u64>, limit: usize) -> Result<Mail> {
        let cursor = self.cursor(member)?;
        if let Some(push) = self.push(member)?.filter(|push| after.is_none() && !push.was_passed_over) {
            self.set_push(member, Some(&Push { was_passed_over: true, ..push }))?;
            return Ok(Mail { cursor, note: FOLLOWS.to_owned(), ..Mail::default() });
        }
        let mail = self.mail_after(member, after.unwrap_or(cursor), limit)?;
        if let Some(last) = mail.messages.last() {
            self.mark_read(member, last.seq)?;
        }
        Ok(mail)
    }

    pub fn mark_read(&self, member: MemberId, seq: u64) -> Result<()> {
        let sql = "UPDATE members SET read = ?1, push = iif(push ->> 'last_seq' > ?1, push, NULL) WHERE id = ?2 AND read < ?1";
        self.run(sql, params![seq, member]).map(drop)
    }

    pub fn push(&self, member: MemberId) -> Result<Option<Push>> {
        let push = self.value("SELECT push FROM members WHERE id = ? AND push NOT NULL", [member])?;
        Ok(push.map(|Json(push)| push))
    }

    pub fn set_push(&self, member: MemberId, push: Option<&Push>) -> Result<()> {
        self.run("UPDATE members SET push = ? WHERE id = ?", params![push.map(Json), member]).map(drop)
    }
}
