//! A row as the characters that it shows. Erasing and shifting can leave half of a wide character,
//! which shows as a space.

use alacritty_terminal::Grid;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell, Flags};

/// More combining marks than any script puts on one letter.
pub const MOST_MARKS: usize = 16;

pub struct Glyph<'a> {
    pub cell: &'a Cell,
    pub character: char,
    pub column: usize,
}

impl Glyph<'_> {
    pub fn marks(&self) -> &[char] {
        self.cell.zerowidth().unwrap_or_default()
    }

    pub fn push_to(&self, text: &mut String) {
        text.push(self.character);
        text.extend(self.marks().iter().take(MOST_MARKS));
    }
}

pub fn glyphs(row: &[Cell]) -> impl Iterator<Item = Glyph<'_>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (column, cell) = (next, row.get(next)?);
        let is_wide = begins_wide(&row[column..]);
        next += 1 + usize::from(is_wide);
        let is_blank = cell.c == '\t' || (cell.flags.contains(Flags::WIDE_CHAR) && !is_wide);
        Some(Glyph { cell, character: if is_blank { ' ' } else { cell.c }, column })
    })
}

pub fn begins_wide(cells: &[Cell]) -> bool {
    matches!(cells, [first, second, ..]
        if first.flags.contains(Flags::WIDE_CHAR) && second.flags.contains(Flags::WIDE_CHAR_SPACER))
}

/// Whether its text goes on in the next row.
pub fn is_wrapped(grid: &Grid<Cell>, line: Line) -> bool {
    line < grid.bottommost_line() && grid[line][grid.last_column()].flags.contains(Flags::WRAPLINE)
}

/// Without the cell that a wide character did not fit into.
pub fn row(grid: &Grid<Cell>, line: Line) -> &[Cell] {
    let is_short = is_wrapped(grid, line)
        && grid[line][grid.last_column()].flags.contains(Flags::LEADING_WIDE_CHAR_SPACER)
        && begins_wide(&grid[Line(line.0 + 1)][..]);
    &grid[line][..Column(grid.columns() - usize::from(is_short))]
}
