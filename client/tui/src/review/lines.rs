//! The lines of one row of a diff.

use bullpen_dbus::diff::LineKind;
use bullpen_dbus::{FileChange, FileStatus, counted, line_counts};
use bullpen_model::diff::rows::{Content, DiffRow};
use bullpen_model::words;
use ratatui::text::Span;

use crate::conversation::request::changed_line;
use crate::text::{Lines, brief, fit, hanging, wrap};
use crate::theme::{ACCENT, PLAIN, QUIET, STRONG};

/// A longer line is cut off, since it would fill the screen by itself.
const MOST_CHARACTERS: usize = 1000;

pub fn of_row(row: &DiffRow, width: usize) -> Lines {
    let remark = |text: &str| vec![fit(vec![Span::raw("     "), brief(text, QUIET)], width)];
    match &row.content {
        Content::Heading { is_open, .. } => heading(&row.file, *is_open, width),
        Content::Remark(text) => remark(text),
        Content::Folded(label) => remark(&format!("⋯ {label} (Enter)")),
        Content::Gap(gap) => remark(&format!(
            "⋯ {}",
            gap.length.map_or("more".to_owned(), |count| counted(count.into(), "line"))
        )),
        Content::Line(_) | Content::Pair(_) => {
            let Some(line) = row.line() else { return Lines::new() };
            let sign = match line.get().kind {
                LineKind::Added => "+",
                LineKind::Removed => "-",
                LineKind::Context => " ",
            };
            let whole = &line.get().text;
            let code = match whole.char_indices().nth(MOST_CHARACTERS) {
                Some((end, _)) => {
                    &format!("{} … ({} more)", &whole[..end], counted((whole.len() - end) as u64, "byte"))
                }
                None => whole,
            };
            let partner = line.partner().map(|partner| partner.text.as_str());
            changed_line(format!("{:>4} ", line.number()), sign, code, partner, width)
        }
        Content::Comment { comment, is_apart } => {
            let quote = if *is_apart {
                format!("Line {}: {}\n", comment.line, comment.code.trim())
            } else {
                String::new()
            };
            hanging(Span::styled("   › ", ACCENT.bold()), &(quote + &comment.text), ACCENT, width)
        }
    }
}

fn heading(file: &FileChange, is_open: bool, width: usize) -> Lines {
    let name = match file.status {
        FileStatus::Renamed => format!("{} → {}", file.old_path, file.path),
        _ => file.path.clone(),
    };
    let status = match file.status {
        FileStatus::Modified | FileStatus::Renamed => "",
        FileStatus::Unknown => "not in this diff",
        other => other.as_str(),
    };
    let about = words::joined([
        &line_counts(file.added, file.removed),
        status,
        if file.viewed { "viewed" } else { "" },
    ]);
    let spans = [brief(&name, STRONG.underlined()), brief(&format!(" {about}"), PLAIN)];
    wrap(&spans, [Span::raw(if is_open { "▾ " } else { "▸ " }), Span::raw("  ")], width)
}
