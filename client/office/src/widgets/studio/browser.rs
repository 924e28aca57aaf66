//! The list of definitions or of workflows, the chosen one's editor, and beside that its test chat or its runs.

use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::library::{Definition, DefinitionKind, Scope};

use super::editor::{Editor, FileKind};
use super::library::Library;
use super::list::{List, Row};
use super::runs::Runs;
use super::{dialogs, frames};
use crate::widgets::conversation::TestChat;
use crate::widgets::parts::{self, Placeholder, weakly};
use crate::widgets::studio::form::Editable;
use crate::words;

const SIDE_WIDTH: i32 = 380;

pub struct Browser {
    pub widget: gtk::Box,
    pub chat: Rc<TestChat>,
    library: Rc<Library>,
    has_workflows: bool,
    list: Rc<List>,
    placeholder: Placeholder,
    title: gtk::Label,
    summary: gtk::Label,
    warnings: gtk::Label,
    /// For what a plugin's does not allow.
    own_buttons: gtk::Box,
    pub editor: Rc<Editor>,
    runs: Rc<Runs>,
}

impl Browser {
    pub fn new(library: &Rc<Library>, has_workflows: bool) -> Rc<Self> {
        let list = match has_workflows {
            true => List::new(
                "Workflows",
                ("view-list-ordered-symbolic", "No Workflows", "Press + to put agents in a row."),
            ),
            false => List::new(
                "Definitions",
                ("document-edit-symbolic", "No Definitions", "Press +, or start from a template."),
            ),
        };
        let add = parts::icon_button(
            "list-add-symbolic",
            if has_workflows { "New Workflow" } else { "New Definition" },
            &["flat"],
        );
        list.bar.append(&add);
        let [rename, duplicate, delete] = [
            ("document-edit-symbolic", "Rename"),
            ("edit-copy-symbolic", "Duplicate"),
            ("user-trash-symbolic", "Delete"),
        ]
        .map(|(icon, name)| parts::icon_button(icon, name, &["flat"]));
        let (title, summary) = (parts::line("", &["title-3"]), parts::line("", &["caption", "dim-label"]));
        let (warnings, own_buttons) =
            (parts::prose("", &["warnings"]), parts::row(0, &[rename.upcast_ref(), delete.upcast_ref()]));
        let (chat, runs, editor) =
            (TestChat::new(library.link.clone()), Runs::new(library), Editor::new(library));
        let side = if has_workflows { &runs.widget } else { &chat.widget };
        side.set_width_request(SIDE_WIDTH);
        side.set_hexpand(false);
        let toggle =
            gtk::ToggleButton::builder().icon_name("sidebar-show-right-symbolic").tooltip_text("Side Pane");
        let toggle = toggle.css_classes(["flat"]).valign(gtk::Align::Center).build();
        parts::set_spoken(&toggle, "Side Pane");
        let names = parts::column(0, &[title.upcast_ref(), summary.upcast_ref()]);
        let heading = frames::bar(&[
            names.upcast_ref(),
            duplicate.upcast_ref(),
            own_buttons.upcast_ref(),
            toggle.upcast_ref(),
        ]);
        let detail =
            parts::column(0, &[heading.upcast_ref(), warnings.upcast_ref(), editor.widget.upcast_ref()]);
        let placeholder = Placeholder::instead_of(&detail);
        let middle = parts::row(0, &[detail.upcast_ref(), placeholder.widget.upcast_ref()]);
        // In a narrow window the side pane lies over the rest.
        let flap = adw::Flap::builder()
            .content(&frames::panes(&[list.widget.upcast_ref(), middle.upcast_ref()]))
            .separator(&gtk::Separator::new(gtk::Orientation::Vertical))
            .flap(side)
            .flap_position(gtk::PackType::End)
            .hexpand(true)
            .build();
        side.add_css_class("background");
        flap.bind_property("reveal-flap", &toggle, "active").bidirectional().sync_create().build();
        let widget = parts::row(0, &[flap.upcast_ref()]);
        let library = library.clone();
        let browser = Rc::new(Self {
            widget,
            chat,
            library,
            has_workflows,
            list,
            placeholder,
            title,
            summary,
            warnings,
            own_buttons,
            editor,
            runs,
        });
        browser.list.connect_chosen(&browser, |browser, path| browser.open(Some(path)));
        add.connect_clicked(weakly(&browser, |browser| {
            dialogs::create(&browser.widget, &browser.library, browser.has_workflows)
        }));
        let for_chosen = |button: &gtk::Button, act: fn(&gtk::Box, &Rc<Library>, Definition)| {
            button.connect_clicked(weakly(&browser, move |browser| match browser.chosen() {
                Some(_) if browser.editor.is_changed() => {
                    frames::toast(&browser.widget, "Save or discard your changes first")
                }
                chosen => chosen.into_iter().for_each(|one| act(&browser.widget, &browser.library, one)),
            }));
        };
        for_chosen(&rename, dialogs::rename);
        for_chosen(&duplicate, dialogs::duplicate);
        for_chosen(&delete, dialogs::delete);
        browser
    }

    fn chosen(&self) -> Option<Definition> {
        self.library.definition(&self.list.chosen()?)
    }

    pub fn open(&self, path: Option<String>) {
        self.list.choose(path);
        self.refresh();
    }

    pub fn refresh(&self) {
        let (all, chosen) = (self.library.definitions.borrow().clone(), self.chosen());
        // The one that is open has its Save button to show it.
        let mut unsaved = self.editor.unsaved();
        unsaved.retain(|path| chosen.as_ref().is_none_or(|open| open.path != *path));
        let has_draft = |one: &Definition| {
            let folder = one.path.strip_suffix("SKILL.md");
            unsaved
                .iter()
                .any(|path| *path == one.path || folder.is_some_and(|folder| path.starts_with(folder)))
        };
        let marked = |one: &Definition| match has_draft(one) {
            true => Row { subtitle: "Not saved".to_owned(), tone: "warning", ..row(one) },
            false => row(one),
        };
        self.list.show(
            all.iter().filter(|one| (one.kind == DefinitionKind::Workflow) == self.has_workflows).map(marked),
        );
        self.chat.cast(
            self.library.project.borrow().clone(),
            chosen.as_ref().filter(|one| one.kind == DefinitionKind::Agent).map_or("", |one| &one.name),
        );
        self.runs.show(chosen.clone().filter(|_| self.has_workflows));
        self.editor.open(chosen.as_ref().map(|one| (FileKind::Definition(one.kind), one.path.clone())));
        if self.list.is_empty() {
            return self.placeholder.blank();
        }
        let Some(one) = chosen else {
            return self.placeholder.empty((
                "document-open-symbolic",
                "Nothing Is Open",
                "Choose one from the list, or press +.",
            ));
        };
        self.placeholder.hide();
        self.title.set_text(&row(&one).title);
        // A workflow's runs are beside it.
        let is_counted = self.library.uses.borrow().is_some() && !self.has_workflows;
        let summary = if is_counted || !one.loads { one.summary() } else { "Loads".to_owned() };
        self.summary.set_text(&words::joined([&summary, &self.library.link.home().shorten(&one.path)]));
        self.summary.set_tooltip_text(Some(&one.path));
        parts::show_text(
            &self.warnings,
            &Vec::from_iter(one.warnings.iter().map(|warning| words::capitalised(warning) + ".")).join("\n"),
        );
        parts::set_class(&self.warnings, "fault", !one.loads);
        self.own_buttons.set_visible(one.scope != Scope::Plugin);
    }
}

fn row(one: &Definition) -> Row {
    let (subtitle, tone) = match one.warnings.first() {
        Some(warning) => (words::capitalised(warning), if one.loads { "warning" } else { "error" }),
        None => (one.description.clone(), ""),
    };
    let title = if one.kind == DefinitionKind::Command { format!("/{}", one.name) } else { one.name.clone() };
    let tag = words::joined([
        if one.kind == DefinitionKind::Workflow { "" } else { one.kind.as_str() },
        if one.scope == Scope::User { "" } else { one.scope.as_str() },
    ]);
    Row { key: one.path.clone(), title, subtitle, tag, tone }
}
