//! The values that cross the bus. An empty string or a zero means "none" or "not known".
//!
//! A field's name is also its key in the command line's JSON, so a released field is never renamed.

mod allowance;
mod attention;
mod chat;
mod history;
pub mod hive;
mod inbox;
pub mod library;
mod objective;
mod program;
pub mod project;
mod review;
mod session;
mod team;
mod terminal;

pub use self::allowance::*;
pub use self::attention::*;
pub use self::chat::*;
pub use self::history::*;
pub use self::hive::{HiveStatus, Posted, Task};
pub use self::inbox::*;
pub use self::objective::*;
pub use self::program::*;
pub use self::project::Project;
pub use self::review::*;
pub use self::session::*;
pub use self::team::*;
pub use self::terminal::*;
