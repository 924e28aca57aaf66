//! The size of a label that may break its lines anywhere. To find its least width, GTK sets such a text one
//! character to a line, which takes several times as long as all else that it takes to show a conversation.

use gtk::prelude::*;
use gtk::subclass::prelude::*;
use gtk::{glib, pango};

/// Room for one character.
const LEAST_WIDTH: i32 = 16;

mod imp {
    use super::*;

    #[derive(Default)]
    pub struct Wrapping;

    #[glib::object_subclass]
    impl ObjectSubclass for Wrapping {
        const NAME: &str = "BpWrapping";
        type Type = super::Wrapping;
        type ParentType = gtk::LayoutManager;
    }

    impl ObjectImpl for Wrapping {}

    impl LayoutManagerImpl for Wrapping {
        fn request_mode(&self, _: &gtk::Widget) -> gtk::SizeRequestMode {
            gtk::SizeRequestMode::HeightForWidth
        }

        fn measure(&self, widget: &gtk::Widget, way: gtk::Orientation, across: i32) -> (i32, i32, i32, i32) {
            let label = as_label(widget);
            if way == gtk::Orientation::Horizontal {
                let natural = pixels(label, label.max_width_chars())
                    .unwrap_or_else(|| lines_within(label, -1).pixel_size().0);
                return (
                    natural.min(pixels(label, label.width_chars()).unwrap_or(LEAST_WIDTH)),
                    natural,
                    -1,
                    -1,
                );
            }
            let height = lines_within(label, across).pixel_size().1;
            (height, height, -1, -1)
        }

        fn allocate(&self, widget: &gtk::Widget, width: i32, _: i32, _: i32) {
            as_label(widget).layout().set_width(width * pango::SCALE);
        }
    }
}

glib::wrapper! {
    pub struct Wrapping(ObjectSubclass<imp::Wrapping>) @extends gtk::LayoutManager;
}

impl Wrapping {
    pub fn new() -> Self {
        glib::Object::new()
    }
}

fn as_label(widget: &gtk::Widget) -> &gtk::Label {
    widget.downcast_ref().expect("only labels wrap")
}

/// The width of so many characters, or `None` for -1.
fn pixels(label: &gtk::Label, characters: i32) -> Option<i32> {
    let each = || label.pango_context().metrics(None, None).approximate_char_width();
    (characters >= 0).then(|| characters * each() / pango::SCALE)
}

/// With -1 there is no limit. The lines that the label draws are used where that does not disturb them.
fn lines_within(label: &gtk::Label, width: i32) -> pango::Layout {
    let (drawn, width) = (label.layout(), (width * pango::SCALE).max(-1));
    let lines = if label.width() == 0 || drawn.width() == width { drawn } else { drawn.copy() };
    lines.set_width(width);
    lines
}
