//! The first-run page. It runs `bullpen setup`, and shows what that has changed.

use std::process::Stdio;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::sibling_program;

use super::parts::{self, ui, weakly};

ui! {
    pub struct Welcome("welcome.ui") {
        root: adw::StatusPage,
        accept: gtk::Button,
        leave: gtk::Button,
        report: gtk::Label,
    }
}

impl Welcome {
    pub fn new() -> Rc<Self> {
        let welcome = Rc::new(Self::load());
        welcome.accept.connect_clicked(weakly(&welcome, |welcome| {
            gtk::glib::spawn_future_local(welcome.clone().set_up());
        }));
        welcome
    }

    pub fn has_begun(&self) -> bool {
        self.report.get_visible()
    }

    pub fn is_done(&self) -> bool {
        !self.accept.get_visible()
    }

    async fn set_up(self: Rc<Self>) {
        self.accept.set_sensitive(false);
        parts::show_text(&self.report, "Setting up…");
        let mut setup = tokio::process::Command::new(sibling_program("bullpen"));
        let (has_worked, report) =
            match setup.args(["setup", "--no-open", "--host="]).stdin(Stdio::null()).output().await {
                Ok(output) => (
                    output.status.success(),
                    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
                ),
                Err(error) => (false, format!("Cannot run bullpen: {error}")),
            };
        parts::show_text(&self.report, report.trim());
        self.accept.set_sensitive(true);
        self.accept.set_visible(!has_worked);
        self.accept.set_label("Try Again");
        if has_worked {
            self.root.set_title("Bullpen Is Set Up");
            self.root.set_description(Some("To undo it, run “bullpen uninstall”."));
            self.leave.set_label("Go to the Office");
            self.leave.add_css_class("suggested-action");
            self.leave.grab_focus();
        }
    }
}
