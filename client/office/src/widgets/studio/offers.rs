//! Definitions to take: the templates, or what a git repository has and the updates of what was taken.

use super::frames;
use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::library::Offer;
use bullpen_dbus::{Client, Error, Options};

use super::dialogs;
use super::library::Library;
use super::list::{List, Row};
use crate::loader::Loader;
use crate::widgets::agent_dialogs::confirm;
use crate::widgets::code;
use crate::widgets::parts::{self, Placeholder, weakly};
use crate::words::{self, Home};

const MOST_SHOWN_BYTES: usize = 48 << 10;

pub struct Offers {
    pub widget: gtk::Box,
    library: Rc<Library>,
    list: Rc<List>,
    placeholder: Placeholder,
    detail: gtk::Box,
    offers: RefCell<Vec<Offer>>,
    loader: Loader,
}

impl Offers {
    pub fn new(library: &Rc<Library>, imports: bool) -> Rc<Self> {
        let list = List::new(
            if imports { "Imports" } else { "Templates" },
            ("folder-download-symbolic", "Nothing Here", "Fetch a repository, or check for updates."),
        );
        let detail = parts::column(12, &[]);
        let page = frames::page(&detail);
        let placeholder = Placeholder::instead_of(&page);
        let right = parts::row(0, &[page.upcast_ref(), placeholder.widget.upcast_ref()]);
        let widget = parts::column(0, &[frames::panes(&list.widget, &right).upcast_ref()]);
        let view = Rc::new(Self {
            widget,
            library: library.clone(),
            list,
            placeholder,
            detail,
            offers: RefCell::default(),
            loader: Loader::default(),
        });
        view.list.connect_chosen(&view, |view, place| view.show_offer(place.parse().ok()));
        view.list.show([]);
        view.show_offer(None);
        if imports {
            view.add_source_bar();
        } else {
            view.widget.connect_map(weakly(&view, |view| view.load(async |client| client.templates().await)));
        }
        let back = parts::icon_button("go-previous-symbolic", "Back to Definitions", &["flat"]);
        back.set_action_name(Some("studio.definitions"));
        view.list.bar.prepend(&back);
        view
    }

    fn add_source_bar(self: &Rc<Self>) {
        let url = gtk::Entry::builder()
            .hexpand(true)
            .placeholder_text("A git URL, owner/name, or a link to a folder on GitHub")
            .build();
        let (fetch, check) = (parts::button("Fetch", &[]), parts::button("Check for Updates", &[]));
        parts::let_shrink(&check);
        parts::set_spoken(&url, "Repository");
        self.widget.prepend(&gtk::Separator::new(gtk::Orientation::Horizontal));
        self.widget.prepend(&frames::bar(&[url.upcast_ref(), fetch.upcast_ref(), check.upcast_ref()]));
        let pressed = fetch.downgrade();
        url.connect_activate(move |_| drop(pressed.upgrade().inspect(ButtonExt::emit_clicked)));
        fetch.connect_clicked(weakly(self, move |view| {
            let url = url.text();
            view.load(async move |client| client.fetch_offers(&url).await)
        }));
        check.connect_clicked(weakly(self, |view| view.load(async |client| client.updates().await)));
    }

    fn load(self: &Rc<Self>, ask: impl AsyncFn(Client) -> Result<Vec<Offer>, Error> + 'static) {
        self.list.choose(None);
        self.list.placeholder.loading();
        self.show_offer(None);
        self.loader.start(self, async move |view| match view.library.link.get().waiting().call(&ask).await {
            Ok(offers) => {
                let home = view.library.link.home();
                view.list.show(offers.iter().enumerate().map(|(place, offer)| row(place, offer, &home)));
                let nothing = (
                    "object-select-symbolic",
                    "Nothing to Take",
                    "There is no definition there, or no update.",
                );
                offers.is_empty().then(|| view.list.placeholder.empty(nothing));
                view.offers.replace(offers);
                view.list.choose(view.list.first());
                view.show_offer(view.list.first().and_then(|place| place.parse().ok()));
            }
            Err(error) => view.list.placeholder.failed(&error.into()),
        });
    }

    fn show_offer(self: &Rc<Self>, place: Option<usize>) {
        let Some(offer) = place.and_then(|place| self.offers.borrow().get(place).cloned()) else {
            return self.placeholder.empty((
                "document-open-symbolic",
                "Read Before You Take",
                "What you choose in the list is shown here whole, and nothing is copied until you say so.",
            ));
        };
        self.placeholder.hide();
        parts::clear(&self.detail);
        let heading = parts::row(
            6,
            &[parts::line(&row(0, &offer, &self.library.link.home()).title, &["title-3"]).upcast_ref()],
        );
        let project =
            self.library.project.borrow().clone().filter(|_| !offer.url.is_empty() && offer.path.is_empty());
        let verb = if offer.url.is_empty() {
            "Use Template…"
        } else if offer.path.is_empty() {
            "Import"
        } else {
            "Update"
        };
        let of_project =
            project.map(|folder| (format!("Import into {}", words::file_name(&folder)), Some(folder)));
        for (label, folder) in
            of_project.into_iter().chain([(verb.to_owned(), None)]).filter(|_| offer.error.is_empty())
        {
            let (button, offer) = (
                parts::button(&label, if folder.is_none() { &["suggested-action"] } else { &[] }),
                offer.clone(),
            );
            button.connect_clicked(weakly(self, move |view| {
                parts::attempt(&view.widget, view.clone().take(offer.clone(), folder.clone()))
            }));
            heading.append(&button);
        }
        self.detail.append(&heading);
        let origin = words::joined([
            offer.kind.as_str(),
            &offer.source,
            &format!("{:.8}", offer.commit),
            &offer.error,
        ]);
        self.detail.append(&parts::prose(&origin, &["dim-label"]));
        let powers = (!offer.powers.is_empty())
            .then(|| format!("It can run commands, or act without asking:\n{}", offer.powers.join("\n")));
        let edited =
            offer.is_edited.then(|| "You have edited your copy, and the update would undo that.".to_owned());
        powers
            .into_iter()
            .chain(edited)
            .for_each(|warning| self.detail.append(&parts::prose(&warning, &["warnings"])));
        let cut = |text: &str| {
            format!(
                "{}{}",
                &text[..text.floor_char_boundary(MOST_SHOWN_BYTES)],
                if text.len() > MOST_SHOWN_BYTES { "…" } else { "" }
            )
        };
        match offer.path.is_empty() {
            true => self.detail.append(&code::plain(&cut(&offer.text))),
            false => self.detail.append(&code::diff(&cut(&offer.diff), "")),
        }
        (!offer.files.is_empty()).then(|| {
            self.detail
                .append(&parts::prose(&cut(&format!("With {}", offer.files.join(", "))), &["dim-label"]))
        });
    }

    async fn take(self: Rc<Self>, offer: Offer, folder: Option<String>) -> Result<()> {
        let Offer { kind, name, url, commit, source, path, powers, .. } = offer;
        if url.is_empty() {
            dialogs::create_from(
                &self.widget,
                &self.library,
                "Use Template",
                (kind, &name),
                ("template", name.clone()),
            );
            return Ok(());
        }
        let (window, client) =
            (self.widget.root().and_downcast::<gtk::Window>(), self.library.link.client()?);
        let lines =
            format!("These lines let it run commands, or act without asking:\n\n{:.1500}", powers.join("\n"));
        if !powers.is_empty() && !confirm(window.as_ref(), &format!("Trust {name}?"), &lines, "_Trust").await
        {
            return Ok(());
        }
        let import = async |overwrite: bool| {
            let options = Options::default()
                .with_some("folder", folder.clone())
                .with_some("path", Some(path.clone()).filter(|path| !path.is_empty()));
            client
                .import(&url, &commit, &source, options.with("confirmed", true).with("overwrite", overwrite))
                .await
        };
        let written = match import(false).await {
            Err(Error::Conflict(reason)) => {
                match confirm(window.as_ref(), "Overwrite It?", &words::capitalised(&reason), "_Overwrite")
                    .await
                {
                    true => import(true).await?,
                    false => return Ok(()),
                }
            }
            outcome => outcome?,
        };
        parts::toast(&self.widget, &format!("Wrote {}", self.library.link.home().shorten(&written)));
        (!path.is_empty()).then(|| self.load(async |client| client.updates().await));
        Ok(())
    }
}

fn row(place: usize, offer: &Offer, home: &Home) -> Row {
    let (subtitle, tone) =
        if offer.error.is_empty() { (&offer.description, "") } else { (&offer.error, "error") };
    let title = words::or(&offer.name, &home.shorten(&offer.path)).to_owned();
    Row { key: place.to_string(), title, subtitle: subtitle.clone(), tag: offer.kind.to_string(), tone }
}
