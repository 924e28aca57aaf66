//! One event of a room or of a task's history.

use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::hive::{Event, USER};
use bullpen_scene::Look;

use crate::team::HostPeople;
use crate::widgets::markdown_view::MarkdownView;
use crate::widgets::{avatar, parts};
use crate::words;

/// Laying out more would stall the window.
const MOST_SHOWN_BYTES: usize = 8 << 10;

/// Gives a member the face that they have in the office.
#[derive(Clone, Default)]
pub struct Faces(pub Rc<HostPeople>);

impl Faces {
    pub fn of(&self, name: &str, size: i32) -> gtk::Widget {
        let face: gtk::Widget = match self.0.people.iter().find(|person| person.name == name) {
            _ if name == USER => adw::Avatar::new(size, Some("You"), false).upcast(),
            person => avatar::new(size, person.map_or_else(|| Look::of(name), |person| person.look)).upcast(),
        };
        face.set_valign(gtk::Align::Start);
        face
    }
}

pub fn shown_name(name: &str) -> &str {
    if name == USER { "You" } else { name }
}

/// Returns the row, and the column inside it to which more can be added.
pub fn row(event: &Event, faces: &Faces) -> (gtk::Box, gtk::Box) {
    let usec = event.time.parse().map_or(0, |time: jiff::Timestamp| time.as_microsecond().unsigned_abs());
    let name = gtk::Label::builder().label(shown_name(&event.from)).css_classes(["heading"]);
    let name = name.ellipsize(gtk::pango::EllipsizeMode::End).max_width_chars(24).build();
    let (deed, time) = (parts::line(&event.deed(), &["dim-label"]), parts::caption(&words::when(usec)));
    let column = parts::column(
        2,
        &[parts::row(5, &[name.upcast_ref(), deed.upcast_ref(), time.upcast_ref()]).upcast_ref()],
    );
    if !event.content.is_empty() {
        column.append(&text(&event.content));
    }
    (parts::row(8, &[&faces.of(&event.from, 22), column.upcast_ref()]), column)
}

pub fn text(whole: &str) -> gtk::Box {
    let view = MarkdownView::new(&whole[..whole.floor_char_boundary(MOST_SHOWN_BYTES)]).widget;
    if whole.len() > MOST_SHOWN_BYTES {
        let (copy, whole) =
            (parts::button("Cut Short. Copy All of It", &["flat", "caption"]), whole.to_owned());
        copy.connect_clicked(move |copy| copy.clipboard().set_text(&whole));
        view.append(&copy);
    }
    view
}
