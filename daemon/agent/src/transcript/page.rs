//! A conversation as messages.

use bullpen_core::RunId;
use std::path::{Path, PathBuf};

use bullpen_core::Time;
use bullpen_dbus::{CallStatus, Role};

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
    Tool { id: String, tool: String, summary: String, input: String, end: Option<End> },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct End {
    pub time: Option<Time>,
    pub status: CallStatus,
    pub result: String,
}

impl Place {
    pub fn path(&self) -> &Path {
        let (Self::Session(path) | Self::Run(path) | Self::Inline { path, .. }) = self;
        path
    }
}
