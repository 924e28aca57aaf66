//! What takes the keyboard at the bottom of the screen: a text to type, a form, or a choice.
//!
//! A dialog is bound to whatever it was opened for. It never closes by itself, so no typing spills into the list.

pub mod field;
pub mod new_work;
pub mod questions;

use std::cell::Cell;
use std::time::Instant;

use bullpen_model::request::ARMING;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::text::Span;

use self::field::{Field, is_line_break};
use crate::keys::{Hint, letter, named};
use crate::orders::{Order, Question};
use crate::text::{Lines, brief, fit, paragraphs};
use crate::theme::{ACCENT, PLAIN, QUIET};

/// How far a key scrolls a long text.
const STEP_LINES: usize = 5;

pub enum Reaction {
    Stay,
    Refuse(&'static str),
    Submit(Order),
}

/// A dialog as it is drawn.
#[derive(Default)]
pub struct Sheet {
    pub title: String,
    pub lines: Lines,
    /// The line that has to be in sight, and the cursor's column in it if there is something to type.
    pub focus: usize,
    pub cursor: Option<usize>,
    /// Each line that can be clicked, with what [`Dialog::click`] gets for it.
    pub choices: Vec<(usize, usize)>,
    pub hints: Vec<Hint>,
}

impl Sheet {
    pub fn add_choice(&mut self, choice: usize, lines: Lines, has_focus: bool) {
        if has_focus {
            self.focus = self.lines.len();
        }
        self.choices.extend((0..lines.len()).map(|line| (self.lines.len() + line, choice)));
        self.lines.extend(lines);
    }

    pub fn add_field(
        &mut self,
        choice: usize,
        margin: Span<'static>,
        field: &Field,
        has_focus: bool,
        width: usize,
    ) {
        let (lines, (column, line)) = field.lines(margin, width);
        self.add_choice(choice, lines, has_focus);
        if has_focus {
            self.focus += line;
            self.cursor = Some(column);
        }
    }
}

/// Esc closes any of them.
pub trait Dialog {
    /// What was typed in a dialog that has a key is kept for the next one with that key.
    fn draft_key(&self) -> Option<String>;
    fn sheet(&self, width: usize) -> Sheet;
    fn take_key(&mut self, key: KeyEvent) -> Reaction;

    /// The user's own words in it.
    fn typed(&self) -> String {
        String::new()
    }

    fn paste(&mut self, _text: &str) {}

    fn click(&mut self, _choice: usize) -> Reaction {
        Reaction::Stay
    }
}

/// One text: a reply, a reason or a comment.
pub struct Writing {
    pub key: String,
    pub title: String,
    /// One line on what the text is about.
    pub quote: String,
    pub verb: String,
    pub may_be_empty: bool,
    pub field: Field,
    pub submit: Box<dyn Fn(String) -> Order>,
}

impl Dialog for Writing {
    fn draft_key(&self) -> Option<String> {
        Some(self.key.clone())
    }

    fn sheet(&self, width: usize) -> Sheet {
        let mut sheet = Sheet {
            title: self.title.clone(),
            hints: vec![named(KeyCode::Enter, &self.verb)],
            ..Sheet::default()
        };
        if !self.quote.is_empty() {
            sheet.lines.push(fit(vec![brief(&self.quote, QUIET)], width));
        }
        sheet.add_field(0, Span::styled("› ", ACCENT.bold()), &self.field, true, width);
        sheet
    }

    fn take_key(&mut self, key: KeyEvent) -> Reaction {
        let text = self.field.text().trim();
        if key.code != KeyCode::Enter || is_line_break(key) {
            self.field.take_key(key);
        } else if self.may_be_empty || !text.is_empty() {
            return Reaction::Submit((self.submit)(text.to_owned()));
        }
        Reaction::Stay
    }

    fn typed(&self) -> String {
        self.field.text().to_owned()
    }

    fn paste(&mut self, text: &str) {
        self.field.paste(text);
    }
}

pub struct Menu {
    question: Question,
    /// When it appeared, if that was at a daemon's word and not at a key.
    appeared: Option<Instant>,
    /// The line to keep in sight. Each frame holds it within the text.
    scrolled: Cell<usize>,
}

impl Menu {
    pub fn at_key(question: Question) -> Self {
        // One with nothing to choose shows a command's output, whose end matters most.
        let scrolled = Cell::new(if question.choices.is_empty() { usize::MAX } else { 0 });
        Self { question, appeared: None, scrolled }
    }

    pub fn unasked(question: Question) -> Self {
        Self { appeared: Some(Instant::now()), ..Self::at_key(question) }
    }
}

impl Dialog for Menu {
    fn draft_key(&self) -> Option<String> {
        None
    }

    fn sheet(&self, width: usize) -> Sheet {
        let Question { title, text, choices } = &self.question;
        let hints = choices.iter().map(|(key, label, _)| letter(*key, label)).collect();
        let lines = paragraphs(text, PLAIN, width);
        self.scrolled.set(self.scrolled.get().min(lines.len().saturating_sub(1)));
        Sheet { title: title.clone(), lines, focus: self.scrolled.get(), hints, ..Sheet::default() }
    }

    fn take_key(&mut self, key: KeyEvent) -> Reaction {
        let choices = &mut self.question.choices;
        match choices.iter().position(|(own, ..)| {
            key.code == KeyCode::Char(*own) && (key.modifiers - KeyModifiers::SHIFT).is_empty()
        }) {
            // The key was meant for whatever was there before, and one that is held down goes on being so.
            Some(_) if self.appeared.is_some_and(|then| then.elapsed() < ARMING) => {
                self.appeared = Some(Instant::now())
            }
            Some(place) => return Reaction::Submit(choices.remove(place).2),
            None if matches!(key.code, KeyCode::Down | KeyCode::Char(' ')) => {
                self.scrolled.set(self.scrolled.get().saturating_add(STEP_LINES))
            }
            None if matches!(key.code, KeyCode::Up | KeyCode::Char('b')) => {
                self.scrolled.set(self.scrolled.get().saturating_sub(STEP_LINES))
            }
            None => {}
        }
        Reaction::Stay
    }
}
