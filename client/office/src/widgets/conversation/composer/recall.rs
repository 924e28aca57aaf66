//! ↑ and ↓ go through the earlier prompts of a conversation, as they do in Claude Code.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use gtk::gdk::Key;

use super::completion::Completion;
use crate::widgets::conversation::transcript::Transcript;
use crate::widgets::parts::{self, typed};

pub struct Recall {
    text: gtk::TextView,
    transcript: Rc<Transcript>,
    completion: Rc<Completion>,
    /// Each prompt that has been gone back over, with its cursor. The last is in the field.
    trail: RefCell<Vec<(u64, String)>>,
    /// Keeps the steps in the order of their keys.
    stepping: tokio::sync::Mutex<()>,
}

impl Recall {
    pub fn new(text: &gtk::TextView, transcript: &Rc<Transcript>, completion: &Rc<Completion>) -> Rc<Self> {
        let (trail, stepping) = Default::default();
        Rc::new(Self {
            text: text.clone(),
            transcript: transcript.clone(),
            completion: completion.clone(),
            trail,
            stepping,
        })
    }

    /// Only in an empty field, or one with a prompt that is as it was, so that nothing typed is ever replaced.
    fn is_browsing(&self) -> bool {
        let text = typed(&self.text);
        if text.is_empty() {
            self.trail.take();
        }
        self.trail.borrow().last().map_or("", |(_, prompt)| prompt) == text
    }

    pub fn takes_key(self: &Rc<Self>, key: Key) -> bool {
        let buffer = self.text.buffer();
        let cursor = buffer.iter_at_mark(&buffer.get_insert());
        let goes_back = match key {
            Key::Up if cursor.is_end() || cursor.is_start() => true,
            Key::Down if cursor.is_end() => false,
            _ => return false,
        };
        let is_taken = self.is_browsing();
        if is_taken {
            let recall = self.clone();
            parts::attempt(&self.text, async move { recall.step(goes_back).await });
        }
        is_taken
    }

    async fn step(&self, goes_back: bool) -> anyhow::Result<()> {
        let _turn = self.stepping.lock().await;
        let cursor = self.trail.borrow().last().map_or(u64::MAX, |(cursor, _)| *cursor);
        let earlier =
            if goes_back && cursor > 0 { self.transcript.prompt_before(cursor).await? } else { None };
        if self.is_browsing() {
            let mut trail = self.trail.borrow_mut();
            if goes_back {
                trail.extend(earlier)
            } else {
                drop(trail.pop())
            }
            self.text.buffer().set_text(trail.last().map_or("", |(_, prompt)| prompt));
            self.completion.dismiss();
        }
        Ok(())
    }
}
