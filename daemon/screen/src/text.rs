//! The screen as plain text.

use std::hash::{DefaultHasher, Hash, Hasher};

use alacritty_terminal::grid::{self, Dimensions};
use alacritty_terminal::index::Line;
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::Flags;

use crate::{Screen, cells};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scroll {
    Up,
    Down,
    Top,
    Bottom,
}

/// Both count from zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cursor {
    pub row: usize,
    pub column: usize,
    pub is_visible: bool,
}

impl Screen {
    /// What is on screen, with no spaces at the ends of rows and no empty rows at the end.
    pub fn text(&self) -> String {
        self.rows(0, self.term.screen_lines(), false)
    }

    /// From some lines `above` the screen on, with each line that wrapped in one piece again.
    pub fn unwrapped_text(&self, above: usize) -> String {
        let above = above.min(self.scrollback_lines());
        self.rows(above, above + self.term.screen_lines(), true)
    }

    /// The screen as far as the cursor's row, with the spaces that end a prompt.
    pub fn text_to_cursor(&self) -> String {
        let Cursor { row, column, .. } = self.cursor();
        let cells = &self.term.grid()[Line(row as i32)][..];
        let used =
            cells.iter().rposition(|cell| cell.c != ' ' || cell.flags.contains(Flags::WIDE_CHAR_SPACER));
        self.rows(0, row + 1, true) + &" ".repeat(used.map_or(0, |last| column.saturating_sub(last + 1)))
    }

    /// Turns a page of the scrollback, and returns it. The place holds while more output comes.
    pub fn scroll(&mut self, scroll: Scroll) -> String {
        self.term.grid_mut().scroll_display(match scroll {
            Scroll::Up => grid::Scroll::PageUp,
            Scroll::Down => grid::Scroll::PageDown,
            Scroll::Top => grid::Scroll::Top,
            Scroll::Bottom => grid::Scroll::Bottom,
        });
        self.rows(self.scrolled_lines(), self.term.screen_lines(), false)
    }

    pub fn scroll_up_by(&mut self, lines: usize) {
        self.term.grid_mut().scroll_display(grid::Scroll::Delta(lines as i32));
    }

    pub fn scrolled_lines(&self) -> usize {
        self.term.grid().display_offset()
    }

    /// Grows as lines leave the top of the screen.
    pub fn line_feeds(&self) -> usize {
        self.line_feeds
    }

    pub fn cursor(&self) -> Cursor {
        let point = self.term.grid().cursor.point;
        Cursor {
            row: point.line.0 as usize,
            column: point.column.0,
            is_visible: self.has(TermMode::SHOW_CURSOR),
        }
    }

    /// It differs if the text or the cursor's place does, or a flood has moved the same text along.
    pub(crate) fn fingerprint(&self, text: &str) -> u64 {
        let (mut hasher, cursor) = (DefaultHasher::new(), self.cursor());
        (text, cursor.row, cursor.column, self.line_feeds).hash(&mut hasher);
        hasher.finish()
    }

    fn rows(&self, above: usize, count: usize, unwraps: bool) -> String {
        let (grid, mut text) = (self.term.grid(), String::new());
        for line in (0..count).map(|row| Line(row as i32 - above as i32)) {
            cells::glyphs(cells::row(grid, line)).for_each(|glyph| glyph.push_to(&mut text));
            if !(unwraps && cells::is_wrapped(grid, line)) {
                text.truncate(text.trim_end_matches(' ').len());
                text.push('\n');
            }
        }
        text.truncate(text.trim_end_matches('\n').len());
        text
    }
}
