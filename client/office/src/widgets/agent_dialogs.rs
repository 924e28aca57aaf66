//! The form for an agent's name, and the questions before what cannot be undone.

use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{Agent, Client, Mode};
use gtk::glib;

use super::parts::{self, ui};
use crate::link::{ChosenLink, Link};
use crate::place_variant::PlaceVariant;
use crate::subject::{Place, Subject, Topic};
use crate::words;

ui! {
    pub struct Form("agent_form.ui") {
        window: adw::Window,
        accept: gtk::Button,
        fields: gtk::ListBox,
        name: adw::EntryRow,
        note: gtk::Label,
    }
}

pub fn rename(parent: &gtk::Window, link: Link, topic: &Topic) {
    let (who, name, note) = match (&topic.agent, &topic.session) {
        (Some(agent), _) => {
            (agent.id.clone(), &agent.name, "It keeps its folder and its conversations.".to_owned())
        }
        (None, Some(session)) => {
            let folder = topic.home.shorten(&session.folder);
            (
                session.id.clone(),
                &session.name,
                format!("It becomes the agent of {folder}, with that folder's history."),
            )
        }
        (None, None) => return,
    };
    let form = Form::titled("Rename", "_Rename", &note);
    form.name.set_text(name);
    form.present_on(parent, link, async move |client, name| {
        Ok(Subject::Agent(client.rename_agent(&who, name).await?.id))
    });
}

pub async fn confirm_removal(parent: &gtk::Window, agent: &Agent, detached: &[String]) -> bool {
    let mut body = "Its own process ends, with its turn and its background commands, and its hive tasks are \
                    cancelled. Its terminals go on as freelancers, and its conversations stay."
        .to_owned();
    if !detached.is_empty() {
        body = format!("{body}\n\n{}", naming(detached));
    }
    confirm(Some(parent), &format!("Remove {}?", agent.name), &body, "_Remove").await
}

pub async fn confirm_ending(parent: &gtk::Window, detached: &[String]) -> bool {
    confirm(Some(parent), "Stop All That It Started?", &naming(detached), "_Stop").await
}

fn naming(detached: &[String]) -> String {
    format!("These processes end too:\n{:.1500}", detached.join("\n"))
}

pub async fn confirm_allow_all(from: &impl IsA<gtk::Widget>, name: &str) -> bool {
    let body = "It will run any command and change any file that you can, and never ask. This lasts until you choose another mode.";
    confirm(from.root().and_downcast_ref(), &format!("Allow All for {name}?"), body, "_Allow All").await
}

pub async fn confirm_closing(parent: &gtk::Window, name: &str) -> bool {
    confirm(
        Some(parent),
        &format!("Close the Terminal “{name}”?"),
        "What runs in it is ended. Its output stays in History.",
        "C_lose",
    )
    .await
}

pub async fn confirm(parent: Option<&gtk::Window>, heading: &str, body: &str, verb: &str) -> bool {
    let dialog = adw::MessageDialog::new(parent, Some(heading), Some(body));
    dialog.add_responses(&[("cancel", "_Cancel"), ("yes", verb)]);
    dialog.set_response_appearance("yes", adw::ResponseAppearance::Destructive);
    is_confirmed(&dialog).await
}

/// Presents a dialog, and tells whether its response is `yes`.
pub async fn is_confirmed(dialog: &adw::MessageDialog) -> bool {
    let (answer, mut answers) = tokio::sync::mpsc::unbounded_channel();
    dialog.connect_response(None, move |_, response| answer.send(response == "yes").unwrap_or_default());
    dialog.present();
    answers.recv().await == Some(true)
}

pub fn offered_modes(link: &Link, program: &str) -> Vec<Mode> {
    link.modes(program).into_iter().filter(|mode| !mode.is_unlisted).collect()
}

impl Form {
    pub fn titled(title: &str, accept: &str, note: &str) -> Self {
        let form = Self::load();
        form.window.set_title(Some(title));
        form.accept.set_label(accept);
        form.note.set_text(note);
        form
    }

    /// Adds a field of several lines. Ctrl+Enter accepts the form, and what is typed there is not dropped unasked.
    pub fn add_long_text(&self, title: &str, text: &str) -> gtk::TextView {
        let view = parts::prose_field(title, text);
        self.fields.append(&parts::long_text_row(title, "", &view, 140));
        let keys = parts::key_for(&self.accept, "<Control>Return");
        keys.set_propagation_phase(gtk::PropagationPhase::Capture);
        self.window.add_controller(keys);
        let (buffer, accept) = (view.buffer(), self.accept.downgrade());
        buffer.set_modified(false);
        self.window.connect_close_request(move |window| {
            // The button is off while the form is being sent.
            let is_unsaved =
                buffer.is_modified() && accept.upgrade().is_some_and(|accept| accept.is_sensitive());
            if is_unsaved {
                let window = window.clone();
                glib::spawn_future_local(async move {
                    let body = "What you have typed is not saved.";
                    confirm(Some(window.upcast_ref()), "Discard Changes?", body, "_Discard")
                        .await
                        .then(|| window.destroy());
                });
            }
            is_unsaved.into()
        });
        view
    }

    /// For one that has no choice of host, and so names it.
    pub fn present_on<Shown: Into<Option<Subject>>>(
        self,
        parent: &gtk::Window,
        link: Link,
        submit: impl AsyncFn(Client, &str) -> Result<Shown> + 'static,
    ) {
        self.window.set_title(Some(&words::on_host(&self.window.title().unwrap_or_default(), link.host())));
        self.present(parent, ChosenLink::new(link), submit);
    }

    /// It stays open with the daemon's reason until `submit` succeeds, and then shows what that returns.
    pub fn present<Shown: Into<Option<Subject>>>(
        self,
        parent: &gtk::Window,
        link: ChosenLink,
        submit: impl AsyncFn(Client, &str) -> Result<Shown> + 'static,
    ) {
        let Self { window, accept, name, note, fields } = self;
        window.set_transient_for(Some(parent));
        window.set_default_width(window.default_width().min(parent.width()));
        window.present();
        fields
            .first_child()
            .inspect(|first| _ = first.grab_focus() || first.child_focus(gtk::DirectionType::TabForward));
        // A complaint goes when the user gets on with the form.
        let (keys, remark, plain) = (gtk::EventControllerKey::new(), note.clone(), note.text());
        keys.set_propagation_phase(gtk::PropagationPhase::Capture);
        keys.connect_key_pressed(move |_, _, _, _| {
            remark.set_text(&plain);
            remark.set_css_classes(&["dim-label"]);
            glib::Propagation::Proceed
        });
        window.add_controller(keys);
        let (parent, submit) = (parent.clone(), Rc::new(submit));
        accept.connect_clicked(move |accept| {
            let Some(window) = accept.root().and_downcast::<gtk::Window>() else { return };
            let (parent, link, submit, name, note) =
                (parent.clone(), link.get(), submit.clone(), name.text(), note.clone());
            let accept = accept.clone();
            accept.set_sensitive(false);
            glib::spawn_future_local(async move {
                match async { submit(link.client()?, &name).await }.await {
                    Ok(subject) => {
                        window.close();
                        let place = subject.into().map(|subject| Place::on(link.host(), subject));
                        place.inspect(|place| {
                            drop(parent.activate_action("win.visit", Some(&place.to_variant())))
                        });
                    }
                    Err(error) => {
                        accept.set_sensitive(true);
                        note.set_text(&words::error(&error));
                        note.set_css_classes(&["error"]);
                    }
                }
            });
        });
    }
}
