//! The form for Claude Code's own settings.

use adw::prelude::*;
use gtk::glib::markup_escape_text;
use serde_json::{Value, json};

use super::fields::{group, picker, shown};
use super::form::FormOwner;
use super::form::on_edit;
use crate::widgets::new_agent::choice;
use crate::widgets::parts::{self, weakly};
use crate::words;

const EVENTS: [&str; 12] = [
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionRequest",
    "UserPromptSubmit",
    "Notification",
    "Stop",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "SessionStart",
    "SessionEnd",
];

pub fn form(editor: &FormOwner, all: &Value) -> gtk::Box {
    let modes = editor.library().link.get().modes("claude").into_iter().map(|mode| mode.id).collect();
    let general = [
        picker(editor, "model", "Model", &all["model"], editor.library().model_names()).upcast(),
        picker(editor, "permissions.defaultMode", "Starting Mode", &all["permissions"]["defaultMode"], modes)
            .upcast(),
        status_line(editor, &all["statusLine"]),
    ];
    let form = parts::column(18, &[&group("", &general)]);
    for (key, title) in [("allow", "Allowed Without Asking"), ("ask", "Always Asked"), ("deny", "Denied")] {
        form.append(&rules(editor, &format!("permissions.{key}"), title, items(&all["permissions"][key])));
    }
    form.append(&environment(editor, &all["env"]));
    form.append(&hooks(editor, &all["hooks"]));
    form
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}

fn status_line(editor: &FormOwner, present: &Value) -> gtk::Widget {
    let row = adw::EntryRow::builder().title("Status Line Command").text(shown(&present["command"])).build();
    let present = Some(present.clone()).filter(Value::is_object).unwrap_or(json!({"type": "command"}));
    row.connect_changed(on_edit(editor, move |editor, row: &adw::EntryRow| {
        let mut line = present.clone();
        line["command"] = row.text().as_str().into();
        editor.change("statusLine", Some(line).filter(|_| !row.text().trim().is_empty()));
    }));
    row.upcast()
}

/// Its button gives `key` this value.
fn removable(
    editor: &FormOwner,
    [title, subtitle]: [&str; 2],
    key: String,
    without: Option<Value>,
) -> gtk::Widget {
    let row = adw::ActionRow::builder()
        .title(markup_escape_text(title))
        .subtitle(markup_escape_text(subtitle))
        .build();
    let remove = parts::icon_button("user-trash-symbolic", &format!("Remove {title}"), &["flat"]);
    remove.connect_clicked(weakly(editor, move |editor| editor.clone().rearrange(&key, without.clone())));
    row.add_suffix(&remove);
    row.upcast()
}

/// `add` gives the key and its new value, for a text that it can take.
fn adder(
    editor: &FormOwner,
    title: &str,
    add: impl Fn(&str) -> Option<(String, Value)> + 'static,
) -> gtk::Widget {
    let row = adw::EntryRow::builder().title(title).show_apply_button(true).build();
    row.connect_apply(on_edit(editor, move |editor, row: &adw::EntryRow| {
        match Some(row.text().trim()).filter(|text| !text.is_empty()).and_then(&add) {
            Some((key, value)) => editor.clone().rearrange(&key, Some(value)),
            None => row.add_css_class("error"),
        }
    }));
    row.upcast()
}

fn without(list: &[Value], place: usize) -> Value {
    [&list[..place], &list[place + 1..]].concat().into()
}

fn rules(editor: &FormOwner, key: &str, title: &str, list: Vec<Value>) -> gtk::Widget {
    let row =
        |(place, rule)| removable(editor, [&shown(rule), ""], key.to_owned(), Some(without(&list, place)));
    let (mut rows, key) = (Vec::from_iter(list.iter().enumerate().map(row)), key.to_owned());
    rows.push(adder(editor, "Add a Rule, Such as Bash(npm test)", move |rule| {
        Some((key.clone(), [&list[..], &[rule.into()]].concat().into()))
    }));
    group(title, &rows)
}

fn environment(editor: &FormOwner, variables: &Value) -> gtk::Widget {
    let row = |(name, value): (&String, &Value)| {
        let is_secret = ["KEY", "TOKEN", "SECRET", "PASS"].iter().any(|word| name.contains(word));
        removable(
            editor,
            [name, &if is_secret { "••••••••".to_owned() } else { shown(value) }],
            format!("env.{name}"),
            None,
        )
    };
    let mut rows = Vec::from_iter(variables.as_object().into_iter().flatten().map(row));
    rows.push(adder(editor, "Set NAME=value", |line| {
        let (name, value) = line.split_once('=').map(|(name, value)| (name.trim(), value.trim()))?;
        (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
            .then(|| (format!("env.{name}"), value.into()))
    }));
    group("Environment", &rows)
}

fn hooks(editor: &FormOwner, all: &Value) -> gtk::Widget {
    let mut rows = Vec::new();
    for (event, entries) in
        all.as_object().into_iter().flatten().map(|(event, entries)| (event, items(entries)))
    {
        for (place, entry) in entries.iter().enumerate() {
            let what = |hook: &Value| ["command", "url", "prompt"].map(|key| shown(&hook[key])).concat();
            let (title, commands) = (
                words::joined([event, &shown(&entry["matcher"])]),
                Vec::from_iter(items(&entry["hooks"]).iter().map(what)),
            );
            let rest = Some(without(&entries, place)).filter(|_| entries.len() > 1);
            rows.push(removable(editor, [&title, &commands.join("\n")], format!("hooks.{event}"), rest));
        }
    }
    let (event, all) = (choice("New Hook: Event", EVENTS.map(String::from)), all.clone());
    let matcher = adw::EntryRow::builder().title("New Hook: Matcher, If Any").build();
    rows.extend([event.clone().upcast(), matcher.clone().upcast()]);
    rows.push(adder(editor, "New Hook: Command", move |command| {
        let (name, entry) = (
            EVENTS[event.selected() as usize],
            json!({"matcher": matcher.text().as_str(), "hooks": [{"type": "command", "command": command}]}),
        );
        Some((format!("hooks.{name}"), [items(&all[name]), vec![entry]].concat().into()))
    }));
    group("Hooks", &rows)
}
