//! The actions `chat.*`, which a conversation's buttons, its menu and the window's keys name.

use std::rc::Rc;

use adw::prelude::*;
use gtk::gio;

use super::Conversation;
use crate::place_variant::PlaceVariant;
use crate::subject::Place;
use crate::widgets::errands::{self, Errand};
use crate::widgets::parts::{self, add_action, weakly};

impl Conversation {
    pub(super) fn install_actions(self: &Rc<Self>) {
        let group = &self.actions;
        add_action(group, "back", self, |view| _ = view.go_back() || view.tell("win.close-conversation"));
        add_action(group, "close", self, |view| _ = view.tell("win.close-conversation"));
        add_action(group, "pop-out", self, |view| _ = view.tell("win.pop-out"));
        add_action(group, "toggle-terminal", self, |view| view.set_shows_terminal(!view.shows_terminal()));
        add_action(group, "collapse-terminal", self, |view| view.collapse_terminal());
        add_action(group, "next-tab", self, |view| view.step_tab(1));
        add_action(group, "previous-tab", self, |view| view.step_tab(-1));
        add_action(group, "history", self, |view| {
            view.details.show_tab("History");
            view.set_shows_details(true);
        });
        add_action(group, "review", self, |view| view.set_reviewing(!view.is_reviewing()));
        add_action(group, "find", self, |view| view.open_find());
        add_action(group, "close-find", self, |view| _ = view.close_find());
        let toggle = weakly(self, |view| view.set_shows_details(!view.shows_details()));
        self.details_action.connect_activate(move |action, _| toggle(action));
        group.add_action(&self.details_action);
        parts::insert_actions(&self.widget, "chat", group);

        // These come before the window's, so that a link opens in the conversation that has it.
        let (own, open) = (
            gio::SimpleActionGroup::new(),
            gio::SimpleAction::new("open", Some(&Place::static_variant_type())),
        );
        let view = Rc::downgrade(self);
        open.connect_activate(move |_, place| {
            view.upgrade()
                .zip(place.and_then(Place::from_variant))
                .inspect(|(view, place)| view.go_on_to(place.clone()));
        });
        own.add_action(&open);
        add_action(&own, "focus-message", self, |view| view.focus());
        parts::insert_actions(&self.widget, "win", &own);
        let view = Rc::downgrade(self);
        errands::install(&self.widget, move || view.upgrade()?.errand());
    }

    pub fn errand(&self) -> Option<Errand> {
        let window = self.widget.root().and_downcast()?;
        Some(Errand { window, hosts: self.hosts.clone(), link: self.link(), topic: self.topic().clone() })
    }

    /// Activates an action of its window, whose current conversation it first becomes.
    fn tell(&self, action: &str) -> bool {
        self.chosen.borrow().iter().for_each(|chosen| chosen());
        self.widget.activate_action(action, None).is_ok()
    }

    fn step_tab(&self, by: isize) {
        if self.shows_details() { self.details.step_tab(by) } else { self.set_shows_details(true) }
    }

    fn open_find(&self) {
        if self.pane.widget().is_mapped() {
            let _ = self.pane.widget().activate_action("term.find", None);
        } else if self.widget.is_mapped() && self.topic().thread().is_some() {
            self.uncover();
            self.find.open();
        }
    }

    fn close_find(&self) -> bool {
        let is_open = self.find.widget.get_visible();
        if is_open {
            self.find.close();
            self.focus();
        }
        is_open
    }

    /// A running turn is interrupted before anything is closed. Returns whether there was anything to do.
    pub fn escape(self: &Rc<Self>) -> bool {
        // Whoever leaves a diff has not asked for the turn to end.
        if parts::has_focus_within(&self.details.changes.widget) {
            if !self.uncover() {
                self.focus();
            }
            return true;
        }
        // Whoever leaves a request for later has not refused it.
        let is_running = self.topic().is_at_work() && self.topic().can_be_interrupted();
        if is_running && parts::has_focus_within(&self.widget) {
            return self.widget.activate_action("person.interrupt", None).is_ok();
        }
        self.close_find() || self.uncover() || self.go_back()
    }
}
