//! Transcripts whose lines can each be read alone. A program says what a line means, in a [`Format`], and gets
//! every reader from that.

mod digest;
mod layout;
mod page;
mod tail;
mod turns;

use std::collections::HashSet;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use bullpen_core::{Assignment, Fact, Remark, RunId, SessionId, Time, TitleSource};
use bullpen_dbus::CallStatus;

use self::layout::Layout;
use super::lines::Lines;
use super::page::{Message, Place};
use super::{Bookmark, Digest, Fate, Follower, Scan, Thread, Transcript, Transcripts};
use crate::Skipped;
use crate::discovery::HIVE_MARK;
use crate::driver::TurnEnd;
use crate::json::Object;
use crate::tool::ToolUse;

/// Every method may block.
pub trait Format: Send + Sync {
    /// Whose transcript this file is, if it is one.
    fn identify(&self, path: &Path) -> Option<(SessionId, Option<RunId>)>;

    fn read(&self, line: &Object<'_>, skipped: &mut Skipped) -> Line;

    /// Adds the replies in a block of whole lines. [`Scan::carry`] is empty at the start of a file.
    fn scan(&self, block: &[u8], scan: &mut Scan);

    /// For a program that keeps titles apart from its transcripts.
    fn title(&self, _session: &SessionId) -> Option<String> {
        None
    }
}

#[derive(Debug, Default)]
pub struct Line {
    pub time: Option<Time>,
    /// Its place in the file, for a format that numbers its lines.
    pub number: Option<u64>,
    /// Its id and that of the line before it, for a format whose lines form a tree.
    pub lineage: Option<(String, String)>,
    pub items: Vec<Item>,
}

/// What the first line of a file says.
#[derive(Debug, Clone, Default)]
pub struct Head {
    pub cwd: String,
    pub branch: String,
    pub assignment: Assignment,
    /// The lines before the one with this number are copies of its parent's.
    pub first_own: u64,
}

#[derive(Debug)]
pub enum Item {
    Head(Head),
    /// The next prompt begins a turn. Any other prompt joins one.
    Began,
    /// The turn that had ended goes on, as when a request is tried again.
    Resumed,
    Ended(TurnEnd),
    Prompt {
        id: String,
        text: String,
    },
    Text {
        reply: String,
        text: String,
    },
    Thinking {
        reply: String,
        text: String,
    },
    Notice(String),
    /// A `wrapper` gives way to the calls that are written between it and its result.
    Call {
        id: String,
        used: ToolUse,
        is_wrapper: bool,
        began: Option<Time>,
    },
    /// The `detail` is empty unless the result knows better than the call.
    Result {
        id: String,
        status: CallStatus,
        text: String,
        detail: String,
    },
    Title(TitleSource, String),
    /// What no message shows, such as the model.
    Fact(Fact),
}

impl Item {
    pub fn call(id: String, used: ToolUse) -> Self {
        Self::Call { id, used, is_wrapper: false, began: None }
    }

    fn title(&self) -> Option<(TitleSource, &str)> {
        match self {
            Self::Title(source, title) => Some((*source, title)),
            Self::Prompt { id, text } if !id.starts_with(HIVE_MARK) => {
                Some((TitleSource::of_prompt(text), text))
            }
            _ => None,
        }
    }
}

pub struct Plain {
    format: Arc<dyn Format>,
    layout: Layout,
}

impl Plain {
    /// The files lie up to `depth` folders below `root`.
    pub fn new(format: Arc<dyn Format>, root: PathBuf, depth: usize) -> Arc<Self> {
        Arc::new(Self { layout: Layout::new(format.clone(), root, depth), format })
    }

    pub fn head(&self, path: &Path) -> io::Result<Head> {
        Ok(Reader::open(&self.format, path)?.0.head)
    }
}

/// Reads the lines of one file.
struct Reader {
    format: Arc<dyn Format>,
    head: Head,
}

impl Reader {
    fn open(format: &Arc<dyn Format>, path: &Path) -> io::Result<(Self, Lines)> {
        let (mut reader, mut lines) =
            (Self { format: format.clone(), head: Head::default() }, Lines::open(path)?);
        lines.backwards(1, |_, first| {
            if let Some(Item::Head(head)) =
                reader.read(first, &mut Skipped::default()).items.into_iter().next()
            {
                reader.head = head;
            }
            false
        })?;
        Ok((reader, lines))
    }

    fn read(&self, bytes: &[u8], skipped: &mut Skipped) -> Line {
        let text = bytes.to_str_lossy();
        let Some(fields) = Object::parse(text.trim_start_matches('\u{feff}')) else {
            skipped.broken_lines += u64::from(!text.trim().is_empty());
            return Line::default();
        };
        let line = self.format.read(&fields, skipped);
        if line.number.is_some_and(|number| number < self.head.first_own) { Line::default() } else { line }
    }
}

impl Transcripts for Plain {
    fn root(&self) -> &Path {
        &self.layout.root
    }

    fn folders(&self) -> Vec<PathBuf> {
        self.layout.folders()
    }

    fn may_be_folder(&self, path: &Path) -> bool {
        self.layout.may_be_folder(path)
    }

    fn at(&self, path: &Path) -> Option<Transcript> {
        self.layout.at(path)
    }

    fn find_under(&self, folder: &Path) -> Vec<(Transcript, Metadata)> {
        self.layout.find(|found| found.path.starts_with(folder))
    }

    fn find_session(&self, session: &SessionId) -> Vec<(Transcript, Metadata)> {
        self.layout.find(|found| found.session.as_ref() == Some(session))
    }

    fn find_sessions(&self, sessions: &HashSet<&str>) -> Vec<(Transcript, Metadata)> {
        self.layout.find(|found| found.session.as_ref().is_some_and(|own| sessions.contains(own.as_str())))
    }

    fn find_own(&self, _: &[PathBuf], session: &SessionId) -> Option<PathBuf> {
        let own = self.layout.find(|found| found.session.as_ref() == Some(session) && found.run.is_none());
        own.into_iter().max_by_key(|(_, file)| file.modified().ok()).map(|(own, _)| own.path)
    }

    fn follow(&self, transcript: Transcript) -> Box<dyn Follower> {
        Box::new(tail::Tail::new(self.format.clone(), transcript))
    }

    fn digest(
        &self,
        transcript: &Transcript,
        from: Bookmark,
        threads: Vec<Thread>,
        budget: u64,
    ) -> io::Result<Digest> {
        digest::read(&self.format, transcript, from, threads, budget)
    }

    fn scan_usage(
        &self,
        transcript: &Transcript,
        from: Bookmark,
        carry: &str,
        budget: u64,
    ) -> io::Result<Scan> {
        let mut lines = Lines::open(&transcript.path)?;
        let from = if lines.continues(from) { from.offset } else { 0 };
        let mut scan = Scan { carry: if from > 0 { carry } else { "" }.to_owned(), ..Scan::default() };
        scan.bookmark = lines.blocks(from, budget, |_, block| self.format.scan(block, &mut scan))?;
        Ok(scan)
    }

    fn page(&self, place: &Place, before: u64, limit: usize) -> io::Result<(Vec<Message>, bool)> {
        page::read(&self.format, place.path(), before, limit)
    }

    fn later_offset(&self, place: &Place, from: u64, count: usize) -> io::Result<Option<u64>> {
        page::later_offset(&self.format, place.path(), from, count)
    }

    fn fate(&self, transcript: &Path, from: u64, id: &str) -> io::Result<Fate> {
        turns::fate(&self.format, transcript, from, id)
    }

    fn remarks(&self, transcript: &Path, since: Time, most: usize) -> io::Result<Vec<(Time, Remark)>> {
        turns::remarks(&self.format, transcript, since, most)
    }

    /// Such a file is made at the first prompt.
    fn has_messages(&self, _: &Path) -> io::Result<bool> {
        Ok(true)
    }
}
