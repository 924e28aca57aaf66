//! A screen as the output that makes it again, in a blank terminal of the same size.
//!
//! It is also how a screen is saved, so the saved form depends on no emulator's insides.

use std::fmt::Write;

use alacritty_terminal::Grid;
use alacritty_terminal::grid::{Cursor, Dimensions};
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Hyperlink};
use alacritty_terminal::vte::ansi::{CharsetIndex, Handler, StandardCharset};

use crate::cells::{self, Glyph, MOST_MARKS};
use crate::pen::{Style, link_sequence};
use crate::{Effects, Screen};

/// Links past this many bytes in one row lose their targets.
const LINK_BYTES_PER_ROW: usize = 4 << 10;
const TAB_WIDTH: usize = 8;

/// Each with what a blank terminal has, and what switches it away from that.
const MODES: [(TermMode, bool, &str); 12] = [
    (TermMode::APP_CURSOR, false, "\x1b[?1h"),
    (TermMode::APP_KEYPAD, false, "\x1b="),
    (TermMode::INSERT, false, "\x1b[4h"),
    (TermMode::LINE_WRAP, true, "\x1b[?7l"),
    (TermMode::SHOW_CURSOR, true, "\x1b[?25l"),
    (TermMode::MOUSE_REPORT_CLICK, false, "\x1b[?1000h"),
    (TermMode::MOUSE_DRAG, false, "\x1b[?1002h"),
    (TermMode::MOUSE_MOTION, false, "\x1b[?1003h"),
    (TermMode::FOCUS_IN_OUT, false, "\x1b[?1004h"),
    (TermMode::SGR_MOUSE, false, "\x1b[?1006h"),
    (TermMode::ALTERNATE_SCROLL, true, "\x1b[?1007l"),
    (TermMode::BRACKETED_PASTE, false, "\x1b[?2004h"),
];

#[derive(Default)]
pub struct Replay {
    pub text: String,
    /// The screen holds marks or links without measure, and this leaves them out.
    pub is_trimmed: bool,
    style: Style,
    link: Option<Hyperlink>,
    link_bytes: usize,
}

impl Screen {
    /// For a viewer. It changes nothing, though it has to move the cursor to learn some things.
    pub fn replay(&mut self, with_scrollback: bool) -> Replay {
        let mut replay = Replay::default();
        if self.is_alternate() {
            // The primary screen is within reach only by leaving, and coming back clears the other.
            let alternate = self.term.grid().clone();
            self.term.swap_alt();
            replay.paint(self.term.grid(), with_scrollback);
            replay.place(self.term.grid(), &self.term.grid().cursor, 0);
            self.extras.keyboard.write(false, &mut replay.text);
            self.term.swap_alt();
            *self.term.grid_mut() = alternate;
            replay.text.push_str("\x1b[?1049h");
            replay.wipe();
        }
        let stops = self.tab_stops();
        let grid = self.term.grid();
        replay.place(grid, &grid.saved_cursor, 0);
        replay.text.push_str("\x1b7");
        replay.wipe();
        replay.paint(grid, with_scrollback);
        if !stops.iter().copied().eq((TAB_WIDTH..grid.columns() - 1).step_by(TAB_WIDTH)) {
            replay.text.push_str("\x1b[3g");
            replay.text.extend(stops.iter().map(|stop| format!("\x1b[{}G\x1bH", stop + 1)));
        }
        self.write_modes(&mut replay);
        replay
    }

    /// For another [`Screen`], which also takes what is not for viewers.
    pub fn save(&mut self) -> Replay {
        let mut replay = self.replay(true);
        replay.text.extend(self.status().map(|status| format!("\x1b]7501;{}\x07", status.report)));
        replay.text += &self.lexer.resumption();
        replay
    }

    /// For a program that has ended, and whose whole output was on the alternate screen: what it showed
    /// last there comes before what it left on the primary one.
    pub fn bring_back_last_frame(&mut self) {
        if self.is_alternate() || self.last_frame.is_empty() {
            return;
        }
        let text = [std::mem::take(&mut self.last_frame), self.painted()].join("\r\n");
        *self = Self::new(self.size(), self.colors);
        self.feed(text.as_bytes(), &mut Effects::default());
    }

    pub(crate) fn painted(&self) -> String {
        let mut replay = Replay::default();
        replay.paint(self.term.grid(), true);
        replay.text
    }

    fn write_modes(&self, replay: &mut Replay) {
        let extras = &self.extras;
        replay
            .text
            .extend(extras.region.as_ref().map(|rows| format!("\x1b[{};{}r", rows.start + 1, rows.end)));
        let mut origin = 0;
        if self.has(TermMode::ORIGIN) {
            replay.text.push_str("\x1b[?6h");
            origin = extras.region.as_ref().map_or(0, |rows| rows.start.into());
        }
        replay.place(self.term.grid(), &self.term.grid().cursor, origin);
        let out = &mut replay.text;
        out.extend(
            MODES.iter().filter(|(mode, at_first, _)| self.has(*mode) != *at_first).map(|mode| mode.2),
        );
        out.extend(extras.is_shifted_out.then_some('\x0e'));
        out.extend((extras.cursor_style != 0).then(|| format!("\x1b[{} q", extras.cursor_style)));
        out.extend((!extras.title.is_empty()).then(|| format!("\x1b]2;{}\x07", extras.title)));
        out.extend(
            (extras.keyboard.other_keys != 0).then(|| format!("\x1b[>4;{}m", extras.keyboard.other_keys)),
        );
        extras.keyboard.write(self.is_alternate(), out);
    }

    fn tab_stops(&mut self) -> Vec<usize> {
        let before = std::mem::take(&mut self.term.grid_mut().cursor.point.column);
        let last = self.term.last_column();
        let next = || {
            self.term.move_forward_tabs(1);
            Some(self.term.grid().cursor.point.column).filter(|column| *column < last).map(|column| column.0)
        };
        let stops = std::iter::from_fn(next).collect();
        self.term.grid_mut().cursor.point.column = before;
        stops
    }
}

impl Replay {
    fn paint(&mut self, grid: &Grid<Cell>, with_scrollback: bool) {
        let mut continues = false;
        let first = if with_scrollback { grid.topmost_line().0 } else { 0 };
        // Blank rows only serve to push the scrollback up. In a shorter viewer they would push the text out.
        let last = if first < 0 { grid.bottommost_line() } else { last_used_line(grid) };
        for line in (first..=last.0).map(Line) {
            let (mut row, is_wrapped) = (cells::row(grid, line), cells::is_wrapped(grid, line));
            if !is_wrapped {
                let used = row.iter().rposition(|cell| !is_untouched(cell)).map_or(0, |last| last + 1);
                // Only a character makes the row above wrap.
                row = &row[..used.max(continues.into())];
            }
            self.link_bytes = 0;
            cells::glyphs(row).for_each(|glyph| self.print(&glyph));
            if !is_wrapped {
                self.take_pen(&Cell::default());
                // A row that scrolls in takes the background of the character that brings it.
                self.text.push_str(if continues && row.len() < grid.columns() { "\x1b[K" } else { "" });
                self.text.push_str(if line < last { "\r\n" } else { "" });
            }
            continues = is_wrapped;
        }
    }

    /// Gives the terminal's cursor this one's place, pen and character sets.
    fn place(&mut self, grid: &Grid<Cell>, cursor: &Cursor<Cell>, origin: i32) {
        // The only way to have the next character wrap is to print the last one again.
        let is_due_to_wrap = cursor.input_needs_wrap && cursor.point.column == grid.last_column();
        let last = cells::glyphs(&grid[cursor.point.line][..]).last().filter(|_| is_due_to_wrap);
        let Column(column) = last.as_ref().map_or(cursor.point.column, |last| Column(last.column));
        let _ = write!(self.text, "\x1b[{};{}H", (cursor.point.line.0 - origin).max(0) + 1, column + 1);
        self.link_bytes = 0;
        last.iter().for_each(|last| self.print(last));
        self.take_pen(&cursor.template);
        for (index, sequence) in [(CharsetIndex::G0, "\x1b(0"), (CharsetIndex::G1, "\x1b)0")] {
            self.text.push_str(if cursor.charsets[index] == StandardCharset::Ascii { "" } else { sequence });
        }
    }

    fn wipe(&mut self) {
        self.take_pen(&Cell::default());
        self.text.push_str("\x1b(B\x1b)B\x1b[H\x1b[J");
    }

    fn print(&mut self, glyph: &Glyph<'_>) {
        self.take_pen(glyph.cell);
        self.is_trimmed |= glyph.marks().len() > MOST_MARKS;
        glyph.push_to(&mut self.text);
    }

    fn take_pen(&mut self, cell: &Cell) {
        let (style, mut link) = (Style::of(cell), cell.hyperlink());
        if style != self.style {
            self.style = style;
            style.write(&mut self.text);
        }
        if link != self.link {
            self.link_bytes += link.as_ref().map_or(0, |link| link.id().len() + link.uri().len());
            self.is_trimmed |= link.take_if(|_| self.link_bytes > LINK_BYTES_PER_ROW).is_some();
        }
        if link != self.link {
            self.text += &link_sequence(link.as_ref());
            self.link = link;
        }
    }
}

fn last_used_line(grid: &Grid<Cell>) -> Line {
    let is_used =
        |line: &Line| !grid[*line][..].iter().all(is_untouched) || cells::is_wrapped(grid, Line(line.0 - 1));
    (1..=grid.bottommost_line().0).rev().map(Line).find(is_used).unwrap_or(Line(0))
}

fn is_untouched(cell: &Cell) -> bool {
    *cell == Cell::default()
}
