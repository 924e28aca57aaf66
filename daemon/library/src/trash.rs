//! Whatever is deleted or overwritten comes here first, into a folder that is named after its time.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bullpen_base::clock::now_usec;
use bullpen_base::small_file::replace_file;
use bullpen_base::tree;
use bullpen_dbus::Error;
use bullpen_dbus::library::{Removal, TrashChange};

use super::{Conflict, Library, shown};

/// An entry goes only when it is both this old and behind this many others. So no action pushes out its own.
const KEPT_TIME: Duration = Duration::from_hours(30 * 24);
const KEPT: usize = 100;
const ITEM: &str = "item";
const ORIGIN: &str = "origin";
/// Format 1 has neither of these two files, and only deletions that stand alone.
const CHANGE: &str = "change";
const ACTION: &str = "action";

impl Library {
    pub async fn remove(&self, path: String) -> Result<Removal, Error> {
        self.changing(move |library| {
            let whole = library.own_place(&path)?.0.whole().to_owned();
            // Of a link, only the link goes.
            let (removal, item) = library.new_entry(&whole, TrashChange::Deleted, None)?;
            tree::move_to(&whole, &item)?;
            Ok(removal)
        })
        .await
    }

    pub async fn removals(&self) -> Result<Vec<Removal>, Error> {
        self.blocking(|library| Ok(library.in_trash())).await
    }

    /// `id` is an entry's or an action's. An empty one is the last action that was not a restore itself.
    /// Returns the latest of the paths.
    pub async fn restore(&self, id: String) -> Result<String, Error> {
        self.changing(move |library| {
            let all = library.in_trash();
            let chosen = Removal::chosen(&all, &id)?;
            let which = if id.is_empty() { "" } else { " by that id" };
            let latest = chosen.first().with_context(|| {
                format!(
                    "there is nothing to restore{which}; `bullpen library restore --list` shows what there is"
                )
            })?;
            for Removal { path, change, .. } in &chosen {
                let is_in_the_way =
                    *change == TrashChange::Deleted && Path::new(path).symlink_metadata().is_ok();
                ensure!(
                    !is_in_the_way,
                    Conflict(format!("{path} is there again; rename or remove that first"))
                );
            }
            let action = now_usec().to_string();
            for removal in &chosen {
                library
                    .put_back(removal, &action)
                    .with_context(|| format!("cannot restore {}", removal.path))?;
            }
            Ok(latest.path.clone())
        })
        .await
    }

    /// What is there now takes its place in the trash.
    fn put_back(&self, removal: &Removal, action: &str) -> Result<()> {
        let (path, entry) = (Path::new(&removal.path), self.trash.join(&removal.id));
        let (item, is_creation) = (entry.join(ITEM), removal.change == TrashChange::Created);
        if path.is_file() && item.is_file() && !is_creation {
            // In one step and through any link, since a running Claude Code follows its settings.
            self.keep_copy(path, TrashChange::Undone, Some(action))?;
            replace_file(path, &fs::read(&item)?, 0o644)?;
        } else {
            let target = path.canonicalize().unwrap_or(path.to_owned());
            if target.exists() {
                tree::move_to(&target, &self.new_entry(path, TrashChange::Undone, Some(action))?.1)?;
            }
            if !is_creation {
                tree::move_to(&item, &target)?;
            }
        }
        Ok(fs::remove_dir_all(entry)?)
    }

    /// For what is about to be written over. `action` joins the entries that are undone together.
    pub(crate) fn keep_copy(&self, whole: &Path, change: TrashChange, action: Option<&str>) -> Result<()> {
        let (_, item) = self.new_entry(whole, change, action)?;
        if change == TrashChange::Created {
            return Ok(fs::write(item, "")?);
        }
        Ok(tree::copy(whole, &item)?)
    }

    /// Returns it with the place for its item.
    fn new_entry(
        &self,
        whole: &Path,
        change: TrashChange,
        action: Option<&str>,
    ) -> Result<(Removal, PathBuf)> {
        let time_usec = now_usec();
        let oldest_kept = time_usec.saturating_sub(KEPT_TIME.as_micros() as u64);
        for old in self.times().into_iter().skip(KEPT - 1).filter(|time| *time < oldest_kept) {
            fs::remove_dir_all(self.trash.join(old.to_string()))?;
        }
        let id = time_usec.to_string();
        let folder = self.trash.join(&id);
        let action = action.unwrap_or(&id).to_owned();
        let removal = Removal { id, path: shown(whole), change, action, time_usec };
        fs::create_dir_all(&folder)?;
        for (name, text) in [(ORIGIN, &*removal.path), (CHANGE, change.as_str()), (ACTION, &removal.action)] {
            fs::write(folder.join(name), text)?;
        }
        Ok((removal, folder.join(ITEM)))
    }

    /// The times of the entries, latest first.
    fn times(&self) -> Vec<u64> {
        let entries = fs::read_dir(&self.trash).into_iter().flatten().flatten();
        let mut times = Vec::from_iter(entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()));
        times.sort_by_key(|time: &u64| Reverse(*time));
        times
    }

    fn in_trash(&self) -> Vec<Removal> {
        let read = |time_usec: u64| {
            let id = time_usec.to_string();
            let folder = self.trash.join(&id);
            let text = |name| fs::read_to_string(folder.join(name)).ok();
            folder.join(ITEM).symlink_metadata().ok()?;
            Some(Removal {
                path: text(ORIGIN)?,
                change: text(CHANGE).map_or(TrashChange::Deleted, |name| TrashChange::from_name(&name)),
                action: text(ACTION).unwrap_or(id.clone()),
                id,
                time_usec,
            })
        };
        self.times().into_iter().filter_map(read).collect()
    }
}
