//! What a conversation shows where: chat or its terminal, and the details beside that or in its place.

use std::cell::Cell;

use adw::prelude::*;
use bullpen_dbus::ChatRoute;

use super::Conversation;
use super::heading::Surroundings;
use crate::subject::Topic;
use crate::widgets::parts;

/// Below the first, the details take the place of the messages. Below the second, the heading has fewer buttons.
const ROOM_FOR_DETAILS: i32 = 880;
const ROOM_FOR_BUTTONS: i32 = 470;

/// Where a conversation stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Stand {
    /// In the place of the list.
    #[default]
    OverList,
    BesideList,
    /// Its terminal has the whole window.
    Large,
    FullScreen,
    OwnWindow,
}

#[derive(Default)]
pub struct Layout {
    stand: Cell<Stand>,
    /// `None` until the user chooses, or the subject's first topic does.
    wants_terminal: Cell<Option<bool>>,
    /// The terminal comes back when the work stops.
    is_collapsed: Cell<bool>,
    /// It holds wherever the remembered side pane does not.
    wants_details: Cell<bool>,
    /// The details take the place of the messages, though there may be room for both.
    is_reviewing: Cell<bool>,
}

impl Conversation {
    pub fn set_stand(&self, stand: Stand) {
        if self.layout.stand.replace(stand) != stand {
            self.layout.wants_details.set(false);
            if matches!(stand, Stand::Large | Stand::FullScreen) {
                self.layout.is_reviewing.set(false);
            }
            (stand == Stand::FullScreen).then(|| self.details.show_tab("Changes"));
            self.pane.set_expanded(stand == Stand::FullScreen);
        }
        self.lay_out();
    }

    pub fn shows_terminal(&self) -> bool {
        self.layout.wants_terminal.get() == Some(true) && !self.layout.is_collapsed.get()
    }

    /// The same, but until a new topic is known, whatever depends on this stays as it is.
    pub fn has_terminal_in_front(&self) -> bool {
        match self.layout.wants_terminal.get() {
            Some(_) => self.shows_terminal(),
            None => self.heading.terminal_toggle().is_active(),
        }
    }

    pub(super) fn set_shows_terminal(&self, shows: bool) {
        let is_news = (shows, false) != (self.shows_terminal(), self.layout.is_collapsed.get());
        if self.topic().chat.is_some() && is_news {
            self.layout.is_collapsed.set(false);
            self.layout.wants_terminal.set(Some(shows));
            self.uncover();
            self.lay_out();
            self.focus();
        }
    }

    pub(super) fn collapse_terminal(&self) {
        self.layout.is_collapsed.set(true);
        self.lay_out();
    }

    pub fn connect_shows_terminal(&self, changed: impl Fn(&gtk::ToggleButton) + 'static) {
        self.heading.terminal_toggle().connect_active_notify(changed);
    }

    fn has_room_for_details(&self) -> bool {
        self.widget.last_width() >= ROOM_FOR_DETAILS
    }

    fn has_side_pane(&self) -> bool {
        self.has_room_for_details()
            && matches!(self.layout.stand.get(), Stand::BesideList | Stand::FullScreen)
    }

    pub(super) fn shows_details(&self) -> bool {
        let is_wanted = if self.has_side_pane() {
            self.settings.shows_side_pane()
        } else {
            self.layout.wants_details.get()
        };
        is_wanted || self.is_reviewing()
    }

    pub(super) fn is_reviewing(&self) -> bool {
        self.layout.is_reviewing.get()
    }

    /// Gives the Changes the conversation's whole width and the keyboard, or gives both back.
    pub(super) fn set_reviewing(&self, is_reviewing: bool) {
        self.layout.is_reviewing.set(is_reviewing);
        self.lay_out();
        if is_reviewing {
            self.details.show_tab("Changes");
            self.details.changes.focus();
        } else {
            self.focus();
        }
    }

    pub(super) fn set_shows_details(&self, shows: bool) {
        self.layout.is_reviewing.set(false);
        if self.has_side_pane() {
            self.settings.set_shows_side_pane(shows)
        } else {
            self.layout.wants_details.set(shows)
        }
        let had_focus = parts::has_focus_within(&self.widget);
        self.lay_out();
        if had_focus
            && !self.widget.root().and_then(|root| root.focus()).is_some_and(|focus| focus.is_mapped())
        {
            self.focus();
        }
    }

    /// Puts the details away if they hide the messages. Returns whether they did.
    pub(super) fn uncover(&self) -> bool {
        let covers = self.shows_details() && !self.has_room_for_details();
        let was_reviewing = self.is_reviewing();
        if covers {
            self.set_shows_details(false);
        } else if was_reviewing {
            self.set_reviewing(false);
        }
        covers || was_reviewing
    }

    pub(super) fn forget_layout(&self) {
        self.layout.wants_terminal.set(None);
        self.layout.is_reviewing.set(false);
        self.layout.is_collapsed.set(false);
        self.layout.wants_details.set(self.layout.wants_details.get() && self.has_room_for_details());
    }

    pub(super) fn follow_topic(&self, before: &Topic, topic: &Topic) {
        let layout = &self.layout;
        if *topic == Topic::default() {
            return;
        }
        if layout.wants_terminal.get().is_none() || (topic.chat.is_none() && topic.terminal.is_some()) {
            let could_open = topic.chat.is_some() && topic.route() != ChatRoute::Terminal;
            layout
                .wants_terminal
                .set(Some(topic.terminal.is_some() || (could_open && self.settings.prefers_terminal())));
        }
        if (before.is_at_work() && !topic.is_at_work()) || !topic.is_in_terminal() {
            layout.is_collapsed.set(false);
        }
    }

    pub(super) fn surroundings(&self) -> Surroundings {
        let stand = self.layout.stand.get();
        Surroundings {
            has_way_back: self.trail.borrow().len() > 1
                || !matches!(stand, Stand::BesideList | Stand::OwnWindow),
            can_close: stand == Stand::BesideList,
            has_own_window: stand == Stand::OwnWindow,
            is_narrow: self.widget.is_narrower_than(ROOM_FOR_BUTTONS),
            shows_terminal: self.has_terminal_in_front(),
        }
    }

    pub(super) fn lay_out(&self) {
        let (topic, shows_terminal) = (self.topic().clone(), self.shows_terminal());
        let is_specialist = topic.specialist.is_some();
        let covers =
            is_specialist || self.is_reviewing() || (self.shows_details() && !self.has_room_for_details());
        parts::move_into(if covers { &self.cover } else { &self.side }, &self.details.widget);
        self.cover.set_visible(covers);
        self.side.set_visible(self.shows_details() && !covers);
        self.details_action.set_state(&self.shows_details().to_variant());
        self.details.changes.set_widening(self.has_room_for_details(), self.is_reviewing());
        self.pane.widget().set_visible(shows_terminal && !covers);
        self.talk.transcript.widget.set_visible(!shows_terminal && !covers);
        // Whatever comes and goes round a terminal resizes it, and it shows its own prompts.
        let is_live_terminal = self.pane.widget().get_visible() && topic.is_in_terminal();
        self.talk.asking.set_visible(!is_live_terminal);
        self.notices.trouble.set_visible(!shows_terminal);
        self.talk.composer.set_is_away(shows_terminal || topic.is_in_terminal());
        self.paused.set_visible(!shows_terminal && topic.is_in_terminal());
        self.show_present();
    }
}
