//! Turns what the rules conclude into wire records and events, for the board and the store.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use bullpen_claude::Skipped;
use bullpen_core::{Changes, Goal, Office, SessionId, Time};
use bullpen_dbus::{Event, Object, Run, Session, State};

use crate::board::{Board, Update};
use crate::store::Store;
use crate::wire::{self, usec};

pub struct Recorder {
    board: Board,
    store: Store,
    /// Each live session as last stored, by this daemon or the one before it.
    stored: HashMap<String, Session>,
    /// The ids of the runs whose start has been told.
    running: HashSet<String>,
    last_event_id: u64,
    /// The name and session of hooks whose effect is yet to be published.
    hooks: Vec<(String, String)>,
    store_failing: bool,
}

impl Recorder {
    pub fn new(board: Board, store: Store) -> Result<Self> {
        let stored =
            store.live_sessions()?.into_iter().map(|session| (session.id.clone(), session)).collect();
        let last_event_id = store.last_event_id()?;
        Ok(Self {
            board,
            store,
            stored,
            running: HashSet::new(),
            last_event_id,
            hooks: Vec::new(),
            store_failing: false,
        })
    }

    /// An empty office that knows who each session was under the daemon before this one.
    pub fn office(&self) -> Office {
        let personas = self
            .stored
            .values()
            .filter_map(|session| Some((SessionId::new(&session.id)?, &*session.persona)));
        Office::remembering(personas)
    }

    /// One may have been set before the part of its transcript that is read.
    pub fn goals(&self) -> Vec<(SessionId, Goal)> {
        let with_goal = self.stored.values().filter(|session| !session.goal.is_empty());
        let goal = |session: &Session| Goal { condition: session.goal.clone(), is_met: session.goal_met };
        with_goal.filter_map(|session| Some((SessionId::new(&session.id)?, goal(session)))).collect()
    }

    /// Ends the sessions that went while no daemon was watching.
    pub fn end_absent(&mut self, office: &Office, now: Time) {
        let is_live = |session: &Session| SessionId::new(&session.id).is_some_and(|id| office.is_live(&id));
        let absent = self.stored.values().filter(|session| !is_live(session));
        let ended = absent.map(|session| Session {
            state: State::Ended,
            activity: String::new(),
            waiting_for: String::new(),
            waiting_kind: String::new(),
            skill: String::new(),
            phase: String::new(),
            step: String::new(),
            cue: String::new(),
            shells: 0,
            subagents: 0,
            reason: "It was gone when the daemon came back.".to_owned(),
            since_usec: usec(now),
            ..session.clone()
        });
        self.record(ended.collect(), Vec::new(), now);
    }

    /// For a hook that is not of a session, and so is not kept.
    pub fn pass_on(&self, event: String, id: &SessionId) {
        self.board.post_hook(event, id.to_string(), String::new());
    }

    pub fn note_hook(&mut self, event: String, session: &SessionId, payload: String) {
        self.board.post_hook(event.clone(), session.to_string(), payload);
        self.hooks.push((event, session.to_string()));
    }

    pub fn publish(&mut self, changes: Changes, skipped: &Skipped, now: Time) {
        self.board.set_skipped(skipped);
        let sessions = changes.sessions.into_iter().map(wire::session).collect();
        self.record(sessions, changes.runs.into_iter().map(wire::run).collect(), now);
    }

    fn record(&mut self, sessions: Vec<Session>, runs: Vec<Run>, now: Time) {
        let mut events = Vec::new();
        let mut add = |session: &Session, kind: &str, detail: &str, run: &str| {
            self.last_event_id += 1;
            events.push(Event {
                id: self.last_event_id,
                time_usec: usec(now),
                session: session.id.clone(),
                name: session.name.clone(),
                kind: kind.to_owned(),
                state: session.state,
                detail: detail.to_owned(),
                run: run.to_owned(),
            });
        };
        let session_with = |id: &str| {
            let known = sessions.iter().rfind(|session| session.id == id).or(self.stored.get(id)).cloned();
            known.or_else(|| self.store.session(id).ok().flatten())
        };
        for (event, id) in self.hooks.drain(..) {
            if let Some(session) = session_with(&id) {
                add(&session, "hook", &event, "");
            }
        }
        for run in &runs {
            let (is_news, what) = match run.state {
                State::Ended => (self.running.remove(&run.id), &*run.outcome),
                _ => (self.running.insert(run.id.clone()), "started"),
            };
            if is_news && let Some(session) = session_with(&run.session) {
                let detail = format!("{} {what}: {}", run.name, run.description);
                add(&session, "run", detail.trim_end_matches([':', ' ']), &run.id);
            }
        }
        for session in &sessions {
            let before = self.stored.remove(&session.id);
            if before
                .is_none_or(|before| (before.state, before.detail()) != (session.state, session.detail()))
            {
                add(session, "state", session.detail(), "");
            }
            if session.state != State::Ended {
                self.stored.insert(session.id.clone(), session.clone());
            }
        }
        // A run comes after its session, and goes before it.
        let (ended_runs, runs): (Vec<Run>, Vec<Run>) =
            runs.into_iter().partition(|run| run.state == State::Ended);
        let announce = || {
            ended_runs.into_iter().for_each(|run| self.board.show(Object::Run(run)));
            sessions.iter().for_each(|session| self.board.show(Object::Session(session.clone())));
            runs.into_iter().for_each(|run| self.board.show(Object::Run(run)));
            events.iter().for_each(|event| self.board.post(Update::Event(event.clone().into())));
        };
        if sessions.is_empty() && events.is_empty() {
            return announce();
        }
        // A full disk costs the history, and must not cost the live picture too.
        let outcome = self.store.save(&sessions, &events, announce);
        if let Some(error) = outcome.as_ref().err().filter(|_| !self.store_failing) {
            tracing::warn!("cannot write the history: {error}");
        }
        self.store_failing = outcome.is_err();
    }
}
