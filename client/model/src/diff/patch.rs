//! The lines of one file's diff: its hunks, and the unchanged lines that the user has asked to see between them.

use std::any::Any;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use bullpen_dbus::diff::{Hunk, Line, LineKind};

/// How many lines one request reveals at each end of a gap.
const REVEALED_LINES: u32 = 20;
/// Git ends a hunk with this many unchanged lines, unless the file ends first.
const CONTEXT_LINES: usize = 3;

/// A hunk, or a stretch of revealed lines.
pub struct Block {
    pub hunk: Hunk,
    /// A client keeps here what it has worked out for drawing these lines, such as their colours.
    pub memo: OnceCell<Box<dyn Any>>,
    /// For each changed line, the place of the line that it replaces or is replaced by.
    partners: Vec<Option<usize>>,
}

impl Block {
    fn new(hunk: Hunk) -> Rc<Self> {
        let mut partners = vec![None; hunk.lines.len()];
        for (old, new) in hunk.pairs() {
            if let (Some(old), Some(new)) = (old, new)
                && old != new
            {
                (partners[old], partners[new]) = (Some(new), Some(old));
            }
        }
        Rc::new(Self { hunk, memo: OnceCell::new(), partners })
    }

    /// The place of its first added or removed line. Revealed lines have none.
    pub fn first_change(&self) -> Option<usize> {
        self.hunk.lines.iter().position(|line| line.kind != LineKind::Context)
    }
}

/// One line of a block.
#[derive(Clone)]
pub struct BlockLine {
    pub block: Rc<Block>,
    pub place: usize,
}

impl BlockLine {
    pub fn get(&self) -> &Line {
        &self.block.hunk.lines[self.place]
    }

    pub fn partner(&self) -> Option<&Line> {
        Some(&self.block.hunk.lines[self.block.partners[self.place]?])
    }

    /// In the old file for a removed line, and in the new file for any other.
    pub fn number(&self) -> u32 {
        if self.get().kind == LineKind::Removed { self.get().old } else { self.get().new }
    }
}

impl PartialEq for BlockLine {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.block, &other.block) && self.place == other.place
    }
}

/// Unchanged lines that are not shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gap {
    /// The number of its first line on each side.
    pub old: u32,
    pub new: u32,
    /// It is unknown at the end of a file that has not been read.
    pub length: Option<u32>,
}

pub struct Patch {
    pub blocks: Vec<Rc<Block>>,
    /// Of the new file, once that has been read.
    line_count: Option<u32>,
}

impl Patch {
    pub fn new(hunks: Vec<Hunk>) -> Self {
        Self { blocks: hunks.into_iter().map(Block::new).collect(), line_count: None }
    }

    /// The gap before the block at this place. The place after the last block stands for the end of the file.
    pub fn gap_before(&self, place: usize) -> Option<Gap> {
        let previous = place.checked_sub(1).map(|place| &self.blocks[place].hunk);
        let (old, new) = previous.map_or((1, 1), |hunk| (hunk.old.end, hunk.new.end));
        let end = match (self.blocks.get(place), self.line_count) {
            (Some(next), _) => next.hunk.new.start,
            (None, Some(count)) => count + 1,
            (None, None) => {
                let context = previous?.lines.iter().rev().take_while(|line| line.kind == LineKind::Context);
                return (context.count() >= CONTEXT_LINES).then_some(Gap { old, new, length: None });
            }
        };
        (end > new).then(|| Gap { old, new, length: Some(end - new) })
    }

    /// Shows more of `gap`, next to the lines that are shown already. `text` is the whole new file.
    pub fn reveal(&mut self, gap: Gap, text: &str) {
        let Some(place) = (0..=self.blocks.len()).find(|place| self.gap_before(*place) == Some(gap)) else {
            return;
        };
        let lines = Vec::from_iter(text.lines());
        self.line_count = Some(lines.len() as u32);
        let length = self.gap_before(place).and_then(|gap| gap.length).unwrap_or(0);
        let top = if place == 0 { 0 } else { REVEALED_LINES };
        let bottom = if place == self.blocks.len() { 0 } else { REVEALED_LINES };
        let stretches =
            if length <= 2 * REVEALED_LINES { [0..length, 0..0] } else { [0..top, length - bottom..length] };
        let blocks = stretches.into_iter().filter(|stretch| !stretch.is_empty());
        self.blocks.splice(place..place, blocks.map(|stretch| Block::new(unchanged(gap, stretch, &lines))));
    }
}

/// `stretch` counts from the start of `gap`.
fn unchanged(gap: Gap, stretch: Range<u32>, file: &[&str]) -> Hunk {
    let line = |offset: u32| Line {
        kind: LineKind::Context,
        old: gap.old + offset,
        new: gap.new + offset,
        text: file.get((gap.new + offset - 1) as usize).copied().unwrap_or_default().to_owned(),
    };
    Hunk {
        old: gap.old + stretch.start..gap.old + stretch.end,
        new: gap.new + stretch.start..gap.new + stretch.end,
        lines: stretch.map(line).collect(),
    }
}

#[cfg(test)]
mod tests {
    use bullpen_dbus::diff::hunks;

    use super::*;

    #[test]
    fn revealing_every_gap_gives_each_line_of_both_files_once() {
        let text = String::from_iter((1..=300).map(|number| format!("{number}\n")));
        let mut patch = Patch::new(hunks(
            "@@ -70,2 +70,3 @@\n 70\n+71\n 72\n@@ -199,6 +200,4 @@\n 200\n-a\n-b\n 201\n 202\n 203\n",
        ));
        let mut requests = 0;
        while let Some(gap) = (0..=patch.blocks.len()).find_map(|place| patch.gap_before(place)) {
            patch.reveal(gap, &text);
            requests += 1;
        }
        let without = |kind| {
            let lines = patch.blocks.iter().flat_map(|block| &block.hunk.lines);
            lines.filter(move |line| line.kind != kind)
        };
        assert!(without(LineKind::Removed).map(|line| &*line.text).eq(text.lines()));
        assert!(without(LineKind::Added).map(|line| line.old).eq(1..=301));
        assert_eq!(requests, 3 + 4 + 4);
    }
}
