//! The list: everybody on every host, in the window's order, and which of them is selected.

pub mod rows;
pub mod search;

use std::time::Instant;

use bullpen_dbus::{Hit, Need, Request};
use bullpen_model::everyone::AllPeople;
use bullpen_model::request::ARMING;
use bullpen_model::section::{Order, Section, Sections};
use bullpen_model::team::{Person, key_on, now_usec};

#[derive(Clone)]
pub enum About {
    Person(Box<Person>),
    /// One that nobody in the list has made, such as a proposal in the hive.
    Request(Box<Request>),
    Hit(Box<Hit>),
}

#[derive(Clone)]
pub struct Entry {
    pub key: String,
    pub host: String,
    pub heading: String,
    pub about: About,
}

impl Entry {
    pub fn need(&self) -> Need {
        match &self.about {
            About::Person(person) => person.need,
            About::Request(_) => Need::Request,
            About::Hit(_) => Need::Unknown,
        }
    }
}

#[derive(Default)]
pub struct List {
    pub entries: Vec<Entry>,
    selected: usize,
    /// When the selection last went to somebody else without the user moving it.
    slipped: Option<Instant>,
    /// The key of somebody to select as soon as they are there.
    awaited: Option<String>,
    /// The first line that is shown.
    scrolled: usize,
}

fn of_people(everyone: &AllPeople, typed: &str) -> Vec<Entry> {
    let sections = Sections::new(everyone, None, now_usec());
    let mut entries: Vec<(Order, Entry)> = Vec::new();
    for person in everyone.people().filter(|person| person.has_words(typed)) {
        let section = sections.of(person);
        let about = About::Person(everyone.as_shown(person).into());
        let entry =
            Entry { key: person.key.clone(), host: person.host.clone(), heading: section.title(), about };
        entries.push((section.order_of(person), entry));
    }
    for team in everyone.teams().filter(|_| typed.trim().is_empty()) {
        let has_asker = |request: &Request| {
            !request.session.is_empty()
                && team.people.iter().any(|one| team.conversation_of(one) == request.session)
        };
        for request in team.snapshot.requests.iter().filter(|request| !has_asker(request)) {
            let key = key_on(&team.host, &format!("request:{}", request.id));
            let place = Some((Need::Request, request.time_usec, key.clone()));
            let (heading, about) = (Section::NeedsYou.title(), About::Request(request.clone().into()));
            let entry = Entry { key, host: team.host.clone(), heading, about };
            entries.push(((Section::NeedsYou, place, String::new(), String::new()), entry));
        }
    }
    entries.sort_by(|(one, _), (other, _)| one.cmp(other));
    entries.into_iter().map(|(_, entry)| entry).collect()
}

impl List {
    /// The selection stays with its person, wherever their row goes.
    pub fn update(&mut self, everyone: &AllPeople, typed: &str, hits: &[(String, Hit)]) {
        let before = self.selected().map(|entry| entry.key.clone());
        self.entries = of_people(everyone, &typed.to_lowercase());
        self.entries.extend(hits.iter().map(|(host, hit)| Entry {
            key: key_on(host, &format!("hit:{}:{}:{}", hit.session, hit.run, hit.before)),
            host: host.clone(),
            heading: "Said in Conversations".to_owned(),
            about: About::Hit(hit.clone().into()),
        }));
        let place_of =
            |key: &Option<String>| self.entries.iter().position(|one| Some(&one.key) == key.as_ref());
        match (place_of(&self.awaited), place_of(&before)) {
            (Some(place), _) => self.slip_to(place),
            (None, Some(place)) => self.selected = place,
            // While a daemon is away its people are gone, and they come back.
            (None, None) if self.entries.is_empty() => self.awaited = self.awaited.take().or(before),
            (None, None) if before.is_none() => self.selected = 0,
            (None, None) => self.slip_to(self.selected.min(self.entries.len() - 1)),
        }
    }

    pub fn selected(&self) -> Option<&Entry> {
        self.entries.get(self.selected)
    }

    /// The number of the selected entry, from 1, and of all entries.
    pub fn place(&self) -> (usize, usize) {
        (self.selected + 1, self.entries.len())
    }

    pub fn select(&mut self, place: usize) {
        self.selected = place.min(self.entries.len().saturating_sub(1));
        (self.awaited, self.slipped) = (None, None);
    }

    pub fn step(&mut self, steps: isize) {
        self.select(self.selected.saturating_add_signed(steps));
    }

    pub fn await_entry(&mut self, key: String) {
        self.awaited = Some(key);
    }

    fn slip_to(&mut self, place: usize) {
        self.select(place);
        self.slipped = Some(Instant::now());
    }

    /// A key that comes now was meant for whoever was selected before.
    pub fn has_just_slipped(&self) -> bool {
        self.slipped.is_some_and(|then| then.elapsed() < ARMING)
    }

    /// Returns whether anybody needs the user. From somebody who does not, it goes to the most urgent.
    pub fn go_to_needy(&mut self, forwards: bool) -> bool {
        let count = self.entries.iter().take_while(|entry| entry.need() != Need::Unknown).count();
        if count > 0 {
            let step = if forwards { 1 } else { count - 1 };
            self.select(if self.selected < count { (self.selected + step) % count } else { 0 });
        }
        count > 0
    }

    pub fn go_to_most_urgent(&mut self) {
        if self.entries.first().is_some_and(|entry| entry.need() != Need::Unknown) {
            self.select(0);
        }
    }

    /// The user has dealt with the entry `key`. If that is still selected, the first other that fits takes its turn.
    pub fn move_on_from(&mut self, key: &str, fits: impl Fn(Need) -> bool) {
        let next = self.entries.iter().position(|entry| entry.key != key && fits(entry.need()));
        if let Some(place) = next.filter(|_| self.selected().is_some_and(|entry| entry.key == key)) {
            self.slip_to(place);
        }
    }
}
