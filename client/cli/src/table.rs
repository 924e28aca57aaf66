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
}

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
    let headings =
        columns.iter().map(|(Column::Text(heading, _) | Column::Number(heading))| Cell::from(*heading));
    let rows: Vec<Vec<Cell>> =
        [headings.collect()].into_iter().chain(rows.into_iter().map(Into::into)).collect();
    let widest = |at: usize| rows.iter().map(|row| printable(&row[at].0).width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns.len()).map(widest).collect();

    let mut output = BufWriter::new(io::stdout());
    for row in &rows {
        let cells =
            row.iter().zip(columns).zip(&widths).map(|((Cell(text, style), column), &width)| match column {
                Column::Text(_, most) => paint(&fit(text, width.min(*most)), style),
                Column::Number(_) => paint(&format!("{text:>width$}"), style),
            });
        writeln!(output, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    output.flush()
}
