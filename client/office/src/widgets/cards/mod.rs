//! Requests, each as a card with all that it asks and the ways to answer it.

mod context;
mod covered;
pub mod detail;
mod questions;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use adw::prelude::*;
use bullpen_dbus::{Client, Decision, DetailFormat, Error, Request, RequestKind};
use gtk::glib;

use self::context::Context;
use self::questions::Questions;
use super::{avatar, parts};
use crate::link::Link;
use crate::team::{HostPeople, Person};
use crate::words;

/// A card that has just taken another's place does not get the click that was meant for that one.
const ARMING: Duration = Duration::from_millis(400);
/// Past this a warning scrolls.
const LONG_REASON_BYTES: usize = 600;

/// A request, and whose it is.
pub struct Asked<'a> {
    pub request: &'a Request,
    pub team: &'a HostPeople,
    pub link: Link,
}

impl Asked<'_> {
    fn key(&self) -> String {
        format!("{} {}", self.team.host, self.request.id)
    }
}

struct Card {
    widget: gtk::Box,
    context: Rc<Context>,
}

pub struct Cards {
    pub widget: gtk::Box,
    /// In a conversation it is plain whose they are, and there is less room.
    in_inbox: bool,
    /// What was shown when the daemon went. Its requests come back with the next one.
    put_aside: RefCell<HashMap<String, Card>>,
    shown: RefCell<Vec<(String, Card)>>,
    moved: Rc<Cell<Option<Instant>>>,
}

impl Cards {
    pub fn new(in_inbox: bool) -> Self {
        Self {
            widget: parts::column(10, &[]),
            in_inbox,
            put_aside: RefCell::default(),
            shown: RefCell::default(),
            moved: Rc::default(),
        }
    }

    /// A card that stays keeps what has been typed and ticked in it.
    pub fn show(&self, requests: &[Asked<'_>], is_connected: bool) {
        self.widget.set_visible(!requests.is_empty());
        let keys = Vec::from_iter(requests.iter().map(Asked::key));
        if !self.shown.borrow().iter().map(|(key, _)| key).eq(&keys) {
            self.arrange(requests, keys, is_connected);
        }
        for ((_, card), asked) in self.shown.borrow().iter().zip(requests) {
            card.context.show(asked.request, &asked.team.home);
        }
    }

    fn arrange(&self, requests: &[Asked<'_>], keys: Vec<String>, is_connected: bool) {
        let mut shown = self.shown.borrow_mut();
        let gone: HashMap<_, _> = shown.extract_if(.., |(key, _)| !keys.contains(key)).collect();
        gone.values().for_each(|card| self.widget.remove(&card.widget));
        if !is_connected && !gone.is_empty() {
            self.put_aside.replace(gone);
        }
        for (place, (asked, key)) in requests.iter().zip(keys).enumerate() {
            if shown.get(place).is_none_or(|(there, _)| *there != key) {
                let card = self.put_aside.borrow_mut().remove(&key).unwrap_or_else(|| self.card(asked));
                self.widget
                    .insert_child_after(&card.widget, shown[..place].last().map(|(_, above)| &above.widget));
                shown.insert(place, (key, card));
            }
        }
        self.moved.set(Some(Instant::now()));
    }

    fn card(&self, Asked { request, team, link }: &Asked<'_>) -> Card {
        let card = parts::column(8, &[]);
        card.set_css_classes(&["card", "request"]);
        if let Some(person) = team.person_of(&request.session).filter(|_| self.in_inbox) {
            // The title may be that of an earlier prompt, and the card names its own.
            card.append(&person_button(&Person { title: String::new(), ..person }));
        }
        let helper = team
            .snapshot
            .runs
            .iter()
            .find(|run| run.id == request.run)
            .map(|run| format!(", for {}", run.name));
        let questions = request.parsed_questions();
        let title = match (request.kind, request.format) {
            (RequestKind::Question, _) => words::counted(questions.len() as u64, "question"),
            (RequestKind::Plan, _) => "A plan to approve".to_owned(),
            (RequestKind::Budget, _) => "A budget is used up".to_owned(),
            (RequestKind::Trust, _) => "Trust this folder?".to_owned(),
            (RequestKind::Elicitation, _) => format!("The MCP server {} asks", request.tool),
            (RequestKind::Proposal, _) => format!("{} proposes steps", request.from),
            (RequestKind::Pause, _) => format!("Paused: {}", request.from),
            (_, DetailFormat::Command) => "Run this command".to_owned(),
            (_, DetailFormat::Diff) => request.summary.replacen(':', "", 1),
            _ => format!("Use {}", request.tool),
        };
        card.append(&parts::line(&(title + &helper.unwrap_or_default()), &["heading"]));
        let context = Context::new();
        card.append(&context.widget);
        if !request.reason.is_empty() {
            card.append(&detail::bounded(
                &parts::prose(&request.reason, &["reason"]),
                request.reason.len() > LONG_REASON_BYTES,
            ));
        }

        if request.session.is_empty() {
            let about = parts::prose(&words::joined([&request.summary, &team.host]), &["dim-label"]);
            about.set_selectable(false);
            card.append(&about);
        }
        let (yes_label, no_label) = match request.kind {
            RequestKind::Plan => ("Approve", "Keep Planning"),
            RequestKind::Trust => ("Trust", "Don’t Trust"),
            RequestKind::Budget => ("Allow as Much Again", "End the Turn"),
            RequestKind::Elicitation => ("Accept", "Decline"),
            RequestKind::Proposal => ("Approve", "Reject"),
            RequestKind::Pause => ("Resume", "Leave Paused"),
            _ => ("Allow", "Deny"),
        };

        let (link, id) = (link.clone(), request.id.clone());
        let answer = Answerer { link, id, card: card.downgrade(), moved: self.moved.clone() };
        let reason = gtk::Entry::builder()
            .placeholder_text("Why not, or what to do instead")
            .hexpand(true)
            .width_chars(8)
            .build();
        parts::set_spoken(&reason, "Reason for Denying");
        let deny = parts::button(no_label, &[]);
        reason.connect_activate(glib::clone!(
            #[weak]
            deny,
            move |_| deny.emit_clicked()
        ));
        let why = reason.clone();
        answer.on_click(&deny, async move |client, id| client.deny(id, &why.text()).await);

        let accept = parts::button(yes_label, &["suggested-action"]);
        if questions.is_empty() {
            card.append(&detail::new(request, !self.in_inbox));
            answer.on_click(&accept, async |client, id| client.allow(id, false).await);
        } else {
            accept.set_label("Answer");
            let is_servers = request.kind == RequestKind::Elicitation;
            let form = Questions::new(&questions, is_servers, &accept);
            if is_servers {
                card.append(&detail::new(request, !self.in_inbox));
            }
            card.append(&detail::bounded(&form.widget, !self.in_inbox));
            answer.on_click(&accept, async move |client, id| client.answer(id, &form.answers()).await);
        }
        let yes = parts::row(6, &[]);
        if !request.always.is_empty() {
            let always = parts::button(
                if request.kind == RequestKind::Plan { "Approve and Auto-edit" } else { "Always" },
                &[],
            );
            answer.on_click(&always, async |client, id| client.allow(id, true).await);
            always.set_tooltip_text(Some(&request.always));
            if request.kind != RequestKind::Plan {
                card.append(&parts::prose(
                    &format!("Always: {}.", request.always),
                    &["caption", "dim-label"],
                ));
            }
            yes.append(&always);
        }
        yes.append(&accept);
        yes.set_homogeneous(request.kind != RequestKind::Plan);
        yes.set_halign(gtk::Align::End);
        match request.kind {
            RequestKind::Pause | RequestKind::Trust | RequestKind::Elicitation | RequestKind::Budget => {
                yes.prepend(&deny)
            }
            _ => card.append(&parts::row(6, &[reason.upcast_ref(), deny.upcast_ref()])),
        }
        card.append(&yes);
        Card { widget: card, context }
    }
}

struct Answerer {
    link: Link,
    id: String,
    card: glib::WeakRef<gtk::Box>,
    moved: Rc<Cell<Option<Instant>>>,
}

impl Answerer {
    fn on_click(
        &self,
        button: &gtk::Button,
        answer: impl AsyncFn(&Client, &str) -> Result<Decision, Error> + 'static,
    ) {
        let (link, id, card, answer) =
            (self.link.clone(), self.id.clone(), self.card.clone(), Rc::new(answer));
        let moved = self.moved.clone();
        parts::ignore_typing(button);
        button.connect_clicked(move |button| {
            if moved.get().is_some_and(|moved| moved.elapsed() < ARMING) {
                return;
            }
            let (link, id, card, answer) = (link.clone(), id.clone(), card.clone(), answer.clone());
            let window = button.root().and_downcast::<gtk::Window>();
            // The card is about to go, and the keyboard should land on whoever asks next, and not on their buttons.
            let is_typing = window.as_ref().is_some_and(|window| window.gets_focus_visible());
            let next = card
                .upgrade()
                .and_then(|card| card.next_sibling()?.first_child().and_downcast::<gtk::Button>());
            if !next.is_some_and(|asker| is_typing && asker.grab_focus()) {
                let _ = button.activate_action("win.focus-message", None);
            }
            parts::attempt(button, async move {
                let set_sensitive = |on| card.upgrade().iter().for_each(|card| card.set_sensitive(on));
                set_sensitive(false);
                let outcome = async { anyhow::Ok(answer(&link.client()?, &id).await?) }.await;
                let decision = outcome.inspect_err(|_| set_sensitive(true))?;
                covered::offer(window, &link, &decision).await
            });
        });
    }
}

pub fn person_button(person: &Person) -> gtk::Button {
    let name = gtk::Label::builder()
        .label(&person.name)
        .css_classes(["heading"])
        .ellipsize(gtk::pango::EllipsizeMode::End);
    let (portrait, title) =
        (avatar::new(26, person.look), parts::line(&person.title, &["caption", "dim-label"]));
    let host = parts::host_badge(&person.host);
    let content = parts::row(
        8,
        &[portrait.upcast_ref(), name.build().upcast_ref(), host.upcast_ref(), title.upcast_ref()],
    );
    let button = gtk::Button::builder().child(&content).css_classes(["flat", "asker"]).build();
    parts::set_spoken(&button, &format!("Open {}", person.full_name()));
    parts::set_opens(&button, person.place());
    button
}
