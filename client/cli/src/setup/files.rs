//! The files that set-up writes outside Bullpen's own folders. Each change comes back as a line for the user.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bullpen_dbus::sibling_program;

use crate::output::short_path;

pub fn write(files: &[(PathBuf, String)]) -> Result<Vec<String>> {
    let changed = files.iter().filter(|(path, text)| !fs::read(path).is_ok_and(|old| old == text.as_bytes()));
    let write = |(path, text): &(PathBuf, String)| {
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
        written.with_context(|| format!("cannot write {}", path.display())).map(|()| line("Wrote", path))
    };
    changed.map(write).collect()
}

/// With the folders that this leaves empty.
pub fn remove(files: impl IntoIterator<Item = PathBuf>) -> Result<Vec<String>> {
    let mut changes = Vec::new();
    for path in files {
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            outcome => outcome.with_context(|| format!("cannot remove {}", path.display()))?,
        }
        let _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
        changes.push(line("Removed", &path));
    }
    Ok(changes)
}

fn line(verb: &str, path: &Path) -> String {
    format!("{verb} {}.", short_path(&path.to_string_lossy()))
}

/// The whole path of another of Bullpen's programs.
pub fn program(name: &str) -> Result<String> {
    let path = sibling_program(name);
    ensure!(path.is_absolute(), "{name} is not installed beside this program");
    one_line(&path).map(str::to_owned)
}

pub fn one_line(path: &Path) -> Result<&str> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    text.with_context(|| format!("{path:?} is not UTF-8 on one line"))
}
