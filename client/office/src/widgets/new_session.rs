//! The form that starts a new agent on a task: a prompt, a folder, and a few choices that have defaults.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::{Result, ensure};
use bullpen_dbus::{ALLOW_ALL, DEFAULT_MODE, Model, Options};
use gtk::gdk::{Key, ModifierType};

use super::agent_dialogs::{Form, confirm_allow_all, offered_modes};
use super::choice_button::{Choice, ChoiceButton};
use super::errands::Errand;
use super::new_agent::{Posting, choice, folder_row};
use super::parts::{self, ui, weakly};
use super::suggestions::{Suggestion, Suggestions};
use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::settings::Settings;
use crate::subject::Subject;
use crate::words;

const RECENT_SESSIONS: u32 = 200;
const MOST_RECENT_FOLDERS: usize = 8;

thread_local! {
    /// A prompt that was left unsent, for the next time that the form opens.
    static UNSENT: RefCell<String> = RefCell::default();
}

ui! {
    struct Parts("new_session.ui") {
        choices: gtk::Box,
        worktree: gtk::CheckButton,
        more: gtk::Expander,
        more_fields: gtk::ListBox,
    }
}

struct Fields {
    parts: Parts,
    prompt: gtk::TextView,
    link: ChosenLink,
    settings: Rc<Settings>,
    folder: adw::EntryRow,
    suggestions: Rc<Suggestions>,
    program: Rc<ChoiceButton>,
    mode: Rc<ChoiceButton>,
    model: Rc<ChoiceButton>,
    models: RefCell<Vec<Model>>,
    posting: Posting,
    /// The repositories of the latest sessions, latest first.
    recent: RefCell<Vec<String>>,
    host_loader: Loader,
    folder_loader: Loader,
}

/// It starts on the host and in the repository of the errand's conversation, if it has one.
pub fn present(Errand { window, hosts, link, topic }: &Errand, settings: &Rc<Settings>) {
    let form =
        Form::titled("Start a Session", "_Start", "Enter starts it, and Shift+Enter begins a new line.");
    let (link, host) = (ChosenLink::new(link.clone()), choice("Host", []));
    let fields = Fields::new(&form, link.clone(), settings.clone(), &host);
    let open =
        topic.session.as_ref().map(|one| &one.repository).or(topic.agent.as_ref().map(|one| &one.repository));
    let folder =
        open.filter(|folder| !folder.is_empty()).cloned().or(settings.last_folder(link.get().host()));
    fields.folder.set_text(&link.home().shorten(&folder.unwrap_or_default()));
    fields.host_loader.start(&fields, async |fields| fields.load().await);
    let changed = weakly(&fields, |fields| {
        fields.folder.set_text("");
        fields.host_loader.refresh();
    });
    hosts.offer_in(&host, &link, move || changed(&()));
    let prompt = fields.prompt.clone();
    form.present(window, link, async move |_, name| fields.start(name).await);
    prompt.grab_focus();
}

impl Fields {
    fn new(form: &Form, link: ChosenLink, settings: Rc<Settings>, host: &adw::ComboRow) -> Rc<Self> {
        let folder = folder_row(&form.window, host);
        let row = folder.downgrade();
        let suggestions = Suggestions::new("Folders", move |chosen| {
            let row = row.upgrade().filter(|row| row.text().trim_end_matches('/') != chosen);
            row.inspect(|row| {
                row.set_text(&format!("{chosen}/"));
                row.set_position(-1);
            })
            .is_some()
        });
        let [program, mode, model] =
            ["Program", "What It May Do Without Asking", "Model"].map(ChoiceButton::new);
        let ((models, recent, host_loader, folder_loader), parts, posting) =
            (Default::default(), Parts::load(), Posting::new());
        let fields = Rc::new(Self {
            prompt: UNSENT.with_borrow(|unsent| parts::prose_field("Prompt", unsent)),
            parts,
            link,
            settings,
            folder,
            suggestions,
            program,
            mode,
            model,
            models,
            posting,
            recent,
            host_loader,
            folder_loader,
        });
        fields.lay_out(form, host);
        fields.connect(&form.accept);
        fields
    }

    fn lay_out(&self, form: &Form, host: &adw::ComboRow) {
        let Parts { choices, more, more_fields, .. } = &self.parts;
        form.window.set_default_width(560);
        form.fields.remove(&form.name);
        form.name.set_title("Name (a Free One If Empty)");
        form.fields.append(&parts::long_text_row("Prompt", "What should it do?", &self.prompt, 110));
        form.fields.append(host);
        form.fields.append(&self.folder);
        more_fields.append(&form.name);
        self.posting.rows().into_iter().for_each(|row| more_fields.append(row));
        choices.prepend(&self.model.widget);
        choices.prepend(&self.mode.widget);
        choices.prepend(&self.program.widget);
        self.program.widget.set_visible(false);
        let Some(column) = form.fields.parent() else { return };
        [self.suggestions.widget.upcast_ref::<gtk::Widget>(), choices.upcast_ref(), more.upcast_ref()]
            .into_iter()
            .for_each(|part| part.insert_before(&column, Some(&form.note)));
    }

    fn connect(self: &Rc<Self>, accept: &gtk::Button) {
        let (prompt, accept) = (&self.prompt, accept.downgrade());
        prompt.buffer().connect_changed(weakly(self, |fields| UNSENT.set(parts::typed(&fields.prompt))));
        parts::take_keys(prompt, self, move |_, key, held| {
            let starts =
                matches!(key, Key::Return | Key::KP_Enter) && !held.contains(ModifierType::SHIFT_MASK);
            starts
                && accept.upgrade().filter(WidgetExt::is_sensitive).inspect(ButtonExt::emit_clicked).is_some()
        });
        for (button, default) in [(&self.mode, DEFAULT_MODE), (&self.model, "default")] {
            button.show(default);
            button.connect_picked(|button, id| button.show(id));
        }
        let fields = Rc::downgrade(self);
        self.program.connect_picked(move |button, name| {
            button.show(name);
            fields.upgrade().inspect(|fields| fields.offer_choices());
        });
        self.folder.connect_changed(weakly(self, Self::suggest_soon));
        parts::take_keys(&self.folder, self, |fields, key, held| {
            held.is_empty() && fields.suggestions.takes_key(key)
        });
        let focus = gtk::EventControllerFocus::new();
        focus.connect_contains_focus_notify(weakly(self, Self::suggest_soon));
        self.folder.add_controller(focus);
    }

    /// A choice stays if it is still there.
    fn offer_choices(&self) {
        let link = self.link.get();
        let programs = link.offered_programs();
        self.program.widget.set_visible(programs.len() > 1);
        self.program.offer_and_keep(programs.into_iter().map(Choice::of_program).collect());
        let program = link.program(&self.program.chosen());
        self.mode
            .offer_and_keep(offered_modes(&link, &program.name).into_iter().map(Choice::of_mode).collect());
        self.model.offer_and_keep(Choice::of_models(self.models.borrow().clone(), &program));
    }

    /// The form works without these, and tells of a lost daemon when it is sent.
    async fn load(&self) {
        let link = self.link.get();
        self.offer_choices();
        let Ok(client) = link.client() else { return };
        self.models.replace(client.models().await.unwrap_or_default());
        self.offer_choices();
        let options = Options::default().with("all", true).with("limit", RECENT_SESSIONS);
        let mut sessions = client.sessions(options).await.unwrap_or_default();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.since_usec));
        let agents = client.agents().await.unwrap_or_default().into_iter().map(|agent| agent.repository);
        let mut recent = Vec::new();
        for folder in
            sessions.iter().map(|one| words::or(&one.repository, &one.folder).to_owned()).chain(agents)
        {
            let folder = link.home().shorten(&folder);
            if !folder.is_empty() && !folder.contains("/.claude/worktrees/") && !recent.contains(&folder) {
                recent.push(folder);
            }
        }
        if self.folder.text().is_empty() && !parts::has_focus_within(&self.folder) {
            self.folder.set_text(recent.first().map_or("", String::as_str));
        }
        self.recent.replace(recent);
        link.reload_programs().await;
        self.offer_choices();
    }

    fn suggest_soon(self: &Rc<Self>) {
        self.folder_loader.start(self, async |fields| fields.suggest().await);
    }

    /// Recent folders that have what is typed anywhere in them, and then those on disk that complete it.
    async fn suggest(&self) {
        if !parts::has_focus_within(&self.folder) {
            return self.suggestions.hide();
        }
        let (typed, link) = (self.folder.text().trim().to_owned(), self.link.get());
        let mut folders = self.recent.borrow().clone();
        let is_as_offered = folders.contains(&typed);
        folders.retain(|folder| is_as_offered || folder.to_lowercase().contains(&typed.to_lowercase()));
        folders.truncate(MOST_RECENT_FOLDERS);
        let whole = if typed.starts_with(['/', '~']) { typed.clone() } else { format!("~/{typed}") };
        let on_disk = async { link.client().ok()?.suggest_folders(&whole).await.ok() }.await;
        for folder in on_disk.into_iter().flatten().map(|folder| link.home().shorten(&folder)) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        // Enter and Tab leave a folder that is typed in full as it is.
        let exact = link.home().shorten(&words::typed_folder(&typed));
        let completes = !typed.is_empty() && !typed.ends_with('/') && !folders.contains(&exact);
        self.suggestions.show(
            folders.into_iter().map(|text| Suggestion { text, ..Suggestion::default() }).collect(),
            completes,
        );
    }

    async fn start(&self, name: &str) -> Result<Subject> {
        let (prompt, link, mode) = (parts::typed(&self.prompt), self.link.get(), self.mode.chosen());
        ensure!(!prompt.trim().is_empty() || !self.prompt.grab_focus(), "say what it should do");
        ensure!(
            !self.folder.text().trim().is_empty() || !self.folder.grab_focus(),
            "choose the folder that it works in"
        );
        let who = words::on_host(words::or(name, "This Session"), link.host());
        ensure!(mode != ALLOW_ALL || confirm_allow_all(&self.folder, &who).await, "choose another mode");
        let options = self
            .posting
            .options()
            .with("prompt", prompt.trim().to_owned())
            .with_some("program", self.program.widget.is_visible().then(|| self.program.chosen()))
            .with("mode", mode)
            .with("confirmed", true);
        let model = Some(self.model.chosen()).filter(|model| model != "default");
        let options = options.with_some("model", model).with("worktree", self.parts.worktree.is_active());
        let folder = words::typed_folder(&self.folder.text());
        // The checkout of a worktree may take minutes.
        let agent = link.client_for_waiting().await?.add_agent(name, &folder, options).await?;
        UNSENT.take();
        link.host().is_empty().then(|| self.settings.set_last_folder(&folder));
        Ok(Subject::Agent(agent.id))
    }
}
