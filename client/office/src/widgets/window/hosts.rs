//! Each host's link, and what the window does with its news.

use adw::prelude::*;
use adw::subclass::prelude::*;
use bullpen_dbus::{Options, Snapshot, Ssh, Start};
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
        self.imp().specialists.borrow_mut().remove(host).inspect(Loader::stop);
        views.sidebar.forget(host);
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
        if matches!(event, LinkEvent::Connected) {
            let own = link.clone();
            self.specialists_of(link).start(self, async move |window| window.load_specialists(&own).await);
            self.imp().attention.start(self, Self::attend);
        }
        self.views().sidebar.hear(link.host(), event);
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

    fn specialists_of(&self, link: &Link) -> Loader {
        self.imp().specialists.borrow_mut().entry(link.host().to_owned()).or_default().clone()
    }

    fn show_status(&self, link: &Link, status: Status) {
        self.views().banners.show(link, &status);
        let before = self.everyone().team(link.host());
        match status {
            Status::Connecting => {}
            Status::Up(_, snapshot) => {
                if cast(&before.snapshot) != cast(&snapshot) {
                    self.specialists_of(link).refresh();
                }
                self.show_team(HostPeople::new(
                    link.host(),
                    link.home(),
                    snapshot,
                    before.specialists.clone(),
                ));
            }
            Status::Stopped | Status::Lost(_) => {
                self.specialists_of(link).stop();
                self.show_everyone(self.everyone().with(before.disconnected()));
            }
            Status::Repeats(_) => {
                self.specialists_of(link).stop();
                self.show_everyone(self.everyone().without(link.host()));
            }
        }
    }

    async fn load_specialists(&self, link: &Link) {
        let Ok(client) = link.client() else { return };
        match client.specialists(Options::default()).await {
            Ok(specialists) => self.show_team(HostPeople::new(
                link.host(),
                link.home(),
                self.everyone().team(link.host()).snapshot.clone(),
                specialists,
            )),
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
