//! What a work has changed, and which of that the user has seen.

use std::time::Duration;

use bullpen_base::task::failed;
use bullpen_dbus::{Changes, Comment, Error, FileChange, ReviewTurn, listed};
use tokio::time::{Instant, sleep};

use crate::store::{Store, checked_id, names};
use crate::subject::{Seat, Subject};
use crate::work::Span;

/// In Base64 a patch has to fit into one D-Bus message.
const MOST_PATCH_BYTES: usize = 40 << 20;
const MOST_READ_BYTES: usize = 8 << 20;
/// The least time between two looks for a client that follows the folder.
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Diff {
    pub changes: Changes,
    pub files: Vec<FileChange>,
    pub comments: Vec<Comment>,
}

pub enum Sides {
    Of(Span),
    Trees(String, String),
}

#[derive(Default)]
pub struct PatchOptions {
    /// With none, it has every file.
    pub paths: Vec<String>,
    pub has_binaries: bool,
}

impl Diff {
    /// Sets the digest, which is never zero.
    pub fn sealed(mut self) -> Self {
        let whole = serde_json::to_vec(&(&self.changes, &self.files, &self.comments)).unwrap_or_default();
        self.changes.digest = xxhash_rust::xxh3::xxh3_64(&whole) | 1;
        self
    }
}

impl Subject {
    /// Waits until the digest is not `known`.
    pub async fn diff(&self, span: Span, known: u64) -> Result<Diff, Error> {
        loop {
            let (mut saves, began) = (self.repository.saves.subscribe(), Instant::now());
            let (mut seat, store) = self.fresh().await?;
            let diff = seat.diff(&store, span).await?;
            let Some(watch) = seat.checkout().now.camera.as_ref().map(|camera| camera.watch.clone()) else {
                return Ok(diff);
            };
            if diff.changes.digest != known {
                return Ok(diff);
            }
            drop(seat);
            // A large folder that never rests gets a fifth of a core at most.
            let pause = PAUSE.max(began.elapsed() * 4);
            tokio::select! {
                () = watch.changed() => {}
                _ = saves.changed() => {}
            }
            sleep(pause.min(Duration::from_secs(2))).await;
        }
    }

    pub async fn patch(&self, sides: Sides, options: PatchOptions) -> Result<Vec<u8>, Error> {
        let (mut seat, from, to) = match sides {
            Sides::Trees(from, to) => (self.seat().await?, from, to),
            Sides::Of(span) => {
                let (seat, _) = self.fresh().await?;
                let (from, to) =
                    seat.work().trees(span).map(|(from, to)| (from.to_owned(), to.to_owned()))?;
                (seat, from, to)
            }
        };
        let git = seat.held.store().await?.git.at(&seat.checkout().top);
        drop(seat);
        let mut arguments = vec!["diff-tree", "-r", "-p", "-M", "--full-index"];
        arguments.extend(options.has_binaries.then_some("--binary"));
        arguments.extend([checked_id(&from)?, checked_id(&to)?, "--"]);
        arguments.extend(options.paths.iter().map(String::as_str));
        let patch = git.run(&arguments, b"").await?;
        if patch.len() > MOST_PATCH_BYTES {
            return Err(failed("the patch is over the limit of 40 MiB; name the files that you want"));
        }
        Ok(patch)
    }

    pub async fn read_file(&self, id: &str) -> Result<String, Error> {
        let store = self.seat().await?.held.store().await?;
        let bytes = store.read(checked_id(id)?).await?;
        if bytes.len() > MOST_READ_BYTES {
            return Err(failed("the file is over the limit of 8 MiB"));
        }
        Ok(String::from_utf8_lossy(&bytes).replace('\0', "\u{fffd}"))
    }

    pub async fn turns(&self) -> Result<Vec<ReviewTurn>, Error> {
        let (seat, _) = self.fresh().await?;
        let turns = seat.work().turns.iter();
        Ok(turns
            .map(|turn| ReviewTurn {
                number: turn.number,
                prompt: turn.prompt.clone(),
                began_usec: turn.began_usec,
            })
            .collect())
    }

    /// `seen` is the snapshot that the user has looked at, if that may be older than the present one.
    pub async fn mark_reviewed(&self, seen: Option<&str>) -> Result<(), Error> {
        let (mut seat, store) = self.fresh().await?;
        let work = seat.work_mut();
        work.reviewed = match seen {
            Some(seen) if seen != work.at => {
                // A file that has changed since stays in the diff, and whatever is not this work's stays out of it.
                let later = Vec::from_iter(
                    store.entries(checked_id(seen)?, &work.at).await?.into_iter().map(|one| one.path),
                );
                let mut own = Vec::from_iter(
                    store.entries(&work.reviewed, &work.at).await?.into_iter().map(|one| one.path),
                );
                own.retain(|path| later.contains(path));
                store.take_paths(&work.at, seen, &own).await?
            }
            _ => work.at.clone(),
        };
        work.has_lost_marks = false;
        self.repository.wake.notify_one();
        seat.held.publish().await
    }

    /// An empty id removes the mark.
    pub async fn set_viewed(&self, path: String, id: String) -> Result<(), Error> {
        let mut seat = self.seat().await?;
        match id.as_str() {
            "" => seat.work_mut().viewed.remove(&path),
            id => seat.work_mut().viewed.insert(path, checked_id(id)?.to_owned()),
        };
        seat.held.save().await
    }
}

impl Seat<'_> {
    async fn diff(&mut self, store: &Store, span: Span) -> Result<Diff, Error> {
        let comments = self.follow_comments(store).await;
        let (checkout, work) = (self.checkout(), self.work());
        let (from, to) = work.trees(span)?;
        let mut files = store.files(&checkout.top, from, to).await?.to_vec();
        for file in &mut files {
            file.viewed = work.viewed.get(&file.path) == Some(&file.new_id);
        }
        let (review, folder) = (work.id.clone(), checkout.top.display().to_string());
        let changes = Changes {
            review,
            folder,
            from: from.to_owned(),
            to: to.to_owned(),
            notes: self.notes(&files),
            digest: 0,
        };
        Ok(Diff { changes, files, comments }.sealed())
    }

    fn notes(&self, files: &[FileChange]) -> Vec<String> {
        let (checkout, work) = (self.checkout(), self.work());
        let (others, mut notes) = (listed(&checkout.others(work)), Vec::new());
        if !others.is_empty() && work.terminal.is_empty() {
            notes.push(format!("{} shares this folder with {others}, whose edits are left out.", work.name));
        } else if !others.is_empty() {
            notes.push(format!("This terminal shares its folder with {others}, whose edits are shown too."));
        }
        let mixed =
            Vec::from_iter(files.iter().map(|file| &file.path).filter(|path| work.mixed.contains(*path)));
        if !mixed.is_empty() {
            notes.push(format!("Some of the edits in {} may be somebody else's.", listed(&mixed)));
        }
        let left_out = listed(&names(&checkout.now.snapshot.left_out));
        if !left_out.is_empty() {
            notes.push(format!("Left out, as too large, unreadable or a repository of its own: {left_out}."));
        }
        if work.has_lost_marks {
            notes.push(
                "The earlier snapshots are gone, so this diff may begin later or earlier than it should."
                    .to_owned(),
            );
        }
        notes
    }
}
