//! The banner that offers to run `bullpen setup`, and shows how each of its parts has gone.

use std::process::Stdio;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::{SetupOutcome, sibling_program};

use super::parts::{self, weakly};
use crate::link::{Link, Status};
use crate::settings::Settings;
use crate::words;

const OFFER: &str =
    "Set up Bullpen to answer your terminals’ prompts here, and to be notified while this window is closed.";
/// In the order of [`SetupOutcome::PARTS`], each with what it is for.
const PARTS: [(&str, &str); 4] = [
    ("Background service", "You are notified while this window is closed."),
    ("Hooks and skills", "The prompts of new sessions in your terminals come to the Inbox."),
    ("Agents’ tools", "Sessions can write to each other and share tasks."),
    ("Application icon", "Bullpen is among your applications."),
];

pub struct Setup {
    pub widget: gtk::Box,
    settings: Rc<Settings>,
    text: gtk::Label,
    accept: gtk::Button,
    leave: gtk::Button,
    report: gtk::Box,
}

impl Setup {
    pub fn new(settings: Rc<Settings>) -> Rc<Self> {
        let (text, report) = (parts::prose("", &[]), parts::column(4, &[]));
        text.set_selectable(false);
        text.set_yalign(0.5);
        let (accept, leave) = (parts::button("", &["suggested-action"]), parts::button("", &["flat"]));
        let row = parts::row(6, &[text.upcast_ref(), leave.upcast_ref(), accept.upcast_ref()]);
        let widget = parts::column(6, &[row.upcast_ref(), report.upcast_ref()]);
        widget.add_css_class("link-banner");
        widget.set_visible(false);
        let setup = Rc::new(Self { widget, settings, text, accept, leave, report });
        setup.accept.connect_clicked(weakly(&setup, |setup| {
            drop(gtk::glib::spawn_future_local(setup.clone().run()))
        }));
        setup.leave.connect_clicked(weakly(&setup, |setup| {
            setup.accept.get_visible().then(|| setup.settings.decline_setup());
            setup.widget.set_visible(false);
        }));
        setup
    }

    /// Until the user has set Bullpen up or said no.
    pub async fn offer_if_needed(self: Rc<Self>, mut here: Link) {
        let lacks_hooks = async {
            here.status.wait_for(|status| matches!(status, Status::Up(..))).await.ok().map(drop)?;
            Some(!here.client().ok()?.status().await.ok()?.has_hooks)
        };
        if self.settings.offers_setup() && lacks_hooks.await == Some(true) {
            self.offer();
        }
    }

    pub fn offer(&self) {
        self.show(OFFER, "Not Now", Some("Set Up"));
        self.report.set_visible(false);
        self.widget.set_visible(true);
    }

    fn show(&self, text: &str, leave: &str, accept: Option<&str>) {
        self.text.set_text(text);
        self.leave.set_label(leave);
        self.accept.set_label(accept.unwrap_or_default());
        self.accept.set_visible(accept.is_some());
        self.accept.set_sensitive(true);
    }

    async fn run(self: Rc<Self>) {
        self.leave.grab_focus();
        self.accept.set_sensitive(false);
        self.text.set_text("Setting up…");
        let mut setup = tokio::process::Command::new(sibling_program("bullpen"));
        let output = setup.args(["setup", "--json", "--host="]).stdin(Stdio::null()).output().await;
        let printed = output.as_ref().ok().and_then(|output| serde_json::from_slice(&output.stdout).ok());
        let outcomes: Vec<SetupOutcome> = printed.unwrap_or_default();
        parts::clear(&self.report);
        outcomes.iter().for_each(|outcome| self.report.append(&line(outcome)));
        self.report.set_visible(!outcomes.is_empty());
        let failure = match output {
            Ok(output) if output.status.success() => {
                return self.show("Bullpen is set up. To undo that, run “bullpen uninstall”.", "Done", None);
            }
            Ok(output) if outcomes.is_empty() => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Ok(_) => "A part of the set-up has failed.".to_owned(),
            Err(error) => format!("Cannot run bullpen: {error}"),
        };
        self.show(&failure, "Not Now", Some("Try Again"));
    }
}

fn line(SetupOutcome { part, skipped, error, .. }: &SetupOutcome) -> gtk::Box {
    let (title, purpose) = SetupOutcome::PARTS
        .iter()
        .position(|known| known == part)
        .map_or((&**part, ""), |place| PARTS[place]);
    let (icon, class, spoken, remark) = match (&**error, &**skipped) {
        ("", "") => ("object-select-symbolic", "success", "Done", purpose),
        ("", why) => ("list-remove-symbolic", "dim-label", "Left Out", why),
        (why, _) => ("dialog-error-symbolic", "error", "Failed", why),
    };
    let mark = gtk::Image::builder().icon_name(icon).css_classes([class]).valign(gtk::Align::Start).build();
    parts::set_spoken(&mark, &format!("{title}: {spoken}"));
    let text = parts::prose(&format!("{title}. {}", words::capitalised(remark)), &[]);
    parts::row(8, &[mark.upcast_ref(), text.upcast_ref()])
}
