//! stream-json: how a Claude Code with no terminal is driven, one JSON object to a line each way.
//!
//! One malformed line of input ends the process, so every line is made here.

mod input;
mod output;

pub use self::input::{Control, Image, answer, control, message, refusal};
pub use self::output::{Block, Command, Greeting, Output, Progress, TurnEnd, read};
