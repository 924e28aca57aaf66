//! Records as JSON. A key is a field's name, so a field that the bus gains appears here too.

use anyhow::Result;
use bullpen_dbus::{Cost, is_unprintable};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::output::{self, timestamp};

/// The numbers for which zero means "none".
const OPTIONAL_NUMBERS: [&str; 3] = ["pid", "line", "context_size"];

pub fn print(value: &Value) -> Result<()> {
    Ok(output::print(escaped(serde_json::to_string_pretty(value)?))?)
}

/// JSON itself escapes only the first 32 control characters, and a terminal obeys more.
fn escaped(json: String) -> String {
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let mut text = String::with_capacity(json.len());
    for character in json.chars() {
        match character >= '\x7f' && is_unprintable(character) {
            true => text += &format!("\\u{:04x}", u32::from(character)),
            false => text.push(character),
        }
    }
    text
}

/// On the bus an absent value is empty or zero, and in JSON it is null.
pub fn or_null<T: Default + PartialEq + Into<Value>>(value: T) -> Value {
    if value == T::default() { Value::Null } else { value.into() }
}

/// A time loses the `_usec` of its key, and is written as in RFC 3339.
pub fn record(record: &impl Serialize) -> Value {
    let Ok(Value::Object(fields)) = serde_json::to_value(record) else { return Value::Null };
    let fields = fields.into_iter().map(|(key, value)| match (key.strip_suffix("_usec"), value.as_u64()) {
        (Some(time), Some(0)) => (time.to_owned(), Value::Null),
        (Some(time), Some(usec)) => (time.to_owned(), timestamp(usec).to_string().into()),
        _ if value == "" || (value == 0 && OPTIONAL_NUMBERS.contains(&key.as_str())) => (key, Value::Null),
        _ => (key, value),
    });
    Map::from_iter(fields).into()
}

pub fn list(records: &[impl Serialize]) -> Value {
    records.iter().map(record).collect()
}

/// `cost_usd` is null when none of the tokens has a price.
pub fn priced(fields: &impl Serialize, cost: Cost) -> Value {
    let mut fields = record(fields);
    // Sums of floats end in noise, and no price has a tenth decimal.
    fields["cost_usd"] = cost.known_usd().map(|usd| (usd * 1e9).round() / 1e9).into();
    fields
}

/// Adds the keys of `more` to the object `fields`.
pub fn joined(mut fields: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut fields, more) {
        fields.extend(more);
    }
    fields
}

pub fn without_nulls(mut fields: Value, kept: &str) -> Value {
    if let Value::Object(fields) = &mut fields {
        fields.retain(|key, value| !value.is_null() || key == kept);
    }
    fields
}
