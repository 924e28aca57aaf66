//! Follows the transcripts of each live session and of its runs, and tells the indexes of every
//! transcript that changes.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bullpen_agent::transcript::{Follower, Transcript};
use bullpen_agent::{Skipped, Transcripts};
use bullpen_base::parallel::in_parallel;
use bullpen_core::{SessionId, SessionTracker, Time};
use bullpen_index::Indexes;

use super::watch::Watches;

/// How far a file's time may be behind the clock, on the coarsest file systems.
const FILE_TIME_LAG: Duration = Duration::from_secs(2);

/// What reading a transcript acts on.
pub struct Reading<'a> {
    pub tracker: &'a mut SessionTracker,
    pub skipped: &'a mut Skipped,
    pub now: Time,
}

#[derive(Default)]
struct Followed {
    /// A session has no transcript until its first prompt.
    own: Option<Box<dyn Follower>>,
    /// With the length that each had at the last look.
    runs: HashMap<PathBuf, (Box<dyn Follower>, u64)>,
}

pub struct FollowedTranscripts {
    reader: Arc<dyn Transcripts>,
    pub watches: Watches,
    indexes: Indexes,
    followed: HashMap<SessionId, Followed>,
    unannounced: Vec<SessionId>,
}

impl FollowedTranscripts {
    pub fn new(reader: Arc<dyn Transcripts>, watches: Watches, indexes: Indexes) -> Self {
        Self { reader, watches, indexes, followed: HashMap::new(), unannounced: Vec::new() }
    }

    /// Lets go of sessions that ended, and catches up on those that are new.
    pub fn follow_live(&mut self, reading: &mut Reading<'_>) {
        for (session, _) in self.followed.extract_if(|session, _| !reading.tracker.is_live(session)) {
            self.watches.remove_runs(&session);
            // Its runs' last lines may come after their watches have gone.
            self.unannounced.push(session);
        }
        let new: Vec<SessionId> =
            reading.tracker.live_ids().filter(|id| !self.followed.contains_key(id)).cloned().collect();
        self.followed.extend(new.iter().map(|session| (session.clone(), Followed::default())));
        self.catch_up(&new, reading);
        for session in new {
            self.find(&session, reading);
            self.unannounced.push(session);
        }
    }

    /// Reads the ends of the sessions' own transcripts in parallel, which is most of the daemon's start.
    fn catch_up(&mut self, sessions: &[SessionId], reading: &mut Reading<'_>) {
        let find = |session: &SessionId| self.reader.find_own(self.watches.folders(), session);
        let tail_of = |session: &SessionId| {
            // A conversation that was parked is in its old transcript until its next prompt.
            let path = find(session).or_else(|| find(reading.tracker.predecessor(session)?))?;
            Some((session.clone(), self.reader.follow(self.reader.at(&path)?)))
        };
        let (tails, now) = (sessions.iter().filter_map(tail_of).collect(), reading.now);
        let read = |(session, mut tail): (SessionId, Box<dyn Follower>)| {
            let (mut facts, mut skipped) = (Vec::new(), Skipped::default());
            // An error comes again at the next reading, which reports it.
            let _ = tail.read(now, &mut skipped, &mut |at, fact| facts.push((at, fact)));
            (session, tail, facts, skipped)
        };
        let Ok(()) = in_parallel(tails, read, |(session, tail, facts, skipped)| {
            for (at, fact) in facts {
                reading.tracker.observe(&session, at, fact);
            }
            reading.skipped.add_new(&skipped, &Skipped::default());
            self.followed.entry(session).or_default().own = Some(tail);
            Ok::<(), Infallible>(())
        });
    }

    /// The ledger prices only the sessions on the live state, so this comes after publishing.
    pub fn announce_new(&mut self) {
        for session in self.unannounced.drain(..) {
            self.indexes.catch_up_on(session);
        }
    }

    pub fn rescan(&mut self, reading: &mut Reading<'_>) {
        for session in self.followed.keys().cloned().collect::<Vec<_>>() {
            self.find(&session, reading);
        }
    }

    /// For a caller that knows of new lines before the file's watch does.
    pub fn read_own(&mut self, session: &SessionId, reading: &mut Reading<'_>) {
        if let Some(own) = self.followed.get(session).and_then(|followed| followed.own.as_ref()) {
            self.read(&PathBuf::from(own.path()), reading);
        }
    }

    /// Takes any path at which something has happened.
    pub fn read(&mut self, path: &Path, reading: &mut Reading<'_>) {
        if let Some(transcript) = self.reader.at(path) {
            self.indexes.note_change(&transcript);
            if let Ok(metadata) = transcript.path.metadata() {
                self.read_transcript(transcript, &metadata, reading);
            }
        } else if let Some(session) = self.reader.session_around(path)
            && self.followed.contains_key(&session)
            && (self.watches.forget(path) || path.is_dir())
        {
            self.find_runs(&session, path, reading);
            self.indexes.catch_up_on(session);
        }
    }

    fn find(&mut self, session: &SessionId, reading: &mut Reading<'_>) {
        let Some(path) = self.reader.find_own(self.watches.folders(), session) else { return };
        if let (Some(transcript), Ok(metadata)) = (self.reader.at(&path), path.metadata()) {
            self.read_transcript(transcript, &metadata, reading);
        }
        if let Some(folder) = self.reader.runs_folder(&path) {
            self.find_runs(session, &folder, reading);
        }
    }

    fn find_runs(&mut self, session: &SessionId, folder: &Path, reading: &mut Reading<'_>) {
        self.watches.add_runs(folder);
        let at_rest = reading.tracker.last_at_rest(session);
        for (transcript, metadata) in self.reader.find_under(folder) {
            let Some(followed) = self.followed.get_mut(session) else { return };
            // A long session has hundreds of runs that are over.
            let written = metadata.modified().ok().and_then(|time| time.checked_add(FILE_TIME_LAG));
            let is_over = written.is_some_and(|time| Some(Time::from(time)) < at_rest);
            match followed.runs.get(&transcript.path) {
                Some((_, length)) if *length == metadata.len() => {}
                None if is_over => drop(
                    followed
                        .runs
                        .insert(transcript.path.clone(), (self.reader.follow(transcript), metadata.len())),
                ),
                _ => self.read_transcript(transcript, &metadata, reading),
            }
        }
    }

    fn read_transcript(&mut self, transcript: Transcript, metadata: &Metadata, reading: &mut Reading<'_>) {
        let Some(session) = transcript.session.clone().filter(|_| metadata.is_file()) else { return };
        let Some(followed) = self.followed.get_mut(&session) else { return };
        let tail = if transcript.run.is_some() {
            let (tail, length) = followed
                .runs
                .entry(transcript.path.clone())
                .or_insert_with(|| (self.reader.follow(transcript), 0));
            *length = metadata.len();
            tail
        } else {
            followed.own.take_if(|tail| tail.path() != transcript.path);
            followed.own.get_or_insert_with(|| self.reader.follow(transcript))
        };
        match tail
            .read(reading.now, reading.skipped, &mut |at, fact| reading.tracker.observe(&session, at, fact))
        {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                tracing::warn!("cannot read {}: {error}", tail.path().display());
            }
            _ => {}
        }
    }
}
