//! The form for a new agent.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::{bail, ensure};
use bullpen_dbus::{ALLOW_ALL, DEFAULT_MODE, Options, ROLES, ROOMS, Session, room_for};
use gtk::glib::{self, clone};

use super::agent_dialogs::{Form, confirm_allow_all, offered_modes};
use super::parts::{self, weakly};
use crate::hosts::Hosts;
use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::subject::Subject;
use crate::words::{self, Home};

const STARTS: [&str; 2] = ["A new conversation", "A new git worktree"];
const MOST_SUGGESTIONS: usize = 8;
const MOST_CONVERSATIONS: usize = 12;

/// The rows whose choices come from the host: its programs, and its folders' history.
struct Places {
    link: ChosenLink,
    name: adw::EntryRow,
    folder: adw::EntryRow,
    suggestions: gtk::MenuButton,
    start: adw::ComboRow,
    program: adw::ComboRow,
    mode: adw::ComboRow,
    /// The names of those that `program` has.
    programs: RefCell<Vec<String>>,
    /// Latest first.
    sessions: RefCell<Vec<Session>>,
    /// The ids of those that `start` has after [`STARTS`].
    offered: RefCell<Vec<String>>,
}

pub fn present(parent: &gtk::Window, hosts: &Hosts) {
    let form = Form::titled(
        "Add Agent",
        "_Add",
        "It works in this folder, and owns the terminal sessions that start there.",
    );
    let posting = Posting::new();
    let link = ChosenLink::new(hosts.here());
    let (host, mode) = (choice("Host", []), choice("Mode", []));
    let places = Places::new(&form, link.clone(), &host, &mode);
    let loader = Loader::default();
    loader.start(&places, async |places| places.load().await);
    hosts.offer_in(&host, &link, move || loader.refresh());
    form.fields.append(&host);
    form.fields.append(&places.folder);
    [&places.program, &places.start]
        .into_iter()
        .chain(posting.rows())
        .chain([&mode])
        .for_each(|row| form.fields.append(row));
    form.present(parent, link.clone(), async move |_, name| {
        let host = link.get();
        if places.folder.text().trim().is_empty() {
            places.folder.grab_focus();
            bail!("choose the folder that it works in");
        }
        let program = places.chosen_program();
        let modes = offered_modes(&host, &program);
        let chosen = modes.get(mode.selected() as usize).map_or(DEFAULT_MODE, |mode| &mode.id);
        ensure!(
            chosen != ALLOW_ALL || confirm_allow_all(&mode, &words::on_host(name, host.host())).await,
            "choose another mode"
        );
        let options = posting
            .options()
            .with_some("program", places.program.is_visible().then_some(program))
            .with("mode", chosen.to_owned())
            .with("confirmed", true);
        let options = match places.start.selected() as usize {
            0 => options.with("fresh", true),
            1 => options.with("worktree", true),
            place => options.with_some("resume", places.offered.borrow().get(place - STARTS.len()).cloned()),
        };
        // The checkout of a worktree may take minutes.
        let client = host.client_for_waiting().await?;
        Ok(Subject::Agent(
            client.add_agent(name, &words::typed_folder(&places.folder.text()), options).await?.id,
        ))
    });
}

/// A new agent's role, and its room, which changes with the role.
pub struct Posting {
    role: adw::ComboRow,
    room: adw::ComboRow,
}

impl Posting {
    pub fn new() -> Self {
        let (role, room) =
            (choice("Role", ROLES.map(words::title_case)), choice("Room", ROOMS.map(words::title_case)));
        role.bind_property("selected", &room, "selected")
            .transform_to(|_, role: u32| {
                ROOMS
                    .iter()
                    .position(|room| *room == room_for(ROLES[role as usize]))
                    .map(|place| place as u32)
            })
            .build();
        Self { role, room }
    }

    pub fn rows(&self) -> [&adw::ComboRow; 2] {
        [&self.role, &self.room]
    }

    pub fn options(&self) -> Options {
        Options::default()
            .with("role", ROLES[self.role.selected() as usize])
            .with("room", ROOMS[self.room.selected() as usize])
    }
}

/// The choice stays if it is still there.
fn offer(row: &adw::ComboRow, names: impl IntoIterator<Item = String>) {
    let names: gtk::StringList = names.into_iter().collect();
    let chosen = row.selected_item().and_downcast::<gtk::StringObject>().map(|name| name.string());
    let place = (0..names.n_items()).find(|place| names.string(*place) == chosen);
    row.set_model(Some(&names));
    row.set_selected(place.unwrap_or(0));
}

pub fn choice(title: &str, options: impl IntoIterator<Item = String>) -> adw::ComboRow {
    let options = options.into_iter().collect::<gtk::StringList>();
    // Enter opens it, and does not send its form.
    adw::ComboRow::builder().title(title).model(&options).receives_default(true).build()
}

impl Places {
    fn new(form: &Form, link: ChosenLink, host: &adw::ComboRow, mode: &adw::ComboRow) -> Rc<Self> {
        let suggestions = gtk::MenuButton::builder()
            .icon_name("document-open-recent-symbolic")
            .tooltip_text("Recent Folders");
        let suggestions = suggestions.css_classes(["flat"]).valign(gtk::Align::Center).visible(false).build();
        parts::set_spoken(&suggestions, "Recent Folders");
        let (folder, start) =
            (folder_row(&form.window, host), choice("Start With", STARTS.map(str::to_owned)));
        folder.add_suffix(&suggestions);
        let (name, sessions, offered) = (form.name.clone(), RefCell::default(), RefCell::default());
        let (program, mode, programs) = (choice("Program", []), mode.clone(), RefCell::default());
        let places = Rc::new(Self {
            link,
            name,
            folder,
            suggestions,
            start,
            program,
            mode,
            programs,
            sessions,
            offered,
        });
        places.offer_programs();
        places.program.connect_selected_notify(weakly(&places, |places| places.follow_program()));
        places.folder.connect_changed(weakly(&places, |places| places.offer_conversations()));
        places
    }

    fn chosen_program(&self) -> String {
        self.programs.borrow().get(self.program.selected() as usize).cloned().unwrap_or_default()
    }

    fn offer_programs(&self) {
        let (names, titles): (Vec<_>, Vec<_>) = self
            .link
            .get()
            .offered_programs()
            .into_iter()
            .map(|program| (program.name, program.title))
            .unzip();
        self.program.set_visible(names.len() > 1);
        if self.programs.replace(names.clone()) != names {
            offer(&self.program, titles);
            self.follow_program();
        }
    }

    fn follow_program(&self) {
        offer(
            &self.mode,
            offered_modes(&self.link.get(), &self.chosen_program()).into_iter().map(|mode| mode.name),
        );
        self.offer_conversations();
    }

    /// The form works without, and tells of a lost daemon when it is sent.
    async fn load(self: &Rc<Self>) {
        self.offer_programs();
        let all =
            async { self.link.client().ok()?.sessions(Options::default().with("all", true)).await.ok() };
        let mut sessions = all.await.unwrap_or_default();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.since_usec));
        self.sessions.replace(sessions);
        self.offer_folders();
        self.offer_conversations();
        self.link.get().reload_programs().await;
        self.offer_programs();
    }

    fn offer_folders(self: &Rc<Self>) {
        let mut folders: Vec<String> = Vec::new();
        for session in self
            .sessions
            .borrow()
            .iter()
            .filter(|session| session.agent.is_empty() && !session.folder.is_empty())
        {
            if folders.len() < MOST_SUGGESTIONS && !folders.contains(&session.folder) {
                folders.push(session.folder.clone());
            }
        }
        self.suggestions.set_visible(!folders.is_empty());
        let list = parts::column(0, &[]);
        for folder in folders {
            let label = gtk::Label::builder()
                .label(self.link.home().shorten(&folder))
                .xalign(0.0)
                .max_width_chars(44);
            let label = label.ellipsize(gtk::pango::EllipsizeMode::Start).css_classes(["body"]).build();
            let button = gtk::Button::builder().child(&label).css_classes(["flat"]).build();
            button.connect_clicked(weakly(self, move |places| {
                places.suggestions.popdown();
                places.folder.set_text(&places.link.home().shorten(&folder));
                if places.name.text().is_empty() {
                    places.name.set_text(&words::capitalised(words::file_name(&folder)));
                }
            }));
            list.append(&button);
        }
        self.suggestions.set_popover(Some(&gtk::Popover::builder().child(&list).build()));
    }

    fn offer_conversations(&self) {
        let (home, sessions) = (self.link.home(), self.sessions.borrow());
        let typed = home.shorten(&words::typed_folder(&self.folder.text()));
        let is_there = |session: &&Session| {
            !self.folder.text().is_empty()
                && !session.title.is_empty()
                && session.program == self.chosen_program()
                && home.shorten(&session.folder) == typed
        };
        let there: Vec<&Session> = sessions.iter().filter(is_there).take(MOST_CONVERSATIONS).collect();
        let ids: Vec<String> = there.iter().map(|session| session.id.clone()).collect();
        let Some(list) =
            self.start.model().and_downcast::<gtk::StringList>().filter(|_| *self.offered.borrow() != ids)
        else {
            return;
        };
        let title = |session: &&Session| {
            format!(
                "“{}”, {}",
                session.title.chars().take(32).collect::<String>(),
                words::when(session.since_usec)
            )
        };
        let titles: Vec<String> = there.iter().map(title).collect();
        if self.start.selected() as usize >= STARTS.len() {
            self.start.set_selected(0);
        }
        let before = self.offered.replace(ids).len();
        list.splice(
            STARTS.len() as u32,
            before as u32,
            &titles.iter().map(String::as_str).collect::<Vec<_>>(),
        );
    }
}

/// Only this machine's folders can be browsed, and it is the first in `host`.
pub fn folder_row(window: &adw::Window, host: &adw::ComboRow) -> adw::EntryRow {
    let row = adw::EntryRow::builder().title("Folder").activates_default(true).build();
    let browse = parts::icon_button("folder-open-symbolic", "Choose a Folder", &["flat"]);
    row.add_suffix(&browse);
    host.bind_property("selected", &browse, "visible").transform_to(|_, place: u32| Some(place == 0)).build();
    // GTK keeps no reference to a native dialog.
    let open_chooser = RefCell::new(None);
    browse.connect_clicked(clone!(
        #[weak]
        row,
        #[weak]
        window,
        move |_| {
            let chooser =
                gtk::FileChooserNative::builder().title("Choose a Folder").modal(true).transient_for(&window);
            let chooser = chooser.action(gtk::FileChooserAction::SelectFolder).build();
            chooser.connect_response(move |chooser, response| {
                let folder = chooser
                    .file()
                    .and_then(|file| file.path())
                    .filter(|_| response == gtk::ResponseType::Accept);
                folder.inspect(|folder| {
                    row.set_text(&Home(glib::home_dir()).shorten(&folder.to_string_lossy()))
                });
            });
            chooser.show();
            open_chooser.replace(Some(chooser));
        }
    ));
    row
}
