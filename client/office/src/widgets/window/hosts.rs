//! Each host's link, and what the window does with its news.

use adw::prelude::*;
use adw::subclass::prelude::*;
use bullpen_dbus::{Options, Snapshot, Ssh, Start};
use futures_util::future::join_all;
use gtk::glib;
use tokio::sync::broadcast::{Receiver, error::RecvError};

use super::Window;
use crate::link::{Link, LinkEvent, Status};
use crate::loader::Loader;
use crate::remote_notices;
use crate::team::{HostPeople, key_on, now_usec};

impl Window {
    pub(super) fn connect_hosts(&self, news_from_here: Receiver<LinkEvent>) {
        self.listen(self.views().hosts.here(), news_from_here);
        // A daemon that was stopped there stays so until the user says otherwise.
        self.views().settings.hosts().iter().for_each(|target| self.link_to(target, Start::UnlessStopped));
        self.connect_close_request(|window| {
            window.views().hosts.all().iter().for_each(Link::close);
            glib::Propagation::Proceed
        });
    }

    pub fn add_host(&self, target: &str) {
        self.link_to(target, Start::Always);
    }

    fn link_to(&self, target: &str, start: Start) {
        let hosts = &self.views().hosts;
        let Some(ssh) = Ssh::new(target).ok().filter(|ssh| hosts.get(ssh.target()).is_none()) else { return };
        let (link, event) = hosts.here().another(ssh, start);
        hosts.add(link.clone());
        let attention = self.imp().looked_at.subscribe();
        glib::spawn_future_local(remote_notices::run(
            self.clone().upcast(),
            link.clone(),
            hosts.here(),
            attention,
        ));
        self.listen(link, event);
    }

    pub(super) fn remove_host(&self, host: &str) {
        let views = self.views();
        self.imp().listeners.borrow_mut().remove(host).inspect(|listener| listener.abort());
        self.imp().backgrounds.borrow_mut().remove(host).inspect(Loader::stop);
        self.forget(|place| place.host() == host);
        views.hosts.remove(host);
        views.banners.remove(host);
        self.show_everyone(self.everyone().without(host));
    }

    fn listen(&self, link: Link, mut event: Receiver<LinkEvent>) {
        let (mut status, window, host) = (link.status.clone(), self.downgrade(), link.host().to_owned());
        let listener = glib::spawn_future_local(async move {
            loop {
                let heard = tokio::select! {
                    biased;
                    Ok(()) = status.changed() => None,
                    heard = event.recv() => Some(heard),
                };
                let Some(window) = window.upgrade() else { return };
                match heard {
                    None => {
                        // The views read the status too, and a second borrow would wait behind its writer.
                        let latest = status.borrow_and_update().clone();
                        window.show_status(&link, latest);
                    }
                    Some(Ok(event)) => window.hear(&link, &event),
                    Some(Err(RecvError::Lagged(_))) => window.hear(&link, &LinkEvent::Connected),
                    Some(Err(RecvError::Closed)) => return,
                }
            }
        });
        self.imp().listeners.borrow_mut().insert(host, listener);
    }

    fn hear(&self, link: &Link, event: &LinkEvent) {
        if let LinkEvent::Delta(delta) = event {
            link.replies.add(delta);
        }
        if matches!(event, LinkEvent::Connected) {
            link.replies.start_anew();
            let own = link.clone();
            self.background_of(link).start(self, async move |window| window.load_background(&own).await);
            self.imp().attention.start(self, Self::attend);
        }
        self.views().workspace.hear(link.host(), event);
        self.views().usage.hear(link.host(), event);
        self.views().board.hear(link.host(), event);
        self.views().studio.hear(link.host(), event);
        if let LinkEvent::Posted(posted) = event {
            let key = |persona: &str| key_on(link.host(), persona);
            posted
                .recipients
                .iter()
                .for_each(|to| self.imp().office.throw_plane(&key(&posted.sender), &key(to)));
        }
    }

    fn background_of(&self, link: &Link) -> Loader {
        self.imp().backgrounds.borrow_mut().entry(link.host().to_owned()).or_default().clone()
    }

    fn show_status(&self, link: &Link, status: Status) {
        self.views().banners.show(link, &status);
        let before = self.everyone().team(link.host());
        match status {
            Status::Connecting => {}
            Status::Up(_, snapshot) => {
                if cast(&before.snapshot) != cast(&snapshot) {
                    self.background_of(link).refresh();
                }
                self.show_team(
                    HostPeople::new(
                        link.host(),
                        link.home(),
                        snapshot,
                        before.specialists.clone(),
                        // An agent whose process has just closed keeps its task in the list.
                        [&*before.snapshot.sessions, &before.resting].concat(),
                    )
                    .with_programs(link.programs()),
                );
            }
            Status::Stopped | Status::Lost(_) => {
                self.background_of(link).stop();
                self.show_everyone(self.everyone().with(before.disconnected()));
            }
            Status::Repeats(_) => {
                self.background_of(link).stop();
                self.show_everyone(self.everyone().without(link.host()));
            }
        }
    }

    /// What the list needs beyond a snapshot.
    async fn load_background(&self, link: &Link) {
        let (Ok(client), before) = (link.client(), self.everyone().team(link.host())) else { return };
        let conversations = before.unknown_conversations();
        // One that has had no message is not found.
        let found = join_all(conversations.map(|id| client.find_session(id))).await.into_iter().flatten();
        if before
            .people
            .iter()
            .any(|person| !person.program.is_empty() && before.program(&person.program).is_none())
        {
            link.reload_programs().await;
        }
        match client.specialists(Options::default()).await {
            Ok(specialists) => {
                let now = self.everyone().team(link.host());
                let resting = now.resting.iter().cloned().chain(found).collect();
                self.show_team(
                    HostPeople::new(link.host(), link.home(), now.snapshot.clone(), specialists, resting)
                        .with_programs(link.programs()),
                );
            }
            Err(error) if link.client().is_ok() && !error.is_disconnection() => {
                self.toast(&format!("Cannot list the specialists: {}", error.message()))
            }
            Err(_) => {}
        }
    }

    fn show_team(&self, team: HostPeople) {
        let everyone = self.everyone();
        let before = everyone.team(&team.host);
        self.show_everyone(everyone.with(team.following(&before, now_usec())));
    }
}

/// What decides which specialists there are, and which have desks.
fn cast(snapshot: &Snapshot) -> Vec<&str> {
    let folders = snapshot.sessions.iter().map(|session| &*session.folder);
    let folders = folders.chain(snapshot.agents.iter().map(|agent| &*agent.cwd));
    folders.chain(snapshot.runs.iter().map(|run| &*run.id)).collect()
}
