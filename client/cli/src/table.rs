//! Aligned columns.

use std::io::{self, BufWriter, Write};

use bullpen_dbus::State;
use unicode_width::UnicodeWidthStr;

use crate::output::{PLAIN, Style, fit, paint, printable, state_style};

#[derive(Clone, Copy)]
pub enum Column {
    /// A heading, and the width at which its cells are cut.
    Text(&'static str, usize),
    Number(&'static str),
    /// A heading, and the usual text. The column is left out while every cell has that.
    Unusual(&'static str, &'static str),
}

pub const PROGRAM: Column = Column::Unusual("PROGRAM", "claude");

pub struct Cell(pub String, pub Style);

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self(text.into(), PLAIN)
    }
}

impl Cell {
    pub fn state(state: State) -> Self {
        Self(state.to_string(), state_style(state))
    }
}

pub fn print(columns: &[Column], rows: impl IntoIterator<Item = impl Into<Vec<Cell>>>) -> io::Result<()> {
    let headings = columns.iter().map(
        |(Column::Text(heading, _) | Column::Number(heading) | Column::Unusual(heading, _))| {
            Cell::from(*heading)
        },
    );
    let rows: Vec<Vec<Cell>> =
        [headings.collect()].into_iter().chain(rows.into_iter().map(Into::into)).collect();
    let widest = |at: usize| rows.iter().map(|row| printable(&row[at].0).width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns.len()).map(widest).collect();

    let is_shown = |at: &usize| match columns[*at] {
        Column::Unusual(_, usual) => rows[1..].iter().any(|row| row[*at].0 != usual),
        _ => true,
    };
    let shown = Vec::from_iter((0..columns.len()).filter(is_shown));

    let mut output = BufWriter::new(io::stdout());
    for row in &rows {
        let cells = shown.iter().map(|&at| {
            let (Cell(text, style), width) = (&row[at], widths[at]);
            match columns[at] {
                Column::Text(_, most) => paint(&fit(text, width.min(most)), style),
                Column::Unusual(..) => paint(&fit(text, width), style),
                Column::Number(_) => paint(&format!("{text:>width$}"), style),
            }
        });
        writeln!(output, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    output.flush()
}
