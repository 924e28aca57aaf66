//! One repository: its working trees, and the lock under which they are looked at.

use std::collections::{HashMap, HashSet};
use std::ops::{Deref, DerefMut};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::time::Duration;

use bullpen_base::clock::now_usec;
use bullpen_base::git::Git;
use bullpen_base::id::id_of;
use bullpen_base::repository::Layout;
use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::{Conflict, Error, Review};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{MutexGuard, Notify, watch};

use crate::checkout::{Blame, Checkout, Eyes};
use crate::conflicts::Trials;
use crate::crew::Worker;
use crate::shared::Shared;
use crate::stamps::Stamps;
use crate::store::{Id, Store};
use crate::subject::Card;

pub struct Repository {
    pub shared: Arc<Shared>,
    /// Of its main working tree.
    pub layout: Layout,
    /// Merges and undos take their turns by it. It is taken before `state`.
    pub queue: tokio::sync::Mutex<()>,
    /// Held while the user is asked about its commands, so that they are asked once.
    pub asking: tokio::sync::Mutex<()>,
    /// Starts a survey in the background.
    pub wake: Notify,
    /// It changes whenever the record has.
    pub saves: watch::Sender<()>,
    /// Each work, for whoever seeks one without waiting for the state.
    pub cards: Mutex<Vec<Card>>,
    pub notes: Mutex<Vec<Note>>,
    state: tokio::sync::Mutex<State>,
    attending: Once,
}

pub enum Note {
    Here(Worker, Layout),
    Gone(Worker),
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The main working tree, or else the bare repository.
    main: PathBuf,
    pub checkouts: Vec<Checkout>,
}

pub struct State {
    pub record: Record,
    /// By id.
    pub shown: HashMap<String, Review>,
    pub conflicts: Vec<Conflict>,
    pub trials: Trials,
    /// The store has every object of these that the repository may prune.
    pub kept: HashSet<Id>,
    store: Option<OpenStore>,
    saved_digest: String,
}

/// A store, with the repository's settings as they were before it was opened.
struct OpenStore {
    store: Store,
    config: Stamps,
    settings: Vec<String>,
    folder: Stamps,
}

/// A repository whose state is locked, and has every note in it.
pub struct Held<'a> {
    pub repository: &'a Repository,
    state: MutexGuard<'a, State>,
}

impl Record {
    pub fn of(layout: &Layout) -> Self {
        Self { main: layout.main().to_owned(), checkouts: Vec::new() }
    }
}

impl Repository {
    pub fn start(shared: Arc<Shared>, common: PathBuf, record: Record) -> Arc<Self> {
        let layout = Layout { top: record.main.clone(), own: common.clone(), common };
        let cards = Mutex::new(Card::all(&record.checkouts));
        let (shown, conflicts, trials, kept, store, saved_digest) = Default::default();
        let state = State { record, shown, conflicts, trials, kept, store, saved_digest }.into();
        let (queue, asking, wake, saves, notes) = Default::default();
        Arc::new(Self {
            shared,
            layout,
            queue,
            asking,
            wake,
            saves,
            cards,
            notes,
            state,
            attending: Once::new(),
        })
    }

    /// The first survey waits for this, since until the workers are noted every work seems to be left.
    pub fn begin(self: &Arc<Self>) {
        self.attending.call_once(|| drop(tokio::spawn(self.clone().attend())));
    }

    pub fn note(&self, note: Note) {
        self.notes.lock().push(note);
        self.wake.notify_one();
    }

    pub fn store_folder(&self) -> PathBuf {
        self.shared.snapshots.join(id_of(self.layout.common.as_os_str().as_bytes()))
    }

    pub async fn hold(&self) -> Held<'_> {
        let mut held = Held { repository: self, state: self.state.lock().await };
        held.take_notes();
        held
    }
}

impl Deref for Held<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Held<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

impl Held<'_> {
    /// No checkout and no work changes its place by this.
    pub fn take_notes(&mut self) {
        let notes = std::mem::take(&mut *self.repository.notes.lock());
        if !notes.is_empty() {
            notes.into_iter().for_each(|note| self.take_note(note));
            self.update_cards();
        }
    }

    fn take_note(&mut self, note: Note) {
        let started_usec = self.repository.shared.started_usec;
        match note {
            Note::Here(worker, layout) => {
                let checkout = self.checkout_for(&layout);
                let work = checkout.work_for(&worker);
                let has_run_a_tool =
                    work.is_in_turn() && work.worker.as_ref().is_some_and(|own| own.pulse != worker.pulse);
                // The first snapshot is the slowest, so it does not wait for a turn.
                let is_unseen = work.at.is_empty() && (work.is_owner || !worker.session.is_empty());
                checkout.now.is_due |= work.follow(worker, started_usec) || has_run_a_tool || is_unseen;
            }
            Note::Gone(worker) => {
                for checkout in &mut self.record.checkouts {
                    for work in &mut checkout.works {
                        if work.worker.as_ref().is_some_and(|own| own.key() == worker.key()) {
                            checkout.now.is_due |= work.part();
                        }
                    }
                }
            }
        }
    }

    pub fn checkout_for(&mut self, layout: &Layout) -> &mut Checkout {
        let (checkouts, made_usec) = (&mut self.record.checkouts, made_usec(&layout.own));
        let mut place = None;
        // A worktree that was removed by hand has left its record behind.
        for (own, one) in checkouts
            .iter_mut()
            .enumerate()
            .filter(|(_, one)| one.top == layout.top && one.removed_by.is_none())
        {
            one.now.is_missing = one.made_usec != made_usec;
            if one.now.is_missing {
                one.works.iter_mut().for_each(|work| _ = work.part());
            } else {
                place = Some(own);
            }
        }
        let place = place.unwrap_or_else(|| {
            let (top, own, is_linked) = (layout.top.clone(), layout.own.clone(), layout.is_linked());
            checkouts.push(Checkout { top, own, is_linked, made_usec, ..Checkout::default() });
            checkouts.len() - 1
        });
        &mut checkouts[place]
    }

    pub fn place_of(&self, top: &Path) -> Option<usize> {
        self.record
            .checkouts
            .iter()
            .position(|one| one.top == top && one.removed_by.is_none() && !one.now.is_missing)
    }

    pub fn update_cards(&self) {
        *self.repository.cards.lock() = Card::all(&self.record.checkouts);
    }

    pub async fn store(&mut self) -> Result<Store, Error> {
        let Repository { layout, shared, .. } = self.repository;
        let folder = self.repository.store_folder();
        let config = Stamps::of(vec![layout.common.join("config")]).await?;
        let own = Stamps::of(vec![folder.clone()]).await?;
        if let Some(open) = self.store.as_mut().filter(|open| open.folder == own)
            && (open.config == config || settings_of(layout).await == open.settings)
        {
            open.config = config;
            return Ok(open.store.clone());
        }
        if self.store.is_none() {
            let scratch = folder.join("scratch");
            // The last daemon may have left an index or its lock there.
            let _ = off_thread(move || std::fs::remove_dir_all(scratch)).await?;
        }
        let settings = settings_of(layout).await;
        let store = Store::open(folder.clone(), layout, shared.crew.trusts(&layout.top)).await?;
        self.record.checkouts.iter_mut().for_each(|checkout| checkout.now.camera = None);
        let folder = Stamps::of(vec![folder]).await?;
        self.store = Some(OpenStore { store: store.clone(), config, settings, folder });
        Ok(store)
    }

    pub async fn look(&mut self, place: usize, blame: Blame) -> Result<Store, Error> {
        let (store, Repository { layout, shared, .. }) = (self.store().await?, self.repository);
        let eyes = Eyes { store: &store, common: &layout.common, crew: &*shared.crew, trees: &shared.trees };
        let (top, began_usec) = (self.record.checkouts[place].top.clone(), now_usec());
        let looking = async {
            if self.record.checkouts[place].take_snapshot(&eyes).await? && matches!(blame, Blame::ByTime) {
                // The snapshot may have the edits of a turn that has begun meanwhile.
                shared.catch_up().await;
                self.take_notes();
                if self.record.checkouts[place].now.is_due {
                    self.record.checkouts[place].take_snapshot(&eyes).await?;
                }
            }
            self.record.checkouts[place].take_in(&eyes, blame, began_usec).await
        };
        looking
            .await
            .map_err(|error| failed(format!("cannot look at {}: {}", top.display(), error.message())))?;
        Ok(store)
    }

    pub async fn save(&mut self) -> Result<(), Error> {
        let record = serde_json::to_string(&self.record).map_err(failed)?;
        let digest = id_of(&record);
        if digest == self.saved_digest {
            // A push changes nothing that is stored, and its pull request has to be asked for all the same.
            if self.record.checkouts.iter().any(Checkout::has_new_push) {
                self.repository.saves.send_replace(());
            }
            return Ok(());
        }
        let (key, is_empty) =
            (self.repository.layout.common.display().to_string(), self.record.checkouts.is_empty());
        let storing = self.repository.shared.database.run(move |database| match is_empty {
            true => database.execute("DELETE FROM reviews WHERE repository = ?", [key]),
            false => database.execute("REPLACE INTO reviews VALUES (?, ?)", [key, record]),
        });
        storing.await?;
        self.saved_digest = digest;
        self.update_cards();
        self.repository.saves.send_replace(());
        Ok(())
    }
}

/// Those that can change a snapshot. Git rewrites the file whenever a branch is made, pushed or deleted.
async fn settings_of(layout: &Layout) -> Vec<String> {
    let git = Git::for_reading(&layout.top, Duration::from_mins(1));
    let listed = git.text(&["config", "--list", "--local", "--includes", "-z"]).await.unwrap_or_default();
    listed.split('\0').filter(|setting| !setting.starts_with("branch.")).map(str::to_owned).collect()
}

/// Git writes this file once, and only for a linked worktree.
pub fn made_usec(own: &Path) -> u64 {
    let made = own.join("commondir").metadata().and_then(|file| file.modified()).ok();
    made.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
        .map_or(0, |age| age.as_micros() as u64)
}
