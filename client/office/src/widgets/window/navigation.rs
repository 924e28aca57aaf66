//! What the sidebar has open, and whom the office rings for it.

use adw::prelude::*;
use adw::subclass::prelude::*;
use bullpen_dbus::Options;

use super::Window;
use crate::everyone::AllPeople;
use crate::link::Link;
use crate::subject::{Place, Subject};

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

    /// Tells the daemons what the user is looking at, which then needs no notification.
    pub(super) async fn attend(&self) {
        let sidebar = &self.views().sidebar;
        let is_seen = |view: &gtk::Box| self.is_active() && view.is_mapped();
        let thread = sidebar
            .conversation
            .topic()
            .thread()
            .filter(|thread| thread.run.is_none() && is_seen(sidebar.conversation.widget()));
        let (session, sees_inbox) = (thread.map(|thread| thread.session), is_seen(&sidebar.inbox.widget));
        self.imp().looked_at.send_replace(session.clone());
        for client in self.views().hosts.all().iter().flat_map(Link::client) {
            let options = Options::default().with_some("session", session.clone()).with("inbox", sees_inbox);
            // No host waits for a slow one, and one that has gone is told again when it is back.
            tokio::spawn(async move { client.attend(options).await });
        }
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

    /// Whoever has waited longest, and on each further call the next in line.
    pub(super) fn visit_next_waiting(&self) {
        let (everyone, selected) = (self.everyone(), self.imp().office.selected());
        let waiting = everyone.waiting();
        let after_selected =
            waiting.iter().skip_while(|person| Some(&person.key) != selected.as_ref()).nth(1);
        match after_selected.or(waiting.first()) {
            Some(person) => self.visit(person.place()),
            None => self.visit_inbox(),
        }
    }

    /// After `/clear` or `/resume`, the same process goes on in another session. The old one's end and
    /// the new one's start may come apart.
    pub(super) fn follow_person(&self, before: &AllPeople) {
        let (imp, sidebar) = (self.imp(), &self.views().sidebar);
        let Some(open) = sidebar.place() else { return };
        let team = self.everyone().team(open.host());
        if let Subject::Session(id) = &open.subject
            && team.showing(&open.subject).is_none()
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
