//! What any coding agent's program is to the daemon.
//!
//! A crate such as `bullpen-claude` makes a [`Program`] from these traits, and the rest of the daemon sees only
//! the traits and the types here. The other modules are what those crates have in common.
//!
//! | Trait | Job |
//! |---|---|
//! | [`Discovery`] | Finding the sessions that somebody else runs, in a registry and from hooks |
//! | [`Liaison`] | The same for a program that has a connection in place of those |
//! | [`Transcripts`] | Finding and reading what was said |
//! | [`Driver`] | Running a process: its arguments, its protocol, and which folders it may load |
//! | [`Setup`] | Installing what the program needs from Bullpen, and checking that |

mod color;
pub mod discovery;
pub mod driver;
mod executable;
pub mod form;
mod hook_body;
pub mod json;
pub mod liaison;
pub mod models;
mod program;
pub mod prompt;
pub mod purpose;
mod report;
pub mod request_ids;
mod setup;
mod skipped;
pub mod tool;
pub mod transcript;
pub mod trust;

pub use self::color::{COLORS, color};
pub use self::discovery::Discovery;
pub use self::driver::Driver;
pub use self::executable::{Executable, version_numbers};
pub use self::hook_body::{HookBody, MAX_HOOK_BYTES, TooLarge};
pub use self::liaison::Liaison;
pub use self::program::{NamedProgram, Program, Programs};
pub use self::report::read_report;
pub use self::setup::{
    HookTrial, MCP_ARGUMENTS, MCP_VARIABLES, Retention, Settings, Setup, change_files, check_version,
};
pub use self::skipped::Skipped;
pub use self::transcript::Transcripts;
