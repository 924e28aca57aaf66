//! What each row of a diff looks like, and what a screen reader says of it.

use adw::prelude::*;
use bullpen_dbus::diff::LineKind;
use bullpen_dbus::{Comment, FileChange, FileStatus, is_unprintable, line_counts};
use gtk::pango::EllipsizeMode;

use super::patch::Gap;
use super::row_list::{Press, Row};
use super::rows::{Content, DiffRow};
use super::{colours, line_row};
use crate::widgets::parts;
use crate::words;

impl Row for DiffRow {
    const MENU_ACTION: Option<&str> = Some("changes.row-menu");

    /// An agent's edits leave the old side's numbers as they are, so those count most.
    fn distance(&self, other: &Self) -> Option<impl Ord> {
        (self.file.path == other.file.path).then(|| {
            let is_alike = match (self.old_line(), other.old_line()) {
                (Some(own), Some(other)) => own.get().text == other.get().text,
                _ => std::mem::discriminant(&self.content) == std::mem::discriminant(&other.content),
            };
            (self.at.0.abs_diff(other.at.0), !is_alike, self.at.1.abs_diff(other.at.1))
        })
    }

    fn fill(&self, slot: &adw::Bin, press: &Press) -> bool {
        let path = &self.file.path;
        let widget: gtk::Widget = match &self.content {
            Content::Line(line) => return line_row::fill(slot, path, &[Some(line.clone())], press),
            Content::Pair(sides) => return line_row::fill(slot, path, sides, press),
            Content::Heading { is_open, is_reviewable } => {
                heading(&self.file, *is_open, *is_reviewable, press).upcast()
            }
            Content::Remark(text) => parts::line(text, &["dim-label", "diff-remark"]).upcast(),
            Content::Folded(_) | Content::Gap(_) => {
                let label = parts::line(&self.spoken(), &[]);
                let button = gtk::Button::builder().child(&label).css_classes(["flat", "gap"]).build();
                parts::set_spoken(&button, &label.text());
                pressing(button, press, "changes.activate").upcast()
            }
            Content::Comment { comment: own, is_apart } => comment(own, *is_apart, press).upcast(),
        };
        slot.set_child(Some(&widget));
        false
    }

    fn finish(&self, slot: &adw::Bin) {
        match &self.content {
            Content::Line(line) => line_row::paint(slot, &self.file.path, &[Some(line.clone())]),
            Content::Pair(sides) => line_row::paint(slot, &self.file.path, sides),
            _ => {}
        }
    }

    fn spoken(&self) -> String {
        match &self.content {
            Content::Heading { .. } => spoken_file(&self.file),
            Content::Remark(text) => text.clone(),
            Content::Folded(text) => (*text).to_owned(),
            Content::Gap(Gap { length: None, .. }) => "Show the Lines Below".to_owned(),
            Content::Gap(Gap { length: Some(length), .. }) => {
                words::counted((*length).into(), "unchanged line")
            }
            Content::Comment { comment, .. } => format!("Comment: {}", comment.text),
            Content::Line(_) | Content::Pair(_) => {
                let Some(line) = self.line() else { return String::new() };
                let kind = match line.get().kind {
                    LineKind::Added => "Added line",
                    LineKind::Removed => "Removed line",
                    LineKind::Context => "Line",
                };
                format!("{kind} {}: {}", line.number(), colours::shown(line.get().text.trim()))
            }
        }
    }
}

pub fn spoken_file(file: &FileChange) -> String {
    let viewed = if file.viewed { "viewed" } else { "" };
    words::joined([
        &shown_path(&file.path),
        file.status.as_str(),
        &line_counts(file.added, file.removed),
        viewed,
    ])
}

pub fn shown_path(path: &str) -> String {
    path.replace(is_unprintable, "\u{fffd}")
}

pub fn pressing(button: gtk::Button, press: &Press, action: &'static str) -> gtk::Button {
    let press = press.clone();
    button.connect_clicked(move |_| press(action));
    button
}

/// `+12 −3`, in green and red.
pub fn counts(added: u32, removed: u32) -> gtk::Box {
    let row = gtk::Box::builder().spacing(4).css_classes(["caption", "numeric"]).build();
    for (text, class) in [(line_counts(added, 0), "success"), (line_counts(0, removed), "error")] {
        if !text.is_empty() {
            row.append(&gtk::Label::builder().label(text).css_classes([class]).build());
        }
    }
    row
}

pub fn arrow(is_open: bool) -> gtk::Image {
    let icon = if is_open { "pan-down-symbolic" } else { "pan-end-symbolic" };
    gtk::Image::builder().icon_name(icon).accessible_role(gtk::AccessibleRole::Presentation).build()
}

fn heading(file: &FileChange, is_open: bool, is_reviewable: bool, press: &Press) -> gtk::Box {
    let path = match file.status {
        FileStatus::Renamed => shown_path(&format!("{} → {}", file.old_path, file.path)),
        _ => shown_path(&file.path),
    };
    let name = gtk::Label::builder().label(&path).tooltip_text(&path).ellipsize(EllipsizeMode::Start);
    let name = name.css_classes(["path"]).build();
    let title = parts::row(6, &[arrow(is_open).upcast_ref(), name.upcast_ref()]);
    match file.status {
        FileStatus::Added => title.append(&parts::caption("new")),
        FileStatus::Deleted => title.append(&parts::caption("deleted")),
        FileStatus::Unknown => title.append(&parts::caption("not in this diff")),
        FileStatus::Modified | FileStatus::Renamed => {}
    }
    title.append(&counts(file.added, file.removed));
    let fold = gtk::Button::builder().child(&title).css_classes(["flat"]).hexpand(true).build();
    parts::set_spoken(&fold, &format!("{} {path}", if is_open { "Fold" } else { "Unfold" }));
    let row = parts::row(2, &[pressing(fold, press, "changes.activate").upcast_ref()]);
    row.add_css_class("file-heading");
    parts::set_class(&row, "viewed", file.viewed);
    if is_reviewable {
        let viewed = gtk::CheckButton::builder().active(file.viewed).tooltip_text("Viewed (V)").build();
        parts::set_spoken(&viewed, &format!("Viewed {path}"));
        let press = press.clone();
        viewed.connect_toggled(move |_| press("changes.viewed"));
        row.append(&viewed);
    }
    let menu = parts::icon_button("view-more-symbolic", "File Menu", &["flat"]);
    row.append(&pressing(menu, press, "changes.row-menu"));
    row
}

fn comment(comment: &Comment, is_apart: bool, press: &Press) -> gtk::Box {
    let (text, column) = (parts::prose(&comment.text, &[]), parts::column(2, &[]));
    text.set_selectable(false);
    text.set_max_width_chars(1);
    if is_apart {
        let place = if comment.is_line_gone { "Was at line" } else { "Line" };
        let quote = format!("{place} {}: {}", comment.line, colours::shown(comment.code.trim()));
        column.append(&parts::line(&quote, &["caption", "dim-label"]));
    }
    column.append(&text);
    column.set_valign(gtk::Align::Center);
    let card = parts::row(0, &[column.upcast_ref()]);
    for (icon, name, action) in [
        ("document-edit-symbolic", "Edit Comment", "changes.activate"),
        ("user-trash-symbolic", "Remove Comment", "changes.remove"),
    ] {
        let button = pressing(parts::icon_button(icon, name, &["flat"]), press, action);
        button.set_valign(gtk::Align::Start);
        card.append(&button);
    }
    card.add_css_class("comment");
    card
}
