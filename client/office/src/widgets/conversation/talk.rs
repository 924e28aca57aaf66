//! The messages, the request that is open, and the message field: what every chat has.

use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::{Delivery, Request, RequestKind, Stage};

use super::composer::{Composer, Drafts};
use super::transcript::{Positions, Transcript};
use crate::link::ChosenLink;
use crate::subject::Topic;
use crate::team::HostPeople;
use crate::widgets::cards::{Asked, Cards};
use crate::widgets::parts;

/// What outlasts the view that a conversation is in.
#[derive(Clone, Default)]
pub struct Memory {
    drafts: Rc<Drafts>,
    positions: Positions,
}

pub struct Talk {
    pub transcript: Rc<Transcript>,
    pub cards: Rc<Cards>,
    pub composer: Rc<Composer>,
    /// It has the card and the field, and is no wider than the messages.
    pub foot: adw::Clamp,
    pub asking: gtk::Box,
    more: gtk::Label,
    link: ChosenLink,
}

impl Talk {
    /// Images may be dropped anywhere on `surroundings`.
    pub fn new(link: &ChosenLink, Memory { drafts, positions }: Memory, surroundings: &gtk::Box) -> Self {
        let (transcript, cards) = (Transcript::new(link.clone(), positions), Rc::new(Cards::new()));
        let (composer, more) =
            (Composer::new(link.clone(), drafts, &transcript, &cards, surroundings), parts::caption(""));
        let asking = parts::column(0, &[cards.widget.upcast_ref(), more.upcast_ref()]);
        let foot = adw::Clamp::builder().maximum_size(900).tightening_threshold(900).vexpand(false);
        let foot =
            foot.child(&parts::column(0, &[asking.upcast_ref(), composer.widget().upcast_ref()])).build();
        Self { transcript, cards, composer, foot, asking, more, link: link.clone() }
    }

    /// What comes straight from the snapshot.
    pub fn show_present(&self, topic: &Topic, team: &HostPeople) {
        let thread = topic.thread();
        let is_asked_here = |session: &String, run: &String| {
            thread.as_ref().is_some_and(|thread| {
                thread.session == *session && thread.run.as_ref().is_none_or(|own| own == run)
            })
        };
        // A repository's commands are asked for before their agent has a session.
        let held_up = topic.review(&team.snapshot).filter(|review| review.stage == Stage::Permission);
        let is_for_here = |request: &&Request| match request.kind {
            RequestKind::Commands => held_up.is_some_and(|review| review.name == request.from),
            _ => is_asked_here(&request.session, &request.run),
        };
        let requests = Vec::from_iter(team.snapshot.requests.iter().filter(is_for_here));
        let (first, link) = (requests.first().copied(), self.link.get());
        self.cards
            .show(&Vec::from_iter(first.map(|request| Asked { request, team, link })), team.is_connected);
        self.composer.set_request(first);
        let more = requests.len().saturating_sub(1);
        parts::show_text(
            &self.more,
            &if more > 0 { format!("{more} more after this") } else { String::new() },
        );
        let is_sent_here = |delivery: &&Delivery| topic.addressee() == Some(&delivery.session);
        self.transcript
            .show_deliveries(team.snapshot.deliveries.iter().filter(is_sent_here).cloned().collect());
    }
}
