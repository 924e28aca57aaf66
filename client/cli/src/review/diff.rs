//! `bullpen diff`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use bullpen_dbus::{FileChange, FileStatus, Fold, Options, sums, totals};
use serde_json::json;

use crate::arguments::{Diff, Span};
use crate::json;
use crate::output::{BOLD, DIM, GREEN, PLAIN, RED, paint, print, printable, printable_lines};
use crate::table::Column::{Number, Text};
use crate::table::{self, Cell};

pub async fn show(Diff { who, paths, span, stat, format }: Diff) -> Result<()> {
    let (who, client) = (who.query()?, super::client().await?);
    let (head, mut files, _) = client.changes(&who, span.options()).await?;
    let inner = |path: &PathBuf| {
        let path = path.strip_prefix(&head.folder).or_else(|_| path.strip_prefix(".")).unwrap_or(path);
        path.to_owned()
    };
    let wanted = Vec::from_iter(paths.iter().map(inner));
    let is_wanted = |path: &String| wanted.iter().any(|wanted| Path::new(path).starts_with(wanted));
    files.retain(|file| wanted.is_empty() || is_wanted(&file.path) || is_wanted(&file.old_path));
    if format.json {
        return json::print(
            &json!({ "files": json::list(&files), "folder": head.folder, "notes": head.notes }),
        );
    }
    head.notes.iter().for_each(|note| eprintln!("note: {}", printable(note)));
    if files.is_empty() {
        eprintln!("{}", emptiness(&span, !wanted.is_empty()));
        return Ok(());
    }
    if stat {
        return print_counts(&files);
    }
    let named = files.iter().flat_map(|file| [&file.path, &file.old_path]).filter(|path| !path.is_empty());
    let is_for_eyes = io::stdout().is_terminal();
    let options = Options::default()
        .with("from", head.from)
        .with("to", head.to)
        .with("binary", !is_for_eyes)
        .with_some("paths", (!wanted.is_empty()).then(|| Vec::from_iter(named.cloned())));
    let patch = client.patch(&who, options).await?;
    Ok(if is_for_eyes { print_painted(&patch) } else { io::stdout().write_all(&patch) }?)
}

fn emptiness(span: &Span, is_narrowed: bool) -> String {
    let there = if is_narrowed { " in a file or folder of that name" } else { "" };
    match (span.since.as_deref(), span.turn) {
        (_, Some(turn)) => format!("Nothing has changed{there} in turn {turn}."),
        (Some("turn"), _) => format!("Nothing has changed{there} in the last turn."),
        (Some("start"), _) => format!("Nothing has changed{there}."),
        _ => {
            format!("Nothing has changed{there} since your last review; --since start shows all of the work.")
        }
    }
}

fn print_counts(files: &[FileChange]) -> Result<()> {
    let rows = files.iter().map(|file| {
        let count =
            |sign: char, count: u32| if count == 0 { String::new() } else { format!("{sign}{count}") };
        let mut path = match file.status {
            FileStatus::Renamed => format!("{} → {}", file.old_path, file.path),
            _ => file.path.clone(),
        };
        if file.fold == Fold::Binary {
            path += " (binary)";
        }
        [
            file.status.to_string().into(),
            Cell(count('+', file.added), GREEN),
            Cell(count('−', file.removed), RED),
            path.into(),
        ]
    });
    table::print(&[Text("STATUS", 8), Number("ADDED"), Number("REMOVED"), Text("FILE", 400)], rows)?;
    let (count, added, removed) = sums(files);
    Ok(print(totals(count, added, removed))?)
}

/// A terminal would obey the control characters in an agent's files.
fn print_painted(patch: &[u8]) -> io::Result<()> {
    let (mut output, mut is_in_head) = (BufWriter::new(io::stdout()), true);
    for line in printable_lines(&String::from_utf8_lossy(patch)).lines() {
        is_in_head = line.starts_with("diff --git ") || is_in_head && !line.starts_with("@@");
        let style = match line.chars().next() {
            _ if is_in_head => BOLD,
            Some('+') => GREEN,
            Some('-') => RED,
            Some('@') => DIM,
            _ => PLAIN,
        };
        writeln!(output, "{}", paint(line, style))?;
    }
    output.flush()
}
