//! The people of all hosts, as one list.

use std::collections::BTreeMap;
use std::rc::Rc;

use bullpen_dbus::Need;

use crate::subject::Place;
use crate::team::{HostPeople, Person};

/// This machine's team comes first, by its empty name.
#[derive(Debug, Clone, Default)]
pub struct AllPeople(BTreeMap<String, Rc<HostPeople>>);

impl AllPeople {
    pub fn with(&self, team: HostPeople) -> Self {
        let mut teams = self.0.clone();
        teams.insert(team.host.clone(), Rc::new(team));
        Self(teams)
    }

    pub fn without(&self, host: &str) -> Self {
        let mut teams = self.0.clone();
        teams.remove(host);
        Self(teams)
    }

    pub fn teams(&self) -> impl Iterator<Item = &Rc<HostPeople>> {
        self.0.values()
    }

    /// Empty for a host that has not been heard from.
    pub fn team(&self, host: &str) -> Rc<HostPeople> {
        self.0
            .get(host)
            .cloned()
            .unwrap_or_else(|| Rc::new(HostPeople { host: host.to_owned(), ..HostPeople::default() }))
    }

    pub fn people(&self) -> impl Iterator<Item = &Person> {
        self.teams().flat_map(|team| &team.people)
    }

    pub fn in_office(&self) -> impl Iterator<Item = &Person> {
        self.people().filter(|person| person.is_in_office())
    }

    /// For a label. This machine's privacy covers every host, since it is this screen that is shared.
    pub fn as_shown(&self, person: &Person) -> Person {
        let is_private = |host: &str| self.0.get(host).is_some_and(|team| team.snapshot.is_private);
        if is_private("") || is_private(&person.host) { person.discreet() } else { person.clone() }
    }

    pub fn person(&self, key: &str) -> Option<&Person> {
        self.people().find(|person| person.key == key)
    }

    pub fn showing(&self, place: &Place) -> Option<&Person> {
        self.0.get(place.host())?.showing(&place.subject)
    }

    /// Everybody who needs the user: the most urgent first, and then the oldest.
    pub fn queue(&self) -> Vec<&Person> {
        let mut queue = Vec::from_iter(self.people().filter(|person| person.needs_user()));
        queue.sort_by_key(|person| person.place_in_queue());
        queue
    }

    /// With the hive's proposals and pauses, which await the user though nobody has a hand up.
    pub fn needs(&self) -> Vec<Need> {
        let of_hive = self
            .teams()
            .flat_map(|team| &team.snapshot.requests)
            .filter(|request| request.session.is_empty());
        self.queue().iter().map(|person| person.need).chain(of_hive.map(|_| Need::Request)).collect()
    }
}
