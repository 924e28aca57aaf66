//! A conversation in a window of its own.

use std::rc::Rc;

use adw::prelude::*;
use gtk::{gio, glib};

use super::{Window, answer_keys, tab_order, terminals, typing};
use crate::place_variant::PlaceVariant;
use crate::subject::Place;
use crate::widgets::conversation::{Conversation, LEAST_WIDTH};
use crate::widgets::parts::{self, add_action};
use crate::widgets::undo;

/// These bring the main window to the front.
const OF_MAIN_WINDOW: [&str; 8] =
    ["find", "new", "next-waiting", "inbox", "switch-stage", "filter", "preferences", "shortcuts"];

impl Window {
    pub(super) fn open_in_own_window(&self, place: Place) {
        self.leave_large();
        let view = self.views().workspace.set_apart(place);
        let window = view.widget.root().and_downcast().unwrap_or_else(|| self.window_for(&view));
        window.present();
        view.focus();
    }

    fn window_for(&self, view: &Rc<Conversation>) -> adw::ApplicationWindow {
        let (slot, toasts) =
            (adw::Bin::builder().child(&view.widget).vexpand(true).build(), adw::ToastOverlay::new());
        toasts.set_child(Some(&parts::column(0, &[adw::HeaderBar::new().upcast_ref(), slot.upcast_ref()])));
        let window =
            adw::ApplicationWindow::builder().default_width(760).default_height(820).content(&toasts);
        let window = window.width_request(LEAST_WIDTH).height_request(400).build();
        window.set_application(self.application().as_ref());
        let title = view.title().bind_property("label", &window, "title").sync_create().build();
        let (chat, actions) =
            (gio::SimpleAction::new("chat", Some(glib::VariantTy::STRING)), view.actions.clone());
        chat.connect_activate(move |_, name| {
            actions.activate_action(name.and_then(glib::Variant::str).unwrap_or_default(), None)
        });
        window.add_action(&chat);
        let offer_undo = gio::SimpleAction::new("offer-undo", Some(&undo::Offer::static_variant_type()));
        let (overlay, hosts) = (toasts.clone(), self.views().hosts.clone());
        offer_undo.connect_activate(move |_, offer| {
            if let Some(offer) = offer.and_then(glib::Variant::get) {
                undo::show_offer(&overlay, &hosts, offer);
            }
        });
        window.add_action(&offer_undo);
        let toast = gio::SimpleAction::new("toast", Some(glib::VariantTy::STRING));
        toast.connect_activate(move |_, text| {
            parts::show_toast(&toasts, text.and_then(glib::Variant::str).unwrap_or_default())
        });
        window.add_action(&toast);
        self.lend_actions(&window);
        add_own_actions(&window, view);

        let (weak, main) = (Rc::downgrade(view), self.downgrade());
        let own = weak.clone();
        answer_keys::install(&window, move |_, verdict| {
            _ = own.upgrade().map(|view| view.talk.cards.answer(verdict))
        });
        tab_order::keep_whole(window.upcast_ref());
        typing::handle_ctrl_w(window.upcast_ref());
        terminals::share_keys(window.upcast_ref());
        self.watch_for_input(window.upcast_ref());
        window.connect_close_request(move |_| {
            title.unbind();
            main.upgrade().zip(weak.upgrade()).inspect(|(main, view)| main.views().workspace.close(view));
            glib::Propagation::Proceed
        });
        window
    }

    fn lend_actions(&self, window: &adw::ApplicationWindow) {
        let place = Place::static_variant_type();
        let quiet =
            [("attend", None), ("note-place", None), ("visit", Some(&*place)), ("forget", Some(&*place))];
        for (name, parameter) in quiet.into_iter().chain(OF_MAIN_WINDOW.map(|name| (name, None))) {
            let (action, main) = (gio::SimpleAction::new(name, parameter), self.downgrade());
            action.connect_activate(move |_, value| {
                let Some(main) = main.upgrade() else { return };
                OF_MAIN_WINDOW.contains(&name).then(|| main.present());
                let _ = WidgetExt::activate_action(&main, &format!("win.{name}"), value);
            });
            window.add_action(&action);
        }
    }
}

fn add_own_actions(window: &adw::ApplicationWindow, view: &Rc<Conversation>) {
    let window_of = |view: &Conversation| view.widget.root().and_downcast::<gtk::Window>();
    add_action(window, "close-conversation", view, move |view| {
        _ = window_of(view).inspect(GtkWindowExt::close)
    });
    add_action(window, "expand", view, move |view| {
        window_of(view).inspect(|window| window.set_fullscreened(!window.is_fullscreen()));
    });
    add_action(window, "new-terminal", view, |view| {
        _ = view.widget.activate_action("person.new-terminal", None)
    });
    add_action(window, "escape", view, |view| _ = view.escape());
    let keys = gtk::ShortcutController::new();
    keys.add_shortcut(gtk::Shortcut::new(
        gtk::ShortcutTrigger::parse_string("Escape"),
        Some(gtk::NamedAction::new("win.escape")),
    ));
    window.add_controller(keys);
}
