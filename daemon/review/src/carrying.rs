//! Making the change between two trees in a third tree too.

use std::ops::Range;
use std::path::PathBuf;

use bullpen_dbus::Error;
use bullpen_dbus::diff::Hunk;

use crate::store::{Entry, Id, Merged, Store};

impl Store {
    /// A file in which the change conflicts stays as it is in `tree`.
    pub async fn carry(&self, tree: &str, from: &str, to: &str) -> Result<Merged, Error> {
        if from == to || tree == from || tree == to {
            return Ok(Merged { tree: if from == to { tree } else { to }.to_owned(), conflicts: Vec::new() });
        }
        let mut plain = self.clone();
        plain.git.configure("merge.directoryRenames", "false");
        let base = self.commit(from, None).await?;
        let (ours, theirs) = tokio::try_join!(self.commit(tree, Some(&base)), self.commit(to, Some(&base)))?;
        let Merged { tree: merged, mut conflicts } = plain.merge_commits(&ours, &theirs).await?;
        if conflicts.is_empty() {
            return Ok(Merged { tree: merged, conflicts });
        }
        let kept = self.take_paths(&merged, tree, &conflicts).await?;
        let woven = self.weave_files(tree, from, to, &conflicts).await?;
        conflicts.retain(|path| woven.iter().all(|entry| entry.path != *path));
        Ok(Merged { tree: self.graft(&kept, &woven).await?, conflicts })
    }

    /// For a mark, when its worktree's base has changed. A file that conflicts becomes the base's, so that a
    /// diff shows what the resolution has done to that.
    pub async fn carry_base(&self, mark: &str, from: &str, to: &str) -> Result<Id, Error> {
        let Merged { tree, conflicts } = self.carry(mark, from, to).await?;
        self.take_paths(&tree, to, &conflicts).await
    }

    /// Git takes changes of neighbouring lines for a conflict. Returns the files that have no other.
    async fn weave_files(
        &self,
        tree: &str,
        from: &str,
        to: &str,
        paths: &[PathBuf],
    ) -> Result<Vec<Entry>, Error> {
        let (own, others, mut woven) =
            (self.entries(from, tree).await?, self.entries(from, to).await?, Vec::new());
        let is_edit =
            |entry: &&Entry| entry.mode.starts_with("100") && entry.old_id.bytes().any(|digit| digit != b'0');
        for other in others.iter().filter(is_edit).filter(|entry| paths.contains(&entry.path)) {
            let Some(own) = own.iter().filter(is_edit).find(|entry| entry.path == other.path) else {
                continue;
            };
            // A submodule's commit is no file.
            let Ok(base) = self.read(&own.old_id).await else { continue };
            let mut sides = Vec::new();
            for id in [&own.id, &other.id] {
                sides.push((self.read(id).await?, self.hunks(&own.old_id, id).await?));
            }
            if let Some(bytes) = weave(&base, &sides).filter(|bytes| !bytes.contains(&0)) {
                woven.push(Entry { id: self.write(&bytes).await?, ..own.clone() });
            }
        }
        Ok(woven)
    }
}

/// `base` with these hunks of each later version of it. It is `None` if two hunks have a line in common.
pub fn weave(base: &[u8], versions: &[(Vec<u8>, Vec<Hunk>)]) -> Option<Vec<u8>> {
    let places = |lines: &Range<u32>| lines.start as usize - 1..lines.end as usize - 1;
    let mut changes = Vec::new();
    for (bytes, hunks) in versions {
        let lines = lines_of(bytes);
        for hunk in hunks {
            changes.push((places(&hunk.old), lines.get(places(&hunk.new))?.concat()));
        }
    }
    changes.sort_by_key(|(old, _)| (old.start, old.end));
    changes.dedup();
    let (base, mut woven, mut done) = (lines_of(base), Vec::new(), 0);
    for (old, new) in changes {
        woven.extend(base.get(done..old.start)?.concat());
        woven.extend(new);
        done = old.end;
    }
    woven.extend(base.get(done..)?.concat());
    Some(woven)
}

fn lines_of(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}
