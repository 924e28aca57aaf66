//! Everything that waits for the user, longest first.

use std::cell::RefCell;

use adw::prelude::*;

use super::cards::{Asked, Cards, person_button};
use super::parts::{self, Placeholder};
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::team::Person;

pub struct Inbox {
    pub widget: gtk::Box,
    placeholder: Placeholder,
    hosts: Hosts,
    cards: Cards,
    /// Those whose prompt can be answered only in their terminal.
    others: gtk::Box,
    shown: RefCell<Vec<Person>>,
}

impl Inbox {
    pub fn new(hosts: Hosts) -> Self {
        let (cards, others) = (Cards::new(true), parts::column(10, &[]));
        let content = parts::column(10, &[cards.widget.upcast_ref(), others.upcast_ref()]);
        content.add_css_class("inbox");
        let scroller = gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never).vexpand(true);
        let scroller = scroller.child(&parts::viewport(&content)).build();
        let placeholder = Placeholder::instead_of(&scroller);
        let widget = parts::column(0, &[placeholder.widget.upcast_ref(), scroller.upcast_ref()]);
        Self { widget, placeholder, hosts, cards, others, shown: RefCell::default() }
    }

    /// Returns how many wait.
    pub fn show(&self, everyone: &AllPeople) -> usize {
        let mut requests = Vec::new();
        for (team, link) in everyone.teams().filter_map(|team| Some((team, self.hosts.get(&team.host)?))) {
            requests.extend(team.snapshot.requests.iter().map(|request| Asked {
                request,
                team,
                link: link.clone(),
            }));
        }
        requests.sort_by_key(|asked| asked.request.time_usec);
        self.cards.show(&requests, everyone.teams().all(|team| team.is_connected));
        let has_no_card =
            |person: &&Person| requests.iter().all(|asked| asked.request.session != person.session);
        let others: Vec<Person> = everyone.waiting().into_iter().filter(has_no_card).cloned().collect();
        let count = requests.len() + others.len();
        match count {
            0 => self.placeholder.empty((
                "object-select-symbolic",
                "Nobody Is Waiting",
                "Permissions, questions and plans appear here.",
            )),
            _ => self.placeholder.hide(),
        }
        if *self.shown.borrow() != others {
            parts::clear(&self.others);
            others.iter().for_each(|person| self.others.append(&elsewhere(person)));
            self.shown.replace(others);
        }
        count
    }
}

fn elsewhere(person: &Person) -> gtk::Box {
    let advice = parts::prose("This one can be answered only in its terminal.", &["caption", "dim-label"]);
    advice.set_tooltip_text(Some("Prompts come here once “bullpen hooks install” has run. A background subagent’s stays only while it is watched."));
    let card = parts::column(
        6,
        &[
            person_button(person).upcast_ref(),
            parts::prose(&person.detail, &[]).upcast_ref(),
            advice.upcast_ref(),
        ],
    );
    card.set_css_classes(&["card", "request"]);
    card
}
