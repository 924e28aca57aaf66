//! Copying a definition from a repository, and keeping the copy up to date.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use bullpen_base::database::{Json, Rows};
use bullpen_base::id::id_of;
use bullpen_base::small_file::replace_file;
use bullpen_claude::library::Kind;
use bullpen_dbus::Error;
use bullpen_dbus::library::{Offer, TrashChange};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::definitions::check_free;
use super::offers::{self, Piece};
use super::repository::{self, Repository};
use super::{Conflict, Library, shown};

#[derive(Clone, Serialize, Deserialize)]
struct Import {
    url: String,
    commit: String,
    source: String,
    /// The version of each piece as it was written.
    versions: BTreeMap<String, String>,
}

pub struct ImportRequest {
    pub url: String,
    pub commit: String,
    pub source: String,
    pub folder: Option<PathBuf>,
    /// Of the copy to update.
    pub path: Option<String>,
    pub confirmed: bool,
    pub overwrite: bool,
    /// The caller's name for all the imports that it makes at once, which are undone together.
    pub action: Option<String>,
}

impl Library {
    async fn latest(&self, url: &str) -> Result<(String, String), Error> {
        let _fetching = self.fetching.lock().await;
        self.blocking(|library| {
            repository::remove_unused(&library.clones);
            Ok(())
        })
        .await?;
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

    fn offered(&self, url: &str, commit: &str, source: &str) -> Result<(Offer, Vec<Piece>)> {
        let repository = Repository::of(&self.clones, url);
        let offer = offers::find(&repository, url, commit, source)?
            .pop()
            .with_context(|| format!("the repository has no definition {source}"))?;
        offers::pieces(&repository, &offer).map(|pieces| (offer, pieces))
    }

    pub async fn updates(&self) -> Result<Vec<Offer>, Error> {
        let (mut commits, mut updates) = (HashMap::new(), Vec::new());
        for (path, import) in self.imports().await?.into_iter().filter(|(path, _)| Path::new(path).exists()) {
            if !commits.contains_key(&import.url) {
                commits.insert(
                    import.url.clone(),
                    self.latest(&import.url).await.map_err(|error| error.message()),
                );
            }
            let (commit, failed) = (
                commits[&import.url].clone(),
                Offer { path: path.clone(), url: import.url.clone(), ..Offer::default() },
            );
            let update = self.blocking(move |library| {
                library.update(path, &import, &commit.map_err(|error| anyhow!(error))?.0)
            });
            updates.extend(
                update.await.unwrap_or_else(|error| Some(Offer { error: error.message(), ..failed })),
            );
        }
        Ok(updates)
    }

    /// The diff is from the copy as it is now, so it shows any edits that would go.
    fn update(&self, path: String, import: &Import, commit: &str) -> Result<Option<Offer>> {
        let ((offer, pieces), place) =
            (self.offered(&import.url, commit, &import.source)?, self.place(&path)?);
        if versions(&pieces) == import.versions {
            return Ok(None);
        }
        let diff = |within: &String| {
            let new =
                pieces.iter().find(|piece| piece.within == *within).map_or(&[][..], |piece| &piece.bytes);
            let (old, name) = (
                fs::read(file_of(place.whole(), within)).unwrap_or_default(),
                if within.is_empty() { &offer.name } else { within },
            );
            match (str::from_utf8(&old), str::from_utf8(new)) {
                _ if old == new => String::new(),
                (Ok(old), Ok(new)) => {
                    similar::TextDiff::from_lines(old, new).unified_diff().header(name, name).to_string()
                }
                _ => format!("--- {name} is binary, and differs\n"),
            }
        };
        let diff = touched(Some(import), &pieces).into_iter().map(diff).collect();
        Ok(Some(Offer { diff, is_edited: is_edited(place.whole(), import, &pieces), path, ..offer }))
    }

    pub async fn import(
        &self,
        ImportRequest { url, commit, source, folder, path, confirmed, overwrite, action }: ImportRequest,
    ) -> Result<String, Error> {
        let imports = self.imports().await?;
        let taking = self.changing(move |library| {
            let (offer, pieces) = library.offered(&url, &commit, &source)?;
            ensure!(
                confirmed || offer.powers.is_empty(),
                "{} can run commands or act without asking, which has to be confirmed",
                offer.name
            );
            let place = match path {
                Some(path) => library.own_place(&path)?.0,
                None => library.new_place(
                    Kind::named(offer.kind.as_str()).map_err(|fault| anyhow!(fault))?,
                    &offer.name,
                    folder.as_deref(),
                )?,
            };
            let (whole, earlier) = (
                place.whole(),
                imports.get(&shown(&place.path)).filter(|one| one.source == source && place.path.exists()),
            );
            match earlier {
                _ if overwrite && whole.exists() => {}
                Some(earlier) => ensure!(
                    !is_edited(whole, earlier, &pieces),
                    Conflict(format!("you have edited {}", whole.display()))
                ),
                None => check_free(&place)?,
            }
            if whole.exists() || overwrite {
                let change = if whole.exists() { TrashChange::Overwritten } else { TrashChange::Created };
                library.keep_copy(whole, change, action.as_deref())?;
            }
            for within in touched(earlier, &pieces) {
                match pieces.iter().find(|piece| piece.within == *within) {
                    Some(piece) => replace_file(
                        &file_of(whole, within),
                        &piece.bytes,
                        if piece.is_executable { 0o755 } else { 0o644 },
                    )?,
                    None => drop(fs::remove_file(file_of(whole, within))),
                }
            }
            Ok((shown(&place.path), Import { url, commit, source, versions: versions(&pieces) }))
        });
        let (path, import) = taking.await?;
        let save = move |library: &rusqlite::Connection| {
            library.execute("REPLACE INTO imports VALUES (?,?)", params![path, Json(import)]).map(|_| path)
        };
        self.database.run(save).await
    }
}

fn file_of(whole: &Path, within: &str) -> PathBuf {
    if within.is_empty() { whole.to_owned() } else { whole.join(within) }
}

fn versions(pieces: &[Piece]) -> BTreeMap<String, String> {
    pieces.iter().map(|piece| (piece.within.clone(), id_of(&piece.bytes))).collect()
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
        fs::read(file_of(whole, within)).ok().map(|bytes| id_of(&bytes)).as_ref()
            != earlier.versions.get(within)
    };
    touched(Some(earlier), pieces).into_iter().any(is_other)
}
