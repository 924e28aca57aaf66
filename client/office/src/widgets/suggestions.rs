//! A list of ways to complete what is being typed. The keyboard stays in the text, which passes its keys on.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use gtk::gdk::Key;

use super::parts;

/// Five rows and a half, which shows that there are more.
const MOST_PIXELS: i32 = 228;

#[derive(Default, PartialEq)]
pub struct Suggestion {
    /// What it puts into the text.
    pub text: String,
    /// What to type after it.
    pub hint: String,
    pub description: String,
}

/// It takes the text of a suggestion, and returns whether that has changed anything.
type Completer = Box<dyn Fn(&str) -> bool>;

pub struct Suggestions {
    pub widget: gtk::ScrolledWindow,
    list: gtk::ListBox,
    shown: RefCell<Vec<Suggestion>>,
    complete: Completer,
}

impl Suggestions {
    pub fn new(name: &str, complete: impl Fn(&str) -> bool + 'static) -> Rc<Self> {
        let list = gtk::ListBox::new();
        parts::set_spoken(&list, name);
        let widget =
            gtk::ScrolledWindow::builder().css_classes(["suggestions"]).can_focus(false).visible(false);
        let widget = widget.hscrollbar_policy(gtk::PolicyType::Never).propagate_natural_height(true);
        let widget = widget.max_content_height(MOST_PIXELS).child(&list).build();
        let suggestions =
            Rc::new(Self { widget, list, shown: RefCell::default(), complete: Box::new(complete) });
        let weak = Rc::downgrade(&suggestions);
        suggestions
            .list
            .connect_row_activated(move |_, row| _ = weak.upgrade().map(|own| own.choose(row.index())));
        suggestions
    }

    /// With `is_chosen`, Tab and Enter take the first.
    pub fn show(&self, suggestions: Vec<Suggestion>, is_chosen: bool) {
        self.widget.set_visible(!suggestions.is_empty());
        // A scroll bar is higher than one row, even while it is hidden.
        let bar = if suggestions.len() > 2 { gtk::PolicyType::Automatic } else { gtk::PolicyType::Never };
        self.widget.set_vscrollbar_policy(bar);
        if *self.shown.borrow() != suggestions {
            while let Some(row) = self.list.row_at_index(0) {
                self.list.remove(&row);
            }
            suggestions.iter().for_each(|suggestion| self.list.append(&suggestion.row()));
            self.shown.replace(suggestions);
        }
        self.list.select_row(self.list.row_at_index(0).as_ref().filter(|_| is_chosen));
        self.widget.vadjustment().set_value(0.0);
    }

    pub fn hide(&self) {
        self.widget.set_visible(false);
    }

    pub fn takes_key(&self, key: Key) -> bool {
        if !self.widget.get_visible() {
            return false;
        }
        let (chosen, count) =
            (self.list.selected_row().map(|row| row.index()), self.shown.borrow().len() as i32);
        let select = |place: i32| {
            let row = self.list.row_at_index(place.rem_euclid(count));
            self.list.select_row(row.as_ref());
            if let Some(place) = row.and_then(|row| row.compute_bounds(&self.list)) {
                self.widget.vadjustment().clamp_page(place.y().into(), (place.y() + place.height()).into());
            }
        };
        match (key, chosen) {
            (Key::Up, _) => select(chosen.unwrap_or(0) - 1),
            (Key::Down, _) => select(chosen.unwrap_or(-1) + 1),
            (Key::Escape, _) => self.hide(),
            (Key::Tab | Key::Return | Key::KP_Enter, Some(chosen)) => return self.choose(chosen),
            _ => return false,
        }
        true
    }

    fn choose(&self, place: i32) -> bool {
        let text = self.shown.borrow().get(place as usize).map(|chosen| chosen.text.clone());
        text.is_some_and(|text| (self.complete)(&text))
    }
}

impl Suggestion {
    fn row(&self) -> gtk::ListBoxRow {
        let name =
            gtk::Label::builder().label(&self.text).ellipsize(gtk::pango::EllipsizeMode::Start).build();
        let hint = parts::line(&self.hint, &["dim-label", "monospace", "caption"]);
        let row = parts::column(0, &[parts::row(8, &[name.upcast_ref(), hint.upcast_ref()]).upcast_ref()]);
        if !self.description.is_empty() {
            name.add_css_class("heading");
            row.append(&parts::line(&self.description, &["caption", "dim-label"]));
        }
        let row = gtk::ListBoxRow::builder().child(&row).build();
        parts::set_spoken(&row, &self.text);
        row
    }
}
