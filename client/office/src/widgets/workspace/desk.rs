//! The Desk page: the lists, and up to three conversations side by side.

use std::rc::Rc;

use adw::prelude::*;

use crate::settings::Settings;
use crate::widgets::conversation::LEAST_WIDTH;
use crate::widgets::divider::{Divider, Kept};
use crate::widgets::parts;
use crate::widgets::responsive::Responsive;

pub const MOST_COLUMNS: usize = 3;
const LIST_WIDTH: f64 = 320.0;
/// The cards of the Inbox need more room than rows do.
const INBOX_WIDTH: f64 = 440.0;

pub struct Desk {
    pub widget: Responsive,
    pub list_slot: adw::Bin,
    slots: [adw::Bin; MOST_COLUMNS],
    /// After the list, after the first conversation, and after the second.
    dividers: [Rc<Divider>; 3],
    columns: gtk::Box,
    invitation: adw::StatusPage,
}

impl Desk {
    pub fn new(settings: &Rc<Settings>) -> Self {
        let dividers = [
            Divider::new(settings, Kept::StartPixels, "list", LIST_WIDTH),
            Divider::new(settings, Kept::Share, "first-of-two", 0.5),
            Divider::new(settings, Kept::Share, "second-of-three", 0.5),
        ];
        let (list_slot, slots) = (adw::Bin::new(), [(); MOST_COLUMNS].map(|()| adw::Bin::new()));
        let start = parts::button("Start a Session", &["pill", "suggested-action"]);
        start.set_action_name(Some("win.new"));
        start.set_halign(gtk::Align::Center);
        let invitation = adw::StatusPage::builder()
            .icon_name("chat-message-new-symbolic")
            .title("No Conversation Is Open")
            .description("Choose one from the list. With Ctrl held down, it opens beside the others.")
            .hexpand(true)
            .child(&start)
            .build();
        let [list, first, second] = dividers.each_ref().map(|divider| &divider.widget);
        let columns = parts::row(0, &[invitation.upcast_ref(), first.upcast_ref()]);
        list.set_start_child(Some(&list_slot));
        list.set_end_child(Some(&columns));
        first.set_start_child(Some(&slots[0]));
        first.set_end_child(Some(second));
        second.set_start_child(Some(&slots[1]));
        second.set_end_child(Some(&slots[2]));
        Self { widget: Responsive::new(list), list_slot, slots, dividers, columns, invitation }
    }

    /// How many conversations there is room for.
    pub fn room(&self, has_list: bool) -> usize {
        let list = if has_list { LIST_WIDTH as i32 } else { 0 };
        match self.widget.last_width() {
            0 => MOST_COLUMNS,
            width => (((width - list) / LEAST_WIDTH).max(1) as usize).min(MOST_COLUMNS),
        }
    }

    /// With `is_narrow`, the list takes the whole page while no conversation is open.
    pub fn show(&self, conversations: &[&Responsive], has_list: bool, is_narrow: bool) {
        for (place, slot) in self.slots.iter().enumerate() {
            match conversations.get(place) {
                Some(conversation) => parts::move_into(slot, *conversation),
                None => parts::empty(slot),
            }
            slot.set_visible(place < conversations.len());
        }
        let [_, first, second] = &self.dividers;
        match conversations.len() {
            MOST_COLUMNS => first.set_role("first-of-three", 1.0 / 3.0),
            2 => first.set_role("first-of-two", 0.5),
            _ => {}
        }
        first.widget.set_visible(!conversations.is_empty());
        second.widget.set_visible(conversations.len() > 1);
        self.invitation.set_visible(conversations.is_empty());
        self.list_slot.set_visible(has_list);
        self.columns.set_visible(!(is_narrow && has_list));
        parts::set_class(&self.columns, "several", conversations.len() > 1);
    }

    pub fn make_room_for_inbox(&self, is_shown: bool) {
        if is_shown {
            self.dividers[0].set_role("inbox", INBOX_WIDTH)
        } else {
            self.dividers[0].set_role("list", LIST_WIDTH)
        }
    }
}
