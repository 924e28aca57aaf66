//! The window's actions, which menus, buttons and keys name.

use adw::prelude::*;
use adw::subclass::prelude::*;
use bullpen_dbus::Need;
use gtk::gdk::{Key, ModifierType};
use gtk::glib;

use super::{Window, imp};
use crate::place_variant::PlaceVariant;
use crate::subject::{Place, Topic};
use crate::widgets::errands::Errand;
use crate::widgets::switcher::Switcher;
use crate::widgets::{about, new_agent, new_session, parts, preferences, undo};

type Class = <imp::Window as ObjectSubclass>::Class;

pub fn install(class: &mut Class) {
    install_navigation(class);
    with_text(class, "win.add-host", Window::add_host);
    with_text(class, "win.remove-host", Window::remove_host);
    with_text(class, "win.toast", Window::toast);
    plain(class, "win.reset-view", |window| window.imp().office.go_home());
    plain(class, "win.set-up", |window| window.views().setup.offer());
    plain(class, "win.find", |window| {
        Switcher::present(window.upcast_ref(), window.views().hosts.clone(), window.everyone());
    });
    plain(class, "win.new", |window| new_session::present(&window.errand(), &window.views().settings));
    plain(class, "win.add-agent", |window| new_agent::present(window.upcast_ref(), &window.views().hosts));
    plain(class, "win.new-terminal", |window| {
        let errand = window.errand();
        parts::attempt(window, async move { errand.new_terminal().await });
    });
    plain(class, "win.edit-agents", |window| {
        let errand = Errand { link: window.views().hosts.here(), ..window.errand() };
        parts::attempt(window, async move { errand.edit_agents().await });
    });
    class.install_action_async("win.preferences", None, |window, _, _| async move {
        let (views, weak) = (window.views(), window.downgrade());
        let changed = move || drop(weak.upgrade().inspect(Window::apply_preferences));
        preferences::present(window.upcast_ref(), &views.hosts, views.settings.clone(), changed).await;
    });
    class.install_action("win.offer-undo", Some(&undo::Offer::static_variant_type()), |window, _, offer| {
        if let Some(offer) = offer.and_then(glib::Variant::get) {
            undo::show_offer(&window.imp().toasts, &window.views().hosts, offer);
        }
    });
    class.install_action_async("win.undo", None, |window, _, _| async move {
        undo::present(window.upcast_ref(), &window.views().hosts).await;
    });
    plain(class, "win.shortcuts", |window| about::present_shortcuts(window.upcast_ref()));
    plain(class, "win.about", |window| about::present(window.upcast_ref()));
    plain(class, "win.attend", |window| window.imp().attention.refresh());
    plain(class, "win.note-place", Window::note_place_soon);
    class.add_binding_action(Key::Home, ModifierType::empty(), "win.reset-view");
    class.add_binding_action(Key::Escape, ModifierType::empty(), "win.escape");
}

fn install_navigation(class: &mut Class) {
    with_place(class, "win.open", Window::visit);
    with_place(class, "win.visit", Window::visit);
    with_place(class, "win.open-beside", |window, place| window.open(place, true));
    with_place(class, "win.open-large", Window::open_large);
    with_place(class, "win.open-window", Window::open_in_own_window);
    with_place(class, "win.forget", |window, place| window.forget(|open| open.is_at(&place)));
    with_text(class, "win.first-with", |window, need| window.visit_first_with(Need::from_name(need)));
    plain(class, "win.pop-out", |window| {
        let place = window.views().workspace.current().and_then(|view| view.place());
        place.into_iter().for_each(|place| window.open_in_own_window(place.at_any_page()));
    });
    with_text(class, "win.chat", |window, action| {
        let open = window.views().workspace.in_front().filter(|view| view.widget.is_mapped());
        open.inspect(|view| view.actions.activate_action(action, None));
    });
    plain(class, "win.close-conversation", Window::close_conversation);
    plain(class, "win.switch-stage", Window::switch_stage);
    plain(class, "win.next-pane", |window| window.step_pane(1));
    plain(class, "win.previous-pane", |window| window.step_pane(-1));
    plain(class, "win.next-session", |window| window.step_session(1));
    plain(class, "win.previous-session", |window| window.step_session(-1));
    plain(class, "win.next-waiting", Window::visit_next_waiting);
    plain(class, "win.inbox", Window::visit_inbox);
    plain(class, "win.filter", Window::filter_list);
    plain(class, "win.show-limits", |window| window.imp().pages.set_visible_child_name("usage"));
    plain(class, "win.expand", Window::toggle_full_screen);
    plain(class, "win.escape", Window::escape);
    // For a card of the Inbox. A conversation has an action of this name for its own.
    plain(class, "win.focus-message", |window| window.views().workspace.lists.focus_tab());
}

fn plain(class: &mut Class, name: &str, act: fn(&Window)) {
    class.install_action(name, None, move |window, _, _| act(window));
}

fn with_text(class: &mut Class, name: &str, act: fn(&Window, &str)) {
    class.install_action(name, Some(glib::VariantTy::STRING), move |window, _, text| {
        text.and_then(glib::Variant::str).inspect(|text| act(window, text));
    });
}

fn with_place(class: &mut Class, name: &str, act: fn(&Window, Place)) {
    class.install_action(name, Some(&Place::static_variant_type()), move |window, _, place| {
        place.and_then(Place::from_variant).into_iter().for_each(|place| act(window, place));
    });
}

impl Window {
    /// For the conversation that is open, or else for this machine.
    fn errand(&self) -> Errand {
        let hosts = &self.views().hosts;
        let open = self.views().workspace.in_front().and_then(|view| view.errand());
        open.unwrap_or_else(|| Errand {
            window: self.clone().upcast(),
            hosts: hosts.clone(),
            link: hosts.here(),
            topic: Topic::default(),
        })
    }
}
