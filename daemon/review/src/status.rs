//! What `git status` says of a working tree.

use std::collections::HashSet;
use std::path::PathBuf;

use bullpen_base::git::Git;
use bullpen_dbus::Error;

use crate::store::{Entry, Id, fields, path_of};

#[derive(Default)]
pub struct Status {
    pub head: Option<Id>,
    pub branch: String,
    /// Each tracked file that differs from the head, as the index has it.
    pub indexed: Vec<Entry>,
    pub changed: Vec<PathBuf>,
    pub deleted: Vec<PathBuf>,
    pub unmerged: Vec<PathBuf>,
    /// Files, and folders in which nothing is tracked.
    pub untracked: Vec<PathBuf>,
    pub ignored: HashSet<PathBuf>,
}

pub async fn status(git: &Git, ignored: &str) -> Result<Status, Error> {
    let arguments = [
        "status",
        "--porcelain=v2",
        "-z",
        "--branch",
        "--no-ahead-behind",
        "--no-renames",
        "--ignore-submodules=dirty",
        ignored,
    ];
    let (printed, mut status) = (git.run(&arguments, b"").await?, Status::default());
    for line in fields(&printed) {
        let after = |words: usize| line.splitn(words + 1, |byte| *byte == b' ').last().unwrap_or_default();
        let value = || String::from_utf8_lossy(after(2)).into_owned();
        let word = |place: usize| line.split(|byte| *byte == b' ').nth(place).unwrap_or_default();
        match line {
            [b'1', ..] => status.indexed.push(Entry::new(path_of(after(8)), word(4), word(7))),
            [b'u', ..] => status.indexed.push(Entry::new(path_of(after(10)), word(4), word(8))),
            _ => {}
        }
        match line {
            _ if line.starts_with(b"# branch.oid ") => {
                status.head = Some(value()).filter(|id| id != "(initial)")
            }
            _ if line.starts_with(b"# branch.head ") && after(2) != b"(detached)" => status.branch = value(),
            [b'1', _, _, b'.', ..] => {}
            [b'1', _, _, b'D', ..] => status.deleted.push(path_of(after(8))),
            [b'1', ..] => status.changed.push(path_of(after(8))),
            [b'u', ..] => status.unmerged.push(path_of(after(10))),
            [b'?', ..] => status.untracked.push(path_of(after(1))),
            [b'!', ..] => drop(status.ignored.insert(path_of(after(1)))),
            _ => {}
        }
    }
    Ok(status)
}
