//! What a conversation has open, and the way back from a link that was followed in it.

use std::rc::Rc;

use super::Conversation;
use crate::subject::{Place, Subject};
use crate::team::HostPeople;

impl Conversation {
    /// It names its host.
    pub fn place(&self) -> Option<Place> {
        self.trail.borrow().last().cloned()
    }

    pub fn has_passed(&self, is_it: impl Fn(&Place) -> bool) -> bool {
        self.trail.borrow().iter().any(is_it)
    }

    /// There is no way back from `place`.
    pub fn start_at(self: &Rc<Self>, place: Option<Place>) {
        self.trail.replace(Vec::from_iter(place.map(|place| self.with_host(place))));
        self.open();
    }

    /// Back leads from `place` to what is open now.
    pub(super) fn go_on_to(self: &Rc<Self>, place: Place) {
        let (mut trail, place) = (self.trail.take(), self.with_host(place));
        trail.truncate(trail.iter().position(|step| step.is_at(&place)).unwrap_or(trail.len()));
        trail.push(place);
        self.trail.replace(trail);
        self.open();
        self.focus();
    }

    /// Returns whether there was a way back.
    pub(super) fn go_back(self: &Rc<Self>) -> bool {
        let earlier = self.trail.borrow().iter().rev().nth(1).cloned();
        earlier.map(|place| self.go_on_to(place.at_any_page())).is_some()
    }

    fn with_host(&self, place: Place) -> Place {
        Place { host: place.host.or_else(|| Some(self.link().host().to_owned())), ..place }
    }

    /// After `/clear` or `/resume`, the same process goes on in another session. The old one's end and
    /// the new one's start may come apart.
    pub(super) fn follow_process(self: &Rc<Self>, before: &HostPeople, team: &HostPeople) {
        let Some(Place { subject: Subject::Session(id), .. }) = self.place() else { return };
        if team.snapshot.sessions.iter().any(|live| live.id == id) {
            return;
        }
        if let Some(left) = before.snapshot.sessions.iter().find(|one| one.id == id) {
            self.just_ended.replace(Some(left.clone()));
        }
        let pid = self.just_ended.borrow().as_ref().filter(|left| left.id == id).map_or(0, |left| left.pid);
        let heir = team.snapshot.sessions.iter().find(|one| pid != 0 && one.pid == pid);
        if let Some(person) = heir.and_then(|heir| team.person_of(&heir.id)) {
            self.just_ended.take();
            self.start_at(Some(person.place()));
        }
    }
}
