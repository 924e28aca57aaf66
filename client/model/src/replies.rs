//! The replies that one daemon is streaming. A connection has one list of the sessions that it follows, and
//! any number of views share that.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use bullpen_dbus::{Client, Delivery, DeliveryState, Delta, DeltaKind, Error, Message};

/// The blocks of a session's turn, each with all of its text so far. It is followed while a view has this.
pub type Stream = Rc<RefCell<Vec<Delta>>>;

#[derive(Default)]
pub struct Replies {
    streams: RefCell<HashMap<String, Stream>>,
    /// What the daemon was last told.
    followed: tokio::sync::Mutex<Vec<String>>,
    /// That daemon has gone, or some of its words were missed.
    is_stale: std::cell::Cell<bool>,
}

impl Replies {
    pub fn of(&self, session: &str) -> Stream {
        self.streams.borrow_mut().entry(session.to_owned()).or_default().clone()
    }

    /// Tells the daemon which streams are in use.
    pub async fn follow(&self, client: &Client) -> Result<(), Error> {
        let mut followed = self.followed.lock().await;
        if self.is_stale.get() {
            // Only a session that was not followed is sent from the start of its turn.
            client.follow(&[""; 0]).await?;
            self.is_stale.set(false);
            followed.clear();
            self.streams.borrow().values().for_each(|stream| stream.borrow_mut().clear());
        }
        self.streams.borrow_mut().retain(|_, stream| Rc::strong_count(stream) > 1);
        let mut wanted = Vec::from_iter(self.streams.borrow().keys().cloned());
        wanted.sort();
        if wanted != *followed {
            client.follow(&wanted).await?;
            *followed = wanted;
        }
        Ok(())
    }

    pub fn start_anew(&self) {
        self.is_stale.set(true);
    }

    pub fn add(&self, delta: &Delta) {
        let Some(stream) = self.streams.borrow().get(&delta.session).cloned() else { return };
        let mut blocks = stream.borrow_mut();
        match (blocks.iter().position(|known| is_same_block(known, delta)), delta.kind) {
            (Some(place), DeltaKind::Dropped) => drop(blocks.remove(place)),
            (Some(place), _) => blocks[place].text.push_str(&delta.text),
            (None, DeltaKind::Dropped) => {}
            (None, _) => blocks.push(delta.clone()),
        }
    }
}

/// Drops the blocks that `transcript` has. A transcript that has a reply has those before it too, on this page or
/// an earlier one.
pub fn drop_written(stream: &Stream, transcript: &[Message]) {
    let is_written = |block: &Delta| transcript.iter().any(|message| message.id == block.reply);
    let written = stream.borrow().iter().rposition(is_written);
    stream.borrow_mut().drain(..written.map_or(0, |last| last + 1));
}

/// The messages on their way that `transcript` does not show yet.
pub fn unwritten(mut deliveries: Vec<Delivery>, transcript: &[Message]) -> Vec<Delivery> {
    let latest = transcript.iter().map(|message| message.time_usec).max().unwrap_or(0);
    deliveries.retain(|one| {
        transcript.iter().all(|message| message.id != one.id)
            && (one.state != DeliveryState::Delivered || one.time_usec > latest)
    });
    deliveries
}

pub fn is_same_block(one: &Delta, other: &Delta) -> bool {
    (&one.reply, one.block) == (&other.reply, other.block)
}
