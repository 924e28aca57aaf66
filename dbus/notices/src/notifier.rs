//! At most one desktop notification for each session: for a wait, an error, or a long turn that has
//! finished. It is withdrawn when that state ends. A session that goes past a budget has one more, for that.
//!
//! GNOME keeps three notifications of an application, and expires the oldest for each new one. Whoever is
//! pushed out that way is counted in a notification that is left, and gets their own back when there is room.

use std::cmp::Reverse;
use std::collections::{HashMap, hash_map};
use std::time::Duration;

use bullpen_dbus::{Need, Object, Request, Session, Snapshot, State, WaitingKind};
use futures_util::StreamExt;
use tokio::time::{Instant, sleep_until};
use zbus::Connection;

use crate::desktop::NotificationsProxy;
use crate::notice::{ALLOW, DENY, Kind, Notice, first_lines};
use crate::{Input, STAND_IN, Shown, Source};

/// The registry tells of a wait before a hook or the transcript tells what it is for.
const SETTLE: Duration = Duration::from_millis(300);
/// Most dialogs were opened by the user a moment ago, and are news only once they are forgotten.
const DIALOG_SETTLE: Duration = Duration::from_secs(30);
/// The specification's reasons for a closing that the user had no part in: expired, and undefined.
const CLOSED_BY_DESKTOP: [u32; 2] = [1, 4];

/// It follows a session's id in the key of its notification of a budget.
const BUDGET: &str = " budget";

struct Entry {
    /// Of the state that it is about.
    since_usec: u64,
    notice: Notice,
    /// When `notice` is to be shown, if it has not been yet.
    due: Option<Instant>,
    stage: Stage,
    /// How many of those who were pushed out its notification counts.
    others: usize,
}

#[derive(PartialEq)]
enum Stage {
    Unshown,
    Shown {
        server: String,
        id: u32,
    },
    /// The desktop has removed it by itself, and it is still news.
    PushedOut,
    /// The user has seen it, so better detail does not bring it back.
    Dismissed,
}

struct Notifier<S> {
    server: NotificationsProxy<'static>,
    source: S,
    /// By session.
    entries: HashMap<String, Entry>,
    /// Oldest first.
    requests: Vec<Request>,
    /// When each turn that is under way began.
    turns: HashMap<String, u64>,
    failing: bool,
}

/// `left` is what an earlier run had on screen when it was killed.
pub async fn run(
    connection: Connection,
    source: impl Source,
    now: Snapshot,
    left: Vec<Shown>,
) -> zbus::Result<()> {
    let server = NotificationsProxy::new(&connection).await?;
    let mut tokens = server.receive_activation_token().await?;
    let mut clicks = server.receive_action_invoked().await?;
    let mut closings = server.receive_notification_closed().await?;
    let mut new_servers = server.inner().receive_owner_changed().await?;
    let (entries, requests, turns) = Default::default();
    let mut notifier = Notifier { server, source, entries, requests, turns, failing: false };
    notifier.take_over(now, left).await;

    let mut token = None;
    loop {
        notifier.count_pushed_out();
        let due = notifier.entries.values().filter_map(|entry| entry.due).min();
        tokio::select! {
            // A click comes as a token, an action and a closing, and is read in that order.
            biased;
            Some(signal) = tokens.next() => token = signal.args().ok().map(|sent| (sent.id, sent.token)),
            Some(signal) = clicks.next() => if let Ok(click) = signal.args() {
                let token = token.take().filter(|(id, _)| *id == click.id).map(|(_, token)| token);
                notifier.act(click.id, &click.action, token.as_deref()).await;
            },
            Some(signal) = closings.next() => {
                if let Ok(closing) = signal.args() {
                    notifier.note_closing(closing.id, closing.reason).await;
                }
            }
            Some(owner) = new_servers.next() => if owner.is_some() { notifier.meet_new_server().await },
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => notifier.show_due().await,
            input = notifier.source.next() => match input {
                Some(input) => notifier.hear(input).await,
                None => {
                    notifier.note_all(Snapshot::default()).await;
                    return Ok(());
                }
            },
        }
    }
}

impl<S: Source> Notifier<S> {
    /// Adopts what is left on screen, so that it is neither doubled nor left for good.
    async fn take_over(&mut self, now: Snapshot, left: Vec<Shown>) {
        let present = self.server.identity().await.ok();
        let errors: Vec<String> =
            now.sessions.iter().filter(|one| one.state == State::Error).map(|one| one.id.clone()).collect();
        self.note_all(now).await;
        // An error from before the start is no news.
        for (_, entry) in self.entries.iter_mut().filter(|(session, _)| errors.contains(session)) {
            (entry.stage, entry.due) = (Stage::Dismissed, None);
        }
        for Shown { session, since_usec, server, id } in left {
            match self.entries.get_mut(&session).filter(|entry| entry.since_usec == since_usec) {
                Some(entry) if server.is_empty() => (entry.stage, entry.due) = (Stage::Dismissed, None),
                _ if present.as_ref() != Some(&server) => {}
                // It is sent again in its place, since clicks go only to whoever sent it.
                Some(entry) => {
                    (entry.stage, entry.due) = (Stage::Shown { server, id }, Some(Instant::now() + SETTLE))
                }
                None => drop(self.server.close_notification(id).await),
            }
        }
        self.remember().await;
    }

    async fn hear(&mut self, input: Input) {
        let changed = match input {
            Input::Everything(snapshot) => return self.note_all(*snapshot).await,
            Input::Object(object) => match &*object {
                Object::Session(session) => return self.note(session).await,
                Object::Request(request) if request.session.is_empty() => {
                    let (request, asker) = with_stand_in(request);
                    self.requests.retain(|known| known.id != request.id);
                    self.requests.push(request);
                    return self.note(&asker).await;
                }
                Object::Request(request) => {
                    match self.requests.iter_mut().find(|known| known.id == request.id) {
                        Some(known) => known.clone_from(request),
                        None => self.requests.push(request.clone()),
                    }
                    Some(request.session.clone())
                }
                Object::Privacy(_) => return self.show_again(),
                _ => None,
            },
            Input::Gone(path) => {
                let is_gone = |request: &mut Request| bullpen_dbus::request_path(&request.id) == path;
                self.requests.extract_if(.., is_gone).last().map(|request| request.session)
            }
            Input::Attention => return self.withdraw_seen().await,
        };
        let Some(id) = changed else { return };
        match self.source.session(&id) {
            Some(session) => self.note(&session).await,
            None if id.starts_with(STAND_IN) => drop((self.turns.remove(&id), self.withdraw(&id).await)),
            None => {}
        }
    }

    async fn note_closing(&mut self, id: u32, reason: u32) {
        let Some((_, entry)) = self.shown_as(id) else { return };
        let is_still_news = CLOSED_BY_DESKTOP.contains(&reason) && entry.notice.kind != Kind::Finished;
        entry.stage = if is_still_news { Stage::PushedOut } else { Stage::Dismissed };
        entry.due = None;
        if !is_still_news {
            self.bring_one_back();
        }
        self.remember().await;
    }

    /// For when a notification has gone and left room. A wait comes before an error, and then the oldest.
    fn bring_one_back(&mut self) {
        let pushed_out = self.entries.values_mut().filter(|entry| entry.stage == Stage::PushedOut);
        if let Some(entry) =
            pushed_out.min_by_key(|entry| (entry.notice.kind != Kind::Wait, entry.since_usec))
        {
            (entry.stage, entry.due) = (Stage::Unshown, Some(Instant::now()));
        }
    }

    /// The latest notification has the count, since it is the last that the desktop would push out.
    fn count_pushed_out(&mut self) {
        let count = self.entries.values().filter(|entry| entry.stage == Stage::PushedOut).count();
        let mut shown = Vec::from_iter(
            self.entries.values_mut().filter(|entry| matches!(entry.stage, Stage::Shown { .. })),
        );
        shown.sort_by_key(|entry| Reverse(entry.since_usec));
        for (place, entry) in shown.into_iter().enumerate() {
            let others = if place == 0 { count } else { 0 };
            if entry.others != others {
                (entry.others, entry.due) = (others, Some(Instant::now()));
            }
        }
    }

    /// It has none of our notifications, and gives their ids to other programs.
    async fn meet_new_server(&mut self) {
        let present = self.server.identity().await.ok();
        for entry in self.entries.values_mut() {
            let is_on_screen =
                matches!(&entry.stage, Stage::Shown { server, .. } if Some(server) == present.as_ref());
            if is_on_screen || entry.stage == Stage::Dismissed {
                continue;
            }
            (entry.stage, entry.due) = match entry.notice.kind {
                Kind::Finished => (Stage::Dismissed, None),
                Kind::Wait | Kind::Error | Kind::Budget => {
                    (Stage::Unshown, entry.due.or(Some(Instant::now())))
                }
            };
        }
    }

    fn show_again(&mut self) {
        let shown = self.entries.values_mut().filter(|entry| matches!(entry.stage, Stage::Shown { .. }));
        shown.for_each(|entry| entry.due = Some(Instant::now()));
    }

    async fn note_all(&mut self, Snapshot { mut sessions, mut requests, .. }: Snapshot) {
        for request in requests.iter_mut().filter(|request| request.session.is_empty()) {
            let asker;
            (*request, asker) = with_stand_in(request);
            sessions.push(asker);
        }
        self.requests = requests;
        self.turns.retain(|id, _| sessions.iter().any(|session| session.id == *id));
        let gone =
            self.entries.keys().filter(|id| sessions.iter().all(|session| session.id != session_of(id)));
        for id in gone.cloned().collect::<Vec<_>>() {
            self.withdraw(&id).await;
        }
        for session in &sessions {
            self.note(session).await;
        }
    }

    async fn note(&mut self, session: &Session) {
        self.note_budget(session).await;
        self.note_reply(session);
        let notice = self.notice(session).map(|notice| notice.at_step_of(session));
        let is_past = |entry: &Entry| match &notice {
            None => {
                entry.notice.kind != Kind::Finished || !matches!(session.state, State::Idle | State::Ended)
            }
            // Other words under the same buttons could be allowed unread.
            Some(new) if !entry.notice.actions.is_empty() && entry.notice.actions != new.actions => true,
            Some(new) => (entry.since_usec, entry.notice.kind) != (session.since_usec, new.kind),
        };
        if self.entries.get(&session.id).is_some_and(is_past) {
            self.withdraw(&session.id).await;
        } else if session.state == State::Ended {
            // That a turn has finished is still news, and goes by itself.
            self.entries.remove(&session.id);
        }
        let Some(notice) = notice else { return };
        let due =
            Instant::now() + if session.waiting_kind == WaitingKind::Dialog { DIALOG_SETTLE } else { SETTLE };
        match self.entries.get_mut(&session.id) {
            Some(entry)
                if entry.notice.says_the_same_as(&notice)
                    || matches!(entry.stage, Stage::Dismissed | Stage::PushedOut) =>
            {
                entry.notice = notice
            }
            Some(entry) => {
                (entry.notice, entry.due) = (notice, Some(entry.due.map_or(due, |earlier| earlier.min(due))))
            }
            None => {
                let entry = Entry {
                    since_usec: session.since_usec,
                    notice,
                    due: Some(due),
                    stage: Stage::Unshown,
                    others: 0,
                };
                self.entries.insert(session.id.clone(), entry);
            }
        }
    }

    /// It is told once, however the session goes on.
    async fn note_budget(&mut self, session: &Session) {
        let key = format!("{}{BUDGET}", session.id);
        if session.over_budget.is_empty() {
            self.withdraw(&key).await;
        } else if let hash_map::Entry::Vacant(slot) = self.entries.entry(key) {
            let (notice, due) = (Notice::of_budget(session), Some(Instant::now()));
            slot.insert(Entry {
                since_usec: session.since_usec,
                notice,
                due,
                stage: Stage::Unshown,
                others: 0,
            });
        }
    }

    /// A reply may be known only after its turn is known to have finished.
    fn note_reply(&mut self, session: &Session) {
        let finished = self.entries.get_mut(&session.id).filter(|entry| entry.notice.kind == Kind::Finished);
        let Some(entry) = finished.filter(|_| session.attention == Need::Done) else { return };
        let body = first_lines(&session.last_reply);
        if std::mem::replace(&mut entry.notice.body, body) != entry.notice.body
            && matches!(entry.stage, Stage::Shown { .. })
        {
            entry.due = Some(Instant::now());
        }
    }

    fn notice(&mut self, session: &Session) -> Option<Notice> {
        let began = match session.is_in_turn() {
            true => Some(*self.turns.entry(session.id.clone()).or_insert(session.timer_usec())),
            false => self.turns.remove(&session.id),
        };
        let about = if session.attention == Need::Done { &session.last_reply } else { &session.title };
        let took = began.map(|began| Duration::from_micros(session.since_usec.saturating_sub(began)));
        match session.state {
            State::Waiting => {
                Some(Notice::of_wait(session, self.requests.iter().find(|one| one.session == session.id)))
            }
            State::Error => Some(Notice::of_error(&session.name, &session.activity)),
            State::Idle => took
                .filter(|took| *took >= self.source.long_turn())
                .map(|took| Notice::of_turn(&session.name, about, took.as_millis() as u64)),
            _ => None,
        }
    }

    /// Shows the one that is due first, so that a slow server is not sent stale ones.
    async fn show_due(&mut self) {
        let due = self.entries.iter_mut().filter(|(_, entry)| entry.due.is_some());
        let Some((session, entry)) = due.min_by_key(|(_, entry)| entry.due) else { return };
        entry.due = None;
        let switches = self.source.switches().await;
        let is_discreet = switches.as_ref().is_some_and(|switches| !switches.details);
        let mut notice = if is_discreet { entry.notice.discreet() } else { entry.notice.clone() };
        if entry.stage == Stage::Unshown {
            entry.others = 0;
        }
        if entry.others > 0 {
            let verb = if entry.others == 1 { "needs" } else { "need" };
            notice.summary = format!("{}, and {} more {verb} you", notice.summary, entry.others);
        }
        let is_on = switches.is_none_or(|switches| entry.notice.is_on(&switches));
        if entry.stage == Stage::Unshown && (!is_on || self.source.is_looked_at(session)) {
            entry.stage = Stage::Dismissed;
            return;
        }
        let showing = async {
            let id = self.server.show(&notice, id_on(&self.server, &entry.stage).await).await?;
            zbus::Result::Ok(Stage::Shown { server: self.server.identity().await?, id })
        };
        match showing.await {
            Ok(stage) => (entry.stage, self.failing) = (stage, false),
            Err(error) if !std::mem::replace(&mut self.failing, true) => {
                self.source.warn(&format!("cannot show a notification: {error}"));
            }
            Err(_) => {}
        }
        self.remember().await;
    }

    /// Only a button that this notification has is an answer.
    async fn act(&mut self, id: u32, action: &str, token: Option<&str>) {
        let Some((session, entry)) = self.shown_as(id) else { return };
        let (session, is_offered) =
            (session.clone(), entry.notice.actions.iter().any(|(key, _)| key == action));
        match (action.strip_prefix(ALLOW), action.strip_prefix(DENY)) {
            (Some(request), _) if is_offered => self.source.answer(request, true).await,
            (_, Some(request)) if is_offered => self.source.answer(request, false).await,
            _ => self.source.open(session_of(&session), token),
        }
    }

    async fn withdraw_seen(&mut self) {
        let seen = self.entries.keys().filter(|session| self.source.is_looked_at(session));
        for session in seen.cloned().collect::<Vec<_>>() {
            if let Some(entry) = self.withdraw(&session).await {
                self.entries.insert(session, Entry { stage: Stage::Dismissed, due: None, ..entry });
            }
        }
    }

    async fn withdraw(&mut self, session: &str) -> Option<Entry> {
        let entry = self.entries.remove(session)?;
        if let Some(id) = id_on(&self.server, &entry.stage).await {
            let _ = self.server.close_notification(id).await;
            self.bring_one_back();
            self.remember().await;
        }
        Some(entry)
    }

    fn shown_as(&mut self, wanted: u32) -> Option<(&String, &mut Entry)> {
        self.entries
            .iter_mut()
            .find(|(_, entry)| matches!(entry.stage, Stage::Shown { id, .. } if id == wanted))
    }

    async fn remember(&self) {
        let shown = self.entries.iter().filter_map(|(session, entry)| {
            let (server, id) = match &entry.stage {
                Stage::Unshown | Stage::PushedOut => return None,
                Stage::Shown { server, id } => (server.clone(), *id),
                Stage::Dismissed => (String::new(), 0),
            };
            Some(Shown { session: session.clone(), since_usec: entry.since_usec, server, id })
        });
        self.source.remember(shown.collect()).await;
    }
}

fn session_of(key: &str) -> &str {
    key.trim_end_matches(BUDGET)
}

/// A request of the hive's has no session, so it gets one that waits for as long as it is open.
fn with_stand_in(request: &Request) -> (Request, Session) {
    let (id, name) = (format!("{STAND_IN}{}", request.id), request.from.clone());
    let asker = Session {
        id: id.clone(),
        name,
        state: State::Waiting,
        since_usec: request.time_usec,
        ..Session::default()
    };
    (Request { session: id, ..request.clone() }, asker)
}

/// The notification's id, if the server that gave it out is still the one on the bus.
async fn id_on(present: &NotificationsProxy<'_>, stage: &Stage) -> Option<u32> {
    let Stage::Shown { server, id } = stage else { return None };
    (present.identity().await.ok()? == *server).then_some(*id)
}
