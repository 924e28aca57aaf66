//! The list of other hosts, in Preferences.

use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::Ssh;
use gtk::glib::{self, clone};

use super::parts;
use crate::hosts::Hosts;
use crate::link::{Link, Status};
use crate::settings::Settings;
use crate::words;

const ADVICE: &str = "Their agents join the office. Each needs Bullpen, and ssh login by key.";

pub fn group(parent: &gtk::Window, hosts: Hosts, settings: Rc<Settings>) -> adw::PreferencesGroup {
    let group = adw::PreferencesGroup::builder().title("Other Hosts").description(ADVICE).build();
    let entry = adw::EntryRow::builder().title("Add an SSH Target").show_apply_button(true).build();
    group.add(&entry);
    hosts.all().into_iter().skip(1).for_each(|link| add_row(&group, parent, link, settings.clone()));
    entry.connect_apply(clone!(
        #[weak]
        group,
        #[weak]
        parent,
        move |entry| match Ssh::new(&entry.text()) {
            Ok(ssh) => {
                let (host, is_new) = (ssh.target(), hosts.get(ssh.target()).is_none());
                settings.keep_host(host, true);
                let _ = parent.activate_action("win.add-host", Some(&host.to_variant()));
                hosts
                    .get(host)
                    .into_iter()
                    .filter(|_| is_new)
                    .for_each(|link| add_row(&group, &parent, link, settings.clone()));
                group.set_description(Some(ADVICE));
                entry.remove_css_class("error");
                entry.set_text("");
            }
            Err(error) => {
                group.set_description(Some(&glib::markup_escape_text(&error.to_string())));
                entry.add_css_class("error");
            }
        }
    ));
    group
}

fn add_row(group: &adw::PreferencesGroup, parent: &gtk::Window, link: Link, settings: Rc<Settings>) {
    let (host, mut status) = (link.host().to_owned(), link.status);
    let row = adw::ActionRow::builder().title(glib::markup_escape_text(&host)).build();
    let remove = parts::icon_button("user-trash-symbolic", &format!("Remove {host}"), &["flat"]);
    row.add_suffix(&remove);
    group.add(&row);
    remove.connect_clicked(clone!(
        #[weak]
        group,
        #[weak]
        parent,
        #[weak]
        row,
        move |_| {
            settings.keep_host(&host, false);
            let _ = parent.activate_action("win.remove-host", Some(&host.to_variant()));
            group.remove(&row);
        }
    ));
    let row = row.downgrade();
    glib::spawn_future_local(async move {
        while row.upgrade().inspect(|row| row.set_subtitle(&describe(&status.borrow_and_update()))).is_some()
            && status.changed().await.is_ok()
        {}
    });
}

fn describe(status: &Status) -> glib::GString {
    glib::markup_escape_text(&match status {
        Status::Connecting => "Connecting…".to_owned(),
        Status::Up(..) => "Connected".to_owned(),
        Status::Stopped => "Its daemon is stopped".to_owned(),
        Status::Repeats(host) => format!("Shown already, as {}", words::or(host, "this computer")),
        Status::Lost(reason) => words::capitalised(reason),
    })
}
