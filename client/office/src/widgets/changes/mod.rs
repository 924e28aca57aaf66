//! The Changes pane: what somebody has changed, to read, to comment on, and to land.
//!
//! It knows the folder only through the daemon, so it works the same for another host.

mod actions;
mod banners;
mod colours;
mod comment_box;
mod controls;
mod editor;
mod line_row;
mod row_list;
mod row_widgets;
mod scope;
mod tree;
mod viewer;
mod work;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{FileChange, Review, ReviewTurn};
use bullpen_model::diff::{self, patch, rows};
use gtk::{gio, glib};

use self::banners::Banners;
use self::comment_box::CommentBox;
use self::scope::{Scope, Whose};
use self::viewer::Viewer;
use super::errands::LiveMenu;
use super::parts::{self, Emptiness, Placeholder, ui, weakly};
use super::responsive::Responsive;
use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::settings::Settings;
use crate::subject::Topic;
use crate::team::HostPeople;
use crate::words;

const LEAST_WIDTH: i32 = 320;
/// The first patches fill the screen at once, and the rest follow in fewer, larger calls.
const FIRST_BATCH_LINES: u32 = 1000;
const BATCH_LINES: u32 = 15_000;
/// The least time between two diffs of a folder that keeps changing.
const BREATH: Duration = Duration::from_millis(100);

ui! {
    struct Parts("changes.ui") {
        root: gtk::Box,
        scope: gtk::MenuButton,
        totals: gtk::Label,
        side_by_side: gtk::ToggleButton,
        widen: gtk::Button,
        menu: gtk::MenuButton,
        body: gtk::Box,
        foot: gtk::Box,
        send: gtk::Button,
        mark_reviewed: gtk::Button,
        merge: gtk::Button,
    }
}

pub struct ChangesPane {
    pub widget: Responsive,
    /// The same banners, for the conversation to show while the pane is out of sight.
    pub outside_banners: Banners,
    parts: Parts,
    actions: gio::SimpleActionGroup,
    link: ChosenLink,
    settings: Rc<Settings>,
    menu: LiveMenu,
    scope_menu: gio::Menu,
    banners: Banners,
    viewer: Rc<Viewer>,
    placeholder: Placeholder,
    comment_box: Rc<CommentBox>,
    whose: RefCell<Whose>,
    team: RefCell<Rc<HostPeople>>,
    /// The review that the snapshot has for the topic. It is known before any diff is.
    listed_review: RefCell<Option<Review>>,
    turns: RefCell<Vec<ReviewTurn>>,
    /// It waits for changes for as long as the pane is shown.
    follower: Loader,
    patch_loader: Loader,
}

impl ChangesPane {
    pub fn new(link: ChosenLink, settings: Rc<Settings>) -> Rc<Self> {
        let (parts, viewer) = (Parts::load(), Viewer::new());
        let (whose, team, listed_review, turns, follower, patch_loader) = Default::default();
        let pane = Rc::new(Self {
            widget: Responsive::new(&parts.root),
            actions: gio::SimpleActionGroup::new(),
            menu: LiveMenu::of(&parts.menu),
            scope_menu: gio::Menu::new(),
            banners: Banners::new(),
            outside_banners: Banners::new(),
            placeholder: Placeholder::instead_of(&viewer.widget),
            comment_box: CommentBox::new(),
            parts,
            link,
            settings,
            viewer,
            whose,
            team,
            listed_review,
            turns,
            follower,
            patch_loader,
        });
        let Self { parts, banners, placeholder, viewer, comment_box, .. } = &*pane;
        for part in [&banners.widget, &placeholder.widget, &viewer.widget, comment_box.widget()] {
            parts.body.append(part);
        }
        parts.scope.set_menu_model(Some(&pane.scope_menu));
        scope::offer_scopes(&pane.scope_menu, &[]);
        pane.widget.set_width_request(LEAST_WIDTH);
        pane.install_actions();
        pane.widget.connect_width(weakly(&pane, |pane| pane.arrange()));
        pane.widget.connect_map(weakly(&pane, Self::restart));
        pane.widget.connect_unmap(weakly(&pane, Self::restart));
        pane
    }

    pub fn show(self: &Rc<Self>, topic: &Topic) {
        let whose = Whose::of(topic, self.link.get().host());
        let before = self.whose.replace(whose.clone());
        if before == whose {
            return self.refresh();
        }
        self.comment_box.switch(before, &whose);
        self.listed_review.take();
        self.show_turns(Vec::new());
        self.actions.change_action_state("scope", &Scope::default().name().to_variant());
        self.start_afresh();
    }

    pub fn show_team(&self, topic: &Topic, team: &Rc<HostPeople>) {
        let before = self.review();
        self.team.replace(team.clone());
        self.listed_review.replace(topic.review(&team.snapshot).cloned());
        if before != self.review() {
            self.show_controls();
        }
    }

    /// It tries again if the daemon has refused.
    pub fn refresh(&self) {
        self.follower.refresh();
    }

    /// For the button that gives the pane its conversation's whole width, and takes that back.
    pub fn set_widening(&self, is_offered: bool, is_widened: bool) {
        self.parts.widen.set_visible(is_offered);
        self.parts.widen.set_icon_name(if is_widened {
            "view-restore-symbolic"
        } else {
            "view-fullscreen-symbolic"
        });
    }

    /// The diff takes the keyboard. Until there is one, the choice of its scope has it.
    pub fn focus(&self) {
        if self.viewer.widget.get_visible() {
            self.viewer.list.widget.grab_focus();
        } else {
            self.parts.scope.grab_focus();
        }
    }

    fn who(&self) -> String {
        self.whose.borrow().who.clone()
    }

    fn scope(&self) -> Scope {
        let state = self.actions.action_state("scope");
        Scope::named(state.as_ref().and_then(glib::Variant::str).unwrap_or_default())
    }

    /// The daemon lists no review for a plain terminal or an ended session, so there the diff tells what is known.
    fn review(&self) -> Option<Review> {
        let diff = self.viewer.diff();
        if !diff.is_reviewable() {
            return self.listed_review.borrow().clone();
        }
        let id = &diff.head.review;
        let listed = self.team.borrow().snapshot.reviews.iter().find(|review| review.id == *id).cloned();
        let new_files = diff.files.len() as u32;
        listed.or_else(|| Some(Review { id: id.clone(), new_files, ..Review::default() }))
    }

    fn start_afresh(self: &Rc<Self>) {
        self.viewer.clear();
        self.stand_in(Placeholder::loading);
        self.show_controls();
        self.restart();
    }

    /// Shows or hides the placeholder. The keyboard goes between the diff and the choice of its scope meanwhile.
    fn stand_in(&self, show: impl FnOnce(&Placeholder)) {
        let was_shown = self.viewer.widget.get_visible();
        let had_focus = if was_shown {
            parts::has_focus_within(&self.viewer.widget)
        } else {
            parts::has_focus_within(&self.parts.scope)
                && !self.parts.scope.popover().is_some_and(|menu| menu.is_visible())
        };
        show(&self.placeholder);
        if had_focus && was_shown != self.viewer.widget.get_visible() {
            self.focus();
        }
    }

    fn restart(self: &Rc<Self>) {
        self.outside_banners.widget.set_visible(!self.widget.is_mapped());
        self.patch_loader.stop();
        self.follower.stop();
        if self.widget.is_mapped() && !self.who().is_empty() {
            self.follower.start(self, async |pane| {
                if let Err(error) = pane.follow().await {
                    pane.stand_in(|placeholder| placeholder.failed(&error));
                }
            });
        }
    }

    async fn follow(&self) -> Result<()> {
        let (daemon, whose, mut known) = (self.link.get().waiting(), self.whose.borrow().clone(), None);
        loop {
            let options = self.scope().added_to(whose.options()).with_some("known", known);
            let (head, files, comments) =
                daemon.call(async |client| client.changes(&whose.who, options.clone()).await).await?;
            if known.replace(head.digest) == Some(head.digest) {
                return Ok(());
            }
            self.viewer.change(|diff| diff.update(head, files, comments));
            self.load_patches().await;
            if self.viewer.diff().is_reviewable() {
                self.show_turns(daemon.call(async |client| client.review_turns(&whose.who).await).await?);
            }
            glib::timeout_future(BREATH).await;
        }
    }

    /// The rows change only once the first patches are there, so that a file that is being read does not blink.
    async fn load_patches(&self) {
        let mut batch = self.viewer.diff().lacking(FIRST_BATCH_LINES);
        loop {
            let loaded = if batch.is_empty() { Ok(String::new()) } else { self.patch_of(&batch).await };
            self.viewer.change(|diff| match &loaded {
                Ok(patch) => diff.add_patches(&batch, patch),
                Err(error) => diff.failure = words::error(error),
            });
            self.show_diff();
            batch = self.viewer.diff().lacking(BATCH_LINES);
            if batch.is_empty() || loaded.is_err() {
                return;
            }
        }
    }

    async fn patch_of(&self, files: &[Rc<FileChange>]) -> Result<String> {
        let whose = self.whose.borrow().clone();
        let options = self.viewer.diff().patch_options(files, whose.options());
        let patch = self.link.client()?.patch(&whose.who, options).await?;
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    fn show_diff(&self) {
        self.viewer.show();
        self.show_controls();
        if self.viewer.list.rows().is_empty() {
            self.stand_in(|placeholder| placeholder.empty(self.emptiness()));
        } else {
            self.stand_in(Placeholder::hide);
        }
    }

    fn emptiness(&self) -> Emptiness<'static> {
        let has_work = self.review().is_some_and(|review| review.files > 0);
        let (title, advice) = self.scope().emptiness(has_work);
        let is_reviewed = has_work && self.scope() == Scope::SinceReview;
        (if is_reviewed { "object-select-symbolic" } else { "text-x-generic-symbolic" }, title, advice)
    }

    fn show_turns(&self, turns: Vec<ReviewTurn>) {
        if *self.turns.borrow() != turns {
            scope::offer_scopes(&self.scope_menu, &turns);
            self.turns.replace(turns);
            self.show_controls();
        }
    }
}
