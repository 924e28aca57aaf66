//! Where turns begin and end, and what has become of a message.

use std::io;
use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use bullpen_core::{Ending, Origin, Remark, Time};

use super::{Format, Item, Reader};
use crate::Skipped;
use crate::discovery::HIVE_MARK;
use crate::driver::TurnEnd;
use crate::transcript::{Fate, turns_since};

/// What the lines so far leave for the next one.
#[derive(Default)]
pub struct Remarks {
    /// The turn under way has had its prompt.
    is_prompted: bool,
}

impl Remarks {
    pub fn of(&mut self, item: &Item) -> Option<Remark> {
        match item {
            Item::Began => self.is_prompted = false,
            Item::Resumed => {
                return Some(Remark::Asked {
                    id: String::new(),
                    origin: Origin::Sequel,
                    text: String::new(),
                });
            }
            Item::Prompt { id, text } => {
                let origin = if id.starts_with(HIVE_MARK) { Origin::Other } else { Origin::User };
                return match std::mem::replace(&mut self.is_prompted, true) {
                    true => (origin == Origin::User).then_some(Remark::Typed),
                    false => Some(Remark::Asked { id: id.clone(), origin, text: text.clone() }),
                };
            }
            Item::Ended(end) => {
                self.is_prompted = false;
                return Some(Remark::Ended(match end.clone() {
                    TurnEnd::Replied(reply) => Ending::Replied(reply),
                    TurnEnd::Interrupted => Ending::Stopped,
                    TurnEnd::Failed(error) => Ending::Failed { error, resets: None },
                }));
            }
            _ => {}
        }
        None
    }
}

pub fn remarks(
    format: &Arc<dyn Format>,
    path: &Path,
    since: Time,
    most: usize,
) -> io::Result<Vec<(Time, Remark)>> {
    let (reader, mut lines) = Reader::open(format, path)?;
    let (mut start, mut turns, mut is_older) = (0, 0, false);
    lines.backwards(u64::MAX, |offset, bytes| {
        let line = reader.read(bytes, &mut Skipped::default());
        if line.items.iter().any(|item| matches!(item, Item::Began)) {
            (start, turns, is_older) = (offset, turns + 1, line.time <= Some(since));
        }
        !is_older && turns < most
    })?;
    let (mut state, mut remarks) = (Remarks::default(), Vec::new());
    lines.forwards(start, u64::MAX, |_, bytes| {
        let line = reader.read(bytes, &mut Skipped::default());
        remarks.extend(line.items.iter().filter_map(|item| line.time.zip(state.of(item))));
    })?;
    Ok(turns_since(remarks, since))
}

pub fn fate(format: &Arc<dyn Format>, path: &Path, from: u64, id: &str) -> io::Result<Fate> {
    let (reader, mut lines) = Reader::open(format, path)?;
    let (mut fate, mut is_settled) = (Fate::default(), false);
    lines.forwards(from, u64::MAX, |_, bytes| {
        if is_settled || !(fate.arrived || bytes.contains_str(id)) {
            return;
        }
        for item in reader.read(bytes, &mut Skipped::default()).items {
            match item {
                Item::Prompt { id: own, .. } => fate.arrived |= own == id,
                Item::Began => is_settled = fate.end.is_some(),
                Item::Resumed => fate.end = None,
                Item::Ended(end) if fate.arrived => fate.end = Some(end),
                _ => {}
            }
        }
    })?;
    Ok(fate)
}
