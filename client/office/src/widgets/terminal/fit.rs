//! Holds VTE at the size of the daemon's terminal, whatever room there is, and shrinks it to fit.

use std::cell::{Cell, OnceCell};

use gtk::subclass::prelude::*;
use gtk::{glib, gsk};
use vte::prelude::*;

/// VTE's own padding, and less than any cell.
const SLACK: i32 = 3;

mod imp {
    use super::*;

    #[derive(Default)]
    pub struct Fit {
        pub vte: OnceCell<vte::Terminal>,
        pub cells: Cell<(u32, u32)>,
        pub room: Cell<(u32, u32)>,
        pub on_room: OnceCell<Box<dyn Fn()>>,
    }

    #[glib::object_subclass]
    impl ObjectSubclass for Fit {
        const NAME: &str = "BpFit";
        type Type = super::Fit;
        type ParentType = gtk::Widget;
    }

    impl ObjectImpl for Fit {
        fn dispose(&self) {
            self.vte.get().inspect(|vte| vte.unparent());
        }
    }

    impl WidgetImpl for Fit {
        fn size_allocate(&self, width: i32, height: i32, _baseline: i32) {
            let Some(vte) = self.vte.get() else { return };
            vte.measure(gtk::Orientation::Horizontal, -1);
            let (wide, high) = (vte.char_width().max(1) as i32, vte.char_height().max(1) as i32);
            let (columns, rows) = self.cells.get();
            let (whole_width, whole_height) = (columns as i32 * wide + SLACK, rows as i32 * high + SLACK);
            let scale = (width as f32 / whole_width as f32).min(height as f32 / whole_height as f32).min(1.0);
            let placing = gsk::Transform::new().scale(scale, scale);
            vte.allocate(whole_width, whole_height, -1, Some(placing));

            let room = (((width - SLACK) / wide).max(0) as u32, ((height - SLACK) / high).max(0) as u32);
            if self.room.replace(room) != room {
                self.on_room.get().inspect(|tell| tell());
            }
        }
    }
}

glib::wrapper! {
    pub struct Fit(ObjectSubclass<imp::Fit>)
        @extends gtk::Widget,
        @implements gtk::Accessible, gtk::Buildable, gtk::ConstraintTarget;
}

impl Fit {
    pub fn new(vte: &vte::Terminal) -> Self {
        let fit: Self = glib::Object::builder().property("hexpand", true).property("vexpand", true).build();
        vte.set_parent(&fit);
        fit.imp().vte.get_or_init(|| vte.clone());
        fit.set_cells((80, 24));
        fit
    }

    pub fn cells(&self) -> (u32, u32) {
        self.imp().cells.get()
    }

    pub fn set_cells(&self, (columns, rows): (u32, u32)) {
        if self.imp().cells.replace((columns, rows)) != (columns, rows) {
            self.imp().vte.get().inspect(|vte| vte.set_size(columns.into(), rows.into()));
            self.queue_resize();
        }
    }

    /// The columns and rows that would fill it.
    pub fn room(&self) -> (u32, u32) {
        self.imp().room.get()
    }

    pub fn connect_room(&self, changed: impl Fn() + 'static) {
        self.imp().on_room.get_or_init(|| Box::new(changed));
    }
}
