//! The office's agents and freelancers, who are members without registering.

use bullpen_dbus::{Agent, Session, SessionHost, Snapshot, State};

use crate::Speaker;

#[derive(Default)]
pub struct People(pub Vec<Person>);

pub struct Person {
    /// The key of its figure. It outlasts `/clear`, and a freelancer who is made an agent keeps it.
    pub persona: String,
    pub name: String,
    pub agent: Option<Agent>,
    pub sessions: Vec<Session>,
}

impl People {
    pub fn of(Snapshot { agents, sessions, .. }: Snapshot) -> Self {
        let at_desk = |agent: Agent| Person {
            persona: agent.persona.clone(),
            name: agent.name.clone(),
            agent: Some(agent),
            sessions: Vec::new(),
        };
        let mut people = Vec::from_iter(agents.into_iter().map(at_desk));
        for session in sessions {
            let is_theirs = |person: &&mut Person| person.persona == session.persona;
            match people.iter_mut().find(is_theirs) {
                Some(person) => person.sessions.push(session),
                None => people.push(Person {
                    persona: session.persona.clone(),
                    name: session.name.clone(),
                    agent: None,
                    sessions: vec![session],
                }),
            }
        }
        Self(people)
    }

    pub fn person(&self, persona: Option<&str>) -> Option<&Person> {
        self.0.iter().find(|person| Some(&*person.persona) == persona)
    }

    pub fn of_speaker(&self, speaker: &Speaker) -> Option<(&Person, &Session)> {
        let is_it = |session: &&Session| match speaker {
            Speaker::Session(pid) => session.pid == *pid,
            Speaker::Conversation(id) => session.id == *id,
            _ => false,
        };
        self.0.iter().find_map(|person| Some((person, person.sessions.iter().find(is_it)?)))
    }

    pub fn are_the_same_as(&self, other: &Self) -> bool {
        self.0.iter().map(Person::likeness).eq(other.0.iter().map(Person::likeness))
    }
}

impl Person {
    fn likeness(&self) -> (&str, &str, u32, Option<&str>) {
        (&self.persona, &self.name, self.process(), self.agent.as_ref().map(|agent| &*agent.role))
    }

    /// Empty for an agent, and for a session that the user has not named.
    pub fn given_name(&self) -> &str {
        let is_named = self.agent.is_none() && self.sessions.iter().any(|session| session.named);
        if is_named { &self.name } else { "" }
    }

    pub fn process(&self) -> u32 {
        self.sessions.first().map_or(0, |session| session.pid)
    }

    pub fn state(&self) -> State {
        match &self.agent {
            Some(agent) => agent.state,
            None => self.sessions.last().map_or(State::Idle, |session| session.state),
        }
    }

    /// The session that can read mail now. A script that has never spoken in the hive is left to its own
    /// work. `pid` is the process that last spoke there.
    pub fn listener(&self, pid: u32) -> Option<&Session> {
        let has_process = |session: &&Session| session.host != SessionHost::Bullpen || session.pid != 0;
        self.sessions
            .iter()
            .filter(has_process)
            .find(|session| session.pid == pid || session.host != SessionHost::Script)
    }
}

/// What the personas of one folder's figures have in common.
pub fn folder_of(persona: &str) -> &str {
    persona.rsplit_once('#').map_or(persona, |(folder, _)| folder)
}
