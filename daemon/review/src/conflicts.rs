//! Trial merges of each working tree's snapshot with its base, and with the others.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bullpen_dbus::{Conflict, Error, PullState};

use crate::checkout::Checkout;
use crate::repository::Held;
use crate::store::{Id, Merged, Store, names};
use crate::work::Work;

/// The merges of the last survey, by their two commits.
#[derive(Default)]
pub struct Trials {
    last: HashMap<(Id, Id), Arc<Merged>>,
    next: HashMap<(Id, Id), Arc<Merged>>,
}

/// A work that has changed something.
struct Side {
    checkout: usize,
    id: String,
    name: String,
    handle: String,
    paths: BTreeSet<PathBuf>,
}

impl Trials {
    async fn merge(&mut self, store: &Store, ours: &str, theirs: &str) -> Result<Arc<Merged>, Error> {
        let key = (ours.to_owned(), theirs.to_owned());
        let merged = match self.last.get(&key).or(self.next.get(&key)) {
            Some(known) => known.clone(),
            None => Arc::new(store.merge_commits(ours, theirs).await?),
        };
        self.next.insert(key, merged.clone());
        Ok(merged)
    }
}

impl Held<'_> {
    pub async fn find_conflicts(&mut self) -> Result<(), Error> {
        let store = self.store().await?;
        let state = &mut **self;
        let (checkouts, trials) = (&mut state.record.checkouts, &mut state.trials);
        let (mut conflicts, mut sides, mut with_base) = (Vec::new(), Vec::new(), HashMap::new());
        let is_open = |checkout: &Checkout| {
            checkout.is_shown() && checkout.now.camera.is_some() && !checkout.tree.is_empty()
        };
        for (place, checkout) in checkouts.iter_mut().enumerate().filter(|(_, checkout)| is_open(checkout)) {
            // Git refuses histories that have nothing in common, and then no merge is in sight either.
            let trial = try_base(&store, trials, checkout).await;
            if trial.as_ref().is_ok_and(|paths| paths.is_empty()) {
                checkout.failure.take_if(|failure| failure.is_from_trial);
            }
            let mut paths = trial.unwrap_or_default();
            // In the middle of a rebase, a worktree has its base already, and the conflict is in its files.
            if paths.is_empty() && !checkout.base.is_empty() {
                paths.clone_from(&checkout.now.snapshot.unmerged);
            }
            if let Some(Work { id, name, .. }) = checkout.owner().filter(|_| !paths.is_empty()) {
                let (base, handle) =
                    (checkout.base.clone(), checkout.owner().map_or("", Work::handle).to_owned());
                let (agents, both) = (vec![handle, base.clone()], vec![name.clone(), base.clone()]);
                conflicts.push(Conflict {
                    agents,
                    names: both,
                    reviews: vec![id.clone()],
                    base,
                    paths: names(&paths),
                });
            }
            with_base.insert(place, paths);
            for work in checkout.works.iter().filter(|work| checkout.shows(work) && !checkout.is_merged()) {
                let files = store.files(&checkout.top, &work.start, &work.at).await.unwrap_or_default();
                let paths = files
                    .iter()
                    .flat_map(|file| [&file.path, &file.old_path])
                    .filter(|path| !path.is_empty());
                let (id, name, handle) = (work.id.clone(), work.name.clone(), work.handle().to_owned());
                sides.push(Side {
                    checkout: place,
                    id,
                    name,
                    handle,
                    paths: paths.map(PathBuf::from).collect(),
                });
            }
        }
        sides.sort_by(|a, b| a.handle.cmp(&b.handle));
        for (count, one) in sides.iter().enumerate() {
            for other in sides[count + 1..].iter().filter(|other| other.checkout != one.checkout) {
                let shared = Vec::from_iter(
                    overlap(&one.paths, &other.paths).chain(overlap(&other.paths, &one.paths)),
                );
                if shared.is_empty() {
                    continue;
                }
                let ours = checkouts[one.checkout].commit(&store).await?;
                let theirs = checkouts[other.checkout].commit(&store).await?;
                let Ok(merged) = trials.merge(&store, &ours, &theirs).await else { continue };
                // One of the two may have taken in the change of the base with which the other conflicts.
                let is_of_base = |path: &PathBuf| {
                    checkouts[one.checkout].fork != checkouts[other.checkout].fork
                        && with_base[&one.checkout].contains(path)
                            != with_base[&other.checkout].contains(path)
                };
                let paths = merged.conflicts.iter().filter(|path| !is_of_base(path));
                let paths =
                    Vec::from_iter(BTreeSet::from_iter(paths.filter_map(|path| own_name(path, &shared))));
                if !paths.is_empty() {
                    let both = |field: fn(&Side) -> &String| vec![field(one).clone(), field(other).clone()];
                    conflicts.push(Conflict {
                        agents: both(|side| &side.handle),
                        names: both(|side| &side.name),
                        reviews: both(|side| &side.id),
                        base: String::new(),
                        paths: names(&paths),
                    });
                }
            }
        }
        trials.last = std::mem::take(&mut trials.next);
        state.conflicts = conflicts;
        Ok(())
    }
}

/// Returns the paths that conflict with the base, and notes whether the base has all of the work.
async fn try_base(
    store: &Store,
    trials: &mut Trials,
    checkout: &mut Checkout,
) -> Result<Vec<PathBuf>, Error> {
    let (tips, has_work) = (checkout.now.footing.tips.clone(), checkout.tree != checkout.fork);
    if tips.is_empty() || checkout.is_merged() {
        return Ok(Vec::new());
    }
    if has_work {
        checkout.offered = checkout.commit(store).await?;
    }
    let pull = &checkout.pull_request;
    let (mut is_merged, mut conflicts) =
        (pull.state == PullState::Merged && pull.tree == checkout.tree, Vec::new());
    for tip in
        tips.iter().filter(|tip| !(checkout.offered.is_empty() || has_work && tip.tree == checkout.fork))
    {
        let merged = trials.merge(store, &checkout.offered, &tip.commit).await?;
        // A squash has left no commit of the branch in the base, but merging it again changes nothing.
        is_merged |= merged.conflicts.is_empty() && merged.tree == tip.tree;
        if has_work && tip.name == tips[0].name {
            conflicts.clone_from(&merged.conflicts);
        }
    }
    if is_merged {
        checkout.merged.clone_from(&checkout.tree);
        conflicts.clear();
    }
    Ok(conflicts)
}

/// The paths of `one` that `other` has too, or has a file in.
fn overlap<'a>(
    one: &'a BTreeSet<PathBuf>,
    other: &'a BTreeSet<PathBuf>,
) -> impl Iterator<Item = &'a PathBuf> {
    one.iter()
        .filter(|path| other.range::<PathBuf, _>(*path..).next().is_some_and(|next| next.starts_with(path)))
}

/// Git calls a file that is in a folder's way `NAME~COMMIT`.
fn own_name(path: &Path, shared: &[&PathBuf]) -> Option<PathBuf> {
    let text = path.to_string_lossy();
    let names = [Some(&*text), text.rsplit_once('~').map(|(name, _)| name)];
    names.into_iter().flatten().map(PathBuf::from).find(|name| shared.contains(&name))
}
