//! Claude Code's settings files, and changing one value in a JSON file and no other byte.

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Map, Value};

use crate::ConfigDir;

pub const FILES: [&str; 2] = ["settings.json", "settings.local.json"];

pub fn path(claude: &ConfigDir, scope: &str, project: Option<&Path>) -> Result<PathBuf, String> {
    match (scope, project) {
        ("user", _) => Ok(claude.settings()),
        ("project" | "local", Some(project)) => {
            Ok(project.join(".claude").join(FILES[usize::from(scope == "local")]))
        }
        ("project" | "local", None) => Err(format!("the scope {scope} needs a project's folder")),
        _ => Err(format!("{scope:?} is not a scope: write user, project or local")),
    }
}

/// An empty file has no settings.
pub fn parse(text: &str) -> Result<Map<String, Value>, String> {
    match text.trim_start_matches('\u{feff}') {
        blank if blank.trim().is_empty() => Ok(Map::new()),
        text => serde_json::from_str(text).map_err(|error| format!("it is not a JSON object ({error})")),
    }
}

/// Claude Code ignores the whole file, in silence, if one value has another shape than it expects.
pub fn check(text: &str) -> Result<(), String> {
    type Shape = (&'static str, fn(&Value) -> bool);
    const TEXT: Shape = ("a text", Value::is_string);
    const OBJECT: Shape = ("an object", Value::is_object);
    const TEXTS: Shape = (r#"a list such as ["a", "b"]"#, |list| {
        list.as_array().is_some_and(|all| all.iter().all(Value::is_string))
    });
    const SHAPES: [(&str, Shape); 12] = [
        ("model", TEXT),
        ("env", OBJECT),
        ("hooks", OBJECT),
        ("enabledPlugins", OBJECT),
        ("statusLine", OBJECT),
        ("statusLine.command", TEXT),
        ("permissions", OBJECT),
        ("permissions.defaultMode", TEXT),
        ("permissions.allow", TEXTS),
        ("permissions.ask", TEXTS),
        ("permissions.deny", TEXTS),
        ("permissions.additionalDirectories", TEXTS),
    ];
    let all = Value::Object(parse(text)?);
    SHAPES.into_iter().try_for_each(|(key, (shape, fits))| {
        match key.split('.').try_fold(&all, |value, key| value.get(key)) {
            Some(value) if !fits(value) => Err(format!("{key} has to be {shape}")),
            _ => Ok(()),
        }
    })
}

/// `keys` lead through objects, which are made as needed. `None` removes the value.
pub fn set(text: &str, keys: &[&str], value: Option<Value>) -> Result<String, String> {
    let (old, (last, above)) = (Value::Object(parse(text)?), keys.split_last().ok_or("name a key")?);
    let present = keys.iter().try_fold(&old, |value, key| value.get(key));
    if present == value.as_ref() {
        return Ok(text.to_owned());
    }
    let json = text.trim_start_matches('\u{feff}');
    let root = CstRootNode::parse(json, &ParseOptions::default()).map_err(|error| error.to_string())?;
    let mut object = root.object_value_or_set();
    for key in above {
        object = object.object_value_or_create(key).ok_or(format!("{key} is not an object"))?;
    }
    match (object.get(last), present.and_then(Value::as_array), value.clone()) {
        // The items that stay keep their lines.
        (Some(property), Some(old), Some(Value::Array(new))) => {
            let list = property.array_value().ok_or("the key is there twice")?;
            let same_start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
            let same_end = old[same_start..]
                .iter()
                .rev()
                .zip(new[same_start..].iter().rev())
                .take_while(|(old, new)| old == new)
                .count();
            list.elements()
                .into_iter()
                .take(old.len() - same_end)
                .skip(same_start)
                .for_each(|item| item.remove());
            (same_start..new.len() - same_end)
                .for_each(|place| drop(list.insert(place, input(new[place].clone()))));
        }
        (Some(property), _, Some(value)) => property.set_value(input(value)),
        (None, _, Some(value)) => drop(object.append(last, input(value))),
        (property, _, None) => property.into_iter().for_each(|property| property.remove()),
    }
    let edited = format!("{}{root}", &text[..text.len() - json.len()]);
    match keys.iter().try_fold(&Value::Object(parse(&edited)?), |value, key| value.get(key)) == value.as_ref()
    {
        true => Ok(edited),
        false => Err(format!("{} is there twice; edit the whole text", keys.join("."))),
    }
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(key, value)| (key, input(value))).collect())
        }
    }
}
