//! The selected entry, with all that its host knows of it.

use std::rc::Rc;

use bullpen_dbus::{Attention, Delivery, Need, Request, Review, Session};
use bullpen_model::link::Link;
use bullpen_model::subject::{Subject, Thread};
use bullpen_model::team::{HostPeople, Person};
use bullpen_model::words;

use crate::hosts::Hosts;
use crate::list::{About, Entry};

pub struct Chosen {
    pub entry: Entry,
    pub link: Link,
    pub team: Rc<HostPeople>,
}

impl Chosen {
    pub fn of(entry: &Entry, hosts: &Hosts) -> Option<Self> {
        let (link, team) = (hosts.link(&entry.host)?.clone(), hosts.everyone.team(&entry.host));
        Some(Self { entry: entry.clone(), link, team })
    }

    pub fn person(&self) -> Option<&Person> {
        if let About::Person(person) = &self.entry.about { Some(person) } else { None }
    }

    pub fn name(&self) -> String {
        let name = match &self.entry.about {
            About::Person(person) => &person.name,
            About::Request(request) => words::or(&request.from, "Request"),
            About::Hit(hit) => self.session().map_or(words::file_name(&hit.cwd), |session| &session.name),
        };
        words::on_host(name, &self.entry.host)
    }

    /// The transcript to show, if there is one.
    pub fn thread(&self) -> Option<Thread> {
        let (session, run) = match &self.entry.about {
            About::Person(person) if let Subject::Run(run) = &person.subject => (&*person.session, &**run),
            About::Person(person) => (self.team.conversation_of(person), ""),
            About::Request(request) => (&*request.session, ""),
            About::Hit(hit) => (&*hit.session, &*hit.run),
        };
        let run = (!run.is_empty()).then(|| run.to_owned());
        (!session.is_empty()).then(|| Thread { session: session.to_owned(), run })
    }

    /// Live, or as it last was.
    pub fn session(&self) -> Option<&Session> {
        let id = self.thread().filter(|thread| thread.run.is_none())?.session;
        self.team.snapshot.sessions.iter().chain(&self.team.resting).find(|session| session.id == id)
    }

    /// Whom a message is for: the very conversation that is shown, or an agent who has none. A run takes none.
    pub fn addressee(&self) -> Option<String> {
        match (self.thread(), self.person().map(|person| &person.subject)) {
            (Some(thread), _) => thread.run.is_none().then_some(thread.session),
            (None, Some(Subject::Agent(id))) => Some(id.clone()),
            (None, _) => None,
        }
    }

    /// Oldest first. The keys answer the first.
    pub fn requests(&self) -> Vec<&Request> {
        let thread = self.thread();
        let is_own = |request: &&Request| match (&self.entry.about, &thread) {
            (About::Request(own), _) => own.id == request.id,
            (About::Person(_), Some(Thread { session, run })) => {
                request.session == *session && run.as_ref().is_none_or(|run| request.run == *run)
            }
            _ => false,
        };
        self.team.snapshot.requests.iter().filter(is_own).collect()
    }

    pub fn attention(&self) -> Option<&Attention> {
        self.team.attention_of(self.person()?).filter(|attention| attention.kind != Need::Unknown)
    }

    pub fn review(&self) -> Option<&Review> {
        self.team.review_of(self.person()?)
    }

    pub fn deliveries(&self) -> Vec<Delivery> {
        let to = self.addressee().filter(|_| self.person().is_some());
        self.team
            .snapshot
            .deliveries
            .iter()
            .filter(|one| Some(&one.session) == to.as_ref())
            .cloned()
            .collect()
    }

    pub fn is_busy(&self) -> bool {
        self.session().is_some_and(Session::is_in_turn)
            && self.person().is_some_and(|person| person.state.is_busy())
    }
}
