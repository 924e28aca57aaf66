//! Plugins, and the marketplaces that they come from.

use super::frames;
use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::library::{Marketplace, Plugin, PluginState};
use bullpen_dbus::{Client, counted};
use gtk::glib::markup_escape_text;

use super::fields::group;
use super::form::on_edit;
use super::library::Library;
use super::list::{List, Row};
use crate::loader::Loader;
use crate::widgets::agent_dialogs::confirm;
use crate::widgets::parts::{self, weakly};
use crate::words;

pub struct Plugins {
    pub widget: gtk::Box,
    library: Rc<Library>,
    list: Rc<List>,
    content: gtk::Box,
    progress: gtk::Box,
    doing: gtk::Label,
    failure: gtk::Label,
    detail: gtk::Box,
    sources: adw::Bin,
    plugins: RefCell<Vec<Plugin>>,
    loader: Loader,
    describer: Loader,
}

impl Plugins {
    pub fn new(library: &Rc<Library>) -> Rc<Self> {
        let list = List::new(
            "Plugins",
            ("application-x-addon-symbolic", "No Plugins", "Add a marketplace to browse it."),
        );
        let (doing, failure) = (parts::line("", &[]), parts::prose("", &["warnings", "fault"]));
        let progress =
            frames::bar(&[gtk::Spinner::builder().spinning(true).build().upcast_ref(), doing.upcast_ref()]);
        let (detail, sources) = (parts::column(12, &[]), adw::Bin::new());
        let content = parts::column(24, &[detail.upcast_ref(), sources.upcast_ref()]);
        let right = parts::column(
            0,
            &[progress.upcast_ref(), failure.upcast_ref(), frames::page(&content).upcast_ref()],
        );
        [progress.upcast_ref::<gtk::Widget>(), failure.upcast_ref()]
            .into_iter()
            .for_each(|part| part.set_visible(false));
        let widget = frames::panes(&list.widget, &right);
        let (library, (plugins, loader, describer)) = (library.clone(), Default::default());
        let view = Rc::new(Self {
            widget,
            library,
            list,
            content,
            progress,
            doing,
            failure,
            detail,
            sources,
            plugins,
            loader,
            describer,
        });
        view.list.connect_chosen(&view, |view, _| view.show_plugin());
        view.widget.connect_map(weakly(&view, Self::reload));
        view
    }

    pub fn reload(self: &Rc<Self>) {
        if self.widget.is_mapped() {
            self.loader.start(self, async |view| {
                view.load().await.unwrap_or_else(|error| view.list.placeholder.failed(&error))
            });
        }
    }

    async fn load(self: &Rc<Self>) -> Result<()> {
        let both = async |client: Client| {
            futures_util::future::try_join(client.plugins(), client.marketplaces()).await
        };
        let (mut plugins, marketplaces) = self.library.link.get().waiting().call(both).await?;
        plugins.sort_by_key(|plugin| plugin.state == PluginState::Available);
        self.list.show(plugins.iter().map(|plugin| Row {
            key: plugin.id.clone(),
            title: plugin.id.clone(),
            subtitle: plugin.errors.first().unwrap_or(&plugin.description).clone(),
            tag: match plugin.state {
                PluginState::Available if !plugin.projects.is_empty() => {
                    format!("in {}", counted(plugin.projects.len() as u64, "project"))
                }
                state => state.to_string(),
            },
            tone: if plugin.errors.is_empty() { "" } else { "error" },
        }));
        self.plugins.replace(plugins);
        self.list.choose(self.list.chosen().or(self.list.first()));
        let add = adw::EntryRow::builder()
            .title("Add a Folder, a Git URL or owner/name")
            .show_apply_button(true)
            .build();
        add.connect_apply(on_edit(self, |view, row: &adw::EntryRow| view.change(true, "add", &row.text())));
        let rows = Vec::from_iter(marketplaces.iter().map(|one| self.source_row(one)).chain([add.upcast()]));
        parts::release_focus(&self.sources);
        self.sources.set_child(Some(&group("Marketplaces", &rows)));
        self.show_plugin();
        Ok(())
    }

    fn source_row(self: &Rc<Self>, Marketplace { name, source }: &Marketplace) -> gtk::Widget {
        let row = adw::ActionRow::builder()
            .title(markup_escape_text(name))
            .subtitle(markup_escape_text(source))
            .build();
        for (icon, action) in [("view-refresh-symbolic", "update"), ("user-trash-symbolic", "remove")] {
            let (button, name) = (
                parts::icon_button(icon, &format!("{} {name}", words::capitalised(action)), &["flat"]),
                name.clone(),
            );
            button.connect_clicked(weakly(self, move |view| view.change(true, action, &name)));
            row.add_suffix(&button);
        }
        row.upcast()
    }

    fn show_plugin(self: &Rc<Self>) {
        parts::clear(&self.detail);
        let plugin = self
            .plugins
            .borrow()
            .iter()
            .find(|plugin| Some(&plugin.id) == self.list.chosen().as_ref())
            .cloned();
        self.detail.set_visible(plugin.is_some());
        let Some(Plugin { id, description, version, state, projects, errors }) = plugin else { return };
        let heading = parts::row(6, &[parts::line(&id, &["title-3"]).upcast_ref()]);
        let actions: &[&str] = match state {
            PluginState::Available => &["install"],
            // One that is a folder among the skills was never installed.
            _ if id.ends_with("@skills-dir") => {
                if state == PluginState::Enabled {
                    &["disable"]
                } else {
                    &["enable"]
                }
            }
            PluginState::Enabled => &["update", "disable", "uninstall"],
            _ => &["update", "enable", "uninstall"],
        };
        for action in actions {
            let (button, id) = (
                parts::button(
                    &words::capitalised(action),
                    if *action == "install" { &["suggested-action"] } else { &[] },
                ),
                id.clone(),
            );
            button.connect_clicked(weakly(self, move |view| view.change(false, action, &id)));
            heading.append(&button);
        }
        let places = projects.iter().map(|folder| {
            format!(
                "\nInstalled in {}, where `claude plugin` changes it.",
                self.library.link.home().shorten(folder)
            )
        });
        let (about, contents) = (
            parts::prose(
                &(words::joined([&version, &description]) + &String::from_iter(places)),
                &["dim-label"],
            ),
            parts::prose("Looking…", &["card", "run"]),
        );
        [
            heading.upcast_ref(),
            about.upcast_ref(),
            parts::line("It Brings", &["heading"]).upcast_ref(),
            contents.upcast_ref::<gtk::Widget>(),
        ]
        .into_iter()
        .for_each(|part| self.detail.append(part));
        errors.iter().for_each(|error| self.detail.append(&parts::prose(error, &["warnings", "fault"])));
        self.describer.start(self, async move |view| {
            let lines = view
                .library
                .link
                .get()
                .waiting()
                .call(async |client| client.describe_plugin(&id).await)
                .await;
            contents.set_text(&lines.map_or_else(
                |error| words::error(&error.into()),
                |lines| words::or(&lines.join("\n"), "Nothing").to_owned(),
            ));
        });
    }

    /// An error stays until the next change, since it may be long.
    fn change(self: &Rc<Self>, is_marketplace: bool, action: &'static str, which: &str) {
        let (view, which) = (self.clone(), which.to_owned());
        gtk::glib::spawn_future_local(async move {
            let window = view.widget.root().and_downcast::<gtk::Window>();
            if action == "remove"
                && !confirm(
                    window.as_ref(),
                    &format!("Remove {which}?"),
                    "Its plugins are uninstalled too.",
                    "_Remove",
                )
                .await
            {
                return;
            }
            view.doing.set_text(&format!("Waiting for Claude Code to {action} {which}…"));
            let set_busy =
                |is_busy: bool| (view.progress.set_visible(is_busy), view.content.set_sensitive(!is_busy));
            parts::release_focus(&view.content);
            set_busy(true);
            let change = async |client: Client| {
                if is_marketplace {
                    client.change_marketplace(action, &which).await
                } else {
                    client.change_plugin(action, &which).await
                }
            };
            let outcome = view.library.link.get().waiting().call(change).await;
            set_busy(false);
            parts::show_text(
                &view.failure,
                &outcome.as_ref().err().map(bullpen_dbus::Error::message).unwrap_or_default(),
            );
            if let Ok(message) = outcome {
                parts::toast(&view.widget, message.lines().next_back().unwrap_or_default());
                view.reload();
            }
        });
    }
}
