//! A line under the header for each host whose daemon is not connected.

use std::cell::RefCell;
use std::collections::HashMap;

use gtk::prelude::*;

use super::parts;
use crate::link::{Link, Status};

struct Banner {
    row: gtk::Box,
    text: gtk::Label,
    button: gtk::Button,
}

pub struct Banners {
    pub widget: gtk::Box,
    by_host: RefCell<HashMap<String, Banner>>,
}

impl Banners {
    pub fn new() -> Self {
        Self { widget: parts::column(0, &[]), by_host: RefCell::default() }
    }

    pub fn show(&self, link: &Link, status: &Status) {
        let Some(text) = status.trouble(link.host()) else { return self.remove(link.host()) };
        let verb = if matches!(status, Status::Stopped) { "Start" } else { "Retry" };
        let mut by_host = self.by_host.borrow_mut();
        let banner = by_host.entry(link.host().to_owned()).or_insert_with(|| self.add(link.clone()));
        parts::show_text(&banner.text, &text);
        banner.row.set_visible(banner.row.get_visible() || banner.button.label().as_deref() != Some(verb));
        banner.button.set_label(verb);
    }

    pub fn remove(&self, host: &str) {
        self.by_host.borrow_mut().remove(host).inspect(|banner| self.widget.remove(&banner.row));
    }

    fn add(&self, link: Link) -> Banner {
        let text = gtk::Label::builder().css_classes(["heading"]).hexpand(true).wrap(true);
        let (text, button) = (text.wrap_mode(gtk::pango::WrapMode::WordChar).build(), parts::button("", &[]));
        let is_remote = !link.host().is_empty();
        button.connect_clicked(move |_| link.start_daemon());
        let row = parts::row(12, &[text.upcast_ref(), button.upcast_ref()]);
        row.add_css_class("link-banner");
        // A machine may be switched off for days. Its line comes back the next time that it is lost.
        if is_remote {
            let (close, hidden) =
                (parts::icon_button("window-close-symbolic", "Dismiss", &["flat"]), row.downgrade());
            close.connect_clicked(move |_| drop(hidden.upgrade().inspect(|row| row.set_visible(false))));
            row.append(&close);
        }
        self.widget.append(&row);
        Banner { row, text, button }
    }
}
