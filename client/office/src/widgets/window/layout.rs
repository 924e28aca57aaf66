//! Which page is shown, how the window adapts to its width, and what it remembers of its shape.

use adw::prelude::*;
use adw::subclass::prelude::*;
use gtk::{gio, glib};

use super::Window;
use crate::settings::Layout;
use crate::widgets::parts;
use crate::widgets::responsive::Responsive;
use crate::widgets::workspace::Stage;

/// In a narrower window the tabs have their words under their icons, and in one narrower still they are at the bottom.
const ROOM_FOR_WIDE_TABS: i32 = 1240;
const ROOM_FOR_TABS: i32 = 900;
const ROOM_FOR_LIMIT: i32 = 1040;
const ROOM_FOR_COUNTS: i32 = 520;

impl Window {
    pub(super) fn set_up_layout(&self) {
        let (imp, views) = (self.imp(), self.views());
        let (whole, window) = (Responsive::new(&*imp.content), self.downgrade());
        whole.connect_width(move |width| drop(window.upgrade().inspect(|window| window.adapt(*width))));
        self.set_content(Some(&whole));
        GtkWindowExt::set_focus(self, Some(&*imp.office));
        let (toggle, window) =
            (gio::SimpleAction::new_stateful("show-sidebar", None, &true.to_variant()), self.downgrade());
        toggle.connect_activate(move |_, _| drop(window.upgrade().inspect(Self::toggle_sidebar)));
        self.add_action(&toggle);
        let window = self.downgrade();
        imp.pages.connect_visible_child_notify(move |_| drop(window.upgrade().inspect(Self::follow_page)));
        views.settings.layout().into_iter().for_each(|layout| self.restore(layout));
        self.connect_close_request(|window| {
            window.remember();
            window.forget(|_| true);
            glib::Propagation::Proceed
        });
        if let Some(problem) = views.settings.problem() {
            // It stays until it is dismissed, since nobody may be looking yet.
            imp.toasts.add_toast(
                adw::Toast::builder().title(glib::markup_escape_text(&problem)).timeout(0).build(),
            );
        }
        self.apply_preferences();
    }

    fn restore(&self, Layout { size, is_maximized, shows_sidebar, camera, studio_project, on_desk }: Layout) {
        let views = self.views();
        self.set_default_size(size.0, size.1);
        self.set_maximized(is_maximized);
        views.workspace.shows_sidebar.set(shows_sidebar);
        camera.inspect(|camera| self.imp().office.set_camera(*camera));
        views.studio.return_to(studio_project);
        if let Some(places) = on_desk {
            self.go_to_stage("desk", Stage::Desk);
            places
                .into_iter()
                .filter(|place| views.hosts.get(place.host()).is_some())
                .for_each(|place| self.open(place, true));
        }
    }

    fn remember(&self) {
        let workspace = &self.views().workspace;
        let places = workspace.columns().into_iter().filter_map(|view| view.place());
        self.views().settings.set_layout(&Layout {
            size: self.default_size(),
            is_maximized: self.is_maximized(),
            shows_sidebar: workspace.shows_sidebar.get(),
            camera: self.imp().office.camera(),
            studio_project: self.views().studio.project_here(),
            on_desk: (workspace.stage() != Stage::Office)
                .then(|| places.map(|place| place.at_any_page()).collect()),
        });
    }

    pub(super) fn apply_preferences(&self) {
        let views = self.views();
        self.imp().office.set_daylight(views.settings.daylight());
        views.workspace.sidebar.set_floats(views.settings.sidebar_floats());
        views.workspace.arrange();
    }

    fn adapt(&self, width: i32) {
        let (imp, views, has_tabs) = (self.imp(), self.views(), width >= ROOM_FOR_TABS);
        imp.switcher.set_visible(has_tabs);
        imp.switcher.set_policy(if width >= ROOM_FOR_WIDE_TABS {
            adw::ViewSwitcherPolicy::Wide
        } else {
            adw::ViewSwitcherPolicy::Narrow
        });
        imp.limit_slot.set_visible(width >= ROOM_FOR_LIMIT);
        let is_short = width < if has_tabs { ROOM_FOR_LIMIT } else { ROOM_FOR_COUNTS };
        if imp.has_short_header.replace(is_short) != is_short {
            self.show_counts(&self.everyone());
        }
        imp.bottom_tabs.set_reveal(!has_tabs);
        imp.bottom_tabs.set_visible(!has_tabs);
        let was_reading = views.workspace.sidebar.slot.is_mapped() && views.workspace.in_front().is_some();
        views.workspace.set_width(width);
        // A narrow office has no sidebar.
        if was_reading && views.workspace.is_narrow() {
            self.go_to_stage("desk", Stage::Desk);
            views.workspace.in_front().inspect(|view| view.focus());
        }
        views.wall.set_is_narrow(views.workspace.is_narrow());
        views.studio.set_width(width);
        views.board.set_width(width);
        views.usage.set_is_narrow(views.workspace.is_narrow());
        parts::set_class(self, "narrow", views.workspace.is_narrow());
    }

    pub(super) fn go_to_stage(&self, page: &str, stage: Stage) {
        let imp = self.imp();
        imp.is_staging.set(true);
        imp.pages.set_visible_child_name(page);
        imp.is_staging.set(false);
        self.views().workspace.set_stage(stage);
    }

    /// For a page that the user has chosen.
    fn follow_page(&self) {
        let (imp, workspace) = (self.imp(), &self.views().workspace);
        if imp.is_staging.get() {
            return;
        }
        let (before, was_full) = (
            imp.way_back.take().first().map_or(workspace.stage(), |(_, stage)| *stage),
            workspace.stage() == Stage::FullScreen,
        );
        workspace.set_stage(match imp.pages.visible_child_name().as_deref() {
            Some("office") => Stage::Office,
            Some("desk") => Stage::Desk,
            _ => before,
        });
        was_full.then(|| self.unfullscreen());
        if workspace.desk.widget.is_mapped() && !parts::has_focus_within(&workspace.desk.widget) {
            workspace.in_front().inspect(|view| view.focus());
        }
    }

    fn toggle_sidebar(&self) {
        let workspace = &self.views().workspace;
        let shows =
            if workspace.stage() == Stage::Office { &workspace.shows_sidebar } else { &workspace.shows_list };
        shows.set(!shows.get());
        workspace.arrange();
    }

    /// What depends on which conversations are open, and where. It waits for a change to be whole.
    pub(super) fn note_place_soon(&self) {
        if !self.imp().is_note_due.replace(true) {
            let window = self.clone();
            glib::idle_add_local_full(glib::Priority::HIGH_IDLE, move || {
                window.imp().is_note_due.set(false);
                window.note_place();
                glib::ControlFlow::Break
            });
        }
    }

    fn note_place(&self) {
        let (imp, workspace) = (self.imp(), &self.views().workspace);
        if !workspace.current().is_some_and(|view| view.has_terminal_in_front())
            && workspace.stage() == Stage::FullScreen
        {
            self.leave_large();
        }
        let (is_on_desk, covered) = (workspace.stage() == Stage::Desk, workspace.sidebar.covered());
        let is_at_work = imp
            .pages
            .visible_child_name()
            .is_some_and(|page| page == "office" || (page == "desk" && is_on_desk));
        imp.sidebar_toggle.set_visible(is_at_work && !workspace.is_narrow());
        imp.sidebar_toggle.set_icon_name(if is_on_desk {
            "sidebar-show-symbolic"
        } else {
            "sidebar-show-right-symbolic"
        });
        let shows = if is_on_desk { workspace.shows_list.get() } else { workspace.shows_sidebar.get() };
        let toggle = self.lookup_action("show-sidebar").and_downcast::<gio::SimpleAction>();
        toggle.inspect(|toggle| toggle.set_state(&shows.to_variant()));
        imp.office.set_covered(covered);
        imp.office_hint.set_margin_end(covered);
        imp.office.set_selected(self.key_of_current());
        imp.attention.refresh();
        self.show_ages();
    }
}
