//! Undoing a revert, a discard or a merge: from the toast that tells of it, or from the list of them all.

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::Act;
use gtk::{gio, glib};

use super::parts::{self, Placeholder, ui};
use crate::hosts::Hosts;
use crate::link::Link;
use crate::words;

const TOAST_SECONDS: u32 = 10;
const NOTHING: parts::Emptiness<'_> =
    ("edit-undo-symbolic", "Nothing to Undo", "Each revert, discard and merge is listed here.");

/// The parameter of `win.offer-undo`: a host, an act's id, and what to say.
pub type Offer = (String, String, String);

ui! {
    struct Parts("undo.ui") {
        window: adw::Window,
        toasts: adw::ToastOverlay,
        content: gtk::Box,
        scroller: gtk::ScrolledWindow,
        list: gtk::ListBox,
    }
}

fn with_notes(headline: &str, act: &Act) -> String {
    format!("{headline}\n{}", act.notes.join(" ")).trim_end().to_owned()
}

/// A conversation's own window may have closed with the act, and then another tells of it.
pub fn offer(window: &gtk::Window, host: &str, act: &Act) {
    let offer: Offer = (host.to_owned(), act.id.clone(), with_notes(&act.summary, act));
    let another = || gio::Application::default().and_downcast::<gtk::Application>()?.active_window();
    if let Some(window) = Some(window.clone()).filter(WidgetExt::is_visible).or_else(another) {
        let _ = window.activate_action("win.offer-undo", Some(&offer.to_variant()));
    }
}

pub fn show_offer(toasts: &adw::ToastOverlay, hosts: &Hosts, (host, id, text): Offer) {
    let toast = wrapping_toast(&text);
    toast.set_button_label(Some("_Undo"));
    let (hosts, overlay) = (hosts.clone(), toasts.downgrade());
    toast.connect_button_clicked(move |_| {
        if let (Some(link), Some(toasts)) = (hosts.get(&host), overlay.upgrade()) {
            let id = id.clone();
            glib::spawn_future_local(async move { undo(&toasts, &link, &id).await });
        }
    });
    toasts.add_toast(toast);
}

/// A toast's own title is cut to one line, which would lose the notes, or the reason for a refusal.
fn wrapping_toast(text: &str) -> adw::Toast {
    let title = gtk::Label::builder().label(text).wrap(true).wrap_mode(gtk::pango::WrapMode::WordChar);
    let title = title.max_width_chars(60).xalign(0.0).margin_top(4).margin_bottom(4).build();
    adw::Toast::builder()
        .custom_title(&title)
        .priority(adw::ToastPriority::High)
        .timeout(TOAST_SECONDS)
        .build()
}

/// Tells how it went, and returns whether the act is undone.
async fn undo(toasts: &adw::ToastOverlay, link: &Link, id: &str) -> bool {
    let outcome = link.waiting().call(async |client| client.undo(id).await).await;
    let is_undone = outcome.is_ok();
    toasts.add_toast(wrapping_toast(&match outcome {
        Ok(act) => with_notes(&format!("Undone: {}", act.summary), &act),
        Err(error) => words::error(&error.into()),
    }));
    is_undone
}

/// Lists what can be undone on every host, latest first.
pub async fn present(parent: &gtk::Window, hosts: &Hosts) {
    let Parts { window, toasts, content, scroller, list } = Parts::load();
    let placeholder = Placeholder::instead_of(&scroller);
    content.append(&placeholder.widget);
    window.set_transient_for(Some(parent));
    window.set_default_width(window.default_width().min(parent.width()));
    window.present();
    match acts(hosts).await {
        Ok(acts) if acts.is_empty() => placeholder.empty(NOTHING),
        Ok(acts) => {
            acts.into_iter().for_each(|(link, act)| list.append(&row(&toasts, link, act)));
            placeholder.hide();
            list.child_focus(gtk::DirectionType::TabForward);
        }
        Err(error) => placeholder.failed(&error),
    }
}

async fn acts(hosts: &Hosts) -> Result<Vec<(Link, Act)>> {
    let mut all = Vec::new();
    for link in hosts.all() {
        let Ok(client) = link.client() else { continue };
        all.extend(client.acts().await?.into_iter().map(|act| (link.clone(), act)));
    }
    all.sort_by_key(|(_, act)| std::cmp::Reverse(act.time_usec));
    Ok(all)
}

fn row(toasts: &adw::ToastOverlay, link: Link, act: Act) -> adw::ActionRow {
    let when = words::joined([&words::date_and_time(act.time_usec), link.host()]);
    let button = parts::button("Undo", &[]);
    parts::set_spoken(&button, &format!("Undo: {}", act.summary));
    let row = adw::ActionRow::builder().activatable_widget(&button).build();
    row.set_title(&glib::markup_escape_text(&act.summary));
    row.set_subtitle(&glib::markup_escape_text(&with_notes(&when, &act)));
    row.add_suffix(&button);
    let toasts = toasts.downgrade();
    button.connect_clicked(move |button| {
        let Some(toasts) = toasts.upgrade() else { return };
        let (button, link, id) = (button.clone(), link.clone(), act.id.clone());
        button.set_sensitive(false);
        glib::spawn_future_local(async move {
            if undo(&toasts, &link, &id).await {
                button.set_label("Undone")
            } else {
                button.set_sensitive(true)
            }
        });
    });
    row
}
