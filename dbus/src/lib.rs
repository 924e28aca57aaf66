//! The contract between the daemon and its clients: names, wire types, errors and the way in.
//!
//! Whatever is released here is only ever added to. `interfaces/*.xml` states the same contract
//! for other languages, and a test compares it with the running daemon.

pub mod access;
pub mod accounts;
mod client;
mod closed_set;
mod connect;
pub mod diff;
mod error;
mod local;
pub mod login;
mod mirror;
mod names;
mod object;
mod paths;
mod programs;
mod record;
mod ssh;
pub mod user_units;
mod wire;
mod words;

pub use client::{Client, Index, Options, Page};
pub use connect::{ConnectError, Host, Start};
pub use error::{DAEMON_IS_OLDER, Error};
pub use local::{is_daemon_running, open_socket};
pub use mirror::{Change, Mirror};
pub use names::*;
pub use object::{Object, Snapshot};
pub use paths::{BUS_SOCKET, HTTP_SOCKET, NoHome, Paths, config_home, data_home};
pub use programs::{EDITOR, PROGRAM_HOMES, has_display, in_new_session, sibling_program};
pub use record::{Dict, Record};
pub use ssh::{BRIDGE_READY, BRIDGE_STOPPED, BadTarget, Ssh};
pub use wire::*;
pub use words::*;
