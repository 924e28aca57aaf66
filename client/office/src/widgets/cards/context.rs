//! What a request belongs to: its prompt, its folder and branch, and its age.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::{Request, time_since};
use gtk::glib::{self, ControlFlow};

use crate::widgets::parts;
use crate::words::{self, Home};

pub struct Context {
    pub widget: gtk::Box,
    prompt: gtk::Label,
    place: gtk::Label,
    /// The folder and the branch, and when the request was made.
    known: RefCell<(String, u64)>,
}

impl Context {
    /// In a conversation, the prompt is in sight already.
    pub fn new(shows_prompt: bool) -> Rc<Self> {
        let (prompt, place) = (parts::line("", &["caption"]), parts::line("", &["caption", "dim-label"]));
        // The end of the line has the branch and the age.
        place.set_ellipsize(gtk::pango::EllipsizeMode::Start);
        let widget = parts::column(2, &[place.upcast_ref()]);
        shows_prompt.then(|| widget.prepend(&prompt));
        let context = Rc::new(Self { widget, prompt, place, known: RefCell::default() });
        let weak = Rc::downgrade(&context);
        glib::timeout_add_seconds_local(1, move || {
            let Some(context) = weak.upgrade() else { return ControlFlow::Break };
            context.show_age();
            ControlFlow::Continue
        });
        context
    }

    /// The prompt and the branch may become known after the request itself.
    pub fn show(&self, request: &Request, home: &Home) {
        let quoted =
            if request.prompt.is_empty() { String::new() } else { format!("“{}”", request.prompt) };
        parts::show_text(&self.prompt, &quoted);
        self.prompt.set_tooltip_text(Some(&request.prompt));
        self.known
            .replace((words::joined([&home.shorten(&request.folder), &request.branch]), request.time_usec));
        self.show_age();
    }

    fn show_age(&self) {
        let (place, time_usec) = &*self.known.borrow();
        parts::show_text(
            &self.place,
            &words::joined([place, &format!("asked {} ago", time_since(*time_usec))]),
        );
    }
}
