//! The setting `cleanupPeriodDays`, after which Claude Code deletes a transcript.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bullpen_agent::Retention;
use bullpen_base::small_file::read_small_file;

use crate::ConfigDir;
use crate::library::settings;

const DEFAULT_DAYS: u32 = 30;
const DAY: Duration = Duration::from_hours(24);
const MANAGED_FOLDER: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

/// Claude Code cleans nothing up by a value that it refuses, such as 0, so Bullpen does not either.
pub fn read(claude: &ConfigDir) -> Retention {
    let days_in = |file: PathBuf| {
        let days = settings::parse(&read_small_file(&file).ok()?).ok()?.get("cleanupPeriodDays")?.as_u64()?;
        (days > 0).then(|| u32::try_from(days).unwrap_or(u32::MAX))
    };
    match [Path::new(MANAGED_FOLDER).join("managed-settings.json"), claude.settings()]
        .into_iter()
        .find_map(days_in)
    {
        Some(days) => Retention::Chosen(DAY * days),
        None => Retention::Default(DAY * DEFAULT_DAYS),
    }
}
