//! The replies that are being written, for whoever follows their sessions.
//!
//! A follower pulls what it has not had yet, so a slow one gets larger pieces and holds up nobody.

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_agent::driver::Block;
use bullpen_dbus::{Delta, DeltaKind};
use parking_lot::Mutex;
use tokio::sync::watch;

/// A transcript gets a reply only once that is whole, so the one before is kept too.
#[derive(Default)]
struct Recent {
    blocks: Vec<Written>,
    /// The blocks before this one belong to turns that are over.
    turn_start: usize,
}

struct Written {
    block: Block,
    text: String,
    whole: bool,
    dropped: bool,
}

#[derive(Clone, Default)]
pub struct Streams(Arc<Mutex<HashMap<String, watch::Sender<Recent>>>>);

pub struct Follower {
    session: String,
    recent: watch::Receiver<Recent>,
    /// How much of each block has been given out, and whether as dropped.
    given: Vec<(Block, usize, bool)>,
}

impl Streams {
    /// Returns whether this begins the block.
    pub fn write(&self, session: &str, block: Block, text: &str) -> bool {
        let mut is_new = false;
        self.of(session).send_modify(|recent| {
            match recent.blocks.iter_mut().rfind(|known| known.block == block) {
                Some(known) => known.text.push_str(text),
                None => {
                    is_new = true;
                    let latest = recent.blocks.last().map(|last| last.block.reply.clone());
                    if let Some(latest) = latest.filter(|latest| *latest != block.reply) {
                        let old =
                            recent.blocks.iter().take_while(|known| known.block.reply != latest).count();
                        recent.blocks.drain(..old);
                        recent.turn_start = recent.turn_start.saturating_sub(old);
                    }
                    recent.blocks.push(Written {
                        block,
                        text: text.to_owned(),
                        whole: false,
                        dropped: false,
                    });
                }
            }
        });
        is_new
    }

    /// A reply that did not end `whole` was cut off, or is being tried again.
    pub fn end_reply(&self, session: &str, whole: bool) {
        self.of(session).send_if_modified(|recent| {
            let open = recent.blocks.iter_mut().filter(|written| !written.whole && !written.dropped);
            open.map(|written| (written.whole, written.dropped) = (whole, !whole)).count() > 0 && !whole
        });
    }

    pub fn end_turn(&self, session: &str) {
        self.end_reply(session, false);
        self.of(session).send_modify(|recent| recent.turn_start = recent.blocks.len());
    }

    pub fn close(&self, session: &str) {
        self.end_turn(session);
        self.0.lock().retain(|id, recent| id != session || recent.receiver_count() > 0);
    }

    /// It starts with what there is of the turn that is under way.
    pub fn follow(&self, session: &str) -> Follower {
        self.0.lock().retain(|_, recent| {
            recent.receiver_count() > 0 || recent.borrow().turn_start < recent.borrow().blocks.len()
        });
        let mut recent = self.of(session).subscribe();
        recent.mark_changed();
        let given = {
            let recent = recent.borrow();
            recent.blocks[..recent.turn_start].iter().map(Written::mark).collect()
        };
        Follower { session: session.to_owned(), recent, given }
    }

    fn of(&self, session: &str) -> watch::Sender<Recent> {
        self.0.lock().entry(session.to_owned()).or_default().clone()
    }
}

impl Written {
    fn mark(&self) -> (Block, usize, bool) {
        (self.block.clone(), self.text.len(), self.dropped)
    }
}

impl Follower {
    /// It is safe to cancel.
    pub async fn next(&mut self) -> Option<Vec<Delta>> {
        self.recent.changed().await.ok()?;
        let recent = self.recent.borrow_and_update();
        let mut deltas = Vec::new();
        for Written { block, text, dropped, .. } in &recent.blocks {
            let given = self.given.iter().find(|(known, ..)| known == block);
            let (length, was_dropped) = given.map_or((0, false), |(_, length, dropped)| (*length, *dropped));
            let (kind, text) = if *dropped && !was_dropped && length > 0 {
                (DeltaKind::Dropped, "")
            } else if !dropped && length < text.len() {
                (if block.thinking { DeltaKind::Thinking } else { DeltaKind::Text }, &text[length..])
            } else {
                continue;
            };
            let (session, reply) = (self.session.clone(), block.reply.clone());
            deltas.push(Delta { session, reply, block: block.index, kind, text: text.to_owned() });
        }
        self.given = recent.blocks.iter().map(Written::mark).collect();
        Some(deltas)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn next(follower: &mut Follower) -> Vec<String> {
        follower
            .next()
            .await
            .unwrap()
            .iter()
            .map(|delta| format!("{} {} {}", delta.reply, delta.kind, delta.text))
            .collect()
    }

    #[tokio::test]
    async fn each_follower_gets_each_piece_once_whenever_it_joins() {
        let streams = Streams::default();
        let write = |reply: &str, text| {
            streams.write("s", Block { reply: reply.into(), index: 0, thinking: false }, text)
        };
        let mut early = streams.follow("s");
        write("a", "Hel");
        assert_eq!(next(&mut early).await, ["a text Hel"]);
        write("a", "lo");
        streams.end_reply("s", true);
        write("b", "Cut");
        assert_eq!(next(&mut streams.follow("s")).await, ["a text Hello", "b text Cut"]);
        assert_eq!(next(&mut early).await, ["a text lo", "b text Cut"]);
        streams.end_turn("s");
        assert_eq!(next(&mut early).await, ["b dropped "]);
        assert!(next(&mut streams.follow("s")).await.is_empty());
    }
}
