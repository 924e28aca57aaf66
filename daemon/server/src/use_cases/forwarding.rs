//! Runs `notify_command` for whatever would be a desktop notification, once that has lasted and the user is away.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

use bullpen_base::clock::{now, sleep_until};
use bullpen_base::command::{self, Bounds};
use bullpen_base::{environment, folder};
use bullpen_core::{Time, one_line};
use bullpen_dbus::{Attention, Need, Object, Session, Snapshot, Switches};
use bullpen_notices::Notice;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::config::{NotifyCommand, Timing};
use crate::history::{History, Tables};
use crate::live_state::{Feed, LiveState, Update};
use crate::presence::Presence;
use crate::switches::NotificationSwitches;

/// What is older than this was there before the command was, or has been on the user's screen for long.
const STALE_MS: u64 = 60 * 60 * 1000;
/// A request is in the inbox a moment after its session is known to wait.
const SETTLE_MS: u64 = 300;

#[derive(Clone)]
pub struct Forwarding {
    pub live_state: LiveState,
    pub presence: Presence,
    pub history: History,
    pub switches: NotificationSwitches,
    pub timing: watch::Receiver<Timing>,
    pub command: watch::Receiver<Option<NotifyCommand>>,
}

struct News {
    /// The same for as long as it lasts, and across restarts.
    key: String,
    kind: &'static str,
    about: Attention,
    notice: Notice,
}

impl Forwarding {
    pub async fn attend(mut self) {
        let mut forwarded =
            BTreeSet::from_iter(self.history.ask(Tables::forwarded).await.unwrap_or_default());
        let mut presence = self.presence.follow();
        loop {
            let (mut feed, command) = (self.live_state.feed(), self.command.borrow_and_update().clone());
            let next_look = match &command {
                Some(command) => self.forward_next(command, &mut forwarded).await,
                None => None,
            };
            tokio::select! {
                Ok(()) = self.command.changed() => {}
                Ok(()) = presence.changed(), if command.is_some() => {}
                () = next_news(&mut feed), if command.is_some() => {}
                () = sleep_until(next_look) => {}
            }
        }
    }

    /// Runs the command once at most, since whatever else is due may be over by the time that it has run.
    /// Returns when to look again.
    async fn forward_next(&self, command: &NotifyCommand, forwarded: &mut BTreeSet<String>) -> Option<Time> {
        let (all, now) = (self.news(&self.live_state.snapshot()), now());
        let is_untold = |one: &&News| !forwarded.contains(&one.key) && one.due(command).0 + STALE_MS > now.0;
        let next = all.iter().filter(is_untold).min_by_key(|one| one.due(command))?;
        if let Some(until) = self.presence.present_until().filter(|_| !command.is_always) {
            return Some(Time(
                now.0 + until.saturating_duration_since(Instant::now()).as_millis() as u64 + 1,
            ));
        }
        if next.due(command) > now {
            return Some(next.due(command));
        }
        let switches = self.switches.get().await.ok()?;
        if next.notice.is_on(&switches)
            && let Err(error) = run(command, &next.to_json(&switches)).await
        {
            tracing::warn!("notify_command failed: {error}");
        }
        forwarded.retain(|key| all.iter().any(|one| one.key == *key));
        forwarded.insert(next.key.clone());
        self.history.set_forwarded(forwarded.clone());
        Some(now)
    }

    fn news(&self, snapshot: &Snapshot) -> Vec<News> {
        let long_turn = self.timing.borrow().long_turn;
        let of_attention = |about: Attention| {
            let live = snapshot.sessions.iter().find(|session| session.id == about.session).cloned();
            let session = live.unwrap_or(Session { name: about.name.clone(), ..Session::default() });
            let notice = match about.kind {
                Need::Request => {
                    Notice::of_wait(&session, snapshot.requests.iter().find(|one| one.id == about.request))
                }
                Need::Error => Notice::of_error(&about.name, &about.summary),
                Need::Interrupted => Notice::of_cut(&about.name, &about.summary),
                _ if Duration::from_millis(about.took_ms) < long_turn => return None,
                _ => Notice::of_turn(&about.name, &about.reply, about.took_ms),
            };
            let key = match about.session.is_empty() {
                true => about.request.clone(),
                false => format!("{} {} {}", about.session, about.kind, about.since_usec),
            };
            Some(News { key, kind: about.kind.as_str(), notice: notice.at_step_of(&session), about })
        };
        let of_budget = |session: &Session| {
            let Session { id, agent, name, folder, .. } = session.clone();
            let about = Attention {
                session: id,
                agent,
                name,
                folder,
                since_usec: session.since_usec,
                ..Attention::default()
            };
            News {
                key: format!("{} budget", session.id),
                kind: "budget",
                about,
                notice: Notice::of_budget(session),
            }
        };
        let overspent = snapshot.sessions.iter().filter(|session| !session.over_budget.is_empty());
        snapshot.queue().into_iter().filter_map(of_attention).chain(overspent.map(of_budget)).collect()
    }
}

impl News {
    /// A session that spends past a budget goes on doing so, and that is told at once.
    fn due(&self, command: &NotifyCommand) -> Time {
        let delay = if self.about.kind == Need::Unknown {
            0
        } else {
            SETTLE_MS.max(command.delay.as_millis() as u64)
        };
        Time(Time::from_usec(self.about.since_usec).0 + delay)
    }

    fn to_json(&self, switches: &Switches) -> Value {
        let notice = if switches.details { self.notice.clone() } else { self.notice.discreet() };
        let Attention { session, agent, name, request, folder, since_usec, .. } = &self.about;
        let or_null = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        json!({
            "kind": self.kind,
            "title": notice.summary,
            "body": notice.body + &notice.context,
            "name": name,
            "session": or_null(session),
            "agent": or_null(agent),
            "request": or_null(request),
            "folder": or_null(folder).filter(|_| switches.details),
            "since": jiff::Timestamp::from_microsecond(since_usec.cast_signed()).unwrap_or_default().to_string(),
        })
    }
}

async fn next_news(feed: &mut Feed) {
    loop {
        match feed.next().await {
            Update::Object(object) => match &*object {
                Object::Attention(_) | Object::Request(_) => return,
                Object::Session(session) if !session.over_budget.is_empty() => return,
                _ => {}
            },
            Update::Snapshot(_) => return,
            _ => {}
        }
    }
}

async fn run(
    NotifyCommand { program, arguments, timeout, .. }: &NotifyCommand,
    input: &Value,
) -> Result<(), String> {
    let program = if program.starts_with("~/") { folder::whole(program)? } else { program.clone() };
    let mut command = environment::of_user().await.command(&program);
    command.args(arguments).current_dir(std::env::home_dir().unwrap_or("/".into())).stderr(Stdio::piped());
    let running =
        command::run(command, format!("{input}\n").as_bytes(), Bounds { patience: *timeout, mebibytes: 1 })
            .await;
    let output = running.map_err(|error| format!("{program}: {error}"))?;
    let complaint = one_line(&String::from_utf8_lossy(&output.stderr));
    output.status.success().then_some(()).ok_or(format!("{program}: {}: {complaint}", output.status))
}
