//! The files that a skill has beside its `SKILL.md`.

use std::cell::RefCell;
use std::path::{Component, Path, PathBuf};

use adw::prelude::*;
use anyhow::ensure;
use bullpen_dbus::library::Document;
use gtk::glib::markup_escape_text;

use super::dialogs;
use super::fields::group;
use super::form::FormOwner;
use crate::widgets::agent_dialogs::Form;
use crate::widgets::parts::{self, weakly};

#[derive(Clone, PartialEq)]
struct Listing {
    /// With its last slash.
    folder: String,
    files: Vec<String>,
    is_writable: bool,
}

#[derive(Default)]
pub struct SkillFiles {
    pub widget: adw::Bin,
    shown: RefCell<Option<Listing>>,
}

impl SkillFiles {
    /// It is hidden unless there is a skill with a folder of its own.
    pub fn show(&self, editor: &FormOwner, skill: Option<&Document>, files: Vec<String>) {
        let listing = skill.and_then(|skill| {
            let folder = format!("{}/", skill.path.strip_suffix("/SKILL.md")?);
            Some(Listing { folder, files, is_writable: skill.read_only.is_empty() })
        });
        if self.shown.replace(listing.clone()) != listing {
            parts::release_focus(&self.widget);
            self.widget.set_child(listing.map(|listing| list(editor, listing)).as_ref());
        }
    }
}

fn list(editor: &FormOwner, listing: Listing) -> gtk::Widget {
    let file_row = |path: &String| {
        let name = path.strip_prefix(&listing.folder).unwrap_or(path);
        row(editor, name, path, listing.is_writable.then(|| delete_button(editor, name, path)))
    };
    let mut rows = Vec::from_iter(listing.files.iter().map(file_row));
    if listing.is_writable {
        let adder = adw::ActionRow::builder().title("Add File…").activatable(true).build();
        adder.add_prefix(&gtk::Image::from_icon_name("list-add-symbolic"));
        adder.connect_activated(weakly(editor, move |editor| add(editor, listing.clone())));
        rows.push(adder.upcast());
    }
    group("Other Files", &rows)
}

/// In place of a form, for one of them.
pub fn way_back(editor: &FormOwner, skill: &str) -> gtk::Box {
    parts::column(0, &[&group("", &[row(editor, "Back to SKILL.md", skill, None)])])
}

fn row(editor: &FormOwner, title: &str, path: &str, button: Option<gtk::Button>) -> gtk::Widget {
    let (row, path) = (
        adw::ActionRow::builder().title(markup_escape_text(title)).activatable(true).build(),
        path.to_owned(),
    );
    button.inspect(|button| row.add_suffix(button));
    row.add_suffix(&gtk::Image::from_icon_name("go-next-symbolic"));
    row.connect_activated(weakly(editor, move |editor| editor.clone().open_file(&path)));
    row.upcast()
}

fn delete_button(editor: &FormOwner, name: &str, path: &str) -> gtk::Button {
    let button = parts::icon_button("user-trash-symbolic", &format!("Delete {name}"), &["flat"]);
    let (name, path) = (name.to_owned(), path.to_owned());
    button.connect_clicked(weakly(editor, move |editor| match editor.unsaved().contains(&path) {
        true => parts::toast(editor.widget(), "Save or discard its changes first"),
        false => dialogs::delete_path(editor.widget(), editor.library(), name.clone(), path.clone()),
    }));
    button
}

/// One that is there already is only opened.
fn add(editor: &FormOwner, Listing { folder, files, .. }: Listing) {
    let Some(parent) = editor.widget().root().and_downcast::<gtk::Window>() else { return };
    let (form, editor) =
        (Form::titled("Add File", "_Add", "It may be in a folder, as scripts/check.sh is."), editor.clone());
    form.present_on(&parent, editor.library().link.get(), async move |client, name| {
        let (is_folder, name) = (name.trim().ends_with('/'), Path::new(name.trim()));
        let is_inside = name.components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(
            is_inside && !is_folder && name.file_name().is_some(),
            "name a file inside the skill's folder"
        );
        let path = format!("{folder}{}", name.components().collect::<PathBuf>().display());
        let is_in_the_way = |file: &String| {
            *file != path && (Path::new(file).starts_with(&path) || Path::new(&path).starts_with(file))
        };
        ensure!(!files.iter().any(is_in_the_way), "a file and a folder cannot have the same name");
        if !files.contains(&path) && name != "SKILL.md" {
            client.save_document(&path, "", "").await?;
        }
        editor.clone().open_file(&path);
        Ok(None)
    });
}
