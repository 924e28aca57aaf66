//! The form for a definition's known fields, and the rows that all forms are made of.

use adw::prelude::*;
use bullpen_dbus::library::DefinitionKind;
use gtk::glib::markup_escape_text;
use serde_json::Value;

use super::form::{FormOwner, on_edit, or_unset};
use super::{colour, tools};
use crate::widgets::new_agent::choice;
use crate::widgets::parts;
use crate::words;

const UNSET: &str = "Not Set";

pub fn form(editor: &FormOwner, kind: DefinitionKind, fields: &Value) -> gtk::Box {
    let text = |key: &str, title: &str| entry(editor, key, title, &fields[key]).upcast::<gtk::Widget>();
    let pick = |key: &str, title: &str, options: Vec<String>| {
        picker(editor, key, title, &fields[key], options).upcast()
    };
    let words = |words: &[&str]| Vec::from_iter(words.iter().map(|word| (*word).to_owned()));
    let mut about = vec![
        text("name", "Name"),
        long_text(editor, "description", "Description", "When to use it", &fields["description"]).upcast(),
    ];
    about.drain(..usize::from(kind == DefinitionKind::Command));
    let mut running =
        vec![pick("model", "Model", [words(&["inherit"]), editor.library().model_names()].concat())];
    running.extend(match kind {
        DefinitionKind::Agent => [
            colour::row(editor, &shown(&fields["color"])).upcast(),
            pick("memory", "Memory", words(&["user", "project", "local"])),
            tools::row(editor, "tools", "Tools", "All", &shown(&fields["tools"])).upcast(),
            text("skills", "Skills"),
        ],
        _ => [
            pick("context", "Context", words(&["fork"])),
            pick("agent", "Linked Agent", editor.library().agents()),
            text("argument-hint", "Argument Hint"),
            tools::row(
                editor,
                "allowed-tools",
                "Tools Allowed Without Asking",
                "None",
                &shown(&fields["allowed-tools"]),
            )
            .upcast(),
        ],
    });
    parts::column(18, &[&group("", &about), &group("", &running)])
}

/// It is hidden if it has no rows.
pub fn group(title: &str, rows: &[gtk::Widget]) -> gtk::Widget {
    let group =
        adw::PreferencesGroup::builder().title(markup_escape_text(title)).visible(!rows.is_empty()).build();
    rows.iter().for_each(|row| group.add(row));
    group.upcast()
}

pub fn shown(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| if value.is_null() { String::new() } else { value.to_string() }, str::to_owned)
}

pub fn entry(editor: &FormOwner, key: &str, title: &str, value: &Value) -> adw::EntryRow {
    let (row, key) = (
        adw::EntryRow::builder().title(markup_escape_text(title)).text(shown(value)).build(),
        key.to_owned(),
    );
    row.connect_changed(on_edit(editor, move |editor, row: &adw::EntryRow| {
        editor.change(&key, or_unset(&row.text()))
    }));
    row
}

pub fn long_text(
    editor: &FormOwner,
    key: &str,
    title: &str,
    hint: &str,
    value: &Value,
) -> adw::PreferencesRow {
    let (view, key) = (parts::prose_field(title, &shown(value)), key.to_owned());
    view.buffer().connect_changed(on_edit(editor, move |editor, buffer: &gtk::TextBuffer| {
        editor.change(&key, or_unset(&buffer.text(&buffer.start_iter(), &buffer.end_iter(), true)));
    }));
    parts::long_text_row(title, hint, &view, 64)
}

/// A value that is none of the options is one more, so that it is not changed by being looked at.
pub fn options_row(title: &str, present: &str, mut options: Vec<String>) -> (adw::ComboRow, Vec<String>) {
    let place = options.iter().position(|option| option == present).unwrap_or_else(|| {
        options.push(present.to_owned());
        options.len() - 1
    });
    let row = choice(title, options.iter().map(|option| words::or(option, UNSET).to_owned()));
    row.set_selected(place as u32);
    (row, options)
}

pub fn picker(
    editor: &FormOwner,
    key: &str,
    title: &str,
    value: &Value,
    options: Vec<String>,
) -> adw::ComboRow {
    let ((row, options), key) =
        (options_row(title, &shown(value), [vec![String::new()], options].concat()), key.to_owned());
    row.connect_selected_notify(on_edit(editor, move |editor, row: &adw::ComboRow| {
        editor.change(&key, options.get(row.selected() as usize).and_then(|option| or_unset(option)));
    }));
    row
}
