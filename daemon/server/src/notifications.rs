//! Notifications on this machine's desktop, and the window that a click on one opens.

use std::collections::HashMap;
use std::process::Stdio;
use std::time::Duration;

use bullpen_claude::prompt::Answer;
use bullpen_dbus::{Session, Switches, sibling_program};
use bullpen_notices::{News, Shown};
use tokio::sync::watch;
use zbus::Connection;

use crate::board::{Feed, Update};
use crate::daemon::Daemon;
use crate::inbox::Source;
use crate::presence::Attention;
use crate::service;
use crate::store::Store;

struct OwnSessions {
    daemon: Daemon,
    feed: Feed,
    attention: watch::Receiver<HashMap<u64, Attention>>,
}

pub async fn run(connection: Connection, daemon: Daemon) {
    let running = async {
        // The hooks that the last daemon held come back first, so that its notifications keep their buttons.
        daemon.inbox.requests().await;
        let left = daemon.store.run(Store::notifications).await?;
        let ((objects, feed), attention) = (daemon.board.follow(), daemon.presence.follow());
        let source = OwnSessions { daemon, feed, attention };
        anyhow::Ok(bullpen_notices::run(connection, source, objects.into_iter().collect(), left).await?)
    };
    if let Err(error) = running.await {
        tracing::warn!("no more notifications: {error}");
    }
}

impl bullpen_notices::Source for OwnSessions {
    async fn next(&mut self) -> Option<News> {
        loop {
            let update = tokio::select! {
                biased;
                Ok(()) = self.attention.changed() => return Some(News::Attention),
                update = self.feed.next() => update,
            };
            return match update {
                Update::Snapshot(objects) => Some(News::Everything(objects.into_iter().collect())),
                Update::Object(object) => Some(News::Object(object)),
                Update::Gone(path) => Some(News::Gone(path)),
                Update::Stopping => None,
                Update::Transcript(_) | Update::Event(_) | Update::Hook(_) | Update::Posted(_) => continue,
            };
        }
    }

    fn session(&self, id: &str) -> Option<Session> {
        self.daemon.board.session(id)
    }

    fn is_looked_at(&self, session: &str) -> bool {
        self.daemon.presence.looks_at(session)
    }

    fn long_turn(&self) -> Duration {
        self.daemon.team.timing().borrow().long_turn
    }

    async fn switches(&self) -> Option<Switches> {
        self.daemon.team.switches().await.ok()
    }

    async fn answer(&self, request: &str, allows: bool) {
        let answer = if allows { Answer::Allow } else { Answer::Deny(String::new()) };
        let source = Source { name: "notification".to_owned(), pid: 0 };
        if let Err(error) = self.daemon.answer(request, answer, source).await {
            tracing::warn!("an answer from a notification was not taken: {}", error.message());
        }
    }

    fn open(&self, session: &str, token: Option<&str>) {
        let home = self.daemon.paths.home.iter().map(|home| ("BULLPEN_HOME", home.as_os_str()));
        let tokens = token.into_iter().flat_map(|token| {
            ["XDG_ACTIVATION_TOKEN", "DESKTOP_STARTUP_ID"].map(|name| (name, token.as_ref()))
        });
        let program = sibling_program("bullpen-office");
        let mut command = service::on_the_desktop(&program, home.chain(tokens));
        command.arg(format!("--session={session}")).stdin(Stdio::null()).process_group(0);
        if let Err(error) = command.spawn() {
            tracing::warn!("cannot run {}: {error}", program.display());
        }
    }

    async fn remember(&self, shown: Vec<Shown>) {
        // The recorder reports a store that cannot be written.
        let _ = self.daemon.store.run(move |store| store.set_notifications(&shown)).await;
    }

    fn warn(&self, trouble: &str) {
        tracing::warn!("{trouble}");
    }
}
