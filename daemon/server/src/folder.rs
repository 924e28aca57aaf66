//! A folder, as a user names it.

use std::path::{Path, PathBuf};

use bullpen_dbus::Error;

/// As Claude Code would report it: absolute, and with no links in the part that exists.
pub fn whole(text: &str) -> Result<String, String> {
    let path = match Path::new(text).strip_prefix("~") {
        Ok(rest) => std::env::home_dir().ok_or("there is no home folder for ~ to stand for")?.join(rest),
        Err(_) if text.starts_with('/') => PathBuf::from(text),
        Err(_) => return Err(format!("\"{text}\" is not a whole path: start it with / or ~/")),
    };
    let resolved = path
        .ancestors()
        .find_map(|existing| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?)));
    Ok(resolved.unwrap_or(path).components().collect::<PathBuf>().display().to_string())
}

pub fn existing(text: &str) -> Result<String, Error> {
    match whole(text).map_err(Error::InvalidArgument)? {
        folder if Path::new(&folder).is_dir() => Ok(folder),
        folder => Err(Error::InvalidArgument(format!("{folder} is not a folder"))),
    }
}
