//! Completes slash commands. The focus stays in the text, which passes its keys on.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::{Command, Error};
use gtk::gdk::Key;

use super::typed;
use crate::link::ChosenLink;
use crate::widgets::parts::{self, weakly};

const MOST_LISTED: usize = 200;
/// Five rows and a half, which shows that there are more.
const MOST_PIXELS: i32 = 228;

pub struct Commands {
    pub widget: gtk::ScrolledWindow,
    list: gtk::ListBox,
    link: ChosenLink,
    text: gtk::TextView,
    addressee: RefCell<Option<String>>,
    /// Asked for anew with each message that starts with a slash.
    known: RefCell<Option<Vec<Command>>>,
    shown: RefCell<Vec<Command>>,
}

impl Commands {
    pub fn new(link: ChosenLink, text: gtk::TextView) -> Rc<Self> {
        let list = gtk::ListBox::new();
        parts::set_spoken(&list, "Commands");
        let widget = gtk::ScrolledWindow::builder().css_classes(["commands"]).can_focus(false).visible(false);
        let widget = widget.hscrollbar_policy(gtk::PolicyType::Never).propagate_natural_height(true);
        let widget = widget.max_content_height(MOST_PIXELS).child(&list).build();
        let (addressee, known, shown) = Default::default();
        let commands = Rc::new(Self { widget, list, link, text, addressee, known, shown });
        commands.text.buffer().connect_changed(weakly(&commands, Self::update));
        let weak = Rc::downgrade(&commands);
        commands.list.connect_row_activated(move |_, row| {
            _ = weak.upgrade().map(|commands| commands.complete(row.index()));
        });
        commands
    }

    pub fn set_addressee(&self, who: Option<&str>) {
        self.addressee.replace(who.map(str::to_owned));
    }

    pub fn takes_key(&self, key: Key) -> bool {
        let Some(chosen) = self.list.selected_row().filter(|_| self.widget.get_visible()) else {
            return false;
        };
        let count = self.shown.borrow().len() as i32;
        let step = |by: i32| {
            let row = self.list.row_at_index((chosen.index() + by).rem_euclid(count));
            self.list.select_row(row.as_ref());
            if let Some(place) = row.and_then(|row| row.compute_bounds(&self.list)) {
                self.widget.vadjustment().clamp_page(place.y().into(), (place.y() + place.height()).into());
            }
        };
        match key {
            Key::Up => step(-1),
            Key::Down => step(1),
            Key::Escape => self.widget.set_visible(false),
            Key::Tab | Key::Return | Key::KP_Enter => return self.complete(chosen.index()),
            _ => return false,
        }
        true
    }

    /// Returns `false` if it is typed in full already.
    fn complete(&self, place: i32) -> bool {
        let Some(whole) = self.shown.borrow().get(place as usize).map(|command| format!("/{}", command.name))
        else {
            return false;
        };
        let is_news = typed(&self.text).trim_end() != whole;
        if is_news {
            self.text.buffer().set_text(&format!("{whole} "));
        }
        is_news
    }

    fn update(self: &Rc<Self>) {
        let (text, who) = (typed(&self.text), self.addressee.borrow().clone());
        let Some((rest, who)) = text.strip_prefix('/').zip(who) else {
            self.known.take();
            return self.widget.set_visible(false);
        };
        if self.known.borrow().is_none() {
            self.known.replace(Some(Vec::new()));
            let commands = self.clone();
            parts::attempt(&self.text, async move {
                let all = match commands.link.client()?.commands(&who).await {
                    // The card above the field says so already.
                    Err(Error::NotTrusted(_)) => return Ok(()),
                    all => all?,
                };
                commands.known.borrow_mut().iter_mut().for_each(|known| known.clone_from(&all));
                commands.update();
                Ok(())
            });
        }
        // Once the name is whole, its row stays as the hint for what follows.
        let (word, is_whole) =
            rest.split_once(char::is_whitespace).map_or((rest, false), |(word, _)| (word, true));
        let word = word.to_lowercase();
        let mut fitting: Vec<Command> = self.known.borrow().iter().flatten().cloned().collect();
        fitting.retain(|one| {
            if is_whole { one.name.to_lowercase() == word } else { one.name.to_lowercase().contains(&word) }
        });
        fitting.sort_by_key(|one| (one.name != word, !one.name.starts_with(&word)));
        fitting.truncate(MOST_LISTED);
        while let Some(row) = self.list.row_at_index(0) {
            self.list.remove(&row);
        }
        fitting.iter().for_each(|command| self.list.append(&row(command)));
        self.list.select_row(self.list.row_at_index(0).as_ref().filter(|_| !is_whole));
        self.widget.vadjustment().set_value(0.0);
        self.widget.set_visible(!fitting.is_empty());
        self.shown.replace(fitting);
    }
}

fn row(Command { name, description, hint }: &Command) -> gtk::Box {
    let name = gtk::Label::builder().label(format!("/{name}")).css_classes(["heading"]);
    let name = name.ellipsize(gtk::pango::EllipsizeMode::End).build();
    let usage = parts::row(
        8,
        &[name.upcast_ref(), parts::line(hint, &["dim-label", "monospace", "caption"]).upcast_ref()],
    );
    parts::column(0, &[usage.upcast_ref(), parts::line(description, &["caption", "dim-label"]).upcast_ref()])
}
