//! A settings file, whose last good contents stay in use while it has a mistake.

use std::io::ErrorKind;
use std::path::PathBuf;

use bullpen_claude::read_small_file;
use bullpen_dbus::Problem;

use crate::yaml::Mistake;

pub trait Settings: Default {
    const FILE: &str;

    fn parse(text: &str) -> Result<Self, Mistake>;

    /// What is wrong with it, and does not keep the rest from being used.
    fn remarks(&self) -> &[Mistake] {
        &[]
    }
}

/// A file's last good contents, and the mistake that it has now.
pub struct Kept<T> {
    pub path: PathBuf,
    pub good: T,
    pub good_text: String,
    latest: Option<Result<String, String>>,
    mistake: Option<Mistake>,
}

impl<T: Settings> Kept<T> {
    pub fn new(folder: &std::path::Path, good_text: String) -> Self {
        let good = T::parse(&good_text).unwrap_or_default();
        Self { path: folder.join(T::FILE), good, good_text, latest: None, mistake: None }
    }

    /// Returns whether the file has changed. One that is missing is empty.
    pub fn reread(&mut self) -> bool {
        let text = match read_small_file(&self.path) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                Err("it is not saved as UTF-8".to_owned())
            }
            Err(error) => Err(format!("cannot read it: {error}")),
        };
        if self.latest.replace(text.clone()).as_ref() == Some(&text) {
            return false;
        }
        let parsed = text
            .map_err(|message| Mistake { line: 0, message })
            .and_then(|text| Ok((T::parse(&text)?, text)));
        self.mistake = parsed.map(|good| (self.good, self.good_text) = good).err();
        self.problem().inspect(|problem| tracing::warn!("{problem}"));
        true
    }

    pub fn is_in_use(&self) -> bool {
        self.mistake.is_none()
    }

    pub fn problem(&self) -> Option<Problem> {
        self.problems().next()
    }

    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        // The remarks are of the last good text, whose lines may be gone.
        let all = self.mistake.as_ref().map_or(self.good.remarks(), std::slice::from_ref).iter().cloned();
        all.map(|Mistake { line, message }| Problem { file: self.path.display().to_string(), line, message })
    }
}
