//! The frames that the Studio's views are laid out in.

use adw::prelude::*;

use crate::widgets::parts;

/// A column that scrolls, and is not too wide to read.
pub fn page(content: &impl IsA<gtk::Widget>) -> gtk::ScrolledWindow {
    let clamp = adw::Clamp::builder()
        .maximum_size(760)
        .tightening_threshold(600)
        .css_classes(["page"])
        .child(content)
        .build();
    gtk::ScrolledWindow::builder()
        .hscrollbar_policy(gtk::PolicyType::Never)
        .hexpand(true)
        .vexpand(true)
        .child(&parts::viewport(&clamp))
        .build()
}

pub fn bar(children: &[&gtk::Widget]) -> gtk::Box {
    let bar = parts::row(6, children);
    bar.add_css_class("bar");
    bar
}

/// With a line between each and the next.
pub fn panes(children: &[&gtk::Widget]) -> gtk::Box {
    let row = parts::row(0, &children[..1]);
    for child in &children[1..] {
        row.append(&gtk::Separator::new(gtk::Orientation::Vertical));
        row.append(*child);
    }
    row
}

pub fn toast(from: &impl IsA<gtk::Widget>, text: &str) {
    let _ = from.activate_action("win.toast", Some(&text.to_variant()));
}
