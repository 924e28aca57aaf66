//! Advisory leases on paths. Nothing enforces one.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use bullpen_base::folder;
use bullpen_core::hive::{MemberId, overlap};
use bullpen_core::{choices, one_line};
use rusqlite::params;
use serde::Serialize;

use super::transaction::Transaction;

const MOST_SECONDS: u64 = 24 * 60 * 60;
const MOST_PATHS: usize = 100;
const MOST_PATH_BYTES: usize = 4096;

#[derive(Serialize)]
pub struct Lease {
    pub path: String,
    holder: String,
    seconds_left: u64,
    #[serde(skip)]
    member: MemberId,
}

/// With links resolved, so that a file has one name.
pub fn whole_paths(folder: Option<&str>, paths: &[String]) -> Result<Vec<String>> {
    ensure!(paths.len() <= MOST_PATHS, "a call takes {MOST_PATHS} paths at most");
    let whole = |path: &String| {
        ensure!((1..=MOST_PATH_BYTES).contains(&path.len()), "a path has 1 to {MOST_PATH_BYTES} bytes");
        let joined = folder.filter(|_| !path.starts_with('~')).map(|folder| Path::new(folder).join(path));
        folder::whole(&joined.map_or(path.clone(), |path| path.display().to_string()))
            .or_else(|_| Ok(path.clone()))
    };
    paths.iter().map(whole).collect()
}

impl Transaction<'_> {
    pub fn leases(&self) -> Result<Vec<Lease>> {
        self.run("DELETE FROM leases WHERE until_usec <= ?", [self.now_usec])?;
        self.rows("SELECT path, member, until_usec FROM leases", [], |row| {
            let (path, member, until_usec): (_, _, u64) = row.try_into()?;
            Ok(Lease {
                path,
                member,
                holder: self.name(member),
                seconds_left: (until_usec - self.now_usec).div_ceil(1_000_000),
            })
        })
    }

    /// All of them, or none.
    pub fn lease(&self, me: MemberId, paths: &[String], seconds: u64) -> Result<Vec<Lease>> {
        ensure!((1..=MOST_SECONDS).contains(&seconds), "a lease lasts 1 to {MOST_SECONDS} seconds");
        let held = self.leases()?;
        for path in paths {
            if let Some(Lease { path: theirs, holder, seconds_left, .. }) =
                held.iter().find(|lease| lease.member != me && clash(&lease.path, path))
            {
                bail!(
                    "{holder} holds {} for {seconds_left} more seconds; ask with hive_dm, or wait",
                    one_line(theirs)
                );
            }
            self.run(
                "REPLACE INTO leases VALUES (?,?,?)",
                params![path, me, self.now_usec + seconds * 1_000_000],
            )?;
        }
        Ok(self
            .leases()?
            .into_iter()
            .filter(|lease| paths.is_empty() || paths.contains(&lease.path))
            .collect())
    }

    pub fn release(&self, me: MemberId, paths: Vec<String>) -> Result<Vec<String>> {
        let mine = Vec::from_iter(
            self.leases()?.into_iter().filter(|lease| lease.member == me).map(|lease| lease.path),
        );
        if let Some(other) = paths.iter().find(|path| !mine.contains(path)) {
            bail!("you hold no lease on {}; yours are: {}", one_line(other), choices(mine));
        }
        let released = if paths.is_empty() { mine } else { paths };
        released
            .iter()
            .try_for_each(|path| self.run("DELETE FROM leases WHERE path = ?", [path]).map(drop))?;
        Ok(released)
    }
}

/// A client over HTTP has no folder, so its relative path may start at any folder of another's.
fn clash(one: &str, other: &str) -> bool {
    let from_any_folder = |whole: &str, relative: &str| {
        let first = relative.trim_start_matches("./").split('/').next().unwrap_or_default();
        let tails = whole.match_indices('/').map(|(at, _)| &whole[at + 1..]);
        tails.filter(|tail| tail.split('/').next() == Some(first)).any(|tail| overlap(tail, relative))
    };
    match (one.starts_with('/'), other.starts_with('/')) {
        (true, false) => from_any_folder(one, other),
        (false, true) => from_any_folder(other, one),
        _ => overlap(one, other),
    }
}
