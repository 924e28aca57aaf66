//! `notify_command` and the keys that go with it.

use std::fmt;
use std::time::Duration;

use bullpen_base::yaml::Mistake;
use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserializer, SeqAccess, Visitor};

use super::ConfigFile;

const DELAY_SECONDS: f64 = 20.0;
const TIMEOUT_SECONDS: f64 = 10.0;
const MAX_SECONDS: f64 = 86_400.0;

#[derive(Clone)]
pub struct NotifyCommand {
    pub program: String,
    pub arguments: Vec<String>,
    /// How long somebody has to have needed the user.
    pub delay: Duration,
    pub timeout: Duration,
    /// It runs even while the user is at a client.
    pub is_always: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum When {
    Away,
    Always,
}

/// A list, with an error that says how to write one.
pub(super) struct Words(pub Vec<String>);

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Words(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Words {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of a program and its arguments, such as [sh, -c, \"a command line\"]")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(words)).map(Self)
    }
}

impl NotifyCommand {
    pub(super) fn of(file: &ConfigFile, text: &str) -> Result<Option<Self>, Mistake> {
        let seconds = |key: &str, seconds: f64, least: f64| match (least..=MAX_SECONDS).contains(&seconds) {
            true => Ok(Duration::from_secs_f64(seconds)),
            false => Err(Mistake::at(text, &[key], format!("{key} must be from {least} to {MAX_SECONDS}"))),
        };
        let delay = seconds("notify_after_seconds", file.notify_after_seconds.unwrap_or(DELAY_SECONDS), 0.0)?;
        let timeout =
            seconds("notify_timeout_seconds", file.notify_timeout_seconds.unwrap_or(TIMEOUT_SECONDS), 0.1)?;
        let words = file.notify_command.as_ref().and_then(|Words(words)| words.split_first());
        Ok(words.map(|(program, arguments)| Self {
            program: program.clone(),
            arguments: arguments.to_vec(),
            delay,
            timeout,
            is_always: file.notify_when == Some(When::Always),
        }))
    }
}
