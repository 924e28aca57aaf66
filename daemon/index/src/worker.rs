//! The thread of one index. It reads a backlog in batches, on every processor, and between two
//! batches it takes up the files that have just changed and the questions that need no more.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use bullpen_agent::Programs;
use bullpen_agent::transcript::Transcript;
use bullpen_base::parallel::in_parallel;
use bullpen_base::task::return_memory;
use bullpen_core::SessionId;
use bullpen_dbus::Progress;
use parking_lot::Mutex;

use super::files::{self, File};
use super::{Index, Scope};
use crate::{Archive, Listener};

/// A reply is written as several lines in quick succession, which one reading can take.
const GATHER: Duration = Duration::from_millis(40);
/// Each commit writes every page that it touched, so a long backlog is committed seldom.
const COMMIT_INTERVAL: Duration = Duration::from_secs(3);

/// Gets the index, or else why there is no answer. It is called again if it fails.
type Answer<I> = Box<dyn FnMut(Result<&I, &rusqlite::Error>) -> rusqlite::Result<()> + Send>;
type Found = (Transcript, Metadata);

pub enum Request<I> {
    Changed(Transcript),
    Ask(Scope, Answer<I>),
}

pub struct Worker<I> {
    index: I,
    programs: Programs,
    archive: Archive,
    listener: Arc<dyn Listener>,
    progress: Arc<Mutex<Progress>>,
    changed: BTreeSet<Transcript>,
    sessions: Vec<SessionId>,
    /// These wait for `changed` and `sessions`.
    urgent: Vec<Answer<I>>,
    /// With the bytes that each adds to the progress.
    backlog: VecDeque<(Found, u64)>,
    /// These wait for the backlog.
    swept: Vec<Answer<I>>,
    /// These came after the backlog was drawn up, and wait for the next.
    unswept: Vec<Answer<I>>,
    open_since: Option<Instant>,
    failing: bool,
}

impl<I: Index> Worker<I> {
    pub fn new(
        index: I,
        programs: Programs,
        archive: Archive,
        listener: Arc<dyn Listener>,
        progress: Arc<Mutex<Progress>>,
    ) -> Self {
        Self {
            index,
            programs,
            archive,
            listener,
            progress,
            changed: BTreeSet::new(),
            sessions: Vec::new(),
            urgent: Vec::new(),
            backlog: VecDeque::new(),
            swept: Vec::new(),
            unswept: Vec::new(),
            open_since: None,
            failing: false,
        }
    }

    pub fn run(mut self, queue: &Receiver<Request<I>>) {
        // Only on Linux is niceness a thread's own. The readers inherit it.
        if cfg!(target_os = "linux") {
            let _ = rustix::process::nice(I::NICENESS);
        }
        loop {
            if self.backlog.is_empty() && !self.is_asked() {
                let Ok(first) = queue.recv() else { return };
                self.take(first);
                let due = Instant::now() + GATHER;
                while !self.is_asked()
                    && let Some(left) = due.checked_duration_since(Instant::now())
                    && let Ok(next) = queue.recv_timeout(left)
                {
                    self.take(next);
                }
            }
            queue.try_iter().for_each(|request| self.take(request));
            match self.step() {
                Ok(()) => self.failing = false,
                Err(error) => self.give_up(&error),
            }
        }
    }

    fn is_asked(&self) -> bool {
        !self.urgent.is_empty() || !self.unswept.is_empty()
    }

    fn take(&mut self, request: Request<I>) {
        match request {
            Request::Changed(transcript) => drop(self.changed.insert(transcript)),
            Request::Ask(Scope::AsIs, answer) => self.urgent.push(answer),
            Request::Ask(Scope::Session(session), answer) => {
                self.sessions.push(session);
                self.urgent.push(answer);
            }
            Request::Ask(Scope::All, answer) => self.unswept.push(answer),
        }
    }

    fn step(&mut self) -> rusqlite::Result<()> {
        if self.open_since.is_none() {
            self.index.database().execute_batch("BEGIN")?;
            self.open_since = Some(Instant::now());
        }
        self.read_urgent()?;
        answer_all(&mut self.urgent, &self.index)?;
        if self.backlog.is_empty() && !self.unswept.is_empty() {
            self.swept.append(&mut self.unswept);
            self.draw_up_backlog()?;
        }
        self.read_batch()?;
        if self.backlog.is_empty() || self.open_since.is_some_and(|since| since.elapsed() > COMMIT_INTERVAL) {
            self.index.database().execute_batch("COMMIT")?;
            self.open_since = None;
        }
        if self.backlog.is_empty() {
            let mut was_long = false;
            self.report(|progress| was_long = std::mem::take(progress).total_bytes > I::BATCH_BYTES);
            answer_all(&mut self.swept, &self.index)?;
            self.index.tidy()?;
            if was_long {
                self.index.database().execute_batch("PRAGMA shrink_memory")?;
                return_memory();
            }
        }
        Ok(())
    }

    fn read_urgent(&mut self) -> rusqlite::Result<()> {
        let sessions = std::mem::take(&mut self.sessions);
        let mut found: BTreeMap<Transcript, Metadata> =
            sessions.iter().flat_map(|session| self.programs.transcripts_of(session)).collect();
        for transcript in std::mem::take(&mut self.changed) {
            if let Some(metadata) = transcript.path.metadata().ok().filter(Metadata::is_file) {
                found.insert(transcript, metadata);
            } else if let Some(file) = files::id_of(self.index.database(), &transcript.path)? {
                self.forget(file, &transcript.path)?;
                // The archive may have a copy that takes its place.
                found.extend(
                    transcript.session.iter().flat_map(|session| self.programs.transcripts_of(session)),
                );
            }
        }
        let mut left = self.admitted(found.into_iter().collect());
        while !left.is_empty() {
            left = self.read(left)?;
        }
        self.index.announce(&*self.listener, &sessions)
    }

    fn draw_up_backlog(&mut self) -> rusqlite::Result<()> {
        let mut present = self.admitted(self.programs.all_transcripts());
        let missing =
            files::missing(self.index.database(), present.iter().map(|(transcript, _)| &*transcript.path))?;
        if !missing.is_empty() {
            missing.iter().try_for_each(|(file, path)| self.forget(*file, path))?;
            present = self.admitted(self.programs.all_transcripts());
        }
        // The latest are the likeliest to be asked about.
        present.sort_by_key(|(_, metadata)| std::cmp::Reverse(metadata.modified().ok()));
        for (transcript, metadata) in present {
            if let Some(file) = File::if_unread(self.index.database(), transcript, metadata)? {
                let bytes = file.unread_bytes();
                self.backlog.push_back(((file.transcript, file.metadata), bytes));
            }
        }
        let total_bytes = self.backlog.iter().map(|(_, bytes)| bytes).sum();
        self.report(|progress| *progress = Progress { done_bytes: 0, total_bytes });
        Ok(())
    }

    fn admitted(&self, mut found: Vec<Found>) -> Vec<Found> {
        found.retain(|(transcript, metadata)| !(I::HAS_WORDS && self.archive.hides(transcript, metadata)));
        found
    }

    fn forget(&mut self, file: i64, path: &Path) -> rusqlite::Result<()> {
        if I::HAS_WORDS {
            self.archive.note_missing(path);
        }
        self.index.forget(file)
    }

    fn read_batch(&mut self) -> rusqlite::Result<()> {
        let (mut batch, mut done, mut beyond) = (Vec::new(), 0, BTreeMap::new());
        while done < I::BATCH_BYTES
            && let Some((found, bytes)) = self.backlog.pop_front()
        {
            done += bytes.min(I::STRIDE_BYTES);
            beyond.insert(found.0.path.clone(), bytes.saturating_sub(I::STRIDE_BYTES));
            batch.push(found);
        }
        for unfinished in self.read(batch)? {
            let bytes = beyond.remove(&unfinished.0.path).unwrap_or_default();
            self.backlog.push_front((unfinished, bytes));
        }
        self.report(|progress| progress.done_bytes += done + beyond.values().sum::<u64>());
        self.index.announce(&*self.listener, &[])
    }

    /// Reads a stride of each file, and returns those that have more.
    fn read(&mut self, found: Vec<Found>) -> rusqlite::Result<Vec<Found>> {
        let mut jobs = Vec::new();
        for (transcript, metadata) in found {
            if let Some(file) = File::if_unread(self.index.database(), transcript, metadata)? {
                jobs.push((self.index.recall(&file)?, file));
            }
        }
        // Taken from the end, so that no long file starts last and leaves the other readers idle.
        jobs.sort_by_key(|(_, file)| file.unread_bytes());

        let mut unfinished = Vec::new();
        let programs = &self.programs;
        let read = |(memory, file): (I::Memory, File)| {
            (I::read(programs.reader_of(&file.transcript.path), &file, memory), file)
        };
        in_parallel(jobs, read, |(outcome, file)| match outcome {
            Ok((findings, bookmark)) => {
                self.index.save(&file, findings)?;
                let finished = file.ends_at(bookmark);
                file.note_reading(self.index.database(), bookmark, finished)?;
                if !finished {
                    unfinished.push((file.transcript, file.metadata));
                }
                Ok(())
            }
            Err(error) => {
                if error.kind() != ErrorKind::NotFound {
                    tracing::warn!("cannot index {}: {error}", file.transcript.path.display());
                }
                // A forbidden file counts as read, since a change of its mode changes its stamp. Any other is tried again.
                file.note_reading(
                    self.index.database(),
                    file.bookmark,
                    error.kind() == ErrorKind::PermissionDenied,
                )
            }
        })?;
        Ok(unfinished)
    }

    /// What was not committed is read again by the next sweep.
    fn give_up(&mut self, error: &rusqlite::Error) {
        let _ = self.index.database().execute_batch("ROLLBACK");
        self.open_since = None;
        self.backlog.clear();
        self.report(|progress| *progress = Progress::default());
        self.unswept.append(&mut self.urgent);
        self.unswept.append(&mut self.swept);
        if !self.failing {
            tracing::warn!("the {} has failed: {error}", I::NAME);
        }
        if std::mem::replace(&mut self.failing, true) || !self.index.recover(error) {
            self.unswept.drain(..).for_each(|mut answer| drop(answer(Err(error))));
        }
    }

    fn report(&self, change: impl FnOnce(&mut Progress)) {
        change(&mut self.progress.lock());
    }
}

/// An answer that fails stays in the list.
fn answer_all<I>(answers: &mut Vec<Answer<I>>, index: &I) -> rusqlite::Result<()> {
    while let Some(answer) = answers.last_mut() {
        answer(Ok(index))?;
        answers.pop();
    }
    Ok(())
}
