//! Everything that Bullpen knows about Claude Code's files, hooks and protocols, measured on the version that
//! the tests pin. None of it is a promised format, so whatever is not understood is skipped and
//! counted in a [`bullpen_agent::Skipped`].
//!
//! The daemon sees this crate only through [`programs`]. The public modules are for the library, whose subject is
//! Claude Code's own files, and for the fuzzer.

mod config;
pub mod definitions;
mod diagnose;
pub mod executable;
pub mod frontmatter;
mod hook;
mod launch;
pub mod library;
mod limits;
mod mcp_server;
mod outside;
mod plugin;
mod probe;
mod program;
mod prompt;
mod registry;
mod retention;
mod running_output;
mod screen;
mod state_file;
mod status_line;
pub mod stream;
mod tool;
pub mod transcript;
mod trust;
mod unregistered;
mod yaml;

pub use self::config::ConfigDir;
pub use self::program::programs;

const NAME: &str = "claude";
