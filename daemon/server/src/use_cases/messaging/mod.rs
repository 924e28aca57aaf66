//! Talking to an agent or a session, wherever it runs. `who` names either.

mod followups;
mod interrupting;
mod routing;

use std::sync::Arc;

use bullpen_agent::Program;
use bullpen_base::clock::now;
use bullpen_base::environment::Login;
use bullpen_base::id::{new_id, uuid_of};
use bullpen_core::Origin;
use bullpen_dbus::{Agent, Chat, Command, Delivery, Error, Stage};

use crate::chat::{Chats, Content, Handle, Target, Waiting};
use crate::live_state::LiveState;
use crate::lookup::Sessions;
use crate::queue::Queue;
use crate::roster::Agents;
use crate::terminal::Terminals;

#[derive(Clone)]
pub struct Messaging {
    pub chats: Chats,
    pub terminals: Terminals,
    pub agents: Agents,
    pub sessions: Sessions,
    pub live_state: LiveState,
    pub queue: Queue,
}

/// How a message is to be sent.
#[derive(Default)]
pub struct Manner {
    /// It is only for a process that this message starts.
    pub login: Login,
    /// It waits for the turn to end, and then begins one of its own.
    pub after: bool,
    /// The reply is then for that agent, and no news to the user.
    pub is_from_agent: bool,
}

impl Messaging {
    pub async fn chat(&self, who: &str) -> Result<Chat, Error> {
        self.chats.describe(self.target(who).await?).await
    }

    /// A message with an `id` that was accepted before is not taken again.
    pub async fn send(
        &self,
        who: &str,
        id: Option<String>,
        content: Content,
        manner: Manner,
    ) -> Result<Delivery, Error> {
        let id = match id.as_deref().map(uuid::Uuid::try_parse) {
            None => new_id(),
            Some(Ok(id)) => id.to_string(),
            Some(Err(_)) => {
                return Err(Error::InvalidArgument("the id of a message has to be a UUID".to_owned()));
            }
        };
        if let Some(accepted) = self.chats.accepted(&id).await? {
            return Ok(accepted);
        }
        let target = self.target(who).await?;
        self.check_reachable(&target)?;
        self.check_set_up(&target)?;
        let Manner { login, after, is_from_agent } = manner;
        if is_from_agent {
            self.queue.expect(&id, Origin::Other);
        }
        let handing_on = if after { Some(self.chats.hold_waiting().await) } else { None };
        // A sender who has tired of waiting tries again, and the first try may have ended meanwhile.
        if after && let Some(accepted) = self.chats.accepted(&id).await? {
            return Ok(accepted);
        }
        if let Some(session) = target.session.clone().filter(|_| after) {
            let (is_busy, is_held) = (self.has_work_ahead(&session), self.has_line_held(&session));
            if is_busy || is_held {
                let waiting = Waiting { id: id.clone(), session, since: now(), due: None, is_from_agent };
                self.chats.add_waiting(target, waiting, content).await?;
                // It may count on the messages before it, and so does not go ahead of them.
                if !is_busy {
                    self.chats.hold_back(&id, followups::BROKE_OFF.to_owned()).await;
                }
                return self.chats.delivery(&id).await;
            }
        }
        let delivery = self.deliver(who, target, id, content, login).await?;
        drop(handing_on);
        Ok(self.chats.await_uptake(delivery).await)
    }

    async fn deliver(
        &self,
        who: &str,
        target: Target,
        id: String,
        content: Content,
        login: Login,
    ) -> Result<Delivery, Error> {
        if self.chats.is_elsewhere(&target).await {
            let binds = self.is_agents_own(who, &target).await;
            self.chats.send_outside(target, id, content, binds).await
        } else {
            self.check_unpaused(&target)?;
            self.chats.send_own(target, id, content, login).await
        }
    }

    /// Whether `who` names an agent, and the target is that agent's conversation.
    async fn is_agents_own(&self, who: &str, target: &Target) -> bool {
        let names_session = target.session.as_ref().is_some_and(|session| session.starts_with(who));
        match &target.agent {
            Some(agent) if !names_session => {
                self.conversation_of(agent.clone()).await.is_ok_and(|own| own.session == target.session)
            }
            _ => false,
        }
    }

    /// A message must not go ahead of the first one, which waits for the worktree's setup.
    fn check_set_up(&self, target: &Target) -> Result<(), Error> {
        let Some(agent) = target.agent.as_ref().filter(|agent| agent.session.is_empty()) else {
            return Ok(());
        };
        match self.live_state.snapshot().review_of("", &agent.id) {
            Some(review) if matches!(review.stage, Stage::Permission | Stage::Setup) => {
                Err(Error::Busy(format!(
                    "the worktree of {} is not ready yet; `bullpen changes` says what it waits for",
                    agent.name
                )))
            }
            _ => Ok(()),
        }
    }

    /// A second process must not start beside the one in a terminal of ours.
    fn check_unpaused(&self, Target { agent, session, .. }: &Target) -> Result<(), Error> {
        let agents = agent.as_ref().and_then(|agent| self.terminals.of_agent(&agent.id));
        let Some(terminal) = agents.or_else(|| self.terminals.of_session(session.as_ref()?)) else {
            return Ok(());
        };
        let name = terminal.name;
        Err(Error::Busy(format!(
            "chat is paused while the terminal {name} runs; `bullpen sess kill --sess={name}` closes it"
        )))
    }

    pub async fn resend(&self, query: &str) -> Result<Delivery, Error> {
        let (old, content, who) = self.chats.prepare_resend(query).await?;
        // The new id follows from the old, so a second click or a second try makes no second message.
        let new = self
            .send(
                &who,
                Some(uuid_of(&old.id)),
                content,
                Manner { after: old.after && self.has_work_ahead(&old.session), ..Manner::default() },
            )
            .await?;
        self.chats.note_resent(&old.id).await;
        Ok(new)
    }

    pub async fn stop(&self, who: &str) -> Result<(), Error> {
        let (session, since) = (self.target(who).await?.session.unwrap_or_default(), now());
        if let Some((program, job)) = self.job_of(who).await? {
            program.driver.stop_job(&job).await?;
            self.sessions.observer.fresh_entries().await;
            self.queue.change(&session, |entry| entry.close(since));
        } else if let Some(chat) = self.own_chat(who).await? {
            chat.stop().await?;
        }
        self.set_aside(&session).await;
        Ok(())
    }

    /// The processes that a stop would end besides the chat's own. An empty `who` is everybody.
    pub async fn detached(&self, who: &str) -> Result<Vec<String>, Error> {
        if !who.is_empty() && self.job_of(who).await?.is_some() {
            return Ok(Vec::new());
        }
        let chats =
            if who.is_empty() { self.chats.handles() } else { Vec::from_iter(self.own_chat(who).await?) };
        let mut all = Vec::new();
        for chat in chats {
            all.extend(chat.detached().await?);
        }
        Ok(all)
    }

    /// For a session that its program runs in the background: that program, and its name for the job.
    async fn job_of(&self, who: &str) -> Result<Option<(Arc<Program>, String)>, Error> {
        let (session, entries) =
            (self.target(who).await?.session, self.sessions.observer.fresh_entries().await);
        let Some(entry) =
            entries.iter().find(|entry| Some(entry.process.session.as_str()) == session.as_deref())
        else {
            return Ok(None);
        };
        let program = self.sessions.programs.with_account(entry.program, &entry.account.to_string_lossy())?;
        Ok(entry.process.job.clone().map(|job| (program.clone(), job)))
    }

    /// Refuses for a conversation that only somebody else runs.
    async fn own_chat(&self, who: &str) -> Result<Option<Handle>, Error> {
        let target = self.target(who).await?;
        let mut chat = target.session.as_ref().and_then(|session| self.chats.of_session(session));
        if chat.is_none()
            && target.session.as_deref() != Some(who)
            && let Some(agent) = &target.agent
        {
            chat = self.chats.of_agent(agent);
        }
        let is_shown = chat
            .as_ref()
            .map(Handle::record)
            .is_some_and(|record| record.running.is_some() || record.is_halted());
        if is_shown || !self.chats.is_elsewhere(&target).await {
            return Ok(chat);
        }
        // This comes last, since it reads every process of the machine.
        if let Some(chat) = chat
            && !chat.detached().await?.is_empty()
        {
            return Ok(Some(chat));
        }
        self.check_unpaused(&target)?;
        if self.job_of(who).await?.is_some() {
            return Err(Error::InvalidArgument(
                "it runs in the background; `bullpen agent stop` ends its turn".to_owned(),
            ));
        }
        Err(Error::InvalidArgument(
            "it runs in a terminal, which Bullpen leaves alone; stop it there".to_owned(),
        ))
    }

    /// Gives a new agent the conversation of the one terminal that is open in its folder, or else none yet.
    pub async fn settle_in(&self, agent: Agent) -> Result<(), Error> {
        match self.conversation_of(agent.clone()).await {
            Ok(target) if self.chats.is_elsewhere(&target).await => self.chats.bind(target).await,
            _ => self.chats.begin_for(agent).await,
        }
    }

    pub async fn commands(&self, who: &str) -> Result<Vec<Command>, Error> {
        let target = self.target(who).await?;
        if self.chats.is_elsewhere(&target).await {
            return Err(Error::InvalidArgument(
                "a session in a terminal runs no command that comes from outside".to_owned(),
            ));
        }
        self.check_unpaused(&target)?;
        self.chats.commands(target).await
    }

    /// Starts an agent's process for its mail. That goes where a message would, which may be the conversation
    /// of a terminal that has closed.
    pub async fn wake(&self, agent: Agent) -> Result<(), Error> {
        let target = self.conversation_of(agent.clone()).await?;
        if self.chats.is_elsewhere(&target).await {
            return Err(Error::Busy(format!("{} is in a terminal", agent.name)));
        }
        self.check_unpaused(&target)?;
        self.chats.wake(target, agent.id).await
    }
}
