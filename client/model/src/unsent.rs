//! Text that the user has written and no daemon has taken. The latest few are kept as files.

use std::fs;
use std::path::{Path, PathBuf};

use bullpen_dbus::Paths;

const KEPT_UNSENT: usize = 20;

/// Returns its file, unless the text is blank or cannot be written.
pub fn keep(text: &str) -> Option<PathBuf> {
    let folder = Paths::from_env().ok().filter(|_| !text.trim().is_empty())?.unsent();
    let file = folder.join(format!("{}.txt", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f")));
    fs::create_dir_all(&folder).and_then(|()| fs::write(&file, text)).ok()?;
    forget_oldest(&folder);
    Some(file)
}

fn forget_oldest(folder: &Path) {
    let mut files: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.sort();
    files.iter().rev().skip(KEPT_UNSENT).for_each(|file| drop(fs::remove_file(file)));
}
