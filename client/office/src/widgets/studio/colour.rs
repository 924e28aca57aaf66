//! The row for an agent's colour: one of Claude Code's names, or any hex value.

use adw::prelude::*;
use gtk::gdk::RGBA;

use super::form::{FormOwner, on_edit, or_unset};
use crate::widgets::choice_button::{Choice, ChoiceButton};
use crate::widgets::parts;
use crate::words;

const NAMES: [&str; 8] = ["blue", "green", "purple", "pink", "cyan", "orange", "red", "yellow"];

pub fn row(editor: &FormOwner, present: &str) -> adw::EntryRow {
    let row = adw::EntryRow::builder().title("Colour, by Name or as #rrggbb").build();
    let (names, swatch) = (
        ChoiceButton::new("Colours by Name"),
        gtk::ColorButton::builder().valign(gtk::Align::Center).build(),
    );
    names.offer(
        NAMES
            .map(|name| Choice { id: name.to_owned(), name: words::capitalised(name), about: String::new() })
            .into(),
    );
    names.widget.set_icon_name("pan-down-symbolic");
    names.widget.set_valign(gtk::Align::Center);
    names.widget.add_css_class("flat");
    swatch.first_child().inspect(|button| parts::set_spoken(button, "Any Colour"));
    row.add_suffix(&parts::row(4, &[names.widget.upcast_ref(), swatch.upcast_ref()]));
    let (named, mixed) = (row.downgrade(), row.downgrade());
    names.connect_picked(move |_, name| drop(named.upgrade().inspect(|row| row.set_text(name))));
    swatch.connect_color_set(move |swatch| {
        let [red, green, blue] =
            [RGBA::red, RGBA::green, RGBA::blue].map(|part| (part(&swatch.rgba()) * 255.0).round() as u8);
        mixed.upgrade().inspect(|row| row.set_text(&format!("#{red:02x}{green:02x}{blue:02x}")));
    });
    let show = move |row: &adw::EntryRow| {
        // The row keeps the menu alive.
        let (text, _names) = (row.text().trim().to_lowercase(), &names);
        let is_known = NAMES.contains(&&*text) || (text.starts_with('#') && [4, 7].contains(&text.len()));
        let colour = RGBA::parse(&text).ok().filter(|_| is_known);
        swatch.set_rgba(&colour.unwrap_or(RGBA::TRANSPARENT));
        parts::set_class(row, "error", colour.is_none() && !text.is_empty());
    };
    row.set_text(present);
    show(&row);
    row.connect_changed(show);
    row.connect_changed(on_edit(editor, |editor, row: &adw::EntryRow| {
        editor.change("color", or_unset(row.text().trim()))
    }));
    row
}
