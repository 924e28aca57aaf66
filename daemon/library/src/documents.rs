//! Reading, editing and saving one file.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use bullpen_base::id::id_of;
use bullpen_base::small_file::{SMALL_FILE_BYTES, read_small_bytes, replace_file};
use bullpen_claude::frontmatter::{self, set_body, set_field, with_line_ends_of};
use bullpen_claude::library::workflow::Workflow;
use bullpen_claude::library::{Kind, settings};
use bullpen_dbus::Error;
use bullpen_dbus::library::{Changes, Document, TrashChange};
use serde_json::Value;

use super::place::Place;
use super::{Conflict, Library, shown};

const MOST_FILES: usize = 500;

impl Library {
    pub async fn read(&self, path: String) -> Result<Document, Error> {
        self.blocking(move |library| read(&library.place(&path)?)).await
    }

    pub async fn read_settings(&self, scope: String, folder: Option<PathBuf>) -> Result<Document, Error> {
        self.read(shown(
            &settings::path(&self.claude, &scope, folder.as_deref()).map_err(Error::InvalidArgument)?,
        ))
        .await
    }

    pub async fn compose(
        &self,
        path: String,
        text: String,
        changes: String,
        body: Option<String>,
    ) -> Result<Document, Error> {
        self.blocking(move |library| {
            let (place, changes): (_, Changes) = (library.place(&path)?, serde_json::from_str(&changes)?);
            let text = changes
                .into_iter()
                .try_fold(text, |text, (key, value)| change(&place, &text, &key, value))?;
            Ok(describe(&place, body.map_or(text.clone(), |body| set_body(&text, &body))))
        })
        .await
    }

    pub async fn save(&self, path: String, version: String, text: String) -> Result<Document, Error> {
        self.changing(move |library| {
            let place = library.place(&path)?;
            library.write(&place, &version, &text).with_context(|| format!("cannot save {path}"))?;
            read(&place)
        })
        .await
    }
}

pub(crate) fn change(place: &Place, text: &str, key: &str, value: Option<Value>) -> Result<String> {
    let changed = match place.is_json() {
        true => settings::set(text, &Vec::from_iter(key.split('.')), value),
        false => set_field(
            text,
            key,
            value.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).as_deref(),
        ),
    };
    changed.map_err(|fault| anyhow!("{}: {fault}", place.path.display()))
}

/// A Markdown file may be saved in any state, since its fault costs only itself.
fn check(place: &Place, text: &str) -> Result<(), String> {
    match place.kind {
        None => settings::check(text),
        Some(Kind::Workflow) => Workflow::parse(text).map(drop),
        Some(_) => Ok(()),
    }
}

fn describe(place: &Place, text: String) -> Document {
    let (fields, body, fault) = if place.is_json() {
        (Value::from(settings::parse(&text).unwrap_or_default()), String::new(), check(place, &text).err())
    } else if place.is_markdown() {
        let document = frontmatter::Document::parse(&text);
        (Value::from_iter(document.fields()), document.body.to_owned(), document.fault)
    } else {
        (Value::Null, text.clone(), None)
    };
    Document {
        path: shown(&place.path),
        fields: fields.to_string(),
        body,
        fault: fault.unwrap_or_default(),
        text,
        ..Document::default()
    }
}

pub(crate) fn read(place: &Place) -> Result<Document> {
    let bytes = match read_small_bytes(&place.path) {
        Err(error) if error.kind() == ErrorKind::NotFound && place.kind.is_none() => {
            return Ok(describe(place, String::new()));
        }
        outcome => outcome.with_context(|| format!("cannot read {}", place.path.display()))?,
    };
    let read_only = match () {
        () if place.is_plugins => "it is a plugin's",
        () if bytes.contains(&0) || str::from_utf8(&bytes).is_err() => "it is not UTF-8 text",
        () if place.path.metadata()?.permissions().readonly() => "its mode allows no writing",
        () => "",
    };
    let files = files_in(place.whole())
        .into_iter()
        .filter(|file| *file != place.path)
        .map(|file| shown(&file))
        .collect();
    let document = describe(place, String::from_utf8_lossy(&bytes).into_owned());
    Ok(Document { version: id_of(&bytes), read_only: read_only.to_owned(), files, ..document })
}

/// Or the file itself.
pub(crate) fn files_in(whole: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(whole);
    walk.standard_filters(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp);
    walk.build()
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|path| path.is_file())
        .take(MOST_FILES)
        .collect()
}

impl Library {
    /// What it replaces is kept in the trash.
    fn write(&self, place: &Place, version: &str, text: &str) -> Result<()> {
        let Some(text) = checked(place, version, text)? else { return Ok(()) };
        if place.path.exists() {
            self.keep_copy(&place.path, TrashChange::Overwritten, None)?;
        }
        Ok(replace_file(&place.path, text.as_bytes(), 0o644)?)
    }
}

/// For a new file, or a change that loses nothing.
pub(crate) fn save(place: &Place, version: &str, text: &str) -> Result<()> {
    let Some(text) = checked(place, version, text)? else { return Ok(()) };
    Ok(replace_file(&place.path, text.as_bytes(), 0o644)?)
}

/// The text to write, or `None` if the file has it already. So a call can be repeated.
fn checked(place: &Place, version: &str, text: &str) -> Result<Option<String>> {
    let old = if place.path.exists() { read(place)? } else { Document::default() };
    let text = with_line_ends_of(&old.text, text);
    if old.text == text && !old.version.is_empty() {
        return Ok(None);
    }
    ensure!(old.version == version, Conflict("it has changed since it was read".to_owned()));
    ensure!(old.read_only.is_empty() && !place.is_plugins, "it is read-only, since {}", old.read_only);
    ensure!(text.len() <= SMALL_FILE_BYTES as usize, "it would be over the limit of 4 MiB");
    check(place, &text).map_err(|fault| anyhow!(fault))?;
    Ok(Some(text))
}
