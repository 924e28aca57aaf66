//! Going to conversations, between them, and back.

use std::rc::Rc;

use adw::prelude::*;
use adw::subclass::prelude::*;
use bullpen_dbus::Need;

use super::Window;
use crate::subject::{Place, Subject};
use crate::team::Person;
use crate::widgets::cards::Verdict;
use crate::widgets::conversation::Conversation;
use crate::widgets::parts;
use crate::widgets::workspace::Stage;

impl Window {
    /// Goes to a place from anywhere: beside the office or on the Desk, whichever the user was last at.
    pub fn visit(&self, place: Place) {
        let is_on_wall = self.imp().pages.visible_child_name().is_some_and(|page| page == "terminals");
        if is_on_wall && matches!(place.subject, Subject::Terminal(_)) {
            self.open_large(place);
        } else {
            self.open(place, false);
        }
    }

    pub(super) fn open(&self, place: Place, is_beside: bool) {
        if matches!(&place.subject, Subject::Session(id) if id.starts_with(bullpen_notices::STAND_IN)) {
            return self.visit_inbox();
        }
        let workspace = &self.views().workspace;
        if workspace.view_of(&place).is_some_and(|view| workspace.is_apart(&view)) {
            return self.open_in_own_window(place);
        }
        self.go_to_work(is_beside);
        workspace.open(place, is_beside).focus();
    }

    fn go_to_work(&self, needs_desk: bool) {
        let workspace = &self.views().workspace;
        while self.leave_large() {}
        let has_sidebar = !workspace.is_narrow() && self.imp().office_tab.is_visible();
        if needs_desk || !has_sidebar || workspace.stage() == Stage::Desk {
            self.go_to_stage("desk", Stage::Desk);
        } else {
            self.go_to_stage("office", Stage::Office);
        }
    }

    /// From the Office to the Desk, or from anywhere else to the other of the two.
    pub(super) fn switch_stage(&self) {
        let (imp, workspace) = (self.imp(), &self.views().workspace);
        let was_in_list = parts::has_focus_within(workspace.lists.widget());
        let is_on_desk = imp.pages.visible_child_name().is_some_and(|page| page == "desk");
        imp.pages.set_visible_child_name(if is_on_desk && imp.office_tab.is_visible() {
            "office"
        } else {
            "desk"
        });
        match workspace.in_front().filter(|view| view.widget.is_mapped()) {
            Some(view) if !was_in_list || workspace.has_one_pane() => view.focus(),
            _ => self.focus_list(),
        }
    }

    pub(super) fn visit_inbox(&self) {
        let workspace = &self.views().workspace;
        self.go_to_work(false);
        workspace.lists.show_inbox();
        workspace.show_lists();
        workspace.lists.inbox.widget.child_focus(gtk::DirectionType::TabForward);
    }

    pub(super) fn filter_list(&self) {
        let workspace = &self.views().workspace;
        self.go_to_work(false);
        workspace.lists.show_team();
        workspace.show_lists();
        workspace.lists.team.begin_filter();
    }

    /// Interrupts a running turn, or else closes one thing.
    pub(super) fn escape(&self) {
        let (imp, workspace) = (self.imp(), &self.views().workspace);
        let open = workspace.in_front().filter(|view| view.widget.is_mapped());
        if open.as_ref().is_some_and(Conversation::escape) || self.leave_large() {
            return;
        }
        if self.is_fullscreen() {
            self.unfullscreen();
        } else if imp.board_page.is_mapped() {
            self.views().board.go_back();
        } else if open.is_some() {
            if workspace.has_one_pane() { self.close_conversation() } else { self.focus_list() }
        } else if imp.office.is_mapped() {
            workspace.shows_sidebar.set(false);
            workspace.arrange();
            imp.office.grab_focus();
        }
    }

    pub(super) fn close_conversation(&self) {
        let (workspace, left) = (&self.views().workspace, self.key_of_current());
        let Some(view) = workspace.in_front().filter(|_| !self.leave_large()) else { return };
        let had_focus = parts::has_focus_within(&view.widget);
        // The way back to the lists leaves the Desk's columns as the user has set them up.
        if workspace.has_one_pane() && workspace.columns().len() > 1 {
            workspace.show_lists()
        } else {
            workspace.close(&view)
        }
        match workspace.in_front() {
            _ if !had_focus => {}
            Some(next) => next.focus(),
            None => self.focus_row(left),
        }
    }

    /// Closes whatever has led to a place that is gone.
    pub(super) fn forget(&self, is_gone: impl Fn(&Place) -> bool) {
        let workspace = &self.views().workspace;
        for view in workspace.all().iter().filter(|view| view.has_passed(&is_gone)) {
            match view.widget.root().and_downcast::<gtk::Window>().filter(|_| workspace.is_apart(view)) {
                Some(own) => own.close(),
                None => workspace.close(view),
            }
        }
    }

    fn focus_list(&self) {
        self.focus_row(self.key_of_current());
    }

    fn focus_row(&self, key: Option<String>) {
        let lists = &self.views().workspace.lists;
        let first = || Some(self.everyone().showing(&lists.team.neighbour(None, 0)?)?.key.clone());
        if !key.or_else(first).is_some_and(|key| lists.team.focus(&key)) && lists.widget().is_mapped() {
            lists.focus_tab();
        }
    }

    /// Moves the keyboard on from the list through the conversations that stand side by side.
    pub(super) fn step_pane(&self, by: isize) {
        let workspace = &self.views().workspace;
        let columns =
            if workspace.has_one_pane() { Vec::from_iter(workspace.in_front()) } else { workspace.columns() };
        let here =
            columns.iter().position(|view| parts::has_focus_within(&view.widget)).unwrap_or(columns.len());
        let stops = columns.len() + usize::from(workspace.lists.widget().is_mapped());
        let Some(next) = (here as isize + by).checked_rem_euclid(stops as isize) else { return };
        match columns.get(next as usize) {
            Some(view) => {
                workspace.turn_to(view);
                view.focus();
            }
            None => self.focus_list(),
        }
    }

    pub(super) fn step_session(&self, by: isize) {
        let next = self.views().workspace.lists.team.neighbour(self.key_of_current().as_deref(), by);
        next.into_iter().for_each(|place| self.visit(place));
    }

    /// For a click in the office, which may be on nobody.
    pub(super) fn visit_person(&self, key: Option<&str>) {
        match key.and_then(|key| self.everyone().person(key).cloned()) {
            Some(person) => self.visit(person.place()),
            None if self.views().workspace.sidebar.slot.is_mapped() => self.close_conversation(),
            None => {}
        }
    }

    /// The first in the queue, and on each further call the next in line.
    pub(super) fn visit_next_waiting(&self) {
        let everyone = self.everyone();
        let (queue, open) =
            (everyone.queue(), self.views().workspace.in_front().and_then(|view| view.place()));
        let cursor = self
            .imp()
            .queue_cursor
            .take()
            .filter(|(place, _)| open.as_ref().is_some_and(|open| open.is_at(place)));
        let selected = self.key_of_current().and_then(|key| queue.iter().find(|person| person.key == key));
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
        // What they need the user for is at the end.
        self.views().workspace.view_of(&person.place()).inspect(|view| view.talk.transcript.open_at_end());
    }

    /// Answers the request that is in sight, and goes on to the next. With none in sight it only shows the oldest.
    pub(super) fn answer(&self, verdict: Verdict) {
        let workspace = &self.views().workspace;
        let (inbox, open) = (&workspace.lists.inbox, workspace.in_front());
        let is_in_inbox = parts::has_focus_within(workspace.lists.widget()) || open.is_none();
        if is_in_inbox && inbox.cards.first().is_some() {
            inbox.answer_first(verdict);
            return;
        }
        let shown = open.as_ref().and_then(|view| view.talk.cards.first());
        if shown.is_some() && !open.as_ref().is_some_and(|view| view.talk.cards.answer(verdict)) {
            return;
        }
        let everyone = self.everyone();
        let requests = everyone
            .teams()
            .flat_map(|team| team.snapshot.requests.iter().map(move |request| (team, request)));
        let others =
            requests.filter(|(_, request)| shown.as_ref().is_none_or(|shown| shown.id != request.id));
        let is_elsewhere = |session: &str| shown.as_ref().is_none_or(|shown| shown.session != session);
        let Some((team, next)) =
            others.min_by_key(|(_, request)| (is_elsewhere(&request.session), request.time_usec))
        else {
            return;
        };
        let is_writing = |view: &Rc<Conversation>| shown.is_some() && !view.talk.composer.is_empty();
        if is_elsewhere(&next.session) && !open.as_ref().is_some_and(is_writing) {
            self.visit_in_queue(
                everyone.showing(&Place::on(&team.host, Subject::Session(next.session.clone()))).or_else(
                    || {
                        team.people.iter().find(|person| {
                            team.attention_of(person).is_some_and(|own| own.session == next.session)
                        })
                    },
                ),
            );
        }
    }

    pub(super) fn key_of_current(&self) -> Option<String> {
        let place = self.views().workspace.in_front()?.place()?;
        self.everyone().showing(&place).map(|person| person.key.clone())
    }
}
