//! One file: as its prompt with a form, as a preview, and as it is.
//!
//! Its text is the truth. What is changed in the form waits until the text is next needed, and then the
//! daemon writes just that into it.

use crate::highlight;
use sourceview::prelude::*;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::Options;
use bullpen_dbus::library::{DefinitionKind, Document};
use serde_json::Value;

use super::draft::{Draft, merged};
use super::form::{Editable, FormOwner};
use super::library::Library;
use super::skill_files::{self, SkillFiles};
use super::{fields, frames, settings_form, steps};
use crate::loader::Loader;
use crate::widgets::markdown_view::MarkdownView;
use crate::widgets::parts::{self, weakly};
use crate::words;

const MOST_PREVIEWED_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FileKind {
    Definition(DefinitionKind),
    Settings,
    /// A file that a skill has beside its `SKILL.md`.
    #[default]
    Other,
}

pub struct Editor {
    pub widget: gtk::Box,
    pub library: Rc<Library>,
    tabs: gtk::Stack,
    form: adw::Bin,
    skill_files: SkillFiles,
    body: sourceview::View,
    body_group: gtk::Widget,
    preview: RefCell<MarkdownView>,
    raw: sourceview::View,
    buttons: gtk::Box,
    notice: gtk::Label,
    conflict: gtk::Box,
    /// The kind, and the path or a settings scope.
    subject: RefCell<Option<(FileKind, String)>>,
    /// What it was asked to open, which may not be what it shows.
    asked: RefCell<Option<(FileKind, String)>>,
    draft: RefCell<Draft>,
    /// Unsaved, by host and path.
    put_aside: RefCell<HashMap<String, Draft>>,
    key: RefCell<String>,
    /// The path of the file that gets the keyboard once it has been read.
    to_focus: RefCell<Option<String>>,
    is_filling: Cell<bool>,
    loader: Loader,
}

const BODY_HEIGHT: i32 = 260;

fn source_view(name: &str) -> sourceview::View {
    let buffer = sourceview::Buffer::builder().highlight_matching_brackets(false).build();
    let paint = |buffer: &sourceview::Buffer| buffer.set_style_scheme(highlight::scheme().as_ref());
    paint(&buffer);
    highlight::on_style_change(&buffer, paint);
    let view = sourceview::View::builder().buffer(&buffer).monospace(true).wrap_mode(gtk::WrapMode::WordChar);
    let view = view.accepts_tab(false).indent_on_tab(false).build();
    parts::set_spoken(&view, name);
    view
}

impl Editor {
    pub fn new(library: &Rc<Library>) -> Rc<Self> {
        let (body, raw, preview) = (source_view("Prompt"), source_view("Raw Text"), MarkdownView::new(""));
        let body_group = fields::group(
            "",
            &[parts::long_text_row("Prompt", "What it is told to do", &body, BODY_HEIGHT).upcast()],
        );
        let raw_page = gtk::ScrolledWindow::builder()
            .hscrollbar_policy(gtk::PolicyType::Never)
            .css_classes(["raw"])
            .child(&raw)
            .build();
        let (tabs, form) = (gtk::Stack::builder().vexpand(true).hexpand(true).build(), adw::Bin::new());
        let skill_files = SkillFiles::default();
        for (title, page) in [
            (
                "Form",
                frames::page(&parts::column(
                    18,
                    &[&body_group, form.upcast_ref(), skill_files.widget.upcast_ref()],
                )),
            ),
            ("Preview", frames::page(&preview.widget)),
            ("Raw", raw_page),
        ] {
            let page = adw::Bin::builder().child(&page).build();
            parts::hide_unless_mapped(&page);
            tabs.add_titled(&page, Some(title), title);
        }
        let switcher =
            gtk::StackSwitcher::builder().stack(&tabs).hexpand(true).halign(gtk::Align::Start).build();
        let [discard, save, reload, keep] =
            ["Discard", "Save", "Reload", "Keep Mine"].map(|label| parts::button(label, &[]));
        save.add_css_class("suggested-action");
        let (buttons, notice) =
            (parts::row(6, &[discard.upcast_ref(), save.upcast_ref()]), parts::prose("", &["warnings"]));
        let conflict = parts::row(
            6,
            &[
                parts::line("The file has changed meanwhile", &["heading"]).upcast_ref(),
                reload.upcast_ref(),
                keep.upcast_ref(),
            ],
        );
        conflict.add_css_class("link-banner");
        switcher.add_css_class("editor-tabs");
        let bar = frames::bar(&[switcher.upcast_ref(), buttons.upcast_ref()]);
        let widget = parts::column(
            0,
            &[bar.upcast_ref(), notice.upcast_ref(), conflict.upcast_ref(), tabs.upcast_ref()],
        );
        let (subject, asked, draft, put_aside, key, to_focus, is_filling, loader) = Default::default();
        let (library, preview) = (library.clone(), preview.into());
        let editor = Rc::new(Self {
            widget,
            library,
            tabs,
            form,
            skill_files,
            body,
            body_group,
            preview,
            raw,
            buttons,
            notice,
            conflict,
            subject,
            asked,
            draft,
            put_aside,
            key,
            to_focus,
            is_filling,
            loader,
        });
        editor.connect(&save, [&discard, &reload], &keep);
        editor
    }

    fn connect(self: &Rc<Self>, save: &gtk::Button, discards: [&gtk::Button; 2], keep: &gtk::Button) {
        self.body
            .buffer()
            .connect_changed(weakly(self, |editor| editor.note(|draft| draft.is_body_typed = true)));
        self.raw
            .buffer()
            .connect_changed(weakly(self, |editor| editor.note(|draft| draft.is_raw_typed = true)));
        self.tabs.connect_visible_child_notify(weakly(self, |editor| {
            (!editor.is_filling.get()).then(|| parts::attempt(&editor.widget, editor.clone().settle()));
        }));
        save.connect_clicked(weakly(self, |editor| {
            parts::attempt(&editor.widget, editor.clone().save(false))
        }));
        keep.connect_clicked(weakly(self, |editor| {
            parts::attempt(&editor.widget, editor.clone().save(true))
        }));
        for discard in discards {
            discard.connect_clicked(weakly(self, |editor| {
                editor.draft.take();
                editor.reload();
            }));
        }
        let keys = parts::key_for(save, "<Control>s");
        // Wherever the keyboard is, for as long as this editor is in sight.
        keys.set_scope(gtk::ShortcutScope::Global);
        self.widget.add_controller(keys);
    }

    fn note(&self, change: impl FnOnce(&mut Draft)) {
        if !self.is_filling.get() {
            change(&mut self.draft.borrow_mut());
            self.draft.borrow_mut().edits += 1;
            self.buttons.set_sensitive(true);
        }
    }

    /// With the same subject it only looks at the file again.
    pub fn open(self: &Rc<Self>, subject: Option<(FileKind, String)>) {
        if self.asked.replace(subject.clone()) != subject {
            self.subject.replace(subject);
        }
        self.reload();
    }

    pub fn focus_when_open(&self, path: &str) {
        self.to_focus.replace(Some(path.to_owned()));
    }

    /// Shows `widget` only while there is nothing to save.
    pub fn show_while_saved(&self, widget: &impl IsA<gtk::Widget>) {
        self.buttons.bind_property("sensitive", widget.as_ref(), "visible").invert_boolean().build();
    }

    fn reload(self: &Rc<Self>) {
        self.loader.start(self, async |editor| {
            let outcome = editor.load().await;
            editor.tabs.set_sensitive(outcome.is_ok());
            outcome.unwrap_or_else(|error| parts::show_text(&editor.notice, &words::error(&error)));
        });
    }

    async fn read(&self) -> Result<Option<Document>> {
        let (Some((kind, name)), client) = (self.subject.borrow().clone(), self.library.link.client()) else {
            return Ok(None);
        };
        Ok(Some(if kind == FileKind::Settings {
            client?.read_settings(&name, self.library.options()).await?
        } else {
            client?.read_document(&name).await?
        }))
    }

    async fn load(self: &Rc<Self>) -> Result<()> {
        let Some(mut document) = self.read().await? else { return Ok(()) };
        // They come and go by themselves, and are no part of a draft.
        let files = std::mem::take(&mut document.files);
        let is_skill = self.kind() == FileKind::Definition(DefinitionKind::Skill);
        self.skill_files.show(&(self.clone() as FormOwner), is_skill.then_some(&document), files);
        let key = format!("{} {}", self.library.link.get().host(), document.path);
        let is_other = *self.key.borrow() != key;
        // Only now, since what was typed earlier would go to the last file.
        (is_other && self.kind() == FileKind::Other).then(|| self.body.grab_focus());
        if is_other {
            self.take_typing();
            let left = self.draft.replace(self.put_aside.borrow_mut().remove(&key).unwrap_or_default());
            self.put_aside
                .borrow_mut()
                .extend(Some((self.key.replace(key), left)).filter(|(_, left)| left.is_changed()));
        }
        let saved = self.draft.borrow().saved.clone();
        let is_changed = self.draft.borrow().is_changed();
        self.conflict.set_visible(is_changed && saved.version != document.version);
        if !is_changed && saved != document {
            self.draft.replace(Draft { saved: document.clone(), now: document, ..Draft::default() });
            self.fill();
        } else if is_other {
            self.fill();
            self.clone().settle().await?;
        }
        let path = self.draft.borrow().saved.path.clone();
        if self.to_focus.borrow_mut().take_if(|wanted| *wanted == path).is_some() {
            self.tabs.set_sensitive(true);
            let has_prompt = self.is_on("Form") && self.body_group.is_visible();
            let _ = (has_prompt && self.body.grab_focus())
                || self.tabs.child_focus(gtk::DirectionType::TabForward);
        }
        Ok(())
    }

    fn take_typing(&self) {
        let mut draft = self.draft.borrow_mut();
        draft.is_raw_typed.then(|| draft.now.text = parts::typed(&self.raw));
        draft.is_body_typed.then(|| draft.now.body = parts::typed(&self.body));
    }

    /// Brings the text up to date with whatever has been changed. Returns whether anything had been.
    async fn compose(&self) -> Result<bool> {
        loop {
            self.take_typing();
            let Draft { saved, now, changes, is_body_typed, is_raw_typed, edits } =
                self.draft.borrow().clone();
            if changes.is_empty() && !is_body_typed && !is_raw_typed {
                return Ok(false);
            }
            let (client, changes) = (self.library.link.client()?, serde_json::to_string(&changes)?);
            let options = Options::default().with_some("body", is_body_typed.then_some(now.body));
            let now = client.compose(&saved.path, &now.text, &changes, options).await?;
            let mut draft = self.draft.borrow_mut();
            if draft.saved != saved {
                return Ok(false);
            }
            // Otherwise more was typed while the daemon was at it.
            if draft.edits == edits {
                *draft = Draft { saved, now, ..Draft::default() };
                return Ok(true);
            }
        }
    }

    /// The same, and each view with the text.
    async fn settle(self: Rc<Self>) -> Result<()> {
        self.compose().await?.then(|| self.fill());
        self.fill_preview();
        Ok(())
    }

    pub async fn save(self: Rc<Self>, overwrites: bool) -> Result<()> {
        let is_in_form = self.is_on("Form");
        if self.compose().await? {
            // A form that was made anew would lose the keyboard, and has nothing new to show.
            if is_in_form { self.fill_all_but_form() } else { self.fill() }
        }
        let Draft { saved, now, .. } = self.draft.borrow().clone();
        let client = self.library.link.client()?;
        let theirs = if overwrites { self.read().await? } else { None };
        let (version, text) = match theirs {
            Some(theirs) => {
                (theirs.version.clone(), merged(&client, &saved, &now, &theirs).await.unwrap_or(now.text))
            }
            None => (saved.version, now.text),
        };
        let saved =
            Document { files: Vec::new(), ..client.save_document(&saved.path, &version, &text).await? };
        let mut draft = self.draft.borrow_mut();
        if draft.saved.path == saved.path {
            (draft.now, draft.saved) = (saved.clone(), saved);
            self.conflict.set_visible(false);
            self.buttons.set_sensitive(draft.is_changed());
            drop(draft);
            overwrites.then(|| self.fill());
        }
        Ok(())
    }

    pub fn is_changed(&self) -> bool {
        self.draft.borrow().is_changed()
    }

    fn kind(&self) -> FileKind {
        self.subject.borrow().clone().unwrap_or_default().0
    }

    fn is_on(&self, tab: &str) -> bool {
        self.tabs.visible_child_name().is_some_and(|name| name == tab)
    }

    /// It is empty while it is out of sight, since a long one takes time to make.
    fn fill_preview(&self) {
        let body = &self.draft.borrow().now.body;
        let shown = if self.is_on("Preview") { body.floor_char_boundary(MOST_PREVIEWED_BYTES) } else { 0 };
        self.preview.borrow_mut().set(&body[..shown]);
    }

    fn fill(self: &Rc<Self>) {
        let Draft { saved, now, .. } = &self.draft.borrow().clone();
        let (kind, fields) = (self.kind(), now.parsed_fields());
        self.is_filling.set(true);
        let owner: FormOwner = self.clone();
        let form = match kind {
            FileKind::Settings => settings_form::form(&owner, &fields),
            FileKind::Definition(DefinitionKind::Workflow) => steps::form(&owner, &fields),
            FileKind::Definition(kind) => fields::form(&owner, kind, &fields),
            FileKind::Other => {
                skill_files::way_back(&owner, &self.asked.borrow().clone().unwrap_or_default().1)
            }
        };
        form.set_sensitive(saved.read_only.is_empty() && now.fault.is_empty() || kind == FileKind::Other);
        parts::release_focus(&self.form);
        self.form.set_child(Some(&form));
        self.fill_all_but_form();
    }

    fn fill_all_but_form(&self) {
        let (draft, kind) = (self.draft.borrow().clone(), self.kind());
        let Draft { saved, now, .. } = &draft;
        let is_json = matches!(kind, FileKind::Settings | FileKind::Definition(DefinitionKind::Workflow));
        let is_writable = saved.read_only.is_empty();
        self.is_filling.set(true);
        for (view, text) in [(&self.body, &now.body), (&self.raw, &now.text)] {
            (parts::typed(view) != *text).then(|| view.buffer().set_text(text));
            view.set_editable(is_writable);
            let language = highlight::language(words::file_name(&saved.path));
            view.buffer()
                .downcast_ref::<sourceview::Buffer>()
                .inspect(|buffer| buffer.set_language(language.as_ref()));
        }
        self.body_group.set_visible(!is_json);
        if let Some(tab) = self.tabs.child_by_name("Preview") {
            self.tabs.page(&tab).set_visible(!is_json);
            (is_json && self.tabs.visible_child() == Some(tab))
                .then(|| self.tabs.set_visible_child_name("Form"));
        }
        self.fill_preview();
        parts::show_text(
            &self.notice,
            &match (&*saved.read_only, &*now.fault) {
                ("", "") if kind == FileKind::Other => {
                    format!("This is {}.", words::file_name(&saved.path))
                }
                ("", "") => String::new(),
                ("", fault) => format!("{}. Mend it under Raw.", words::capitalised(fault)),
                (reason, _) => format!("Read-only, since {reason}."),
            },
        );
        self.buttons.set_visible(is_writable);
        self.buttons.set_sensitive(draft.is_changed());
        self.is_filling.set(false);
    }
}

impl Editable for Editor {
    fn widget(&self) -> &gtk::Box {
        &self.widget
    }

    fn library(&self) -> &Rc<Library> {
        &self.library
    }

    fn change(&self, key: &str, value: Option<Value>) {
        self.note(|draft| drop(draft.changes.insert(key.to_owned(), value)));
    }

    fn rearrange(self: Rc<Self>, key: &str, value: Option<Value>) {
        self.change(key, value);
        parts::attempt(&self.widget, self.clone().settle());
    }

    fn open_file(self: Rc<Self>, path: &str) {
        let own = self.asked.borrow().clone().filter(|(_, own)| own == path);
        parts::release_focus(&self.tabs);
        self.tabs.set_visible_child_name("Form");
        self.subject.replace(own.or(Some((FileKind::Other, path.to_owned()))));
        self.reload();
    }

    fn unsaved(&self) -> Vec<String> {
        let open = self.is_changed().then(|| self.draft.borrow().saved.path.clone());
        self.put_aside.borrow().values().map(|draft| draft.saved.path.clone()).chain(open).collect()
    }
}
