//! A diff as one list of rows: each file's heading, its lines, the gaps between them, and its comments.

use std::collections::BTreeMap;
use std::rc::Rc;

use bullpen_dbus::diff::LineKind;
use bullpen_dbus::{Comment, FileChange, FileStatus, Fold};

use super::Diff;
use super::patch::{Block, BlockLine, Gap, Patch};

#[derive(Clone, PartialEq)]
pub struct DiffRow {
    /// Its status is unknown if it is not in the diff, and is here only for its comments.
    pub file: Rc<FileChange>,
    /// The numbers of the old and the new line at which it stands. They are zero above the first line.
    pub at: (u32, u32),
    pub content: Content,
}

#[derive(Clone, PartialEq)]
pub enum Content {
    Heading {
        is_open: bool,
        is_reviewable: bool,
    },
    /// Why there are no lines.
    Remark(String),
    /// The same, where the user can ask for the lines.
    Folded(&'static str),
    Gap(Gap),
    Line(BlockLine),
    /// The old and the new side.
    Pair([Option<BlockLine>; 2]),
    /// One that is `is_apart` from its line quotes that line.
    Comment {
        comment: Rc<Comment>,
        is_apart: bool,
    },
}

impl DiffRow {
    /// Of a pair, the new side's if there is one.
    pub fn line(&self) -> Option<&BlockLine> {
        match &self.content {
            Content::Line(line) => Some(line),
            Content::Pair([old, new]) => new.as_ref().or(old.as_ref()),
            _ => None,
        }
    }

    /// Of a pair, the old side's if there is one.
    pub fn old_line(&self) -> Option<&BlockLine> {
        match &self.content {
            Content::Pair([Some(old), _]) => Some(old),
            _ => self.line(),
        }
    }

    /// A new line that is within this row's hunk, if it is in one.
    pub fn hunk_line(&self) -> Option<u32> {
        let block = &self.line()?.block;
        let first = &block.hunk.lines[block.first_change()?];
        Some(first.new.min(block.hunk.new.end.saturating_sub(1)).max(1))
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.content, Content::Heading { .. })
    }

    pub fn is_first_change(&self) -> bool {
        self.old_line().is_some_and(|line| line.block.first_change() == Some(line.place))
    }
}

pub fn of(diff: &Diff, is_side_by_side: bool) -> Vec<DiffRow> {
    let mut comments = BTreeMap::<&str, Vec<_>>::new();
    for comment in &diff.comments {
        comments.entry(&comment.path).or_default().push(comment.clone());
    }
    let mut rows = Vec::new();
    for file in &diff.files {
        let own = comments.remove(&*file.path).unwrap_or_default();
        Section { rows: &mut rows, file }.add_file(diff, own, is_side_by_side);
    }
    // These are sent with the rest, so the user has to be able to see them.
    for (path, own) in comments {
        let file = Rc::new(FileChange { path: path.to_owned(), ..FileChange::default() });
        Section { rows: &mut rows, file: &file }.add_file(diff, own, is_side_by_side);
    }
    rows
}

/// Adds the rows of one file.
struct Section<'a> {
    rows: &'a mut Vec<DiffRow>,
    file: &'a Rc<FileChange>,
}

impl Section<'_> {
    fn add(&mut self, at: (u32, u32), content: Content) {
        self.rows.push(DiffRow { file: self.file.clone(), at, content });
    }

    fn add_file(&mut self, diff: &Diff, comments: Vec<Rc<Comment>>, is_side_by_side: bool) {
        let (file, is_changed) = (self.file, self.file.status != FileStatus::Unknown);
        let is_open = is_changed && diff.is_open(file);
        self.add((0, 0), Content::Heading { is_open, is_reviewable: is_changed && diff.is_reviewable() });
        let patch = diff.patch(file).filter(|patch| is_open && !patch.blocks.is_empty());
        let mut placed = Vec::new();
        for comment in comments {
            match patch.and_then(|patch| line_of(&comment, patch)) {
                Some(line) => placed.push((line, comment)),
                None => self.add((0, 0), Content::Comment { comment, is_apart: true }),
            }
        }
        let Some(patch) = patch else {
            if let Some(reason) = reason_for_no_lines(diff, file) {
                self.add((0, 0), reason);
            }
            return;
        };
        // A file that has only one side would leave half of the width empty.
        let is_side_by_side =
            is_side_by_side && !matches!(file.status, FileStatus::Added | FileStatus::Deleted);
        for place in 0..=patch.blocks.len() {
            if !diff.is_reviewable() {
                // Only the edits are known, and none of the lines between them.
                if let Some(Block { hunk, .. }) =
                    patch.blocks.get(place).filter(|_| place > 0).map(Rc::as_ref)
                {
                    self.add((hunk.old.start, hunk.new.start), Content::Remark("…".to_owned()));
                }
            } else if let Some(gap) = patch.gap_before(place) {
                self.add((gap.old, gap.new), Content::Gap(gap));
            }
            if let Some(block) = patch.blocks.get(place) {
                self.add_block(block, &placed, is_side_by_side);
            }
        }
    }

    fn add_block(&mut self, block: &Rc<Block>, comments: &[(BlockLine, Rc<Comment>)], is_side_by_side: bool) {
        let line = |place| BlockLine { block: block.clone(), place };
        let pairs = if is_side_by_side {
            block.hunk.pairs()
        } else {
            (0..block.hunk.lines.len()).map(|place| (None, Some(place))).collect()
        };
        for (old, new) in pairs {
            let Some(first) = old.or(new) else { continue };
            let (sides, numbered) = ([old.map(line), new.map(line)], &block.hunk.lines[first]);
            let at = (numbered.old, numbered.new);
            self.add(
                at,
                if is_side_by_side { Content::Pair(sides.clone()) } else { Content::Line(line(first)) },
            );
            for (_, comment) in
                comments.iter().filter(|(own, _)| sides.iter().flatten().any(|side| side == own))
            {
                self.add(at, Content::Comment { comment: comment.clone(), is_apart: false });
            }
        }
    }
}

fn reason_for_no_lines(diff: &Diff, file: &FileChange) -> Option<Content> {
    let remark = |text: &str| Some(Content::Remark(text.to_owned()));
    match file.fold {
        _ if file.status == FileStatus::Unknown => None,
        _ if diff.is_open(file) => match diff.patch(file) {
            Some(_) if !diff.is_reviewable() => remark("Without git, its lines are not known"),
            Some(_) if file.added > 0 || file.removed > 0 => remark("Its lines cannot be shown"),
            Some(_) if file.status == FileStatus::Renamed => remark("Only its name has changed"),
            Some(_) => remark("No lines have changed"),
            None => remark(crate::words::or(&diff.failure, "Loading…")),
        },
        _ if file.viewed => None,
        Fold::Binary => remark("Binary file"),
        Fold::Generated => Some(Content::Folded("Show This Generated File")),
        Fold::Huge => Some(Content::Folded("Show This Huge Change")),
        Fold::Unknown => None,
    }
}

/// A comment's number counts in the file as it is now, which an earlier turn's diff may not show. So the text
/// has to agree as well.
fn line_of(comment: &Comment, patch: &Patch) -> Option<BlockLine> {
    let lines = patch.blocks.iter().flat_map(|block| {
        (0..block.hunk.lines.len()).map(move |place| BlockLine { block: block.clone(), place })
    });
    let fitting = lines.filter(|line| {
        let line = line.get();
        let is_removed = line.kind == LineKind::Removed;
        let is_in_place =
            if comment.is_line_gone { is_removed } else { !is_removed && line.new == comment.line };
        is_in_place && line.text.trim() == comment.code.trim()
    });
    fitting.min_by_key(|line| line.get().new.abs_diff(comment.line))
}
