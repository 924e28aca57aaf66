//! The words that narrow the list, and the prompts and replies that have them, on every host.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use bullpen_dbus::{Hit, Options};
use bullpen_model::link::Link;
use bullpen_model::words;
use tokio::sync::Notify;

use crate::dialogs::field::Field;
use crate::hosts::{Task, client_of};

/// Somebody who is still typing has not asked yet.
const TYPING_PAUSE: Duration = Duration::from_millis(120);

#[derive(Default)]
pub struct Found {
    /// Each with its host.
    pub hits: Vec<(String, Hit)>,
    pub failure: String,
}

#[derive(Default)]
pub struct Search {
    pub field: Field,
    pub has_keyboard: bool,
    pub found: Rc<RefCell<Found>>,
    tasks: Vec<Task>,
}

impl Search {
    pub fn is_on(&self) -> bool {
        self.has_keyboard || !self.field.text().is_empty()
    }

    /// No host waits for a slow one.
    pub fn ask(&mut self, links: &[Link], changed: &Rc<Notify>) {
        self.found.take();
        self.tasks.clear();
        let typed = self.field.text().trim();
        for link in links.iter().filter(|_| !typed.is_empty()) {
            let (link, typed, found, changed) =
                (link.clone(), typed.to_owned(), self.found.clone(), changed.clone());
            self.tasks.push(Task::spawn(async move {
                tokio::time::sleep(TYPING_PAUSE).await;
                // The top of the screen tells of a host that is away.
                let Ok(client) = client_of(&link).await else { return };
                match client.search(&typed, Options::default()).await {
                    Ok(hits) => {
                        found.borrow_mut().hits.extend(hits.into_iter().map(|hit| (link.host().into(), hit)))
                    }
                    Err(error) => found.borrow_mut().failure = words::error(&error.into()),
                }
                changed.notify_one();
            }));
        }
    }
}
