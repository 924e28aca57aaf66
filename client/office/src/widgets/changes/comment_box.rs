//! The field for a comment. It stands below the diff, so that nothing that happens to the rows disturbs typing.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use adw::prelude::*;
pub use bullpen_model::diff::work::Draft;
use gtk::gdk::{Key, ModifierType};

use super::colours;
use super::row_widgets::shown_path;
use super::scope::Whose;
use crate::widgets::parts::{self, ui};
use crate::words;

ui! {
    struct Parts("comment_box.ui") {
        root: gtk::Box,
        title: gtk::Label,
        code: gtk::Label,
        text: gtk::TextView,
    }
}

pub struct CommentBox {
    parts: Parts,
    /// As it was when the field opened.
    opened: RefCell<Option<Draft>>,
    /// What was being typed for others when the pane turned away from them.
    set_aside: RefCell<HashMap<Whose, Draft>>,
}

impl CommentBox {
    pub fn new() -> Rc<Self> {
        let field =
            Rc::new(Self { parts: Parts::load(), opened: RefCell::default(), set_aside: RefCell::default() });
        parts::take_keys(&field.parts.text, &field, |field, key, held| {
            let action = match key {
                Key::Return | Key::KP_Enter if !held.contains(ModifierType::SHIFT_MASK) => {
                    "changes.save-comment"
                }
                Key::Escape => "changes.cancel-comment",
                _ => return false,
            };
            field.parts.root.activate_action(action, None).is_ok()
        });
        field
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    pub fn begin(&self, draft: Draft) {
        if !self.insists() {
            self.open(draft);
            self.parts.text.grab_focus();
        }
    }

    /// Takes the keyboard back if there are words that are not saved yet. Returns whether there are.
    pub fn insists(&self) -> bool {
        let typed = parts::typed(&self.parts.text);
        let is_unsaved = self.opened.borrow().as_ref().is_some_and(|opened| opened.text != typed);
        if is_unsaved {
            parts::toast(&self.parts.root, "Save or cancel this comment first");
            self.parts.text.grab_focus();
        }
        is_unsaved
    }

    fn open(&self, draft: Draft) {
        let name = shown_path(words::file_name(&draft.path));
        self.parts.title.set_text(&format!("Comment on {name}:{}", draft.line));
        parts::show_text(&self.parts.code, &colours::shown(draft.code.trim()));
        self.parts.text.buffer().set_text(&draft.text);
        self.parts.root.set_visible(true);
        self.opened.replace(Some(draft));
    }

    /// Returns what was typed, unless that is blank.
    pub fn close(&self) -> Option<Draft> {
        parts::release_focus(&self.parts.root);
        self.parts.root.set_visible(false);
        let draft = Draft { text: parts::typed(&self.parts.text), ..self.opened.take()? };
        Some(draft).filter(|draft| !draft.text.trim().is_empty())
    }

    /// Opens with words that count as unsaved.
    pub fn restore(&self, draft: Draft) {
        self.open(Draft { text: String::new(), ..draft.clone() });
        self.parts.text.buffer().set_text(&draft.text);
    }

    pub fn switch(&self, from: Whose, to: &Whose) {
        if let Some(draft) = self.close() {
            self.set_aside.borrow_mut().insert(from, draft);
        }
        if let Some(draft) = self.set_aside.borrow_mut().remove(to) {
            self.restore(draft);
        }
    }
}
