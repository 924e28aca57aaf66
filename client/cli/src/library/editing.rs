//! `bullpen library edit` and `set`.

use std::io::{self, IsTerminal, Write};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::{EDITOR, Options};
use serde_json::{Value, json};

use super::Shelf;
use crate::arguments::Which;
use crate::output::{describe, print, printable, short_path};

pub async fn set(shelf: &Shelf, which: &Which, key: String, value: Option<String>) -> Result<()> {
    let old = shelf.document(which).await?;
    let typed = |text: String| match serde_json::from_str(&text) {
        _ if !old.path.ends_with(".json") || key.starts_with("env.") || key == "name" => {
            Ok(Value::from(text))
        }
        Err(error) if text.starts_with(['[', '{']) => Err(error).context("the value is not JSON"),
        parsed => Ok(parsed.unwrap_or(text.into())),
    };
    let changes = json!({&key: value.map(typed).transpose()?}).to_string();
    let new = shelf.client.compose(&old.path, &old.text, &changes, Options::default()).await?;
    shelf.client.save_document(&old.path, &old.version, &new.text).await?;
    report(shelf, which, &old.path).await
}

/// Through a copy here, since the file may be on another machine.
pub async fn edit(shelf: &Shelf, which: &Which) -> Result<()> {
    let old = shelf.document(which).await?;
    ensure!(old.read_only.is_empty(), "it is read-only, since {}", old.read_only);
    if !io::stdin().is_terminal() {
        let text = io::read_to_string(io::stdin())?;
        ensure!(!text.is_empty(), "there is no terminal for an editor, and no text was piped in");
        shelf.client.save_document(&old.path, &old.version, &text).await?;
        return report(shelf, which, &old.path).await;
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
            shelf
                .client
                .save_document(&old.path, &old.version, &std::fs::read_to_string(copy.path())?)
                .await?,
        )
    };
    if let Err(error) = saving.await {
        anyhow::bail!("{} (your text is kept in {})", describe(&error), copy.keep()?.1.display());
    }
    report(shelf, which, &old.path).await
}

async fn report(shelf: &Shelf, which: &Which, path: &str) -> Result<()> {
    print(printable(&format!("Saved {}.", short_path(path))))?;
    if let Ok(saved) = shelf.find(&Which { kind: which.kind.clone(), name: path.to_owned() }, false).await {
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
