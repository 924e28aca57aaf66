//! The one edit that Bullpen makes by itself to a program's settings, and its undoing.

use std::io::ErrorKind;

use anyhow::{Result, anyhow, ensure};
use bullpen_agent::Settings;
use bullpen_base::database::Database;
use bullpen_base::small_file::{read_small_bytes, read_small_file, replace_file};
use rusqlite::{OptionalExtension, params};

/// With no words it restores what was there: every byte, if nothing else has changed the file since.
/// Returns whether the file changed. It blocks.
pub fn set(database: &Database, settings: &dyn Settings, words: &[String]) -> Result<bool> {
    let file = &settings.path();
    let key = file.display().to_string();
    let database = database.lock();
    // A file that cannot be read is no reason for an uninstall to fail, if it has nothing of ours.
    if words.is_empty()
        && !read_small_bytes(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains("statusline"))
    {
        return Ok(false);
    }
    let present = match read_small_file(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        outcome => Some(outcome?),
    };
    let sql = "SELECT before, after FROM status_lines WHERE path = ?";
    let known: Option<(Option<String>, String)> =
        database.query_row(sql, [&key], |row| row.try_into()).optional()?;
    let (before, after) = known.unzip();
    let restored = match &present {
        Some(_) if present == after => before.flatten(),
        Some(text) => Some(
            settings
                .with_earlier_status_line(text, &before.flatten().unwrap_or_default())
                .map_err(|fault| anyhow!(fault))?,
        ),
        None => None,
    };
    let wanted = match words {
        [] => restored.clone(),
        words => Some(
            settings
                .with_status_line(restored.as_deref().unwrap_or_default(), words)
                .map_err(|fault| anyhow!(fault))?,
        ),
    };
    ensure!(
        wanted == present || !file.metadata().is_ok_and(|file| file.permissions().readonly()),
        "it is read-only"
    );
    // The way back is on disk before the file changes, and until it has changed back.
    if !words.is_empty() {
        database.execute("REPLACE INTO status_lines VALUES (?,?,?)", params![key, restored, wanted])?;
    }
    match &wanted {
        _ if wanted == present => {}
        Some(text) => replace_file(file, text.as_bytes(), 0o644)?,
        None => std::fs::remove_file(file)?,
    }
    if words.is_empty() {
        database.execute("DELETE FROM status_lines WHERE path = ?", [key])?;
    }
    Ok(wanted != present)
}
