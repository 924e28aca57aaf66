//! One session, run, agent, specialist or terminal: to read, to answer and to write to.

mod composer;
mod heading;
mod layout;
mod message;
mod messages;
mod metrics;
mod project;
mod records;
mod scroller;
mod tail;
mod test_chat;

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{Delivery, FolderChange};

use self::composer::Composer;
use self::heading::Heading;
use self::layout::Layout;
use self::messages::Messages;
use self::metrics::Metrics;
use self::project::ProjectTab;
use self::scroller::Scroller;
pub use self::test_chat::TestChat;
use super::cards::{Asked, Cards};
use super::line_list::LineList;
use super::parts::{self, Placeholder, ui, weakly};
use super::terminal::Pane;
use crate::link::{ChosenLink, Link, LinkEvent};
use crate::loader::Loader;
use crate::settings::Settings;
use crate::subject::{Place, Subject, Topic};
use crate::team::HostPeople;

ui! {
    struct Parts("conversation.ui") {
        root: gtk::Box,
        upper: gtk::Box,
        body: gtk::Box,
        composer_slot: adw::Bin,
        paused: gtk::Box,
        show_terminal: gtk::Button,
        split: gtk::Box,
        side: gtk::Box,
        asking: gtk::Box,
        tab_bar: gtk::Box,
        tabs: gtk::Stack,
    }
}

pub struct Conversation {
    parts: Parts,
    link: ChosenLink,
    settings: Rc<Settings>,
    layout: Layout,
    pane: Rc<Pane>,
    placeholder: Placeholder,
    heading: Heading,
    pub messages: Rc<Messages>,
    /// In a low window the facts give way to a card, and nothing pushes the composer out.
    overflow: Rc<Scroller>,
    cards: Cards,
    more_cards: gtk::Label,
    composer: Rc<Composer>,
    /// It is to get the keyboard once it is known what it shows.
    wants_focus: Cell<bool>,
    metrics: Metrics,
    project: Rc<ProjectTab>,
    files: LineList,
    tools: LineList,
    history: LineList,
    subject: RefCell<Option<Subject>>,
    topic: RefCell<Topic>,
    team: RefCell<Rc<HostPeople>>,
    /// Apart, since a tab may wait for an index while the heading moves on.
    topic_loader: Loader,
    tab_loader: Loader,
    /// It waits for changes while the Files tab is open beside a terminal.
    folder_loader: Loader,
    folder_changes: RefCell<Vec<FolderChange>>,
}

impl Conversation {
    pub fn new(link: ChosenLink, settings: Rc<Settings>) -> Rc<Self> {
        let parts = Parts::load();
        let view = Rc::new(Self {
            placeholder: Placeholder::instead_of(&parts.body),
            composer: Composer::new(link.clone(), &parts.root),
            overflow: Scroller::new(&parts.upper),
            cards: Cards::new(false),
            more_cards: parts::caption(""),
            wants_focus: Cell::default(),
            parts,
            pane: Pane::new(link.clone(), settings.clone()),
            settings,
            layout: Layout::default(),
            folder_loader: Loader::default(),
            folder_changes: RefCell::default(),
            heading: Heading::new(),
            messages: Messages::new(link.clone()),
            metrics: Metrics::new(),
            project: ProjectTab::new(link.clone()),
            files: LineList::new("Files"),
            tools: LineList::new("Tools"),
            history: LineList::new("History"),
            link,
            subject: RefCell::default(),
            topic: RefCell::default(),
            team: RefCell::default(),
            topic_loader: Loader::default(),
            tab_loader: Loader::default(),
        });
        view.parts.upper.prepend(&view.placeholder.widget);
        view.parts.upper.prepend(view.heading.widget());
        view.cards.widget.add_css_class("pinned");
        view.parts.asking.append(&view.cards.widget);
        view.parts.asking.append(&view.more_cards);
        view.composer.keep_away_from(&view.cards.widget);
        view.parts.root.prepend(&view.overflow.widget);
        view.parts.root.prepend(view.heading.take_bar());
        view.parts.composer_slot.set_child(Some(view.composer.widget()));
        view.parts.split.append(view.pane.widget());
        view.parts.tabs.add_titled(&adw::Bin::new(), Some("Terminal"), "Terminal");
        for (name, content) in [
            ("Messages", &view.messages.widget),
            ("Project", view.project.widget()),
            ("Metrics", &view.metrics.widget),
            ("Files", &view.files.widget),
            ("Tools", &view.tools.widget),
            ("History", &view.history.widget),
        ] {
            let page = adw::Bin::builder().child(content).build();
            parts::hide_unless_mapped(&page);
            view.parts.tabs.add_titled(&page, Some(name), name);
        }
        view.parts.tabs.connect_visible_child_notify(weakly(&view, Self::start_tab));
        view.heading.terminal_toggle().connect_toggled(weakly(&view, |view| {
            let is_active = view.heading.terminal_toggle().is_active();
            if is_active != view.shows_terminal() {
                view.set_shows_terminal(is_active);
            }
        }));
        view
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    pub fn topic(&self) -> Ref<'_, Topic> {
        self.topic.borrow()
    }

    pub fn focus(&self) {
        if *self.topic() == Topic::default() {
            // All else is still laid out for the last subject.
            self.heading.focus();
            self.wants_focus.set(true);
        } else if self.pane.widget().is_visible() {
            self.pane.focus();
        } else if self.parts.paused.is_visible() {
            self.parts.show_terminal.grab_focus();
        } else if !self.composer.focus() {
            self.heading.focus();
        }
    }

    pub fn show_tab(&self, name: &str) {
        self.parts.tabs.set_visible_child_name(name);
    }

    pub fn step_tab(&self, by: isize) {
        let tabs = &self.parts.tabs;
        let pages = std::iter::successors(tabs.first_child(), WidgetExt::next_sibling);
        let shown = Vec::from_iter(pages.filter(|page| tabs.page(page).is_visible()));
        let place = shown.iter().position(|page| Some(page) == tabs.visible_child().as_ref());
        if let Some(place) = place.filter(|_| self.parts.root.is_mapped()) {
            tabs.set_visible_child(&shown[(place as isize + by).rem_euclid(shown.len() as isize) as usize]);
        }
    }

    pub fn link(&self) -> Link {
        self.link.get()
    }

    /// For the next [`Conversation::open`].
    pub fn move_to(&self, link: Link) {
        let left = self.link.get();
        if left.host() != link.host() {
            self.link.set(link);
            self.messages.reconnect();
            self.team.take();
            // Or else it would go on streaming what nobody reads.
            left.client()
                .into_iter()
                .for_each(|client| drop(tokio::spawn(async move { client.follow(&[""; 0]).await })));
        }
    }

    pub fn open(self: &Rc<Self>, place: Option<Place>) {
        self.parts.root.set_visible(place.is_some());
        self.subject.replace(place.as_ref().map(|place| place.subject.clone()));
        self.forget_layout();
        self.set_topic(Topic::default());
        self.messages.start_at(place.as_ref().map_or(0, |place| place.before));
        self.placeholder.loading();
        let is_specialist = matches!(place, Some(Place { subject: Subject::Specialist(_), .. }));
        self.parts.tab_bar.set_visible(!is_specialist);
        self.topic_loader.start(self, async |view| view.load_topic().await);
        self.start_tab();
    }

    pub fn show_team(&self, team: &Rc<HostPeople>) {
        let before = self.team.replace(team.clone());
        if !Rc::ptr_eq(&before, team) && self.concerned_part(&before) != self.concerned_part(team) {
            self.topic_loader.refresh();
        }
        self.show_present();
    }

    /// What comes straight from the snapshot.
    fn show_present(&self) {
        let (topic, team) = (self.topic(), self.team.borrow());
        self.heading.show(&topic, &team, &self.link.get());
        let thread = topic.thread();
        let is_asked_here = |session: &String, run: &String| {
            thread.as_ref().is_some_and(|thread| {
                thread.session == *session && thread.run.as_ref().is_none_or(|own| own == run)
            })
        };
        let requests: Vec<_> =
            team.snapshot.requests.iter().filter(|one| is_asked_here(&one.session, &one.run)).collect();
        let link = self.link.get();
        self.cards.show(
            &Vec::from_iter(requests.first().map(|request| Asked { request, team: &team, link })),
            team.is_connected,
        );
        parts::show_text(
            &self.more_cards,
            &if requests.len() > 1 {
                format!("{} more after this", requests.len() - 1)
            } else {
                String::new()
            },
        );
        let is_sent_here = |delivery: &&Delivery| match (&topic.chat, &topic.session, &topic.agent) {
            (Some(_), Some(session), _) => delivery.session == session.id,
            (Some(_), None, Some(agent)) => delivery.session == agent.conversation,
            _ => false,
        };
        self.messages
            .show_deliveries(team.snapshot.deliveries.iter().filter(is_sent_here).cloned().collect());
    }

    pub fn hear(&self, event: &LinkEvent) {
        let is_ours =
            |session: &String| self.topic().thread().is_some_and(|thread| thread.session == *session);
        match event {
            LinkEvent::Transcript(session) if session.is_empty() || is_ours(session) => {
                self.tab_loader.refresh()
            }
            LinkEvent::Connected => {
                self.messages.reconnect();
                [&self.topic_loader, &self.tab_loader].into_iter().for_each(Loader::refresh);
            }
            LinkEvent::Delta(delta) => self.messages.add_delta(delta),
            LinkEvent::Transcript(_) | LinkEvent::Posted(_) => {}
        }
    }

    /// What of a snapshot the topic is made from. All else but sessions is few, so all of it counts.
    fn concerned_part<'a>(&self, team: &'a HostPeople) -> impl PartialEq + use<'a> {
        let thread = self.topic().thread();
        let is_ours = |id: &String| thread.as_ref().is_none_or(|thread| thread.session == *id);
        let sessions: Vec<_> = team.snapshot.sessions.iter().filter(|session| is_ours(&session.id)).collect();
        (sessions, &team.snapshot.agents, &team.snapshot.runs, &team.specialists, &team.snapshot.terminals)
    }

    fn set_topic(self: &Rc<Self>, topic: Topic) {
        let before = self.topic.replace(topic);
        let topic = &self.topic().clone();
        self.show_present();
        let draft_key = match &*self.subject.borrow() {
            Some(Subject::Agent(id) | Subject::Session(id) | Subject::Terminal(id)) => {
                // A notification opens by session what the Team list opens by agent.
                let key = match (&topic.agent, &topic.session) {
                    (Some(agent), _) if topic.is_agents_own() => format!("{} {}", agent.id, agent.cwd),
                    (_, Some(session)) => session.id.clone(),
                    _ => id.clone(),
                };
                Some(format!("{} {key}", self.link.get().host()))
            }
            _ => None,
        };
        self.composer.show(draft_key, topic);
        self.pane.show(topic);
        self.project.show(topic);
        self.follow_topic(&before, topic);
        if *topic != Topic::default() && self.wants_focus.take() {
            self.focus();
        }
        if before.terminal.as_ref().map(|one| &one.id) != topic.terminal.as_ref().map(|one| &one.id) {
            self.start_tab();
        }
        if before.thread() != topic.thread() {
            let _ = self.parts.root.activate_action("win.attend", None);
        }
        if before.thread() != topic.thread() || *topic == Topic::default() {
            self.metrics.loading();
            [&self.files, &self.tools, &self.history].into_iter().for_each(LineList::loading);
        }
        if before != *topic {
            self.tab_loader.refresh();
        }
    }

    fn start_tab(self: &Rc<Self>) {
        self.tab_loader.start(self, async |view| view.load_tab().await);
        self.folder_changes.take();
        self.folder_loader.start(self, async |view| view.follow_folder().await);
        self.place_terminal();
    }

    async fn follow_folder(&self) {
        let is_wanted = self.parts.tabs.visible_child_name().is_some_and(|name| name == "Files");
        let Some(terminal) = self.topic().terminal.clone().filter(|_| is_wanted) else { return };
        let (daemon, mut known) = (self.link.get().waiting(), 0);
        while let Ok((changes, digest)) =
            daemon.call(async |client| client.folder_changes(&terminal.id, known).await).await
            && digest != known
        {
            known = digest;
            self.folder_changes.replace(changes);
            self.tab_loader.refresh();
        }
    }

    async fn load_topic(self: &Rc<Self>) {
        let Some(subject) = self.subject.borrow().clone() else { return };
        let topic: Result<_> =
            async { Topic::load(&self.link.client()?, self.link.home(), &subject).await }.await;
        match topic {
            Ok(topic) => {
                self.placeholder.hide();
                self.set_topic(topic);
            }
            // What is being typed stays in sight while the daemon is away.
            Err(error) if *self.topic() != Topic::default() && self.is_outage(&error) => {}
            Err(error) => {
                self.placeholder.failed(&error);
                self.set_topic(Topic::default());
            }
        }
    }

    fn is_outage(&self, error: &anyhow::Error) -> bool {
        self.link.client().is_err() || error.downcast_ref().is_some_and(bullpen_dbus::Error::is_disconnection)
    }

    async fn load_tab(&self) {
        let topic = self.topic().clone();
        let Ok(client) = self.link.client() else { return };
        if topic == Topic::default() {
            return;
        }
        match self.parts.tabs.visible_child_name().as_deref() {
            Some("Metrics") => self.metrics.load(&client, &topic).await,
            Some("Terminal" | "Project") => {}
            Some("Files") => {
                let seen = self.folder_changes.borrow().clone();
                self.files.show(records::files(&client, &topic, seen).await, records::no_files(&topic));
            }
            Some("Tools") => self.tools.show(records::tools(&client, &topic).await, records::NO_TOOLS),
            Some("History") => {
                self.history.show(records::history(&client, &topic).await, records::no_history(&topic))
            }
            _ => self.messages.load(&client, &topic).await,
        }
    }
}
