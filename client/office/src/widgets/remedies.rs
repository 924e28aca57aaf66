//! The buttons for a session that needs the user, and has no request to answer.

use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::SessionHost;
use bullpen_dbus::{Abode, Attention, Need, Options, Snapshot};
pub use bullpen_model::remedy::Action;

use super::parts;
use crate::link::Link;
use crate::subject::{Place, Subject};
use crate::team::now_usec;
use crate::words;

/// All that the buttons depend on.
#[derive(Clone, PartialEq)]
pub struct Remedies {
    session: String,
    need: Need,
    /// It is in the queue, and so can be taken out.
    is_listed: bool,
    limited_until_usec: u64,
    /// The message that waits for that reset.
    planned: Option<String>,
    is_in_terminal: bool,
}

impl Remedies {
    pub fn of(attention: &Attention, snapshot: &Snapshot) -> Self {
        let Attention { session, kind, limited_until_usec, .. } = attention.clone();
        let planned = snapshot.deliveries.iter().find(|one| one.session == session && one.due_usec > 0);
        let live = snapshot.sessions.iter().find(|live| live.id == session);
        Self {
            is_in_terminal: live.is_some_and(|live| live.host != SessionHost::Bullpen),
            is_listed: snapshot.attention.iter().any(|one| one.session == session && one.need() == kind),
            planned: planned.map(|delivery| delivery.id.clone()),
            limited_until_usec: if limited_until_usec > now_usec() { limited_until_usec } else { 0 },
            session,
            need: kind,
        }
    }

    /// A conversation has its own button for the terminal, so only the Inbox `shows_way`.
    pub fn widget(&self, link: &Link, shows_way: bool) -> gtk::Box {
        let buttons = parts::row(6, &[]);
        buttons.set_halign(gtk::Align::End);
        let add =
            |label: &str, class: &str, act: Action| buttons.append(&self.button(label, class, link, act));
        if shows_way && self.is_in_terminal {
            let (button, link, session) =
                (parts::button("Go There", &["flat"]), link.clone(), self.session.clone());
            button.connect_clicked(move |button| go(button, link.clone(), session.clone()));
            buttons.append(&button);
        }
        if self.is_listed {
            add("Snooze", "flat", Action::Snooze);
        }
        if self.is_listed && self.need != Need::Request {
            add(if self.need == Need::Done { "Mark as Seen" } else { "Dismiss" }, "flat", Action::MarkSeen);
        }
        if matches!(self.need, Need::Error | Need::Interrupted) {
            add(
                "Retry",
                if self.limited_until_usec == 0 { "suggested-action" } else { "text-button" },
                Action::Retry,
            );
        }
        let all = parts::column(6, &[buttons.upcast_ref()]);
        if self.limited_until_usec > 0 {
            all.prepend(&self.limit_row(link));
        }
        all
    }

    fn limit_row(&self, link: &Link) -> gtk::Box {
        let when = words::at(self.limited_until_usec);
        let (text, button) = match &self.planned {
            Some(id) => (
                format!("It goes on {when}."),
                self.button("Cancel", "text-button", link, Action::Discard(id.clone())),
            ),
            None => (
                format!("Its limit resets {when}."),
                self.button("Continue Then", "suggested-action", link, Action::RetryAtReset),
            ),
        };
        let text = parts::prose(&text, &[]);
        text.set_selectable(false);
        text.set_yalign(0.5);
        parts::row(6, &[text.upcast_ref(), button.upcast_ref()])
    }

    fn button(&self, label: &str, class: &str, link: &Link, action: Action) -> gtk::Button {
        let (button, call) =
            (parts::button(label, &[class]), Rc::new((link.clone(), self.session.clone(), action)));
        button.set_tooltip_text(matches!(call.2, Action::Snooze).then_some("For an Hour"));
        parts::ignore_typing(&button);
        button.connect_clicked(move |button| {
            let call = call.clone();
            parts::attempt(button, async move {
                let (link, session, action) = &*call;
                action.take(&link.client()?, session).await
            });
        });
        button
    }
}

/// Opens the session's terminal if that is one of ours, and else says where it is.
pub fn go(from: &impl IsA<gtk::Widget>, link: Link, session: String) {
    let Some(window) = from.root() else { return };
    parts::attempt(from, async move {
        let found = link.client()?.go(&session, Options::default().with("switch", true)).await?;
        match found.kind {
            Abode::Terminal => {
                parts::open(&window, &Place::on(link.host(), Subject::Terminal(found.terminal)))
            }
            _ if found.is_shown => parts::toast(&window, &format!("Your tmux now shows {}", found.name)),
            _ => parts::toast(&window, &found.text),
        }
        Ok(())
    });
}
