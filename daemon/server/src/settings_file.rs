//! A settings file, whose last good contents stay in use while the file has a mistake.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bullpen_base::database::Database;
use bullpen_base::small_file::read_small_file;
use bullpen_base::task::off_thread;
use bullpen_base::watch::{Watch, WatchedPaths};
use bullpen_base::yaml::Mistake;
use bullpen_dbus::{Object, Problem};
use rusqlite::OptionalExtension;

use crate::live_state::LiveState;

/// It gives the contents, with remarks on what is wrong and does not keep the rest from being used.
type Parser<T> = Box<dyn Fn(&str) -> Result<(T, Vec<Mistake>), Mistake> + Send>;

/// Its methods block.
pub struct SettingsFile<T> {
    pub path: PathBuf,
    pub good: T,
    pub good_text: String,
    remarks: Vec<Mistake>,
    /// The text at the last reading, or why there was none.
    latest: Option<Result<String, String>>,
    mistake: Option<Mistake>,
    name: &'static str,
    parse: Parser<T>,
    database: Database,
    live_state: LiveState,
}

impl<T: Default> SettingsFile<T> {
    /// It starts with the last good contents that the database has.
    pub fn new(
        folder: &Path,
        name: &'static str,
        parse: Parser<T>,
        database: Database,
        live_state: LiveState,
    ) -> rusqlite::Result<Self> {
        let sql = "SELECT text FROM good_files WHERE name = ?";
        let good_text: String =
            database.lock().query_row(sql, [name], |row| row.get(0)).optional()?.unwrap_or_default();
        let (good, remarks) = parse(&good_text).unwrap_or_default();
        let path = folder.join(name);
        Ok(Self {
            path,
            good,
            good_text,
            remarks,
            latest: None,
            mistake: None,
            name,
            parse,
            database,
            live_state,
        })
    }

    /// Returns whether the file has changed. A file that is missing is empty.
    pub fn reread(&mut self) -> bool {
        let text = match read_small_file(&self.path) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                Err("it is not saved as UTF-8".to_owned())
            }
            Err(error) => Err(format!("cannot read it: {error}")),
        };
        if self.latest.as_ref() == Some(&text) {
            return false;
        }
        self.latest = Some(text.clone());
        self.mistake = match text {
            Ok(text) => self.take(text).err(),
            Err(message) => Some(Mistake { line: 0, message }),
        };
        match self.problems().next() {
            Some(problem) => {
                tracing::warn!("{problem}");
                self.live_state.show(Object::Problem(problem));
            }
            None => {
                let file = self.path.display().to_string();
                self.live_state.withdraw(&Object::Problem(Problem { file, ..Problem::default() }));
            }
        }
        true
    }

    /// The next reading takes the file as changed.
    pub fn forget(&mut self) {
        self.latest = None;
    }

    fn take(&mut self, text: String) -> Result<(), Mistake> {
        (self.good, self.remarks) = (self.parse)(&text)?;
        self.good_text = text;
        // The example file has only comments, and a first start need not wait for the disk to keep those.
        let has_settings = self.good_text.lines().any(|line| !line.is_empty() && !line.starts_with('#'));
        let kept = if has_settings { &self.good_text } else { "" };
        let sql = "REPLACE INTO good_files SELECT ?1, ?2 WHERE ?2 != coalesce((SELECT text FROM good_files WHERE name = ?1), '')";
        if let Err(error) = self.database.lock().execute(sql, [self.name, kept]) {
            tracing::warn!("cannot keep a copy of {}: {error}", self.name);
        }
        Ok(())
    }

    /// Whether the contents in use are those that the file has now.
    pub fn is_in_use(&self) -> bool {
        self.mistake.is_none()
    }

    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        // The remarks are about the last good text, whose lines may be gone.
        let all = self.mistake.as_ref().map_or(&self.remarks[..], std::slice::from_ref).iter().cloned();
        all.map(|Mistake { line, message }| Problem { file: self.path.display().to_string(), line, message })
    }
}

/// Calls `reread` off the async thread whenever the file may have been saved, however an editor does that.
pub async fn follow(path: PathBuf, watch: Watch, reread: impl Fn() + Clone + Send + 'static) {
    let watch = Arc::new(watch);
    loop {
        let (path, own_watch, reread) = (path.clone(), watch.clone(), reread.clone());
        let looking = off_thread(move || {
            // The paths are noted anew each time, since a folder or a link may have been replaced.
            let mut paths = WatchedPaths::default();
            paths.note(&path);
            own_watch.set(paths);
            reread();
        });
        let _ = looking.await;
        watch.changed().await;
    }
}

/// As [`follow`], but not for the file as it is at first.
pub async fn follow_changes(path: PathBuf, watch: Watch, on_change: impl Fn() + Clone + Send + 'static) {
    let is_known = Arc::new(AtomicBool::new(false));
    follow(path, watch, move || is_known.swap(true, Ordering::Relaxed).then(&on_change).unwrap_or_default())
        .await;
}
