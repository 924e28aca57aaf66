//! What spans several parts of the daemon. Each use case holds the parts that it needs, and no part knows
//! a use case.

mod agent_terminals;
mod answering;
mod attending;
mod callers;
pub mod courier;
mod crew;
mod doctor;
mod focus;
mod forgetting;
mod forwarding;
mod installing;
pub mod links;
mod messaging;
mod notifications;
pub mod overspending;
mod panes;
pub mod projects;
mod restoring;
mod retries;
mod reviewing;
mod staffing;
mod starting;
mod stopping;
mod teammates;
mod workflows;

pub use self::agent_terminals::{AgentTerminals, Conversation};
pub use self::answering::Answering;
pub use self::attending::Attending;
pub use self::callers::Callers;
pub use self::crew::ReviewCrew;
pub use self::doctor::Doctor;
pub use self::focus::{Focusing, ObjectiveCommand};
pub use self::forgetting::Forgetting;
pub use self::forwarding::Forwarding;
pub use self::installing::Installing;
pub use self::messaging::{Manner, Messaging};
pub use self::notifications::Notifications;
pub use self::restoring::Restoring;
pub use self::retries::Retries;
pub use self::reviewing::Reviewing;
pub use self::staffing::{Staffing, Start};
pub use self::starting::Starting;
pub use self::stopping::Stopping;
pub use self::teammates::Teammates;
pub use self::workflows::Workflows;
