//! A folder, as a user names it. Any folder may be on a network mount that has died, where every call
//! blocks for good, so each look at one has a time limit.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak, mpsc};
use std::time::Duration;

use bullpen_dbus::Error;
use parking_lot::Mutex;

use crate::task::{failed, off_thread};

/// Enough for a mount that is made on demand, or a disk that spins up.
const PATIENCE: Duration = Duration::from_secs(3);

/// The paths that did not answer in time, each for as long as its thread is still stuck.
static STUCK: Mutex<Vec<(PathBuf, Weak<()>)>> = Mutex::new(Vec::new());

/// Runs `look` on a thread of its own, and blocks until that is done or the time is up. A path that has a
/// thread stuck already is refused at once.
pub fn within_time<T: Send + 'static>(
    path: &Path,
    look: impl FnOnce(&Path) -> T + Send + 'static,
) -> io::Result<T> {
    let late = || {
        let advice = "if it is on a network mount, check that mount";
        io::Error::new(ErrorKind::TimedOut, format!("{} does not answer; {advice}", path.display()))
    };
    let mut stuck = STUCK.lock();
    stuck.retain(|(_, thread)| thread.strong_count() > 0);
    if stuck.iter().any(|(other, _)| path.starts_with(other)) {
        return Err(late());
    }
    drop(stuck);
    let (sender, outcome) = mpsc::channel();
    let running = Arc::new(());
    let thread = Arc::downgrade(&running);
    let own = path.to_owned();
    std::thread::Builder::new().spawn(move || {
        let _running = running;
        let _ = sender.send(look(&own));
    })?;
    outcome.recv_timeout(PATIENCE).map_err(|_| {
        STUCK.lock().push((path.to_owned(), thread));
        late()
    })
}

/// [`within_time`], for the async thread.
pub async fn look_into<T: Send + 'static>(
    folder: &str,
    look: impl FnOnce(&Path) -> T + Send + 'static,
) -> Result<T, Error> {
    let folder = PathBuf::from(folder);
    off_thread(move || within_time(&folder, look)).await?.map_err(failed)
}

/// As Claude Code would report it: absolute, and with no links in the part that exists. A path that does
/// not answer keeps its links. It blocks.
pub fn whole(text: &str) -> Result<String, String> {
    let path = match Path::new(text).strip_prefix("~") {
        Ok(rest) => std::env::home_dir().ok_or("there is no home folder for ~ to stand for")?.join(rest),
        Err(_) if text.starts_with('/') => PathBuf::from(text),
        Err(_) => return Err(format!("\"{text}\" is not a whole path: start it with / or ~/")),
    };
    let resolved = within_time(&path, |path| {
        path.ancestors()
            .find_map(|existing| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?)))
    });
    Ok(resolved.ok().flatten().unwrap_or(path).components().collect::<PathBuf>().display().to_string())
}

/// It blocks.
pub fn existing(text: &str) -> Result<String, Error> {
    let folder = whole(text).map_err(Error::InvalidArgument)?;
    if within_time(folder.as_ref(), Path::is_dir).map_err(failed)? {
        return Ok(folder);
    }
    Err(Error::InvalidArgument(format!("{folder} is not a folder")))
}

/// [`whole`], for the async thread.
pub async fn resolve(text: String) -> Result<String, Error> {
    off_thread(move || whole(&text)).await?.map_err(Error::InvalidArgument)
}

/// [`existing`], for the async thread.
pub async fn find(text: String) -> Result<String, Error> {
    off_thread(move || existing(&text)).await?
}
