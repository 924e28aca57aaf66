//! Chat or Terminal: which a conversation shows, and where the tabs then go.

use std::cell::Cell;

use adw::prelude::*;
use bullpen_dbus::ChatRoute;

use super::{Conversation, Parts};
use crate::subject::Topic;
use crate::widgets::parts;

/// Of the tabs, beside a terminal in full screen.
const SIDE_WIDTH: i32 = 380;

#[derive(Default)]
pub struct Layout {
    /// `None` until the user chooses, or the subject's first topic does.
    wants_terminal: Cell<Option<bool>>,
    /// The terminal comes back when the work stops.
    is_collapsed: Cell<bool>,
    is_expanded: Cell<bool>,
}

impl Conversation {
    pub fn shows_terminal(&self) -> bool {
        self.layout.wants_terminal.get() == Some(true) && !self.layout.is_collapsed.get()
    }

    pub fn set_shows_terminal(&self, shows: bool) {
        let topic = self.topic().clone();
        if topic.chat.is_some() && (shows, false) != (self.shows_terminal(), self.layout.is_collapsed.get()) {
            self.layout.is_collapsed.set(false);
            self.layout.wants_terminal.set(Some(shows));
            self.lay_out(true);
            self.focus();
        }
    }

    pub fn collapse_terminal(&self) {
        self.layout.is_collapsed.set(true);
        self.lay_out(true);
    }

    pub fn set_expanded(&self, is_expanded: bool) {
        self.layout.is_expanded.set(is_expanded);
        self.pane.set_expanded(is_expanded);
        self.lay_out(true);
    }

    /// The sidebar makes room, and the window leaves full screen.
    pub fn connect_shows_terminal(&self, changed: impl Fn(bool) + 'static) {
        self.heading.terminal_toggle().connect_active_notify(move |toggle| changed(toggle.is_active()));
    }

    pub(super) fn forget_layout(&self) {
        self.layout.wants_terminal.set(None);
        self.layout.is_collapsed.set(false);
    }

    pub(super) fn follow_topic(&self, before: &Topic, topic: &Topic) {
        let (layout, showed) = (&self.layout, self.shows_terminal());
        if *topic == Topic::default() {
            return;
        }
        let is_first = layout.wants_terminal.get().is_none();
        if is_first || (topic.chat.is_none() && topic.terminal.is_some()) {
            let could_open = topic.chat.is_some() && topic.route() != ChatRoute::Terminal;
            layout
                .wants_terminal
                .set(Some(topic.terminal.is_some() || (could_open && self.settings.prefers_terminal())));
        }
        if (before.is_at_work() && !topic.is_at_work()) || !topic.is_in_terminal() {
            layout.is_collapsed.set(false);
        }
        self.lay_out(is_first || showed != self.shows_terminal());
    }

    fn lay_out(&self, goes_to_first_tab: bool) {
        let Parts { tabs, split, side, paused, composer_slot, .. } = &self.parts;
        let (topic, shows_terminal) = (self.topic().clone(), self.shows_terminal());
        let is_beside = shows_terminal && self.layout.is_expanded.get();
        let has_thread = topic.chat.is_some() || topic.run.is_some();
        let offered = [
            ("Terminal", shows_terminal && !is_beside),
            ("Messages", has_thread && (!shows_terminal || is_beside)),
            ("Project", !topic.folder().is_empty()),
            ("Metrics", topic.specialist.is_none()),
            ("Tools", has_thread),
        ];
        // Those that come first, so that the stack does not wander through pages that are about to go.
        for wanted in [true, false] {
            let pages = offered.iter().filter(|(_, is_offered)| *is_offered == wanted);
            pages
                .filter_map(|(name, _)| tabs.child_by_name(name))
                .for_each(|page| tabs.page(&page).set_visible(wanted));
        }
        if goes_to_first_tab {
            self.show_tab(match () {
                () if topic.specialist.is_some() => "History",
                () if is_beside => "Files",
                () if shows_terminal => "Terminal",
                () => "Messages",
            });
        }
        split.set_orientation(if is_beside {
            gtk::Orientation::Horizontal
        } else {
            gtk::Orientation::Vertical
        });
        split.reorder_child_after(side, is_beside.then(|| self.pane.widget()));
        side.set_width_request(if is_beside { SIDE_WIDTH } else { -1 });
        side.set_hexpand(!is_beside);
        parts::set_class(side, "beside", is_beside);
        composer_slot.set_visible(!shows_terminal && !topic.is_in_terminal());
        paused.set_visible(!shows_terminal && topic.is_in_terminal());
        self.heading.set_shows_terminal(shows_terminal);
        self.place_terminal();
    }

    /// The tab of that name is empty. The terminal is beside the stack, so that it can stay in sight.
    pub(super) fn place_terminal(&self) {
        let Parts { tabs, side, .. } = &self.parts;
        let is_in_front = tabs.visible_child_name().is_some_and(|name| name == "Terminal");
        tabs.set_visible(!is_in_front);
        side.set_vexpand(!is_in_front);
        self.pane
            .widget()
            .set_visible(is_in_front || (self.shows_terminal() && self.layout.is_expanded.get()));
        // The terminal has the same dialog.
        self.parts.asking.set_visible(!self.pane.widget().get_visible() || !self.topic().is_in_terminal());
    }
}
