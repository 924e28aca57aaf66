//! The window's part in terminals: one that is large or has the whole screen, and who gets the keys.

use adw::prelude::*;
use adw::subclass::prelude::*;

use super::Window;
use crate::shortcuts;
use crate::subject::Place;
use crate::widgets::workspace::Stage;

thread_local! {
    /// What the application's keys were last set for.
    static IS_IN_TERMINAL: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// While a terminal has the keyboard, the keys that its program needs are not the window's.
pub fn share_keys(window: &gtk::Window) {
    let share = |window: &gtk::Window| {
        let is_in_terminal = GtkWindowExt::focus(window).is_some_and(|focus| focus.is::<vte::Terminal>());
        let application = window.application().filter(|_| window.is_active());
        application
            .filter(|_| IS_IN_TERMINAL.replace(is_in_terminal) != is_in_terminal)
            .inspect(|application| shortcuts::set(application, is_in_terminal));
        window.set_handle_menubar_accel(!is_in_terminal);
    };
    window.connect_focus_widget_notify(share);
    window.connect_is_active_notify(share);
}

impl Window {
    pub(super) fn connect_terminals(&self) {
        share_keys(self.upcast_ref());
        self.connect_fullscreened_notify(|window| {
            if !window.is_fullscreen() && window.views().workspace.stage() == Stage::FullScreen {
                window.leave_large();
            }
        });
    }

    pub(super) fn open_large(&self, place: Place) {
        let workspace = &self.views().workspace;
        if workspace.view_of(&place).is_some_and(|view| workspace.is_apart(&view)) {
            return self.open(place, false);
        }
        workspace.open_for_a_while(place);
        self.enlarge(Stage::Large);
    }

    /// A terminal that is in sight gets the screen to itself.
    pub(super) fn toggle_full_screen(&self) {
        let (workspace, was_full) = (&self.views().workspace, self.is_fullscreen());
        if workspace.stage() == Stage::FullScreen {
            self.leave_large();
            return;
        }
        if !was_full
            && workspace.current().is_some_and(|view| view.widget.is_mapped() && view.shows_terminal())
        {
            self.enlarge(Stage::FullScreen);
        }
        self.set_fullscreened(!was_full);
    }

    fn enlarge(&self, stage: Stage) {
        let (imp, workspace) = (self.imp(), &self.views().workspace);
        let Some(view) = workspace.current() else { return };
        imp.way_back
            .borrow_mut()
            .push((imp.pages.visible_child_name().unwrap_or_default(), workspace.stage()));
        // The page gives the keyboard back to whichever conversation last had it.
        self.go_to_stage("desk", stage);
        workspace.turn_to(&view);
        view.focus();
    }

    /// Returns whether a terminal was large.
    pub(super) fn leave_large(&self) -> bool {
        let Some((page, stage)) = self.imp().way_back.borrow_mut().pop() else { return false };
        let was_full = self.views().workspace.stage() == Stage::FullScreen;
        self.go_to_stage(&page, stage);
        was_full.then(|| self.unfullscreen());
        self.views().workspace.current().filter(|view| view.widget.is_mapped()).inspect(|view| view.focus());
        true
    }
}
