//! The side pane: a conversation's changes, project, figures, calls and history.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;

use super::metrics::Metrics;
use super::project::ProjectTab;
use super::records;
use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::settings::Settings;
use crate::subject::Topic;
use crate::widgets::changes::ChangesPane;
use crate::widgets::line_list::LineList;
use crate::widgets::parts::{self, weakly};

pub struct Details {
    pub widget: gtk::Box,
    pub changes: Rc<ChangesPane>,
    link: ChosenLink,
    bar: gtk::Box,
    tabs: gtk::Stack,
    metrics: Metrics,
    project: Rc<ProjectTab>,
    tools: LineList,
    history: LineList,
    topic: RefCell<Topic>,
    loader: Loader,
}

impl Details {
    pub fn new(link: ChosenLink, settings: Rc<Settings>) -> Rc<Self> {
        let tabs = gtk::Stack::builder().vexpand(true).hhomogeneous(false).vhomogeneous(false).build();
        let bar =
            parts::row(0, &[gtk::StackSwitcher::builder().stack(&tabs).hexpand(true).build().upcast_ref()]);
        bar.add_css_class("tab-bar");
        let (topic, loader) = Default::default();
        let details = Rc::new(Self {
            widget: parts::column(0, &[bar.upcast_ref(), tabs.upcast_ref()]),
            metrics: Metrics::new(),
            project: ProjectTab::new(link.clone()),
            changes: ChangesPane::new(link.clone(), settings),
            tools: LineList::new("Tools"),
            history: LineList::new("History"),
            link,
            bar,
            tabs,
            topic,
            loader,
        });
        for (name, content) in [
            ("Changes", details.changes.widget.upcast_ref::<gtk::Widget>()),
            ("Project", details.project.widget().upcast_ref()),
            ("Metrics", details.metrics.widget.upcast_ref()),
            ("Tools", details.tools.widget.upcast_ref()),
            ("History", details.history.widget.upcast_ref()),
        ] {
            let page = adw::Bin::builder().child(content).build();
            parts::hide_unless_mapped(&page);
            details.tabs.add_titled(&page, Some(name), name);
        }
        details.widget.add_css_class("details");
        details.tabs.connect_visible_child_notify(weakly(&details, Self::restart));
        details.widget.connect_map(weakly(&details, Self::restart));
        details.widget.connect_unmap(weakly(&details, Self::restart));
        details
    }

    pub fn show(self: &Rc<Self>, topic: &Topic) {
        let before = self.topic.replace(topic.clone());
        self.changes.show(topic);
        self.project.show(topic);
        let source = |topic: &Topic| {
            let (terminal, specialist) = (topic.terminal.as_ref(), topic.specialist.as_ref());
            (
                topic.thread(),
                terminal.map(|one| one.id.clone()),
                specialist.map(|one| one.name.clone()),
                topic.folder().to_owned(),
            )
        };
        if source(&before) != source(topic) {
            self.metrics.loading();
            [&self.tools, &self.history].into_iter().for_each(LineList::loading);
            self.restart();
        } else if before != *topic {
            self.refresh();
        }
        if *topic == Topic::default() {
            return;
        }
        self.bar.set_visible(topic.specialist.is_none());
        topic.specialist.iter().for_each(|_| self.show_tab("History"));
        let offered =
            [("Project", !topic.folder().is_empty()), ("Tools", topic.chat.is_some() || topic.run.is_some())];
        for (page, is_offered) in
            offered.iter().filter_map(|(name, is)| Some((self.tabs.child_by_name(name)?, is)))
        {
            self.tabs.page(&page).set_visible(*is_offered);
        }
    }

    pub fn refresh(&self) {
        self.loader.refresh();
        self.changes.refresh();
    }

    pub fn show_tab(&self, name: &str) {
        self.tabs.set_visible_child_name(name);
    }

    pub fn step_tab(&self, by: isize) {
        let mut shown = parts::children::<gtk::Widget>(&self.tabs);
        shown.retain(|page| self.tabs.page(page).is_visible());
        if let Some(place) = shown.iter().position(|page| Some(page) == self.tabs.visible_child().as_ref()) {
            self.tabs
                .set_visible_child(&shown[(place as isize + by).rem_euclid(shown.len() as isize) as usize]);
        }
    }

    fn restart(self: &Rc<Self>) {
        self.loader.start(self, async |details| details.load().await);
    }

    /// The name of the tab that is in sight.
    fn tab(&self) -> Option<gtk::glib::GString> {
        self.tabs
            .visible_child_name()
            .filter(|_| self.widget.is_mapped() && *self.topic.borrow() != Topic::default())
    }

    async fn load(&self) {
        let (topic, Ok(client)) = (self.topic.borrow().clone(), self.link.client()) else { return };
        match self.tab().as_deref() {
            Some("Metrics") => self.metrics.load(&client, &topic).await,
            Some("Tools") => self.tools.show(records::tools(&client, &topic).await, records::NO_TOOLS),
            Some("History") => {
                self.history.show(records::history(&client, &topic).await, records::no_history(&topic))
            }
            _ => {}
        }
    }
}
