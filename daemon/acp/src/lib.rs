//! Any program that speaks version 1 of the Agent Client Protocol. Bullpen runs such a program in a chat, and keeps
//! the transcript itself, since the protocol has no way to read one but to start the program.

mod call;
mod chat;
mod gemini;
mod handshake;
mod journal;
mod opencode;
mod profile;
mod program;
mod turn;

pub use self::program::{built_in, named};
