//! The people in the office, and who of them is picked, hovered or has the keyboard.

use bullpen_scene::{Room, Seat};
use std::collections::HashMap;
use std::time::Duration;

use glam::Vec2;
use gtk::prelude::*;
use gtk::subclass::prelude::*;

use super::OfficeView;
use crate::team::{Person, now_usec};

impl OfficeView {
    pub fn set_people(&self, people: &[&Person]) {
        self.imp().tags.borrow_mut().set_people(self, people);
        self.seat_people();
    }

    pub fn seats(&self) -> Vec<Seat> {
        self.imp().scene.borrow().seats()
    }

    pub fn set_seats(&self, seats: Vec<Seat>) {
        self.imp().scene.borrow_mut().remember(seats);
    }

    pub fn desk_rooms(&self) -> HashMap<String, Room> {
        self.imp().scene.borrow().desk_rooms()
    }

    /// How many are open, being proposed, and in progress.
    pub fn set_tasks(&self, counts: [usize; 3]) {
        self.imp().scene.borrow_mut().set_tasks(counts);
        self.redraw();
    }

    pub fn throw_plane(&self, from: &str, to: &str) {
        self.imp().scene.borrow_mut().throw_plane(from, to, self.now());
        self.redraw();
    }

    /// Empties the office at once. The next team is found there, and does not walk in.
    pub fn clear(&self) {
        let imp = self.imp();
        imp.tags.borrow_mut().set_people(self, &[]);
        imp.scene.borrow_mut().clear();
        imp.tags.borrow_mut().signs.show(self, &imp.scene.borrow());
        imp.has_team.set(false);
        self.redraw();
    }

    /// It comes round again for the next break.
    fn seat_people(&self) {
        let (imp, now_usec) = (self.imp(), now_usec());
        let tags = imp.tags.borrow();
        let team = Vec::from_iter(tags.people().map(|person| person.member(now_usec)));
        let next_break =
            tags.people().filter_map(|person| person.break_usec).filter(|start| *start > now_usec).min();
        drop(tags);
        if let Some(start) = next_break {
            let pause = Duration::from_micros(start - now_usec).min(Duration::from_hours(1));
            self.later(&imp.next_break, pause + Duration::from_millis(1), |office| {
                office.imp().has_team.get().then(|| office.seat_people());
            });
        }
        imp.scene.borrow_mut().set_team(&team, &self.view(), self.now());
        imp.tags.borrow_mut().signs.show(self, &imp.scene.borrow());
        let is_first_look = !imp.has_team.replace(true);
        self.catch_up();
        if let Some(head) = self.chosen_head().filter(|_| imp.rig.borrow().is_visiting()) {
            imp.rig.borrow_mut().visit(Some(head), self.viewport(), self.now());
        }
        if is_first_look {
            imp.rig.borrow_mut().arrive();
        }
        self.refresh_tags();
        self.redraw();
    }

    /// Brings the tags' texts up to date, the ages in them included.
    pub fn refresh_tags(&self) {
        let imp = self.imp();
        let hovered = imp.pointer.get().and_then(|pointer| self.pick(pointer));
        self.set_cursor_from_name(hovered.as_ref().map(|_| "pointer"));
        let hovered = hovered.or_else(|| imp.tags.borrow().focused());
        imp.tags.borrow_mut().refresh(self.selected().as_deref(), hovered.as_deref());
    }

    /// Sends the camera to whoever has the keyboard or is selected, or back if nobody is.
    pub(super) fn visit_chosen(&self) {
        self.refresh_tags();
        let head = self.chosen_head();
        self.move_camera(|rig, viewport, now| rig.visit(head, viewport, now));
    }

    fn chosen_head(&self) -> Option<glam::Vec3> {
        let key = self.imp().tags.borrow().focused().or_else(|| self.selected())?;
        self.imp().scene.borrow().settled_head(&key)
    }

    /// Whoever is at `point`, or has their tag there.
    pub(super) fn pick(&self, point: Vec2) -> Option<String> {
        let imp = self.imp();
        let in_room = || imp.scene.borrow().pick(point, &self.view(), self.now()).map(str::to_owned);
        imp.tags.borrow().at(point).or_else(in_room)
    }
}
