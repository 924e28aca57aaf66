//! The turns that `/rewind` has taken back.
//!
//! They stay in the file. Each line names the one before it in the conversation, and the first line after a
//! rewind names an earlier one. Parallel calls branch too, but no prompt lies between theirs.

use std::io;
use std::path::Path;

use bstr::ByteSlice;
use bullpen_agent::Skipped;

use super::line::{Item, Line};
use bullpen_agent::transcript::lines::Lines;

/// A line that is not found this far before its child is taken to be missing.
const MOST_BYTES: u64 = 64 << 20;

/// What a line says comes before it.
pub(super) enum Parent {
    Line(String),
    /// It is the first prompt of the conversation.
    Nothing,
}

pub(super) struct Rewind {
    /// The lines from this offset on were taken back.
    pub start: u64,
    pub prompts: usize,
}

impl Parent {
    /// A line with no parent may also follow a compaction, and only a prompt has a position.
    pub fn of(line: &Line<'_>) -> Option<Self> {
        let is_first = || line.fields.object("turnPosition").get("promptIndex") == Some(1);
        line.fields.get("parentUuid").map(Self::Line).or_else(|| is_first().then_some(Self::Nothing))
    }

    pub fn is(&self, uuid: &str) -> bool {
        matches!(self, Self::Line(own) if own == uuid)
    }

    /// What lies between the parent and the offset `end`, if that has a prompt.
    pub fn rewind(&self, path: &Path, end: u64) -> io::Result<Option<Rewind>> {
        let (mut rewind, mut is_found) = (Rewind { start: end, prompts: 0 }, false);
        Lines::open(path)?.backwards(end, |offset, bytes| {
            let text = bytes.to_str_lossy();
            let line = Line::parse(&text, &mut Skipped::default());
            is_found = self.is(&line.fields.string("uuid"));
            if !is_found {
                let is_prompt = |item: &&Item<'_>| matches!(item, Item::Prompt(_) | Item::TypedSkill { .. });
                // A message that was sent in the middle of a turn may lie between two parallel calls.
                if line.fields.is("type", "user") && !line.is_sidechain() {
                    rewind.prompts += line.items.iter().filter(is_prompt).count();
                }
                rewind.start = offset;
            }
            !is_found && end - offset < MOST_BYTES
        })?;
        let is_whole = is_found || (matches!(self, Self::Nothing) && rewind.start == 0);
        Ok(Some(rewind).filter(|rewind| is_whole && rewind.prompts > 0))
    }
}
