//! What any coding agent's program is to the daemon.
//!
//! A crate such as `bullpen-claude` makes a [`Program`] from four traits, and the rest of the daemon sees only
//! those traits and the types here.
//!
//! | Trait | Job |
//! |---|---|
//! | [`Discovery`] | Finding the sessions that somebody else runs, and reaching them |
//! | [`Transcripts`] | Finding and reading what was said |
//! | [`Driver`] | Running a process: its arguments, its protocol, and which folders it may load |
//! | [`Setup`] | Installing what the program needs from Bullpen, and checking that |

mod color;
pub mod discovery;
pub mod driver;
mod executable;
mod hook_body;
pub mod models;
mod program;
pub mod prompt;
mod setup;
mod skipped;
pub mod transcript;

pub use self::color::{COLORS, color};
pub use self::discovery::Discovery;
pub use self::driver::Driver;
pub use self::executable::Executable;
pub use self::hook_body::{HookBody, MAX_HOOK_BYTES, TooLarge};
pub use self::program::{Program, Programs};
pub use self::setup::{HookTrial, Retention, Setup};
pub use self::skipped::Skipped;
pub use self::transcript::Transcripts;
