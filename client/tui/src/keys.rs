//! The keys that the bottom of the screen offers, and the places where a click means something.

use crossterm::event::KeyCode;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use crate::text::{Lines, brief, fit};
use crate::theme::{PLAIN, STRONG};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Click {
    /// It does what this key does.
    Key(KeyCode),
    /// Each of these is a place in its list.
    Entry(usize),
    DiffRow(usize),
    Choice(usize),
}

/// Of the frame that is on the screen.
#[derive(Default)]
pub struct Clicks(Vec<(Rect, Click)>);

impl Clicks {
    pub fn add(&mut self, area: Rect, click: Click) {
        self.0.push((area, click));
    }

    pub fn at(&self, position: Position) -> Option<Click> {
        self.0.iter().find(|(area, _)| area.contains(position)).map(|(_, click)| *click)
    }
}

pub struct Hint {
    key: KeyCode,
    label: String,
}

pub fn letter(key: char, label: &str) -> Hint {
    named(KeyCode::Char(key), label)
}

pub fn named(key: KeyCode, label: &str) -> Hint {
    Hint { key, label: label.to_owned() }
}

impl Hint {
    fn line(&self, width: usize) -> Line<'static> {
        let key = match self.key {
            KeyCode::Enter => "Enter".to_owned(),
            KeyCode::BackTab => "Shift+Tab".to_owned(),
            KeyCode::Right => "→".to_owned(),
            other => other.to_string(),
        };
        fit(vec![Span::styled(key, STRONG), Span::raw(" "), brief(&self.label, PLAIN)], width)
    }
}

/// Hints, set in rows.
pub struct HintRows(Vec<Vec<(KeyCode, Line<'static>)>>);

impl HintRows {
    const GAP: usize = 2;

    /// Where there is no room for all, those just before the last are left out.
    pub fn new(mut hints: Vec<Hint>, width: usize, most_rows: usize) -> Self {
        loop {
            let (mut rows, mut used) = (Vec::<Vec<_>>::new(), usize::MAX / 2);
            for hint in &hints {
                let line = hint.line(width);
                if used + line.width() > width {
                    rows.push(Vec::new());
                    used = 0;
                }
                used += line.width() + Self::GAP;
                rows.last_mut().expect("the first hint begins a row").push((hint.key, line));
            }
            if rows.len() <= most_rows || hints.len() < 2 {
                return Self(rows);
            }
            hints.remove(hints.len() - 2);
        }
    }

    pub fn height(&self) -> usize {
        self.0.len()
    }

    pub fn lines(self, area: Rect, clicks: &mut Clicks) -> Lines {
        let mut lines = Lines::new();
        for (row, area) in self.0.into_iter().zip(area.rows()) {
            let mut line = Line::default();
            for (key, hint) in row {
                let place = Rect { x: area.x + line.width() as u16, width: hint.width() as u16, ..area };
                clicks.add(place, Click::Key(key));
                line.extend(hint);
                line.push_span(" ".repeat(Self::GAP));
            }
            lines.push(line);
        }
        lines
    }
}
