//! Everything that Bullpen knows about Claude Code's files, hooks and protocols, measured on the version that
//! the tests pin. None of it is a promised format, so whatever is not understood is skipped and
//! counted in a [`Skipped`].

mod config;
pub mod definitions;
pub mod frontmatter;
pub mod hook;
mod json;
pub mod launch;
pub mod library;
pub mod models;
pub mod outside;
pub mod plugin;
pub mod probe;
pub mod prompt;
mod purpose;
pub mod registry;
mod skipped;
mod small_file;
pub mod state_file;
pub mod status;
pub mod status_line;
pub mod stream;
mod tool;
pub mod transcript;
pub mod trust;
pub mod yaml;

pub use config::ConfigDir;
pub use skipped::Skipped;
pub use small_file::{SMALL_FILE_BYTES, read_small_bytes, read_small_file, replace_file};
