//! Notifications on this machine's desktop, and the window that a click on one opens.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use bullpen_agent::prompt::Answer;
use bullpen_dbus::{Session, Switches, sibling_program};
use bullpen_notices::{Input, Shown};
use tokio::sync::watch;
use zbus::Connection;

use super::Answering;
use crate::config::Timing;
use crate::history::{History, Tables};
use crate::inbox::Source;
use crate::live_state::{Feed, LiveState, Update};
use crate::presence::{Gaze, Presence};
use crate::service;
use crate::switches::NotificationSwitches;

#[derive(Clone)]
pub struct Notifications {
    pub answering: Answering,
    pub live_state: LiveState,
    pub presence: Presence,
    pub history: History,
    pub switches: NotificationSwitches,
    pub timing: watch::Receiver<Timing>,
    /// `BULLPEN_HOME`, for the window.
    pub bullpen_home: Option<PathBuf>,
}

struct OwnSessions {
    parts: Notifications,
    feed: Feed,
    attention: watch::Receiver<HashMap<u64, Gaze>>,
}

impl Notifications {
    pub async fn run(self, connection: Connection) {
        let running = async {
            // The hooks that the last daemon held come back first, so that its notifications keep their buttons.
            self.answering.inbox.requests().await;
            let left = self.history.ask(Tables::notifications).await?;
            let (objects, feed) = self.live_state.follow();
            let source = OwnSessions { attention: self.presence.follow(), parts: self, feed };
            anyhow::Ok(bullpen_notices::run(connection, source, objects.into_iter().collect(), left).await?)
        };
        if let Err(error) = running.await {
            tracing::warn!("no more notifications: {error}");
        }
    }
}

impl bullpen_notices::Source for OwnSessions {
    async fn next(&mut self) -> Option<Input> {
        loop {
            let update = tokio::select! {
                biased;
                Ok(()) = self.attention.changed() => return Some(Input::Attention),
                update = self.feed.next() => update,
            };
            return match update {
                Update::Snapshot(objects) => Some(Input::Everything(Box::new(objects.into_iter().collect()))),
                Update::Object(object) => Some(Input::Object(object)),
                Update::Gone(path) => Some(Input::Gone(path)),
                Update::Stopping => None,
                Update::Transcript(_) | Update::Event(_) | Update::Hook(_) | Update::Posted(_) => continue,
            };
        }
    }

    fn session(&self, id: &str) -> Option<Session> {
        self.parts.live_state.session(id)
    }

    fn is_looked_at(&self, session: &str) -> bool {
        self.parts.presence.looks_at(session)
    }

    fn long_turn(&self) -> Duration {
        self.parts.timing.borrow().long_turn
    }

    async fn switches(&self) -> Option<Switches> {
        self.parts.switches.get().await.ok()
    }

    async fn answer(&self, request: &str, allows: bool) {
        let answer = if allows { Answer::Allow } else { Answer::Deny(String::new()) };
        let source = Source { name: "notification".to_owned(), pid: 0 };
        if let Err(error) = self.parts.answering.answer(request, answer, source).await {
            tracing::warn!("an answer from a notification was not taken: {}", error.message());
        }
    }

    fn open(&self, session: &str, token: Option<&str>) {
        let home = self.parts.bullpen_home.iter().map(|home| ("BULLPEN_HOME", home.as_os_str()));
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
        self.parts.history.set_notifications(shown);
    }

    fn warn(&self, trouble: &str) {
        tracing::warn!("{trouble}");
    }
}
