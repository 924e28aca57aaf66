//! The window's part in terminals: its actions for them, full screen, and who gets the keys.

use adw::prelude::*;
use adw::subclass::prelude::*;
use anyhow::Result;
use bullpen_dbus::TerminalKind;
use gtk::glib;

use super::{Window, imp};
use crate::link::ChosenLink;
use crate::shortcuts;
use crate::widgets::{agent_dialogs, terminal};

pub fn install(class: &mut <imp::Window as ObjectSubclass>::Class) {
    class.install_action("win.new-terminal", None, |window, _, _| {
        let views = window.views();
        terminal::present_new_terminal(
            window.upcast_ref(),
            &views.hosts,
            ChosenLink::new(window.open_link()),
            views.sidebar.conversation.topic().folder(),
        );
    });
    class.install_action("win.toggle-terminal", None, |window, _, _| {
        let conversation = &window.views().sidebar.conversation;
        conversation.set_shows_terminal(!conversation.shows_terminal());
    });
    class.install_action("win.collapse-terminal", None, |window, _, _| {
        window.views().sidebar.conversation.collapse_terminal();
    });
    class.install_action("win.expand", None, |window, _, _| {
        let was_full = window.imp().is_expanded.get() || window.is_fullscreen();
        window.set_expanded(!was_full);
        window.set_fullscreened(!was_full);
    });
    class.install_action_async("win.close-terminal", None, |window, _, _| async move {
        window.report(window.close_terminal().await);
    });
}

impl Window {
    pub(super) fn connect_terminals(&self) {
        self.connect_focus_widget_notify(Self::share_keys);
        self.connect_is_active_notify(Self::share_keys);
        self.connect_fullscreened_notify(|window| {
            if !window.is_fullscreen() {
                window.set_expanded(false);
            }
        });
        let conversation = &self.views().sidebar.conversation;
        // After the change is whole, since it may come in the middle of a layout.
        let window = self.downgrade();
        let leave = move || {
            let Some(window) = window.upgrade() else { return };
            glib::idle_add_local_once(move || window.set_expanded(window.imp().is_expanded.get()));
        };
        let leave_too = leave.clone();
        conversation.connect_shows_terminal(move |_| leave());
        conversation.widget().connect_unmap(move |_| leave_too());
    }

    fn share_keys(&self) {
        let is_in_terminal = GtkWindowExt::focus(self).is_some_and(|focus| focus.is::<vte::Terminal>());
        self.application().inspect(|application| shortcuts::set(application, is_in_terminal));
        self.set_handle_menubar_accel(!is_in_terminal);
    }

    /// Only a terminal that is in sight expands.
    pub(super) fn set_expanded(&self, is_wanted: bool) {
        let (imp, sidebar) = (self.imp(), &self.views().sidebar);
        let is_expanded =
            is_wanted && sidebar.conversation.shows_terminal() && sidebar.conversation.widget().is_mapped();
        if imp.is_expanded.replace(is_expanded) == is_expanded {
            return;
        }
        self.place_sidebar();
        sidebar.conversation.set_expanded(is_expanded);
        self.set_fullscreened(is_expanded);
        if sidebar.conversation.widget().is_mapped() {
            sidebar.conversation.focus();
        }
    }

    async fn close_terminal(&self) -> Result<()> {
        let (link, topic) = (self.open_link(), self.views().sidebar.conversation.topic().clone());
        let Some(terminal) = &topic.terminal else { return Ok(()) };
        let is_at_rest = terminal.kind == TerminalKind::Agent
            && topic.session.as_ref().is_none_or(|session| !session.state.is_busy());
        if is_at_rest
            || !terminal.is_running()
            || agent_dialogs::confirm_closing(self.upcast_ref(), &terminal.name).await
        {
            link.client()?.close_terminal(&terminal.id).await?;
        }
        Ok(())
    }
}
