//! The Office page: the office, and beside it or over it the lists or one conversation.

use std::cell::Cell;
use std::rc::Rc;

use adw::prelude::*;

use crate::settings::Settings;
use crate::widgets::divider::{Divider, Kept};
use crate::widgets::parts;

/// What the office keeps of the page, however wide the sidebar would like to be.
const LEAST_OFFICE: i32 = 200;

/// What the sidebar has. Each has a width of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    List,
    Inbox,
    Conversation,
    Terminal,
}

pub struct Sidebar {
    pub slot: adw::Bin,
    divider: Rc<Divider>,
    office: gtk::Overlay,
    floats: Cell<bool>,
}

impl Sidebar {
    pub fn new(settings: &Rc<Settings>, office: &gtk::Overlay) -> Self {
        let (divider, slot) = (Divider::new(settings, Kept::EndPixels, "office-list", 0.0), adw::Bin::new());
        slot.set_overflow(gtk::Overflow::Hidden);
        office.set_width_request(LEAST_OFFICE);
        divider.widget.set_start_child(Some(office));
        divider.widget.set_end_child(Some(&slot));
        Self { slot, divider, office: office.clone(), floats: Cell::default() }
    }

    pub fn page(&self) -> &gtk::Paned {
        &self.divider.widget
    }

    /// `page_width` is zero if it is not known yet.
    pub fn fit(&self, content: Content, page_width: i32) {
        match content {
            Content::List => self.divider.set_role("office-list", 320.0),
            Content::Inbox => self.divider.set_role("office-inbox", 480.0),
            Content::Conversation => self.divider.set_role("office-conversation", 560.0),
            // Eighty columns in the usual font, with some to spare.
            Content::Terminal => self.divider.set_role("office-terminal", 700.0),
        }
        let room = if page_width == 0 { i32::MAX } else { (page_width - LEAST_OFFICE).max(0) };
        self.slot.set_width_request(if self.floats.get() {
            room.min(self.divider.value() as i32)
        } else {
            -1
        });
    }

    pub fn set_floats(&self, floats: bool) {
        if self.floats.replace(floats) == floats {
            return;
        }
        parts::release_focus(&self.slot);
        if floats {
            self.page().set_end_child(gtk::Widget::NONE);
            self.office.add_overlay(&self.slot);
        } else {
            self.office.remove_overlay(&self.slot);
            self.page().set_end_child(Some(&self.slot));
        }
        parts::set_class(&self.slot, "floating-sidebar", floats);
        self.slot.set_halign(if floats { gtk::Align::End } else { gtk::Align::Fill });
    }

    /// How many pixels of the office lie under it.
    pub fn covered(&self) -> i32 {
        if self.floats.get() { self.slot.measure(gtk::Orientation::Horizontal, -1).0 } else { 0 }
    }
}
