//! Transcripts: one JSON object a line, in a file for each session and for each of its subagents.
//!
//! `line` says what a line means, once for every reader: the live [`Tail`], the [`Digest`] for the
//! index, and the [`page`]s of a conversation. Only [`usage`] has a parser of its own, for speed.

mod digest;
mod facts;
mod fate;
mod layout;
mod line;
mod lines;
pub mod page;
mod tail;
pub mod usage;
mod user_text;

pub use self::digest::{CallEnd, CallStart, Digest, Said, Thread};
pub use self::fate::{Fate, fate, has_messages};
pub use self::layout::{
    Transcript, assignment, find_all, find_session, latest_in, project_folders, run_folders, session_around,
};
pub(crate) use self::line::parse_time;
pub use self::line::{CallStatus, Role};
pub use self::lines::Bookmark;
pub use self::tail::Tail;
pub(crate) use self::user_text::words_of;
