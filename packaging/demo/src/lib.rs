//! Stand-ins for Claude Code's sessions. They write the registry and the transcripts as Claude Code
//! does, so a real daemon cannot tell. The demo is a team of these, and the tests use them for
//! crowds, for long histories and for bad input.

mod actor;
mod thread;

pub use actor::Actor;
pub use thread::{Thread, Tokens};
