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
    /// `own` is this window, or that of one of its conversations.
    pub(super) fn watch_for_input(&self, own: &gtk::Window) {
        let window = self.downgrade();
        own.connect_is_active_notify(move |_| {
            let Some(window) = window.upgrade() else { return };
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
        own.add_controller(events);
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
        let (imp, workspace) = (self.imp(), &self.views().workspace);
        let is_active = |widget: &gtk::Widget| {
            widget.root().and_downcast::<gtk::Window>().is_some_and(|own| own.is_active())
        };
        let is_seen = |widget: &gtk::Widget| widget.is_mapped() && is_active(widget);
        let seen =
            Vec::from_iter(workspace.all().into_iter().filter(|view| is_seen(view.widget.upcast_ref())));
        let threads =
            seen.iter().filter_map(|view| view.topic().thread()).filter(|thread| thread.run.is_none());
        let sessions = Vec::from_iter(threads.map(|thread| thread.session));
        let sees_inbox = is_seen(workspace.lists.inbox.widget.upcast_ref());
        let is_present = (self.is_active() || !seen.is_empty())
            && imp.last_input.get().is_some_and(|input| input.elapsed() < REMINDER);
        imp.last_told.set(is_present.then(Instant::now));
        imp.looked_at.send_replace(sessions.clone());
        for client in self.views().hosts.all().iter().flat_map(Link::client) {
            let options = Options::default().with("sessions", sessions.clone()).with("inbox", sees_inbox);
            // No host waits for a slow one, and one that has gone is told again when it is back.
            tokio::spawn(async move { client.attend(options.with("present", is_present)).await });
        }
    }
}
