//! `bullpen status --waybar` and `--tmux`. Both bars show the last line of a program that keeps running.

use anyhow::Result;
use bullpen_dbus::{Need, Snapshot, Start, State, xml_text};
use bullpen_model::link::{Link, Status};
use bullpen_model::words;
use serde_json::json;

use crate::host;
use crate::output::{print, printable};

const MOST_TOOLTIP_LINES: usize = 12;

/// A bar must not undo `bullpen stop`, and it outlasts any absence of the daemon.
pub async fn follow(is_for_waybar: bool) -> Result<()> {
    let (link, _) = Link::first(host::host()?, Start::UnlessStopped);
    let (mut status, mut printed) = (link.status.clone(), None);
    loop {
        status.changed().await?;
        let line = match &*status.borrow_and_update() {
            Status::Up(_, live) if is_for_waybar => for_waybar(live),
            Status::Up(_, live) => for_tmux(live),
            away if is_for_waybar => {
                let tooltip = markup(&away.trouble(link.host()).unwrap_or_default());
                json!({"text": "offline", "alt": "offline", "class": "offline", "tooltip": tooltip})
                    .to_string()
            }
            _ => "offline".to_owned(),
        };
        if printed.as_ref() != Some(&line) {
            print(&line)?;
            printed = Some(line);
        }
    }
}

/// The most urgent first. Those at work come last, and have no need.
fn counts(live: &Snapshot) -> Vec<(Need, String)> {
    let mut counts = Need::counts(&Vec::from_iter(live.queue().iter().map(|one| one.kind)));
    let working =
        live.sessions.iter().filter(|one| matches!(one.state, State::Working | State::Thinking)).count();
    counts.extend((working > 0).then(|| (Need::Unknown, format!("{working} working"))));
    counts
}

fn for_tmux(live: &Snapshot) -> String {
    let styled = |(need, count): (Need, String)| match need {
        Need::Request => format!("#[fg=black,bg=yellow]{count}#[default]"),
        Need::Error | Need::Interrupted => format!("#[fg=white,bg=red]{count}#[default]"),
        Need::Done | Need::Unknown => count,
    };
    Vec::from_iter(counts(live).into_iter().map(styled)).join(", ")
}

/// Waybar reads a tooltip as Pango's markup.
fn markup(text: &str) -> String {
    xml_text(&printable(text))
}

fn for_waybar(live: &Snapshot) -> String {
    let (counts, queue) = (counts(live), live.queue());
    let class = match counts.first() {
        None => "idle",
        Some((Need::Unknown, _)) => "working",
        Some((need, _)) => need.as_str(),
    };
    let lines = queue.iter().take(MOST_TOOLTIP_LINES).map(|one| {
        let summary = if live.is_private { String::new() } else { format!("{:.80}", one.summary) };
        markup(&words::joined([&one.name, one.kind.word(), &summary]))
    });
    let tooltip = Vec::from_iter(lines).join("\n");
    let text = Vec::from_iter(counts.into_iter().map(|(_, count)| count)).join(", ");
    json!({"text": text, "alt": class, "class": class, "tooltip": words::or(&tooltip, "Nobody needs you")})
        .to_string()
}
