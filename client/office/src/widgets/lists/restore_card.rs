//! The offer to bring back the sessions that were lost, as in a reboot.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::{Result, ensure};
use bullpen_dbus::Options;

use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::widgets::parts::{self, weakly};
use crate::words::{self, counted};

const MOST_NAMED: usize = 6;

#[derive(Clone)]
struct Lost {
    host: String,
    session: String,
    name: String,
}

pub struct RestoreCard {
    pub widget: gtk::Box,
    heading: gtk::Label,
    names: gtk::Label,
    buttons: gtk::Box,
    hosts: Hosts,
    lost: RefCell<Vec<Lost>>,
}

impl RestoreCard {
    pub fn new(hosts: Hosts) -> Rc<Self> {
        let [heading, names, promise] =
            [("", "heading"), ("", "caption"), ("Restoring sends nothing to a model.", "caption")]
                .map(|(text, class)| parts::prose(text, &[class]));
        for label in [&heading, &names, &promise] {
            label.set_selectable(false);
            label.set_max_width_chars(1);
        }
        promise.add_css_class("dim-label");
        let (dismiss, restore) =
            (parts::button("Leave Closed", &["flat"]), parts::button("Restore", &["suggested-action"]));
        let buttons = parts::row(6, &[dismiss.upcast_ref(), restore.upcast_ref()]);
        buttons.set_halign(gtk::Align::End);
        let widget = parts::column(
            6,
            &[heading.upcast_ref(), names.upcast_ref(), promise.upcast_ref(), buttons.upcast_ref()],
        );
        widget.set_css_classes(&["card", "restore"]);
        widget.set_visible(false);
        let card = Rc::new(Self { widget, heading, names, buttons, hosts, lost: RefCell::default() });
        for (button, restores) in [(restore, true), (dismiss, false)] {
            button.connect_clicked(weakly(&card, move |card| {
                parts::attempt(&card.widget, card.clone().settle(restores))
            }));
        }
        card
    }

    pub fn show(&self, everyone: &AllPeople) {
        let lost = Vec::from_iter(everyone.teams().flat_map(|team| {
            team.snapshot.restorable().map(|one| Lost {
                host: team.host.clone(),
                session: one.session.clone(),
                name: words::on_host(&one.name, &team.host),
            })
        }));
        self.widget.set_visible(!lost.is_empty());
        let verb = if lost.len() == 1 { "was" } else { "were" };
        parts::show_text(
            &self.heading,
            &format!("{} {verb} left open", counted(lost.len() as u64, "session")),
        );
        let mut names = Vec::from_iter(lost.iter().take(MOST_NAMED).map(|one| one.name.clone()));
        names.extend((lost.len() > MOST_NAMED).then(|| format!("and {} more", lost.len() - MOST_NAMED)));
        parts::show_text(&self.names, &names.join(", "));
        self.lost.replace(lost);
    }

    async fn settle(self: Rc<Self>, restores: bool) -> Result<()> {
        self.buttons.set_sensitive(false);
        let mut failures = Vec::new();
        let lost = self.lost.borrow().clone();
        for Lost { host, session, name } in lost {
            let Some(link) = self.hosts.get(&host) else { continue };
            let settling = async {
                let client = link.client()?;
                match restores {
                    true => drop(client.restore(&session, Options::default()).await?),
                    false => client.give_up_restoring(&[&session]).await?,
                }
                anyhow::Ok(())
            };
            failures.extend(settling.await.err().map(|error| format!("{name}: {}", words::error(&error))));
        }
        self.buttons.set_sensitive(true);
        ensure!(failures.is_empty(), failures.join(". "));
        Ok(())
    }
}
