//! Which chat has a conversation.

use std::path::Path;

use bullpen_dbus::{Agent, Error, Session, SessionHost};

use super::record::Record;
use super::{Chats, Handle};

#[derive(Clone)]
pub struct Target {
    pub agent: Option<Agent>,
    /// `None` for a conversation that is yet to begin.
    pub session: Option<String>,
    pub folder: String,
    /// The name of the program that the conversation is in.
    pub program: String,
    /// The name that the user has given the session, unless it is an agent's.
    pub name: Option<String>,
}

impl Target {
    pub fn of_new_conversation(agent: Agent) -> Self {
        Self {
            folder: agent.cwd.clone(),
            program: agent.program.clone(),
            session: None,
            agent: Some(agent),
            name: None,
        }
    }

    pub fn of_chat(agent: Option<Agent>, own: Record) -> Self {
        Self { agent, session: Some(own.session), folder: own.folder, program: own.program, name: None }
    }

    /// An agent works in its own folder, or in the subfolder where a conversation began.
    pub fn of_session(agent: Option<Agent>, session: Session) -> Self {
        let elsewhere = agent
            .as_ref()
            .filter(|agent| !agent.declared || !Path::new(&session.folder).starts_with(&agent.cwd));
        Self {
            folder: elsewhere.map_or(session.folder, |agent| agent.cwd.clone()),
            program: session.program,
            session: Some(session.id),
            name: Some(session.name).filter(|_| session.named && agent.is_none()),
            agent,
        }
    }
}

impl Chats {
    /// Whether somebody else runs the conversation. A terminal that has only just opened counts.
    pub async fn is_elsewhere(&self, target: &Target) -> bool {
        let Some(id) = &target.session else { return false };
        self.context.observer.fresh_entries().await;
        let is_ours = self.of_session(id).is_some_and(|chat| chat.record().running.is_some());
        !is_ours
            && self.context.live_state.session(id).is_some_and(|session| session.host != SessionHost::Bullpen)
    }

    /// A freelancer's chat becomes that of the agent whom its folder gets.
    pub fn of_agent(&self, agent: &Agent) -> Option<Handle> {
        let is_left = |record: &Record| {
            record.agent.is_none()
                && record.specialist.is_none()
                && !record.is_aside
                && record.name.is_none()
                && record.running.is_some()
                && record.runs(&agent.program)
                && record.folder == agent.cwd
                && !agent.for_task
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

    pub fn of_session(&self, session: &str) -> Option<Handle> {
        self.find(|record| record.session == session)
    }

    /// The chat that has this conversation from now on. With `force` that is the agent's, whatever it was doing.
    pub(super) async fn open(
        &self,
        Target { agent, session, folder, program, .. }: Target,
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
        if let Some(gone) = agent.as_ref().filter(|agent| self.context.live_state.agent(&agent.id).is_none())
        {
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
                        let is_aside =
                            id.is_none() && self.context.live_state.roster().owner(&folder).is_some();
                        return self
                            .create(Record { is_aside, ..Record::new(program, id, folder, session) })
                            .await;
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
                    runner.take_program(program).await?;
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
                    ..Record::new(
                        self.context.programs.default().name.to_owned(),
                        None,
                        folder,
                        Some(session),
                    )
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
