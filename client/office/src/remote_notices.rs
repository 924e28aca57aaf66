//! Notifications for another machine's sessions, whose own daemon has no way to this desktop.

use std::time::Duration;

use adw::prelude::*;
use bullpen_dbus::{Object, Privacy, Session, Snapshot, Switches};
use bullpen_notices::{Input, Shown, Source};
use gtk::glib;
use tokio::sync::watch;

use crate::link::{Link, Status};
use crate::place_variant::PlaceVariant;
use crate::subject::{Place, Subject};

const BUS_PATIENCE: Duration = Duration::from_secs(5);

struct RemoteSessions {
    link: Link,
    /// It has the user's switches.
    here: Link,
    window: glib::WeakRef<gtk::Window>,
    /// The sessions that the user is looking at.
    attention: watch::Receiver<Vec<String>>,
    long_turn: Duration,
    is_private: bool,
}

/// Runs until the link is closed, and keeps the application alive to withdraw what it has shown.
pub async fn run(window: gtk::Window, mut link: Link, here: Link, attention: watch::Receiver<Vec<String>>) {
    let (_hold, window) =
        (window.application().map(|application| application.hold()), { window }.downgrade());
    if link.status.wait_for(|status| matches!(status, Status::Up(..))).await.is_err() {
        return;
    }
    let running = async {
        let long_turn =
            async { link.client().ok()?.status().await.ok() }.await.map(|status| status.long_turn_usec);
        let long_turn = long_turn.map_or(Duration::MAX, Duration::from_micros);
        let bus = zbus::connection::Builder::session()?.method_timeout(BUS_PATIENCE).build().await?;
        let mut source = RemoteSessions { link, here, window, attention, long_turn, is_private: false };
        let now = source.present();
        bullpen_notices::run(bus, source, now, Vec::new()).await
    };
    running.await.unwrap_or_else(|error| eprintln!("warning: no notifications for other hosts: {error}"));
}

/// Waits until this machine's switch is not as it is `known`.
async fn next_privacy(here: &mut Link, known: &mut bool) -> bool {
    let differs =
        |status: &Status| matches!(status, Status::Up(_, snapshot) if snapshot.is_private != *known);
    if here.status.wait_for(differs).await.is_err() {
        std::future::pending::<()>().await;
    }
    *known = !*known;
    *known
}

impl RemoteSessions {
    /// Nobody, while the link is down: a button that cannot work is withdrawn.
    fn present(&mut self) -> Snapshot {
        let Status::Up(_, mut snapshot) = self.link.status.borrow_and_update().clone() else {
            return Snapshot::default();
        };
        let names = snapshot.sessions.iter_mut().map(|session| &mut session.name);
        for name in names.chain(snapshot.requests.iter_mut().map(|request| &mut request.from)) {
            *name = crate::words::on_host(name, self.link.host());
        }
        snapshot
    }
}

impl Source for RemoteSessions {
    async fn next(&mut self) -> Option<Input> {
        tokio::select! {
            Ok(()) = self.attention.changed() => Some(Input::Attention),
            on = next_privacy(&mut self.here, &mut self.is_private) => Some(Input::Object(Object::Privacy(Privacy { on }).into())),
            changed = self.link.status.changed() => changed.ok().map(|()| Input::Everything(Box::new(self.present()))),
        }
    }

    /// It is asked only after news of one object, and this source always tells everything.
    fn session(&self, _id: &str) -> Option<Session> {
        None
    }

    fn is_looked_at(&self, session: &str) -> bool {
        self.attention.borrow().iter().any(|one| one == session)
    }

    fn long_turn(&self) -> Duration {
        self.long_turn
    }

    async fn switches(&self) -> Option<Switches> {
        self.here.client().ok()?.switches().await.ok()
    }

    async fn answer(&self, request: &str, allows: bool) {
        let answering = async {
            let client = self.link.client()?;
            anyhow::Ok(if allows {
                client.allow(request, false).await?
            } else {
                client.deny(request, "").await?
            })
        };
        if let Err(error) = answering.await {
            self.warn(&crate::words::error(&error));
        }
    }

    fn open(&self, session: &str, token: Option<&str>) {
        let Some(window) = self.window.upgrade() else { return };
        let place = Place::on(self.link.host(), Subject::Session(session.to_owned()));
        let _ = window.activate_action("win.visit", Some(&place.to_variant()));
        token.inspect(|token| window.set_startup_id(token));
        window.present();
    }

    async fn remember(&self, _shown: Vec<Shown>) {}

    fn warn(&self, trouble: &str) {
        self.window
            .upgrade()
            .inspect(|window| drop(window.activate_action("win.toast", Some(&trouble.to_variant()))));
    }
}
