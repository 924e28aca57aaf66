//! Everything that needs the user: the requests, and then the errors and the finished turns.

use std::cell::RefCell;

use adw::prelude::*;
use bullpen_dbus::{Attention, Need, spoken_lines};

use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::link::Link;
use crate::team::{HostPeople, Person};
use crate::widgets::cards::{Asked, Cards, Verdict, person_button};
use crate::widgets::parts::{self, Placeholder};
use crate::widgets::remedies::Remedies;
use crate::words;

/// Of a reply's end. The conversation has the rest.
const REPLY_LINES: usize = 4;

/// All that the card of somebody with no request shows.
#[derive(PartialEq)]
struct Note {
    key: String,
    name: String,
    attention: Attention,
    remedies: Option<Remedies>,
}

pub struct Inbox {
    pub widget: gtk::Box,
    placeholder: Placeholder,
    hosts: Hosts,
    pub cards: Cards,
    others: gtk::Box,
    position: gtk::Adjustment,
    shown: RefCell<Vec<(Note, gtk::Box)>>,
}

impl Inbox {
    pub fn new(hosts: Hosts) -> Self {
        let (cards, others) = (Cards::new(), parts::column(10, &[]));
        let content = parts::column(10, &[cards.widget.upcast_ref(), others.upcast_ref()]);
        content.add_css_class("inbox");
        let scroller = gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never).vexpand(true);
        let scroller = scroller.child(&parts::viewport(&content)).build();
        let placeholder = Placeholder::instead_of(&scroller);
        let widget = parts::column(0, &[placeholder.widget.upcast_ref(), scroller.upcast_ref()]);
        Self {
            widget,
            placeholder,
            hosts,
            cards,
            others,
            position: scroller.vadjustment(),
            shown: RefCell::default(),
        }
    }

    /// A first card that has been scrolled away is only shown.
    pub fn answer_first(&self, verdict: Verdict) -> bool {
        let was_in_sight = self.position.value() == 0.0;
        self.position.set_value(0.0);
        was_in_sight && self.cards.answer(verdict)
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
        let others = Vec::from_iter(everyone.queue().into_iter().filter(has_no_card));
        let count = requests.len() + others.len();
        match count {
            0 => self.placeholder.empty((
                "object-select-symbolic",
                "Nobody Needs You",
                "Requests, errors and finished turns appear here.",
            )),
            _ => self.placeholder.hide(),
        }
        self.show_others(&others, everyone);
        count
    }

    /// A card that stays keeps its widgets, so that the keyboard focus holds.
    fn show_others(&self, others: &[&Person], everyone: &AllPeople) {
        let (mut before, mut shown) = (self.shown.take(), Vec::<(Note, gtk::Box)>::new());
        for (person, link) in others.iter().filter_map(|person| Some((person, self.hosts.get(&person.host)?)))
        {
            let note = Note::of(person, &everyone.team(&person.host));
            let kept = before.extract_if(.., |(known, _)| *known == note).next();
            let card = kept.map_or_else(|| note.card(person, &link), |(_, card)| card);
            card.insert_after(&self.others, shown.last().map(|(_, above)| above));
            shown.push((note, card));
        }
        before.iter().for_each(|(_, card)| self.others.remove(card));
        self.shown.replace(shown);
    }
}

impl Note {
    fn of(person: &Person, team: &HostPeople) -> Self {
        let listed = team.attention_of(person);
        let unlisted =
            || Attention { kind: person.need, summary: person.detail.clone(), ..Attention::default() };
        Self {
            key: person.key.clone(),
            name: person.name.clone(),
            attention: listed.cloned().unwrap_or_else(unlisted),
            remedies: listed.map(|attention| Remedies::of(attention, &team.snapshot)),
        }
    }

    fn card(&self, person: &Person, link: &Link) -> gtk::Box {
        let Attention { kind, summary, reply, since_usec, .. } = &self.attention;
        let lines = Vec::from_iter(spoken_lines(reply));
        let when = words::at(*since_usec);
        let (text, remark) = match kind {
            Need::Done => {
                (lines[lines.len().saturating_sub(REPLY_LINES)..].join("\n"), format!("Finished {when}"))
            }
            Need::Error => (summary.clone(), format!("Failed {when}")),
            Need::Interrupted => (summary.clone(), format!("This turn was cut off {when}")),
            Need::Request | Need::Unknown => {
                (summary.clone(), "This one can be answered only in its terminal.".to_owned())
            }
        };
        let remark = parts::prose(&remark, &["caption", "dim-label"]);
        remark.set_selectable(false);
        remark.set_tooltip_text((*kind == Need::Request).then_some(
            "Prompts come here once “bullpen hooks install” has run. A background subagent’s stays only while it is watched.",
        ));
        let card = parts::column(
            6,
            &[person_button(person).upcast_ref(), parts::prose(&text, &[]).upcast_ref(), remark.upcast_ref()],
        );
        self.remedies.iter().for_each(|remedies| card.append(&remedies.widget(link, true)));
        card.set_css_classes(&["card", "request"]);
        parts::set_need_class(&card, *kind);
        card
    }
}
