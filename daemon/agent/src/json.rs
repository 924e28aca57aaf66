//! A JSON object whose values are parsed only when asked for.
//!
//! One odd value must not cost the record: a field may change type between versions, and a cut
//! string may end in half a surrogate pair, which a strict parser refuses.

use std::borrow::Cow;
use std::fmt;

use bstr::ByteSlice;
use bullpen_core::Time;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};

#[derive(Debug, Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    /// Reads the first object, and ignores whatever follows it.
    pub fn parse_start(json: &'a str) -> Option<Self> {
        serde_json::Deserializer::from_str(json).into_iter().next()?.ok()
    }

    /// `None` for a value that is missing, or is not a `T`.
    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        let (_, value) = self.0.iter().rfind(|(name, _)| name == key)?;
        serde_json::from_str(value.get()).ok()
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key).map(|Text(text)| text)
    }

    /// Empty for a value that is missing, or is not text.
    pub fn string(&self, key: &str) -> String {
        self.text(key).unwrap_or_default().into_owned()
    }

    /// A list of texts.
    pub fn strings(&self, key: &str) -> Vec<String> {
        self.get::<Vec<Text<'_>>>(key).into_iter().flatten().map(|Text(text)| text.into_owned()).collect()
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys().any(|name| name == key)
    }

    pub fn to_json(&self) -> String {
        let entries: Vec<String> =
            self.0.iter().map(|(key, value)| format!("{}:{value}", Value::from(key.as_ref()))).collect();
        format!("{{{}}}", entries.join(","))
    }

    pub fn is(&self, key: &str, expected: &str) -> bool {
        self.text(key).is_some_and(|text| text == expected)
    }

    pub fn number(&self, key: &str) -> u64 {
        self.get(key).unwrap_or(0)
    }

    pub fn time(&self, key: &str) -> Option<Time> {
        parse_time(&self.text(key)?)
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key).unwrap_or(false)
    }

    pub fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    /// The objects in a list.
    pub fn objects(&self, key: &str) -> Vec<Self> {
        // Nearly every list holds nothing else, and is then scanned only once.
        self.get(key).unwrap_or_else(|| {
            let items: Vec<&RawValue> = self.get(key).unwrap_or_default();
            items.into_iter().filter_map(|item| Self::parse(item.get())).collect()
        })
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_ref())
    }
}

pub fn parse_time(text: &str) -> Option<Time> {
    text.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok().map(Time)
}

/// A provider's error often comes as its JSON, perhaps after some words. This puts its message in the JSON's place.
pub fn readable_error(error: &str) -> String {
    let (words, json) = error.split_at(error.find('{').unwrap_or(error.len()));
    let fields = Object::parse(json).unwrap_or_default();
    match fields.object("error").text("message").or(fields.text("message")) {
        Some(message) => format!("{words}{message}"),
        None => error.to_owned(),
    }
}

/// The line with which JSON-RPC refuses a request of an unknown kind.
pub fn method_not_found(id: &Value, method: &str) -> Vec<u8> {
    let error = json!({"code": -32601, "message": format!("Bullpen does not support the request {method}")});
    line(&json!({"jsonrpc": "2.0", "id": id, "error": error}))
}

/// One line of a protocol or a transcript.
pub fn line(value: &Value) -> Vec<u8> {
    format!("{value}\n").into_bytes()
}

/// The first `T` that begins a line of what a program has printed. That program may be a wrapper,
/// which prints lines of its own.
pub fn printed<'a, T: Deserialize<'a>>(output: &'a str) -> Option<T> {
    let starts = [0].into_iter().chain(output.match_indices('\n').map(|(end, _)| end + 1));
    let mut rests = starts.map(|start| &output[start..]).filter(|rest| rest.starts_with(['{', '[']));
    rests.find_map(|rest| serde_json::Deserializer::from_str(rest).into_iter().next()?.ok())
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Object<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Vec::new();
                while let Some((Text(key), value)) = map.next_entry()? {
                    entries.push((key, value));
                }
                Ok(Object(entries))
            }
        }
        deserializer.deserialize_map(Entries)
    }
}

/// A string read as bytes, which is how `serde_json` lets a lone surrogate through.
struct Text<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Text<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl<'de> Visitor<'de> for Bytes {
            type Value = Text<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Text(bytes.to_str_lossy()))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Text(bytes.to_str_lossy().into_owned().into()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}
