use std::collections::HashSet;
use std::path::Path;

use crate::one_line;

/// Who a session is in the office: its first folder, and a number that tells namesakes apart.
#[derive(Debug, Clone)]
pub(crate) struct Persona {
    pub cwd: String,
    folder: String,
    pub number: u32,
}

impl Persona {
    /// Takes the lowest number that none of `present` with the same folder name has.
    pub fn new<'a>(cwd: &str, present: impl Iterator<Item = &'a Self>) -> Self {
        let folder = one_line(Path::new(cwd).file_name().and_then(|name| name.to_str()).unwrap_or(cwd));
        let folder = if folder.is_empty() { "session".to_owned() } else { folder };
        let taken: HashSet<u32> =
            present.filter(|other| other.folder == folder).map(|other| other.number).collect();
        let number = (1..).find(|number| !taken.contains(number)).unwrap_or_default();
        Self { cwd: cwd.to_owned(), folder, number }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        let (cwd, number) = key.rsplit_once('#')?;
        Some(Self { number: number.parse().ok()?, ..Self::new(cwd, std::iter::empty()) })
    }

    pub fn name(&self) -> String {
        Self::numbered(&self.folder, self.number)
    }

    pub fn numbered(name: &str, number: u32) -> String {
        if number == 1 { name.to_owned() } else { format!("{name} {number}") }
    }

    pub fn key(&self) -> String {
        Self::key_of(&self.cwd, self.number)
    }

    pub fn key_of(cwd: &str, number: u32) -> String {
        format!("{cwd}#{number}")
    }
}
