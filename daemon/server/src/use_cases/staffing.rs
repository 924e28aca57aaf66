//! Adding, renaming and removing an agent, with its chat, its focus and its place in the hive.

use bullpen_base::environment::Login;
use bullpen_base::task::off_thread;
use bullpen_core::{Objective, Shift};
use bullpen_dbus::{Agent, Error, Session, State};
use bullpen_hive::Hive;

use super::{Manner, Messaging};
use crate::budgets::Budgets;
use crate::chat::{Chats, Content};
use crate::lookup::Sessions;
use crate::objectives::Objectives;
use crate::roster::{Agents, NewAgent, worktree};

/// How a new agent begins.
#[derive(Default)]
pub struct Start {
    /// The id of its mode.
    pub mode: Option<String>,
    pub model: Option<String>,
    /// Its first message, and the login for the process that this starts.
    pub prompt: Option<(Content, Login)>,
    /// The session whose conversation it takes over.
    pub resume: Option<String>,
    /// It takes over no terminal that is open in its folder.
    pub is_fresh: bool,
    /// The user trusts its folder.
    pub trusts: bool,
}

#[derive(Clone)]
pub struct Staffing {
    pub agents: Agents,
    pub chats: Chats,
    pub messaging: Messaging,
    pub sessions: Sessions,
    pub hive: Hive,
    pub objectives: Objectives,
    pub budgets: Budgets,
}

impl Staffing {
    /// If any part of `start` is refused, no agent and no worktree is left.
    pub async fn add(&self, mut new: NewAgent, start: Start) -> Result<Agent, Error> {
        let resumed = match &start.resume {
            Some(session) => Some(self.sessions.find(session).await?),
            None => None,
        };
        new.program = new.program.or(resumed.as_ref().map(|session| session.program.clone()));
        let has_worktree = new.worktree;
        let agent = self.add_blank(new).await?;
        if let Err(refusal) = self.begin(&agent, start, resumed).await {
            self.chats.disown(&agent.id).await?;
            self.agents.remove(agent.id).await?;
            if has_worktree {
                worktree::remove(&agent.cwd).await;
            }
            return Err(refusal);
        }
        self.agents.find(&agent.id).await
    }

    /// The new agent has nothing of an earlier one with that id or that folder.
    async fn add_blank(&self, new: NewAgent) -> Result<Agent, Error> {
        self.hive.enrol().await?;
        let id = self.agents.add(new).await?;
        self.chats.disown(&id).await?;
        let (objectives, key) = (self.objectives.clone(), Objective::key_of_agent(&id));
        off_thread(move || objectives.shift([(&key, Shift::ClearFocus)])).await??;
        self.agents.find(&id).await
    }

    async fn begin(&self, agent: &Agent, start: Start, resumed: Option<Session>) -> Result<(), Error> {
        if let Some(mode) = start.mode {
            self.chats.set_mode(agent.clone(), mode).await?;
        }
        if let Some(model) = start.model {
            self.chats.set_model(agent.clone(), &model).await?;
        }
        if resumed.is_some() || start.is_fresh || agent.for_task {
            self.chats.resume(agent.clone(), resumed).await?;
        } else {
            self.messaging.settle_in(agent.clone()).await?;
        }
        if start.trusts {
            self.chats.trust(agent).await?;
        }
        if let Some((content, login)) = start.prompt {
            self.messaging.send(&agent.id, None, content, Manner { login, ..Manner::default() }).await?;
        }
        Ok(())
    }

    /// `who` is an agent or a session. A freelancer who is given a name becomes an agent.
    pub async fn rename(&self, who: &str, name: String) -> Result<Agent, Error> {
        let id = match self.agents.find(who).await {
            Err(Error::NoSuchAgent(_)) => match self.sessions.find(who).await {
                Ok(session) if session.agent.is_empty() => return self.hire(session, name).await,
                Err(Error::NoSuchSession(_)) => {
                    return Err(Error::NoSuchAgent(format!(
                        "no agent or session has the id or name \"{who}\""
                    )));
                }
                session => session?.agent,
            },
            agent => agent?.id,
        };
        self.agents.rename(id.clone(), name).await?;
        self.agents.find(&id).await
    }

    async fn hire(&self, freelancer: Session, name: String) -> Result<Agent, Error> {
        let new = NewAgent {
            name,
            folder: freelancer.folder.clone(),
            program: Some(freelancer.program.clone()),
            ..NewAgent::default()
        };
        let agent = self.add_blank(new).await?;
        if freelancer.state != State::Ended || !freelancer.title.is_empty() {
            // The session is the agent's either way, and only the next message depends on this.
            let _ = self.chats.resume(agent.clone(), Some(freelancer)).await;
        }
        self.agents.find(&agent.id).await
    }

    pub async fn remove(&self, query: &str) -> Result<Agent, Error> {
        let agent = self.agents.find(query).await?;
        if !agent.declared {
            self.chats.dismiss(&agent).await?;
        }
        self.agents.remove(agent.id.clone()).await?;
        // Hive mail may have woken the agent between those two steps.
        self.chats.let_go(&agent.id).await?;
        self.hive.enrol().await?;
        self.messaging.set_aside(&agent.conversation).await;
        self.budgets.set(&agent, 0.0).await?;
        Ok(agent)
    }
}
