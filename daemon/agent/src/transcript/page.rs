//! A conversation as messages.

use bullpen_core::RunId;
use std::path::{Path, PathBuf};

use bullpen_core::Time;
use bullpen_dbus::{CallKind, CallStatus, Role};

pub const MAX_TEXT_BYTES: usize = 256 << 10;
/// Of a call's input, and of its result.
pub const MAX_TOOL_BYTES: usize = 32 << 10;
const MAX_PAGE_BYTES: usize = 8 << 20;
/// A result whose call is not found within this many further messages has none.
pub const MAX_OVERRUN: usize = 100;

/// Where a thread's lines are.
#[derive(Debug, Clone)]
pub enum Place {
    Session(PathBuf),
    Run(PathBuf),
    /// Among its session's lines. Those that name no run are its own within `span`.
    Inline {
        path: PathBuf,
        run: String,
        span: std::ops::Range<u64>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub offset: u64,
    /// Of the prompt, or of the reply that it is a part of.
    pub id: String,
    pub time: Option<Time>,
    pub role: Role,
    pub body: Body,
    pub run: Option<RunId>,
    pub clipped: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Body {
    Text(String),
    Thinking(String),
    Error(String),
    Notice(String),
    Tool(Box<Call>),
}

/// The fields are those of [`bullpen_dbus::Message`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Call {
    pub id: String,
    pub tool: String,
    pub summary: String,
    pub input: String,
    pub kind: CallKind,
    pub detail: String,
    pub file: String,
    /// When it began to run, if that was later than the call, as it is after a wait for permission.
    pub began: Option<Time>,
    pub end: Option<End>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct End {
    pub time: Option<Time>,
    pub status: CallStatus,
    pub result: String,
    pub answer: String,
}

impl Place {
    pub fn path(&self) -> &Path {
        let (Self::Session(path) | Self::Run(path) | Self::Inline { path, .. }) = self;
        path
    }
}

pub fn clip(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most)]
}

/// Whether a page that is read backwards may end. It goes on for a while if it has a result and not yet its call.
pub fn is_full(count: usize, bytes: usize, limit: usize, lacks_call: bool) -> bool {
    let enough = count >= limit || (count > 0 && bytes >= MAX_PAGE_BYTES);
    enough && (!lacks_call || count >= limit + MAX_OVERRUN || bytes >= 2 * MAX_PAGE_BYTES)
}
