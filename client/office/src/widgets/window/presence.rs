//! Tells the daemons what the user is looking at, and that they are there at all.

use std::time::{Duration, Instant};

use adw::prelude::*;
use adw::subclass::prelude::*;
use bullpen_dbus::Options;
use gtk::glib::Propagation;

use super::Window;
use crate::link::Link;

/// Well within the two minutes for which a daemon believes it.
const REMINDER: Duration = Duration::from_secs(30);

impl Window {
    pub(super) fn watch_for_input(&self) {
        self.connect_is_active_notify(|window| {
            window.imp().last_input.set(Some(Instant::now()));
            window.imp().attention.refresh();
        });
        let (events, window) = (gtk::EventControllerLegacy::new(), self.downgrade());
        events.set_propagation_phase(gtk::PropagationPhase::Capture);
        events.connect_event(move |_, event| {
            use gtk::gdk::EventType::{ButtonPress, KeyPress, MotionNotify, Scroll, TouchBegin};
            // GTK makes up a motion, with no time, whenever the layout changes under the pointer.
            if matches!(event.event_type(), ButtonPress | KeyPress | MotionNotify | Scroll | TouchBegin)
                && event.time() != 0
            {
                window.upgrade().inspect(Self::note_input);
            }
            Propagation::Proceed
        });
        self.add_controller(events);
    }

    fn note_input(&self) {
        let imp = self.imp();
        imp.last_input.set(Some(Instant::now()));
        if imp.last_told.get().is_none_or(|told| told.elapsed() > REMINDER) {
            imp.attention.refresh();
        }
    }

    /// What the user looks at needs no notification, and its replies are seen.
    pub(super) async fn attend(&self) {
        let (imp, sidebar) = (self.imp(), &self.views().sidebar);
        let is_seen = |view: &gtk::Box| self.is_active() && view.is_mapped();
        let thread = sidebar
            .conversation
            .topic()
            .thread()
            .filter(|thread| thread.run.is_none() && is_seen(sidebar.conversation.widget()));
        let (session, sees_inbox) = (thread.map(|thread| thread.session), is_seen(&sidebar.inbox.widget));
        let is_present =
            self.is_active() && imp.last_input.get().is_some_and(|input| input.elapsed() < REMINDER);
        imp.last_told.set(is_present.then(Instant::now));
        imp.looked_at.send_replace(session.clone());
        for client in self.views().hosts.all().iter().flat_map(Link::client) {
            let options = Options::default().with_some("session", session.clone()).with("inbox", sees_inbox);
            // No host waits for a slow one, and one that has gone is told again when it is back.
            tokio::spawn(async move { client.attend(options.with("present", is_present)).await });
        }
    }
}
