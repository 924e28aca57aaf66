//! One room's messages, and the field to write there.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::Client;
use bullpen_dbus::hive::{Event, Events, Room};
use gtk::glib;
use serde_json::{Value, json};

use super::events::{self, Faces, shown_name};
use super::room_title;
use crate::link::ChosenLink;
use crate::widgets::parts::{self, weakly};

/// Older rows go while the view follows the end.
const MOST_ROWS: usize = 150;

pub struct RoomView {
    pub widget: gtk::Box,
    link: ChosenLink,
    members: gtk::Label,
    pause: gtk::Box,
    earlier: gtk::Button,
    list: gtk::Box,
    scroll: gtk::Adjustment,
    field: gtk::Entry,
    room: RefCell<(Room, Faces)>,
    rows: RefCell<VecDeque<(u64, gtk::Box)>>,
    /// By room.
    drafts: RefCell<HashMap<String, String>>,
    follows: Cell<bool>,
}

impl RoomView {
    pub fn new(link: ChosenLink) -> Rc<Self> {
        let (members, resume) =
            (parts::line("", &["caption", "dim-label", "members"]), parts::button("Resume", &[]));
        let pause = parts::row(
            8,
            &[parts::line("Paused: nobody is woken", &["heading"]).upcast_ref(), resume.upcast_ref()],
        );
        let (earlier, list) = (parts::button("Show Earlier", &["flat"]), parts::column(12, &[]));
        let content = parts::column(8, &[earlier.upcast_ref(), list.upcast_ref()]);
        let scroller = gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never).vexpand(true);
        let scroller = scroller.child(&parts::viewport(&content)).build();
        let (field, send) =
            (gtk::Entry::builder().hexpand(true).build(), parts::icon_button("go-up-symbolic", "Send", &[]));
        let composer = parts::row(6, &[field.upcast_ref(), send.upcast_ref()]);
        pause.add_css_class("link-banner");
        content.add_css_class("events");
        composer.add_css_class("bar");
        let widget = parts::column(
            0,
            &[members.upcast_ref(), pause.upcast_ref(), scroller.upcast_ref(), composer.upcast_ref()],
        );
        let (scroll, (room, rows, drafts)) = (scroller.vadjustment(), Default::default());
        let view = Rc::new(Self {
            widget,
            link,
            members,
            pause,
            earlier,
            list,
            scroll,
            field,
            room,
            rows,
            drafts,
            follows: true.into(),
        });
        view.field.connect_activate(weakly(&view, Self::send));
        send.connect_clicked(weakly(&view, Self::send));
        resume.connect_clicked(weakly(&view, |view| {
            let (client, id) = (view.link.client(), view.id());
            parts::attempt(&view.widget, async move { Ok(client?.resume_room(&id).await?) });
        }));
        view.earlier
            .connect_clicked(weakly(&view, |view| parts::attempt(&view.widget, view.clone().load_earlier())));
        view.scroll.connect_value_changed(weakly(&view, |view| {
            view.follows.set(view.scroll.value() >= view.end() - 1.0)
        }));
        view.scroll.connect_changed(weakly(&view, |view| {
            // A value that is set during the layout is not drawn until the next.
            let (scroll, end) = (view.scroll.clone(), view.end());
            view.follows.get().then(|| glib::idle_add_local_once(move || scroll.set_value(end)));
        }));
        view
    }

    fn id(&self) -> String {
        self.room.borrow().0.id.clone()
    }

    fn end(&self) -> f64 {
        self.scroll.upper() - self.scroll.page_size()
    }

    pub fn forget(&self) {
        parts::clear(&self.list);
        self.rows.take();
        self.follows.set(true);
        self.earlier.set_visible(false);
    }

    pub async fn show(&self, client: &Client, room: Room, faces: Faces) -> Result<()> {
        let (before, _) = self.room.replace((room.clone(), faces));
        let last = self
            .rows
            .borrow()
            .back()
            .map(|(seq, _)| *seq)
            .filter(|last| before.id == room.id && *last <= room.latest);
        if before.id != room.id {
            let mut drafts = self.drafts.borrow_mut();
            drafts.insert(before.id, self.field.text().into());
            self.field.set_text(&drafts.remove(&room.id).unwrap_or_default());
        }
        let prompt = format!("Message {}", room_title(&room));
        self.field.set_placeholder_text(Some(&prompt));
        parts::set_spoken(&self.field, &prompt);
        self.members.set_text(&Vec::from_iter(room.members.iter().map(|name| shown_name(name))).join(", "));
        self.pause.set_visible(room.paused);
        last.is_none().then(|| self.forget());

        let mut page: Events =
            client.hive("hive_room_events", json!({"room": room.id, "after": last})).await?;
        if last.is_some() && page.more {
            page = client.hive("hive_room_events", json!({"room": room.id})).await?;
            self.forget();
        }
        let mut rows = self.rows.borrow_mut();
        self.earlier.set_visible(self.earlier.get_visible() || page.more);
        for event in &page.events {
            self.list.append(&rows.push_back_mut((event.seq, self.row(event))).1);
        }
        while let Some((_, row)) =
            (self.follows.get() && rows.len() > MOST_ROWS).then(|| rows.pop_front()).flatten()
        {
            self.list.remove(&row);
            self.earlier.set_visible(true);
        }
        Ok(())
    }

    async fn load_earlier(self: Rc<Self>) -> Result<()> {
        let first = || self.rows.borrow().front().map(|(seq, _)| *seq);
        let (before, client) = (first(), self.link.client()?);
        let page: Events =
            client.hive("hive_room_events", json!({"room": self.id(), "before": before})).await?;
        if first() == before {
            self.follows.set(false);
            self.earlier.set_visible(page.more);
            for event in page.events.iter().rev() {
                self.list.prepend(&self.rows.borrow_mut().push_front_mut((event.seq, self.row(event))).1);
            }
        }
        Ok(())
    }

    fn row(&self, event: &Event) -> gtk::Box {
        let (row, column) = events::row(event, &self.room.borrow().1);
        for name in &event.artifacts {
            let (icon, verb) =
                (gtk::Image::from_icon_name("mail-attachment-symbolic"), gtk::Label::new(Some("Open")));
            let content = parts::row(6, &[icon.upcast_ref(), verb.upcast_ref()]);
            let button = gtk::Button::builder().child(&content).halign(gtk::Align::Start).build();
            let line = parts::row(8, &[button.upcast_ref(), parts::line(name, &[]).upcast_ref()]);
            parts::set_spoken(&button, &format!("Open {name}"));
            let (link, room, name) = (self.link.clone(), self.id(), name.clone());
            button.connect_clicked(move |button| {
                parts::attempt(
                    button,
                    show_artifact(button.clone(), link.client(), json!({"room": room, "artifact": name})),
                );
            });
            column.append(&line);
        }
        row
    }

    /// The text stays in the field until the daemon has it.
    fn send(self: &Rc<Self>) {
        let (view, text, room) = (self.clone(), self.field.text(), self.id());
        if text.trim().is_empty() || !self.field.is_editable() {
            return;
        }
        self.field.set_editable(false);
        parts::attempt(&self.widget, async move {
            let post = json!({"room": room, "content": text.as_str()});
            let outcome =
                async { anyhow::Ok(view.link.client()?.hive::<Value>("hive_room_post", post).await?) }.await;
            view.field.set_editable(true);
            outcome?;
            view.drafts.borrow_mut().remove(&room);
            (view.id() == room).then(|| view.field.set_text(""));
            view.follows.set(true);
            Ok(())
        });
    }
}

async fn show_artifact(from: gtk::Button, client: Result<Client>, which: Value) -> Result<()> {
    let artifact: Value = client?.hive("hive_room_info", which).await?;
    let text = gtk::TextView::builder()
        .editable(false)
        .monospace(true)
        .wrap_mode(gtk::WrapMode::WordChar)
        .css_classes(["form"])
        .build();
    text.buffer().set_text(&artifact["content"].as_str().unwrap_or_default().replace('\0', "\u{fffd}"));
    let window = gtk::Window::builder()
        .title(artifact["name"].as_str().unwrap_or_default())
        .default_width(720)
        .default_height(560);
    let window = window
        .titlebar(&adw::HeaderBar::new())
        .child(&gtk::ScrolledWindow::builder().child(&text).build())
        .build();
    let keys = gtk::ShortcutController::new();
    keys.add_shortcut(gtk::Shortcut::new(
        gtk::ShortcutTrigger::parse_string("Escape"),
        Some(gtk::NamedAction::new("window.close")),
    ));
    window.add_controller(keys);
    window.set_transient_for(from.root().and_downcast_ref::<gtk::Window>());
    window.present();
    Ok(())
}
