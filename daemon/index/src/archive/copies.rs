//! The copies of one account's transcripts. Every method blocks.
//!
//! A conversation is its own transcript, and whatever the program keeps in the folder of its runs. Each file's copy
//! has the file's modification time. That tells whether the copy is up to date, and whether it was time for the
//! program's clean-up when the file went.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bullpen_agent::{Program, Retention, Transcripts};
use bullpen_base::compressed;
use bullpen_core::SessionId;
use walkdir::WalkDir;

/// A conversation is copied once it has been quiet for this long, and not after each of its lines.
pub const QUIET: Duration = Duration::from_hours(1);

pub struct Copies<'a> {
    transcripts: &'a Arc<dyn Transcripts>,
    spares: &'a Arc<dyn Transcripts>,
    kept: &'a Arc<dyn Transcripts>,
    retention: Retention,
}

/// What has become of a conversation.
#[derive(Debug, PartialEq, Eq)]
pub enum Fate {
    /// It needs nothing more.
    Settled,
    /// It is too fresh to copy.
    Unsettled,
    /// The user wants it gone.
    Deleted,
}

impl<'a> Copies<'a> {
    /// `None` for a program with no clean-up, and while the account's folder is not there, as on a disk that is not mounted.
    pub fn of(program: &'a Program) -> Option<Self> {
        let (transcripts, spares, kept) =
            (&program.transcripts, program.spares.as_ref()?, program.kept.as_ref()?);
        let (root, settings) = (transcripts.root(), program.setup.settings()?);
        let is_there = root.is_dir() || (program.setup.home().is_dir() && !root.is_symlink());
        is_there.then(|| Self { transcripts, spares, kept, retention: settings.retention() })
    }

    /// All the transcripts have gone at once, as when the user moves their folder to another disk.
    pub fn lacks_folder(&self) -> bool {
        !self.transcripts.root().exists()
    }

    /// What is kept then has to go when its time comes.
    pub fn has_own_period(&self) -> bool {
        matches!(self.retention, Retention::Chosen(_))
    }

    /// The path that the program gives each conversation that it has, or that has a copy.
    pub fn conversations(&self, only: Option<&SessionId>) -> Vec<(SessionId, PathBuf)> {
        let mut all = Vec::new();
        for store in [self.transcripts, self.spares, self.kept] {
            let found =
                only.map_or_else(|| store.find_under(store.root()), |session| store.find_session(session));
            let own = found.into_iter().filter(|(transcript, _)| transcript.run.is_none());
            all.extend(
                own.filter_map(|(own, _)| Some((own.session?, self.original_of(&**store, &own.path)))),
            );
        }
        all.sort();
        all.dedup();
        all
    }

    /// Deals with whatever the program no longer has of the conversation whose own transcript is, or was, at `own`.
    pub fn settle(&self, session: &SessionId, own: &Path) -> io::Result<Fate> {
        let Self { transcripts, spares, kept, .. } = *self;
        let spare_files = self.files_in(&**spares, own);
        if own.exists() {
            for (original, spare) in spare_files.iter().filter(|(original, _)| !original.exists()) {
                if self.has_expired(original, spare) {
                    move_file(spare, &self.path_in(&**kept, original))?;
                } else {
                    remove(spare)?;
                }
            }
            return Ok(Fate::Settled);
        }
        // The program moves a transcript when its session enters a worktree.
        let has_moved = transcripts.find_own(&transcripts.folders(), session).is_some();
        if has_moved {
            return spare_files.iter().try_for_each(|(_, spare)| remove(spare)).map(|()| Fate::Settled);
        }
        if self.has_expired(own, &self.path_in(&**spares, own)) {
            // The own transcript comes last, so that a daemon which dies here finds the rest again.
            for (original, spare) in &spare_files {
                move_file(spare, &self.path_in(&**kept, original))?;
            }
            return Ok(Fate::Settled);
        }
        let kept_age = kept.find_own(&kept.folders(), session).and_then(|copy| age(&copy));
        Ok(match (kept_age, self.retention) {
            (Some(age), Retention::Chosen(period)) if age >= period => Fate::Deleted,
            (Some(_), _) => Fate::Settled,
            (None, _) => Fate::Deleted,
        })
    }

    /// Brings the spare copies of a conversation that the program has up to date.
    pub fn refresh(&self, own: &Path) -> io::Result<Fate> {
        let Self { transcripts, spares, kept, .. } = *self;
        let Some(own_age) = age(own) else { return Ok(Fate::Settled) };
        let is_wanted = !self.has_own_period();
        if is_wanted && own_age < QUIET {
            return Ok(Fate::Unsettled);
        }
        for (original, _) in self.files_in(&**transcripts, own) {
            let spare = self.path_in(&**spares, &original);
            if !is_wanted {
                remove(&spare)?;
            } else if !is_current(&spare, &original) {
                let made = self.unfinished().join("copy");
                compressed::compress(&original, &made)?;
                move_file(&made, &spare)?;
            }
            // The user has brought the original back.
            Some(self.path_in(&**kept, &original))
                .filter(|copy| copy.exists())
                .map_or(Ok(()), |copy| remove(&copy))?;
        }
        Ok(Fate::Settled)
    }

    /// Gives the program back a conversation that its clean-up has removed, as if that had just been written.
    pub fn restore(&self, own: &Path) -> io::Result<()> {
        let Self { spares, kept, .. } = *self;
        if own.exists() || !self.path_in(&**kept, own).exists() {
            return Ok(());
        }
        for (original, copy) in self.files_in(&**kept, own) {
            if !original.exists() {
                compressed::expand(&copy, &original, SystemTime::now())?;
            }
            // Its time is the original's, so that a deletion from now on is known to be early.
            fs::File::open(&copy)?.set_modified(original.metadata()?.modified()?)?;
            move_file(&copy, &self.path_in(&**spares, &original))?;
        }
        Ok(())
    }

    /// Where a copy is made. A daemon that dies leaves a part of one there, of any conversation.
    fn unfinished(&self) -> PathBuf {
        self.spares.root().with_file_name("unfinished")
    }

    pub fn erase(&self, own: &Path) -> io::Result<()> {
        self.unfinished().read_dir().into_iter().flatten().try_for_each(|part| remove(&part?.path()))?;
        for store in [self.spares, self.kept] {
            self.files_in(&**store, own).iter().try_for_each(|(_, copy)| remove(copy))?;
        }
        Ok(())
    }

    /// Whether the program's default clean-up may have removed this file. Its folder last changed no earlier than
    /// it went, which tells an early deletion even to a daemon that starts weeks later.
    fn has_expired(&self, original: &Path, spare: &Path) -> bool {
        let (Retention::Default(period), Some(written)) = (self.retention, modified(spare)) else {
            return false;
        };
        let gone_by = original.ancestors().skip(1).find_map(modified).unwrap_or_else(SystemTime::now);
        gone_by.duration_since(written).is_ok_and(|lifetime| lifetime >= period)
    }

    /// The conversation's files in a store, each with the path of its original first. The own transcript is the last.
    fn files_in(&self, store: &dyn Transcripts, own: &Path) -> Vec<(PathBuf, PathBuf)> {
        let own = self.path_in(store, own);
        let entries = store.runs_folder(&own).into_iter().flat_map(WalkDir::new).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
        files
            .chain(own.is_file().then(|| own.clone()))
            .map(|path| (self.original_of(store, &path), path))
            .collect()
    }

    fn path_in(&self, store: &dyn Transcripts, original: &Path) -> PathBuf {
        match original.strip_prefix(self.transcripts.root()) {
            Ok(rest) if self.has_copies(store) => {
                store.root().join(rest).with_added_extension(compressed::EXTENSION)
            }
            _ => original.to_owned(),
        }
    }

    fn original_of(&self, store: &dyn Transcripts, path: &Path) -> PathBuf {
        match path.strip_prefix(store.root()) {
            Ok(rest) if self.has_copies(store) => self.transcripts.root().join(rest).with_extension(""),
            _ => path.to_owned(),
        }
    }

    fn has_copies(&self, store: &dyn Transcripts) -> bool {
        store.root() != self.transcripts.root()
    }
}

/// A tool may rewrite a file and keep its modification time, and then only its change time tells.
fn is_current(copy: &Path, original: &Path) -> bool {
    let changed = |path: &Path| path.metadata().ok().map(|file| (file.ctime(), file.ctime_nsec()));
    modified(copy) == modified(original) && changed(copy) >= changed(original)
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

pub fn age(path: &Path) -> Option<Duration> {
    modified(path).map(|time| time.elapsed().unwrap_or_default())
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::rename(from, to)?;
    remove(from)
}

/// The folders that this leaves empty go too.
fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
    Ok(())
}
