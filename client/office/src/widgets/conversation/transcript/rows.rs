//! The rows that have widgets: a few screens of the stretch, which slide as the user scrolls.

use std::ops::Range;

use adw::prelude::*;
use bullpen_dbus::Message;

use super::column::Column;
use super::entries::{entries, lines};
use super::row::Row;
use super::stretch::Stretch;
use super::tail::Tail;
use crate::widgets::parts;

const MOST_ROWS: usize = 100;

pub struct Rows {
    pub all: Vec<Row>,
    /// Those of the messages that are shown. It has no end while it goes on with the stretch.
    pub cursors: Range<u64>,
}

impl Default for Rows {
    fn default() -> Self {
        Self { all: Vec::new(), cursors: u64::MAX..u64::MAX }
    }
}

/// The last of these entries that it takes to fill so many lines.
fn last_needed<'a>(entries: impl Iterator<Item = &'a [Message]>, mut wanted: usize) -> Option<&'a [Message]> {
    let needed = entries.take_while(|entry| {
        let is_needed = wanted > 0;
        wanted = wanted.saturating_sub(lines(entry));
        is_needed
    });
    needed.last()
}

impl Rows {
    /// Returns whether the stretch had anything to add.
    pub fn reach_up(&mut self, stretch: &Stretch, lines: usize) -> bool {
        let furthest = last_needed(entries(stretch.within(0..self.cursors.start)).into_iter().rev(), lines);
        furthest.map(|entry| self.cursors.start = entry[0].cursor).is_some()
    }

    pub fn reach_down(&mut self, stretch: &Stretch, lines: usize) -> bool {
        let below = stretch.within(self.cursors.end..u64::MAX);
        let last = last_needed(entries(below).into_iter(), lines).and_then(|entry| entry.last());
        self.cursors.end = match last {
            Some(last) if below.last().is_some_and(|end| end.cursor > last.cursor) => last.cursor + 1,
            _ => u64::MAX,
        };
        last.is_some()
    }

    /// Lets go of the rows that are furthest from the reader, who is near the top or near the bottom.
    pub fn trim(&mut self, keeps_top: bool) {
        match self.all.len().checked_sub(MOST_ROWS).filter(|surplus| *surplus > 0) {
            Some(_) if keeps_top => self.cursors.end = self.all[MOST_ROWS].first().cursor,
            Some(surplus) => self.cursors.start = self.all[surplus].first().cursor,
            None => {}
        }
    }

    /// Entries that are as they were keep their widgets, with any selection in them.
    pub fn show(&mut self, stretch: &Stretch, column: &Column, tail: &Tail) {
        let identity = |message: &Message| (message.cursor, message.time_usec, message.kind);
        let mut old = std::mem::take(&mut self.all);
        for entry in entries(stretch.within(self.cursors.clone())) {
            let known = old.iter().position(|row| identity(row.first()) == identity(&entry[0]));
            let row = match known.map(|place| old.remove(place)) {
                Some(same) if same.messages == entry => same,
                earlier => {
                    let row = Row::new(entry, tail.take_view_of(&entry[0]));
                    earlier.inspect(|earlier| row.unfold_like(earlier)).iter().for_each(remove);
                    row.widget.insert_after(column, self.all.last().map(|above| &above.widget));
                    row
                }
            };
            self.all.push(row);
        }
        old.iter().for_each(remove);
    }

    /// The row of the message at this cursor, or of the last before it.
    pub fn at(&self, cursor: u64) -> Option<&Row> {
        self.all.iter().rfind(|row| row.first().cursor <= cursor)
    }
}

fn remove(row: &Row) {
    parts::release_focus(&row.widget);
    row.widget.unparent();
}
