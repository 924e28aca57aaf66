//! A conversation with nothing round it, for trying a definition or drafting one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::Options;

use super::composer::Composer;
use super::messages::Messages;
use crate::link::{ChosenLink, LinkEvent};
use crate::loader::Loader;
use crate::subject::{Subject, Topic};
use crate::team::HostPeople;
use crate::widgets::cards::{Asked, Cards};
use crate::widgets::parts::{self, weakly};

/// The host, the project, and the agent or an empty name.
type Casting = (String, Option<String>, String);

pub struct TestChat {
    pub widget: gtk::Box,
    link: ChosenLink,
    title: gtk::Label,
    again: gtk::Button,
    invitation: adw::StatusPage,
    talk: gtk::Box,
    messages: Rc<Messages>,
    cards: Cards,
    composer: Rc<Composer>,
    loader: Loader,
    cast: RefCell<Casting>,
    sessions: RefCell<HashMap<Casting, String>>,
    team: RefCell<Rc<HostPeople>>,
}

impl TestChat {
    pub fn new(link: ChosenLink) -> Rc<Self> {
        let (title, again) = (
            parts::line("", &["heading"]),
            parts::icon_button("view-refresh-symbolic", "Start Again", &["flat"]),
        );
        let (bar, start) = (
            parts::row(6, &[title.upcast_ref(), again.upcast_ref()]),
            parts::button("Start Chat", &["pill"]),
        );
        bar.add_css_class("bar");
        start.set_halign(gtk::Align::Center);
        let invitation = adw::StatusPage::builder()
            .icon_name("chat-message-new-symbolic")
            .css_classes(["compact"])
            .vexpand(true);
        let (invitation, talk) = (invitation.child(&start).build(), parts::column(0, &[]));
        let widget = parts::column(0, &[bar.upcast_ref(), invitation.upcast_ref(), talk.upcast_ref()]);
        let (messages, cards, composer) =
            (Messages::new(link.clone()), Cards::new(false), Composer::new(link.clone(), &talk));
        cards.widget.add_css_class("pinned");
        composer.keep_away_from(&cards.widget);
        [&messages.widget, &cards.widget, composer.widget()].into_iter().for_each(|part| talk.append(part));
        let (loader, cast, sessions, team) = Default::default();
        let chat = Rc::new(Self {
            widget,
            link,
            title,
            again,
            invitation,
            talk,
            messages,
            cards,
            composer,
            loader,
            cast,
            sessions,
            team,
        });
        for button in [&start, &chat.again] {
            button.connect_clicked(weakly(&chat, |chat| parts::attempt(&chat.widget, chat.clone().start())));
        }
        // A connection follows one conversation, and the sidebar may have had its turn.
        chat.widget.connect_map(weakly(&chat, Self::reopen));
        chat.widget.connect_unmap(weakly(&chat, |chat| chat.loader.stop()));
        chat
    }

    pub fn cast(self: &Rc<Self>, project: Option<String>, agent: &str) {
        let cast = (self.link.get().host().to_owned(), project, agent.to_owned());
        if self.cast.replace(cast.clone()) != cast && self.widget.is_mapped() {
            self.reopen();
        }
    }

    fn session(&self) -> Option<String> {
        self.sessions.borrow().get(&self.cast.borrow()).cloned()
    }

    fn reopen(self: &Rc<Self>) {
        let (agent, is_open) = (self.cast.borrow().2.clone(), self.session().is_some());
        self.title.set_text(&if agent.is_empty() {
            "Assistant".to_owned()
        } else {
            format!("Test Chat with {agent}")
        });
        self.invitation.set_description(Some(match &*agent {
            "" => "Describe an agent, a command or a skill, and Claude Code drafts it.",
            _ => "Claude Code runs as this agent, as it was last saved.",
        }));
        self.invitation.set_visible(!is_open);
        self.talk.set_visible(is_open);
        self.again.set_sensitive(is_open);
        self.messages.start_at(0);
        self.show_present();
        self.loader.start(self, async |chat| chat.load().await);
    }

    async fn start(self: Rc<Self>) -> anyhow::Result<()> {
        let (cast, link) = (self.cast.borrow().clone(), self.link.get());
        let client = link.client()?;
        self.widget.set_sensitive(false);
        let open = async |client: bullpen_dbus::Client| {
            client.open_test_chat(&cast.2, Options::default().with_some("folder", cast.1.clone())).await
        };
        let opened = link.waiting().call(open).await;
        self.widget.set_sensitive(true);
        let earlier = self.sessions.borrow_mut().insert(cast, opened?);
        self.reopen();
        // It may have ended by itself.
        if let Some(session) = earlier {
            let _ = client.stop_chat(&session).await;
        }
        Ok(())
    }

    async fn load(&self) {
        let (Some(session), Ok(client)) = (self.session(), self.link.client()) else { return };
        let Ok(topic) = Topic::load(&client, self.link.home(), &Subject::Session(session.clone())).await
        else {
            return;
        };
        self.composer.show(Some(session), &Topic { agent: None, ..topic.clone() });
        self.messages.load(&client, &topic).await;
    }

    pub fn show_team(&self, team: Rc<HostPeople>) {
        let own = |team: &HostPeople| {
            team.snapshot
                .sessions
                .iter()
                .find(|one| Some(&one.id) == self.session().as_ref())
                .map(|one| one.state)
        };
        if own(&self.team.replace(team.clone())) != own(&team) {
            self.loader.refresh();
        }
        self.show_present();
    }

    fn show_present(&self) {
        let (team, session, link) = (self.team.borrow(), self.session().unwrap_or_default(), self.link.get());
        let request =
            team.snapshot.requests.iter().find(|request| request.session == session && !session.is_empty());
        self.cards.show(
            &Vec::from_iter(request.map(|request| Asked { request, team: &team, link })),
            team.is_connected,
        );
        self.messages.show_deliveries(
            team.snapshot.deliveries.iter().filter(|one| one.session == session).cloned().collect(),
        );
    }

    pub fn hear(&self, event: &LinkEvent) {
        match event {
            LinkEvent::Transcript(session)
                if session.is_empty() || Some(session) == self.session().as_ref() =>
            {
                self.loader.refresh()
            }
            LinkEvent::Delta(delta) => self.messages.add_delta(delta),
            LinkEvent::Connected => {
                self.messages.reconnect();
                self.loader.refresh();
            }
            _ => {}
        }
    }
}
