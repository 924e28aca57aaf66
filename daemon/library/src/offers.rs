//! The definitions that a repository has, wherever it keeps them, and the templates.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use bullpen_base::small_file::SMALL_FILE_BYTES;
use bullpen_claude::library::{self, Found, Kind, SKILL_FILE};
use bullpen_dbus::library::{DefinitionKind, Offer};

use super::repository::{File, Repository};

/// Of all that is listed at once, and of one skill.
const MOST_BYTES: u64 = 32 << 20;

/// With its path inside the definition, which is empty for one that is a single file.
pub struct Piece {
    pub within: String,
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

pub fn templates() -> Vec<Offer> {
    library::templates::ALL.into_iter().filter_map(|(kind, name, text)| offer(kind, name, text)).collect()
}

fn offer(kind: Kind, name: &str, text: &str) -> Option<Offer> {
    let name = name.replace(|c: char| !library::is_in_names(c) && c != ':', "-");
    let file = kind.file_for(name.trim_start_matches(['-', '.', '+'])).ok()?;
    let item = library::judge(Found::at(kind, &file, file.clone())?, text, false)
        .filter(|item| item.fault.is_none())?;
    let name = if kind.file_for(&item.name).is_ok() {
        item.name
    } else {
        file.with_extension("").iter().next()?.to_string_lossy().into()
    };
    let (kind, powers) = (kind.into(), library::powers(text));
    Some(Offer {
        kind,
        name,
        description: item.description,
        text: text.to_owned(),
        powers,
        ..Offer::default()
    })
}

/// A file that is in no folder for its kind is an agent if it would load as one.
pub fn find(repository: &Repository, url: &str, commit: &str, within: &str) -> Result<Vec<Offer>> {
    let files = repository.files(commit)?;
    let skills = BTreeSet::from_iter(files.iter().filter_map(|file| skill_folder(&file.path)));
    let owner = |file: &File| skills.iter().copied().find(|folder| file.path.starts_with(folder));
    let is_wanted = |file: &&File| {
        Path::new(&file.path).starts_with(within)
            && file.path.ends_with(".md")
            && file.bytes <= SMALL_FILE_BYTES
            && owner(file) == skill_folder(&file.path)
    };
    let wanted = Vec::from_iter(files.iter().filter(is_wanted));
    ensure!(
        wanted.iter().map(|file| file.bytes).sum::<u64>() <= MOST_BYTES,
        "it has over 32 MiB of Markdown; link to a folder of it"
    );
    let describe = |(file, bytes): (&&File, Vec<u8>)| {
        let (text, stem) = (String::from_utf8_lossy(&bytes), file.path.trim_end_matches(".md"));
        let last = |path: &str| {
            path.trim_end_matches('/')
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .trim_end_matches(".git")
                .to_owned()
        };
        let mut offer = match (owner(file), format!("/{stem}").rsplit_once("/commands/")) {
            (Some(folder), _) => {
                offer(Kind::Skill, &last(if folder.is_empty() { url } else { folder }), &text)?
            }
            (None, Some((_, name))) if !last(name).eq_ignore_ascii_case("readme") => {
                offer(Kind::Command, &name.replace('/', ":"), &text)?
            }
            _ => offer(Kind::Agent, &last(stem), &text)?,
        };
        let others = owner(file)
            .into_iter()
            .flat_map(|folder| files.iter().filter_map(move |other| other.path.strip_prefix(folder)));
        offer.files = others.filter(|other| *other != SKILL_FILE).map(str::to_owned).collect();
        Some(Offer { url: url.to_owned(), commit: commit.to_owned(), source: file.path.clone(), ..offer })
    };
    Ok(wanted.iter().zip(repository.contents(&wanted)?).filter_map(describe).collect())
}

/// With its slash, unless it is the top of the repository.
fn skill_folder(path: &str) -> Option<&str> {
    path.strip_suffix(SKILL_FILE).filter(|folder| folder.is_empty() || folder.ends_with('/'))
}

pub fn pieces(repository: &Repository, offer: &Offer) -> Result<Vec<Piece>> {
    let (files, top) =
        (repository.files(&offer.commit)?, skill_folder(&offer.source).unwrap_or(&offer.source));
    let own = Vec::from_iter(files.iter().filter(|file| {
        if offer.kind == DefinitionKind::Skill { file.path.starts_with(top) } else { file.path == top }
    }));
    ensure!(
        own.iter().map(|file| file.bytes).sum::<u64>() <= MOST_BYTES,
        "{} is over the limit of 32 MiB",
        offer.name
    );
    let piece = |(file, bytes): (&&File, _)| Piece {
        within: file.path[top.len()..].to_owned(),
        bytes,
        is_executable: file.is_executable,
    };
    Ok(own.iter().zip(repository.contents(&own)?).map(piece).collect())
}
