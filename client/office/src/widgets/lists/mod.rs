//! Team, Inbox and Activity, which stand beside the office and on the Desk.

mod activity;
mod inbox;
mod restore_card;
mod row;
mod team;

use std::rc::Rc;

use adw::prelude::*;

use self::activity::Activity;
use self::inbox::Inbox;
use self::restore_card::RestoreCard;
use self::team::TeamList;
use super::parts::{self, ui};
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::link::LinkEvent;
use crate::settings::Settings;

ui! {
    struct Parts("lists.ui") {
        root: gtk::Box,
        team_page: adw::Bin,
        pages: gtk::Stack,
        inbox_tab: gtk::StackPage,
        inbox_page: adw::Bin,
        activity_page: adw::Bin,
    }
}

pub struct Lists {
    parts: Parts,
    pub team: Rc<TeamList>,
    pub inbox: Inbox,
    activity: Rc<Activity>,
    restore: Rc<RestoreCard>,
}

impl Lists {
    pub fn new(hosts: &Hosts, settings: &Rc<Settings>) -> Self {
        let lists = Self {
            parts: Parts::load(),
            team: TeamList::new(hosts.clone(), settings.clone()),
            inbox: Inbox::new(hosts.clone()),
            activity: Activity::new(hosts.clone()),
            restore: RestoreCard::new(hosts.clone()),
        };
        let Parts { root, pages, team_page, inbox_page, activity_page, .. } = &lists.parts;
        root.insert_child_after(&lists.restore.widget, pages.prev_sibling().as_ref());
        team_page.set_child(Some(lists.team.widget()));
        activity_page.set_child(Some(&lists.activity.list.widget));
        inbox_page.set_child(Some(&lists.inbox.widget));
        [team_page, inbox_page, activity_page].into_iter().for_each(parts::hide_unless_mapped);
        lists
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    pub fn connect_tab_changed(&self, changed: impl Fn(&gtk::Stack) + 'static) {
        self.parts.pages.connect_visible_child_notify(changed);
    }

    pub fn is_on_inbox(&self) -> bool {
        self.parts.pages.visible_child().is_some_and(|page| page == self.parts.inbox_page)
    }

    pub fn show_inbox(&self) {
        self.parts.pages.set_visible_child(&self.parts.inbox_page);
    }

    pub fn show_team(&self) {
        self.parts.pages.set_visible_child(&self.parts.team_page);
    }

    pub fn focus_tab(&self) {
        parts::release_focus(&self.parts.root);
        self.parts.root.child_focus(gtk::DirectionType::TabForward);
    }

    pub fn show_everyone(&self, everyone: &Rc<AllPeople>) {
        self.team.show(everyone);
        self.restore.show(everyone);
        self.activity.follow(everyone);
        self.parts.inbox_tab.set_title(&match self.inbox.show(everyone) {
            0 => "Inbox".to_owned(),
            count => format!("Inbox ({count})"),
        });
    }

    pub fn hear(&self, event: &LinkEvent) {
        if matches!(event, LinkEvent::Connected) {
            self.activity.refresh();
        }
    }
}
