//! Where the sidebar is, and what the window remembers of its shape.

use adw::prelude::*;
use adw::subclass::prelude::*;
use gtk::glib::{self, clone};

use super::Window;
use crate::settings::Layout;
use crate::widgets::parts;

impl Window {
    pub(super) fn set_up_layout(&self) {
        let (imp, views) = (self.imp(), self.views());
        if let Some(Layout { size, is_maximized, shows_sidebar, camera, studio_project }) =
            views.settings.layout()
        {
            self.set_default_size(size.0, size.1);
            self.set_maximized(is_maximized);
            views.sidebar.widget().set_visible(shows_sidebar);
            camera.inspect(|camera| imp.office.set_camera(*camera));
            views.studio.return_to(studio_project);
        }
        self.connect_close_request(|window| {
            window.views().settings.set_layout(&Layout {
                size: window.default_size(),
                is_maximized: window.is_maximized(),
                shows_sidebar: window.views().sidebar.widget().get_visible(),
                camera: window.imp().office.camera(),
                studio_project: window.views().studio.project_here(),
            });
            glib::Propagation::Proceed
        });
        // This is asked at each layout, and is the only news of a floating sidebar's width.
        let window = self.downgrade();
        imp.office_pane.connect_get_child_position(move |_, _| {
            let window = window.clone();
            glib::idle_add_local_once(move || drop(window.upgrade().inspect(Self::keep_office_clear)));
            None
        });
        views.sidebar.widget().connect_visible_notify(clone!(
            #[weak(rename_to = window)]
            self,
            move |_| window.keep_office_clear()
        ));
        if let Some(problem) = views.settings.problem() {
            // It stays until it is dismissed, since nobody may be looking yet.
            imp.toasts.add_toast(
                adw::Toast::builder().title(glib::markup_escape_text(&problem)).timeout(0).build(),
            );
        }
        self.apply_preferences();
    }

    pub(super) fn apply_preferences(&self) {
        self.imp().office.set_daylight(self.views().settings.daylight());
        self.place_sidebar();
    }

    /// Over the office, beside it, or alone if the office is away.
    pub(super) fn place_sidebar(&self) {
        let (imp, sidebar) = (self.imp(), self.views().sidebar.widget());
        let is_alone = imp.is_expanded.get() || imp.no_gl.get_visible();
        let floats = !is_alone && self.views().settings.sidebar_floats();
        if sidebar.parent().is_none() || floats != self.is_sidebar_floating() {
            match sidebar.parent() {
                Some(_) if floats => imp.panes.remove(sidebar),
                Some(_) => imp.office_pane.remove_overlay(sidebar),
                None => {}
            }
            if floats {
                imp.office_pane.add_overlay(sidebar);
                imp.office_pane.set_measure_overlay(sidebar, true);
            } else {
                imp.panes.append(sidebar);
            }
        }
        parts::set_class(sidebar, "floating-sidebar", floats);
        sidebar.set_overflow(gtk::Overflow::Hidden);
        sidebar.set_halign(if floats { gtk::Align::End } else { gtk::Align::Fill });
        sidebar.set_hexpand(is_alone);
        imp.office_pane.set_visible(!is_alone);
        self.show_sidebar_toggle();
        self.keep_office_clear();
    }

    fn is_sidebar_floating(&self) -> bool {
        self.views().sidebar.widget().parent().is_some_and(|parent| parent == *self.imp().office_pane)
    }

    fn keep_office_clear(&self) {
        let (imp, sidebar) = (self.imp(), self.views().sidebar.widget());
        let (_, width, ..) = sidebar.measure(gtk::Orientation::Horizontal, -1);
        let covered = if self.is_sidebar_floating() { width } else { 0 };
        imp.office.set_covered(covered);
        imp.office_hint.set_margin_end(covered);
        imp.divider.set_visible(imp.office_pane.get_visible() && sidebar.get_visible() && covered == 0);
    }
}
