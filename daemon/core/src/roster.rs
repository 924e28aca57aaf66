//! Which agent owns a folder, and which figure shows each of an agent's sessions.

use crate::Launcher;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::persona::Persona;
use crate::{SessionId, State, View};

/// Which sessions are an agent's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Only its conversation, and those that are run for it.
    OwnSessions,
    /// Those that begin in exactly its folder too.
    Folder,
    Subfolders,
}

/// As much of an agent as the rules need.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Owner {
    pub id: String,
    pub name: String,
    pub folder: String,
    pub reach: Reach,
    /// The conversation that it keeps, once it has one.
    pub conversation: Option<String>,
}

impl Owner {
    /// Figures count from 1. An agent of one exact folder has those of the freelancers there, so
    /// that whoever is given a name keeps their face and their desk.
    pub fn persona(&self, figure: u32) -> String {
        match self.reach {
            Reach::Folder => Persona::key_of(&self.folder, figure),
            Reach::OwnSessions | Reach::Subfolders => format!("agent:{}:{figure}", self.id),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roster(pub Vec<Owner>);

impl Roster {
    /// The longest match wins; then an agent of that exact folder, and then the first listed.
    pub fn owner(&self, cwd: &str) -> Option<&Owner> {
        let owns = |owner: &&Owner| {
            Path::new(cwd).strip_prefix(&owner.folder).is_ok_and(|rest| match owner.reach {
                Reach::OwnSessions => false,
                Reach::Folder => rest.as_os_str().is_empty(),
                Reach::Subfolders => true,
            })
        };
        let rank =
            |owner: &&Owner| (Path::new(&owner.folder).components().count(), owner.reach == Reach::Folder);
        self.0.iter().rev().filter(owns).max_by_key(rank)
    }

    /// The agent whom a session is `run_for` comes first. Then comes the agent whose conversation it is, wherever
    /// that is open, and then the owner of its folder.
    pub fn owner_of(&self, session: &str, folder: &str, run_for: Option<&str>) -> Option<&Owner> {
        let keeper = || self.0.iter().find(|owner| owner.conversation.as_deref() == Some(session));
        self.0.iter().find(|owner| Some(&*owner.id) == run_for).or_else(keeper).or_else(|| self.owner(folder))
    }

    fn behind(&self, view: &View) -> Option<&Owner> {
        self.owner_of(view.id.as_str(), &view.folder, view.agent.as_deref()).filter(|_| !view.is_alone)
    }
}

#[derive(Debug)]
struct Seat {
    /// The session as it would be shown if it were a freelancer.
    own: View,
    /// The agent and the number of the figure that it has.
    figure: Option<(String, u32)>,
    shown: Option<View>,
}

/// Every session has a figure. An agent's first figure is for its own conversation, and the other sessions
/// of its folder stand beside it. Until it has a conversation, a session with no name stands in for it.
#[derive(Debug, Default)]
pub(crate) struct Seating {
    roster: Roster,
    seats: BTreeMap<SessionId, Seat>,
    roster_changed: bool,
}

impl Seating {
    pub fn set_roster(&mut self, roster: Roster) {
        self.roster_changed = true;
        self.roster = roster;
    }

    /// Takes the sessions that have changed, and gives those that look different for it.
    pub fn seat(&mut self, views: Vec<View>) -> Vec<View> {
        let mut touched: BTreeSet<SessionId> = BTreeSet::new();
        if std::mem::take(&mut self.roster_changed) {
            touched.extend(self.seats.keys().cloned());
        }
        let mut agents = BTreeSet::new();
        let mut changes = Vec::new();
        let ending: BTreeSet<SessionId> =
            views.iter().filter(|view| view.state == State::Ended).map(|view| view.id.clone()).collect();
        let mut gone = BTreeSet::new();
        // After `/clear` a process has a new session, and is the same person.
        let mut freed = BTreeMap::new();
        for view in views {
            agents.extend(self.roster.behind(&view).map(|owner| owner.id.clone()));
            if ending.contains(&view.id) && !gone.contains(&view.id) {
                // Its last views go out as they come, under the figure that it had.
                let figure = self.seats.get(&view.id).and_then(|seat| seat.figure.clone());
                if view.state == State::Ended {
                    self.seats.remove(&view.id);
                    gone.insert(view.id.clone());
                    freed.extend(view.pid.zip(figure.clone()));
                }
                changes.push(self.dress(view, figure));
            } else {
                touched.insert(view.id.clone());
                let (figure, shown) =
                    self.seats.remove(&view.id).map_or((None, None), |seat| (seat.figure, seat.shown));
                let figure = figure.or_else(|| freed.remove(&view.pid?));
                self.seats.insert(view.id.clone(), Seat { own: view, figure, shown });
            }
        }
        let seats = touched.iter().filter_map(|id| self.seats.get(id));
        agents.extend(seats.filter_map(|seat| self.roster.behind(&seat.own)).map(|owner| owner.id.clone()));
        for agent in agents {
            touched.extend(self.give_figures(&agent));
        }

        let mut moved = Vec::new();
        for id in touched {
            let Some(seat) = self.seats.get(&id) else { continue };
            let view = self.dress(seat.own.clone(), seat.figure.clone());
            if let Some(seat) = self.seats.get_mut(&id).filter(|seat| seat.shown.as_ref() != Some(&view)) {
                moved.push(seat.shown.insert(view).clone());
            }
        }
        // Whoever gives up a figure does so before another takes it.
        moved.sort_by_key(|view| std::cmp::Reverse(view.persona.clone()));
        changes.append(&mut moved);
        changes
    }

    /// Returns the agent's sessions.
    fn give_figures(&mut self, agent: &str) -> Vec<SessionId> {
        let Some(owner) = self.roster.0.iter().find(|owner| owner.id == agent) else { return Vec::new() };
        let is_theirs = |seat: &&mut Seat| self.roster.behind(&seat.own).is_some_and(|one| one.id == agent);
        let mut seats: Vec<&mut Seat> = self.seats.values_mut().filter(is_theirs).collect();
        let number =
            |seat: &Seat| seat.figure.as_ref().filter(|(of, _)| of == agent).map(|(_, number)| *number);
        // Whoever has a figure comes first, and so keeps it.
        seats.sort_by_key(|seat| (number(seat).unwrap_or(u32::MAX), seat.own.started));
        let first = seats.iter().position(|seat| match &owner.conversation {
            Some(conversation) => seat.own.id.as_str() == conversation,
            None => !seat.own.is_named,
        });
        let mut taken: BTreeSet<u32> = seats.iter().filter_map(|seat| number(seat)).chain([1]).collect();
        for (place, seat) in seats.iter_mut().enumerate() {
            let given = match number(seat) {
                _ if Some(place) == first => Some(1),
                Some(kept @ 2..) => Some(kept),
                // Its number as a freelancer outlasts the daemon, so a restart renames nobody.
                _ => {
                    let own = Persona::from_key(&seat.own.persona).map(|persona| persona.number);
                    own.into_iter().chain(2..).find(|number| taken.insert(*number))
                }
            };
            seat.figure = given.map(|number| (agent.to_owned(), number));
        }
        seats.iter().map(|seat| seat.own.id.clone()).collect()
    }

    fn dress(&self, view: View, figure: Option<(String, u32)>) -> View {
        if view.is_alone {
            // A terminal's name is unique, and a chat's is not.
            let own = if matches!(view.host, Some(Launcher::Bullpen { .. })) {
                view.id.as_str()
            } else {
                &view.name
            };
            return View { persona: format!("terminal:{own}"), ..view };
        }
        let Some(owner) = self.roster.behind(&view) else { return View { agent: None, ..view } };
        let number = figure.map_or(1, |(_, number)| number);
        let keeps_name = view.is_named && number != 1;
        View {
            agent: Some(owner.id.clone()),
            name: if keeps_name { view.name.clone() } else { Persona::numbered(&owner.name, number) },
            is_named: keeps_name,
            persona: owner.persona(number),
            ..view
        }
    }
}
