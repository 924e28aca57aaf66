//! When the first-run page is offered, and when it goes.

use adw::prelude::*;
use adw::subclass::prelude::*;
use bullpen_dbus::Options;

use super::Window;
use crate::link::Status;

impl Window {
    /// It is a tab until the user has set Bullpen up or said no, and comes to the front of an empty
    /// office the first time.
    pub(super) async fn offer_welcome(self) {
        let (mut here, settings) = (self.views().hosts.here(), self.views().settings.clone());
        let (is_first_run, window) = (settings.layout().is_none(), { self }.downgrade());
        let looking = async {
            here.status.wait_for(|status| matches!(status, Status::Up(..))).await.ok().map(drop)?;
            let client = here.client().ok().filter(|_| settings.offers_setup())?;
            let has_hooks = client.status().await.ok()?.has_hooks;
            let is_empty = client.sessions(Options::default()).await.ok()?.is_empty();
            Some((window.upgrade().filter(|_| !has_hooks)?, is_empty))
        };
        let Some((window, is_empty)) = looking.await else { return };
        window.imp().welcome_tab.set_visible(true);
        if is_first_run && is_empty && window.everyone().in_office().next().is_none() {
            window.show_welcome();
            window.imp().is_welcome_unasked.set(true);
        }
    }

    pub(super) fn show_welcome(&self) {
        let imp = self.imp();
        imp.is_welcome_unasked.set(false);
        imp.welcome_tab.set_visible(true);
        imp.pages.set_visible_child_name("welcome");
    }

    /// Once it has done its work, by whichever way it is left.
    pub(super) fn retire_welcome_when_left(&self) {
        let window = self.downgrade();
        self.imp().pages.connect_visible_child_name_notify(move |pages| {
            let has_left = pages.visible_child_name().is_some_and(|name| name != "welcome");
            let window = window.upgrade().filter(|window| has_left && window.views().welcome.is_done());
            window.inspect(|window| window.imp().welcome_tab.set_visible(false));
        });
    }

    /// The first person to come in is better than any introduction.
    pub(super) fn make_way_for_arrivals(&self) {
        let imp = self.imp();
        if imp.is_welcome_unasked.take() && imp.welcome_page.is_mapped() && !self.views().welcome.has_begun()
        {
            imp.pages.set_visible_child_name("office");
        }
    }

    pub(super) fn leave_welcome(&self) {
        self.views().settings.decline_setup();
        self.imp().pages.set_visible_child_name("office");
        self.imp().welcome_tab.set_visible(false);
    }
}
