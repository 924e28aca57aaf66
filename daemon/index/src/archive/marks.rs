//! Sessions with a number each, which outlast the daemon: a folder with a file for each session.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{fs, io};

use bullpen_base::small_file::replace_file;
use bullpen_core::SessionId;
use parking_lot::Mutex;

pub struct Marks {
    folder: PathBuf,
    numbers: Mutex<HashMap<SessionId, u64>>,
}

impl Marks {
    pub fn open(folder: PathBuf) -> Self {
        let read = |file: fs::DirEntry| {
            Some((
                SessionId::new(file.file_name().to_str()?)?,
                fs::read_to_string(file.path()).ok()?.parse().ok()?,
            ))
        };
        let numbers = folder.read_dir().into_iter().flatten().flatten().filter_map(read).collect();
        Self { folder, numbers: Mutex::new(numbers) }
    }

    pub fn get(&self, session: &SessionId) -> Option<u64> {
        self.numbers.lock().get(session).copied()
    }

    pub fn all(&self) -> HashMap<SessionId, u64> {
        self.numbers.lock().clone()
    }

    pub fn set(&self, session: &SessionId, number: u64) -> io::Result<()> {
        replace_file(&self.folder.join(session.as_str()), number.to_string().as_bytes(), 0o600)?;
        self.numbers.lock().insert(session.clone(), number);
        Ok(())
    }

    pub fn clear(&self, session: &SessionId) -> io::Result<()> {
        if self.numbers.lock().remove(session).is_some() {
            fs::remove_file(self.folder.join(session.as_str()))?;
        }
        Ok(())
    }
}
