//! Claude Code's own settings, by scope.

use std::rc::Rc;

use adw::prelude::*;

use super::editor::{Editor, FileKind};
use super::frames;
use super::library::Library;
use crate::widgets::parts::{self, weakly};

const SCOPES: [(&str, &str); 3] = [
    ("user", "Yours, in Every Project"),
    ("project", "This Project’s, Shared"),
    ("local", "This Project’s, Only Yours"),
];

pub struct SettingsView {
    pub widget: gtk::Box,
    scope: gtk::DropDown,
    pub editor: Rc<Editor>,
}

impl SettingsView {
    pub fn new(library: &Rc<Library>) -> Rc<Self> {
        let (scope, editor) =
            (gtk::DropDown::from_strings(&SCOPES.map(|(_, title)| title)), Editor::new(library));
        parts::set_spoken(&scope, "Scope");
        let bar = frames::bar(&[
            parts::line("Claude Code’s Settings", &["title-3"]).upcast_ref(),
            scope.upcast_ref(),
        ]);
        let clamp = adw::Clamp::builder().maximum_size(820).tightening_threshold(820).hexpand(true);
        let clamp = clamp.child(&parts::column(0, &[bar.upcast_ref(), editor.widget.upcast_ref()])).build();
        let view = Rc::new(Self { widget: parts::row(0, &[clamp.upcast_ref()]), scope, editor });
        view.scope.connect_selected_notify(weakly(&view, |view| view.refresh()));
        view
    }

    pub fn refresh(&self) {
        let has_project = self.editor.library.project.borrow().is_some();
        self.scope.set_sensitive(has_project);
        (!has_project).then(|| self.scope.set_selected(0));
        self.editor.open(Some((FileKind::Settings, SCOPES[self.scope.selected() as usize].0.to_owned())));
    }
}
