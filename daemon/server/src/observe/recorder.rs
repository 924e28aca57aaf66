//! Turns what the rules conclude into wire records and events, for the live state and the history.

use bullpen_base::repository::repository_of;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use bullpen_agent::{Program, Programs, Skipped};
use bullpen_core::{Changes, Goal, GoalState, SessionId, SessionTracker, Time, View};
use bullpen_dbus::{Event, EventKind, Object, Run, Session, State, WaitingKind};

use crate::history::{History, Tables};
use crate::live_state::{LiveState, Update};
use crate::queue::Queue;
use crate::wire;

pub struct Recorder {
    live_state: LiveState,
    history: History,
    queue: Queue,
    /// Each live session as last stored, by this daemon or the one before it.
    stored: HashMap<String, Session>,
    /// The ids of the runs whose start has been told.
    running: HashSet<String>,
    last_event_id: u64,
    /// The name and session of hooks whose effect is yet to be published.
    hooks: Vec<(String, String)>,
    programs: Programs,
    /// The program, with its account, that has shown each live session.
    shown_by: HashMap<String, Arc<Program>>,
    /// By the folder of a live session.
    repositories: HashMap<String, String>,
}

impl Recorder {
    pub fn new(live_state: LiveState, history: History, queue: Queue, programs: Programs) -> Result<Self> {
        let stored = history
            .ask_blocking(Tables::live_sessions)?
            .into_iter()
            .map(|session| (session.id.clone(), session))
            .collect();
        let last_event_id = history.ask_blocking(Tables::last_event_id)?;
        Ok(Self {
            live_state,
            history,
            queue,
            stored,
            running: HashSet::new(),
            last_event_id,
            hooks: Vec::new(),
            programs,
            shown_by: HashMap::new(),
            repositories: HashMap::new(),
        })
    }

    /// An empty tracker that knows who each session was under the daemon before this one.
    pub fn tracker(&self) -> SessionTracker {
        let personas = self
            .stored
            .values()
            .filter_map(|session| Some((SessionId::new(&session.id)?, &*session.persona)));
        SessionTracker::remembering(personas)
    }

    /// The stored goals. A goal may have been set before the part of its transcript that is read.
    pub fn goals(&self) -> Vec<(SessionId, Goal)> {
        let with_goal = self.stored.values().filter(|session| !session.goal.is_empty());
        let goal = |session: &Session| {
            let state = match session.goal_state {
                _ if session.goal_met => GoalState::Met,
                bullpen_dbus::GoalState::Failed => GoalState::Failed,
                bullpen_dbus::GoalState::Cleared => GoalState::Cleared,
                bullpen_dbus::GoalState::Paused => GoalState::Paused,
                bullpen_dbus::GoalState::Blocked => GoalState::Blocked,
                bullpen_dbus::GoalState::Limited => GoalState::Limited,
                bullpen_dbus::GoalState::Waiting => GoalState::Waiting,
                _ => GoalState::Active,
            };
            Goal { condition: session.goal.clone(), state, turns: session.goal_turns }
        };
        with_goal.filter_map(|session| Some((SessionId::new(&session.id)?, goal(session)))).collect()
    }

    /// Ends the sessions that went while no daemon was watching.
    pub fn end_absent(&mut self, tracker: &SessionTracker, now: Time) {
        self.queue.note_absent(|id| tracker.is_live(id));
        let is_live = |session: &Session| SessionId::new(&session.id).is_some_and(|id| tracker.is_live(&id));
        let absent = self.stored.values().filter(|session| !is_live(session));
        let ended = absent.map(|session| Session {
            state: State::Ended,
            activity: String::new(),
            waiting_for: String::new(),
            waiting_kind: WaitingKind::Unknown,
            skill: String::new(),
            phase: String::new(),
            step: String::new(),
            cue: String::new(),
            shells: 0,
            subagents: 0,
            reason: "It was gone when the daemon came back.".to_owned(),
            since_usec: now.usec(),
            last_reply: self.last_reply(&session.id),
            ..session.clone()
        });
        self.record(ended.collect(), Vec::new(), now);
    }

    /// For a hook that is not of a session, and so is not kept.
    pub fn pass_on(&self, event: String, id: &SessionId) {
        self.live_state.post_hook(event, id.to_string(), String::new());
    }

    pub fn note_hook(&mut self, event: String, session: &SessionId, payload: String) {
        self.live_state.post_hook(event.clone(), session.to_string(), payload);
        self.hooks.push((event, session.to_string()));
    }

    pub fn publish(&mut self, changes: Changes, skipped: &Skipped, now: Time) {
        self.live_state.set_skipped(skipped);
        self.queue.take(&changes, now);
        let sessions = changes.sessions.into_iter().map(|view| self.describe(view)).collect();
        self.record(sessions, changes.runs.into_iter().map(wire::run).collect(), now);
    }

    pub fn note_program(&mut self, session: &SessionId, name: &str, account: &Path) {
        if let Some(program) =
            self.programs.iter().find(|program| (program.name, program.setup.home()) == (name, account))
        {
            self.shown_by.insert(session.to_string(), program.clone());
        }
    }

    /// A hook tells its account only by where its transcript is, which two accounts may share.
    pub fn note_hook_program(
        &mut self,
        session: &SessionId,
        program: &Arc<Program>,
        transcript: Option<&Path>,
    ) {
        let owner = transcript.and_then(|path| self.programs.owner_of(path)).unwrap_or(program);
        self.shown_by.entry(session.to_string()).or_insert_with(|| owner.clone());
    }

    fn program_of(&self, session: &SessionId) -> &Arc<Program> {
        self.shown_by.get(session.as_str()).unwrap_or(self.programs.default())
    }

    fn describe(&mut self, view: View) -> Session {
        let program = self.program_of(&view.id);
        let mut session =
            Session { last_reply: self.last_reply(view.id.as_str()), ..wire::session(view, program) };
        let known = self.repositories.entry(session.folder.clone());
        session.repository.clone_from(known.or_insert_with_key(|folder| repository_of(folder)));
        if session.state == State::Ended {
            self.repositories.remove(&session.folder);
            self.shown_by.remove(&session.id);
        }
        session
    }

    fn last_reply(&self, session: &str) -> String {
        let stored = || self.stored.get(session).map(|stored| stored.last_reply.clone());
        self.queue.read(session, |entry| entry.last_reply().to_owned()).or_else(stored).unwrap_or_default()
    }

    fn record(&mut self, sessions: Vec<Session>, runs: Vec<Run>, now: Time) {
        let mut events = Vec::new();
        let mut add = |session: &Session, kind: EventKind, detail: &str, run: &str| {
            self.last_event_id += 1;
            events.push(Event {
                id: self.last_event_id,
                time_usec: now.usec(),
                session: session.id.clone(),
                name: session.name.clone(),
                kind,
                state: session.state,
                detail: detail.to_owned(),
                run: run.to_owned(),
            });
        };
        let session_with = |id: &str| {
            let known = sessions.iter().rfind(|session| session.id == id).or(self.stored.get(id)).cloned();
            let id = id.to_owned();
            known.or_else(|| self.history.ask_blocking(move |tables| tables.session(&id)).ok().flatten())
        };
        for (event, id) in self.hooks.drain(..) {
            if let Some(session) = session_with(&id) {
                add(&session, EventKind::Hook, &event, "");
            }
        }
        for run in &runs {
            let (is_news, what) = match run.state {
                State::Ended => (self.running.remove(&run.id), run.outcome.as_str()),
                _ => (self.running.insert(run.id.clone()), "started"),
            };
            if is_news && let Some(session) = session_with(&run.session) {
                let detail = format!("{} {what}: {}", run.name, run.description);
                add(&session, EventKind::Run, detail.trim_end_matches([':', ' ']), &run.id);
            }
        }
        for session in &sessions {
            let before = self.stored.remove(&session.id);
            if before
                .is_none_or(|before| (before.state, before.detail()) != (session.state, session.detail()))
            {
                add(session, EventKind::State, session.detail(), "");
            }
            if session.state != State::Ended {
                self.stored.insert(session.id.clone(), session.clone());
            }
        }
        // The history is told first, so that whoever hears of a change finds it there.
        if !sessions.is_empty() || !events.is_empty() {
            self.history.save(sessions.clone(), events.clone());
        }
        // A run comes after its session, and goes before it.
        let (ended_runs, runs): (Vec<Run>, Vec<Run>) =
            runs.into_iter().partition(|run| run.state == State::Ended);
        let ended_runs = ended_runs.into_iter().map(Object::Run);
        let sessions = sessions.into_iter().map(Object::Session);
        for object in ended_runs.chain(sessions).chain(runs.into_iter().map(Object::Run)) {
            self.live_state.show(object);
        }
        for event in events {
            self.live_state.post(Update::Event(event.into()));
        }
    }
}
