//! The actions `changes.*`, which the pane's buttons, menus and keys name. Those for a row act on the cursor's.

use std::path::Path;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{FileStatus, Options};
use bullpen_model::diff::work::revert_options;
use gtk::{gio, glib};

use super::comment_box::Draft;
use super::patch::{BlockLine, Gap};
use super::rows::{Content, DiffRow};
use super::scope::Scope;
use super::work::Work;
use super::{ChangesPane, editor};
use crate::shortcuts::{IN_DIFF, ON_ROW};
use crate::subject::Subject;
use crate::widgets::parts::{self, add_action, weakly};

impl ChangesPane {
    pub(super) fn install_actions(self: &Rc<Self>) {
        self.install_for_view();
        self.install_for_rows();
        self.install_for_work();
        parts::insert_actions(&self.widget, "changes", &self.actions);
        parts::insert_actions(&self.outside_banners.widget, "changes", &self.actions);
        let named = IN_DIFF.iter().chain(ON_ROW).map(|(action, keys, _)| (*action, *keys));
        let others = [("changes.row-menu", "Menu"), ("changes.activate", "KP_Enter|space")];
        self.viewer.list.widget.add_controller(keys(named.chain(others)));
        self.viewer.tree.widget.add_controller(keys([("changes.choose-in-tree", "Return|KP_Enter|space")]));
    }

    fn install_for_view(self: &Rc<Self>) {
        let group = &self.actions;
        add_action(group, "next-file", self, |pane| pane.viewer.step(true, true));
        add_action(group, "previous-file", self, |pane| pane.viewer.step(false, true));
        add_action(group, "next-hunk", self, |pane| pane.viewer.step(true, false));
        add_action(group, "previous-hunk", self, |pane| pane.viewer.step(false, false));
        add_action(group, "choose-in-tree", self, |pane| pane.viewer.choose_in_tree());
        add_action(group, "watch", self, |pane| {
            if let Some(review) = pane.review() {
                parts::open(&pane.widget, &Subject::Terminal(review.terminal).into());
            }
        });
        let toggle = |name: &str, flip: fn(&Self)| {
            let action = gio::SimpleAction::new_stateful(name, None, &false.to_variant());
            let flip = weakly(self, move |pane| {
                flip(pane);
                pane.arrange();
            });
            action.connect_activate(move |action, _| flip(action));
            group.add_action(&action);
        };
        toggle("side-by-side", |pane| {
            pane.settings.set_diffs_side_by_side(!pane.settings.diffs_side_by_side())
        });
        toggle("tree", |pane| pane.settings.set_shows_file_tree(!pane.settings.shows_file_tree()));
        let usual = Scope::default().name().to_variant();
        let scope = gio::SimpleAction::new_stateful("scope", Some(glib::VariantTy::STRING), &usual);
        scope.connect_state_notify(weakly(self, Self::start_afresh));
        group.add_action(&scope);
    }

    fn install_for_rows(self: &Rc<Self>) {
        let add = |name: &str, act: fn(&Rc<Self>, DiffRow)| {
            add_action(&self.actions, name, self, move |pane| {
                if let Some(row) = pane.viewer.list.current() {
                    act(pane, row);
                }
            });
        };
        add("activate", Self::activate);
        add("comment", |pane, row| pane.comment(&row, row.line()));
        add("comment-on-old", |pane, row| pane.comment(&row, row.old_line()));
        add("viewed", Self::toggle_viewed);
        add("remove", Self::remove);
        add("revert-file", |pane, row| pane.revert(&row, None));
        add("edit", Self::edit);
        add("copy", |pane, row| {
            pane.widget.clipboard().set_text(row.line().map_or(&row.file.path, |line| &line.get().text));
            parts::toast(&pane.widget, "Copied");
        });
        add("row-menu", |pane, row| pane.viewer.list.pop_up(&pane.row_menu(&row)));
        add_action(&self.actions, "save-comment", self, Self::save_comment);
        add_action(&self.actions, "cancel-comment", self, |pane| {
            pane.comment_box.close();
            pane.focus();
        });
    }

    fn install_for_work(self: &Rc<Self>) {
        macro_rules! add {
            ($($name:literal => $method:ident,)*) => {$(
                add_action(&self.actions, $name, self, |pane| pane.with_work(async |work| work.$method().await));
            )*};
        }
        add! {
            "mark-reviewed" => mark_reviewed,
            "tell" => tell_of_conflicts,
            "merge" => merge,
            "pull-request" => open_pull_request,
            "visit-pull-request" => visit_pull_request,
            "hand-back" => hand_back,
            "discard" => discard,
            "clean-up" => clean_up,
        }
        add_action(&self.actions, "send", self, |pane| {
            if !pane.comment_box.insists() {
                pane.with_work(async |work| work.send_comments().await);
            }
        });
        add_action(&self.actions, "take-back", self, |pane| {
            let turn = if let Scope::Turn(_) = pane.scope() { pane.scope() } else { Scope::LastTurn };
            pane.with_work(async move |work| work.revert(turn.added_to(Options::default())).await);
        });
    }

    fn with_work(&self, act: impl AsyncFnOnce(&Work) -> Result<()> + 'static) {
        let window = self.widget.root().and_downcast();
        let (Some(window), Some(review)) = (window, self.review()) else { return };
        let work = Work { window, link: self.link.get(), review, seen: self.viewer.diff().head.to.clone() };
        parts::attempt(&self.widget, async move { act(&work).await });
    }

    fn activate(self: &Rc<Self>, row: DiffRow) {
        match &row.content {
            Content::Heading { is_open, .. } => self.set_open(&row, !is_open),
            Content::Folded(_) => self.set_open(&row, true),
            Content::Gap(gap) => self.reveal(&row, *gap),
            Content::Line(_) | Content::Pair(_) => self.comment(&row, row.line()),
            Content::Comment { comment, .. } => self.comment_box.begin(Draft::replacing(comment)),
            Content::Remark(_) => {}
        }
    }

    fn set_open(self: &Rc<Self>, row: &DiffRow, is_open: bool) {
        self.viewer.change(|diff| diff.set_open(&row.file, is_open));
        self.viewer.show();
        if is_open {
            self.patch_loader.start(self, async |pane| pane.load_patches().await);
        }
    }

    fn reveal(self: &Rc<Self>, row: &DiffRow, gap: Gap) {
        let (viewer, link, who, file) = (self.viewer.clone(), self.link.get(), self.who(), row.file.clone());
        parts::attempt(&self.widget, async move {
            let text = link.client()?.read_reviewed_file(&who, &file.new_id).await?;
            viewer.change(|diff| diff.reveal(&file, gap, &text));
            viewer.show();
            Ok(())
        });
    }

    fn comment(&self, row: &DiffRow, line: Option<&BlockLine>) {
        let Some(line) = line.filter(|_| self.can_review(row)) else { return };
        self.comment_box.begin(Draft::on(&row.file, line));
    }

    /// A comment that the daemon refuses comes back into the field.
    fn save_comment(self: &Rc<Self>) {
        let (draft, pane, who) = (self.comment_box.close(), self.clone(), self.who());
        self.focus();
        let Some(draft) = draft else { return };
        parts::attempt(&self.widget, async move {
            let saved = async { draft.save(&pane.link.client()?, &who).await }.await;
            if saved.is_err() && pane.who() == who {
                pane.comment_box.restore(draft);
            }
            saved
        });
    }

    /// A file that is marked folds at once, and the cursor goes on to the next.
    fn toggle_viewed(self: &Rc<Self>, row: DiffRow) {
        if !self.can_review(&row) {
            return;
        }
        let (link, who, file) = (self.link.get(), self.who(), row.file.clone());
        if !file.viewed {
            self.set_open(&row, false);
            self.viewer.step(true, true);
        }
        parts::attempt(&self.widget, async move {
            let id = if file.viewed { "" } else { &file.new_id };
            Ok(link.client()?.set_viewed(&who, &file.path, id).await?)
        });
    }

    /// Removes a comment, reverts the hunk of a line, or reverts the file of a heading.
    fn remove(self: &Rc<Self>, row: DiffRow) {
        if let Content::Comment { comment, .. } = row.content {
            let (link, who) = (self.link.get(), self.who());
            parts::attempt(&self.widget, async move {
                Ok(link.client()?.remove_comment(&who, &comment.id).await?)
            });
        } else if let Some(line) = row.hunk_line() {
            self.revert(&row, Some(line));
        } else if row.is_heading() {
            self.revert(&row, None);
        }
    }

    fn revert(&self, row: &DiffRow, hunk_line: Option<u32>) {
        if !self.can_review(row) {
            return;
        }
        let options = revert_options(self.scope(), &row.file, hunk_line);
        self.with_work(async move |work| work.revert(options).await);
    }

    fn edit(self: &Rc<Self>, row: DiffRow) {
        if self.can_edit(&row) {
            let file = Path::new(&self.viewer.diff().head.folder).join(&row.file.path);
            let (command, line) =
                (self.settings.editor(), row.line().map_or(row.at.1, |line| line.get().new));
            parts::attempt(&self.widget, async move { editor::open(command, &file, line.max(1)) });
        }
    }

    pub(super) fn can_review(&self, row: &DiffRow) -> bool {
        self.viewer.diff().is_reviewable() && row.file.status != FileStatus::Unknown
    }

    /// No program here can open a file of another host.
    pub(super) fn can_edit(&self, row: &DiffRow) -> bool {
        self.link.get().host().is_empty() && row.file.status != FileStatus::Deleted
    }
}

/// Each is an action's name and its keys. Those with no action are handled elsewhere.
fn keys<'a>(all: impl IntoIterator<Item = (&'a str, &'a str)>) -> gtk::ShortcutController {
    let controller = gtk::ShortcutController::new();
    for (action, keys) in all.into_iter().filter(|(action, _)| action.starts_with("changes.")) {
        let trigger = gtk::ShortcutTrigger::parse_string(keys);
        controller.add_shortcut(gtk::Shortcut::new(trigger, Some(gtk::NamedAction::new(action))));
    }
    controller
}
