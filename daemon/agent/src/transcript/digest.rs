//! What the indexes keep of a transcript.

use bullpen_core::{Assignment, RunId, SessionId, Time, TitleSource, one_line};
use bullpen_dbus::{CallStatus, Role};

use super::Bookmark;
use crate::models::{Terms, Tokens};
use crate::skipped::Skipped;

const MAX_REPORT_BYTES: usize = 16 << 10;

/// A session's own conversation, or one run's. An older session's file holds its runs too.
/// The text index stores it as JSON, so a change of its fields needs that index to be built again.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Thread {
    /// Empty for the session's own.
    pub run: String,
    /// Where its first line is.
    pub start: u64,
    /// The session that its first line names, for a file whose path does not.
    pub named_session: String,
    /// The first, however often it changes.
    pub cwd: String,
    pub title: String,
    /// How good the source of the title is. A better source replaces the title.
    pub title_rank: u8,
    pub branch: String,
    pub model: String,
    pub context: u64,
    /// The size of the context that it has asked for, or 0 for its model's usual one.
    pub context_size: u64,
    /// In milliseconds, of the first and the last message. Both are 0 while it has none.
    pub started: u64,
    pub updated: u64,
    pub has_messages: bool,
    pub specialist: String,
    pub description: String,
    pub call: String,
    pub parent: String,
    pub brief: String,
    pub answer: String,
    /// Empty unless its last line ends it.
    pub outcome: String,
}

impl Thread {
    pub fn retitle(&mut self, source: TitleSource, title: &str) {
        let title = one_line(title);
        if !title.is_empty() && source.replaces(self.title_rank) {
            (self.title, self.title_rank) = (title, source as u8);
        }
    }
}

/// As much as is kept of a run's brief or its answer.
pub fn report(text: &str) -> String {
    super::page::clip(text, MAX_REPORT_BYTES).to_owned()
}

#[derive(Debug)]
pub struct Said {
    pub run: String,
    pub offset: u64,
    pub role: Role,
    pub time: Time,
    pub text: String,
}

#[derive(Debug)]
pub struct CallStart {
    pub id: String,
    pub run: String,
    pub time: Time,
    /// The call begins to run at this time, and so any wait for permission is over.
    pub is_running: bool,
    pub tool: String,
    pub summary: String,
    /// The absolute path of the file that it edits.
    pub edits: Option<String>,
    /// Whom it calls, and with what words.
    pub assignment: Option<Assignment>,
    pub brief: Option<String>,
}

#[derive(Debug)]
pub struct CallEnd {
    pub id: String,
    pub time: Time,
    pub status: CallStatus,
    /// It has waited for the user.
    pub was_asked: bool,
    pub started_run: Option<RunId>,
    /// It waited for that run, which is therefore over.
    pub awaited_run: bool,
    pub added: u32,
    pub removed: u32,
}

/// One stretch of a file. Only the threads cover all that has been read of it.
#[derive(Debug, Default)]
pub struct Digest {
    /// The file was cut or replaced, so what was known of it is void.
    pub starts_over: bool,
    pub bookmark: Bookmark,
    pub threads: Vec<Thread>,
    pub said: Vec<Said>,
    pub calls: Vec<CallStart>,
    pub ends: Vec<CallEnd>,
    /// The skills and commands that were typed or called. Each has a key that is the same wherever that use is
    /// written, since a call has two lines, and a fork copies them.
    pub skills: Vec<(String, String)>,
    pub skipped: Skipped,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    /// The same in every line of the reply, and in every copy of those.
    pub id: String,
    /// A gateway may give many replies one id. The time of the first line tells those apart, and a copy keeps it.
    pub began: Option<Time>,
    /// A reply with this id that began at another time is another reply. Without this it is the same one.
    pub is_dated: bool,
    pub model: String,
    pub time: Option<Time>,
    pub tokens: Tokens,
    /// The [`Tokens::band`] of its largest request. The tokens are the sum of several if the server ran tools.
    pub band: u64,
    pub terms: Terms,
    /// The line itself says that it came from another session.
    pub copied: bool,
}

impl Reply {
    /// A reply of one line. `usd` is its price as its program has stated it, or zero.
    pub fn new(id: String, model: &str, time: Option<Time>, tokens: Tokens, usd: f64) -> Self {
        let tokens = Tokens { stated_nano_usd: (usd * 1e9).round() as u64, ..tokens };
        let terms = if tokens.stated_nano_usd > 0 { Terms::PRICED } else { Terms::empty() };
        let model = if model.is_empty() { "unknown" } else { model }.to_owned();
        Self {
            id,
            began: time,
            is_dated: false,
            model,
            time,
            tokens,
            band: tokens.band(),
            terms,
            copied: false,
        }
    }
}

#[derive(Debug, Default)]
pub struct Scan {
    pub replies: Vec<Reply>,
    /// The working folder and the session that the first line with a folder names.
    pub origin: Option<(String, String)>,
    /// The session under which the conversation went on after the last of the replies.
    pub continued_in: Option<SessionId>,
    pub bookmark: Bookmark,
    /// What the next scan of this file has to know of this one, in the reader's own terms.
    pub carry: String,
}
