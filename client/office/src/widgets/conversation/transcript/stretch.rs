//! The part of a transcript that has been fetched. It has no gaps.

use std::ops::Range;

use anyhow::Result;
use bullpen_dbus::{CallStatus, Client, Message, Page};

use crate::subject::Thread;

pub const PAGE: usize = 50;
/// The daemon's limit for one page.
pub const LONGEST_PAGE: usize = 1000;

#[derive(Default)]
pub struct Stretch {
    pub messages: Vec<Message>,
    pub has_earlier: bool,
    /// The cursor that it ends before, or zero while it ends with the transcript.
    pub end: u64,
}

/// The last `limit` messages before a cursor, or with zero the latest.
pub async fn fetch(client: &Client, thread: &Thread, before: u64, limit: usize) -> Result<Page> {
    let options = thread.options().with("limit", limit.min(LONGEST_PAGE) as u32);
    Ok(client
        .transcript(&thread.session, options.with_some("before", (before > 0).then_some(before)))
        .await?)
}

/// A page that has the message at `cursor` and some after it, and the cursor that it ends before.
pub async fn fetch_around(client: &Client, thread: &Thread, cursor: u64) -> Result<(Page, u64)> {
    let end = client.later_cursor(&thread.session, cursor, PAGE as u32 / 2, thread.options()).await?;
    let page = fetch(client, thread, end, PAGE).await?;
    if page.before.is_some_and(|first| first >= cursor) {
        return Ok((fetch(client, thread, end, LONGEST_PAGE).await?, end));
    }
    Ok((page, end))
}

impl Stretch {
    /// How long the latest page has to be, to tell how each call that is shown as open has ended.
    pub fn refresh_limit(&self) -> usize {
        let is_open = |message: &Message| matches!(message.status, CallStatus::Running | CallStatus::Waiting);
        PAGE + self.messages.iter().rev().rposition(is_open).unwrap_or(0)
    }

    /// Whether a page begins within it or before it. A cursor alone would not tell a file from its replacement.
    pub fn meets(&self, page: &Page) -> bool {
        let Some(first) = page.messages.first() else { return true };
        let start = self.index_of(first.cursor);
        let is_same = |own: &Message| (own.cursor, own.time_usec) == (first.cursor, first.time_usec);
        start == 0 || self.messages.get(start).is_some_and(is_same)
    }

    /// The page becomes its end. What lies before a gap is dropped.
    pub fn add_later(&mut self, page: Page, end: u64) {
        let kept = page
            .messages
            .first()
            .filter(|_| self.meets(&page))
            .map_or(0, |first| self.index_of(first.cursor));
        if kept == 0 {
            self.has_earlier = page.before.is_some();
        }
        self.messages.truncate(kept);
        self.messages.extend(page.messages);
        self.end = end;
    }

    pub fn add_earlier(&mut self, page: Page) {
        self.has_earlier = page.before.is_some();
        self.messages.splice(..0, page.messages);
    }

    pub fn drop_before(&mut self, cursor: u64) {
        let count = self.index_of(cursor);
        self.has_earlier |= self.messages.drain(..count).count() > 0;
    }

    /// Of the first message that is at this cursor or after it.
    pub fn index_of(&self, cursor: u64) -> usize {
        self.messages.partition_point(|message| message.cursor < cursor)
    }

    pub fn within(&self, cursors: Range<u64>) -> &[Message] {
        let start = self.index_of(cursors.start);
        &self.messages[start..self.index_of(cursors.end).max(start)]
    }

    pub fn first_cursor(&self) -> u64 {
        self.messages.first().map_or(0, |first| first.cursor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whichever_pages_come_it_has_no_gap_and_no_double() {
        let mut rng = fastrand::Rng::with_seed(1);
        let page = |cursors: Range<u64>| Page {
            before: (cursors.start > 1).then_some(cursors.start),
            messages: cursors.map(|cursor| Message { cursor, ..Message::default() }).collect(),
        };
        let mut stretch = Stretch::default();
        for _ in 0..5000 {
            let (start, first) = (rng.u64(1..60), stretch.first_cursor());
            match rng.u8(..3) {
                0 if stretch.has_earlier => stretch.add_earlier(page(first.saturating_sub(7).max(1)..first)),
                1 => stretch.drop_before(start.min(stretch.messages.last().map_or(0, |last| last.cursor))),
                _ => stretch.add_later(page(start..start + rng.u64(1..20)), 0),
            }
            assert!(stretch.messages.windows(2).all(|pair| pair[0].cursor + 1 == pair[1].cursor));
            assert_eq!(stretch.has_earlier, stretch.first_cursor() > 1);
        }
    }
}
