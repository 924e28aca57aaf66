//! The orders that are under way, the dialog that has the keyboard, and what the user was last told.
//!
//! No typed text is lost. A dialog that is closed, or whose order fails, is kept for the next time that it is opened.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use bullpen_dbus::Error;
use bullpen_model::words;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use crate::commands::Command;
use crate::dialogs::{Dialog, Reaction};
use crate::orders::{Order, Outcome};

/// Long enough for a message that was just sent to arrive. A merge goes on in the daemon.
const PARTING_PATIENCE: Duration = Duration::from_secs(1);

/// An order's end, and the dialog that it came from.
type Ended = (Result<Outcome>, Option<Box<dyn Dialog>>);

#[derive(Default)]
pub struct Errands {
    pub dialog: Option<Box<dyn Dialog>>,
    /// It stays until the next key.
    pub message: String,
    pub has_failed: bool,
    drafts: HashMap<String, Box<dyn Dialog>>,
    running: FuturesUnordered<LocalBoxFuture<'static, Ended>>,
}

impl Errands {
    pub fn say(&mut self, text: &str) {
        (self.message, self.has_failed) = (text.trim().to_owned(), false);
    }

    pub fn refuse(&mut self, text: &str) {
        (self.message, self.has_failed) = (words::capitalised(text), true);
    }

    pub fn is_busy(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn follow(&mut self, command: Command) {
        match command {
            Command::Refuse(reason) => (self.message, self.has_failed) = (reason, true),
            Command::Start(order) => self.start(order, None),
            Command::Open(dialog) => {
                let draft = dialog.draft_key().and_then(|key| self.drafts.remove(&key));
                self.dialog = Some(draft.unwrap_or(dialog));
            }
        }
    }

    /// Returns whether there was one.
    pub fn open_draft(&mut self, key: &str) -> bool {
        self.dialog = self.drafts.remove(key);
        self.dialog.is_some()
    }

    fn start(&mut self, order: Order, from: Option<Box<dyn Dialog>>) {
        self.running.push(async move { (order.await, from) }.boxed_local());
    }

    pub fn react(&mut self, reaction: Reaction) {
        match reaction {
            Reaction::Stay => {}
            Reaction::Refuse(reason) => self.refuse(reason),
            Reaction::Submit(order) => {
                let dialog = self.dialog.take();
                self.start(order, dialog);
            }
        }
    }

    pub fn close_dialog(&mut self) {
        if let Some(dialog) = self.dialog.take() {
            self.keep(dialog);
        }
    }

    fn keep(&mut self, dialog: Box<dyn Dialog>) {
        if let Some(key) = dialog.draft_key() {
            self.drafts.insert(key, dialog);
        }
    }

    /// The next order to end. One that has failed gives nothing, and brings its dialog back. Safe to cancel.
    pub async fn next(&mut self) -> Option<Outcome> {
        let Some((ended, from)) = self.running.next().await else { return std::future::pending().await };
        let error = match ended {
            Ok(outcome) => return Some(outcome),
            Err(error) => error,
        };
        self.refuse(&with_keys(&words::error(&error)));
        let is_moot =
            matches!(error.downcast_ref(), Some(Error::AlreadyAnswered(_) | Error::NoSuchRequest(_)));
        match from.filter(|dialog| dialog.draft_key().is_some()) {
            Some(dialog) if self.dialog.is_none() && !is_moot => self.dialog = Some(dialog),
            Some(dialog) => self.keep(dialog),
            None => {}
        }
        None
    }

    /// All that has been typed and not sent.
    pub fn unsent(&self) -> String {
        let typed = self.dialog.iter().chain(self.drafts.values()).map(|dialog| dialog.typed());
        Vec::from_iter(typed.filter(|text| !text.trim().is_empty())).join("\n\n")
    }

    pub async fn finish(&mut self) {
        let ending = async {
            while self.is_busy() {
                self.next().await;
            }
        };
        let _ = tokio::time::timeout(PARTING_PATIENCE, ending).await;
    }
}

/// The daemon's advice names commands, for some of which there is a key here.
fn with_keys(message: &str) -> String {
    let mut parts = Vec::from_iter(message.split('`').map(str::to_owned));
    for quoted in parts.iter_mut().skip(1).step_by(2) {
        *quoted = match Vec::from_iter(quoted.split(' '))[..] {
            ["bullpen", "review", _, "hand-back"] => "H".to_owned(),
            ["bullpen", "send"] => "r".to_owned(),
            _ => format!("`{quoted}`"),
        };
    }
    parts.concat()
}
