//! Answers that take more than one source: the live state for the present, and the history and the
//! indexes for the past. Where they disagree, the live state is right.

mod conversation;
mod decisions;
mod definitions;
mod edits;
mod paths;
mod recaps;
mod runs;
mod search;
mod sessions;
mod specialists;
mod spenders;
mod usage;

pub use self::conversation::Conversations;
pub use self::decisions::decisions;
pub use self::definitions::{count_uses, project_folders};
pub use self::edits::Edits;
pub use self::paths::{suggest_files, suggest_folders};
pub use self::recaps::{Recaps, TurnCosts};
pub use self::runs::Runs;
pub use self::search::search;
pub use self::sessions::{SessionFilter, Sessions};
pub use self::specialists::Specialists;
pub use self::spenders::spenders;
pub use self::usage::usage;
