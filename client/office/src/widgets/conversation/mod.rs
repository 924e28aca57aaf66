//! One session, run, agent, specialist or terminal: to read, to answer and to write to.

mod actions;
mod composer;
mod details;
mod heading;
mod layout;
mod metrics;
mod notices;
mod project;
mod records;
mod talk;
mod test_chat;
mod trail;
mod transcript;

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::Stage;
use gtk::gio;

use self::details::Details;
use self::heading::Heading;
use self::layout::Layout;
pub use self::layout::Stand;
use self::notices::Notices;
pub use self::talk::Memory;
use self::talk::Talk;
pub use self::test_chat::TestChat;
use self::transcript::Find;
use super::divider::{Divider, Kept};
use super::parts::{self, Placeholder, weakly};
use super::responsive::Responsive;
use super::terminal::Pane;
use crate::hosts::Hosts;
use crate::link::{ChosenLink, Link, LinkEvent};
use crate::loader::Loader;
use crate::settings::Settings;
use crate::subject::{Place, Subject, Topic};
use crate::team::HostPeople;

/// The least that it can be used at.
pub const LEAST_WIDTH: i32 = 340;
const SIDE_PANE_WIDTH: f64 = 360.0;

pub struct Conversation {
    pub widget: Responsive,
    pub actions: gio::SimpleActionGroup,
    pub talk: Talk,
    hosts: Hosts,
    link: ChosenLink,
    settings: Rc<Settings>,
    layout: Layout,
    heading: Heading,
    notices: Notices,
    find: Rc<Find>,
    pane: Rc<Pane>,
    paused: gtk::Box,
    placeholder: Placeholder,
    details: Rc<Details>,
    details_action: gio::SimpleAction,
    /// The details are in one of these two.
    side: adw::Bin,
    cover: adw::Bin,
    _divider: Rc<Divider>,
    /// The way back, with what is open last.
    trail: RefCell<Vec<Place>>,
    /// The session as it last was live, until its process goes on in another.
    just_ended: RefCell<Option<bullpen_dbus::Session>>,
    /// It is to get the keyboard once it is known what it shows.
    wants_focus: Cell<bool>,
    /// It is told when the user turns to this conversation.
    chosen: RefCell<Option<Box<dyn Fn()>>>,
    topic: RefCell<Topic>,
    team: RefCell<Rc<HostPeople>>,
    /// Apart, since a long page may take a while as the heading moves on.
    topic_loader: Loader,
    transcript_loader: Loader,
}

impl Conversation {
    pub fn new(hosts: &Hosts, settings: &Rc<Settings>, memory: Memory) -> Rc<Self> {
        let (link, main, body) =
            (ChosenLink::new(hosts.here()), parts::column(0, &[]), parts::column(0, &[]));
        let (talk, divider) = (
            Talk::new(&link, memory, &main),
            Divider::new(settings, Kept::EndPixels, "side-pane", SIDE_PANE_WIDTH),
        );
        let (layout, trail, just_ended, wants_focus, chosen, topic, team, topic_loader, transcript_loader) =
            Default::default();
        let view = Rc::new(Self {
            widget: Responsive::new(&divider.widget),
            actions: gio::SimpleActionGroup::new(),
            hosts: hosts.clone(),
            settings: settings.clone(),
            heading: Heading::new(),
            notices: Notices::new(),
            find: Find::new(&talk.transcript),
            pane: Pane::new(link.clone(), settings.clone()),
            paused: paused_notice(),
            placeholder: Placeholder::instead_of(&body),
            details: Details::new(link.clone(), settings.clone()),
            details_action: gio::SimpleAction::new_stateful("details", None, &false.to_variant()),
            side: adw::Bin::new(),
            cover: adw::Bin::builder().vexpand(true).build(),
            _divider: divider.clone(),
            talk,
            link,
            layout,
            trail,
            just_ended,
            wants_focus,
            chosen,
            topic,
            team,
            topic_loader,
            transcript_loader,
        });
        let Self { heading, notices, find, talk, pane, cover, paused, placeholder, .. } = &*view;
        notices.trouble.append(&view.details.changes.outside_banners.widget);
        body.append(&notices.widget);
        body.append(&find.widget);
        body.append(&talk.transcript.widget);
        body.append(pane.widget());
        body.append(cover);
        body.append(&talk.foot);
        body.append(paused);
        [heading.widget(), &placeholder.widget, &body].into_iter().for_each(|part| main.append(part));
        main.set_width_request(LEAST_WIDTH);
        divider.widget.set_start_child(Some(&main));
        divider.widget.set_end_child(Some(&view.side));
        view.widget.set_width_request(LEAST_WIDTH);
        view.widget.add_css_class("conversation");
        view.install_actions();
        view.connect();
        view
    }

    fn connect(self: &Rc<Self>) {
        self.widget.connect_width(weakly(self, |view| view.lay_out()));
        self.heading.terminal_toggle().connect_toggled(weakly(self, |view| {
            let is_active = view.heading.terminal_toggle().is_active();
            if is_active != view.shows_terminal() {
                view.set_shows_terminal(is_active);
            }
        }));
        self.widget.connect_map(weakly(self, |view| view.attend()));
        let choose = |view: &Rc<Self>| view.chosen.borrow().iter().for_each(|chosen| chosen());
        let (focus, click) =
            (gtk::EventControllerFocus::new(), gtk::GestureClick::builder().button(0).build());
        focus.connect_enter(weakly(self, choose));
        let pressed = weakly(self, choose);
        click.set_propagation_phase(gtk::PropagationPhase::Capture);
        click.connect_pressed(move |click, _, _, _| pressed(click));
        self.widget.add_controller(focus);
        self.widget.add_controller(click);
    }

    pub fn connect_chosen(&self, chosen: impl Fn() + 'static) {
        self.chosen.replace(Some(Box::new(chosen)));
    }

    pub fn topic(&self) -> Ref<'_, Topic> {
        self.topic.borrow()
    }

    pub fn title(&self) -> &gtk::Label {
        self.heading.title()
    }

    pub fn link(&self) -> Link {
        self.link.get()
    }

    pub fn focus(&self) {
        if *self.topic() == Topic::default() {
            // All else is still laid out for the last subject.
            self.heading.focus();
            self.wants_focus.set(true);
        } else if self.pane.widget().is_visible() {
            self.pane.focus();
        } else if self.paused.is_visible() {
            self.paused.last_child().inspect(|button| _ = button.grab_focus());
        } else if !self.talk.composer.focus() {
            self.heading.focus();
        }
    }

    /// Its window tells the daemons what the user looks at.
    fn attend(&self) {
        let _ = self.widget.activate_action("win.attend", None);
    }

    fn open(self: &Rc<Self>) {
        let (place, had_focus) = (self.place(), parts::has_focus_within(&self.widget));
        self.find.close();
        self.talk.transcript.close(place.as_ref().map_or(0, |place| place.before));
        let link = place
            .as_ref()
            .and_then(|place| self.hosts.get(place.host()))
            .unwrap_or_else(|| self.hosts.here());
        if link.host() != self.link().host() {
            self.link.set(link);
            self.team.take();
        }
        self.forget_layout();
        self.wants_focus.set(false);
        self.set_topic(Topic::default());
        self.placeholder.loading();
        had_focus.then(|| self.focus());
        self.topic_loader.start(self, async |view| view.load_topic().await);
        let _ = self.widget.activate_action("win.note-place", None);
    }

    pub fn show_team(self: &Rc<Self>, team: &Rc<HostPeople>) {
        let before = self.team.replace(team.clone());
        if !Rc::ptr_eq(&before, team) && self.concerned_part(&before) != self.concerned_part(team) {
            self.topic_loader.refresh();
        }
        self.follow_process(&before, team);
        self.show_present();
        if self.talk.transcript.has_running_command() {
            self.transcript_loader.refresh();
        }
    }

    /// What comes straight from the snapshot.
    fn show_present(&self) {
        let (topic, team) = (self.topic().clone(), self.team.borrow().clone());
        let person = heading::person(&topic, &team);
        self.heading.show(&topic, person.as_ref(), &team, &self.surroundings());
        self.notices.show(&topic, person.as_ref(), &team, &self.link.get());
        self.talk.show_present(&topic, &team);
        self.details.changes.show_team(&topic, &team);
        let stage = topic.review(&team.snapshot).map(|review| review.stage);
        if self.talk.transcript.set_awaits_setup(matches!(stage, Some(Stage::Permission | Stage::Setup))) {
            self.transcript_loader.refresh();
        }
    }

    pub fn hear(&self, event: &LinkEvent) {
        let is_ours =
            |session: &String| self.topic().thread().is_some_and(|thread| thread.session == *session);
        match event {
            LinkEvent::Transcript(session) if session.is_empty() || is_ours(session) => {}
            LinkEvent::Connected => self.topic_loader.refresh(),
            LinkEvent::Delta(delta) => return self.talk.transcript.hear_delta(delta),
            LinkEvent::Transcript(_) | LinkEvent::Posted(_) => return,
        }
        self.transcript_loader.refresh();
        self.details.refresh();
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
        self.talk.composer.show(self.draft_key(topic), topic);
        self.pane.show(topic);
        self.details.show(topic);
        self.follow_topic(&before, topic);
        self.lay_out();
        if *topic != Topic::default() && self.wants_focus.take() {
            self.focus();
        }
        if before.thread() != topic.thread() {
            self.attend();
        }
        if *topic == Topic::default() {
            self.transcript_loader.stop();
        } else if before == Topic::default() {
            self.transcript_loader.start(self, async |view| {
                let topic = view.topic().clone();
                view.talk.transcript.load(&topic).await;
            });
        } else if before != *topic {
            self.transcript_loader.refresh();
        }
    }

    fn draft_key(&self, topic: &Topic) -> Option<String> {
        let subject = self.place()?.subject;
        // An agent's conversation may begin while the topic loads, and then seems to be somebody else's.
        let is_agents = matches!(subject, Subject::Agent(_)) || topic.is_agents_own();
        let (Subject::Agent(id) | Subject::Session(id) | Subject::Terminal(id)) = subject else {
            return None;
        };
        // A notification opens by session what the list opens by agent.
        let key = match (&topic.agent, &topic.session) {
            (Some(agent), _) if is_agents => format!("{} {}", agent.id, agent.cwd),
            (_, Some(session)) => session.id.clone(),
            _ => id,
        };
        Some(format!("{} {key}", self.link.get().host()))
    }

    async fn load_topic(self: &Rc<Self>) {
        let Some(Place { subject, .. }) = self.place() else { return };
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
}

fn paused_notice() -> gtk::Box {
    let [close, show] =
        [("Close Terminal", "person.close-terminal"), ("Show Terminal", "chat.toggle-terminal")].map(
            |(label, action)| {
                let button = parts::button(label, &[]);
                button.set_action_name(Some(action));
                parts::let_shrink(&button);
                button
            },
        );
    close.add_css_class("flat");
    let text = parts::line("Chat is paused while the terminal runs", &["caption"]);
    let notice = parts::row(8, &[text.upcast_ref(), close.upcast_ref(), show.upcast_ref()]);
    notice.add_css_class("paused");
    notice
}
