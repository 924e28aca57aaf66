//! The window's own settings, and the switches for notifications, which the daemon keeps.

use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;

use super::new_agent::choice;
use super::{host_preferences, parts};
use crate::hosts::Hosts;
use crate::link::Link;
use crate::settings::{Daylight, Settings};
use crate::words;

/// `changed` is called after each change to the office's look.
pub async fn present(
    parent: &gtk::Window,
    hosts: &Hosts,
    settings: Rc<Settings>,
    changed: impl Fn() + Clone + 'static,
) {
    let page = adw::PreferencesPage::new();
    if let Some(problem) = settings.problem() {
        page.add(&unavailable("Changes Are Not Saved", &problem));
    }
    page.add(&office_group(&settings, changed));
    page.add(&host_preferences::group(parent, hosts.clone(), settings.clone()));
    page.add(&terminal_group(settings));
    let notifications = notification_group(parent, hosts.here()).await;
    page.add(&notifications.unwrap_or_else(|error| unavailable("Notifications", &words::error(&error))));
    let window = adw::PreferencesWindow::builder()
        .transient_for(parent)
        .search_enabled(false)
        .default_height(parent.height().min(700))
        .build();
    window.add(&page);
    window.present();
}

fn unavailable(title: &str, reason: &str) -> adw::PreferencesGroup {
    adw::PreferencesGroup::builder().title(title).description(gtk::glib::markup_escape_text(reason)).build()
}

fn office_group(settings: &Rc<Settings>, changed: impl Fn() + Clone + 'static) -> adw::PreferencesGroup {
    let group = adw::PreferencesGroup::builder().title("Office").build();
    let add = |row: adw::ComboRow, selected: u32, save: fn(&Settings, u32)| {
        let (settings, changed) = (settings.clone(), changed.clone());
        row.set_selected(selected);
        row.connect_selected_notify(move |row| {
            save(&settings, row.selected());
            changed();
        });
        group.add(&row);
    };
    add(
        choice("Light", Daylight::ALL.map(|(.., title)| title.to_owned())),
        settings.daylight() as u32,
        |settings, index| {
            Daylight::ALL.get(index as usize).inspect(|(daylight, ..)| settings.set_daylight(*daylight));
        },
    );
    add(
        choice("Sidebar", ["Docked", "Floating"].map(str::to_owned)),
        settings.sidebar_floats().into(),
        |settings, index| {
            settings.set_sidebar_floats(index == 1);
        },
    );
    group
}

async fn notification_group(parent: &gtk::Window, link: Link) -> Result<adw::PreferencesGroup> {
    let switches = link.client()?.switches().await?;
    let group = adw::PreferencesGroup::builder().title("Notifications");
    let group = group.description("None is shown for the conversation that you are looking at.").build();
    for (kind, title, subtitle, on) in [
        ("waits", "Waiting for You", "A permission, a question or a plan", switches.waits),
        ("errors", "Errors", "A turn has failed, or a process has crashed", switches.errors),
        ("finished", "Long Turns", "A turn that took a while has finished", switches.finished),
        ("details", "Privacy", "Labels and notifications show only names and fixed words", !switches.details),
    ] {
        let switch = gtk::Switch::builder().active(on).valign(gtk::Align::Center).build();
        parts::set_spoken(&switch, title);
        let (link, parent) = (link.clone(), parent.clone());
        switch.connect_active_notify(move |switch| {
            let (client, on) = (link.client(), switch.is_active() != (kind == "details"));
            parts::attempt(&parent, async move { Ok(client?.set_switch(kind, on).await?) });
        });
        let row =
            adw::ActionRow::builder().title(title).subtitle(subtitle).activatable_widget(&switch).build();
        row.add_suffix(&switch);
        group.add(&row);
    }
    Ok(group)
}

fn terminal_group(settings: Rc<Settings>) -> adw::PreferencesGroup {
    let size = gtk::SpinButton::builder().adjustment(&settings.font_size).valign(gtk::Align::Center).build();
    parts::set_spoken(&size, "Terminal Font Size");
    let size_row = adw::ActionRow::builder().title("Terminal Font Size").activatable_widget(&size).build();
    size_row.add_suffix(&size);
    let first = choice("Open Conversations In", ["Chat", "Terminal"].map(str::to_owned));
    first.set_selected(settings.prefers_terminal().into());
    first.connect_selected_notify(move |first| settings.set_prefers_terminal(first.selected() == 1));
    let group = adw::PreferencesGroup::builder().title("Conversations").build();
    group.add(&first);
    group.add(&size_row);
    group
}
