//! Text for people. Nothing from a session reaches a terminal unfiltered.

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use bullpen_dbus::{CallStatus, Need, State, is_unprintable};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::host;

pub fn print(text: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

/// Without the name that an error has on the bus.
pub fn describe(error: &anyhow::Error) -> String {
    error
        .downcast_ref::<bullpen_dbus::Error>()
        .map_or_else(|| format!("{error:#}"), bullpen_dbus::Error::message)
}

pub fn bounded(source: impl Read, most_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(most_bytes as u64).read_to_end(&mut bytes).map(|_| bytes)
}

pub fn timestamp(usec: u64) -> Timestamp {
    usec.try_into().ok().and_then(|usec| Timestamp::from_microsecond(usec).ok()).unwrap_or_default()
}

pub fn local_time(usec: u64, format: &str) -> String {
    timestamp(usec).to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

pub fn day_and_time(usec: u64) -> String {
    if usec == 0 { String::new() } else { local_time(usec, "%F %R") }
}

/// `14:05` today, and `Mon 3 Sep 14:05` on any other day.
pub fn clock_time(usec: u64) -> String {
    let is_today =
        timestamp(usec).to_zoned_datetime(TimeZone::system()).date() == jiff::ZonedDateTime::now().date();
    local_time(usec, if is_today { "%R" } else { "%a %-d %b %R" })
}

/// The daemon has a working folder of its own, and Claude Code records folders with links resolved.
/// On another machine a path starts at the home folder, as with scp.
pub fn absolute(folder: &Path) -> Result<String> {
    let whole = match folder.starts_with("~") {
        true => folder.to_owned(),
        false if host::remote().is_some() => Path::new("~").join(folder).components().collect(),
        false => folder.canonicalize().or_else(|_| std::path::absolute(folder))?,
    };
    whole.into_os_string().into_string().ok().with_context(|| format!("{} is not UTF-8", folder.display()))
}

/// With `~` for the home folder.
pub fn short_path(path: &str) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some() && host::remote().is_none());
    match home.and_then(|home| Path::new(path).strip_prefix(home).ok()) {
        Some(rest) => Path::new("~").join(rest).components().as_path().display().to_string(),
        None => path.to_owned(),
    }
}

pub fn printable(text: &str) -> String {
    text.replace(is_unprintable, " ")
}

pub fn printable_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| is_unprintable(c) && !matches!(c, '\n' | '\t'), " ")
}

/// Text cut or padded to exactly `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    let mut text = printable(text);
    if text.width() > width {
        let mut used = 1;
        text.retain(|c| {
            used += c.width().unwrap_or(0);
            used <= width
        });
        text.push('…');
    }
    let padding = width.saturating_sub(text.width());
    text + &" ".repeat(padding)
}

/// The parameters of a terminal's escape sequence for a colour or a weight.
pub type Style = &'static str;
pub const PLAIN: Style = "";
pub const BOLD: Style = "1";
pub const DIM: Style = "2";
pub const RED: Style = "31";
pub const GREEN: Style = "32";
pub const YELLOW: Style = "33";

pub fn wants_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Only a terminal gets the style.
pub fn paint(text: &str, style: Style) -> String {
    if style != PLAIN && io::stdout().is_terminal() && wants_colour() {
        format!("\x1b[{style}m{text}\x1b[0m")
    } else {
        text.to_owned()
    }
}

pub fn state_style(state: State) -> Style {
    match state {
        State::Waiting => "1;33",
        State::Error => RED,
        State::Working => GREEN,
        State::Thinking => "34",
        State::Idle | State::Ended | State::Unknown => DIM,
    }
}

pub fn need_style(need: Need) -> Style {
    match need {
        Need::Request => state_style(State::Waiting),
        Need::Error => RED,
        Need::Interrupted => "35",
        Need::Done => "1;34",
        Need::Unknown => DIM,
    }
}

pub fn status_style(status: CallStatus) -> Style {
    match status {
        CallStatus::Running => GREEN,
        CallStatus::Waiting => state_style(State::Waiting),
        CallStatus::Ok => DIM,
        _ => RED,
    }
}

/// A UUID of version 7 begins with the time, so only its end tells it from others.
pub fn short_id(id: &str) -> String {
    let end = id.get(28..).filter(|end| end.len() == 8 && id.get(13..15) == Some("-7"));
    format!("{:8.8}", end.unwrap_or(id))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_measured_in_columns_and_lose_their_control_characters() {
        assert_eq!(fit("春夏", 5), "春夏 ");
        assert_eq!(fit("春夏秋", 4), "春… ");
        assert_eq!(fit("a\x1b[2J\u{9b}", 6), "a [2J ");
    }
}
