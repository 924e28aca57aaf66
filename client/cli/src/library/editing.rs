//! `bullpen library edit` and `set`.

use std::io::{self, IsTerminal, Write};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use bullpen_dbus::library::Document;
use bullpen_dbus::{EDITOR, Options};
use serde_json::{Value, json};

use super::LibraryView;
use crate::arguments::Which;
use crate::host;
use crate::output::{describe, print, printable, short_path};

pub async fn set(
    library: &LibraryView,
    which: &Which,
    key: String,
    value: Option<String>,
    adds: bool,
) -> Result<()> {
    let old = library.document(which).await?;
    let typed = |text: String| match serde_json::from_str(&text) {
        _ if !old.path.ends_with(".json") || key.starts_with("env.") || key == "name" => {
            Ok(Value::from(text))
        }
        Err(error) if text.starts_with(['[', '{']) => Err(error).context("the value is not JSON"),
        parsed => Ok(parsed.unwrap_or(text.into())),
    };
    let mut value = value.map(typed).transpose()?;
    if adds {
        ensure!(old.path.ends_with(".json"), "--add is for the lists in settings");
        value = Some(with_more(&key, field(&old, &key), value.unwrap_or_default())?);
    }
    let changes = json!({&key: value}).to_string();
    let new = library.client.compose(&old.path, &old.text, &changes, Options::default()).await?;
    library.client.save_document(&old.path, &old.version, &new.text).await?;
    report(library, which, &old.path).await?;
    let mut removed = Vec::new();
    list_removed(&key, &field(&old, &key), &field(&new, &key), &mut removed);
    for line in &removed {
        print(printable(&format!("Removed from {line}")))?;
    }
    if !removed.is_empty() {
        print(format_args!("`{} library restore` undoes this.", host::program()))?;
    }
    Ok(())
}

/// Null if the document has no such field.
fn field(document: &Document, key: &str) -> Value {
    let fields: Value = serde_json::from_str(&document.fields).unwrap_or_default();
    key.split('.').fold(&fields, |within, part| &within[part]).clone()
}

/// `more` is one item, or a list of them. An item that the list has already is not added again.
fn with_more(key: &str, list: Value, more: Value) -> Result<Value> {
    let mut items = match list {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        _ => bail!("{key} is not a list, so nothing can be added to it"),
    };
    for item in if let Value::Array(several) = more { several } else { vec![more] } {
        if !items.contains(&item) {
            items.push(item);
        }
    }
    Ok(items.into())
}

/// Adds a `key: value` for each value that `old` has and `new` lacks.
fn list_removed(key: &str, old: &Value, new: &Value, removed: &mut Vec<String>) {
    let line =
        |value: &Value| format!("{key}: {}", value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    match old {
        Value::Array(items) => {
            let is_kept = |item: &&Value| new.as_array().is_some_and(|kept| kept.contains(item));
            removed.extend(items.iter().filter(|item| !is_kept(item)).map(line));
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                list_removed(&format!("{key}.{name}"), value, &new[name], removed);
            }
        }
        // A variable may be a secret, so only its name is printed.
        _ if !old.is_null() && old != new && key.starts_with("env.") => {
            removed.push(format!("{key}: its value"))
        }
        _ if !old.is_null() && old != new => removed.push(line(old)),
        _ => {}
    }
}

/// Through a copy here, since the file may be on another machine.
pub async fn edit(library: &LibraryView, which: &Which) -> Result<()> {
    let old = library.document(which).await?;
    ensure!(old.read_only.is_empty(), "it is read-only, since {}", old.read_only);
    if !io::stdin().is_terminal() {
        let text = io::read_to_string(io::stdin())?;
        ensure!(!text.is_empty(), "there is no terminal for an editor, and no text was piped in");
        library.client.save_document(&old.path, &old.version, &text).await?;
        return report(library, which, &old.path).await;
    }
    let mut copy = tempfile::Builder::new()
        .suffix(&format!("-{}", old.path.rsplit('/').next().unwrap_or_default()))
        .tempfile()?;
    copy.write_all(old.text.as_bytes())?;
    let editor =
        Command::new("sh").args(["-c", &format!(r#"exec {EDITOR} "$0""#)]).arg(copy.path()).status()?;
    ensure!(editor.success(), "the editor failed, and nothing was saved");
    let saving = async {
        anyhow::Ok(
            library
                .client
                .save_document(&old.path, &old.version, &std::fs::read_to_string(copy.path())?)
                .await?,
        )
    };
    if let Err(error) = saving.await {
        bail!("{} (your text is kept in {})", describe(&error), copy.keep()?.1.display());
    }
    report(library, which, &old.path).await
}

async fn report(library: &LibraryView, which: &Which, path: &str) -> Result<()> {
    print(printable(&format!("Saved {}.", short_path(path))))?;
    if let Ok(saved) = library.find(&Which { kind: which.kind.clone(), name: path.to_owned() }, false).await {
        for (place, warning) in saved.warnings.iter().enumerate() {
            eprintln!(
                "warning: {}{}",
                if place == 0 && !saved.loads { "it does not load: " } else { "" },
                printable(warning)
            );
        }
    }
    Ok(())
}
