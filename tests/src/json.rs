//! Looking at what `--json` prints.

use serde_json::Value;

/// Whether `found` has each key of `wanted` with that value. Lists are compared item by item.
pub fn fits(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(found), Value::Object(wanted)) => {
            wanted.iter().all(|(key, value)| found.get(key).is_some_and(|found| fits(found, value)))
        }
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(found, wanted)| fits(found, wanted))
        }
        (Value::Number(found), Value::Number(wanted)) => found.as_f64() == wanted.as_f64(),
        _ => found == wanted,
    }
}

#[track_caller]
pub fn assert_fits(found: &Value, wanted: Value) {
    assert!(fits(found, &wanted), "wanted {wanted}, and found {found:#}");
}

/// The text under `key` in each item of a list, with null as empty.
#[track_caller]
pub fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap_or_default()).collect()
}

#[track_caller]
pub fn id_of(record: &Value) -> &str {
    record["id"].as_str().unwrap()
}
