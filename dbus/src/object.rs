//! Whatever the daemon serves under its object manager.

use zbus::zvariant::OwnedObjectPath;

use crate::names::object_path;
use crate::{
    Agent, Attention, Delivery, Dict, Limit, Privacy, Problem, Project, Record, Request, Review, Run,
    Session, State, Task, Terminal,
};

/// Each kind is named as its record is.
macro_rules! kinds {
    ($($kind:ident),*) => {
        #[derive(Debug, Clone, PartialEq)]
        #[expect(clippy::large_enum_variant, reason = "most objects are sessions, which are the largest")]
        pub enum Object {
            $($kind($kind),)*
        }

        impl Object {
            /// `None` for an interface that is not one of ours, or is from a later daemon.
            pub fn from_properties(interface: &str, properties: &Dict) -> Option<Self> {
                match interface {
                    $($kind::INTERFACE => Some(Self::$kind(Record::from_dict(properties))),)*
                    _ => None,
                }
            }

            pub fn interface(&self) -> &'static str {
                match self {
                    $(Self::$kind(_) => $kind::INTERFACE,)*
                }
            }
        }
    };
}

kinds!(
    Session, Agent, Run, Problem, Request, Delivery, Terminal, Task, Project, Privacy, Attention, Limit,
    Review
);

/// Evaluates `$body` with `$record` bound to the record inside an [`Object`], whatever its type.
#[macro_export]
macro_rules! with_record {
    ($object:expr, $record:ident => $body:expr) => {
        match $object {
            $crate::Object::Session($record) => $body,
            $crate::Object::Agent($record) => $body,
            $crate::Object::Run($record) => $body,
            $crate::Object::Problem($record) => $body,
            $crate::Object::Request($record) => $body,
            $crate::Object::Delivery($record) => $body,
            $crate::Object::Terminal($record) => $body,
            $crate::Object::Task($record) => $body,
            $crate::Object::Project($record) => $body,
            $crate::Object::Privacy($record) => $body,
            $crate::Object::Attention($record) => $body,
            $crate::Object::Limit($record) => $body,
            $crate::Object::Review($record) => $body,
        }
    };
}

impl Object {
    pub fn path(&self) -> OwnedObjectPath {
        match self {
            Self::Session(session) => object_path("session", &session.id),
            Self::Agent(agent) => object_path("agent", &agent.id),
            Self::Run(run) => object_path("run", &run.id),
            Self::Problem(problem) => object_path("problem", problem.file.rsplit('/').next().unwrap_or("")),
            Self::Request(request) => crate::request_path(&request.id),
            Self::Delivery(delivery) => object_path("delivery", &delivery.id),
            Self::Terminal(terminal) => object_path("terminal", &terminal.id),
            Self::Task(task) => object_path("task", &task.id),
            Self::Project(project) => object_path("project", &project.root),
            Self::Privacy(_) => object_path("switch", "privacy"),
            Self::Attention(attention) => crate::attention_path(&attention.session),
            Self::Limit(limit) => crate::limit_path(&limit.account, limit.window),
            Self::Review(review) => object_path("review", &review.id),
        }
    }

    /// It goes as soon as it has been shown to have ended.
    pub fn has_ended(&self) -> bool {
        match self {
            Self::Session(Session { state, .. }) | Self::Run(Run { state, .. }) => *state == State::Ended,
            Self::Delivery(delivery) => delivery.has_ended(),
            Self::Terminal(terminal) => terminal.is_closed(),
            Self::Task(task) => task.is_finished(),
            Self::Privacy(privacy) => !privacy.on,
            Self::Agent(_)
            | Self::Problem(_)
            | Self::Request(_)
            | Self::Project(_)
            | Self::Attention(_)
            | Self::Limit(_)
            | Self::Review(_) => false,
        }
    }
}

/// Every object at one moment, sorted by kind.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// Oldest first.
    pub sessions: Vec<Session>,
    /// The starred first, and then by name.
    pub agents: Vec<Agent>,
    /// Oldest first.
    pub runs: Vec<Run>,
    pub problems: Vec<Problem>,
    /// Oldest first.
    pub requests: Vec<Request>,
    /// Oldest first.
    pub deliveries: Vec<Delivery>,
    /// Oldest first.
    pub terminals: Vec<Terminal>,
    /// Oldest first.
    pub tasks: Vec<Task>,
    pub projects: Vec<Project>,
    pub is_private: bool,
    /// Oldest first. [`Snapshot::queue`] has them in the order of need.
    pub attention: Vec<Attention>,
    /// By account, and the shorter window first.
    pub limits: Vec<Limit>,
    /// By name.
    pub reviews: Vec<Review>,
}

impl Snapshot {
    /// The review of this session, or else of this agent. Either id may be empty.
    pub fn review_of(&self, session: &str, agent: &str) -> Option<&Review> {
        let of_session = self.reviews.iter().find(|review| !session.is_empty() && review.session == session);
        of_session.or_else(|| self.reviews.iter().find(|review| !agent.is_empty() && review.agent == agent))
    }

    pub fn project_of(&self, session: &Session) -> Option<&Project> {
        self.projects.iter().find(|project| project.root == session.project)
    }
}

impl FromIterator<Object> for Snapshot {
    fn from_iter<T: IntoIterator<Item = Object>>(objects: T) -> Self {
        let mut all = Self::default();
        for object in objects {
            match object {
                Object::Session(session) => all.sessions.push(session),
                Object::Agent(agent) => all.agents.push(agent),
                Object::Run(run) => all.runs.push(run),
                Object::Problem(problem) => all.problems.push(problem),
                Object::Request(request) => all.requests.push(request),
                Object::Delivery(delivery) => all.deliveries.push(delivery),
                Object::Terminal(terminal) => all.terminals.push(terminal),
                Object::Task(task) => all.tasks.push(task),
                Object::Project(project) => all.projects.push(project),
                Object::Privacy(privacy) => all.is_private = privacy.on,
                Object::Attention(attention) => all.attention.push(attention),
                Object::Limit(limit) => all.limits.push(limit),
                Object::Review(review) => all.reviews.push(review),
            }
        }
        all.sessions.sort_by(Session::by_age);
        all.agents.sort_by_cached_key(|agent| (!agent.starred, agent.name.to_lowercase(), agent.id.clone()));
        all.runs.sort_by(|a, b| (a.started_usec, &a.id).cmp(&(b.started_usec, &b.id)));
        all.projects.sort_by(|a, b| a.root.cmp(&b.root));
        all.problems.sort_by(|a, b| a.file.cmp(&b.file));
        all.requests.sort_by(|a, b| (a.time_usec, &a.id).cmp(&(b.time_usec, &b.id)));
        all.deliveries.sort_by(|a, b| (a.time_usec, &a.id).cmp(&(b.time_usec, &b.id)));
        all.terminals.sort_by(|a, b| (a.started_usec, &a.id).cmp(&(b.started_usec, &b.id)));
        all.tasks.sort_by(|a, b| (a.time_usec, &a.id).cmp(&(b.time_usec, &b.id)));
        all.attention.sort_by(|a, b| (a.since_usec, &a.session).cmp(&(b.since_usec, &b.session)));
        all.limits.sort_by(|a, b| (&a.account, a.window).cmp(&(&b.account, b.window)));
        all.reviews.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
        all
    }
}
