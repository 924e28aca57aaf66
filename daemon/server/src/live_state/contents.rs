//! The live objects. Each has one writer, and is completed here with what the others know: a
//! session with its cost and its objective, an agent with its session's state.

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_agent::Skipped;
use bullpen_agent::models::Models;
use bullpen_core::{Objective, Roster};
use bullpen_dbus::project::{Overview, Widget};
use bullpen_dbus::{Agent, Need, Object, Request, Run, Session, State, attention_path};
use bullpen_dbus::{LimitWindow, limit_path};
use bullpen_index::Spending;
use zbus::zvariant::OwnedObjectPath;

use super::Update;
use super::extras::Extras;
use crate::wire::{self, Standing};

/// The session of an agent's own chat.
#[derive(Clone, Default, PartialEq)]
pub struct Conversation {
    pub session: String,
    /// It has begun or was chosen, so no other session stands in for it.
    pub is_kept: bool,
}

#[derive(Default)]
pub struct Contents {
    sessions: HashMap<String, Session>,
    runs: HashMap<String, Run>,
    /// In the order in which they claim a folder.
    agents: Vec<Agent>,
    /// All the other kinds, which are shown as they are.
    passing: HashMap<OwnedObjectPath, Object>,
    /// By agent.
    conversations: HashMap<String, Conversation>,
    /// Of each live session.
    spending: HashMap<String, Spending>,
    pub extras: Extras,
    pub models: Arc<Models>,
    pub skipped: Skipped,
}

impl Contents {
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        let sessions = self.sessions.values().cloned().map(Object::Session);
        let runs = self.runs.values().cloned().map(Object::Run);
        sessions.chain(runs).chain(self.agent_objects()).chain(self.passing.values().cloned())
    }

    pub fn agent_objects(&self) -> impl Iterator<Item = Object> {
        self.agents.iter().cloned().map(Object::Agent)
    }

    pub fn session(&self, id: &str) -> Option<&Session> {
        self.sessions.get(id)
    }

    pub fn session_of(&self, pid: u32) -> Option<String> {
        self.sessions.values().find(|session| session.pid == pid).map(|session| session.id.clone())
    }

    pub fn agent(&self, id: &str) -> Option<&Agent> {
        self.agents.iter().find(|agent| agent.id == id)
    }

    pub fn withdraw(&mut self, path: OwnedObjectPath) -> Vec<Update> {
        Vec::from_iter(self.passing.remove(&path).map(|_| Update::Gone(path)))
    }

    pub fn set_conversation(&mut self, agent: &str, conversation: Option<Conversation>) -> Vec<Update> {
        match conversation {
            Some(conversation) => self.conversations.insert(agent.to_owned(), conversation),
            None => self.conversations.remove(agent),
        };
        self.seat_agents()
    }

    pub fn set_objective(&mut self, session: &str, objective: Objective) -> Vec<Update> {
        self.extras.objectives.insert(session.to_owned(), objective);
        if self.is_live(session) { self.show_again(|id| id == session) } else { self.seat_agents() }
    }

    /// Without `shows_session`, the caller is about to show the session itself.
    pub fn set_standing(&mut self, id: &str, standing: Standing, shows_session: bool) -> Vec<Update> {
        let mut updates = match standing.attention.clone() {
            Some(attention) => self.show(Object::Attention(attention)),
            None => self.withdraw(attention_path(id)),
        };
        if self.is_live(id) || !shows_session {
            self.extras.standings.insert(id.to_owned(), standing);
        }
        if shows_session {
            updates.extend(self.show_again(|own| own == id));
            updates.extend(self.seat_agents());
        }
        updates
    }

    pub fn is_live(&self, session: &str) -> bool {
        self.sessions.contains_key(session)
    }

    pub fn roster(&self) -> Roster {
        let owner = |agent: &Agent| {
            let kept = self.conversations.get(&agent.id).filter(|conversation| conversation.is_kept);
            wire::owner(agent, kept.map(|conversation| conversation.session.clone()))
        };
        Roster(self.agents.iter().map(owner).collect())
    }

    pub fn show(&mut self, mut object: Object) -> Vec<Update> {
        let nothing = Spending::default();
        let mut requests = Vec::new();
        if let Object::Request(request) = &mut object
            && let Some(session) = self.sessions.get(&request.session)
        {
            add_context(request, session);
        }
        let changed = match &mut object {
            Object::Session(session) => {
                wire::price_session(
                    session,
                    self.spending.get(&session.id).unwrap_or(&nothing),
                    &self.models,
                );
                self.extras.complete(session);
                if session.state == State::Ended {
                    self.spending.remove(&session.id);
                }
                requests = self.update_requests_of(session);
                keep(&mut self.sessions, &session.id, session, session.state)
            }
            Object::Run(run) => {
                let spending = self.spending.get(&run.session).unwrap_or(&nothing);
                wire::price_run(run, spending.cost(Some(&run.id), &self.models));
                keep(&mut self.runs, &run.id, run, run.state)
            }
            passing if passing.has_ended() => self.passing.remove(&passing.path()).is_some(),
            passing => self.passing.insert(passing.path(), passing.clone()).as_ref() != Some(passing),
        };
        let mut updates = Vec::from_iter(changed.then(|| Update::Object(object.into())));
        updates.extend(requests);
        updates.extend(self.seat_agents());
        updates
    }

    /// A transcript may tell of a prompt or a branch only after the request that came of it.
    fn update_requests_of(&mut self, session: &Session) -> Vec<Update> {
        if session.state != State::Waiting {
            return Vec::new();
        }
        let mut changed = Vec::new();
        for object in self.passing.values_mut() {
            if let Object::Request(request) = object
                && request.session == session.id
                && add_context(request, session)
            {
                changed.push(Update::Object(object.clone().into()));
            }
        }
        changed
    }

    pub fn set_spending(&mut self, session: &str, spending: Spending) -> Vec<Update> {
        if !self.is_live(session) {
            return Vec::new();
        }
        self.spending.insert(session.to_owned(), spending);
        self.show_again(|id| id == session)
    }

    pub fn set_project(&mut self, project: &Arc<Overview>, is_shown: bool) -> Vec<Update> {
        let (root, object) = (project.root.clone(), Object::Project(project.in_brief()));
        let mut updates = if is_shown { self.show(object) } else { self.withdraw(object.path()) };
        if is_shown {
            self.extras.projects.insert(root.clone(), project.clone());
        } else {
            self.extras.projects.remove(&root);
        }
        let focused = self.sessions.values().filter(|session| session.project == root && session.has_focus());
        let focused = Vec::from_iter(focused.map(|session| session.id.clone()));
        updates.extend(self.show_again(|id| focused.iter().any(|one| one == id)));
        updates
    }

    /// A session that is not live has no widgets.
    pub fn widgets(&self, id: &str, chosen: Option<&str>) -> Vec<Widget> {
        let Some(session) = self.sessions.get(id) else { return Vec::new() };
        let needs = self.passing.values().filter_map(|object| match object {
            Object::Attention(other) if other.session != id && other.need() != Need::Unknown => {
                Some(other.kind)
            }
            Object::Request(request) if request.session.is_empty() => Some(Need::Request),
            _ => None,
        });
        let project = self.extras.projects.get(&session.project).cloned().unwrap_or_default();
        let limit = |window: &LimitWindow| match self.passing.get(&limit_path(&session.account, *window)) {
            Some(Object::Limit(limit)) => Some(limit.widget()),
            _ => None,
        };
        let limits = LimitWindow::KNOWN.iter().filter_map(limit);
        let review = self.passing.values().filter_map(|object| match object {
            Object::Review(review) if review.session == id => Some(review.widgets()),
            _ => None,
        });
        let of_project = project.widgets(session, chosen, &Vec::from_iter(needs));
        limits.chain(of_project).chain(review.flatten()).collect()
    }

    pub fn set_agents(&mut self, agents: Vec<Agent>) -> Vec<Update> {
        let before = std::mem::replace(&mut self.agents, agents);
        self.seat_agents();
        let mut updates = Vec::new();
        for gone in before.iter().filter(|old| self.agent(&old.id).is_none()) {
            updates.push(Update::Gone(Object::Agent(gone.clone()).path()));
        }
        for changed in self.agents.iter().filter(|agent| !before.contains(agent)) {
            updates.push(Update::Object(Object::Agent(changed.clone()).into()));
        }
        updates
    }

    pub fn show_again(&mut self, is_affected: impl Fn(&str) -> bool) -> Vec<Update> {
        let sessions =
            self.sessions.values().filter(|session| is_affected(&session.id)).cloned().map(Object::Session);
        let runs = self.runs.values().filter(|run| is_affected(&run.session)).cloned().map(Object::Run);
        let objects: Vec<Object> = sessions.chain(runs).collect();
        objects.into_iter().flat_map(|object| self.show(object)).collect()
    }

    /// Gives each agent the session that its figure shows, and returns those who changed.
    fn seat_agents(&mut self) -> Vec<Update> {
        let owned = self.sessions.values().filter(|session| !session.agent.is_empty());
        let by_figure: HashMap<_, _> =
            owned.map(|session| ((&session.agent, &session.persona), session)).collect();
        let mut changed = Vec::new();
        for agent in &mut self.agents {
            let shown = by_figure.get(&(&agent.id, &agent.persona));
            let (session, state) =
                shown.map_or((String::new(), State::Idle), |shown| (shown.id.clone(), shown.state));
            let conversation = self.conversations.get(&agent.id).cloned().unwrap_or_default().session;
            let aim = if shown.is_none() {
                self.extras.line_at_rest(&agent.id, &conversation)
            } else {
                String::new()
            };
            let attention = match (shown, self.passing.get(&attention_path(&conversation))) {
                (Some(shown), _) => shown.attention,
                (None, Some(Object::Attention(attention))) => attention.need(),
                (None, _) => Need::Unknown,
            };
            if (&agent.session, agent.state, agent.attention, &agent.conversation, &agent.aim)
                != (&session, state, attention, &conversation, &aim)
            {
                agent.attention = attention;
                (agent.session, agent.state, agent.conversation, agent.aim) =
                    (session, state, conversation, aim);
                changed.push(Update::Object(Object::Agent(agent.clone()).into()));
            }
        }
        changed
    }
}

/// Returns whether that changes the request.
fn add_context(request: &mut Request, session: &Session) -> bool {
    let before = [&request.prompt, &request.folder, &request.branch];
    let is_news = before != [&session.prompt, &session.cwd, &session.branch];
    request.prompt.clone_from(&session.prompt);
    request.folder.clone_from(&session.cwd);
    request.branch.clone_from(&session.branch);
    is_news
}

/// Returns whether there is anything new to tell.
fn keep<T: Clone + PartialEq>(live: &mut HashMap<String, T>, id: &str, record: &T, state: State) -> bool {
    let before =
        if state == State::Ended { live.remove(id) } else { live.insert(id.to_owned(), record.clone()) };
    before.as_ref() != Some(record)
}
