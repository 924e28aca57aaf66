//! The windows that explain the application: About, and its keys.

use adw::prelude::*;
use bullpen_dbus::APP_ID;

use crate::shortcuts::{Group, SECTIONS, Shortcut};

pub fn present(parent: &gtk::Window) {
    adw::AboutWindow::builder()
        .transient_for(parent)
        .application_name("Bullpen")
        .application_icon(APP_ID)
        .developer_name("The office for your coding agents")
        .version(env!("CARGO_PKG_VERSION"))
        .license_type(gtk::License::MitX11)
        .build()
        .present();
}

/// GTK 4.8 can fill this window only from a description.
pub fn present_shortcuts(parent: &gtk::Window) {
    let object = |class: &str, properties: &[(&str, &str)], children: String| {
        let property = |(name, value): &(&str, &str)| {
            format!(r#"<property name="{name}">{}</property>"#, gtk::glib::markup_escape_text(value))
        };
        let properties: String = properties.iter().map(property).collect();
        format!(r#"<child><object class="GtkShortcuts{class}">{properties}{children}</object></child>"#)
    };
    let group = |(title, rows): &Group| {
        let row = |(_, keys, title): &Shortcut| {
            object("Shortcut", &[("accelerator", keys), ("title", title)], String::new())
        };
        object("Group", &[("title", title)], rows.iter().map(row).collect())
    };
    // Each section fits a screen of 800 by 600. Pages would too, but GTK 4.8 reverses them and warns.
    let sections = String::from_iter(SECTIONS.iter().map(|(title, groups)| {
        let properties = [("section-name", *title), ("title", title), ("max-height", "11")];
        object("Section", &properties, groups.iter().map(group).collect())
    }));
    let builder = gtk::Builder::from_string(&format!(
        r#"<interface><object class="GtkShortcutsWindow" id="window">{sections}</object></interface>"#
    ));
    if let Some(window) = builder.object::<gtk::ShortcutsWindow>("window") {
        window.set_transient_for(Some(parent));
        window.set_modal(true);
        window.set_title(Some("Shortcuts"));
        window.present();
    }
}
