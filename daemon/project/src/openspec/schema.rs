//! Which of a change's files hold its tasks. That is `tasks.md`, unless its schema tracks others.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use bullpen_base::small_file::text_of;
use bullpen_base::watch::WatchedPaths;
use bullpen_base::yaml;
use globset::GlobBuilder;
use serde::Deserialize;
use serde::de::DeserializeOwned;

const USUAL_SCHEMA: &str = "spec-driven";
const USUAL_FILE: &str = "tasks.md";
/// Of the files and folders in one change that a pattern is tried on.
const MOST_ENTRIES: usize = 1000;

#[derive(Deserialize)]
struct Choice {
    schema: Option<String>,
}

/// OpenSpec takes no schema that lacks one of these.
#[derive(Deserialize)]
struct Schema {
    #[serde(rename = "name")]
    _name: String,
    #[serde(rename = "version")]
    _version: u32,
    artifacts: Vec<Artifact>,
    apply: Option<Apply>,
}

#[derive(Deserialize)]
struct Artifact {
    id: String,
    generates: String,
    #[serde(rename = "description")]
    _description: String,
    #[serde(rename = "template")]
    _template: String,
}

#[derive(Deserialize)]
struct Apply {
    tracks: Option<String>,
}

pub struct Schemas {
    /// The project's, and then the user's.
    folders: Vec<PathBuf>,
    /// For a change that names none.
    default: String,
    patterns: HashMap<String, Result<Option<String>, String>>,
}

impl Schemas {
    pub fn new(home: &Path, watched: &mut WatchedPaths) -> Self {
        let config =
            ["config.yaml", "config.yml"].iter().find_map(|file| yaml::<Choice>(&home.join(file), watched));
        let default =
            config.and_then(|config| config.ok()?.schema).unwrap_or_else(|| USUAL_SCHEMA.to_owned());
        let users = bullpen_dbus::data_home()
            .map(|data| data.join("openspec/schemas"))
            .ok()
            .filter(|folder| folder.is_dir());
        Self {
            folders: [home.join("schemas")].into_iter().chain(users).collect(),
            default,
            patterns: HashMap::new(),
        }
    }

    pub fn tracked_by(
        &mut self,
        name: Option<&str>,
        watched: &mut WatchedPaths,
    ) -> Result<Option<String>, String> {
        let name = name.unwrap_or(&self.default);
        let load = || {
            let places = self.folders.iter().filter(|_| !name.contains('/') && name != "..");
            let found = places
                .map(|folder| folder.join(name).join("schema.yaml"))
                .find_map(|file| yaml(&file, watched));
            let Some(Schema { artifacts, apply, .. }) = found.transpose()? else { return Ok(None) };
            let tracks = apply.and_then(|apply| apply.tracks);
            let is_tracked =
                |one: &Artifact| tracks.as_ref().map_or(one.id == "tasks", |file| one.generates == *file);
            Ok(artifacts.into_iter().find(is_tracked).map(|artifact| artifact.generates))
        };
        self.patterns.entry(name.to_owned()).or_insert_with(load).clone()
    }
}

pub fn declared_in(change: &Path, watched: &mut WatchedPaths) -> Result<Option<String>, String> {
    let named = |choice: Choice| choice.schema.ok_or_else(|| ".openspec.yaml names no schema".to_owned());
    yaml(&change.join(".openspec.yaml"), watched).map(|choice| choice.and_then(named)).transpose()
}

pub fn task_files(change: &Path, pattern: Option<&str>, watched: &mut WatchedPaths) -> Vec<PathBuf> {
    let goes_down = |pattern: &&str| {
        Path::new(pattern).components().all(|step| matches!(step, Component::Normal(_) | Component::CurDir))
    };
    let mut files = match pattern.filter(goes_down).map(|pattern| pattern.trim_start_matches("./")) {
        Some(pattern) if pattern.contains(['*', '?', '[', '{']) => matches(change, pattern, watched),
        file => Vec::from_iter(file.map(|file| change.join(file)).inspect(|file| watched.note(file))),
    };
    files.retain(|file| file.is_file());
    files.sort();
    if files.is_empty() { vec![change.join(USUAL_FILE)] } else { files }
}

/// Hidden files match no wildcard.
fn matches(change: &Path, pattern: &str, watched: &mut WatchedPaths) -> Vec<PathBuf> {
    let Ok(glob) = GlobBuilder::new(pattern).literal_separator(true).build() else { return Vec::new() };
    let (glob, mut folders, mut seen, mut found) =
        (glob.compile_matcher(), vec![change.to_owned()], 0, Vec::new());
    while let Some(folder) = folders.pop().filter(|_| seen < MOST_ENTRIES) {
        for entry in
            watched.list(&folder).iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        {
            seen += 1;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else if entry.path().strip_prefix(change).is_ok_and(|inside| glob.is_match(inside)) {
                found.push(entry.path());
            }
        }
    }
    found
}

fn yaml<T: DeserializeOwned + Send>(path: &Path, watched: &mut WatchedPaths) -> Option<Result<T, String>> {
    let parse = |bytes: Vec<u8>| {
        // The reader's own message could quote the file.
        yaml::parse_strictly(text_of(&bytes)?).map_err(|mistake| match mistake.line {
            0 => mistake.message,
            line => format!("it has a mistake in line {line}"),
        })
    };
    let name = path.file_name().unwrap_or_default().display();
    Some(watched.read(path)?.and_then(parse).map_err(|fault| format!("{name}: {fault}")))
}
