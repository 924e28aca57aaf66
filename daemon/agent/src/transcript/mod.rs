//! The files in which a program keeps what was said: one for each session, and perhaps one for each of its runs.

mod digest;
pub mod lines;
pub mod page;
pub mod plain;

use std::collections::HashSet;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use bullpen_core::{Fact, Remark, RunId, SessionId, Time};

pub use self::digest::{CallEnd, CallStart, Digest, Reply, Said, Scan, Thread, report};
use self::page::{Message, Place};
use crate::Skipped;
use crate::driver::TurnEnd;

/// Every method may block.
pub trait Transcripts: Send + Sync {
    /// The folder under which all of the program's transcripts are.
    fn root(&self) -> &Path;

    /// The folders that hold sessions' own transcripts. The daemon watches each.
    fn folders(&self) -> Vec<PathBuf>;

    /// Whether one of those folders may have appeared at this path, or gone from it.
    fn may_be_folder(&self, path: &Path) -> bool;

    /// The transcript at `path`, or the one that the file there describes.
    fn at(&self, path: &Path) -> Option<Transcript>;

    /// Every transcript in or under `folder`.
    fn find_under(&self, folder: &Path) -> Vec<(Transcript, Metadata)>;

    /// The transcripts of a session and of its runs.
    fn find_session(&self, session: &SessionId) -> Vec<(Transcript, Metadata)>;

    /// The same for all the sessions with these ids, in one pass.
    fn find_sessions(&self, sessions: &HashSet<&str>) -> Vec<(Transcript, Metadata)>;

    /// A session's own transcript, in any of these [`Transcripts::folders`].
    fn find_own(&self, folders: &[PathBuf], session: &SessionId) -> Option<PathBuf>;

    /// The folder in which the runs of the session with this transcript get theirs, if they have one.
    fn runs_folder(&self, _own: &Path) -> Option<PathBuf> {
        None
    }

    /// `folder` and those under it in which a run's transcript may appear.
    fn run_folders(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The session in whose [`Transcripts::runs_folder`] this path lies.
    fn session_around(&self, _path: &Path) -> Option<SessionId> {
        None
    }

    fn follow(&self, transcript: Transcript) -> Box<dyn Follower>;

    /// Reads about `budget` bytes at most, and carries on with the `threads` of the last reading.
    fn digest(
        &self,
        transcript: &Transcript,
        from: Bookmark,
        threads: Vec<Thread>,
        budget: u64,
    ) -> io::Result<Digest>;

    /// Finds the tokens of each reply, in about `budget` bytes at most. `carry` is that of the last scan.
    fn scan_usage(
        &self,
        transcript: &Transcript,
        from: Bookmark,
        carry: &str,
        budget: u64,
    ) -> io::Result<Scan>;

    /// Returns about `limit` messages that start before the offset `before`, oldest first, and whether any
    /// come before those.
    fn page(&self, place: &Place, before: u64, limit: usize) -> io::Result<(Vec<Message>, bool)>;

    /// The offset before which a page ends about `count` messages after `from`, unless the file ends sooner.
    fn later_offset(&self, place: &Place, from: u64, count: usize) -> io::Result<Option<u64>>;

    /// `from` is the length that the transcript had when the message with this `id` was sent.
    fn fate(&self, transcript: &Path, from: u64, id: &str) -> io::Result<Fate>;

    /// The remarks of the last `most` turns, but none of a turn that was over by `since`.
    fn remarks(&self, transcript: &Path, since: Time, most: usize) -> io::Result<Vec<(Time, Remark)>>;

    /// Whether the transcript has a conversation that can be resumed.
    fn has_messages(&self, transcript: &Path) -> io::Result<bool>;
}

/// Follows the end of one transcript.
pub trait Follower: Send {
    fn path(&self) -> &Path;

    /// Reports the facts in what was added since the last call. Their times never run backwards.
    fn read(
        &mut self,
        now: Time,
        skipped: &mut Skipped,
        report: &mut dyn FnMut(Time, Fact),
    ) -> io::Result<()>;
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Transcript {
    pub path: PathBuf,
    pub session: Option<SessionId>,
    pub run: Option<RunId>,
}

/// How far a file has been read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Bookmark {
    pub offset: u64,
    /// A hash of the inode and the bytes before the offset, which shows whether it is still the same file.
    pub seam: u32,
}

/// What has become of a message that was sent to a session.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fate {
    /// It is in the conversation.
    pub arrived: bool,
    /// How the turn that it started or joined has ended.
    pub end: Option<TurnEnd>,
    /// The texts that an interrupt has taken out of the session's queue since it was sent. They have no id.
    pub cancelled: Vec<String>,
}

/// Drops the first turn of these if it was over by `since`.
pub fn turns_since(mut remarks: Vec<(Time, Remark)>, since: Time) -> Vec<(Time, Remark)> {
    let second = remarks.iter().skip(1).position(|(_, remark)| remark.begins_turn()).map(|place| place + 1);
    let first_turn = ..second.unwrap_or(remarks.len());
    let last = remarks[first_turn].iter().rfind(|(_, remark)| *remark != Remark::Typed);
    if last
        .is_some_and(|(at, remark)| *at <= since && (second.is_some() || matches!(remark, Remark::Ended(_))))
    {
        remarks.drain(first_turn);
    }
    remarks
}
