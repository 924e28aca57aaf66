//! The changed files as a tree, with the counts of each file and folder.

use std::collections::HashSet;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::{FileChange, FileStatus, sums};
use gtk::pango::EllipsizeMode;

use super::row_list::{Press, Row};
use super::row_widgets::{arrow, counts, pressing, shown_path, spoken_file};
use crate::widgets::parts;

const INDENT_PIXELS: i32 = 12;
/// Deeper folders are indented no further, so that their names still have room.
const MOST_INDENTS: i32 = 6;

#[derive(Debug, Clone, PartialEq)]
pub struct TreeRow {
    /// A folder's ends in a slash.
    pub path: String,
    /// What its path adds to that of the folder above.
    name: String,
    depth: i32,
    added: u32,
    removed: u32,
    /// A folder has none.
    pub file: Option<Rc<FileChange>>,
    is_open: bool,
}

/// `files` are in the tree's order, and `closed` has the paths of the folders whose files are hidden.
pub fn rows(files: &[Rc<FileChange>], closed: &HashSet<String>) -> Vec<TreeRow> {
    let mut rows = Vec::new();
    add_level(&mut rows, files, closed, 0, 0);
    rows
}

/// The first `start` bytes of each path are the folder that all of `files` are in.
fn add_level(
    rows: &mut Vec<TreeRow>,
    files: &[Rc<FileChange>],
    closed: &HashSet<String>,
    start: usize,
    depth: i32,
) {
    for group in files.chunk_by(|a, b| next_part(a, start) == next_part(b, start)) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        // A folder that holds nothing but one other folder shares its row.
        let mut end = start;
        while next_part(first, end).ends_with('/') && next_part(first, end) == next_part(last, end) {
            end += next_part(first, end).len();
        }
        let is_folder = end > start;
        let path = if is_folder { &first.path[..end] } else { &first.path };
        let (_, added, removed) = sums(group);
        let is_open = is_folder && !closed.contains(path);
        rows.push(TreeRow {
            path: path.to_owned(),
            name: shown_path(path[start..].trim_end_matches('/')),
            depth,
            added,
            removed,
            file: (!is_folder).then(|| first.clone()),
            is_open,
        });
        if is_open {
            add_level(rows, group, closed, end, depth + 1);
        }
    }
}

/// The folder, with its slash, or the file's name that begins at `start`.
fn next_part(file: &FileChange, start: usize) -> &str {
    file.path[start..].split_inclusive('/').next().unwrap_or_default()
}

impl Row for TreeRow {
    fn distance(&self, other: &Self) -> Option<impl Ord> {
        (self.path == other.path).then_some(())
    }

    fn fill(&self, slot: &adw::Bin, press: &Press) -> bool {
        let name = parts::line(&self.name, &[]);
        name.set_ellipsize(EllipsizeMode::Middle);
        let mark: gtk::Widget =
            self.file.as_deref().map_or_else(|| arrow(self.is_open).upcast(), status_mark);
        let content = parts::row(6, &[&mark, name.upcast_ref()]);
        if !self.is_open {
            content.append(&counts(self.added, self.removed));
        }
        content.set_margin_start(INDENT_PIXELS * self.depth.min(MOST_INDENTS));
        let button = gtk::Button::builder().child(&content).css_classes(["flat"]).build();
        parts::set_class(&name, "dim-label", self.file.as_ref().is_none_or(|file| file.viewed));
        parts::set_spoken(&button, &self.spoken());
        slot.set_child(Some(&pressing(button, press, "changes.choose-in-tree")));
        false
    }

    fn spoken(&self) -> String {
        match &self.file {
            Some(file) => spoken_file(file),
            None => format!("{} · {}", shown_path(&self.path), if self.is_open { "open" } else { "closed" }),
        }
    }
}

fn status_mark(file: &FileChange) -> gtk::Widget {
    let (letter, class) = match file.status {
        _ if file.viewed => ("✓", "dim-label"),
        FileStatus::Added => ("A", "success"),
        FileStatus::Deleted => ("D", "error"),
        FileStatus::Renamed => ("R", "accent"),
        FileStatus::Modified | FileStatus::Unknown => ("M", "accent"),
    };
    gtk::Label::builder().label(letter).css_classes(["status", class]).build().upcast()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_nest_share_rows_and_sum_their_files() {
        let paths = ["a/b/c/one", "a/b/d/e/two", "a/b/three", "é/four", "a"];
        let files =
            paths.map(|path| Rc::new(FileChange { path: path.into(), added: 1, ..Default::default() }));
        let shown = rows(&files, &HashSet::from(["a/b/c/".to_owned()]));
        assert_eq!(
            Vec::from_iter(shown.iter().map(|row| (row.depth, &*row.name, row.added))),
            [(0, "a/b", 3), (1, "c", 1), (1, "d/e", 1), (2, "two", 1), (1, "three", 1)]
                .into_iter()
                .chain([(0, "é", 1), (1, "four", 1), (0, "a", 1)])
                .collect::<Vec<_>>()
        );
    }
}
