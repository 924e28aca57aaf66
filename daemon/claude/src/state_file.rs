//! `.claude.json`, in which Claude Code keeps what it remembers. Every running Claude Code writes the file,
//! so a change is made under their lock, and touches no other byte.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use bullpen_base::small_file::replace_file;
use serde_json::Value;

use crate::ConfigDir;
use crate::library::settings;

/// Claude Code takes over a lock of this age too, since its holder has died.
const STALE: Duration = Duration::from_secs(10);
const LOCK_POLL: Duration = Duration::from_millis(20);

/// A file that is missing is empty. The file often outgrows the limit for settings.
pub(crate) fn read(claude: &ConfigDir) -> io::Result<String> {
    match fs::read_to_string(claude.state_file()) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        outcome => outcome,
    }
}

/// `keys` lead through objects, and `None` removes the value. Returns whether anything changed.
pub(crate) fn set(claude: &ConfigDir, keys: &[&str], value: Option<Value>) -> io::Result<bool> {
    let path = claude.state_file();
    let change = || {
        let _lock = Lock::take(&path)?;
        let before = read(claude)?;
        let after = settings::set(&before, keys, value).map_err(io::Error::other)?;
        if after != before {
            replace_file(&path, after.as_bytes(), 0o600)?;
        }
        Ok(after != before)
    };
    change()
        .map_err(|error: io::Error| io::Error::other(format!("cannot change {}: {error}", path.display())))
}

/// For when there is no `claude mcp remove` to do it. A server that runs anything but `… mcp` is left.
pub fn remove_mcp_server(claude: &ConfigDir, name: &str) -> io::Result<bool> {
    let state = Value::from(settings::parse(&read(claude)?).unwrap_or_default());
    if state["mcpServers"][name]["args"] != serde_json::json!(["mcp"]) {
        return Ok(false);
    }
    set(claude, &["mcpServers", name], None)
}

/// The lock is a folder beside the file.
struct Lock(PathBuf);

impl Lock {
    fn take(file: &Path) -> io::Result<Self> {
        let (folder, began) = (file.with_added_extension("lock"), Instant::now());
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        loop {
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && began.elapsed() < 2 * STALE => {}
                outcome => return outcome.map(|()| Self(folder)),
            }
            let changed = folder.metadata().and_then(|lock| lock.modified());
            if changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE)) {
                let _ = fs::remove_dir(&folder);
            }
            thread::sleep(LOCK_POLL);
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}
