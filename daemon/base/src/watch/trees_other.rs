//! Only inotify can be asked whether anything has happened up to this moment. Elsewhere every tree counts as
//! changed, and whoever waits for a change polls.

use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct Trees;

pub struct TreeWatch;

impl Trees {
    pub fn watch(&self) -> TreeWatch {
        TreeWatch
    }
}

impl TreeWatch {
    pub fn lacks_folders(&self) -> bool {
        false
    }

    pub fn set(&self, _: impl Iterator<Item = PathBuf>) {}

    pub fn give_up(&self) {}

    pub fn take_change(&self) -> bool {
        true
    }

    pub fn is_watching(&self) -> bool {
        false
    }

    pub async fn changed(&self) {
        tokio::time::sleep(super::POLL_INTERVAL).await;
    }
}
