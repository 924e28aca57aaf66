//! `bullpen statusline`: one line for Claude Code's footer.
//!
//! Claude Code runs it after every reply, so it starts no runtime and no daemon. What Claude Code itself tells
//! is shown whether or not a daemon answers.

use std::io::{self, IsTerminal};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::project::{CHANGE_HEADER, CHANGE_VARIABLE, STATUS_LINE_ROUTE, Tone, Widget};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::arguments::StatusLine;
use crate::http::{self, Response};
use crate::json;
use crate::output::{GREEN, RED, YELLOW, bounded, fit, print, printable, wants_colour};

/// The first to give way comes first.
pub const WIDGETS: [&str; 16] = [
    "orchestration",
    "cost",
    "seven_day",
    "model",
    "git",
    "pull_request",
    "change",
    "openspec",
    "five_hour",
    "context",
    "health",
    "work",
    "goal",
    "focus",
    "conflict",
    "waiting",
];
const SEPARATOR: &str = " · ";
/// Claude Code indents the line, and keeps as much free at its end.
const MARGINS: usize = 4;
/// Of a widget that holds somebody's words.
const NARROWEST: usize = 36;
const PATIENCE: Duration = Duration::from_millis(250);
const MOST_INPUT_BYTES: usize = 1 << 20;

pub fn print_line(StatusLine { hide, width, format, .. }: StatusLine) -> Result<()> {
    ensure!(
        !io::stdin().is_terminal(),
        "Claude Code runs this command; `bullpen statusline install` has it do so"
    );
    let input = bounded(io::stdin(), MOST_INPUT_BYTES)?;
    let told = serde_json::from_slice(&input).context("standard input is not Claude Code's JSON")?;
    let mut widgets = own_widgets(&told);
    widgets.extend(daemons_widgets(input));
    widgets.retain(|widget| !hide.contains(&widget.id));
    widgets.iter_mut().for_each(|widget| widget.text = printable(&widget.text));
    let footer =
        || std::env::var("COLUMNS").ok()?.parse().ok().map(|columns: usize| columns.saturating_sub(MARGINS));
    let widgets = within(widgets, width.or_else(footer).unwrap_or(usize::MAX));
    if format.json {
        return json::print(&json!(widgets));
    }
    // Its output is a pipe, which Claude Code shows with the colours.
    let painted = widgets.into_iter().map(|Widget { text, tone, .. }| match tone {
        Tone::Good | Tone::Warning | Tone::Bad if wants_colour() => {
            format!("\x1b[{}m{text}\x1b[0m", [GREEN, YELLOW, RED][tone as usize])
        }
        _ => text,
    });
    Ok(print(Vec::from_iter(painted).join(SEPARATOR))?)
}

fn own_widgets(told: &Value) -> Vec<Widget> {
    let used = told["context_window"]["used_percentage"].as_f64();
    let fullness = match used {
        Some(90.0..) => Tone::Bad,
        Some(75.0..) => Tone::Warning,
        _ => Tone::Plain,
    };
    let all = [
        ("model", told["model"]["display_name"].as_str().map(str::to_owned), Tone::Plain),
        ("context", used.map(|used| format!("{used:.0}% context")), fullness),
        ("cost", told["cost"]["total_cost_usd"].as_f64().map(|usd| format!("${usd:.2}")), Tone::Plain),
    ];
    all.into_iter()
        .filter_map(|(id, text, tone)| Some(Widget { id: id.to_owned(), text: text?, tone }))
        .collect()
}

fn daemons_widgets(input: Vec<u8>) -> Vec<Widget> {
    let (reply, replied) = mpsc::channel();
    let exchange = move || {
        let daemon = http::connect().ok()?;
        let change = std::env::var(CHANGE_VARIABLE).map(|change| (CHANGE_HEADER, printable(&change)));
        http::post(&daemon, STATUS_LINE_ROUTE, change.ok().as_slice(), &input[..]).ok()?;
        serde_json::from_reader(Response::read(daemon).ok()?.body).ok()
    };
    let _ = std::thread::Builder::new().spawn(move || reply.send(exchange()));
    replied.recv_timeout(PATIENCE).ok().flatten().unwrap_or_default()
}

/// Long texts are shortened before any widget goes, and then take back the room that is left.
fn within(mut widgets: Vec<Widget>, columns: usize) -> Vec<Widget> {
    let width = |widgets: &[Widget], widest: usize| {
        let texts: usize = widgets.iter().map(|widget| widget.text.width().min(widest)).sum();
        texts + SEPARATOR.width() * widgets.len().saturating_sub(1)
    };
    let rank = |widget: &Widget| WIDGETS.iter().position(|id| *id == widget.id);
    while widgets.len() > 1 && width(&widgets, NARROWEST) > columns {
        (0..widgets.len()).min_by_key(|place| rank(&widgets[*place])).map(|place| widgets.remove(place));
    }
    let longest = widgets.iter().map(|widget| widget.text.width()).max().unwrap_or(0);
    let Some(widest) = (1..=longest).rev().find(|widest| width(&widgets, *widest) <= columns) else {
        return Vec::new();
    };
    for widget in widgets.iter_mut().filter(|widget| widget.text.width() > widest) {
        widget.text = fit(&widget.text, widest).trim_end().to_owned();
    }
    widgets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_every_width_it_fits_and_what_is_left_matters_most() {
        let texts = [
            ("model", "Opus"),
            ("focus", &"春".repeat(40)),
            ("later", "new"),
            ("health", "2 errors"),
            ("waiting", "1 waiting"),
        ];
        let all = texts.map(|(id, text)| Widget { id: id.into(), text: text.into(), tone: Tone::Plain });
        let by_worth = ["waiting", "focus", "health", "model", "later"];
        for columns in 0..130 {
            let left = within(all.to_vec(), columns);
            assert!(Vec::from_iter(left.iter().map(|one| &*one.text)).join(SEPARATOR).width() <= columns);
            assert!(left.iter().all(|one| by_worth[..left.len()].contains(&&*one.id)), "{columns}: {left:?}");
            assert_eq!(left == all, columns >= 116, "{columns}");
        }
    }
}
