//! What is beside the office: Team, Inbox, Activity, or one Conversation.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;

use super::activity::Activity;
use super::conversation::Conversation;
use super::inbox::Inbox;
use super::parts::{self, ui};
use super::restore_card::RestoreCard;
use super::team_list::TeamList;
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::link::{ChosenLink, LinkEvent};
use crate::settings::Settings;
use crate::subject::Place;

const LIST_WIDTH: i32 = 312;
const CONVERSATION_WIDTH: i32 = 480;
/// Eighty columns in the usual font, with some to spare.
const TERMINAL_WIDTH: i32 = 700;
const WIDEST: i32 = 900;

ui! {
    struct Parts("sidebar.ui") {
        root: gtk::Box,
        lists: gtk::Box,
        team_page: adw::Bin,
        pages: gtk::Stack,
        inbox_tab: gtk::StackPage,
        inbox_page: adw::Bin,
        activity_page: adw::Bin,
    }
}

pub struct Sidebar {
    parts: Parts,
    hosts: Hosts,
    pub team: Rc<TeamList>,
    pub inbox: Inbox,
    activity: Rc<Activity>,
    restore: Rc<RestoreCard>,
    pub conversation: Rc<Conversation>,
    /// The way back, with what is open last.
    trail: RefCell<Vec<Place>>,
}

impl Sidebar {
    pub fn new(hosts: &Hosts, settings: Rc<Settings>) -> Self {
        let sidebar = Self {
            parts: Parts::load(),
            hosts: hosts.clone(),
            team: TeamList::new(),
            inbox: Inbox::new(hosts.clone()),
            activity: Activity::new(hosts.clone()),
            restore: RestoreCard::new(hosts.clone()),
            conversation: Conversation::new(ChosenLink::new(hosts.here()), settings),
            trail: RefCell::default(),
        };
        let Parts { root, pages, team_page, inbox_page, activity_page, .. } = &sidebar.parts;
        sidebar.parts.lists.insert_child_after(&sidebar.restore.widget, pages.prev_sibling().as_ref());
        team_page.set_child(Some(sidebar.team.widget()));
        activity_page.set_child(Some(&sidebar.activity.list.widget));
        inbox_page.set_child(Some(&sidebar.inbox.widget));
        // A card needs the room that a conversation has.
        let (panel, inbox) = (root.clone(), inbox_page.clone());
        pages.connect_visible_child_notify(move |pages| panel.set_width_request(list_width(pages, &inbox)));
        [team_page, inbox_page, activity_page].into_iter().for_each(parts::hide_unless_mapped);
        // A long title would widen the sidebar. With no office beside it, it may spread.
        let clamp = adw::Clamp::builder().child(sidebar.conversation.widget()).build();
        let (panel, conversation, limited) =
            (root.downgrade(), Rc::downgrade(&sidebar.conversation), clamp.downgrade());
        let fit = move || {
            let (Some(panel), Some(conversation), Some(clamp)) =
                (panel.upgrade(), conversation.upgrade(), limited.upgrade())
            else {
                return;
            };
            let (width, widest) = if conversation.shows_terminal() {
                (TERMINAL_WIDTH, i32::from(i16::MAX))
            } else {
                (CONVERSATION_WIDTH, WIDEST)
            };
            clamp.set_width_request(width);
            clamp.set_tightening_threshold(widest);
            clamp.set_maximum_size(if panel.hexpands() { widest } else { width });
        };
        fit();
        let refit = fit.clone();
        root.connect_hexpand_notify(move |_| refit());
        sidebar.conversation.connect_shows_terminal(move |_| fit());
        sidebar.conversation.widget().bind_property("visible", &clamp, "visible").sync_create().build();
        root.append(&clamp);
        sidebar.show_trail();
        sidebar
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    /// What is open. It names its host.
    pub fn place(&self) -> Option<Place> {
        self.trail.borrow().last().cloned()
    }

    fn with_host(&self, place: Place) -> Place {
        Place { host: place.host.or_else(|| Some(self.conversation.link().host().to_owned())), ..place }
    }

    /// For a host that has been removed.
    pub fn forget(&self, host: &str) {
        if self.trail.borrow().iter().any(|place| place.host() == host) {
            self.start_at(None);
        }
    }

    /// Back leads from `place` to what is open now.
    pub fn go_on_to(&self, place: Place) {
        let (mut trail, place) = (self.trail.take(), self.with_host(place));
        trail.truncate(trail.iter().position(|step| step.is_at(&place)).unwrap_or(trail.len()));
        trail.push(place);
        self.set_trail(trail);
    }

    /// Back leads from `place` to the lists.
    pub fn start_at(&self, place: Option<Place>) {
        self.set_trail(place.into_iter().map(|place| self.with_host(place)).collect());
    }

    pub fn show_inbox(&self) {
        self.parts.pages.set_visible_child(&self.parts.inbox_page);
        self.start_at(None);
    }

    pub fn focus_tab(&self) {
        parts::release_focus(&self.parts.lists);
        self.parts.lists.child_focus(gtk::DirectionType::TabForward);
    }

    pub fn go_back(&self) {
        let mut trail = self.trail.take();
        trail.pop();
        self.set_trail(trail);
    }

    pub fn show_everyone(&self, everyone: &AllPeople) {
        self.team.show(everyone);
        self.restore.show(everyone);
        self.activity.follow(everyone);
        self.parts.inbox_tab.set_title(&match self.inbox.show(everyone) {
            0 => "Inbox".to_owned(),
            count => format!("Inbox ({count})"),
        });
        self.conversation.show_team(&everyone.team(self.conversation.link().host()));
    }

    pub fn hear(&self, host: &str, event: &LinkEvent) {
        if matches!(event, LinkEvent::Connected) {
            self.activity.refresh();
        }
        if self.conversation.link().host() == host {
            self.conversation.hear(event);
        }
    }

    fn set_trail(&self, trail: Vec<Place>) {
        self.trail.replace(trail);
        self.show_trail();
    }

    fn show_trail(&self) {
        let place = self.place();
        self.parts.root.set_width_request(if place.is_some() {
            CONVERSATION_WIDTH
        } else {
            list_width(&self.parts.pages, &self.parts.inbox_page)
        });
        self.parts.lists.set_visible(place.is_none());
        let link = place.as_ref().and_then(|place| self.hosts.get(place.host()));
        self.conversation.move_to(link.unwrap_or_else(|| self.hosts.here()));
        self.conversation.open(place);
    }
}

fn list_width(pages: &gtk::Stack, inbox: &adw::Bin) -> i32 {
    if pages.visible_child().as_ref() == Some(inbox.upcast_ref()) { CONVERSATION_WIDTH } else { LIST_WIDTH }
}
