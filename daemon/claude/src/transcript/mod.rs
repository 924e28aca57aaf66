//! Transcripts: one JSON object a line, in a file for each session and for each of its subagents.
//!
//! `line` says what a line means, once for every reader: the live `tail`, the `digest` for the
//! index, and the `page`s of a conversation. Only `usage` has a parser of its own, for speed.

mod call_view;
mod charges;
mod checklist;
mod digest;
mod facts;
mod fate;
mod layout;
mod line;
mod page;
mod remarks;
mod rewind;
mod tail;
mod teammates;
mod usage;
mod user_text;

use std::collections::HashSet;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use bullpen_agent::Transcripts;
use bullpen_agent::transcript::page::{Message, Place};
use bullpen_agent::transcript::{Bookmark, Digest, Fate, Follower, Scan, Thread, Transcript};
use bullpen_core::{Remark, SessionId, Time};

use self::layout::assignment;
pub(crate) use self::line::LARGE_CONTEXT_MARK;
use self::tail::Tail;
pub(crate) use self::teammates::find_teammate;
pub(crate) use self::user_text::words_of;

/// The folder `projects`, or one with compressed copies of its files.
pub struct Projects {
    root: PathBuf,
    /// What follows the name that Claude Code gives a file.
    suffix: &'static str,
}

impl Projects {
    pub fn original(root: PathBuf) -> Self {
        Self { root, suffix: "" }
    }

    pub fn compressed(root: PathBuf) -> Self {
        Self { root, suffix: layout::COMPRESSED }
    }
}

impl Transcripts for Projects {
    fn root(&self) -> &Path {
        &self.root
    }

    fn folders(&self) -> Vec<PathBuf> {
        layout::project_folders(&self.root)
    }

    fn may_be_folder(&self, path: &Path) -> bool {
        path.parent() == Some(&self.root)
    }

    fn at(&self, path: &Path) -> Option<Transcript> {
        layout::at(&self.root, path)
    }

    fn find_under(&self, folder: &Path) -> Vec<(Transcript, Metadata)> {
        layout::find_all(&self.root, folder).collect()
    }

    fn find_session(&self, session: &SessionId) -> Vec<(Transcript, Metadata)> {
        layout::find_session(&self.root, session, self.suffix)
    }

    fn find_sessions(&self, sessions: &HashSet<&str>) -> Vec<(Transcript, Metadata)> {
        layout::find_sessions(&self.root, sessions)
    }

    fn find_own(&self, folders: &[PathBuf], session: &SessionId) -> Option<PathBuf> {
        layout::latest_in(folders, session, self.suffix)
    }

    fn runs_folder(&self, own: &Path) -> Option<PathBuf> {
        Some(own.with_file_name(own.file_prefix().unwrap_or_default()))
    }

    fn run_folders(&self, folder: &Path) -> Vec<PathBuf> {
        layout::run_folders(folder).collect()
    }

    fn session_around(&self, path: &Path) -> Option<SessionId> {
        layout::session_around(&self.root, path)
    }

    fn follow(&self, transcript: Transcript) -> Box<dyn Follower> {
        Box::new(Tail::new(transcript))
    }

    fn digest(
        &self,
        transcript: &Transcript,
        from: Bookmark,
        threads: Vec<Thread>,
        budget: u64,
    ) -> io::Result<Digest> {
        digest::read(transcript, from, threads, budget)
    }

    fn scan_usage(
        &self,
        transcript: &Transcript,
        from: Bookmark,
        carry: &str,
        budget: u64,
    ) -> io::Result<Scan> {
        usage::scan(transcript, from, carry, budget)
    }

    fn page(&self, place: &Place, before: u64, limit: usize) -> io::Result<(Vec<Message>, bool)> {
        page::read(place, before, limit)
    }

    fn later_offset(&self, place: &Place, from: u64, count: usize) -> io::Result<Option<u64>> {
        page::later_offset(place, from, count)
    }

    fn fate(&self, transcript: &Path, from: u64, id: &str) -> io::Result<Fate> {
        fate::fate(transcript, from, id)
    }

    fn remarks(&self, transcript: &Path, since: Time, most: usize) -> io::Result<Vec<(Time, Remark)>> {
        remarks::read(transcript, since, most)
    }

    fn has_messages(&self, transcript: &Path) -> io::Result<bool> {
        fate::has_messages(transcript)
    }
}
