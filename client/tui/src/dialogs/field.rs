//! Text that is being typed, with a shell's editing keys.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::text::{Line, Span};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;
use unicode_segmentation::UnicodeSegmentation;

use crate::text::{Lines, clean, width_of};

#[derive(Default)]
pub struct Field(Input);

/// Alt+Enter and Ctrl+J, which every terminal can tell from Enter.
pub fn is_line_break(key: KeyEvent) -> bool {
    (key.code == KeyCode::Enter && !key.modifiers.is_empty())
        || (key.code, key.modifiers) == (KeyCode::Char('j'), KeyModifiers::CONTROL)
}

impl Field {
    pub fn with(text: &str) -> Self {
        Self(Input::new(text.to_owned()))
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    pub fn take_key(&mut self, key: KeyEvent) {
        if is_line_break(key) {
            self.paste("\n");
        } else {
            self.0.handle_event(&Event::Key(key));
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.cursor_byte() == self.text().len()
    }

    fn cursor_byte(&self) -> usize {
        self.text().char_indices().nth(self.0.cursor()).map_or(self.text().len(), |(byte, _)| byte)
    }

    /// A terminal pastes each line end as a carriage return.
    pub fn paste(&mut self, pasted: &str) {
        let pasted = pasted.replace("\r\n", "\n").replace('\r', "\n");
        let (before, after) = self.text().split_at(self.cursor_byte());
        let cursor = self.0.cursor() + pasted.chars().count();
        self.0 = Input::new([before, &pasted, after].concat()).with_cursor(cursor);
    }

    /// Its lines behind `margin`, and the column and the line of the cursor.
    pub fn lines(&self, margin: Span<'static>, width: usize) -> (Lines, (usize, usize)) {
        let (indent, cursor_byte) = (margin.width(), self.cursor_byte());
        let (mut rows, mut column, mut cursor) = (vec![String::new()], indent, None);
        // The last space is room for the cursor.
        for (byte, grapheme) in self.text().grapheme_indices(true).chain([(self.text().len(), " ")]) {
            let shown = if grapheme == "\n" { " ".to_owned() } else { clean(grapheme) };
            if column + width_of(&shown) > width && column > indent {
                rows.push(String::new());
                column = indent;
            }
            if byte >= cursor_byte {
                cursor.get_or_insert((column, rows.len() - 1));
            }
            column += width_of(&shown);
            rows.last_mut().expect("there is a first row").push_str(&shown);
            if grapheme == "\n" {
                rows.push(String::new());
                column = indent;
            }
        }
        let margins = std::iter::once(margin).chain(std::iter::repeat(Span::raw(" ".repeat(indent))));
        let lines = margins.zip(rows).map(|(margin, row)| Line::from(vec![margin, Span::raw(row)]));
        (lines.collect(), cursor.unwrap_or_default())
    }
}
