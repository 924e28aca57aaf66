//! What the user does about somebody who needs them, short of answering: seeing, putting off, and going there.

use std::time::Duration;

use bullpen_base::choose::choose;
use bullpen_base::clock::now;
use bullpen_base::process;
use bullpen_core::{Entry, Time};
use bullpen_dbus::{Abode, Attention, Error, Need, Session, SessionHost, Whereabouts};

use super::Messaging;
use super::panes::Pane;
use crate::live_state::LiveState;
use crate::observe::Observer;
use crate::queue::Queue;
use crate::terminal::Terminals;

const LONGEST_SNOOZE: Duration = Duration::from_hours(30 * 24);
/// They stand between a session and the program that shows it.
const GO_BETWEENS: [&str; 10] =
    ["sh", "bash", "zsh", "fish", "dash", "nu", "login", "sudo", "node", "claude"];

#[derive(Clone)]
pub struct Attending {
    pub queue: Queue,
    pub messaging: Messaging,
    pub terminals: Terminals,
    pub observer: Observer,
    pub live_state: LiveState,
}

impl Attending {
    pub async fn list(&self, with_snoozed: bool) -> Vec<Attention> {
        self.observer.ping().await;
        let snapshot = self.live_state.snapshot();
        if with_snoozed { snapshot.queue_with_snoozed() } else { snapshot.queue() }
    }

    /// Those that can be restored, and need nothing else.
    pub fn only_restorable(&self) -> Vec<Attention> {
        self.live_state.snapshot().restorable().filter(|one| one.kind == Need::Unknown).cloned().collect()
    }

    /// Many sessions have had a name, and the one that is meant here is the one in the queue.
    pub async fn session_of(&self, who: &str) -> Result<String, Error> {
        let listed = self.live_state.snapshot().attention;
        let is_named =
            |one: &Attention| one.session == who || one.name.to_lowercase() == who.trim().to_lowercase();
        let is_live = |one: &Attention| is_named(one) && self.live_state.is_live(&one.session);
        match choose(who, "sessions in the queue", &listed, &[&is_live, &is_named])? {
            Some(one) => Ok(one.session.clone()),
            None => Ok(self.messaging.target(who).await?.session.unwrap_or_default()),
        }
    }

    /// With no `who`, everybody. Returns what has left the queue, or come back to it.
    pub async fn mark(&self, who: Option<&[String]>, is_seen: bool) -> Result<Vec<Attention>, Error> {
        let before = self.list(!is_seen).await;
        let mut sessions = Vec::new();
        for who in who.unwrap_or_default() {
            sessions.push(self.session_of(who).await?);
        }
        if who.is_none() {
            sessions.extend(self.queue.select(|_| true).iter().map(ToString::to_string));
        }
        for session in &sessions {
            self.queue.change(session, |entry| match is_seen {
                true => {
                    entry.see(now());
                    entry.dismiss(now());
                }
                false => entry.unsee(),
            });
        }
        self.queue.flush().await?;
        let after = self.live_state.snapshot().queue();
        let (mut more, fewer) = if is_seen { (before, after) } else { (after, before) };
        more.retain(|one| sessions.contains(&one.session) && !fewer.contains(one));
        Ok(more)
    }

    /// The user has had what it had replied by then. With no time, all of it.
    pub async fn look(&self, session: &str, at: Option<Time>) -> Result<(), Error> {
        self.observer.ping().await;
        self.queue.change(session, |entry| match at {
            Some(at) => entry.look(at.min(now())),
            None => entry.see(now()),
        });
        self.queue.flush().await
    }

    /// It costs a key nothing unless there is a reply to be seen.
    pub fn note_typing(&self, session: &str) {
        let is_done =
            |entry: &Entry| entry.attention().is_some_and(|one| one.need == bullpen_core::Need::Done);
        if self.queue.read(session, is_done) == Some(true) {
            self.queue.change(session, |entry| entry.see(now()));
        }
    }

    /// The terminal of this session has been closed on purpose, so the session was not cut off.
    pub async fn note_closing(&self, session: &str, since: Time) {
        if !session.is_empty() {
            self.observer.fresh_entries().await;
            self.queue.change(session, |entry| entry.close(since));
        }
    }

    pub async fn snooze(&self, who: &str, duration: Duration) -> Result<Attention, Error> {
        if duration.is_zero() || duration > LONGEST_SNOOZE {
            return Err(Error::InvalidArgument(
                "a snooze lasts for more than nothing, and 30 days at most".to_owned(),
            ));
        }
        self.observer.ping().await;
        let session = self.session_of(who).await?;
        self.queue.change(&session, |entry| entry.snooze(Time(now().0 + duration.as_millis() as u64)));
        self.queue.flush().await?;
        let mut listed = self.live_state.snapshot().attention.into_iter();
        let snoozed = listed.find(|one| one.session == session && one.kind != Need::Unknown);
        snoozed.ok_or_else(|| {
            Error::InvalidArgument(format!("{who} does not need you, so there is nothing to snooze"))
        })
    }

    /// `switches` is for a pane of tmux, as in [`Pane::select`].
    pub async fn go(&self, who: &str, switches: bool) -> Result<Whereabouts, Error> {
        let target = self.messaging.target(who).await?;
        let id = target.session.unwrap_or_default();
        let Some(session) = self.live_state.session(&id) else {
            let is_lost = self.queue.read(&id, |entry| entry.restorable_since().is_some()) == Some(true);
            let name = target.agent.map_or(who.to_owned(), |agent| agent.name);
            let advice = if is_lost { "restore" } else { "agent terminal" };
            let text = format!("{name} is not open; `bullpen {advice} {who}` opens it.");
            return Ok(Whereabouts {
                session: id,
                name,
                kind: Abode::Closed,
                text,
                ..Whereabouts::default()
            });
        };
        let found = Whereabouts { session: id, name: session.name.clone(), ..Whereabouts::default() };
        if session.host == SessionHost::Bullpen {
            let text = format!(
                "{} is in Bullpen's chat; `bullpen top` shows it, and `bullpen agent terminal {who}` moves it to a terminal.",
                session.name
            );
            return Ok(Whereabouts { kind: Abode::Chat, text, ..found });
        }
        let entries = self.observer.entries.borrow().clone();
        let entry = entries.iter().find(|entry| entry.process.session.as_str() == session.id);
        let shown_by = entry.map_or(Some(session.pid), |entry| entry.shown_by());
        let pane = match shown_by.filter(|pid| *pid != 0 && session.host != SessionHost::Script) {
            Some(pid) => Pane::of(pid, &self.terminals).await,
            None => None,
        };
        let Some(pane) = pane else {
            let job = entry.and_then(|entry| entry.process.job.as_deref()).filter(|_| shown_by.is_none());
            return Ok(Whereabouts { kind: Abode::Elsewhere, text: elsewhere(&session, job), ..found });
        };
        let is_shown = pane.select(switches).await?;
        if is_shown {
            self.look(&session.id, None).await?;
        }
        Ok(match pane {
            Pane::Own(handle) => {
                let terminal = handle.terminal();
                let text = format!("{} is in Bullpen's terminal {}.", session.name, terminal.name);
                Whereabouts { kind: Abode::Terminal, terminal: terminal.id, text, ..found }
            }
            Pane::Tmux { socket, pane } => {
                let text = format!("{} is in the pane {pane} of the tmux at {socket}.", session.name);
                Whereabouts { kind: Abode::Tmux, socket, pane, is_shown, text, ..found }
            }
        })
    }
}

fn elsewhere(Session { name, pid, cwd, host, .. }: &Session, job: Option<&str>) -> String {
    if let Some(job) = job {
        return format!("{name} runs in the background, as the job {job}, in {cwd}.");
    }
    if *pid == 0 {
        return format!("{name} is in one of your terminals in {cwd}; its program does not tell which.");
    }
    let mut ancestors = process::lineage(*pid).skip(1).filter_map(process::name);
    let program = ancestors.find(|program| !GO_BETWEENS.contains(&program.trim_start_matches('-')));
    let under = program.map(|program| format!(" under {program}")).unwrap_or_default();
    let device = process::terminal(*pid).map(|device| format!(" {}", device.display())).unwrap_or_default();
    match host {
        SessionHost::Script => {
            format!("{name} runs with no terminal{under}, as the process {pid}, in {cwd}.")
        }
        _ => format!("{name} is in your terminal{device}{under}, as the process {pid}, in {cwd}."),
    }
}
