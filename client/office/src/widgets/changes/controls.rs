//! Which of the pane's buttons and menu items apply, given its width and the work that it shows.

use adw::prelude::*;
use bullpen_dbus::{Stage, sums, totals};
use gtk::gio;

use super::ChangesPane;
use super::rows::{Content, DiffRow};
use super::scope::Scope;
use crate::widgets::errands::{self, offered};
use crate::widgets::parts;
use crate::words;

/// From this width on, the tree stands beside the diff, and the diff can be side by side.
const WIDE: i32 = 700;

impl ChangesPane {
    pub(super) fn arrange(&self) {
        let is_wide = self.widget.last_width() >= WIDE;
        let (shows_tree, is_side_by_side) =
            (self.settings.shows_file_tree(), self.settings.diffs_side_by_side());
        self.viewer.arrange(is_wide, shows_tree, is_side_by_side && is_wide);
        self.banners.set_wide(is_wide);
        parts::set_class(&self.widget, "wide", is_wide);
        self.parts.side_by_side.set_visible(is_wide);
        self.set_enabled("side-by-side", is_wide);
        self.actions.change_action_state("side-by-side", &is_side_by_side.to_variant());
        self.actions.change_action_state("tree", &shows_tree.to_variant());
    }

    fn set_enabled(&self, action: &str, is_enabled: bool) {
        if let Some(action) = self.actions.lookup_action(action).and_downcast::<gio::SimpleAction>() {
            action.set_enabled(is_enabled);
        }
    }

    pub(super) fn show_controls(&self) {
        let (diff, review, parts) = (self.viewer.diff(), self.review(), &self.parts);
        self.banners.show(review.as_ref(), &diff.head.notes);
        self.outside_banners.show(review.as_ref(), &[]);
        let (files, added, removed) = sums(&diff.files);
        parts.totals.set_text(&if files == 0 { String::new() } else { totals(files, added, removed) });
        if parts.scope.label().as_deref() != Some(&self.scope().title()) {
            parts.scope.set_label(&self.scope().title());
            parts::let_shrink(&parts.scope);
        }

        let comments = diff.comments.len();
        parts.send.set_label(&format!("Send {}", words::counted(comments as u64, "Comment")));
        parts.send.set_visible(comments > 0);
        parts.mark_reviewed.set_visible(comments == 0);
        let is_reviewable = review.is_some() && diff.is_reviewable();
        let review = review.unwrap_or_default();
        let is_at_rest = is_reviewable && review.stage == Stage::Unknown;
        let can_land = is_at_rest && review.is_worktree && !review.is_merged;
        parts.foot.set_visible(is_reviewable);
        parts.merge.set_visible(review.is_worktree);
        parts.merge.set_tooltip_text(Some(&format!("Merge into {}", review.base)));
        parts::set_class(&parts.merge, "suggested-action", comments == 0 && review.new_files == 0);
        for (action, is_enabled) in [
            ("send", comments > 0),
            ("mark-reviewed", review.new_files > 0),
            ("take-back", is_at_rest),
            ("merge", can_land),
            ("pull-request", can_land),
            ("discard", is_reviewable && (review.is_worktree || review.files > 0)),
        ] {
            self.set_enabled(action, is_enabled);
        }
        let has_turns = is_reviewable && !self.turns.borrow().is_empty();
        let is_turn = matches!(self.scope(), Scope::Turn(_) | Scope::LastTurn);
        let take_back =
            if is_turn { "Go _Back to Before This Turn" } else { "Go _Back to Before the Last Turn" };
        let pull_request =
            if review.pull_request == 0 { "Open _Pull Request" } else { "Update _Pull Request" };
        self.menu.show(vec![
            vec![("File _Tree", "changes.tree")],
            offered(&[
                (is_reviewable, "Mark _Reviewed", "changes.mark-reviewed"),
                (review.is_worktree, pull_request, "changes.pull-request"),
            ]),
            offered(&[
                (has_turns, take_back, "changes.take-back"),
                (is_reviewable, "_Discard…", "changes.discard"),
            ]),
        ]);
    }

    pub(super) fn row_menu(&self, row: &DiffRow) -> gio::Menu {
        let (can_review, is_line) = (self.can_review(row), row.line().is_some());
        let is_comment = matches!(row.content, Content::Comment { .. });
        let viewed = if row.file.viewed { "Mark as Not _Viewed" } else { "Mark as _Viewed" };
        errands::menu(&[
            offered(&[
                (can_review && is_line, "_Comment…", "changes.comment"),
                (
                    can_review && row.line() != row.old_line(),
                    "Comment on the _Old Line…",
                    "changes.comment-on-old",
                ),
                (is_comment, "Edit _Comment…", "changes.activate"),
                (is_comment, "_Remove Comment", "changes.remove"),
                (can_review, viewed, "changes.viewed"),
            ]),
            offered(&[
                (self.can_edit(row), "Open in _Editor", "changes.edit"),
                (true, if is_line { "Cop_y Line" } else { "Cop_y Path" }, "changes.copy"),
            ]),
            offered(&[
                (can_review && row.hunk_line().is_some(), "Revert _Hunk", "changes.remove"),
                (can_review, "Revert _File", "changes.revert-file"),
            ]),
        ])
    }
}
