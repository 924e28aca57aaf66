//! Requests, each as a card with all that it asks and the ways to answer it.

mod card;
mod context;
mod covered;
mod detail;
mod questions;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use adw::prelude::*;
use bullpen_dbus::Request;
use bullpen_model::request::ARMING;
pub use bullpen_model::request::takes_reason;

use self::card::Card;
pub use self::card::Verdict;
use super::parts::weakly;
use super::{avatar, parts};
use crate::link::Link;
use crate::team::{HostPeople, Person};

const MOST_PUT_ASIDE: usize = 100;

/// A request, and whose it is.
pub struct Asked<'a> {
    pub request: &'a Request,
    pub team: &'a HostPeople,
    pub link: Link,
}

impl Asked<'_> {
    fn key(&self) -> String {
        format!("{} {}", self.team.host, self.request.id)
    }
}

/// The message field under a conversation's card, in which the reason for a denial is typed.
pub struct ReasonField {
    pub widget: gtk::Widget,
    /// It denies with what has been typed, and returns whether there was anything.
    pub deny: Box<dyn Fn() -> bool>,
}

/// What the cards of one list share.
#[derive(Default)]
struct Setting {
    moved: Cell<Option<Instant>>,
    /// The Inbox has none, and its cards say whose they are.
    field: RefCell<Option<ReasonField>>,
}

impl Setting {
    fn is_armed(&self) -> bool {
        self.moved.get().is_none_or(|moved| moved.elapsed() >= ARMING)
    }
}

pub struct Cards {
    pub widget: gtk::Box,
    /// Cards that may come back, latest first: forms that the user has left, and all that were shown when the daemon went.
    put_aside: RefCell<Vec<(String, Card)>>,
    shown: RefCell<Vec<(String, Card)>>,
    setting: Rc<Setting>,
}

impl Cards {
    pub fn new() -> Self {
        let (put_aside, shown, setting) = Default::default();
        let cards = Self { widget: parts::column(10, &[]), put_aside, shown, setting };
        cards.widget.connect_map(weakly(&cards.setting, |setting| setting.moved.set(Some(Instant::now()))));
        cards
    }

    pub fn pin_above(&self, field: ReasonField) {
        self.widget.add_css_class("pinned");
        self.setting.field.replace(Some(field));
    }

    /// A card that stays keeps what has been typed and ticked in it.
    pub fn show(&self, requests: &[Asked<'_>], is_connected: bool) {
        self.widget.set_visible(!requests.is_empty());
        let keys = Vec::from_iter(requests.iter().map(Asked::key));
        if !self.shown.borrow().iter().map(|(key, _)| key).eq(&keys) {
            self.arrange(requests, keys, is_connected);
        }
        for ((_, card), asked) in self.shown.borrow().iter().zip(requests) {
            card.context.show(asked.request, &asked.team.home);
        }
    }

    /// The first card's request, if it is in sight.
    pub fn first(&self) -> Option<Request> {
        self.shown.borrow().first().filter(|_| self.widget.is_mapped()).map(|(_, card)| card.request.clone())
    }

    pub fn is_armed(&self) -> bool {
        self.setting.is_armed()
    }

    /// Presses a button of the first card. Returns whether that has answered it. A form that lacks an answer gets
    /// the keyboard instead.
    pub fn answer(&self, verdict: Verdict) -> bool {
        let (button, form) = match self.shown.borrow().first() {
            Some((_, card)) => (card.button(verdict).filter(WidgetExt::is_mapped), card.form.clone()),
            None => return false,
        };
        match button {
            Some(button) if button.is_sensitive() => self.is_armed().then(|| button.emit_clicked()).is_some(),
            Some(_) => {
                form.inspect(|form| form.focus_unanswered());
                false
            }
            None => false,
        }
    }

    fn arrange(&self, requests: &[Asked<'_>], keys: Vec<String>, is_connected: bool) {
        let (mut shown, mut put_aside) = (self.shown.borrow_mut(), self.put_aside.borrow_mut());
        for (key, card) in shown.extract_if(.., |(key, _)| !keys.contains(key)) {
            self.widget.remove(&card.widget);
            if !is_connected || (card.form.is_some() && card.widget.is_sensitive()) {
                put_aside.insert(0, (key, card));
            }
        }
        put_aside.truncate(MOST_PUT_ASIDE);
        for (place, (asked, key)) in requests.iter().zip(keys).enumerate() {
            if shown.get(place).is_none_or(|(there, _)| *there != key) {
                let kept = put_aside.extract_if(.., |(own, _)| *own == key).next();
                let card = kept.map_or_else(|| Card::new(asked, &self.setting), |(_, card)| card);
                self.widget
                    .insert_child_after(&card.widget, shown[..place].last().map(|(_, above)| &above.widget));
                shown.insert(place, (key, card));
            }
        }
        self.setting.moved.set(Some(Instant::now()));
    }
}

pub fn person_button(person: &Person) -> gtk::Button {
    let name = gtk::Label::builder()
        .label(&person.name)
        .css_classes(["heading"])
        .ellipsize(gtk::pango::EllipsizeMode::End);
    let (portrait, title) =
        (avatar::new(26, person.look), parts::line(&person.title, &["caption", "dim-label"]));
    let host = parts::host_badge(&person.host);
    let content = parts::row(
        8,
        &[portrait.upcast_ref(), name.build().upcast_ref(), host.upcast_ref(), title.upcast_ref()],
    );
    let button = gtk::Button::builder().child(&content).css_classes(["flat", "asker"]).build();
    parts::set_spoken(&button, &format!("Open {}", person.full_name()));
    parts::set_opens(&button, person.place());
    button
}
