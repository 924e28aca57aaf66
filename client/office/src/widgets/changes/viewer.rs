//! The file tree and the diff, which follow each other.

use std::cell::{Cell, Ref, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use adw::prelude::*;
use gtk::glib;

use super::diff::Diff;
use super::row_list::RowList;
use super::rows::{self, DiffRow};
use super::tree::{self, TreeRow};
use crate::highlight;
use crate::widgets::parts::{self, weakly};

const TREE_WIDTH: i32 = 230;
/// Above the diff, the tree scrolls once it is this high.
const TREE_HEIGHT: i32 = 150;
/// A hunk is scrolled to with this many rows above its first change.
const HUNK_LEAD: usize = 4;

pub struct Viewer {
    pub widget: gtk::Box,
    pub list: Rc<RowList<DiffRow>>,
    pub tree: Rc<RowList<TreeRow>>,
    diff: RefCell<Diff>,
    closed_folders: RefCell<HashSet<String>>,
    is_side_by_side: Cell<bool>,
}

impl Viewer {
    pub fn new() -> Rc<Self> {
        let (list, tree) = (RowList::new("Diff", "diff-rows"), RowList::new("Changed Files", "file-tree"));
        list.widget.set_hexpand(true);
        list.widget.set_vexpand(true);
        tree.widget.set_hexpand(false);
        tree.scroller.set_max_content_height(TREE_HEIGHT);
        tree.scroller.set_propagate_natural_height(true);
        let widget = parts::column(0, &[tree.widget.upcast_ref(), list.widget.upcast_ref()]);
        let (diff, closed_folders, is_side_by_side) = Default::default();
        let viewer = Rc::new(Self { widget, list, tree, diff, closed_folders, is_side_by_side });
        viewer.tree.connect_cursor(weakly(&viewer, |viewer| {
            if viewer.tree.widget.is_focus() {
                viewer.mind_soon(Self::follow_tree);
            }
        }));
        viewer.list.connect_cursor(weakly(&viewer, |viewer| viewer.mind_soon(Self::follow_diff)));
        let adjustment = viewer.list.scroller.vadjustment();
        adjustment.connect_value_changed(weakly(&viewer, |viewer| viewer.mind_soon(Self::follow_diff)));
        let repaint = weakly(&viewer, |viewer| viewer.list.repaint());
        highlight::on_style_change(&viewer.widget, repaint);
        viewer
    }

    /// It waits for the next layout, since no widget may be changed during one.
    fn mind_soon(self: &Rc<Self>, mind: fn(&Self)) {
        let mind = weakly(self, move |viewer| mind(viewer));
        glib::idle_add_local_once(move || mind(&()));
    }

    pub fn diff(&self) -> Ref<'_, Diff> {
        self.diff.borrow()
    }

    /// The rows stay as they are until [`Viewer::show`].
    pub fn change(&self, change: impl FnOnce(&mut Diff)) {
        change(&mut self.diff.borrow_mut());
    }

    pub fn show(&self) {
        let rows = rows::of(&self.diff(), self.is_side_by_side.get());
        self.list.show(rows);
        self.show_tree();
    }

    fn show_tree(&self) {
        let rows = tree::rows(&self.diff().files, &self.closed_folders.borrow());
        self.tree.show(rows);
    }

    pub fn clear(&self) {
        self.diff.take();
        self.closed_folders.take();
        self.show();
    }

    /// In a wide pane the tree stands beside the diff, and otherwise above it.
    pub fn arrange(&self, is_wide: bool, shows_tree: bool, is_side_by_side: bool) {
        parts::set_stacked(&self.widget, !is_wide);
        self.tree.widget.set_width_request(if is_wide { TREE_WIDTH } else { -1 });
        self.tree.widget.set_visible(shows_tree);
        if self.is_side_by_side.replace(is_side_by_side) != is_side_by_side {
            self.show();
        }
    }

    /// Goes to the next file or hunk, or to the previous one.
    pub fn step(&self, is_forward: bool, to_file: bool) {
        let found = {
            let rows = self.list.rows();
            let is_stop = |row: &DiffRow| if to_file { row.is_heading() } else { row.is_first_change() };
            let top = self.list.in_sight().first().copied().unwrap_or(0);
            if is_forward {
                (self.list.cursor().map_or(top, |cursor| cursor + 1)..rows.len())
                    .find(|at| is_stop(&rows[*at]))
            } else {
                rows[..self.list.cursor().unwrap_or(top)].iter().rposition(is_stop)
            }
        };
        if let Some(position) = found {
            self.list.jump_to(position, if to_file { 0 } else { HUNK_LEAD });
        }
    }

    /// Opens or closes the folder at the tree's cursor, or else moves the keyboard to that file's diff.
    pub fn choose_in_tree(&self) {
        let Some(row) = self.tree.current() else { return };
        if row.file.is_some() {
            self.go_to_file(&row.path);
            self.list.widget.grab_focus();
            return;
        }
        if !self.closed_folders.borrow_mut().remove(&row.path) {
            self.closed_folders.borrow_mut().insert(row.path);
        }
        self.show_tree();
    }

    fn go_to_file(&self, path: &str) {
        let heading = self.list.rows().iter().position(|row| row.file.path == path);
        if let Some(heading) = heading {
            self.list.jump_to(heading, 0);
        }
    }

    fn follow_tree(&self) {
        if let Some(row) = self.tree.current().filter(|_| self.tree.widget.is_focus()) {
            self.go_to_file(&row.path);
        }
    }

    /// The tree marks the file that has the cursor if that is in sight, and otherwise the file at the top.
    fn follow_diff(&self) {
        let seen = self.list.in_sight();
        let Some(at) = self.list.cursor().filter(|cursor| seen.contains(cursor)).or(seen.first().copied())
        else {
            return;
        };
        let file = self.list.rows()[at].file.clone();
        let position = self.tree.rows().iter().position(|row| row.path == file.path);
        if let Some(position) = position
            && self.tree.cursor() != Some(position)
            && !self.tree.widget.is_focus()
        {
            self.tree.go_to(position);
        }
    }
}
