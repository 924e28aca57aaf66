//! Keeps snapshots whole when git prunes the repository, and keeps them within their bounds.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bullpen_base::clock::now_usec;
use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::Error;

use crate::checkout::Checkout;
use crate::repository::{Held, made_usec};
use crate::store::{Id, Store};

const MOST_BYTES: u64 = 512 << 20;
/// Past this, loose objects and small packs are put into one pack.
const MOST_FILES: u64 = 5000;
/// A tree that takes more in its repository is borrowed from the head, and not copied.
const MOST_COPIED_BYTES: u64 = 64 << 20;
/// For the work of those who have gone.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

impl Held<'_> {
    /// Lets go of working trees that have gone, and of old work.
    pub async fn drop_outdated(&mut self) -> Result<(), Error> {
        let places =
            Vec::from_iter(self.record.checkouts.iter().map(|one| (one.top.clone(), one.own.clone())));
        let made = |(top, own): (std::path::PathBuf, std::path::PathBuf)| {
            (top.join(".git").exists() && own.exists()).then(|| made_usec(&own))
        };
        let mut made = off_thread(move || Vec::from_iter(places.into_iter().map(made))).await?.into_iter();
        let oldest = now_usec().saturating_sub(KEPT_FOR.as_micros() as u64);
        self.record.checkouts.retain_mut(|checkout| {
            let is_there = made.next().flatten() == Some(checkout.made_usec);
            if checkout.removed_by.is_some() {
                return true;
            }
            checkout.works.retain(|work| {
                let has_something =
                    work.start != work.at || !work.turns.is_empty() || !work.comments.is_empty();
                work.worker.is_some()
                    || (is_there && work.is_owner)
                    || (has_something && work.active_usec > oldest)
            });
            // A folder that is not there may be on a disk that comes back.
            checkout.now.is_missing = !is_there;
            let is_followed =
                checkout.now.camera.as_ref().is_some_and(|camera| Arc::strong_count(&camera.watch) > 1);
            if !is_there
                || !(is_followed
                    || checkout.is_shown()
                    || checkout.works.iter().any(|work| work.worker.is_some()))
            {
                checkout.now.camera = None;
            }
            !checkout.works.is_empty()
        });
        Ok(())
    }

    /// For the background, since the first copy of a tree may take seconds.
    pub async fn tidy(&mut self) -> Result<(), Error> {
        let (roots, folder) = (self.roots(), self.repository.store_folder());
        if roots.is_empty() {
            self.kept.clear();
            let _ = off_thread(move || fs::remove_dir_all(folder)).await?;
            return Ok(());
        }
        let new = Vec::from_iter(roots.iter().filter(|root| !self.kept.contains(*root)).cloned());
        if new.is_empty() || self.record.checkouts.iter().all(|checkout| checkout.now.is_missing) {
            return Ok(());
        }
        let store = self.store().await?;
        let known = self
            .record
            .checkouts
            .iter()
            .map(|one| &one.now.kept_tree)
            .filter(|tree| self.kept.contains(*tree));
        let mut known = Vec::from_iter(known.cloned());
        if known.is_empty() {
            known.extend(self.anchor(&store).await);
        }
        self.kept = roots.into_iter().collect();
        for checkout in &mut self.record.checkouts {
            checkout.now.kept_tree.clone_from(&checkout.tree);
        }
        own_borrowed(&store, &new, &known).await?;
        let (files, bytes) = size(&store).await?;
        if files > MOST_FILES || bytes > MOST_BYTES {
            self.shrink(&store).await?;
        }
        Ok(())
    }

    /// Gives up the oldest turns until the store is well within its bound, and at last every mark.
    async fn shrink(&mut self, store: &Store) -> Result<(), Error> {
        for most_turns in [usize::MAX, 10, 1, 0] {
            for checkout in &mut self.record.checkouts {
                for work in &mut checkout.works {
                    work.turns.drain(..work.turns.len().saturating_sub(most_turns.max(1)));
                }
                if most_turns == 0 {
                    checkout.start_afresh();
                }
            }
            self.compact(store).await?;
            if size(store).await?.1 <= MOST_BYTES / 4 * 3 {
                break;
            }
        }
        self.save().await
    }

    /// Leaves one pack, with only what the marks need.
    async fn compact(&mut self, store: &Store) -> Result<(), Error> {
        let anchor = Vec::from_iter(self.anchor(store).await);
        let objects = list_objects(store, &Vec::from_iter(self.roots()), &anchor).await?;
        let (pack, folder) = (pack(store, &objects).await?, store.folder.clone());
        let deleting = off_thread(move || {
            let files = walkdir::WalkDir::new(folder.join("objects")).into_iter().flatten();
            for file in files.filter(|file| file.file_type().is_file()) {
                if !file.file_name().to_string_lossy().contains(&pack) {
                    fs::remove_file(file.path())?;
                }
            }
            // What LFS has there is needed only to put back a version that was never committed.
            fs::remove_dir_all(folder.join("lfs")).or(std::io::Result::Ok(()))
        });
        deleting.await?.map_err(failed)?;
        self.trials = Default::default();
        for checkout in &mut self.record.checkouts {
            (checkout.now.commit, checkout.now.camera) = (None, None);
            checkout.offered.clear();
        }
        Ok(())
    }

    pub async fn erase(&mut self, session: &str) -> Result<(), Error> {
        let mut works = self.record.checkouts.iter().flat_map(|checkout| &checkout.works);
        if !works.any(|work| work.sessions.iter().any(|own| own == session)) {
            return Ok(());
        }
        for checkout in &mut self.record.checkouts {
            for work in
                checkout.works.iter_mut().filter(|work| work.sessions.iter().any(|own| own == session))
            {
                work.sessions.retain(|own| own != session);
                (work.title, work.turns, work.comments) = Default::default();
                if !work.is_owner {
                    work.restart("", "");
                }
                checkout.failure = None;
            }
        }
        self.drop_outdated().await?;
        if let Ok(store) = self.store().await {
            self.compact(&store).await?;
        }
        self.repository.wake.notify_one();
        self.save().await
    }

    fn roots(&self) -> BTreeSet<Id> {
        self.record.checkouts.iter().flat_map(Checkout::roots).cloned().collect()
    }

    /// A tree that the repository is not expected to lose. A small repository with no remote needs none.
    async fn anchor(&self, store: &Store) -> Option<Id> {
        for name in ["origin/HEAD", "origin/main", "origin/master"] {
            if let Ok(tree) = crate::base::tree_of(&store.git, &format!("refs/remotes/{name}")).await {
                return Some(tree);
            }
        }
        let head = crate::base::tree_of(&store.git, "HEAD").await.ok()?;
        let bytes = store.git.text(&["rev-list", "--objects", "--disk-usage", &head]).await.ok()?;
        (bytes.parse::<u64>().ok()? > MOST_COPIED_BYTES).then_some(head)
    }
}

/// Copies the objects of `roots` that are neither in the trees `known` nor in the store.
async fn own_borrowed(store: &Store, roots: &[Id], known: &[Id]) -> Result<(), Error> {
    let mut alone = store.git.clone();
    alone.set_variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", "");
    let objects = list_objects(store, roots, known).await?;
    let found = alone.text_for(&["cat-file", "--buffer", "--batch-check=%(objectname)"], objects).await?;
    let borrowed = String::from_iter(
        found.lines().filter_map(|line| line.strip_suffix(" missing")).flat_map(|id| [id, "\n"]),
    );
    if !borrowed.is_empty() {
        pack(store, &borrowed).await?;
    }
    Ok(())
}

/// One id to a line.
async fn list_objects(store: &Store, roots: &[Id], known: &[Id]) -> Result<String, Error> {
    let lines =
        known.iter().map(|tree| format!("^{tree}\n")).chain(roots.iter().map(|root| format!("{root}\n")));
    let arguments =
        ["rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin"];
    let listed = store.git.run(&arguments, String::from_iter(lines).as_bytes()).await?;
    Ok(String::from_utf8_lossy(&listed).into_owned())
}

/// Returns the new pack's id.
async fn pack(store: &Store, objects: &str) -> Result<String, Error> {
    let stem = store.folder.join("objects/pack/pack");
    let arguments =
        [Path::new("pack-objects"), "-q".as_ref(), "--window=0".as_ref(), "--threads=1".as_ref(), &stem];
    Ok(store.git.text_for(&arguments, objects).await?)
}

/// The number of files, and the room that they take.
async fn size(store: &Store) -> Result<(u64, u64), Error> {
    let folders = ["objects", "lfs"].map(|name| walkdir::WalkDir::new(store.folder.join(name)));
    let add = |(files, bytes), file: fs::Metadata| (files + 1, bytes + file.len().next_multiple_of(4096));
    off_thread(move || {
        folders.into_iter().flatten().flatten().flat_map(|file| file.metadata()).fold((0, 0), add)
    })
    .await
}
