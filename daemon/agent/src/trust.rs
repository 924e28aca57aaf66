//! Trust in a folder, for a program whose configuration there is a few files and folders with known names.

use std::fmt::Write;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bullpen_base::repository;
use bullpen_base::small_file::{read_small_file, replace_file};
use serde_json::{Map, Value};
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::driver::{Standing, Workspace};

/// What a request shows of a folder's configuration.
const MOST_FILES: usize = 40;
const MOST_BYTES_OF_FILE: usize = 2000;

/// Where a program keeps which folders the user trusts. Its methods block.
pub trait Record: Send + Sync {
    /// `folder` lies in the repository or folder `root`, or in a worktree of that.
    fn trusts(&self, folder: &Path, root: &Path) -> bool;

    fn add(&self, root: &Path) -> io::Result<()>;
}

/// A JSON object with a value for each folder. The entry of the nearest folder above holds.
#[derive(Clone)]
pub struct JsonRecord {
    pub path: PathBuf,
    /// The value of a folder that is trusted.
    pub yes: Value,
}

impl JsonRecord {
    fn read(&self) -> io::Result<Map<String, Value>> {
        match read_small_file(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Map::new()),
            text => serde_json::from_str(text?.trim_start_matches('\u{feff}'))
                .map_err(|error| io::Error::other(format!("{} is not JSON: {error}", self.path.display()))),
        }
    }
}

impl Record for JsonRecord {
    fn trusts(&self, folder: &Path, root: &Path) -> bool {
        let entries = self.read().unwrap_or_default();
        let nearest = |folder: &Path| {
            folder.ancestors().find_map(|above| entries.get(above.to_str()?).filter(|value| !value.is_null()))
        };
        nearest(folder).or_else(|| nearest(root)) == Some(&self.yes)
    }

    fn add(&self, root: &Path) -> io::Result<()> {
        let mut entries = self.read()?;
        entries.insert(root.display().to_string(), self.yes.clone());
        replace_file(&self.path, format!("{:#}\n", Value::Object(entries)).as_bytes(), 0o600)
    }
}

pub struct Folder<R> {
    folder: PathBuf,
    root: PathBuf,
    /// The folder, and those above it from which configuration is loaded too.
    levels: Vec<PathBuf>,
    /// `None` if it is not known what the program loads.
    names: Option<&'static [&'static str]>,
    record: R,
}

impl<R: Record + 'static> Folder<R> {
    pub fn open(
        folder: &Path,
        names: Option<&'static [&'static str]>,
        record: R,
    ) -> io::Result<Box<dyn Workspace>> {
        let folder = folder.canonicalize()?;
        // What is in the home folder itself is the user's own configuration.
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok()).unwrap_or_default();
        let top = repository::top_of(&folder).filter(|top| *top != home);
        let root = top.map_or(folder.clone(), |top| repository::main_worktree(top).unwrap_or(top.to_owned()));
        let is_level = |above: &&Path| *above != home && top.is_none_or(|top| above.starts_with(top));
        let levels = folder.ancestors().take_while(is_level).map(Path::to_owned).collect();
        Ok(Box::new(Self { folder, root, levels, names, record }))
    }
}

impl<R: Record> Folder<R> {
    fn survey(&self, names: &[&str]) -> String {
        let places = self.levels.iter().flat_map(|level| names.iter().map(|name| level.join(name)));
        let walk = |place| {
            let entries = WalkDir::new(place).follow_links(true).sort_by_file_name().into_iter();
            entries.filter_entry(|entry| entry.file_name() != "node_modules").flatten()
        };
        let mut files = places.flat_map(walk).filter(|entry| entry.file_type().is_file());
        let mut shown = String::new();
        for file in files.by_ref().take(MOST_FILES) {
            let name = file.path().strip_prefix(&self.folder).unwrap_or(file.path()).display();
            let _ = writeln!(shown, "{name}\n{}", contents(file.path()));
        }
        if files.next().is_some() {
            shown += "There are more files.";
        }
        shown
    }
}

/// The fingerprint makes a change in what is left out a change of the request.
fn contents(file: &Path) -> String {
    let Ok(text) = read_small_file(file) else { return "    It cannot be shown.\n".to_owned() };
    // The values of variables may be secrets.
    let has_variables = file.ends_with(".env");
    let start = &text[..text.floor_char_boundary(MOST_BYTES_OF_FILE)];
    let line = |line: &str| match line.split_once('=') {
        Some((name, _)) if has_variables => format!("    {name}=…\n"),
        None if has_variables => String::new(),
        _ => format!("    {line}\n"),
    };
    let mut shown = String::from_iter(start.lines().map(line));
    if has_variables || start.len() < text.len() {
        let _ = writeln!(shown, "    … ({} bytes, fingerprint {:x})", text.len(), xxh3_64(text.as_bytes()));
    }
    shown
}

impl<R: Record> Workspace for Folder<R> {
    fn root(&self) -> &Path {
        &self.root
    }

    fn is_trusted(&self) -> bool {
        self.record.trusts(&self.folder, &self.root)
    }

    fn standing(&self, _: &[String]) -> Standing {
        if self.is_trusted() {
            return Standing::Trusted;
        }
        let unknown = || "Bullpen does not know which of the folder's files this program loads.".to_owned();
        match self.names.map_or_else(unknown, |names| self.survey(names)) {
            nothing if nothing.is_empty() => Standing::Bare { own_rules: Vec::new() },
            configuration => Standing::Unknown { root: self.root.display().to_string(), configuration },
        }
    }

    fn trust(&self) -> io::Result<()> {
        if !self.is_trusted() {
            self.record.add(&self.root)?;
        }
        // The folder may have an entry of its own, which says no.
        if self.is_trusted() { Ok(()) } else { self.record.add(&self.folder) }
    }
}
