//! The machines that the window shows: this one, and those that it reaches over ssh.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use bullpen_dbus::{Client, Error};
use futures_util::future::join_all;
use gtk::prelude::*;

use crate::link::{ChosenLink, Link};

#[derive(Clone)]
pub struct Hosts {
    /// This machine's is the first.
    links: Rc<RefCell<Vec<Link>>>,
    /// In the same order, for lists to choose from.
    titles: gtk::StringList,
}

impl Hosts {
    pub fn new(here: Link) -> Self {
        Self { links: Rc::new(RefCell::new(vec![here])), titles: gtk::StringList::new(&["This Computer"]) }
    }

    pub fn here(&self) -> Link {
        self.links.borrow()[0].clone()
    }

    pub fn all(&self) -> Vec<Link> {
        self.links.borrow().clone()
    }

    pub fn get(&self, host: &str) -> Option<Link> {
        self.all().into_iter().find(|link| link.host() == host)
    }

    pub fn add(&self, link: Link) {
        self.links.borrow_mut().push(link.clone());
        self.titles.append(link.host());
    }

    pub fn remove(&self, host: &str) {
        if let Some(place) = self.place_of(host).filter(|place| *place > 0) {
            self.links.borrow_mut().remove(place).close();
            self.titles.remove(place as u32);
        }
    }

    fn place_of(&self, host: &str) -> Option<usize> {
        self.links.borrow().iter().position(|link| link.host() == host)
    }

    /// Asks every host at once, and gives each answer with its host. It fails only if none answers,
    /// since a banner tells of a host that is away.
    pub async fn ask_all<T>(
        &self,
        ask: impl AsyncFn(Client) -> Result<Vec<T>, Error>,
    ) -> Result<Vec<(String, T)>> {
        let links = self.all();
        let answers = join_all(links.iter().map(async |link| {
            Ok(Vec::from_iter(
                ask(link.client()?).await?.into_iter().map(|one| (link.host().to_owned(), one)),
            ))
        }));
        let answers: Vec<Result<Vec<_>>> = answers.await;
        if answers.iter().all(Result::is_err) {
            return answers.into_iter().next().unwrap_or(Ok(Vec::new()));
        }
        Ok(answers.into_iter().flatten().flatten().collect())
    }

    /// Makes a drop-down or a combo row choose `link`. It shows only while there is a choice.
    pub fn offer_in(&self, picker: &impl IsA<gtk::Widget>, link: &ChosenLink, changed: impl Fn() + 'static) {
        let picker: &gtk::Widget = picker.upcast_ref();
        picker.set_property("model", &self.titles);
        picker.set_property("selected", self.place_of(link.get().host()).unwrap_or(0) as u32);
        picker.set_visible(self.titles.n_items() > 1);
        let shown = picker.downgrade();
        self.titles.connect_items_changed(move |titles, _, _, _| {
            shown.upgrade().inspect(|picker| picker.set_visible(titles.n_items() > 1));
        });
        let (hosts, link) = (self.clone(), link.clone());
        picker.connect_notify_local(Some("selected-item"), move |picker, _| {
            let chosen = hosts.all().get(picker.property::<u32>("selected") as usize).cloned();
            link.set(chosen.unwrap_or_else(|| hosts.here()));
            changed();
        });
    }
}
