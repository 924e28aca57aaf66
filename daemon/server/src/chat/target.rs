//! Which conversation a name stands for, and which chat has it.

use std::path::Path;

use bullpen_core::choices;
use bullpen_dbus::{Agent, Error, Session};

use super::record::Record;
use super::{Chats, Handle};
use crate::daemon::{Daemon, failed};

/// A terminal that closed before these is not the one that the user has in mind.
const RECENT_SESSIONS: u32 = 200;

#[derive(Clone)]
pub struct Target {
    pub agent: Option<Agent>,
    /// `None` for a conversation that is yet to begin.
    pub session: Option<String>,
    pub folder: String,
    /// The name that the user has given the session, unless it is an agent's.
    pub name: Option<String>,
}

impl Target {
    pub fn of_new_conversation(agent: Agent) -> Self {
        Self { folder: agent.cwd.clone(), session: None, agent: Some(agent), name: None }
    }

    /// An agent works in its own folder, or in the subfolder where a conversation began.
    pub fn of_session(agent: Option<Agent>, session: Session) -> Self {
        let elsewhere = agent
            .as_ref()
            .filter(|agent| !agent.declared || !Path::new(&session.folder).starts_with(&agent.cwd));
        Self {
            folder: elsewhere.map_or(session.folder, |agent| agent.cwd.clone()),
            session: Some(session.id),
            name: Some(session.name).filter(|_| session.named && agent.is_none()),
            agent,
        }
    }
}

/// `1a2b3c4d (Ada 2: Fix the build)`.
fn describe(Session { id, name, title, .. }: &Session) -> String {
    let about = format!("{name}: {title}");
    format!("{} ({})", &id[..id.floor_char_boundary(8)], about.trim_end_matches([':', ' ']))
}

impl Daemon {
    /// An agent's whole id or name comes first, then a session, and then the start of an agent's id.
    pub async fn target(&self, who: &str) -> Result<Target, Error> {
        // A chat's conversation may have no transcript yet, and is then known to nobody else.
        if let Some(own) = self.chats.of_session(who).map(|chat| chat.record())
            && let agent = own.agent.as_ref().and_then(|id| self.board.agent(id))
            && (agent.is_some() || own.specialist.is_some())
        {
            return Ok(Target { agent, session: Some(own.session), folder: own.folder, name: None });
        }
        let agent = self.find_agent(who).await;
        let is_whole =
            |agent: &Agent| agent.id == who || agent.name.to_lowercase() == who.trim().to_lowercase();
        if !agent.as_ref().is_ok_and(is_whole) {
            match self.find_session(who).await {
                Ok(session) => return Ok(self.target_of(session)),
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

    /// A message to another session of an agent's folder does not take the agent from its conversation.
    /// Only one to an earlier conversation of the agent's own does.
    fn target_of(&self, session: Session) -> Target {
        let agent = self.board.agent(&session.agent).filter(|agent| {
            let own = self.chats.of_agent(agent).map(|chat| chat.record());
            if session.named {
                return own.is_some_and(|own| own.session == session.id);
            }
            let keeps_another = own.is_some_and(|own| own.is_kept && own.session != session.id);
            let is_aside = self.chats.of_session(&session.id).is_some_and(|chat| chat.record().is_aside);
            !keeps_another || (session.host == "bullpen" && !is_aside)
        });
        Target::of_session(agent, session)
    }

    /// The one in its own terminal, or the one that it keeps. Until it has one, a terminal of its folder
    /// stands in: the one that is open, or else the last that was.
    pub async fn conversation_of(&self, agent: Agent) -> Result<Target, Error> {
        if let Some(session) =
            self.terminals.of_agent(&agent.id).and_then(|own| self.board.session(&own.session))
        {
            return Ok(Target::of_session(Some(agent), session));
        }
        let own = self.chats.of_agent(&agent).map(|chat| chat.record());
        if !own.as_ref().is_some_and(|own| own.is_kept)
            && let Some(session) =
                self.stand_in(&agent, own.as_ref().map_or(0, |own| own.chosen_usec)).await?
        {
            return Ok(Target::of_session(Some(agent), session));
        }
        Ok(match own {
            Some(own) => {
                Target { agent: Some(agent), session: Some(own.session), folder: own.folder, name: None }
            }
            None => Target::of_new_conversation(agent),
        })
    }

    /// A session that the user has named is meant for something else, and so is one that closed before
    /// `since_usec`, when the agent was made.
    async fn stand_in(&self, agent: &Agent, since_usec: u64) -> Result<Option<Session>, Error> {
        let roster = self.board.roster();
        let may_stand_in = |session: &Session| {
            let is_theirs = roster.owner(&session.folder).is_some_and(|owner| owner.id == agent.id);
            is_theirs && session.host == "terminal" && !session.named
        };
        let mut open = self.board.snapshot().sessions;
        open.retain(may_stand_in);
        if open.len() > 1 {
            return Err(Error::Ambiguous(format!(
                "{} has no conversation yet, and {} terminals are open in its folder: {}; name one of those, \
                 or choose with `bullpen agent resume` or `bullpen agent reset`",
                agent.name,
                open.len(),
                choices(open.iter().map(describe)),
            )));
        }
        if let Some(only) = open.pop() {
            return Ok(Some(only));
        }
        let mut closed =
            self.store.run(|store| store.ended_sessions(RECENT_SESSIONS)).await.map_err(failed)?;
        // One that was never prompted has no title, and nothing to resume.
        closed.retain(|session| {
            may_stand_in(session) && !session.title.is_empty() && session.active_usec > since_usec
        });
        Ok(closed.into_iter().max_by_key(|session| session.active_usec))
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
                && !record.is_aside
                && record.name.is_none()
                && record.running.is_some()
                && record.folder == agent.cwd
        };
        self.find(|record| record.belongs_to(agent)).or_else(|| self.find(is_left))
    }

    /// Parts the id from the chat of whoever had it before, in another folder or in `agents.yaml`.
    pub async fn disown(&self, agent: &str) -> Result<(), Error> {
        let Some(chat) = self.find(|record| record.agent.as_deref() == Some(agent)) else { return Ok(()) };
        chat.call(|runner| Box::pin(runner.belong_to(None))).await
    }

    /// Ends the process of an agent that has been removed, and parts it from its chat.
    pub async fn let_go(&self, agent: &str) -> Result<(), Error> {
        let _routing = self.routing.lock().await;
        if let Some(chat) = self.find(|record| record.agent.as_deref() == Some(agent)) {
            chat.call(|runner| Box::pin(runner.release())).await?;
        }
        self.disown(agent).await
    }

    /// Makes this the conversation that its agent keeps.
    pub async fn bind(&self, target: Target) -> Result<(), Error> {
        self.open(target, false).await?.call(|runner| Box::pin(runner.keep())).await
    }

    pub(super) fn of_session(&self, session: &str) -> Option<Handle> {
        self.find(|record| record.session == session)
    }

    /// The chat that has this conversation from now on. With `force` that is the agent's, whatever it was doing.
    pub(super) async fn open(
        &self,
        Target { agent, session, folder, .. }: Target,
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
        if let Some(gone) = agent.as_ref().filter(|agent| self.context.board.agent(&agent.id).is_none()) {
            return Err(Error::NoSuchAgent(format!("{} has been removed", gone.name)));
        }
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
                    None => {
                        let is_aside = id.is_none() && self.context.board.roster().owner(&folder).is_some();
                        return self.create(Record { is_aside, ..Record::new(id, folder, session) }).await;
                    }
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

    /// A chat that runs as this definition, unless the session has one already. Its process is running,
    /// or starts once the user trusts the folder.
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
        chat.call(|runner| Box::pin(runner.wake())).await
    }

    async fn create(&self, record: Record) -> Result<Handle, Error> {
        if let Some(agent) = &record.agent {
            self.disown(agent).await?;
        }
        self.forget_oldest_spent().await?;
        record.save(&self.context.database).await?;
        self.run(record).await
    }
}
