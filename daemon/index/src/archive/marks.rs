//! A set of sessions that outlasts the daemon: a folder with an empty file for each, which has the time of its mark.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use bullpen_core::SessionId;
use parking_lot::Mutex;

pub struct Marks {
    folder: PathBuf,
    times: Mutex<HashMap<SessionId, SystemTime>>,
}

impl Marks {
    pub fn open(folder: PathBuf) -> Self {
        let read = |file: fs::DirEntry| {
            Some((SessionId::new(file.file_name().to_str()?)?, file.metadata().ok()?.modified().ok()?))
        };
        let times = folder.read_dir().into_iter().flatten().flatten().filter_map(read).collect();
        Self { folder, times: Mutex::new(times) }
    }

    pub fn time_of(&self, session: &SessionId) -> Option<SystemTime> {
        self.times.lock().get(session).copied()
    }

    pub fn all(&self) -> Vec<SessionId> {
        self.times.lock().keys().cloned().collect()
    }

    pub fn set(&self, session: &SessionId) -> io::Result<()> {
        let now = SystemTime::now();
        fs::create_dir_all(&self.folder)?;
        File::create(self.folder.join(session.as_str()))?.set_modified(now)?;
        self.times.lock().insert(session.clone(), now);
        Ok(())
    }

    pub fn clear(&self, session: &SessionId) -> io::Result<()> {
        if self.times.lock().remove(session).is_some() {
            fs::remove_file(self.folder.join(session.as_str()))?;
        }
        Ok(())
    }
}
