//! What the sidebar has open, and whom the office rings for it.

use adw::prelude::*;
use adw::subclass::prelude::*;
use bullpen_dbus::Need;

use super::Window;
use crate::everyone::AllPeople;
use crate::subject::{Place, Subject};
use crate::team::Person;

impl Window {
    /// Goes to a place from anywhere. Back then leads to the lists.
    pub fn visit(&self, place: Place) {
        if matches!(&place.subject, Subject::Session(id) if id.starts_with(bullpen_notices::STAND_IN)) {
            return self.visit_inbox();
        }
        self.imp().pages.set_visible_child_name("office");
        self.views().sidebar.widget().set_visible(true);
        self.views().sidebar.start_at(Some(place));
        self.views().sidebar.conversation.focus();
        self.ring_subject();
    }

    pub(super) fn visit_inbox(&self) {
        self.imp().pages.set_visible_child_name("office");
        self.views().sidebar.widget().set_visible(true);
        self.views().sidebar.show_inbox();
        self.views().sidebar.inbox.widget.child_focus(gtk::DirectionType::TabForward);
        self.ring_subject();
    }

    /// Follows a link. From one in the sidebar, Back leads to where that was.
    pub(super) fn open(&self, place: Place) {
        if !self.views().sidebar.widget().is_mapped() {
            return self.visit(place);
        }
        self.views().sidebar.go_on_to(place);
        self.views().sidebar.conversation.focus();
        self.ring_subject();
    }

    /// Leaves full screen, then what the sidebar has open, then the sidebar.
    pub(super) fn escape(&self) {
        let (imp, sidebar) = (self.imp(), &self.views().sidebar);
        if self.is_fullscreen() && !imp.is_expanded.get() {
            self.unfullscreen();
        } else if imp.board_page.is_mapped() {
            self.views().board.go_back();
        } else if sidebar.place().is_some() && imp.office_page.is_mapped() {
            self.go_back();
        } else if imp.office.is_mapped() {
            sidebar.widget().set_visible(false);
            imp.office.grab_focus();
        }
    }

    pub(super) fn go_back(&self) {
        if self.imp().is_expanded.get() {
            return self.set_expanded(false);
        }
        let (sidebar, left) = (&self.views().sidebar, self.imp().office.selected());
        let had_focus = GtkWindowExt::focus(self).is_some_and(|focus| focus.is_ancestor(sidebar.widget()));
        sidebar.go_back();
        if had_focus && sidebar.place().is_none() && !left.is_some_and(|key| sidebar.team.focus(&key)) {
            sidebar.widget().child_focus(gtk::DirectionType::TabForward);
        }
        self.ring_subject();
    }

    /// For a click in the office, which may be on nobody.
    pub(super) fn visit_person(&self, key: Option<&str>) {
        match key.and_then(|key| self.everyone().person(key).cloned()) {
            Some(person) if self.views().sidebar.place().is_some_and(|open| open.is_at(&person.place())) => {
                self.views().sidebar.widget().set_visible(true);
            }
            Some(person) => self.visit(person.place()),
            None => {
                self.views().sidebar.start_at(None);
                self.ring_subject();
            }
        }
    }

    /// The first in the queue, and on each further call the next in line.
    pub(super) fn visit_next_waiting(&self) {
        let (everyone, open) = (self.everyone(), self.views().sidebar.place());
        let queue = everyone.queue();
        let cursor = self
            .imp()
            .queue_cursor
            .take()
            .filter(|(place, _)| open.as_ref().is_some_and(|open| open.is_at(place)));
        let selected =
            self.imp().office.selected().and_then(|key| queue.iter().find(|person| person.key == key));
        // A reply leaves the queue by being opened. Whoever has been answered leads back to the start.
        let here = match (selected, cursor) {
            (Some(person), _) => Some(person.place_in_queue()),
            (None, cursor) => cursor.map(|(_, here)| here).filter(|(need, ..)| *need == Need::Done),
        };
        let next = queue.iter().find(|person| Some(person.place_in_queue()) > here);
        self.visit_in_queue(next.or(queue.first()).copied());
    }

    pub(super) fn visit_first_with(&self, need: Need) {
        self.visit_in_queue(self.everyone().queue().into_iter().find(|person| person.need == need));
    }

    /// Only the hive's requests have nobody to go to.
    fn visit_in_queue(&self, person: Option<&Person>) {
        let Some(person) = person else { return self.visit_inbox() };
        self.imp().queue_cursor.replace(Some((person.place(), person.place_in_queue())));
        self.visit(person.place());
    }

    /// After `/clear` or `/resume`, the same process goes on in another session. The old one's end and
    /// the new one's start may come apart.
    pub(super) fn follow_person(&self, before: &AllPeople) {
        let (imp, sidebar) = (self.imp(), &self.views().sidebar);
        let Some(open) = sidebar.place() else { return };
        let team = self.everyone().team(open.host());
        if let Subject::Session(id) = &open.subject
            && team.snapshot.sessions.iter().all(|live| live.id != *id)
        {
            if let Some(left) = before.team(open.host()).snapshot.sessions.iter().find(|one| one.id == *id) {
                imp.just_ended.replace(Some(left.clone()));
            }
            let pid =
                imp.just_ended.borrow().as_ref().filter(|left| left.id == *id).map_or(0, |left| left.pid);
            let heir = team.snapshot.sessions.iter().find(|one| one.id != *id && pid != 0 && one.pid == pid);
            if let Some(person) = heir.and_then(|heir| team.person_of(&heir.id)) {
                imp.just_ended.take();
                sidebar.start_at(Some(person.place()));
            }
        }
        imp.office.set_selected(self.key_of_subject());
    }

    fn ring_subject(&self) {
        self.imp().office.set_selected(self.key_of_subject());
        self.show_ages();
    }

    fn key_of_subject(&self) -> Option<String> {
        self.everyone().showing(&self.views().sidebar.place()?).map(|person| person.key.clone())
    }
}
