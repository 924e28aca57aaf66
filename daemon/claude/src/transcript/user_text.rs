//! Most of what is logged as the user's words is not. This tells a prompt from the rest.

use super::teammates;
use bullpen_core::{Outcome, RunId};

use super::line::Item;

/// Elements that Claude Code or an editor puts before a prompt, or sends with none.
const WRAPPERS: &[&str] = &[
    "system-reminder",
    "local-command-caveat",
    "user-prompt-submit-hook",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
];

/// `texts` are the blocks of one message.
pub(super) fn classify(texts: &[&str]) -> Option<Item<'static>> {
    let own: Vec<&str> = texts.iter().map(|text| unwrapped(text)).filter(|text| !text.is_empty()).collect();
    let text = *own.first()?;
    let part = |tag| element(text, tag).unwrap_or_default().trim();
    let typed = || format!("{} {}", part("command-name"), part("command-args")).trim().to_owned();
    let first_tag = text.strip_prefix('<').and_then(|rest| rest.split_once('>')).map(|(tag, _)| tag);
    Some(match first_tag {
        // A skill has its message first, and a built-in command its name.
        Some("command-message") => {
            Item::TypedSkill { name: part("command-name").trim_start_matches('/').to_owned(), typed: typed() }
        }
        Some("command-name") => Item::Notice(typed()),
        Some(tag @ ("local-command-stdout" | "local-command-stderr")) => Item::Notice(part(tag).to_owned()),
        Some("bash-input") => Item::Shell(part("bash-input").to_owned()),
        Some("bash-stdout" | "bash-stderr") => {
            Item::ShellOutput(format!("{}\n{}", part("bash-stdout"), part("bash-stderr")).trim().to_owned())
        }
        Some("task-notification") => {
            Item::Woken { summary: part("summary").to_owned(), run: RunId::new(part("task-id")) }
        }
        _ if text.starts_with("[SYSTEM NOTIFICATION") => {
            Item::Woken { summary: part("summary").to_owned(), run: RunId::new(part("task-id")) }
        }
        _ if let messages @ [_, ..] = &teammates::messages(text)[..] => Item::FromTeam(messages.to_vec()),
        _ if text.starts_with(INTERRUPTION) => Item::Interrupted,
        _ => Item::Prompt(without_paste_marks(own.join("\n\n"))),
    })
}

/// The words in a prompt as a hook is given it.
pub(crate) fn words_of(prompt: &str) -> Option<String> {
    match classify(&[prompt])? {
        Item::Prompt(words) | Item::TypedSkill { typed: words, .. } | Item::Woken { summary: words, .. } => {
            Some(words)
        }
        Item::FromTeam(messages) => Some(teammates::summary(&messages)),
        _ => None,
    }
}

pub(super) const INTERRUPTION: &str = "[Request interrupted by user";

/// The end of a background task, from its notification.
pub(super) fn run_end(notification: &str) -> Option<Item<'static>> {
    let notification = notification.strip_prefix("<task-notification>")?;
    let outcome = match element(notification, "status")? {
        "completed" => Outcome::Completed,
        "failed" => Outcome::Failed,
        "killed" | "stopped" => Outcome::Killed,
        _ => return None,
    };
    Some(Item::RunEnded(RunId::new(element(notification, "task-id")?)?, outcome))
}

/// A long paste is put between two tags, each with the paste's id.
fn without_paste_marks(mut text: String) -> String {
    for mark in ["<pasted_content id=\"", "</pasted_content id=\""] {
        while let Some(start) = text.find(mark)
            && let Some(length) = text[start..].find("\">").filter(|length| *length < mark.len() + 16)
        {
            text.replace_range(start..start + length + 2, "");
        }
    }
    text.trim().to_owned()
}

fn unwrapped(mut text: &str) -> &str {
    loop {
        text = text.trim();
        let opens = |tag: &&&str| text.strip_prefix('<').is_some_and(|rest| rest.starts_with(**tag));
        match WRAPPERS.iter().find(opens).and_then(|tag| text.split_once(&format!("</{tag}>"))) {
            Some((_, rest)) => text = rest,
            None => return text,
        }
    }
}

fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>")).map_or(rest, |(inner, _)| inner))
}
