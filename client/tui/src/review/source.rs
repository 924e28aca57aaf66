//! One diff, kept up to date by a task.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use bullpen_dbus::Options;
use bullpen_model::diff::rows::{self, DiffRow};
use bullpen_model::diff::{Diff, Scope};
use bullpen_model::link::{Link, Waiting};
use bullpen_model::words;
use tokio::sync::Notify;

use crate::hosts::client_of;

/// A batch of patches has about this many changed lines.
const BATCH_LINES: u32 = 2000;
/// Between two looks at a folder that keeps changing.
const BREATH: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Loaded {
    pub diff: Diff,
    pub rows: Vec<DiffRow>,
    /// The place of the row that keys act on.
    pub cursor: usize,
    pub is_there: bool,
    pub failure: String,
}

impl Loaded {
    /// The cursor stays on its line, or as near as it can.
    pub fn make_rows(&mut self) {
        let before = std::mem::replace(&mut self.rows, rows::of(&self.diff, false));
        let Some(own) = before.get(self.cursor) else { return self.cursor = 0 };
        let in_file = self.rows.iter().enumerate().filter(|(_, row)| row.file.path == own.file.path);
        let nearest = in_file
            .min_by_key(|(_, row)| (row.at.0.abs_diff(own.at.0) + row.at.1.abs_diff(own.at.1), *row != own));
        self.cursor = nearest.map_or(self.cursor.min(self.rows.len().saturating_sub(1)), |(place, _)| place);
    }
}

#[derive(Clone)]
pub struct Source {
    pub link: Link,
    /// An agent, a session or a terminal, and one of its runs.
    pub who: String,
    pub run: Option<String>,
    pub scope: Scope,
    pub loaded: Rc<RefCell<Loaded>>,
    pub changed: Rc<Notify>,
}

impl Source {
    fn options(&self) -> Options {
        Options::default().with_some("run", self.run.clone())
    }

    pub async fn follow(self) {
        if let Err(error) = self.try_to_follow().await {
            self.loaded.borrow_mut().failure = words::error(&error);
            self.changed.notify_one();
        }
    }

    async fn try_to_follow(&self) -> Result<()> {
        client_of(&self.link).await?;
        let (daemon, mut known) = (self.link.waiting(), None);
        loop {
            let options = self.scope.added_to(self.options()).with_some("known", known);
            let (head, files, comments) =
                daemon.call(async |client| client.changes(&self.who, options.clone()).await).await?;
            if known.replace(head.digest) == Some(head.digest) {
                return Ok(());
            }
            self.loaded.borrow_mut().diff.update(head, files, comments);
            self.load_patches(&daemon).await?;
            tokio::time::sleep(BREATH).await;
        }
    }

    /// The rows change only once the first patches are there, so that a file that is being read does not blink.
    pub async fn load_patches(&self, daemon: &Waiting) -> Result<()> {
        loop {
            let batch = self.loaded.borrow().diff.lacking(BATCH_LINES);
            if !batch.is_empty() {
                let options = self.loaded.borrow().diff.patch_options(&batch, self.options());
                let patch =
                    daemon.call(async |client| client.patch(&self.who, options.clone()).await).await?;
                self.loaded.borrow_mut().diff.add_patches(&batch, &String::from_utf8_lossy(&patch));
            }
            let mut loaded = self.loaded.borrow_mut();
            loaded.make_rows();
            loaded.is_there = true;
            self.changed.notify_one();
            if loaded.diff.lacking(1).is_empty() {
                return Ok(());
            }
        }
    }
}
