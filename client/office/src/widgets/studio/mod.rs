//! The Studio: one host's definitions and settings, as a session in one project has them.

mod browser;
mod colour;
mod dialogs;
mod draft;
mod editor;
mod fields;
mod form;
mod frames;
mod graph;
mod library;
mod list;
mod offers;
mod plugins;
mod runs;
mod settings;
mod settings_form;
mod skill_files;
mod steps;
mod tools;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use gtk::glib;

use self::browser::Browser;
use self::graph::GraphView;
use self::library::Library;
use self::offers::Offers;
use self::plugins::Plugins;
use self::settings::SettingsView;
use super::agent_dialogs::confirm;
use super::parts::{self, Placeholder, weakly};
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::link::{ChosenLink, LinkEvent};
use crate::loader::Loader;
use crate::settings::Settings;
use crate::widgets::studio::form::Editable;

const NO_PROJECT: &str = "No Project";
const ROOM_FOR_BAR: i32 = 680;
const ROOM_FOR_SIDE_PANE: i32 = 1100;

pub struct Studio {
    pub widget: gtk::Box,
    placeholder: Placeholder,
    library: Rc<Library>,
    bar: gtk::Box,
    tabs: gtk::Stack,
    project: gtk::DropDown,
    projects: RefCell<Vec<String>>,
    definitions: Rc<Browser>,
    workflows: Rc<Browser>,
    graph: Rc<GraphView>,
    settings: Rc<SettingsView>,
    offers: [Rc<Offers>; 2],
    plugins: Rc<Plugins>,
    watcher: Loader,
    recaller: Loader,
}

impl Studio {
    pub fn new(hosts: &Hosts, settings: &Rc<Settings>) -> Rc<Self> {
        let (library, tabs) = (
            Library::new(ChosenLink::new(hosts.here()), settings.clone()),
            gtk::Stack::builder().hhomogeneous(false).vexpand(true).build(),
        );
        let (host, project) = (gtk::DropDown::from_strings(&[]), gtk::DropDown::from_strings(&[NO_PROJECT]));
        parts::set_spoken(&host, "Host");
        parts::set_spoken(&project, "Project");
        let switcher =
            gtk::StackSwitcher::builder().stack(&tabs).hexpand(true).halign(gtk::Align::Start).build();
        let bar = parts::row(6, &[switcher.upcast_ref(), host.upcast_ref(), project.upcast_ref()]);
        bar.add_css_class("bar");
        let line = gtk::Separator::new(gtk::Orientation::Horizontal);
        let content = parts::column(0, &[bar.upcast_ref(), line.upcast_ref(), tabs.upcast_ref()]);
        let placeholder = Placeholder::instead_of(&content);
        let widget = parts::row(0, &[content.upcast_ref(), placeholder.widget.upcast_ref()]);
        widget.add_css_class("studio");
        let studio = Rc::new(Self {
            definitions: Browser::new(&library, false),
            workflows: Browser::new(&library, true),
            graph: GraphView::new(&library),
            settings: SettingsView::new(&library),
            offers: [false, true].map(|imports| Offers::new(&library, imports)),
            plugins: Plugins::new(&library),
            projects: RefCell::default(),
            watcher: Loader::default(),
            recaller: Loader::default(),
            widget,
            placeholder,
            library,
            bar,
            tabs,
            project,
        });
        for (title, view) in [
            ("Definitions", &studio.definitions.widget),
            ("Graph", &studio.graph.widget),
            ("Workflows", &studio.workflows.widget),
            ("Templates", &studio.offers[0].widget),
            ("Import", &studio.offers[1].widget),
            ("Plugins", &studio.plugins.widget),
            ("Settings", &studio.settings.widget),
        ] {
            let page = adw::Bin::builder().child(view).build();
            parts::hide_unless_mapped(&page);
            let tab = studio.tabs.add_named(&page, Some(title));
            // The menu under + leads to these two, and a page with no title has no tab.
            (!["Templates", "Import"].contains(&title)).then(|| tab.set_title(title));
        }
        let actions = gtk::gio::SimpleActionGroup::new();
        for page in ["Definitions", "Templates", "Import"] {
            parts::add_action(&actions, &page.to_lowercase(), &studio, move |studio| {
                studio.tabs.set_visible_child_name(page)
            });
        }
        studio.widget.insert_action_group("studio", Some(&actions));
        let opener = Rc::downgrade(&studio);
        studio.library.connect_open(move |path| drop(opener.upgrade().inspect(|studio| studio.open(path))));
        studio.project.connect_selected_notify(weakly(&studio, Self::choose_project));
        let change_host = weakly(&studio, |studio| {
            studio.project.set_model(Some(&gtk::StringList::new(&[NO_PROJECT])));
            studio.projects.take();
            studio.library.project.take();
            studio.restart();
        });
        hosts.offer_in(&host, &studio.library.link, move || change_host(&()));
        studio.placeholder.offer_way_back(&host);
        studio.watcher.run_while_mapped(&studio.widget, &studio, Self::watch);
        studio.recaller.run_while_mapped(&studio.widget, &studio, Self::recall);
        studio
    }

    pub fn set_width(&self, width: i32) {
        parts::set_stacked(&self.bar, width < ROOM_FOR_BAR);
        [&self.definitions, &self.workflows]
            .into_iter()
            .for_each(|browser| browser.set_folds(width < ROOM_FOR_SIDE_PANE));
    }

    /// Has the window ask before it closes over changes that are not saved.
    pub fn guard(self: &Rc<Self>, window: &gtk::Window) {
        let (studio, is_confirmed) = (Rc::downgrade(self), Rc::new(Cell::new(false)));
        window.connect_close_request(move |window| {
            let unsaved = studio.upgrade().map_or_else(Vec::new, |studio| {
                let editors = [&studio.definitions.editor, &studio.workflows.editor, &studio.settings.editor];
                editors
                    .iter()
                    .flat_map(|editor| editor.unsaved())
                    .map(|path| studio.library.link.home().shorten(&path))
                    .collect()
            });
            if is_confirmed.get() || unsaved.is_empty() {
                return glib::Propagation::Proceed;
            }
            let (window, is_confirmed) = (window.clone(), is_confirmed.clone());
            glib::spawn_future_local(async move {
                let body = format!("Your changes in the Studio are not saved:\n{}", unsaved.join("\n"));
                is_confirmed.set(confirm(Some(&window), "Discard Changes?", &body, "_Discard").await);
                is_confirmed.get().then(|| window.close());
            });
            glib::Propagation::Stop
        });
    }

    /// The project that is chosen, if it is one of this machine's.
    pub fn project_here(&self) -> Option<String> {
        self.library.project.borrow().clone().filter(|_| self.library.link.get().host().is_empty())
    }

    /// Before any other is on offer.
    pub fn return_to(&self, project: Option<String>) {
        if let Some(folder) = project.filter(|folder| std::path::Path::new(folder).is_dir()) {
            self.offer(folder);
            self.project.set_selected(1);
        }
    }

    /// The list is only added to, so that the choice stays.
    fn offer(&self, folder: String) {
        let names = self.project.model().and_downcast::<gtk::StringList>();
        if let Some(names) = names.filter(|_| !self.projects.borrow().contains(&folder)) {
            names.append(&self.library.link.home().shorten(&folder));
            self.projects.borrow_mut().push(folder);
        }
    }

    pub fn show_everyone(&self, everyone: &AllPeople) {
        self.definitions.chat.show_team(everyone.team(self.library.link.get().host()));
    }

    pub fn hear(&self, host: &str, event: &LinkEvent) {
        if self.library.link.get().host() == host {
            self.definitions.chat.hear(event);
        }
    }

    fn open(&self, path: &str) {
        let (tab, browser) = if path.ends_with(".json") {
            ("Workflows", &self.workflows)
        } else {
            ("Definitions", &self.definitions)
        };
        self.tabs.set_visible_child_name(tab);
        parts::release_focus(&browser.widget);
        browser.editor.focus_when_open(path);
        browser.open(Some(path.to_owned()));
    }

    fn choose_project(self: &Rc<Self>) {
        let chosen = (self.project.selected() as usize)
            .checked_sub(1)
            .and_then(|place| self.projects.borrow().get(place).cloned());
        if self.library.project.replace(chosen.clone()) != chosen {
            self.restart();
        }
    }

    fn restart(self: &Rc<Self>) {
        [&self.definitions, &self.workflows].into_iter().for_each(|browser| browser.open(None));
        self.library.uses.take();
        self.plugins.reload();
        if self.widget.is_mapped() {
            self.watcher.start(self, async |studio| studio.watch().await);
            self.recaller.start(self, async |studio| studio.recall().await);
        }
    }

    async fn watch(&self) {
        let (daemon, mut known) = (self.library.link.get().waiting(), 0);
        loop {
            self.library.link.client().err().inspect(|error| self.placeholder.failed(error));
            let loading = async {
                known = daemon
                    .call(async |client| client.await_library(known, self.library.options()).await)
                    .await?;
                self.load().await
            };
            match loading.await {
                Ok(()) => self.placeholder.hide(),
                Err(error) if known == 0 => return self.placeholder.failed(&error),
                Err(error) => self.placeholder.failed(&error),
            }
        }
    }

    async fn load(&self) -> Result<()> {
        let client = self.library.link.client()?;
        self.library.definitions.replace(client.definitions(self.library.options()).await?);
        let mut models = client.models().await?;
        models.retain(|model| model.programs.iter().any(|program| program == "claude"));
        self.library.models.replace(models);
        [&self.definitions, &self.workflows].into_iter().for_each(|browser| browser.refresh());
        self.graph.loader.refresh();
        self.settings.refresh();
        Ok(())
    }

    /// The projects and the counts of use, which are apart since they wait for the index.
    async fn recall(&self) {
        let daemon = self.library.link.get().waiting();
        let folders = daemon.call(async |client| client.projects().await).await.unwrap_or_default();
        folders.into_iter().for_each(|folder| self.offer(folder));
        if let Ok(counted) = daemon
            .call(async |client| client.definitions(self.library.options().with("uses", true)).await)
            .await
        {
            self.library
                .uses
                .replace(Some(counted.into_iter().map(|one| (one.path, (one.uses, one.cost_usd))).collect()));
            [&self.definitions, &self.workflows].into_iter().for_each(|browser| browser.refresh());
        }
    }
}
