//! The JSON in which other tools report on a project. A fault names a key or a line, and never a value.

use std::path::Path;

use bullpen_base::small_file::text_of;
use bullpen_base::watch::WatchedPaths;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::settings::whole_path;
use super::tracked::Reading;

/// A larger count from the epoch is of milliseconds, since as seconds it would be past the year 5000.
const MOST_SECONDS: i64 = 100_000_000_000;

pub struct Report(Map<String, Value>);

/// The `configured` file, or else the first of the usual ones that exists.
pub fn read<T>(
    (root, configured, usual): (&Path, Option<&str>, &[&str]),
    watched: &mut WatchedPaths,
    parse: fn(&Report) -> Result<T, String>,
) -> Reading<T> {
    let files = configured.as_ref().map_or(usual, std::slice::from_ref);
    let found =
        files.iter().map(|file| whole_path(root, file)).find_map(|path| Some((watched.read(&path)?, path)));
    let missing = Reading { path: configured.map(|file| whole_path(root, file)), ..Reading::MISSING };
    found.map_or(missing, |(bytes, path)| {
        Reading::of(path, bytes.and_then(|bytes| parse(&Report::parse(&bytes)?)))
    })
}

impl Report {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        match serde_json::from_str(text_of(bytes)?) {
            Ok(Value::Object(fields)) => Ok(Self(fields)),
            Ok(_) => Err("it is not a JSON object".to_owned()),
            Err(error) if error.is_eof() => Err("it ends before its JSON does".to_owned()),
            Err(error) => Err(format!("it is not JSON: {error}")),
        }
    }

    /// At the top, or else in `summary`, `checks` or `diagnostics`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let inner = ["summary", "checks", "diagnostics"]
            .map(|section| self.0.get(section).and_then(|section| section.get(key)));
        [self.0.get(key)].into_iter().chain(inner).flatten().find(|value| !value.is_null())
    }

    /// `shape` completes "… is not".
    pub fn read<T>(
        &self,
        key: &str,
        shape: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        self.get(key).map(|value| read(value).ok_or_else(|| format!("{key} is not {shape}"))).transpose()
    }

    pub fn count(&self, key: &str) -> Result<Option<u32>, String> {
        self.read(key, "a count or a list", |value| match value {
            Value::Array(items) => items.len().try_into().ok(),
            other => number(other)?.try_into().ok(),
        })
    }

    pub fn time(&self, key: &str) -> Result<Option<String>, String> {
        let time = |value: &Value| match number(value).and_then(|count| i64::try_from(count).ok()) {
            Some(seconds @ ..MOST_SECONDS) => Timestamp::from_second(seconds).ok(),
            Some(milliseconds) => Timestamp::from_millisecond(milliseconds).ok(),
            None => value.as_str()?.trim().parse().ok().or_else(|| local_time(value.as_str()?)),
        };
        self.read(key, "a time", |value| time(value).map(|time| time.to_string()))
    }
}

/// Scripts write numbers in quotes too.
pub fn number(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0 && number.is_finite()).then_some(number as u64)
}

pub fn meaning(text: &str, meanings: &[(&str, &[&str])]) -> Option<String> {
    let word = bullpen_dbus::folded(text);
    meanings.iter().find(|(_, words)| words.contains(&&*word)).map(|(meaning, _)| (*meaning).to_owned())
}

fn local_time(text: &str) -> Option<Timestamp> {
    Some(
        text.trim()
            .parse::<jiff::civil::DateTime>()
            .ok()?
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .ok()?
            .timestamp(),
    )
}
