//! The windows that explain the application: About, and its keys.

use adw::prelude::*;
use bullpen_dbus::APP_ID;

use crate::shortcuts::{GENERAL, IN_OFFICE, IN_TERMINAL, OF_WINDOW};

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
    let group = |title: &str, rows: &[(&str, &str)]| {
        let row = |(keys, title): &(&str, &str)| {
            object("Shortcut", &[("accelerator", keys), ("title", title)], String::new())
        };
        object("Group", &[("title", title)], rows.iter().map(row).collect())
    };
    let [general, window] =
        [GENERAL, OF_WINDOW].map(|list| Vec::from_iter(list.iter().map(|(_, keys, title)| (*keys, *title))));
    // Each section fits a screen of 800 by 600. Pages would too, but GTK 4.8 reverses them and warns.
    let section = |title: &str, groups: [String; 2]| {
        object("Section", &[("section-name", title), ("title", title), ("max-height", "11")], groups.concat())
    };
    let sections =
        section("Everyday Shortcuts", [group("General", &general), group("In the Office", IN_OFFICE)])
            + &section(
                "Window and Terminal Shortcuts",
                [group("The Window", &window), group("In a Terminal", IN_TERMINAL)],
            );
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
