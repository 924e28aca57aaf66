//! What spans several parts of the daemon. Each use case holds the parts that it needs, and no part knows
//! a use case.

mod agent_terminals;
mod answering;
mod callers;
pub mod courier;
mod doctor;
mod focus;
pub mod links;
mod messaging;
mod notifications;
pub mod projects;
mod staffing;
mod stopping;
mod workflows;

pub use self::agent_terminals::{AgentTerminals, Conversation};
pub use self::answering::Answering;
pub use self::callers::Callers;
pub use self::doctor::Doctor;
pub use self::focus::{Focusing, ObjectiveCommand};
pub use self::messaging::Messaging;
pub use self::notifications::Notifications;
pub use self::staffing::{Staffing, Start};
pub use self::stopping::Stopping;
pub use self::workflows::Workflows;
