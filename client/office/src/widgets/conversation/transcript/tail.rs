//! What comes after the transcript's last line: a reply that is being written, and the user's
//! messages that are on their way. Each goes once the transcript has it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{Delivery, DeliveryState, Delta, DeltaKind, Message, MessageKind};
use gtk::glib;

use super::row::{self, bubble};
use crate::link::ChosenLink;
use crate::replies::{self, Stream, is_same_block};
use crate::subject::Thread;
use crate::widgets::markdown_view::MarkdownView;
use crate::widgets::parts;
use crate::words;

/// Faster than anybody reads, and far less often than words arrive.
const REDRAW: Duration = Duration::from_millis(40);

struct Block {
    /// With the text that is shown.
    delta: Delta,
    view: MarkdownView,
    row: gtk::Box,
}

pub struct Tail {
    pub widget: gtk::Box,
    link: ChosenLink,
    /// In the order of a turn: the message that it took, its reply, and the messages that wait.
    taken: gtk::Box,
    reply: gtk::Box,
    waiting: gtk::Box,
    stream: RefCell<Stream>,
    blocks: RefCell<Vec<Block>>,
    is_stale: Cell<bool>,
    deliveries: RefCell<Vec<Delivery>>,
    shown: RefCell<Vec<Delivery>>,
}

impl Tail {
    pub fn new(link: ChosenLink) -> Rc<Self> {
        let [taken, reply, waiting] = std::array::from_fn(|_| parts::column(8, &[]));
        Rc::new(Self {
            widget: parts::column(0, &[taken.upcast_ref(), reply.upcast_ref(), waiting.upcast_ref()]),
            link,
            taken,
            reply,
            waiting,
            stream: RefCell::default(),
            blocks: RefCell::default(),
            is_stale: Cell::default(),
            deliveries: RefCell::default(),
            shown: RefCell::default(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.stream.borrow().borrow().is_empty() && self.shown.borrow().is_empty()
    }

    pub fn close(&self) {
        self.stream.take();
        self.deliveries.take();
        self.drop_gone();
        // Or else the daemon would go on streaming what nobody reads.
        let link = self.link.get();
        glib::spawn_future_local(async move { anyhow::Ok(link.replies.follow(&link.client()?).await?) });
    }

    pub async fn follow(self: &Rc<Self>, thread: Option<&Thread>) -> Result<()> {
        let (link, session) = (self.link.get(), thread.filter(|thread| thread.run.is_none()));
        self.stream.replace(session.map(|thread| link.replies.of(&thread.session)).unwrap_or_default());
        link.replies.follow(&link.client()?).await?;
        self.redraw_soon();
        Ok(())
    }

    pub fn redraw_soon(self: &Rc<Self>) {
        if !self.is_stale.replace(true) {
            let tail = self.clone();
            glib::timeout_add_local_once(REDRAW, move || tail.redraw());
        }
    }

    fn redraw(&self) {
        self.is_stale.set(false);
        self.drop_gone();
        let mut blocks = self.blocks.borrow_mut();
        for delta in self.stream.borrow().borrow().iter() {
            let place =
                blocks.iter().position(|block| is_same_block(&block.delta, delta)).unwrap_or_else(|| {
                    let view = MarkdownView::new("");
                    let row = row::reply(&view, None);
                    ["dim-label", "thought"]
                        .into_iter()
                        .for_each(|class| parts::set_class(&row, class, delta.kind == DeltaKind::Thinking));
                    self.reply.append(&row);
                    blocks.push(Block { delta: Delta { text: String::new(), ..delta.clone() }, view, row });
                    blocks.len() - 1
                });
            let block = &mut blocks[place];
            if block.delta.text != delta.text {
                block.delta.text.clone_from(&delta.text);
                block.view.grow(&delta.text);
            }
        }
    }

    /// The view that has shown this reply so far, so that a long one need not be laid out again.
    pub fn take_view_of(&self, message: &Message) -> Option<MarkdownView> {
        let is_it = |block: &mut Block| {
            (message.kind, block.delta.kind) == (MessageKind::Text, DeltaKind::Text)
                && block.delta.reply == message.id
                && message.text.starts_with(&block.delta.text)
        };
        let Block { view, row, .. } = self.blocks.borrow_mut().extract_if(.., is_it).next()?;
        parts::release_focus(&row);
        row.remove(&view.widget);
        self.reply.remove(&row);
        Some(view)
    }

    pub fn set_deliveries(&self, deliveries: Vec<Delivery>) {
        self.deliveries.replace(deliveries);
    }

    pub fn leave_out(&self, transcript: &[Message]) {
        replies::drop_written(&self.stream.borrow(), transcript);
        self.drop_gone();

        let deliveries = replies::unwritten(self.deliveries.borrow().clone(), transcript);
        if *self.shown.borrow() != deliveries {
            [&self.taken, &self.waiting].into_iter().for_each(parts::clear);
            for delivery in &deliveries {
                if delivery.state == DeliveryState::Delivered { &self.taken } else { &self.waiting }
                    .append(&self.view_of(delivery));
            }
            self.shown.replace(deliveries);
        }
    }

    fn drop_gone(&self) {
        let stream = self.stream.borrow();
        let is_gone =
            |block: &mut Block| !stream.borrow().iter().any(|delta| is_same_block(delta, &block.delta));
        self.blocks.borrow_mut().extract_if(.., is_gone).for_each(|block| self.reply.remove(&block.row));
    }

    fn view_of(&self, delivery: &Delivery) -> gtk::Box {
        let images = "[Image]\n\n".repeat(delivery.images as usize);
        let view = parts::column(2, &[bubble(format!("{images}{}", delivery.text).trim_end()).upcast_ref()]);
        let (note, class) = match delivery.state {
            DeliveryState::Delivered => return view,
            DeliveryState::Undelivered => (format!("Not delivered: {}", delivery.error), "error"),
            DeliveryState::Unconfirmed => {
                ("Unconfirmed: its terminal has not read it yet".to_owned(), "dim-label")
            }
            _ if delivery.due_usec > 0 => {
                (format!("Goes {}, when the limit resets", words::at(delivery.due_usec)), "dim-label")
            }
            _ if delivery.after => ("Waiting for the turn to end".to_owned(), "dim-label"),
            _ => ("Waiting to be read".to_owned(), "dim-label"),
        };
        let note = parts::prose(&note, &["caption", class]);
        note.set_xalign(1.0);
        note.set_yalign(0.5);
        let remarks = parts::row(6, &[note.upcast_ref()]);
        for (label, resends) in [("Send Again", true), ("Discard", false)]
            .into_iter()
            .filter(|(_, resends)| delivery.state != DeliveryState::Queued || !resends)
        {
            let (button, link, id) =
                (parts::button(label, &["chip"]), self.link.clone(), delivery.id.clone());
            button.connect_clicked(move |button| {
                let (client, id) = (link.client(), id.clone());
                parts::attempt(button, async move {
                    Ok(if resends {
                        client?.resend(&id).await.map(drop)
                    } else {
                        client?.discard(&id).await
                    }?)
                });
            });
            remarks.append(&button);
        }
        view.add_css_class("unread");
        view.append(&remarks);
        view
    }
}
