//! Which heading each person stands under in a list, and in which order.

use std::collections::{BTreeSet, HashMap};

use bullpen_scene::Room;

use crate::everyone::AllPeople;
use crate::team::{Group, Person, QueuePlace};
use crate::words;

/// Rows sort by this.
pub type Order = (Section, Option<QueuePlace>, String, String);

/// They sort in the list's order.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    #[default]
    NeedsYou,
    Starred,
    /// In lower case to sort by, and as it is shown.
    Repository(String, String),
    Group(Group),
    /// Idle for a while.
    Earlier,
    /// Specialists who are not at work.
    OnCall,
}

impl Section {
    pub fn title(&self) -> String {
        match self {
            Self::NeedsYou => "Needs You".to_owned(),
            Self::Starred => Group::Starred.title(),
            Self::Repository(_, title) => title.clone(),
            Self::Group(group) => group.title(),
            Self::Earlier => "Earlier".to_owned(),
            Self::OnCall => Group::OnCall.title(),
        }
    }

    pub fn is_folded(&self) -> bool {
        *self >= Self::Earlier
    }

    /// Within a section it is by name, so that a row stays where it is while its task changes.
    pub fn order_of(self, person: &Person) -> Order {
        let place = person.needs_user().then(|| person.place_in_queue());
        (self, place, person.name.to_lowercase(), person.key.clone())
    }

    /// `Ada · basket-2 · 5m`. It names the repository where the heading does not.
    pub fn byline_of(&self, person: &Person) -> String {
        let name = if person.task.is_empty() { "" } else { &person.name };
        let repository = words::file_name(&person.repository);
        let is_told = matches!(self, Self::Repository(..)) || person.name.starts_with(repository);
        let age = if person.waits() { String::new() } else { words::calm_age(person.since_usec) };
        let line = words::joined([name, if is_told { "" } else { repository }, &person.branch, &age]);
        if line.is_empty() { words::capitalised(person.spoken_state()) } else { line }
    }
}

pub struct Sections<'a> {
    everyone: &'a AllPeople,
    /// Where each person's desk is, if the list is by room.
    rooms: Option<&'a HashMap<String, Room>>,
    /// Each with its host.
    repositories: BTreeSet<(&'a str, &'a str)>,
    now_usec: u64,
}

impl<'a> Sections<'a> {
    pub fn new(everyone: &'a AllPeople, rooms: Option<&'a HashMap<String, Room>>, now_usec: u64) -> Self {
        let repositories = everyone.people().map(|person| (&*person.host, &*person.repository)).collect();
        Self { everyone, rooms, repositories, now_usec }
    }

    pub fn of(&self, person: &Person) -> Section {
        match (person.group, self.rooms) {
            _ if person.needs_user() => Section::NeedsYou,
            _ if person.is_folded(self.now_usec) && person.is_specialist() => Section::OnCall,
            _ if person.is_folded(self.now_usec) => Section::Earlier,
            (Group::Starred, _) => Section::Starred,
            // A full room spills into the next, and the list says where they really sit.
            (Group::Room(asked), Some(rooms)) => {
                Section::Group(Group::Room(rooms.get(&person.key).map_or(asked, |room| *room as usize)))
            }
            (_, None) if !person.repository.is_empty() => {
                let title = words::on_host(&self.name_of(person), &person.host);
                Section::Repository(title.to_lowercase(), title)
            }
            (group, _) => Section::Group(group),
        }
    }

    /// Two repositories of one name go by their paths.
    fn name_of(&self, Person { host, repository, .. }: &Person) -> String {
        let name = words::file_name(repository);
        let namesakes =
            self.repositories.iter().filter(|(on, other)| on == host && words::file_name(other) == name);
        let name =
            if namesakes.count() > 1 { &self.everyone.team(host).home.shorten(repository) } else { name };
        name.replace(bullpen_dbus::is_unprintable, " ")
    }
}
