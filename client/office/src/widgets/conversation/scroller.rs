//! A column that follows its end, and holds still while rows come and go above the reader.

use std::cell::Cell;
use std::rc::Rc;

use adw::prelude::*;
use gtk::glib;

use crate::widgets::parts::weakly;

/// How near to the bottom still counts as there.
const SLACK: f64 = 8.0;

pub struct Scroller {
    pub widget: gtk::ScrolledWindow,
    position: gtk::Adjustment,
    follows: Cell<bool>,
}

impl Scroller {
    pub fn new(content: &gtk::Box) -> Rc<Self> {
        let viewport = gtk::Viewport::builder().scroll_to_focus(true).child(content).build();
        let widget = gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never).vexpand(true);
        let widget = widget.child(&viewport).build();
        let scroller = Rc::new(Self { position: widget.vadjustment(), widget, follows: true.into() });
        // The viewport is being laid out, and would not move until its next layout.
        scroller.position.connect_changed(weakly(&scroller, |scroller| {
            let scroller = scroller.clone();
            glib::idle_add_local_once(move || match scroller.follows.get() {
                true => scroller.position.set_value(scroller.position.upper()),
                false => scroller.note_position(),
            });
        }));
        scroller.position.connect_value_changed(weakly(&scroller, |scroller| scroller.note_position()));
        scroller
    }

    pub fn connect_moved(&self, moved: impl Fn(&gtk::Adjustment) + 'static) {
        self.position.connect_value_changed(moved);
    }

    pub fn follows(&self) -> bool {
        self.follows.get()
    }

    pub fn set_follows(&self, follows: bool) {
        self.follows.set(follows);
        if follows {
            self.position.set_value(self.position.upper());
        }
    }

    pub fn turn_page(&self, pages: f64) {
        self.position.set_value(self.position.value() + pages * self.position.page_increment());
    }

    /// How many screens there are above what is shown, and below it.
    pub fn room(&self) -> (f64, f64) {
        let screen = self.position.page_size().max(1.0);
        (self.position.value() / screen, self.below() / screen)
    }

    /// Makes up for what `change` adds to the top of `list`, or takes from it, in the same frame.
    pub fn change_top(&self, list: &gtk::Box, change: impl FnOnce()) {
        let height = || f64::from(list.measure(gtk::Orientation::Vertical, list.width()).0);
        if list.width() == 0 {
            return change();
        }
        let (before, follows) = (height(), self.follows.get());
        change();
        let (growth, value) = (height() - before, self.position.value());
        self.position.set_upper(self.position.upper() + growth);
        self.position.set_value(value + growth);
        self.follows.set(follows);
    }

    fn below(&self) -> f64 {
        self.position.upper() - self.position.page_size() - self.position.value()
    }

    fn note_position(&self) {
        self.follows.set(self.below() < SLACK);
    }
}
