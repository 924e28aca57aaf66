//! Two panes with a divider that goes back to where the user left it, whenever there is room for that.

use std::cell::Cell;
use std::rc::Rc;

use gtk::prelude::*;

use crate::settings::Settings;

/// What is kept as the window's width changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    StartPixels,
    EndPixels,
    /// The first pane's share, from 0 to 1.
    Share,
}

pub struct Divider {
    pub widget: gtk::Paned,
    settings: Rc<Settings>,
    kept: Kept,
    /// The name under which it is remembered, and where it is until the user moves it.
    role: Cell<(&'static str, f64)>,
    /// Its range at the last move. A move with no change of range is the user's.
    range: Cell<(i32, i32)>,
    is_placing: Cell<bool>,
}

impl Divider {
    pub fn new(settings: &Rc<Settings>, kept: Kept, name: &'static str, usual: f64) -> Rc<Self> {
        let widget = gtk::Paned::builder().shrink_start_child(false).shrink_end_child(false).hexpand(true);
        let divider = Rc::new(Self {
            widget: widget.position(0).position_set(true).build(),
            settings: settings.clone(),
            kept,
            role: Cell::new((name, usual)),
            range: Cell::default(),
            is_placing: Cell::default(),
        });
        let weak = Rc::downgrade(&divider);
        divider.widget.connect_notify_local(None, move |_, property| {
            weak.upgrade()
                .filter(|_| property.name().ends_with("position"))
                .inspect(|divider| divider.follow());
        });
        divider
    }

    pub fn set_role(&self, name: &'static str, usual: f64) {
        if self.role.replace((name, usual)) != (name, usual) {
            self.place();
        }
    }

    pub fn value(&self) -> f64 {
        let (name, usual) = self.role.get();
        self.settings.divider(name).unwrap_or(usual)
    }

    fn follow(&self) {
        let range = (self.widget.min_position(), self.widget.max_position());
        if self.is_placing.get() {
            return;
        }
        if self.range.replace(range) != range || self.widget.position() == self.wanted() {
            return self.place();
        }
        let (position, width) = (f64::from(self.widget.position()), f64::from(self.widget.width().max(1)));
        let value = match self.kept {
            Kept::StartPixels => position,
            Kept::EndPixels => width - position,
            Kept::Share => position / width,
        };
        self.settings.set_divider(self.role.get().0, value);
    }

    fn wanted(&self) -> i32 {
        let width = f64::from(self.widget.width());
        let position = match self.kept {
            Kept::StartPixels => self.value(),
            Kept::EndPixels => width - self.value(),
            Kept::Share => width * self.value(),
        };
        (position.round() as i32).min(self.widget.max_position()).max(self.widget.min_position())
    }

    fn place(&self) {
        self.is_placing.set(true);
        self.widget.set_position(self.wanted());
        self.is_placing.set(false);
    }
}
