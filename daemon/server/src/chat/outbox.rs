//! The messages that the daemon has accepted. Each is on disk before its sender is told so, and
//! stays there until its turn has ended or the user discards it.

use std::sync::Arc;

use bullpen_agent::driver::TurnEnd;
use bullpen_base::choose::choose;
use bullpen_base::clock::now_usec;
use bullpen_base::database::{Database, Json, Rows};
use bullpen_core::Time;
use bullpen_dbus::{Delivery, DeliveryRoute, DeliveryState, Error, Object};
use parking_lot::Mutex;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::content::Content;
use crate::live_state::LiveState;

/// The most of a message's text that every client is sent.
const SHOWN_BYTES: usize = 16 << 10;
/// This many ended messages are kept, for a sender that comes back to ask what became of one.
const KEPT_ENDED: u32 = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    #[serde(with = "DeliveryRow")]
    pub delivery: Delivery,
    /// `None` for a session that somebody else runs.
    pub chat: Option<String>,
    /// The transcript's length when it was accepted.
    pub offset: u64,
    /// The process that crashed with it unread.
    pub crashed_under: Option<u32>,
    /// Until it is handed on: since when it has waited for its turn.
    pub waits_since: Option<Time>,
    #[serde(default)]
    pub is_from_agent: bool,
}

impl Entry {
    pub fn new(delivery: Delivery, chat: Option<String>, offset: u64) -> Self {
        Self { delivery, chat, offset, crashed_under: None, waits_since: None, is_from_agent: false }
    }

    /// Whether it has been handed on, and its turn has not ended.
    pub fn is_under_way(&self) -> bool {
        self.waits_since.is_none() && self.delivery.state != DeliveryState::Undelivered
    }
}

/// The keys of a delivery in the database. They stay as they are if the bus record changes.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Delivery", default = "Delivery::default")]
struct DeliveryRow {
    id: String,
    session: String,
    agent: String,
    text: String,
    images: u32,
    state: DeliveryState,
    route: DeliveryRoute,
    error: String,
    reply: String,
    time_usec: u64,
    after: bool,
    due_usec: u64,
    ended_usec: u64,
}

#[derive(Clone)]
pub struct Outbox {
    database: Database,
    live_state: LiveState,
    /// Those that have not ended, oldest first.
    open: Arc<Mutex<Vec<Entry>>>,
}

impl Outbox {
    pub async fn load(database: Database, live_state: LiveState) -> Result<Self, Error> {
        let open = database.run(|messages| entries(messages, "ended = ? ORDER BY rowid", [false])).await?;
        for entry in &open {
            live_state.show(Object::Delivery(entry.delivery.clone()));
        }
        Ok(Self { database, live_state, open: Arc::new(Mutex::new(open)) })
    }

    /// It takes the place of a message with the same id that has waited for its turn.
    pub async fn add(&self, mut entry: Entry, content: Content) -> Result<Delivery, Error> {
        entry.delivery.text = content.text[..content.text.floor_char_boundary(SHOWN_BYTES)].to_owned();
        entry.delivery.images = content.images.len() as u32;
        entry.delivery.after |= self.waits(&entry.delivery.id);
        let row = entry.clone();
        let add = move |messages: &Connection| {
            let (all, id) = (messages.unchecked_transaction()?, &row.delivery.id);
            all.execute(
                "DELETE FROM deliveries WHERE id = ? AND record ->> '$.waits_since' IS NOT NULL",
                [id],
            )?;
            all.execute("INSERT INTO deliveries VALUES (?, false, ?)", params![id, Json(&row)])?;
            all.execute(
                "INSERT INTO contents VALUES (?,?,?)",
                params![id, content.text, Json(content.images)],
            )?;
            all.execute(
                "DELETE FROM deliveries WHERE ended AND rowid < (SELECT max(rowid) FROM deliveries) - ?",
                [KEPT_ENDED],
            )?;
            all.commit()
        };
        self.database.run(add).await?;
        self.live_state.show(Object::Delivery(entry.delivery.clone()));
        let mut open = self.open.lock();
        open.retain(|known| known.delivery.id != entry.delivery.id);
        open.push(entry.clone());
        Ok(entry.delivery)
    }

    pub fn open(&self) -> Vec<Entry> {
        self.open.lock().clone()
    }

    /// `None` once it has ended.
    pub fn entry(&self, id: &str) -> Option<Entry> {
        self.open.lock().iter().find(|entry| entry.delivery.id == id).cloned()
    }

    pub fn waits(&self, id: &str) -> bool {
        self.open.lock().iter().any(|entry| entry.delivery.id == id && entry.waits_since.is_some())
    }

    /// The messages that this chat still has to deliver or answer.
    pub fn under_way(&self, chat: &str) -> Vec<Entry> {
        let is_ours = |entry: &&Entry| entry.chat.as_deref() == Some(chat) && entry.is_under_way();
        self.open.lock().iter().filter(is_ours).cloned().collect()
    }

    /// By its id, or a unique start of that.
    pub async fn find(&self, query: &str) -> Result<Option<Delivery>, Error> {
        let start = query.to_owned();
        let found =
            self.database.run(|messages| entries(messages, "instr(id, ?) = 1 LIMIT 100", [start])).await?;
        Ok(choose(query, "messages", &found, &[&|_| true])?.map(|entry| entry.delivery.clone()))
    }

    pub async fn content(&self, id: &str) -> Result<Content, Error> {
        let (sql, id) = ("SELECT text, images FROM contents WHERE id = ?", id.to_owned());
        let (text, Json(images)) =
            self.database.run(|messages| messages.query_row(sql, [id], |row| row.try_into())).await?;
        Ok(Content { text, images })
    }

    pub async fn erase(&self, session: String) -> Result<(), Error> {
        for Entry { delivery, .. } in
            self.open().into_iter().filter(|entry| entry.delivery.session == session)
        {
            self.set_state(&delivery.id, DeliveryState::Discarded).await;
        }
        let sql = "DELETE FROM deliveries WHERE record ->> '$.delivery.session' = ?";
        self.database.run(|messages| messages.execute(sql, [session])).await.map(drop)
    }

    pub async fn set_state(&self, id: &str, state: DeliveryState) {
        self.change(id, |entry| entry.delivery.state = state).await;
    }

    pub async fn set_undelivered(&self, id: &str, reason: String) {
        self.change(id, |entry| {
            (entry.delivery.state, entry.delivery.error) = (DeliveryState::Undelivered, reason)
        })
        .await;
    }

    pub async fn finish(&self, id: &str, end: TurnEnd) {
        let (state, reply, error) = match end {
            TurnEnd::Replied(reply) => (DeliveryState::Answered, reply, String::new()),
            TurnEnd::Interrupted => (DeliveryState::Interrupted, String::new(), String::new()),
            TurnEnd::Failed(error) => (DeliveryState::Failed, String::new(), error),
        };
        let finish = |Entry { delivery, .. }: &mut Entry| {
            (delivery.state, delivery.reply, delivery.error) = (state, reply, error);
            delivery.ended_usec = now_usec();
        };
        self.change(id, finish).await;
    }

    /// A message that has ended stays as it is, so old output may be read again.
    pub async fn change(&self, id: &str, change: impl FnOnce(&mut Entry)) {
        let Some(mut entry) = self.entry(id) else { return };
        change(&mut entry);
        let (row, ended) = (entry.clone(), entry.delivery.has_ended());
        let save = move |messages: &Connection| {
            let (all, id) = (messages.unchecked_transaction()?, &row.delivery.id);
            all.execute(
                "UPDATE deliveries SET ended = ?, record = ? WHERE id = ? AND NOT ended",
                params![ended, Json(&row), id],
            )?;
            all.execute(
                "UPDATE contents SET images = '[]' WHERE ? AND images != '[]' AND id = ?",
                params![ended, id],
            )?;
            all.commit()
        };
        if let Err(error) = self.database.run(save).await {
            tracing::warn!("{}", error.message());
        }
        let mut open = self.open.lock();
        let Some(place) = open.iter().position(|known| known.delivery.id == id) else { return };
        self.live_state.show(Object::Delivery(entry.delivery.clone()));
        if ended { drop(open.remove(place)) } else { open[place] = entry }
    }
}

fn entries(
    messages: &Connection,
    filter: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<Vec<Entry>> {
    messages.records(&format!("SELECT record FROM deliveries WHERE {filter}"), parameters)
}
