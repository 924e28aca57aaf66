//! A conversation with nothing round it, for trying a definition or drafting one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::Options;

use super::talk::{Memory, Talk};
use crate::link::{ChosenLink, LinkEvent};
use crate::loader::Loader;
use crate::subject::{Subject, Topic};
use crate::team::HostPeople;
use crate::widgets::parts::{self, weakly};

/// The host, the project, and the agent or an empty name.
type Casting = (String, Option<String>, String);

pub struct TestChat {
    pub widget: gtk::Box,
    link: ChosenLink,
    title: gtk::Label,
    again: gtk::Button,
    invitation: adw::StatusPage,
    body: gtk::Box,
    talk: Talk,
    topic: RefCell<Topic>,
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
        let (invitation, body) = (invitation.child(&start).build(), parts::column(0, &[]));
        let widget = parts::column(0, &[bar.upcast_ref(), invitation.upcast_ref(), body.upcast_ref()]);
        let talk = Talk::new(&link, Memory::default(), &body);
        body.append(&talk.transcript.widget);
        body.append(&talk.foot);
        let (loader, cast, sessions, team, topic) = Default::default();
        let chat = Rc::new(Self {
            widget,
            link,
            title,
            again,
            invitation,
            talk,
            body,
            topic,
            loader,
            cast,
            sessions,
            team,
        });
        for button in [&start, &chat.again] {
            button.connect_clicked(weakly(&chat, |chat| parts::attempt(&chat.widget, chat.clone().start())));
        }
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
        self.body.set_visible(is_open);
        self.again.set_sensitive(is_open);
        self.talk.transcript.close(0);
        self.topic.take();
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
        self.talk.composer.show(Some(session), &Topic { agent: None, ..topic.clone() });
        self.topic.replace(topic.clone());
        self.show_present();
        self.talk.transcript.load(&topic).await;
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
        self.talk.show_present(&self.topic.borrow(), &self.team.borrow());
    }

    pub fn hear(&self, event: &LinkEvent) {
        match event {
            LinkEvent::Transcript(session)
                if session.is_empty() || Some(session) == self.session().as_ref() =>
            {
                self.loader.refresh()
            }
            LinkEvent::Delta(delta) => self.talk.transcript.hear_delta(delta),
            LinkEvent::Connected => self.loader.refresh(),
            _ => {}
        }
    }
}
