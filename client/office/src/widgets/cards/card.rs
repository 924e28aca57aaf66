//! One request's card.

use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::{Client, Decision, Error, Request, RequestKind};
use bullpen_model::request::{Verdicts, takes_reason, title};
use gtk::glib;
use gtk::pango::EllipsizeMode;

use super::context::Context;
use super::questions::Questions;
use super::{Asked, Setting, covered, detail, person_button};
use crate::link::Link;
use crate::team::Person;
use crate::widgets::parts;
use crate::widgets::roomy::Roomy;
use crate::words;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Deny,
    Always,
    Allow,
}

pub struct Card {
    pub widget: gtk::Box,
    pub context: Rc<Context>,
    pub request: Request,
    pub form: Option<Rc<Questions>>,
    /// In the order of [`Verdict`].
    buttons: [gtk::Button; 3],
}

impl Card {
    pub fn new(Asked { request, team, link }: &Asked<'_>, setting: &Rc<Setting>) -> Self {
        let (card, field) = (parts::column(8, &[]), setting.field.borrow());
        card.set_css_classes(&["card", "request"]);
        if let Some(person) = team.person_of(&request.session).filter(|_| field.is_none()) {
            // The title may be that of an earlier prompt, and the card names its own.
            card.append(&person_button(&Person { title: String::new(), ..person }));
        }
        card.append(&parts::line(&title(request, &team.snapshot), &["heading"]));
        let context = Context::new(field.is_none());
        let body = parts::column(8, &[context.widget.upcast_ref()]);
        if !request.reason.is_empty() {
            body.append(&parts::prose(&request.reason, &["reason"]));
        }
        if request.session.is_empty() && request.kind != RequestKind::Commands {
            let about = parts::prose(&words::joined([&request.summary, &team.host]), &["dim-label"]);
            about.set_selectable(false);
            body.append(&about);
        }
        match &*field {
            Some(_) => card.append(&Roomy::new(&body)),
            None => card.append(&body),
        }

        let answer = Answerer {
            link: link.clone(),
            id: request.id.clone(),
            card: card.downgrade(),
            setting: setting.clone(),
        };
        let (buttons, questions) = (buttons(request), request.parsed_questions());
        let [deny, always, allow] = &buttons;
        let is_servers = request.kind == RequestKind::Elicitation;
        if questions.is_empty() || is_servers {
            body.append(&detail::new(request));
        }
        let form = (!questions.is_empty()).then(|| Questions::new(&questions, is_servers, allow));
        if let Some(form) = form.clone() {
            body.append(&form.widget);
            answer.on_click(allow, async move |client, id| client.answer(id, &form.answers()).await);
        } else {
            answer.on_click(allow, async |client, id| client.allow(id, false).await);
        }
        answer.on_click(always, async |client, id| client.allow(id, true).await);
        if always.is_visible() && request.kind != RequestKind::Plan {
            body.append(&parts::prose(&format!("Always: {}.", request.always), &["caption", "dim-label"]));
        }
        let reason =
            gtk::Entry::builder().placeholder_text("Why not, or what to do instead").width_chars(8).build();
        parts::set_spoken(&reason, "Reason for Denying");
        reason.connect_activate(glib::clone!(
            #[weak]
            deny,
            move |_| deny.emit_clicked()
        ));
        if takes_reason(request) {
            card.append(&reason);
            if let Some(field) = &*field {
                field
                    .widget
                    .bind_property("visible", &reason, "visible")
                    .invert_boolean()
                    .sync_create()
                    .build();
            }
            let setting = setting.clone();
            deny.connect_clicked(move |deny| {
                if setting.field.borrow().as_ref().is_some_and(|field| (field.deny)()) {
                    deny.stop_signal_emission_by_name("clicked");
                }
            });
        }
        answer.on_click(deny, async move |client, id| client.deny(id, &reason.text()).await);
        let row = parts::row(6, &buttons.each_ref().map(Cast::upcast_ref));
        row.set_halign(gtk::Align::End);
        card.append(&row);
        Self { widget: card, context, request: (*request).clone(), form, buttons }
    }

    pub fn button(&self, verdict: Verdict) -> Option<gtk::Button> {
        Some(self.buttons[verdict as usize].clone()).filter(WidgetExt::is_visible)
    }
}

fn buttons(request: &Request) -> [gtk::Button; 3] {
    let Verdicts { deny: no, always: grant, allow: yes } = Verdicts::of(request);
    let [deny, always, allow] = [no, grant, yes].map(|label| parts::button(label, &[]));
    deny.set_tooltip_text(Some(&format!("{no} (Alt+N)")));
    allow.set_tooltip_text(Some(&format!("{yes} (Alt+Y)")));
    allow.add_css_class("suggested-action");
    always.set_tooltip_text(Some(&format!("{} (Alt+Shift+Y)", request.always)));
    always.set_visible(!request.always.is_empty());
    if let Some(label) = always.child().and_downcast::<gtk::Label>() {
        // A plan's differs from its neighbour in its last words.
        label.set_ellipsize(if request.kind == RequestKind::Plan {
            EllipsizeMode::Start
        } else {
            EllipsizeMode::End
        });
        label.set_single_line_mode(true);
        label.set_max_width_chars(40);
    }
    [deny, always, allow]
}

struct Answerer {
    link: Link,
    id: String,
    card: glib::WeakRef<gtk::Box>,
    setting: Rc<Setting>,
}

impl Answerer {
    fn on_click(
        &self,
        button: &gtk::Button,
        answer: impl AsyncFn(&Client, &str) -> Result<Decision, Error> + 'static,
    ) {
        let (link, id, card, answer) =
            (self.link.clone(), self.id.clone(), self.card.clone(), Rc::new(answer));
        let setting = self.setting.clone();
        parts::ignore_typing(button);
        button.connect_clicked(move |button| {
            if !setting.is_armed() {
                return;
            }
            let (link, id, card, answer) = (link.clone(), id.clone(), card.clone(), answer.clone());
            let window = button.root().and_downcast::<gtk::Window>();
            // The card is about to go, and the keyboard should land on whoever asks next, and not on their buttons.
            let is_typing = window.as_ref().is_some_and(|window| window.gets_focus_visible());
            let next = card
                .upgrade()
                .and_then(|card| card.next_sibling()?.first_child().and_downcast::<gtk::Button>());
            let has_keyboard = card.upgrade().is_some_and(|card| parts::has_focus_within(&card));
            if has_keyboard && !next.is_some_and(|asker| is_typing && asker.grab_focus()) {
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
