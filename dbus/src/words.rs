//! Counts, times and words, written alike by every program.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `1 edit`, `2 edits`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// In its largest unit: `40s`, `3m`, `2h`, `5d`.
pub fn time_since(time_usec: u64) -> String {
    let since = UNIX_EPOCH + Duration::from_micros(time_usec);
    match since.elapsed().map_or(0, |elapsed| elapsed.as_secs()) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// Rounded up: `40m`, `1h 6m`, `4d 3h`.
pub fn time_until(time_usec: u64) -> String {
    let left = (UNIX_EPOCH + Duration::from_micros(time_usec)).duration_since(SystemTime::now());
    match left.unwrap_or_default().as_secs().div_ceil(60) {
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..1440 => format!("{}h {}m", minutes / 60, minutes % 60),
        minutes => format!("{}d {}h", minutes / 1440, minutes % 1440 / 60),
    }
}

/// `950`, `12.3k`, `4.5M`.
pub fn short_count(count: u64) -> String {
    match count as f64 {
        ..1e3 => count.to_string(),
        count @ ..999_950.0 => format!("{:.1}k", count / 1e3),
        count @ ..999_950_000.0 => format!("{:.1}M", count / 1e6),
        count => format!("{:.1}B", count / 1e9),
    }
}

/// `40ms`, `2.5s`, `3m 20s`, `2h 5m`.
pub fn short_duration(millis: u64) -> String {
    match millis / 1000 {
        0 => format!("{millis}ms"),
        1..60 => format!("{}.{}s", millis / 1000, millis % 1000 / 100),
        seconds @ 60..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// For comparing what people type: case, spaces and dashes do not count, so `In Progress` is `inprogress`.
pub fn folded(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// As the text of an element, in XML or in Pango's markup.
pub fn xml_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// A control character, or a bidirectional override, which can make a command read as another one.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
