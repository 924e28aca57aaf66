//! Compressed copies of transcripts, so that a conversation outlasts its program's default clean-up.
//!
//! The archive also finds the conversations that the user wants gone. It marks each as doomed, and the mark stays
//! until the daemon has erased that conversation everywhere.

mod copies;
mod marks;

use bullpen_base::clock::now;
use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use bullpen_agent::transcript::Transcript;
use bullpen_agent::{Programs, Retention};
use bullpen_base::task::return_memory;
use bullpen_core::SessionId;
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use walkdir::WalkDir;

use self::copies::{Copies, Fate, QUIET, age};
use self::marks::Marks;

const NICENESS: i32 = 15;
/// A whole folder of transcripts that has gone may be back within this time.
const MOVING_TIME: Duration = Duration::from_hours(1);

/// Its methods block, unless they say otherwise.
#[derive(Clone)]
pub struct Archive {
    store: Arc<Store>,
    requests: Sender<Request>,
}

#[derive(Debug, Default)]
pub struct Summary {
    /// The conversations that only the archive has.
    pub kept: u64,
    /// Those that it has a copy of, for when the clean-up comes.
    pub spare: u64,
    pub bytes: u64,
    /// The user's own periods, after which nothing is kept.
    pub chosen: Vec<Duration>,
    /// The folders with the copies of accounts that are no longer observed.
    pub strays: Vec<PathBuf>,
    /// Why a copy could not be made.
    pub fault: Option<String>,
}

enum Request {
    Changed(Transcript),
    Sweep(Option<oneshot::Sender<Summary>>),
}

struct Store {
    folder: PathBuf,
    programs: Programs,
    /// It is held for each change of one conversation's copies.
    changing: Mutex<()>,
    /// The time from which each is to be erased, in milliseconds.
    doomed: Marks,
    has_doomed: Notify,
    /// The sessions whose transcripts are hidden, since the program still has some. Each has the length that its own
    /// transcript had, and is back once that is longer.
    forgotten: Marks,
}

impl Archive {
    pub(crate) fn start(folder: &Path, programs: Programs) -> io::Result<Self> {
        let store = Arc::new(Store {
            folder: folder.to_owned(),
            programs,
            changing: Mutex::default(),
            doomed: Marks::open(folder.join("doomed")),
            has_doomed: Notify::new(),
            forgotten: Marks::open(folder.join("forgotten")),
        });
        let (requests, queue) = mpsc::channel();
        let own = store.clone();
        std::thread::Builder::new().name("archive".into()).spawn(move || own.run(&queue))?;
        Ok(Self { store, requests })
    }

    /// It returns at once.
    pub(crate) fn note_change(&self, transcript: Transcript) {
        let _ = self.requests.send(Request::Changed(transcript));
    }

    /// It returns at once.
    pub fn sweep(&self) {
        let _ = self.requests.send(Request::Sweep(None));
    }

    /// What there is, once every copy that is due has been made.
    pub async fn summary(&self) -> Option<Summary> {
        let (reply, summary) = oneshot::channel();
        self.requests.send(Request::Sweep(Some(reply))).ok()?;
        summary.await.ok()
    }

    /// For a transcript that was there, and is not now. A session that has had no copy is known only this way.
    pub(crate) fn note_missing(&self, path: &Path) {
        let Some(program) = self.store.programs.owner_of(path) else { return };
        let (Some(copies), Some(transcript)) = (Copies::of(program), program.transcripts.at(path)) else {
            return;
        };
        if let Transcript { session: Some(session), run: None, .. } = transcript {
            self.store.settle(&copies, &session, path).unwrap_or_else(|error| warn(path, &error));
        }
    }

    /// Whether this transcript's conversation has been erased, and has not gone on since.
    pub fn hides(&self, transcript: &Transcript, file: &Metadata) -> bool {
        let Some(session) = &transcript.session else { return false };
        let length = || if transcript.run.is_none() { file.len() } else { self.store.own_length(session) };
        self.store.forgotten.get(session).is_some_and(|forgotten| length() <= forgotten)
    }

    /// Gives a conversation that only the archive has back to its program.
    pub fn restore(&self, session: &SessionId) -> io::Result<()> {
        self.store.for_each(Some(session), |copies, session, own| {
            self.store.settle(copies, session, own)?;
            let _changing = self.store.changing.lock();
            if self.store.doomed.get(session).is_none() { copies.restore(own) } else { Ok(()) }
        })
    }

    /// Hides the session's transcripts, and dooms it.
    pub fn forget(&self, session: &SessionId) -> io::Result<()> {
        self.store.forgotten.set(session, self.store.own_length(session))?;
        self.store.doomed.set(session, 0)
    }

    /// Those whose time has come. It does not block.
    pub fn doomed(&self) -> Vec<SessionId> {
        self.store
            .doomed
            .all()
            .into_iter()
            .filter(|(_, due)| *due <= now().0)
            .map(|(session, _)| session)
            .collect()
    }

    /// Returns when another session may be doomed.
    pub async fn await_doomed(&self) {
        let pause = self.store.doomed.all().into_values().filter_map(|due| due.checked_sub(now().0)).min();
        let patience = pause.map_or(Duration::MAX, Duration::from_millis);
        let _ = tokio::time::timeout(patience, self.store.has_doomed.notified()).await;
    }

    /// Deletes a doomed session's copies, unless its program has the transcript again. Returns whether it did.
    pub fn erase(&self, session: &SessionId) -> io::Result<bool> {
        let _changing = self.store.changing.lock();
        let length = self.store.own_length(session);
        if length > self.store.forgotten.get(session).unwrap_or(0) {
            return Ok(false);
        }
        // The user may have deleted the own transcript, and left those of its runs.
        if self.store.programs.iter().any(|program| !program.transcripts.find_session(session).is_empty()) {
            self.store.forgotten.set(session, length)?;
        }
        self.store.for_each(Some(session), |copies, _, own| copies.erase(own)).map(|()| true)
    }

    pub fn note_erased(&self, session: &SessionId) -> io::Result<()> {
        self.store.doomed.clear(session)
    }
}

impl Store {
    /// It sleeps for good once every conversation has its copy.
    fn run(&self, queue: &Receiver<Request>) {
        // Only on Linux is niceness a thread's own.
        if cfg!(target_os = "linux") {
            let _ = rustix::process::nice(NICENESS);
        }
        let mut due: Option<Instant> = None;
        loop {
            let first = match due {
                Some(due) => queue
                    .recv_timeout(due.saturating_duration_since(Instant::now()))
                    .unwrap_or(Request::Sweep(None)),
                None if let Ok(first) = queue.recv() => first,
                None => return,
            };
            let (mut sessions, mut sweeps, mut report) = (BTreeSet::new(), Vec::new(), Report::default());
            for request in [first].into_iter().chain(queue.try_iter()) {
                match request {
                    // Nearly every change is a live session's new line.
                    Request::Changed(one) if age(&one.path).is_some_and(|age| age < QUIET) => {
                        report.needs_another_look = true
                    }
                    Request::Changed(transcript) => sessions.extend(transcript.session),
                    Request::Sweep(reply) => sweeps.push(reply),
                }
            }
            if sweeps.is_empty() {
                sessions.iter().for_each(|session| self.tend(Some(session), &mut report));
            } else {
                due = None;
                self.tend(None, &mut report);
                return_memory();
            }
            if report.needs_another_look {
                due.get_or_insert(Instant::now() + QUIET);
            }
            for reply in sweeps.into_iter().flatten() {
                let _ = reply.send(Summary { fault: report.fault.clone(), ..self.summary() });
            }
        }
    }

    /// A conversation that cannot be copied does not keep the others from it.
    fn tend(&self, only: Option<&SessionId>, report: &mut Report) {
        let _ = self.for_each(only, |copies, session, own| {
            let refresh = || {
                let _changing = self.changing.lock();
                let is_hidden = self
                    .forgotten
                    .get(session)
                    .is_some_and(|length| own.metadata().is_ok_and(|file| file.len() <= length));
                if is_hidden { Ok(Fate::Settled) } else { copies.refresh(own) }
            };
            match self.settle(copies, session, own).and_then(|_| refresh()) {
                Ok(fate) => {
                    report.needs_another_look |=
                        fate == Fate::Unsettled || copies.has_own_period() && !own.exists()
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    report.needs_another_look = true;
                    if report.fault.replace(format!("{}: {error}", own.display())).is_none() {
                        warn(own, &error);
                    }
                }
            }
            Ok(())
        });
    }

    fn settle(&self, copies: &Copies<'_>, session: &SessionId, own: &Path) -> io::Result<()> {
        let _changing = self.changing.lock();
        if copies.settle(session, own)? == Fate::Deleted {
            let due = now().0 + if copies.lacks_folder() { MOVING_TIME.as_millis() as u64 } else { 0 };
            if self.doomed.get(session).is_none_or(|earlier| due < earlier) {
                self.doomed.set(session, due)?;
                self.has_doomed.notify_one();
            }
        } else if self.doomed.get(session).is_some_and(|due| due > now().0) {
            self.doomed.clear(session)?;
        }
        Ok(())
    }

    /// The length of the own transcript that a program has, or 0.
    fn own_length(&self, session: &SessionId) -> u64 {
        let files = self.programs.originals_of(session).filter_map(|path| path.metadata().ok());
        files.map(|file| file.len()).max().unwrap_or(0)
    }

    fn for_each(
        &self,
        only: Option<&SessionId>,
        mut work: impl FnMut(&Copies<'_>, &SessionId, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        for copies in self.programs.with_own_transcripts().filter_map(|program| Copies::of(program)) {
            copies.conversations(only).iter().try_for_each(|(session, own)| work(&copies, session, own))?;
        }
        Ok(())
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        for program in self.programs.with_own_transcripts() {
            let (Some(kept), Some(spares), Some(settings)) =
                (&program.kept, &program.spares, program.setup.settings())
            else {
                continue;
            };
            for (store, count) in [(kept, &mut summary.kept), (spares, &mut summary.spare)] {
                *count +=
                    store.find_under(store.root()).iter().filter(|(own, _)| own.run.is_none()).count() as u64;
                let files = WalkDir::new(store.root())
                    .into_iter()
                    .flatten()
                    .filter_map(|entry| entry.metadata().ok());
                summary.bytes += files.filter(Metadata::is_file).map(|file| file.len()).sum::<u64>();
            }
            if let Retention::Chosen(period) = settings.retention() {
                summary.chosen.push(period);
            }
        }
        let is_stray = |folder: &PathBuf| {
            let has_copies = ["kept", "spare"].iter().any(|store| folder.join(store).exists());
            has_copies
                && self
                    .programs
                    .iter()
                    .flat_map(|program| &program.kept)
                    .all(|kept| !kept.root().starts_with(folder))
        };
        summary.strays = self
            .folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(is_stray)
            .collect();
        summary
    }
}

#[derive(Default)]
struct Report {
    needs_another_look: bool,
    fault: Option<String>,
}

fn warn(transcript: &Path, error: &io::Error) {
    tracing::warn!("cannot keep a copy of {}: {error}", transcript.display());
}
