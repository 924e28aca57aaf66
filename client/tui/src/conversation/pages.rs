//! The messages of one conversation, kept up to date by a task.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use bullpen_dbus::{Error, Page};
use bullpen_model::link::Link;
use bullpen_model::replies::{self, Stream};
use bullpen_model::subject::Thread;
use bullpen_model::words;
use tokio::sync::Notify;

use crate::hosts::{Task, client_of};

const PAGE_MESSAGES: u32 = 60;

#[derive(Default)]
pub struct Loaded {
    pub page: Page,
    pub failure: String,
    /// It is zero until the first page is there, and grows with each change.
    pub version: u64,
    wants_earlier: bool,
}

#[derive(Clone)]
struct Source {
    link: Link,
    thread: Thread,
    /// The cursor at which it ends, for a page out of the past.
    before: Option<u64>,
    loaded: Rc<RefCell<Loaded>>,
    stream: Stream,
}

pub struct Pages {
    source: Source,
    stale: Rc<Notify>,
    _task: Task,
}

impl Pages {
    pub fn follow(link: Link, thread: Thread, before: Option<u64>, changed: Rc<Notify>) -> Self {
        let is_live = before.is_none() && thread.run.is_none();
        let stream = if is_live { link.replies.of(&thread.session) } else { Stream::default() };
        let (source, stale) =
            (Source { link, thread, before, loaded: Rc::default(), stream }, Rc::new(Notify::new()));
        let (own, woken) = (source.clone(), stale.clone());
        let task = Task::spawn(async move {
            loop {
                let failure = own.load().await.err().map(|error| words::error(&error));
                own.loaded.borrow_mut().failure = failure.unwrap_or_default();
                own.loaded.borrow_mut().version += 1;
                changed.notify_one();
                woken.notified().await;
            }
        });
        Self { source, stale, _task: task }
    }

    pub fn thread(&self) -> &Thread {
        &self.source.thread
    }

    pub fn loaded(&self) -> std::cell::Ref<'_, Loaded> {
        self.source.loaded.borrow()
    }

    pub fn stream(&self) -> &Stream {
        &self.source.stream
    }

    pub fn refresh(&self) {
        self.stale.notify_one();
    }

    pub fn load_earlier(&self) {
        if self.loaded().page.before.is_some() {
            self.source.loaded.borrow_mut().wants_earlier = true;
            self.refresh();
        }
    }
}

impl Source {
    async fn load(&self) -> Result<()> {
        let client = client_of(&self.link).await?;
        self.link.replies.follow(&client).await?;
        let page_before = async |before: Option<u64>| {
            let options = self.thread.options().with("limit", PAGE_MESSAGES).with_some("before", before);
            match client.transcript(&self.thread.session, options).await {
                // An agent's conversation is no session until its first message.
                Err(Error::NoSuchSession(_)) => Ok(Page::default()),
                outcome => outcome,
            }
        };
        let latest = page_before(self.before).await?;
        let earlier = {
            let loaded = &mut *self.loaded.borrow_mut();
            replies::drop_written(&self.stream, &latest.messages);
            loaded.page = joined(std::mem::take(&mut loaded.page), latest);
            loaded.page.before.filter(|_| std::mem::take(&mut loaded.wants_earlier))
        };
        if earlier.is_some() {
            let Page { messages, before } = page_before(earlier).await?;
            let page = &mut self.loaded.borrow_mut().page;
            page.messages.splice(0..0, messages);
            page.before = before;
        }
        Ok(())
    }
}

/// What was known stays in front of the latest page, if no message can be missing between the two.
fn joined(mut known: Page, latest: Page) -> Page {
    let first = latest.messages.first().map(|message| message.cursor).filter(|_| latest.before.is_some());
    match known.messages.iter().position(|message| Some(message.cursor) == first) {
        Some(place) => {
            known.messages.splice(place.., latest.messages);
            known
        }
        None => latest,
    }
}
