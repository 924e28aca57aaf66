//! The two indexes of the transcripts. The ledger counts tokens, and is user data since it outlasts
//! the files. The catalog knows what was said and done, and can be rebuilt. Beside them, the archive
//! keeps the transcripts that a program's clean-up removes.
//!
//! Each index has a thread that owns its database. A question is a closure, which that thread runs once
//! it has read what the question's [`Scope`] needs.

mod archive;
mod catalog;
mod files;
mod ledger;
mod worker;

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use anyhow::Result;
use bullpen_agent::transcript::{Bookmark, Transcript};
use bullpen_agent::{Programs, Transcripts};
use bullpen_core::SessionId;
use bullpen_dbus::{Error, Paths, Progress};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::oneshot;

pub use self::archive::{Archive, Summary as ArchiveSummary};
pub use self::catalog::{Catalog, RunFilter, search_query};
use self::files::File;
pub use self::ledger::{Continuations, Grouping, Ledger, Outlay, Spending, UsageQuery};
use self::worker::{Request, Worker};

/// How long something that is about the present may wait for a detail from an index.
const BRIEFLY: Duration = Duration::from_millis(60);

/// What has to be read before a question is answered.
#[derive(Clone)]
pub enum Scope {
    /// Only the files that are known to have changed.
    AsIs,
    /// This session's files, ahead of any backlog.
    Session(SessionId),
    All,
}

/// Whoever hears what the indexes have found. Its methods are called on the indexes' threads.
pub trait Listener: Send + Sync {
    fn is_live(&self, session: &str) -> bool;
    /// The empty id stands for any number of sessions that are not live.
    fn note_transcript(&self, session: String);
    /// For a live session.
    fn note_spending(&self, session: &str, spending: Spending);
    /// The session `fork` has begun as a copy of `parent`.
    fn note_fork(&self, fork: &str, parent: &str);
}

/// What differs between the indexes. Each database has the table that `files` describes.
pub trait Index: Send + 'static {
    const NAME: &str;
    /// The most that is read of one file in one go, which bounds memory.
    const STRIDE_BYTES: u64;
    /// The most that is read of a backlog while questions wait.
    const BATCH_BYTES: u64;
    const NICENESS: i32;
    /// It holds what was said, and so has to leave out what the user wants forgotten.
    const HAS_WORDS: bool;
    /// What reading on needs besides the bookmark.
    type Memory: Send;
    type Findings: Send;

    fn database(&self) -> &Connection;
    fn recall(&self, file: &File) -> rusqlite::Result<Self::Memory>;
    /// Runs on any thread.
    fn read(
        reader: &dyn Transcripts,
        file: &File,
        memory: Self::Memory,
    ) -> std::io::Result<(Self::Findings, Bookmark)>;
    fn save(&mut self, file: &File, findings: Self::Findings) -> rusqlite::Result<()>;
    /// A transcript has been deleted.
    fn forget(&mut self, file: i64) -> rusqlite::Result<()>;
    /// Tells the listener of what was saved, and of the sessions that were `asked` about.
    fn announce(&mut self, listener: &dyn Listener, asked: &[SessionId]) -> rusqlite::Result<()>;
    /// Does what no question waits for, once there is nothing to read.
    fn tidy(&mut self) -> rusqlite::Result<()> {
        Ok(())
    }
    /// Returns whether the index has started afresh.
    fn recover(&mut self, error: &rusqlite::Error) -> bool;
}

pub struct Indexer<I> {
    requests: Sender<Request<I>>,
    progress: Arc<Mutex<Progress>>,
}

impl<I> Clone for Indexer<I> {
    fn clone(&self) -> Self {
        Self { requests: self.requests.clone(), progress: self.progress.clone() }
    }
}

impl<I: Index> Indexer<I> {
    fn start(index: I, programs: &Programs, archive: &Archive, listener: Arc<dyn Listener>) -> Result<Self> {
        let (requests, queue) = mpsc::channel();
        let progress = Arc::<Mutex<Progress>>::default();
        let worker = Worker::new(index, programs.clone(), archive.clone(), listener, progress.clone());
        std::thread::Builder::new().name(I::NAME.into()).spawn(move || worker.run(&queue))?;
        Ok(Self { requests, progress })
    }

    pub async fn ask<T: Send + 'static>(
        &self,
        scope: Scope,
        question: impl Fn(&I) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        let mut reply = Some(reply);
        self.send(scope, move |index| {
            let outcome = match index {
                Ok(index) => Ok(question(index)?),
                Err(error) => Err(Error::Failed(format!("the {} has failed: {error}", I::NAME))),
            };
            if let Some(reply) = reply.take() {
                let _ = reply.send(outcome);
            }
            Ok(())
        });
        answer.await.unwrap_or_else(|_| Err(Error::Failed(format!("the {} has stopped", I::NAME))))
    }

    /// `None` if the index is too busy to answer at once.
    pub async fn ask_briefly<T: Send + 'static>(
        &self,
        scope: Scope,
        question: impl Fn(&I) -> rusqlite::Result<T> + Send + 'static,
    ) -> Option<T> {
        tokio::time::timeout(BRIEFLY, self.ask(scope, question)).await.ok()?.ok()
    }

    pub fn progress(&self) -> Progress {
        self.progress.lock().clone()
    }

    fn send(
        &self,
        scope: Scope,
        answer: impl FnMut(Result<&I, &rusqlite::Error>) -> rusqlite::Result<()> + Send + 'static,
    ) {
        let _ = self.requests.send(Request::Ask(scope, Box::new(answer)));
    }
}

#[derive(Clone)]
pub struct Indexes {
    pub ledger: Indexer<Ledger>,
    pub catalog: Indexer<Catalog>,
    pub archive: Archive,
}

impl Indexes {
    pub fn start(paths: &Paths, programs: &Programs, listener: Arc<dyn Listener>) -> Result<Self> {
        let archive = Archive::start(&paths.archive(), programs.clone())?;
        Ok(Self {
            ledger: Indexer::start(Ledger::open(&paths.usage())?, programs, &archive, listener.clone())?,
            catalog: Indexer::start(
                Catalog::open(paths.index(), programs.clone())?,
                programs,
                &archive,
                listener,
            )?,
            archive,
        })
    }

    pub fn note_change(&self, transcript: &Transcript) {
        let _ = self.ledger.requests.send(Request::Changed(transcript.clone()));
        let _ = self.catalog.requests.send(Request::Changed(transcript.clone()));
        self.archive.note_change(transcript.clone());
    }

    pub fn catch_up_on(&self, session: SessionId) {
        self.in_turn(Scope::Session(session));
    }

    pub fn sweep(&self) {
        self.in_turn(Scope::All);
    }

    /// The catalog's work is far greater, and must not take the processors from the ledger's. Nobody waits
    /// for the archive, so that comes last.
    fn in_turn(&self, scope: Scope) {
        let (catalog, archive) = (self.catalog.clone(), self.archive.clone());
        self.ledger.send(scope.clone(), move |_| {
            let archive = matches!(scope, Scope::All).then(|| archive.clone());
            catalog.send(scope.clone(), move |_| {
                archive.iter().for_each(Archive::sweep);
                Ok(())
            });
            Ok(())
        });
    }
}
