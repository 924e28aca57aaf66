//! The side pane: a conversation's files, project, figures, calls and history.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::FolderChange;

use super::metrics::Metrics;
use super::project::ProjectTab;
use super::records;
use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::subject::Topic;
use crate::widgets::line_list::LineList;
use crate::widgets::parts::{self, weakly};

pub struct Details {
    pub widget: gtk::Box,
    link: ChosenLink,
    bar: gtk::Box,
    tabs: gtk::Stack,
    metrics: Metrics,
    project: Rc<ProjectTab>,
    files: LineList,
    tools: LineList,
    history: LineList,
    topic: RefCell<Topic>,
    loader: Loader,
    /// It waits for changes while the Files tab is open beside a terminal.
    folder_loader: Loader,
    folder_changes: RefCell<Vec<FolderChange>>,
}

impl Details {
    pub fn new(link: ChosenLink) -> Rc<Self> {
        let tabs = gtk::Stack::builder().vexpand(true).hhomogeneous(false).vhomogeneous(false).build();
        let bar =
            parts::row(0, &[gtk::StackSwitcher::builder().stack(&tabs).hexpand(true).build().upcast_ref()]);
        bar.add_css_class("tab-bar");
        let (topic, loader, folder_loader, folder_changes) = Default::default();
        let details = Rc::new(Self {
            widget: parts::column(0, &[bar.upcast_ref(), tabs.upcast_ref()]),
            metrics: Metrics::new(),
            project: ProjectTab::new(link.clone()),
            files: LineList::new("Files"),
            tools: LineList::new("Tools"),
            history: LineList::new("History"),
            link,
            bar,
            tabs,
            topic,
            loader,
            folder_loader,
            folder_changes,
        });
        for (name, content) in [
            ("Files", &details.files.widget),
            ("Project", details.project.widget()),
            ("Metrics", &details.metrics.widget),
            ("Tools", &details.tools.widget),
            ("History", &details.history.widget),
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
            [&self.files, &self.tools, &self.history].into_iter().for_each(LineList::loading);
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
        self.folder_changes.take();
        self.loader.start(self, async |details| details.load().await);
        self.folder_loader.start(self, async |details| details.follow_folder().await);
    }

    /// The name of the tab that is in sight.
    fn tab(&self) -> Option<gtk::glib::GString> {
        self.tabs
            .visible_child_name()
            .filter(|_| self.widget.is_mapped() && *self.topic.borrow() != Topic::default())
    }

    async fn follow_folder(&self) {
        let is_wanted = self.tab().is_some_and(|name| name == "Files");
        let Some(terminal) = self.topic.borrow().terminal.clone().filter(|_| is_wanted) else { return };
        let (daemon, mut known) = (self.link.get().waiting(), 0);
        while let Ok((changes, digest)) =
            daemon.call(async |client| client.folder_changes(&terminal.id, known).await).await
            && digest != known
        {
            known = digest;
            self.folder_changes.replace(changes);
            self.refresh();
        }
    }

    async fn load(&self) {
        let (topic, Ok(client)) = (self.topic.borrow().clone(), self.link.client()) else { return };
        match self.tab().as_deref() {
            Some("Metrics") => self.metrics.load(&client, &topic).await,
            Some("Files") => {
                let seen = self.folder_changes.borrow().clone();
                self.files.show(records::files(&client, &topic, seen).await, records::no_files(&topic));
            }
            Some("Tools") => self.tools.show(records::tools(&client, &topic).await, records::NO_TOOLS),
            Some("History") => {
                self.history.show(records::history(&client, &topic).await, records::no_history(&topic))
            }
            _ => {}
        }
    }
}
