//! Copying a definition from a repository, and keeping the copy up to date.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use bullpen_claude::library::Kind;
use bullpen_claude::replace_file;
use bullpen_dbus::Error;
use bullpen_dbus::library::Offer;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::definitions::check_free;
use super::documents::version_of;
use super::git::Repository;
use super::offers::{self, Piece};
use super::{Conflict, Library, shown};
use crate::database::{Json, Rows};

#[derive(Clone, Serialize, Deserialize)]
struct Import {
    url: String,
    commit: String,
    source: String,
    /// The version of each piece as it was written.
    versions: BTreeMap<String, String>,
}

pub struct Taking {
    pub url: String,
    pub commit: String,
    pub source: String,
    pub folder: Option<PathBuf>,
    /// Of the copy to update.
    pub path: Option<String>,
    pub confirmed: bool,
    pub overwrite: bool,
}

impl Library {
    async fn latest(&self, url: &str) -> Result<(String, String), Error> {
        let _fetching = self.fetching.lock().await;
        Repository::of(&self.clones, url)
            .fetch(url)
            .await
            .map_err(|error| Error::Failed(format!("{error:#}")))
    }

    pub async fn fetch(&self, url: String) -> Result<Vec<Offer>, Error> {
        let (commit, within) = self.latest(&url).await?;
        self.blocking(move |library| {
            offers::find(&Repository::of(&library.clones, &url), &url, &commit, &within)
        })
        .await
    }

    async fn imports(&self) -> Result<BTreeMap<String, Import>, Error> {
        let read = |row: &rusqlite::Row<'_>| row.try_into().map(|(path, Json(import))| (path, import));
        let all =
            self.database.run(move |library| library.rows("SELECT path, record FROM imports", [], read));
        all.await.map(BTreeMap::from_iter)
    }
}

fn file_of(whole: &Path, within: &str) -> PathBuf {
    if within.is_empty() { whole.to_owned() } else { whole.join(within) }
}

fn versions(pieces: &[Piece]) -> BTreeMap<String, String> {
    pieces.iter().map(|piece| (piece.within.clone(), version_of(&piece.bytes))).collect()
}

/// Files that the user has added to a skill are not among them.
fn touched<'a>(earlier: Option<&'a Import>, pieces: &'a [Piece]) -> BTreeSet<&'a String> {
    earlier
        .into_iter()
        .flat_map(|import| import.versions.keys())
        .chain(pieces.iter().map(|piece| &piece.within))
        .collect()
}

fn is_edited(whole: &Path, earlier: &Import, pieces: &[Piece]) -> bool {
    let is_other = |within: &String| {
        fs::read(file_of(whole, within)).ok().map(|bytes| version_of(&bytes)).as_ref()
            != earlier.versions.get(within)
    };
    touched(Some(earlier), pieces).into_iter().any(is_other)
}
