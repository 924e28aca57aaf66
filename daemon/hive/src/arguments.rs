//! A tool's arguments, as models write them: a number may be in quotes, and a list may have commas.
//! An argument that nobody takes is refused.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bullpen_core::{choices, one_line};
use bullpen_dbus::hive::tools;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub struct Arguments(pub Map<String, Value>);

impl Arguments {
    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key).filter(|value| !value.is_null())
    }

    pub fn parsed<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let parse = |value| {
            serde_json::from_value(value).map_err(|error| anyhow!("{key}: {}", one_line(&error.to_string())))
        };
        self.take(key).map(parse).transpose()
    }

    /// Anything else that stands for a text is taken as its JSON.
    pub fn optional_text(&mut self, key: &str) -> Option<String> {
        self.take(key).map(|value| if let Value::String(text) = value { text } else { value.to_string() })
    }

    pub fn text(&mut self, key: &str) -> Result<String> {
        self.optional_text(key).with_context(|| format!("the argument {key} is missing"))
    }

    pub fn number(&mut self, key: &str) -> Result<Option<u64>> {
        let parse =
            |text: String| text.trim().parse().map_err(|_| anyhow!("{key} has to be a whole number, from 0"));
        self.optional_text(key).map(parse).transpose()
    }

    pub fn count(&mut self, key: &str) -> Result<Option<usize>> {
        Ok(self.number(key)?.map(|number| number as usize))
    }

    pub fn limit(&mut self, default: usize) -> Result<usize> {
        const MOST: usize = 1000;
        let limit = self.count("limit")?.unwrap_or(default);
        ensure!((1..=MOST).contains(&limit), "the limit has to be from 1 to {MOST}");
        Ok(limit)
    }

    pub fn list(&mut self, key: &str) -> Result<Option<Vec<String>>> {
        let Some(Value::String(text)) = self.0.get(key).cloned() else {
            return self.parsed(key);
        };
        self.take(key);
        Ok(Some(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()))
    }

    /// `valid` is asked only for a refusal.
    pub fn finish(self, valid: impl FnOnce() -> Vec<String>) -> Result<()> {
        match self.0.iter().find(|(_, value)| !value.is_null()) {
            Some((key, _)) => {
                bail!("there is no argument \"{}\"; the arguments are: {}", one_line(key), choices(valid()))
            }
            None => Ok(()),
        }
    }
}

/// Each tool's name, with the names of its arguments.
pub fn documented() -> Vec<(String, Vec<String>)> {
    let tool = |tool: Value| {
        let arguments = tool["inputSchema"]["properties"].as_object()?.keys().cloned().collect();
        Some((tool["name"].as_str()?.to_owned(), arguments))
    };
    tools().into_iter().filter_map(tool).collect()
}
