//! Times, paths and counts, as the clients write them.

use std::path::{Path, PathBuf};

pub use bullpen_dbus::{capitalised, counted};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

fn local(time_usec: u64) -> ZonedDateTime {
    Timestamp::from_microsecond(time_usec as i64).unwrap_or_default().to_zoned_datetime(TimeZone::system())
}

/// `14:05` today, `3 Sep` this year, and `3 Sep 2025` before that.
pub fn when(time_usec: u64) -> String {
    let (then, now) = (local(time_usec), ZonedDateTime::now());
    let format = match () {
        () if time_usec == 0 => "",
        () if then.date() == now.date() => "%H:%M",
        () if then.year() == now.year() => "%-d %b",
        () => "%-d %b %Y",
    };
    then.strftime(format).to_string()
}

/// `at 14:05` today, and `on 3 Sep at 14:05` on any other day.
pub fn at(time_usec: u64) -> String {
    let then = local(time_usec);
    then.strftime(if then.date() == ZonedDateTime::now().date() { "at %H:%M" } else { "on %-d %b at %H:%M" })
        .to_string()
}

/// `now`, `3m` or `2h`, or nothing if the time is not known. Seconds would keep a client awake.
pub fn calm_age(time_usec: u64) -> String {
    match bullpen_dbus::time_since(time_usec) {
        _ if time_usec == 0 => String::new(),
        age if age.ends_with('s') => "now".to_owned(),
        age => age,
    }
}

pub fn date_and_time(time_usec: u64) -> String {
    if time_usec == 0 { String::new() } else { local(time_usec).strftime("%-d %b %Y, %H:%M").to_string() }
}

/// A host's home folder. It is empty while that is not known.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Home(pub PathBuf);

impl Home {
    /// With `~` for this folder.
    pub fn shorten(&self, path: &str) -> String {
        match Path::new(path).strip_prefix(&self.0).ok().filter(|_| self.0.parent().is_some()) {
            Some(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
            Some(rest) => format!("~/{}", rest.display()),
            None => path.to_owned(),
        }
    }
}

/// A window has no working folder, so a relative one starts at home.
pub fn typed_folder(text: &str) -> String {
    let text = text.trim();
    let whole = Path::new(if text.starts_with('~') { "" } else { "~" }).join(text);
    whole.components().collect::<PathBuf>().display().to_string()
}

pub fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
}

/// As a sentence, without the name that an error has on the bus.
pub fn error(error: &anyhow::Error) -> String {
    capitalised(&error.downcast_ref().map_or_else(|| format!("{error:#}"), bullpen_dbus::Error::message))
}

/// `dev-floor` as `Dev Floor`.
pub fn title_case(name: &str) -> String {
    match name {
        "qa" => "QA".to_owned(),
        "devops" => "DevOps".to_owned(),
        _ => name.split('-').map(capitalised).collect::<Vec<_>>().join(" "),
    }
}

/// The parts that are not empty, with a dot between them.
pub fn joined<const COUNT: usize>(parts: [&str; COUNT]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

/// `main ↑1 +12 −3` as `main ↑1`. The window counts lines only as the Changes pane does.
pub fn without_line_counts(git: &str) -> String {
    let kept =
        git.split(' ').enumerate().filter(|(place, word)| *place == 0 || !word.starts_with(['+', '−']));
    Vec::from_iter(kept.map(|(_, word)| word)).join(" ")
}

/// `Pull request #12 open, checks failed`, or nothing.
pub fn pull_request(review: &bullpen_dbus::Review) -> String {
    let line = review.pull_request_line();
    if line.is_empty() { line } else { format!("Pull request {line}") }
}

/// How a terminal's program ended.
pub fn ending(terminal: &bullpen_dbus::Terminal) -> String {
    match terminal.exit_code {
        0 => "Finished".to_owned(),
        -1 => "Lost".to_owned(),
        // A hang-up, which is how a terminal is closed.
        129 => "Closed".to_owned(),
        code => format!("Exited with code {code}"),
    }
}

/// `Ada on vm`, or on this machine just `Ada`.
pub fn on_host(name: &str, host: &str) -> String {
    if host.is_empty() { name.to_owned() } else { format!("{name} on {host}") }
}

pub fn or<'a>(text: &'a str, otherwise: &'a str) -> &'a str {
    if text.is_empty() { otherwise } else { text }
}
