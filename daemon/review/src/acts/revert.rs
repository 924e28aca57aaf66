//! Taking back a hunk, a file, some turns or all of a work, in the working tree alone.

use std::path::{Path, PathBuf};

use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::diff::Hunk;
use bullpen_dbus::{Act, ActKind, Error, FileChange, FileStatus, counted, diff, listed};

use super::swap::Swap;
use super::{Doing, Phase, Record, to_the_end};
use crate::carrying::weave;
use crate::checkout::Blame;
use crate::store::{Entry, Id, Store, add_to_index, names};
use crate::subject::{Seat, Subject};
use crate::work::Span;

#[derive(Default)]
pub struct RevertOptions {
    pub span: Span,
    /// A file or a folder. With none, the tree goes back to before the span's turn.
    pub path: Option<String>,
    /// A line of the new file, for the hunk that has it.
    pub line: Option<u32>,
    /// The id of the new file that the user has seen.
    pub file: Option<String>,
}

/// What the working tree is to become.
pub struct Plan {
    pub tree: Id,
    pub summary: String,
    pub notes: Vec<String>,
}

impl Subject {
    pub async fn revert(self, options: RevertOptions) -> Result<Act, Error> {
        to_the_end(async move {
            drop(self.repository.shared.recovering.lock().await);
            let (seat, store) = self.fresh().await?;
            seat.check_at_rest().and(seat.check_unstaged())?;
            let plan = match &options.path {
                Some(path) => seat.plan_for_path(&store, &seat.inner_path(path)?, &options).await?,
                None => seat.plan_for_turns(&store, options.span.turn).await?,
            };
            self.carry_out(seat, &store, plan, None).await
        })
        .await
    }

    pub(super) async fn carry_out(
        &self,
        seat: Seat<'_>,
        store: &Store,
        plan: Plan,
        id: Option<String>,
    ) -> Result<Act, Error> {
        let mut record = Record::new(ActKind::Revert, id, &seat);
        let mut entries = store.entries(&seat.work().at, &plan.tree).await?;
        (record.act.summary, record.act.notes) = (plan.summary, plan.notes);
        let is_submodule =
            |entry: &mut Entry| entry.is_submodule() || record.top.join(&entry.path).join(".git").exists();
        let submodules = Vec::from_iter(entries.extract_if(.., is_submodule).map(|entry| entry.path));
        if !submodules.is_empty() {
            record.act.notes.push(format!("The submodule {} is left as it is.", listed(&names(&submodules))));
        }
        if entries.is_empty() {
            let why = String::from_iter(
                record.act.notes.iter().map(|note| format!(". {}", note.trim_end_matches('.'))),
            );
            return Err(Error::InvalidArgument(format!("there is nothing to revert{why}")));
        }
        let mixed = entries
            .iter()
            .map(|entry| entry.path.to_string_lossy())
            .filter(|path| seat.work().mixed.contains(&**path));
        let mixed = listed(&Vec::from_iter(mixed));
        if !mixed.is_empty() {
            record.act.notes.push(format!("Some of the edits in {mixed} may have been somebody else's."));
        }
        drop(seat);
        let mut doing = Doing::new(self.repository.clone(), record).await;
        if let Err(error) = doing.stage_files(store, entries).await {
            return doing.forget().await.and(Err(error));
        }
        doing.enter(Phase::Changing).await?;
        doing.replace_files().await
    }
}

impl Seat<'_> {
    async fn plan_for_path(&self, store: &Store, path: &str, options: &RevertOptions) -> Result<Plan, Error> {
        let (work, (from, to)) = (self.work(), self.work().trees(options.span)?);
        let files = store.files(&self.checkout().top, from, to).await?;
        let is_meant = |own: &String| !own.is_empty() && Path::new(own).starts_with(path);
        let files =
            Vec::from_iter(files.iter().filter(|file| is_meant(&file.path) || is_meant(&file.old_path)));
        let changed = || Error::Conflict(format!("{path} has changed since; look at its diff again"));
        let (tree, what) = match (&files[..], options.line) {
            ([], _) => {
                return Err(Error::InvalidArgument(format!(
                    "{} has no change of {path} in this diff; `--since start` takes in all of its work",
                    work.name
                )));
            }
            ([file], _) if options.file.as_ref().is_some_and(|seen| *seen != file.new_id) => {
                return Err(changed());
            }
            ([file], Some(line)) if matches!(file.status, FileStatus::Modified | FileStatus::Renamed) => {
                (without_hunk(store, from, to, file, line).await?, format!("the hunk at {path}:{line}"))
            }
            _ => {
                let paths =
                    files.iter().flat_map(|file| [&file.path, &file.old_path]).filter(|own| !own.is_empty());
                let what = listed(&Vec::from_iter(files.iter().map(|file| &file.path)));
                (store.take_paths(to, from, &Vec::from_iter(paths.map(PathBuf::from))).await?, what)
            }
        };
        let merged = store.carry(&work.at, to, &tree).await?;
        if !merged.conflicts.is_empty() {
            return Err(changed());
        }
        Ok(Plan {
            tree: merged.tree,
            summary: format!("Reverted {what} of {}", work.name),
            notes: Vec::new(),
        })
    }

    /// Takes back one turn after the other, so that what others have done meanwhile stays.
    async fn plan_for_turns(&self, store: &Store, first: Option<u32>) -> Result<Plan, Error> {
        let (work, mut overwritten) = (self.work(), Vec::new());
        let (turns, mut tree) = (work.turns_from(first)?, work.at.clone());
        let first =
            turns.first().ok_or_else(|| Error::InvalidArgument(format!("{} has had no turn", work.name)))?;
        for turn in turns.iter().rev().filter(|turn| !turn.after.is_empty()) {
            let merged = store.carry(&tree, &turn.after, &turn.before).await?;
            tree = store.take_paths(&merged.tree, &turn.before, &merged.conflicts).await?;
            overwritten.extend(merged.conflicts);
        }
        overwritten.sort();
        overwritten.dedup();
        let note =
            format!("Later edits of {} were in the way, and have gone too.", listed(&names(&overwritten)));
        let summary = format!("Took {} back to before turn {}", work.name, first.number);
        Ok(Plan { tree, summary, notes: Vec::from_iter((!overwritten.is_empty()).then_some(note)) })
    }

    pub(super) async fn plan_for_all(&self, store: &Store) -> Result<Plan, Error> {
        let work = self.work();
        let count =
            counted(store.files(&self.checkout().top, &work.start, &work.at).await?.len() as u64, "file");
        let summary = format!("Discarded the changes of {} in {count}", work.name);
        let head = self.checkout().now.snapshot.head.as_deref().unwrap_or(&store.empty_tree);
        let uncommitted = store.entries(head, &work.at).await?;
        let is_committed = |own: &Entry| uncommitted.iter().all(|entry| entry.path != own.path);
        let has_commits = store.entries(&work.start, &work.at).await?.iter().any(is_committed);
        let notes = Vec::from_iter(
            has_commits.then(|| "Only the files are changed back, and the commits stay.".to_owned()),
        );
        Ok(Plan { tree: work.start.clone(), summary, notes })
    }
}

/// The tree `to`, with one hunk of one file as it is in `from`.
async fn without_hunk(
    store: &Store,
    from: &str,
    to: &str,
    file: &FileChange,
    line: u32,
) -> Result<Id, Error> {
    let mut arguments = vec!["diff-tree", "-r", "-p", "-M", from, to, "--", &file.path];
    arguments.extend(Some(file.old_path.as_str()).filter(|path| !path.is_empty()));
    let hunks = diff::hunks(&store.git.text(&arguments).await?);
    let hunk = hunks.iter().find(|hunk| hunk.new.contains(&line) || hunk.new.is_empty());
    let hunk =
        hunk.ok_or_else(|| Error::InvalidArgument(format!("no hunk of {} has line {line}", file.path)))?;
    let backwards = Hunk { old: hunk.new.clone(), new: hunk.old.clone(), lines: Vec::new() };
    let (old, new) = (store.read(&file.old_id).await?, store.read(&file.new_id).await?);
    let bytes =
        weave(&new, &[(old, vec![backwards])]).ok_or_else(|| failed("the hunk is not in its file"))?;
    let (id, mut entries) = (store.write(&bytes).await?, store.entries(from, to).await?);
    entries.retain(|entry| entry.path == Path::new(&file.path));
    entries.iter_mut().for_each(|entry| entry.id.clone_from(&id));
    store.graft(to, &entries).await
}

impl Doing {
    pub(super) fn swap(&self) -> Swap {
        let folder = self.repository.shared.reverts.join(&self.record.act.id);
        Swap { top: self.record.top.clone(), old: folder.join("before"), new: folder.join("after") }
    }

    /// Git writes the new files, so that they have their filters' contents, their line ends and their modes.
    async fn stage_files(&self, store: &Store, mut entries: Vec<Entry>) -> Result<(), Error> {
        let (swap, (git, _index)) = (self.swap(), store.scratch(&self.record.top)?);
        let paths = Vec::from_iter(entries.iter().map(|entry| entry.path.clone()));
        entries.retain(|entry| !entry.is_deleted());
        add_to_index(&git, &entries).await?;
        git.text(&["checkout-index", "--all", "--force", &format!("--prefix={}/", swap.new.display())])
            .await?;
        let obstacles = off_thread(move || swap.keep_old(&paths).and_then(|()| swap.obstacles()))
            .await?
            .map_err(failed)?;
        if !obstacles.is_empty() {
            return Err(Error::Conflict(format!(
                "another file is in the way of {}",
                listed(&names(&obstacles))
            )));
        }
        Ok(())
    }

    pub(super) async fn replace_files(&mut self) -> Result<Act, Error> {
        let applying = self.apply(self.swap()).await;
        let act = self.finish().await?;
        applying.map(|()| act).map_err(|error| {
            failed(format!("{}; `bullpen undo` puts back what has changed", error.message()))
        })
    }

    /// The change counts as the work's own, so it leaves that work's diff and no other.
    pub(super) async fn apply(&self, swap: Swap) -> Result<(), Error> {
        let mut held = self.repository.hold().await;
        let place = held.place_of(&self.record.top);
        if let Some(place) = place {
            let _ = held.look(place, Blame::ByTime).await;
        }
        let applying = off_thread(move || swap.apply()).await?;
        if let Some(place) = place {
            let work =
                held.record.checkouts[place].works.iter().position(|work| work.id == self.record.review);
            let _ = held.look(place, Blame::On(work)).await;
        }
        applying.map_err(|error| {
            failed(format!("cannot change the files of {}: {error}", self.record.top.display()))
        })
    }
}
