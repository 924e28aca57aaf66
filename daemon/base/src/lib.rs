//! Plumbing that has no subject of its own. It knows no capability, and no coding agent's program.

pub mod choose;
pub mod clock;
pub mod command;
pub mod compressed;
pub mod database;
pub mod environment;
pub mod folder;
pub mod git;
pub mod id;
pub mod parallel;
pub mod ports;
pub mod process;
pub mod repository;
pub mod small_file;
pub mod supervisor;
pub mod task;
pub mod tree;
pub mod watch;
pub mod yaml;
