//! Everything that Bullpen knows about Codex, measured on the version that the tests pin. Neither its files nor
//! its app server's protocol is a promised format, so whatever is not understood is skipped.

mod chat;
mod config;
mod home;
mod item;
mod locks;
mod modes;
mod program;
mod queue;
mod request;
mod rollout;
mod shared;
mod usage;
mod watcher;

pub use self::program::program;

const NAME: &str = "codex";
const TITLE: &str = "Codex";
/// A command gets its thread's id in this.
const THREAD_VARIABLE: &str = "CODEX_THREAD_ID";
