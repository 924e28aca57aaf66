//! What the daemon shows right now, and a feed of the changes to it.
//!
//! Posting never waits for a reader. One that falls behind is told so, and starts again from the
//! present.

mod contents;
mod extras;

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_agent::Skipped;
use bullpen_agent::discovery::Limits;
use bullpen_agent::models::Models;
use bullpen_core::{Objective, Roster};
use bullpen_dbus::project::{Overview, Widget};
use bullpen_dbus::{Agent, Event, Object, Posted, Session, Snapshot};
use bullpen_index::Spending;
use parking_lot::Mutex;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast};
use tokio::task::JoinHandle;
use zbus::zvariant::OwnedObjectPath;

use self::contents::Contents;
pub use self::contents::Conversation;
use self::extras::Extras;
use crate::wire::Standing;

/// Room for every session to change at once, each with its event.
const FEED_LENGTH: usize = 2 * bullpen_core::MAX_LIVE_SESSIONS;
/// The most that hook payloads may hold while they wait for a slow reader.
const PAYLOAD_BUDGET_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub enum Update {
    /// An object arrived, changed or ended.
    Object(Arc<Object>),
    /// An object that has no ending of its own is no more.
    Gone(OwnedObjectPath),
    /// This session's transcripts have changed, and been indexed.
    Transcript(String),
    Event(Arc<Event>),
    Hook(Arc<HookSignal>),
    Posted(Arc<Posted>),
    /// Stands for updates that a reader has missed: these are the objects now.
    Snapshot(Vec<Object>),
    Stopping,
}

pub struct HookSignal {
    pub event: String,
    pub session: String,
    pub payload: String,
    _share_of_budget: Option<OwnedSemaphorePermit>,
}

#[derive(Clone)]
pub struct LiveState {
    contents: Arc<Mutex<Contents>>,
    feed: broadcast::Sender<Update>,
    payload_budget: Arc<Semaphore>,
}

impl LiveState {
    pub fn new() -> Self {
        Self {
            contents: Arc::default(),
            feed: broadcast::Sender::new(FEED_LENGTH),
            payload_budget: Arc::new(Semaphore::new(PAYLOAD_BUDGET_BYTES)),
        }
    }

    /// Posts an update that only passes through. Objects come through the methods below.
    pub fn post(&self, update: Update) {
        let _ = self.feed.send(update);
    }

    /// Shows anything but an agent. Those come all at once.
    pub fn show(&self, object: Object) {
        self.change(|contents| contents.show(object));
    }

    pub fn withdraw(&self, object: &Object) {
        self.change(|contents| contents.withdraw(object.path()));
    }

    pub fn set_conversation(&self, agent: &str, conversation: Option<Conversation>) {
        self.change(|contents| contents.set_conversation(agent, conversation));
    }

    /// The agents are in the order in which they claim a folder.
    pub fn set_agents(&self, agents: Vec<Agent>) {
        self.change(|contents| contents.set_agents(agents));
    }

    pub fn set_models(&self, models: Arc<Models>) {
        self.change(|contents| {
            contents.models = models;
            contents.show_again(|_| true)
        });
    }

    pub fn set_spending(&self, session: &str, spending: Spending) {
        self.change(|contents| contents.set_spending(session, spending));
    }

    pub fn set_objective(&self, session: &str, objective: Objective) {
        self.change(|contents| contents.set_objective(session, objective));
    }

    pub fn set_root(&self, session: &str, root: Option<String>) {
        self.change_live(session, |extras| extras.roots.insert(session.to_owned(), root.unwrap_or_default()));
    }

    pub fn set_reported_cost(&self, session: &str, usd: f64) {
        self.change_live(session, |extras| extras.reported_costs.insert(session.to_owned(), usd));
    }

    pub fn set_limits(&self, session: &str, limits: Limits) {
        self.change_live(session, |extras| extras.limits.insert(session.to_owned(), limits));
    }

    pub fn set_over_budget(&self, session: &str, summary: String) {
        self.change_live(session, |extras| extras.over_budget.insert(session.to_owned(), summary));
    }

    pub fn set_standing(&self, session: &str, standing: Standing, shows_session: bool) {
        self.change(|contents| contents.set_standing(session, standing, shows_session));
    }

    pub fn set_project(&self, project: &Arc<Overview>, is_shown: bool) {
        self.change(|contents| contents.set_project(project, is_shown));
    }

    fn change_live<T>(&self, session: &str, change: impl FnOnce(&mut Extras) -> T) {
        self.change(|contents| {
            if contents.is_live(session) {
                change(&mut contents.extras);
            }
            contents.show_again(|id| id == session)
        });
    }

    fn change(&self, change: impl FnOnce(&mut Contents) -> Vec<Update>) {
        // Held while sending, so that no update falls between a snapshot and its feed.
        let mut contents = self.contents.lock();
        for update in change(&mut contents) {
            self.post(update);
        }
    }

    pub fn post_hook(&self, event: String, session: String, payload: String) {
        let bytes = u32::try_from(payload.len()).unwrap_or(u32::MAX);
        let share = self.payload_budget.clone().try_acquire_many_owned(bytes).ok();
        let payload = if share.is_some() { payload } else { String::new() };
        self.post(Update::Hook(Arc::new(HookSignal { event, session, payload, _share_of_budget: share })));
    }

    pub fn snapshot(&self) -> Snapshot {
        self.contents.lock().objects().collect()
    }

    pub fn feed(&self) -> Feed {
        Feed { live_state: self.clone(), updates: self.feed.subscribe() }
    }

    /// The objects, and every update after them.
    pub fn follow(&self) -> (Vec<Object>, Feed) {
        let contents = self.contents.lock();
        (contents.objects().collect(), self.feed())
    }

    /// Runs a task for each key that a session gives, whenever it changes and that key has no task running.
    pub async fn spawn_for_sessions<F: Future<Output: Send> + Send + 'static>(
        &self,
        key_of: impl Fn(&Session) -> Option<&String>,
        task: impl Fn(String) -> F,
    ) {
        let (objects, mut feed) = self.follow();
        let (mut tasks, mut update) =
            (HashMap::<String, JoinHandle<F::Output>>::new(), Update::Snapshot(objects));
        loop {
            let objects = match &update {
                Update::Object(object) => std::slice::from_ref(&**object),
                Update::Snapshot(objects) => objects,
                Update::Stopping => return,
                _ => &[],
            };
            for object in objects {
                if let Object::Session(session) = object
                    && let Some(key) = key_of(session)
                {
                    tasks.retain(|_, task| !task.is_finished());
                    tasks.entry(key.clone()).or_insert_with(|| tokio::spawn(task(key.clone())));
                }
            }
            update = feed.next().await;
        }
    }

    pub fn session(&self, id: &str) -> Option<Session> {
        self.contents.lock().session(id).cloned()
    }

    pub fn session_of(&self, pid: u32) -> Option<String> {
        self.contents.lock().session_of(pid)
    }

    /// It is `None` for a session that has never had an objective.
    pub fn objective(&self, session: &str) -> Option<Objective> {
        self.contents.lock().extras.objectives.get(session).cloned()
    }

    pub fn has_plans(&self, project: &str) -> bool {
        self.contents.lock().extras.projects.get(project).is_some_and(|project| project.openspec.is_some())
    }

    /// For a session's status line.
    pub fn widgets(&self, session: &str, chosen_change: Option<&str>) -> Vec<Widget> {
        self.contents.lock().widgets(session, chosen_change)
    }

    /// They are in the order that a snapshot gives them.
    pub fn agents(&self) -> Vec<Agent> {
        Snapshot::from_iter(self.contents.lock().agent_objects()).agents
    }

    pub fn agent(&self, id: &str) -> Option<Agent> {
        self.contents.lock().agent(id).cloned()
    }

    pub fn is_live(&self, session: &str) -> bool {
        self.contents.lock().is_live(session)
    }

    pub fn roster(&self) -> Roster {
        self.contents.lock().roster()
    }

    pub fn models(&self) -> Arc<Models> {
        self.contents.lock().models.clone()
    }

    pub fn skipped(&self) -> Skipped {
        self.contents.lock().skipped.clone()
    }

    pub fn set_skipped(&self, skipped: &Skipped) {
        self.contents.lock().skipped.clone_from(skipped);
    }
}

pub struct Feed {
    live_state: LiveState,
    updates: broadcast::Receiver<Update>,
}

impl Feed {
    pub async fn next(&mut self) -> Update {
        match self.updates.recv().await {
            Ok(update) => update,
            Err(RecvError::Closed) => Update::Stopping,
            Err(RecvError::Lagged(_)) => {
                let (objects, feed) = self.live_state.follow();
                *self = feed;
                Update::Snapshot(objects)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use bullpen_dbus::State;

    use super::*;

    #[tokio::test]
    async fn a_reader_that_falls_behind_gets_the_present() {
        let live_state = LiveState::new();
        let (_, mut feed) = live_state.follow();
        let session =
            |pid| Object::Session(Session { id: "a".into(), state: State::Idle, pid, ..Session::default() });
        for pid in 0..=5000 {
            live_state.show(session(pid));
        }
        assert!(matches!(feed.next().await, Update::Snapshot(sessions) if sessions == [session(5000)]));
    }

    #[tokio::test]
    async fn a_stalled_reader_cannot_pile_up_payloads() {
        let live_state = LiveState::new();
        let (_, mut feed) = live_state.follow();
        let post = || live_state.post_hook("Stop".into(), "a".into(), "x".repeat(PAYLOAD_BUDGET_BYTES));
        post();
        post();
        assert!(matches!(feed.next().await, Update::Hook(hook) if !hook.payload.is_empty()));
        assert!(matches!(feed.next().await, Update::Hook(hook) if hook.payload.is_empty()));
        post();
        assert!(matches!(feed.next().await, Update::Hook(hook) if !hook.payload.is_empty()));
    }
}
