//! The list of definitions or of workflows, the chosen one's editor, and beside that its test chat or its runs.

use crate::widgets::errands;
use std::cell::{Cell, RefCell};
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

const SIDE_WIDTH: i32 = 340;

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
    flap: adw::Flap,
    /// The user has put the definition away, to talk to the assistant.
    is_drafting: Cell<bool>,
    last_open: RefCell<Option<String>>,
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
        let add: gtk::Widget = if has_workflows {
            let button = parts::icon_button("list-add-symbolic", "New Workflow", &["flat"]);
            button.set_action_name(Some("browser.create"));
            button.upcast()
        } else {
            let menu = errands::menu(&[vec![
                ("_New Definition…", "browser.create"),
                ("From a _Template…", "studio.templates"),
                ("_Import…", "studio.import"),
                ("Draft with the _Assistant", "browser.draft"),
            ]]);
            let button = gtk::MenuButton::builder()
                .icon_name("list-add-symbolic")
                .menu_model(&menu)
                .tooltip_text("Add");
            let button = button.css_classes(["flat"]).build();
            parts::set_spoken(&button, "Add a Definition");
            button.upcast()
        };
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
        let (chat, editor) = (TestChat::new(library.link.clone()), Editor::new(library));
        let runs = Runs::new(library, &editor);
        let side = if has_workflows { &runs.widget } else { &chat.widget };
        side.set_width_request(SIDE_WIDTH);
        side.set_hexpand(false);
        let toggle =
            gtk::ToggleButton::builder().icon_name("sidebar-show-right-symbolic").tooltip_text("Side Pane");
        let toggle = toggle.css_classes(["flat"]).valign(gtk::Align::Center).build();
        parts::set_spoken(&toggle, "Side Pane");
        let of_saved_file = adw::Bin::builder().child(&warnings).build();
        if has_workflows {
            toggle.set_label("Runs");
            editor.show_while_saved(&of_saved_file);
        }
        let names = parts::column(0, &[title.upcast_ref(), summary.upcast_ref()]);
        let heading = frames::bar(&[
            names.upcast_ref(),
            duplicate.upcast_ref(),
            own_buttons.upcast_ref(),
            toggle.upcast_ref(),
        ]);
        let detail =
            parts::column(0, &[heading.upcast_ref(), of_saved_file.upcast_ref(), editor.widget.upcast_ref()]);
        let placeholder = Placeholder::instead_of(&detail);
        let middle = parts::row(0, &[detail.upcast_ref(), placeholder.widget.upcast_ref()]);
        // In a narrow window the side pane lies over the rest.
        let flap = adw::Flap::builder()
            .content(&frames::panes(&list.widget, &middle))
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
            flap,
            is_drafting: Cell::default(),
            last_open: RefCell::default(),
        });
        browser.list.connect_chosen(&browser, |browser, path| browser.open(Some(path)));
        let actions = gtk::gio::SimpleActionGroup::new();
        parts::add_action(&actions, "create", &browser, |browser| {
            dialogs::create(&browser.widget, &browser.library, browser.has_workflows)
        });
        parts::add_action(&actions, "draft", &browser, |browser| {
            browser.list.choose(None);
            browser.is_drafting.set(true);
            browser.flap.set_reveal_flap(true);
            browser.refresh();
        });
        browser.widget.insert_action_group("browser", Some(&actions));
        let for_chosen = |button: &gtk::Button, act: fn(&gtk::Box, &Rc<Library>, Definition)| {
            button.connect_clicked(weakly(&browser, move |browser| match browser.chosen() {
                Some(_) if browser.editor.is_changed() => {
                    parts::toast(&browser.widget, "Save or discard your changes first")
                }
                chosen => chosen.into_iter().for_each(|one| act(&browser.widget, &browser.library, one)),
            }));
        };
        for_chosen(&rename, dialogs::rename);
        for_chosen(&duplicate, dialogs::duplicate);
        for_chosen(&delete, dialogs::delete);
        browser
    }

    /// With no room beside the editor, the side pane lies over it.
    pub fn set_folds(&self, folds: bool) {
        self.flap.set_fold_policy(if folds {
            adw::FlapFoldPolicy::Always
        } else {
            adw::FlapFoldPolicy::Never
        });
    }

    fn chosen(&self) -> Option<Definition> {
        self.library.definition(&self.list.chosen()?)
    }

    pub fn open(&self, path: Option<String>) {
        self.is_drafting.set(false);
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
        // One that has just been made is chosen before the list has it.
        let has_gone = self.list.chosen().is_none_or(|path| self.last_open.borrow().as_ref() == Some(&path));
        if let Some(first) =
            self.list.first().filter(|_| chosen.is_none() && has_gone && !self.is_drafting.get())
        {
            return self.open(Some(first));
        }
        chosen.iter().for_each(|one| drop(self.last_open.replace(Some(one.path.clone()))));
        self.chat.cast(
            self.library.project.borrow().clone(),
            chosen.as_ref().filter(|one| one.kind == DefinitionKind::Agent).map_or("", |one| &one.name),
        );
        self.runs.show(chosen.clone().filter(|_| self.has_workflows));
        self.editor.open(chosen.as_ref().map(|one| (FileKind::Definition(one.kind), one.path.clone())));
        let Some(one) = chosen else {
            return self.placeholder.empty(match self.has_workflows {
                true => ("view-list-ordered-symbolic", "Agents in a Row", "A workflow gives a task to one agent after another, each with the last one’s result."),
                false => ("document-edit-symbolic", "Agents, Commands and Skills", "Write your own, start from a template or import some under +. The assistant in the side pane drafts one from a description."),
            });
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
