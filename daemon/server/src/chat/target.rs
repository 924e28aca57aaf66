//! Which conversation a name stands for, and which chat has it.

use std::path::Path;

use bullpen_dbus::{Agent, Error, Session, State};

use super::record::Record;
use super::{Chats, Handle};
use crate::daemon::{Daemon, failed};

/// A terminal that closed before these is not the one that the user has in mind.
const RECENT_SESSIONS: u32 = 200;

pub struct Target {
    pub agent: Option<Agent>,
    /// `None` for a conversation that is yet to begin.
    pub session: Option<String>,
    pub folder: String,
}

impl Target {
    /// An agent works in its own folder, or in the subfolder where a conversation began.
    pub fn of_session(agent: Option<Agent>, session: Session) -> Self {
        let elsewhere = agent
            .as_ref()
            .filter(|agent| !agent.declared || !Path::new(&session.folder).starts_with(&agent.cwd));
        Self {
            folder: elsewhere.map_or(session.folder, |agent| agent.cwd.clone()),
            session: Some(session.id),
            agent,
        }
    }
}

impl Daemon {
    /// An agent's whole id or name comes first, then a session, and then the start of an agent's id.
    pub async fn target(&self, who: &str) -> Result<Target, Error> {
        if let Some(alone) =
            self.chats.of_session(who).map(|chat| chat.record()).filter(|own| own.specialist.is_some())
        {
            return Ok(Target { agent: None, session: Some(alone.session), folder: alone.folder });
        }
        let agent = self.find_agent(who).await;
        let is_whole =
            |agent: &Agent| agent.id == who || agent.name.to_lowercase() == who.trim().to_lowercase();
        if !agent.as_ref().is_ok_and(is_whole) {
            match self.find_session(who).await {
                Ok(session) => return Ok(Target::of_session(self.board.agent(&session.agent), session)),
                Err(Error::NoSuchSession(_)) => {}
                Err(error) => return Err(error),
            }
        }
        match agent {
            Err(Error::NoSuchAgent(_)) => Err(Error::NoSuchAgent(format!(
                "no agent or session has the id or name \"{who}\"; see `bullpen agent list` and `bullpen sessions --all`"
            ))),
            agent => self.conversation_of(agent?).await,
        }
    }

    /// The one in its terminal, or its own while that is at work. Otherwise whichever was active last,
    /// of its own and those in terminals.
    pub(super) async fn conversation_of(&self, agent: Agent) -> Result<Target, Error> {
        if let Some(session) =
            self.terminals.of_agent(&agent.id).and_then(|own| self.board.session(&own.session))
        {
            return Ok(Target::of_session(Some(agent), session));
        }
        let own = self.chats.of_agent(&agent).map(|chat| chat.record());
        let mut sessions =
            self.store.run(|store| store.ended_sessions(RECENT_SESSIONS)).await.map_err(failed)?;
        let roster = self.board.roster();
        // One that was never prompted has no title, and nothing to resume.
        sessions.retain(|ended| !ended.title.is_empty() && !self.board.is_live(&ended.id));
        sessions.extend(self.board.snapshot().sessions);
        let own_time =
            own.as_ref().map_or(0, |own| match sessions.iter().find(|session| session.id == own.session) {
                Some(session) if session.state.is_busy() => u64::MAX,
                session => own.chosen_usec.max(session.map_or(0, |session| session.active_usec)),
            });
        sessions.retain(|session| {
            let is_theirs = roster.owner(&session.folder).is_some_and(|owner| owner.id == agent.id);
            is_theirs && session.host == "terminal" && session.active_usec > own_time
        });
        Ok(
            match (
                sessions
                    .into_iter()
                    .max_by_key(|session| (session.state != State::Ended, session.active_usec)),
                own,
            ) {
                (Some(terminal), _) => Target::of_session(Some(agent), terminal),
                (None, Some(own)) => {
                    Target { agent: Some(agent), session: Some(own.session), folder: own.folder }
                }
                (None, None) => Target { folder: agent.cwd.clone(), session: None, agent: Some(agent) },
            },
        )
    }

    /// Whether somebody else runs it. A terminal that has only just opened counts.
    pub(super) async fn is_elsewhere(&self, target: &Target) -> bool {
        let Some(id) = &target.session else { return false };
        self.observer.fresh_entries().await;
        let is_ours = self.chats.of_session(id).is_some_and(|chat| chat.record().running.is_some());
        !is_ours && self.board.session(id).is_some_and(|session| session.host != "bullpen")
    }
}

impl Chats {
    /// A freelancer's chat becomes that of the agent whom its folder gets.
    pub(super) fn of_agent(&self, agent: &Agent) -> Option<Handle> {
        let is_left = |record: &Record| {
            record.agent.is_none()
                && record.specialist.is_none()
                && record.running.is_some()
                && record.folder == agent.cwd
        };
        self.find(|record| record.agent.as_ref() == Some(&agent.id)).or_else(|| self.find(is_left))
    }

    pub(super) fn of_session(&self, session: &str) -> Option<Handle> {
        self.find(|record| record.session == session)
    }

    /// The chat that has this conversation from now on. With `force` that is the agent's, whatever it was doing.
    pub(super) async fn open(
        &self,
        Target { agent, session, folder }: Target,
        force: bool,
    ) -> Result<Handle, Error> {
        // Most messages change nothing, and need not wait for another agent's change.
        let is_settled = |record: &Record| {
            Some(&record.session) == session.as_ref()
                && record.agent == agent.as_ref().map(|agent| agent.id.clone())
        };
        if let Some(chat) = self.find(is_settled).filter(|_| !force) {
            return Ok(chat);
        }
        let _routing = self.routing.lock().await;
        let (agents, id) =
            (agent.as_ref().and_then(|agent| self.of_agent(agent)), agent.map(|agent| agent.id));
        let holder = session.as_deref().and_then(|session| self.of_session(session));
        let chat = match (agents, holder) {
            (Some(agents), Some(holder)) if agents.record().id == holder.record().id => agents,
            (_, Some(holder)) if !force && (id.is_none() || holder.record().agent.is_some()) => {
                return Ok(holder);
            }
            (agents, holder) => {
                if let Some(holder) = holder {
                    let folder = holder.record().folder;
                    holder.call(|runner| Box::pin(runner.switch(None, folder, false))).await?;
                }
                match agents {
                    Some(agents) => agents,
                    None => return self.create(Record::new(id, folder, session)).await,
                }
            }
        };
        // Two first messages may both have found no conversation.
        let session = session.or_else(|| (!force).then(|| chat.record().session));
        let is_theirs = chat.record().agent == id;
        if !is_theirs || force || session != Some(chat.record().session) {
            chat.call(move |runner| {
                Box::pin(async move {
                    runner.switch(session, folder, force).await?;
                    runner.belong_to(id).await
                })
            })
            .await?;
        }
        Ok(chat)
    }

    /// A chat that runs as this definition, unless the session has one already. Its process is running.
    pub async fn open_alone(&self, specialist: String, folder: String, session: String) -> Result<(), Error> {
        let chat = match self.of_session(&session) {
            Some(chat) => chat,
            None => {
                self.create(Record {
                    specialist: Some(specialist),
                    ..Record::new(None, folder, Some(session))
                })
                .await?
            }
        };
        chat.call(|runner| Box::pin(runner.greet())).await.map(drop)
    }

    async fn create(&self, record: Record) -> Result<Handle, Error> {
        self.forget_oldest_spent().await?;
        record.save(&self.context.database).await?;
        self.run(record).await
    }
}
