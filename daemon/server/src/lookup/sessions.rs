//! Live sessions and past conversations.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use bullpen_agent::Programs;
use bullpen_base::choose::{Fits, choose, is_short_for};
use bullpen_base::id::session_id;
use bullpen_base::repository;
use bullpen_base::task::off_thread;
use bullpen_core::{SessionId, one_line};
use bullpen_dbus::{
    Attention, Error, EventKind, MAX_PAST_SESSIONS, Observation, Session, SessionHost, State,
};
use bullpen_index::{Indexes, Scope};

use crate::history::History;
use crate::live_state::LiveState;
use crate::observe::Observer;
use crate::wire;

const EXPLAINING_EVENTS: u32 = 12;

pub struct SessionFilter {
    pub folder: Option<String>,
    pub agent: Option<String>,
}

impl SessionFilter {
    /// `projects` has those of the folder and of the session, if there is a folder.
    fn admits(&self, session: &Session, projects: &HashMap<String, String>) -> bool {
        self.folder.as_ref().is_none_or(|folder| {
            projects.get(folder).map(Path::new) == projects.get(&session.folder).map(Path::new)
        }) && self.agent.as_ref().is_none_or(|agent| *agent == session.agent)
    }
}

#[derive(Clone)]
pub struct Sessions {
    pub live_state: LiveState,
    pub history: History,
    pub indexes: Indexes,
    pub observer: Observer,
    pub programs: Programs,
}

impl Sessions {
    /// The live sessions, oldest first, and then up to `past` others, latest first.
    pub async fn list(&self, filter: &SessionFilter, past: Option<u32>) -> Result<Vec<Session>, Error> {
        let mut ended = if past.is_some() { self.past(None).await? } else { Vec::new() };
        let mut sessions = self.live().await;
        ended.retain(|ended| sessions.iter().all(|live| live.id != ended.id));
        if past.is_some() {
            // A conversation that has gone on under another id is listed once.
            let moves = self.indexes.ledger.ask(Scope::All, |ledger| ledger.continuations()).await?;
            let moved = ended.iter().filter(|one| moves.has(&one.id));
            let mut stale = HashSet::new();
            for Session { id, .. } in moved {
                stale.extend(
                    self.present_id(moves.chain(id))
                        .await?
                        .filter(|present| present != id)
                        .map(|_| id.clone()),
                );
            }
            ended.retain(|ended| !stale.contains(&ended.id));
        }
        let projects = match &filter.folder {
            Some(folder) => {
                self.projects(ended.iter().chain(&sessions).map(|session| &session.folder).chain([folder]))
                    .await?
            }
            None => HashMap::new(),
        };
        ended.retain(|ended| filter.admits(ended, &projects));
        ended.truncate(past.unwrap_or_default() as usize);
        sessions.retain(|session| filter.admits(session, &projects));
        if past.is_some() {
            sessions.append(&mut self.priced(ended, Scope::All).await?);
        }
        Ok(sessions)
    }

    /// The project of each of these folders, and of others.
    async fn projects(
        &self,
        folders: impl Iterator<Item = &String>,
    ) -> Result<HashMap<String, String>, Error> {
        let folders: HashSet<String> = folders.cloned().collect();
        let mut projects = self.indexes.ledger.ask(Scope::AsIs, |ledger| ledger.projects()).await?;
        off_thread(move || {
            for folder in folders {
                projects.entry(folder).or_insert_with_key(|folder| repository::project_of(folder));
            }
            projects
        })
        .await
    }

    /// The session that has this conversation now, if it was moved to the background and that is another.
    pub async fn present(&self, session: &str) -> Result<Option<Session>, Error> {
        let live = self.live_state.snapshot().sessions.into_iter().find(|live| live.continues == session);
        let moves = self
            .indexes
            .ledger
            .ask_briefly(Scope::AsIs, |ledger| ledger.continuations())
            .await
            .unwrap_or_default();
        if live.is_some() || !moves.has(session) {
            return Ok(live);
        }
        match self.present_id(moves.chain(session)).await? {
            Some(present) if present != session => Ok(self.find(&present).await.ok()),
            _ => Ok(None),
        }
    }

    /// The first of these ids that is live or has a transcript. One that was stopped before its first prompt has none.
    async fn present_id(&self, chain: Vec<String>) -> Result<Option<String>, Error> {
        let (live_state, programs) = (self.live_state.clone(), self.programs.clone());
        let is_written =
            move |id: &String| SessionId::new(id).is_some_and(|id| !programs.transcripts_of(&id).is_empty());
        off_thread(move || chain.into_iter().find(|id| live_state.is_live(id) || is_written(id))).await
    }

    /// A whole id settles it. After that a live session comes before one that ended, and a name
    /// before a part of an id. Many sessions have ended under one name, so there the latest counts.
    pub async fn find(&self, query: &str) -> Result<Session, Error> {
        let live = self.live().await;
        let agents = self.live_state.agents();
        let agent = agents
            .iter()
            .find(|agent| agent.id == query || agent.name.to_lowercase() == query.to_lowercase());
        let is_whole: Fits<'_, Session> = &|session| session.id == query;
        let begins: Fits<'_, Session> = &|session| is_short_for(query, &session.id);
        let is_agents: Fits<'_, Session> = &|session| agent.is_some_and(|agent| agent.session == session.id);
        if let Some(session) =
            choose(query, "sessions", &live, &[is_whole, is_agents, &|session| session.name == query])?
        {
            return Ok(session.clone());
        }
        let mut found = match SessionId::new(query) {
            Some(id) => self.past(Some(id)).await?.pop(),
            None => None,
        };
        if found.is_none() {
            if let Some(session) = choose(query, "sessions", &live, &[begins])? {
                return Ok(session.clone());
            }
            let past = self.past(None).await?;
            let named = past.iter().find(|session| {
                session.name == query
                    || agent.is_some_and(|agent| agent.id == session.agent && !session.named)
            });
            found = named
                .map_or_else(|| choose(query, "sessions", &past, &[begins]), |named| Ok(Some(named)))?
                .cloned();
        }
        let Some(session) = found else {
            return Err(Error::NoSuchSession(match agent {
                Some(agent) => format!("{} has had no session yet", agent.name),
                None => format!("no session has the id or name \"{query}\""),
            }));
        };
        let scope = Scope::Session(session_id(&session.id)?);
        Ok(self.priced(vec![session], scope).await?.remove(0))
    }

    pub async fn explain(&self, session: &str) -> Result<Vec<Observation>, Error> {
        let id = session_id(session)?;
        if let Some(observations) = self.observer.explain(id.clone()).await {
            return Ok(observations.into_iter().map(wire::observation).collect());
        }
        if self.past(Some(id.clone())).await?.is_empty() {
            return Err(Error::NoSuchSession(format!("no session has the id \"{session}\"")));
        }
        let events =
            self.history.ask(move |tables| tables.events(Some(id.as_str()), None, EXPLAINING_EVENTS)).await;
        let observations = events?.into_iter().map(|event| {
            let what =
                if event.kind == EventKind::State { event.state.as_str() } else { event.kind.as_str() };
            let text = format!("{what}: {}", event.detail).trim_end_matches([':', ' ']).to_owned();
            Observation { time_usec: event.time_usec, source: "history".to_owned(), text }
        });
        Ok(observations.collect())
    }

    /// The live sessions, with their cost up to the last line, unless the ledger is too busy for that.
    async fn live(&self) -> Vec<Session> {
        self.indexes.ledger.ask_briefly(Scope::AsIs, |_| Ok(())).await;
        self.live_state.snapshot().sessions
    }

    /// The sessions that the daemon saw end and those that have a transcript, latest first. Each belongs to
    /// whoever owns its folder now, so an agent has the history from before it was made.
    pub async fn past(&self, only: Option<SessionId>) -> Result<Vec<Session>, Error> {
        let (scope, id) =
            (only.clone().map_or(Scope::All, Scope::Session), only.as_ref().map(SessionId::to_string));
        let is_one = only.is_some();
        let written =
            self.indexes.catalog.ask(scope, move |catalog| catalog.conversations(id.as_deref())).await?;
        let seen = self.history.ask(move |history| match only {
            Some(id) => history.session(id.as_str()).map(Vec::from_iter),
            None => history.ended_sessions(MAX_PAST_SESSIONS),
        });
        let mut all: HashMap<String, Session> =
            written.into_iter().map(|session| (session.id.clone(), session)).collect();
        for seen in seen.await? {
            let session = match all.remove(&seen.id) {
                Some(written) => merged(seen, written),
                // It was parked and then stopped with no prompt, so the conversation is still the earlier session's.
                None if !seen.continues.is_empty() && !is_one => continue,
                None => seen,
            };
            all.insert(session.id.clone(), session);
        }

        let (roster, needs) = (self.live_state.roster(), self.live_state.snapshot().attention);
        let mut sessions: Vec<Session> = all.into_values().collect();
        for session in &mut sessions {
            let run_for = (session.host == SessionHost::Bullpen).then_some(&*session.agent);
            let owner = roster.owner_of(&session.id, &session.folder, run_for);
            if let Some(owner) = owner.filter(|_| !session.named) {
                session.name.clone_from(&owner.name);
            } else if session.name.is_empty() || !(session.agent.is_empty() || session.named) {
                let folder = Path::new(&session.folder).file_name().unwrap_or(session.program.as_ref());
                session.name = one_line(&folder.to_string_lossy());
            }
            session.agent = owner.map(|owner| owner.id.clone()).unwrap_or_default();
            session.attention =
                needs.iter().find(|one| one.session == session.id).map(Attention::need).unwrap_or_default();
            if let Ok(program) = self.programs.named(&session.program)
                && (session.state == State::Ended || session.abilities.is_empty())
            {
                wire::set_program(session, program);
            }
        }
        sessions.sort_by(|a, b| (b.since_usec, &b.id).cmp(&(a.since_usec, &a.id)));
        Ok(sessions)
    }

    /// The sessions that the daemon saw end, latest first. It waits for no index.
    pub async fn last_ended(&self, limit: u32) -> Result<Vec<Session>, Error> {
        self.history.ask(move |tables| tables.ended_sessions(limit)).await
    }

    async fn priced(&self, sessions: Vec<Session>, scope: Scope) -> Result<Vec<Session>, Error> {
        let models = self.live_state.models();
        let priced = self.indexes.ledger.ask(scope, move |ledger| {
            let mut sessions = sessions.clone();
            for session in &mut sessions {
                wire::price_session(session, &ledger.spending(&session.id)?, &models);
            }
            Ok(sessions)
        });
        priced.await
    }
}

/// The transcript knows what was said, even after the daemon last looked. The daemon knows how it ended.
fn merged(seen: Session, written: Session) -> Session {
    let either = |written: String, seen: String| if written.is_empty() { seen } else { written };
    Session {
        title: either(written.title, seen.title),
        folder: either(written.folder, seen.folder),
        model: either(written.model, seen.model),
        branch: either(written.branch, seen.branch),
        started_usec: written.started_usec,
        context_tokens: written.context_tokens,
        context_size: written.context_size.max(seen.context_size),
        account: either(seen.account.clone(), written.account),
        since_usec: seen.since_usec.max(written.since_usec),
        ..seen
    }
}
