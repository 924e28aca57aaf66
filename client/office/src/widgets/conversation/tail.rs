//! What comes after the transcript's last line: a reply that is being written, and the user's
//! messages that are on their way. Each goes once the transcript has it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{Client, Delivery, DeliveryState, Delta, DeltaKind, Message};
use gtk::glib;

use super::message::bubble;
use crate::link::ChosenLink;
use crate::subject::Topic;
use crate::widgets::markdown_view::MarkdownView;
use crate::widgets::parts;
use crate::words;

/// Faster than anybody reads, and far less often than words arrive.
const REDRAW: Duration = Duration::from_millis(40);

struct Block {
    /// With all of its text so far.
    delta: Delta,
    view: MarkdownView,
}

pub struct Tail {
    pub widget: gtk::Box,
    link: ChosenLink,
    /// In the order of a turn: the message that it took, its reply, and the messages that wait.
    taken: gtk::Box,
    reply: gtk::Box,
    waiting: gtk::Box,
    followed: RefCell<Option<String>>,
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
            followed: RefCell::default(),
            blocks: RefCell::default(),
            is_stale: Cell::default(),
            deliveries: RefCell::default(),
            shown: RefCell::default(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.borrow().is_empty() && self.shown.borrow().is_empty()
    }

    pub fn clear(&self) {
        self.followed.take();
        self.keep_blocks(|_, _| false);
    }

    pub async fn follow(&self, client: &Client, topic: &Topic) -> Result<()> {
        let wanted = topic.thread().filter(|thread| thread.run.is_none()).map(|thread| thread.session);
        if *self.followed.borrow() != wanted {
            // Only a session that was not followed is sent from the start of its turn.
            client.follow(&[""; 0]).await?;
            self.clear();
            self.followed.replace(wanted.clone());
            client.follow(wanted.as_deref().as_slice()).await?;
        }
        Ok(())
    }

    pub fn add(self: &Rc<Self>, delta: &Delta) {
        let is_same = |known: &Delta| (&known.reply, known.block) == (&delta.reply, delta.block);
        if self.followed.borrow().as_ref() != Some(&delta.session) {
            return;
        }
        if delta.kind == DeltaKind::Dropped {
            return self.keep_blocks(|_, known| !is_same(known));
        }
        let mut blocks = self.blocks.borrow_mut();
        match blocks.iter_mut().find(|block| is_same(&block.delta)) {
            Some(block) => block.delta.text.push_str(&delta.text),
            None => {
                let view = MarkdownView::new("");
                ["dim-label", "thought"].into_iter().for_each(|class| {
                    parts::set_class(&view.widget, class, delta.kind == DeltaKind::Thinking)
                });
                self.reply.append(&view.widget);
                blocks.push(Block { delta: delta.clone(), view });
            }
        }
        if !self.is_stale.replace(true) {
            let tail = self.clone();
            glib::timeout_add_local_once(REDRAW, move || {
                tail.is_stale.set(false);
                tail.blocks.borrow_mut().iter_mut().for_each(|block| block.view.set(&block.delta.text));
            });
        }
    }

    pub fn set_deliveries(&self, deliveries: Vec<Delivery>) {
        self.deliveries.replace(deliveries);
    }

    pub fn leave_out<'a>(&self, transcript: impl Iterator<Item = &'a Message> + Clone) {
        let ids: HashSet<&str> = transcript.clone().map(|message| &*message.id).collect();
        // A transcript that has a reply has those before it too, on this page or an earlier one.
        let written = self.blocks.borrow().iter().rposition(|block| ids.contains(&*block.delta.reply));
        self.keep_blocks(|place, _| Some(place) > written);

        let latest = transcript.map(|message| message.time_usec).max().unwrap_or(0);
        let mut deliveries = self.deliveries.borrow().clone();
        deliveries.retain(|one| {
            !ids.contains(&*one.id) && (one.state != DeliveryState::Delivered || one.time_usec > latest)
        });
        if *self.shown.borrow() != deliveries {
            [&self.taken, &self.waiting].into_iter().for_each(parts::clear);
            for delivery in &deliveries {
                if delivery.state == DeliveryState::Delivered { &self.taken } else { &self.waiting }
                    .append(&self.view_of(delivery));
            }
            self.shown.replace(deliveries);
        }
    }

    fn keep_blocks(&self, is_kept: impl Fn(usize, &Delta) -> bool) {
        let blocks = self.blocks.take().into_iter().enumerate();
        let (kept, gone): (Vec<_>, Vec<_>) = blocks.partition(|(place, block)| is_kept(*place, &block.delta));
        gone.iter().for_each(|(_, block)| self.reply.remove(&block.view.widget));
        self.blocks.replace(kept.into_iter().map(|(_, block)| block).collect());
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
