//! The frames that the Studio's views are laid out in.

use adw::prelude::*;

use crate::widgets::parts;
use crate::widgets::responsive::Responsive;

const ROOM_FOR_BOTH: i32 = 660;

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

/// A list, and beside it what is chosen there. With little room, the list is above.
pub fn panes(list: &gtk::Box, chosen: &gtk::Box) -> gtk::Box {
    let line = gtk::Separator::new(gtk::Orientation::Vertical);
    let row = parts::row(0, &[list.upcast_ref(), line.upcast_ref(), chosen.upcast_ref()]);
    let (frame, list) = (Responsive::new(&row), list.clone());
    frame.connect_width(move |width| {
        let is_narrow = *width < ROOM_FOR_BOTH;
        parts::set_stacked(&row, is_narrow);
        list.set_vexpand(!is_narrow);
        list.set_height_request(if is_narrow { 170 } else { -1 });
    });
    parts::row(0, &[frame.upcast_ref()])
}
