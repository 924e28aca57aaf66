//! What can be asked of chats, once it is known which conversation is meant.

use std::time::Duration;

use bullpen_base::environment::Login;
use bullpen_core::one_line;
use bullpen_dbus::{
    Agent, Chat, ChatRoute, Command, Delivery, DeliveryRoute, DeliveryState, Error, Request, Session,
    SessionHost, State,
};
use futures_util::future::join_all;

use super::content::Content;
use super::outbox::Entry;
use super::record::Record;
use super::target::Target;
use super::{Chats, Context, queued, relay};
use crate::roster::{Choice, fields};

/// How long `Send` waits for the session to show that it is at work.
const UPTAKE: Duration = Duration::from_secs(3);

impl Chats {
    /// Where a message would go now.
    pub async fn describe(&self, target: Target) -> Result<Chat, Error> {
        if target.session.is_none() {
            // So that `Agent.Conversation` can name the new conversation, whatever terminal opens meanwhile.
            self.open(target.clone(), false).await?;
        }
        let session = target.session.clone().unwrap_or_default();
        let record = self.of_session(&session).map(|chat| chat.record()).unwrap_or_default();
        let route = match self.context.live_state.session(&session) {
            _ if record.running.is_some() => ChatRoute::Own,
            Some(live) if live.host != SessionHost::Bullpen => ChatRoute::Terminal,
            None if self.context.transcript(&session).await.is_none() => ChatRoute::New,
            _ => ChatRoute::Resume,
        };
        Ok(Chat {
            agent: target.agent.map(|agent| agent.id).unwrap_or_default(),
            session: if route == ChatRoute::New { String::new() } else { session },
            route,
            exit: record.exit,
            last_words: record.crash.map(|crash| crash.last_words).unwrap_or_default(),
        })
    }

    /// The message with this whole id, if it has been accepted.
    pub async fn accepted(&self, id: &str) -> Result<Option<Delivery>, Error> {
        self.context.outbox.find(id).await
    }

    /// To the daemon's own process for the conversation. The `login` is only for a process that this starts.
    pub async fn send_own(
        &self,
        target: Target,
        id: String,
        content: Content,
        login: Login,
    ) -> Result<Delivery, Error> {
        let name = target.name.clone();
        let chat = self.open(target, false).await?;
        chat.call(|runner| {
            Box::pin(async move {
                runner.go_by(name).await?;
                runner.send(id, content, login).await
            })
        })
        .await
    }

    /// To a session that somebody else runs. With `binds`, that session becomes its agent's conversation.
    pub async fn send_outside(
        &self,
        target: Target,
        id: String,
        content: Content,
        binds: bool,
    ) -> Result<Delivery, Error> {
        let context = &self.context;
        relay::check(context.programs.named(&target.program)?, &id, &content)?;
        if binds {
            self.bind(target.clone()).await?;
        }
        let session = target.session.unwrap_or_default();
        let offset = context.transcript(&session).await.map_or(0, |(_, length)| length);
        let delivery = queued(id.clone(), session, target.agent.map(|agent| agent.id), DeliveryRoute::Socket);
        let delivery = context.outbox.add(Entry::new(delivery, None, offset), content).await?;
        tokio::spawn(relay::run(context.clone(), id));
        Ok(delivery)
    }

    /// Waits a moment for the session to be at work, and returns the delivery as it is then. A script that
    /// sends and then waits for `idle` must not see the idleness from before.
    pub async fn await_uptake(&self, delivery: Delivery) -> Delivery {
        let Context { outbox, live_state, .. } = &self.context;
        let mut feed = live_state.feed();
        let is_at_rest = |session: Session| matches!(session.state, State::Idle | State::Error);
        let uptake = async {
            while self.is_under_way(&delivery.id)
                && live_state.session(&delivery.session).is_some_and(is_at_rest)
            {
                feed.next().await;
            }
        };
        let _ = tokio::time::timeout(UPTAKE, uptake).await;
        outbox.entry(&delivery.id).map_or(delivery, |entry| entry.delivery)
    }

    fn is_under_way(&self, id: &str) -> bool {
        self.context.outbox.entry(id).is_some_and(|entry| entry.delivery.state != DeliveryState::Undelivered)
    }

    /// Returns a message that is stuck, its content, and whom to send that to again.
    pub async fn prepare_resend(&self, query: &str) -> Result<(Delivery, Content, String), Error> {
        let (context, old) = (&self.context, self.stuck(query).await?);
        if old.route == DeliveryRoute::Channel {
            context.channels.doubt(&old.session, &context.observer.entries.borrow());
        }
        let is_known =
            context.transcript(&old.session).await.is_some() || context.live_state.is_live(&old.session);
        let who = if is_known || old.agent.is_empty() { old.session.clone() } else { old.agent.clone() };
        let content = context.outbox.content(&old.id).await?;
        Ok((old, content, who))
    }

    /// For a message that has been sent again under another id.
    pub async fn note_resent(&self, id: &str) {
        self.context.outbox.set_state(id, DeliveryState::Discarded).await;
    }

    /// Gives an agent a conversation that is yet to begin.
    pub async fn begin_for(&self, agent: Agent) -> Result<(), Error> {
        self.open(Target::of_new_conversation(agent), false).await.map(drop)
    }

    /// Starts the agent's process, and says nothing to it. In a folder that the user has yet to trust, the
    /// process starts once they do.
    pub async fn wake(&self, target: Target, agent: String) -> Result<(), Error> {
        self.open(target, false).await?.call(|runner| Box::pin(runner.wake_as(agent))).await
    }

    /// Starts the process of this conversation, whoever has it, and says nothing to it.
    pub async fn revive(&self, target: Target) -> Result<(), Error> {
        self.open(target, false).await?.call(|runner| Box::pin(runner.wake())).await
    }

    /// Ends the chat's process, to make way for a terminal. Returns the conversation to resume, if
    /// that `continues` and there is one.
    pub async fn leave(&self, target: &Target, continues: bool) -> Result<Option<String>, Error> {
        let session = target.session.clone().filter(|_| continues);
        if continues && self.is_elsewhere(target).await {
            return Err(Error::Busy(
                "that conversation is open in another terminal; close it there, or begin a new one"
                    .to_owned(),
            ));
        }
        let agents = target.agent.as_ref().and_then(|agent| self.of_agent(agent));
        for chat in agents.into_iter().chain(session.as_ref().and_then(|id| self.of_session(id))) {
            chat.call(|runner| Box::pin(runner.stop_if_unused())).await?;
        }
        let (context, Some(session)) = (&self.context, session) else { return Ok(None) };
        let has_messages = context.transcript(&session).await.is_some() && !context.is_hollow(&session).await;
        Ok(has_messages.then_some(session))
    }

    pub async fn delivery(&self, query: &str) -> Result<Delivery, Error> {
        let outbox = &self.context.outbox;
        let missing = || {
            Error::NoSuchDelivery(format!("no message has the id \"{query}\"; `bullpen outbox` lists them"))
        };
        let delivery = outbox.find(query).await?.ok_or_else(missing)?;
        Ok(Delivery { text: outbox.content(&delivery.id).await?.text, ..delivery })
    }

    /// Returns once the message has ended, or is stuck.
    pub async fn outcome(&self, id: &str) -> Result<Delivery, Error> {
        let mut feed = self.context.live_state.feed();
        while self.is_under_way(id) {
            feed.next().await;
        }
        self.delivery(id).await
    }

    pub async fn discard(&self, query: &str) -> Result<(), Error> {
        let Delivery { id, session, state, .. } = self.delivery(query).await?;
        let handing_on = self.hold_waiting().await;
        if self.context.outbox.waits(&id) {
            self.context.outbox.set_state(&id, DeliveryState::Discarded).await;
            return Ok(());
        }
        drop(handing_on);
        if let Some(chat) = self.of_session(&session).filter(|_| state == DeliveryState::Queued) {
            chat.call(|runner| Box::pin(runner.withdraw(id))).await?;
        }
        self.context.outbox.set_state(&self.stuck(query).await?.id, DeliveryState::Discarded).await;
        Ok(())
    }

    async fn stuck(&self, query: &str) -> Result<Delivery, Error> {
        let delivery = self.delivery(query).await?;
        match delivery.state {
            DeliveryState::Undelivered | DeliveryState::Unconfirmed => Ok(delivery),
            state => Err(Error::InvalidArgument(format!(
                "that message is {state}, and not undelivered or unconfirmed"
            ))),
        }
    }

    /// Replaces a session's trust request if its folder has changed since, and then refuses.
    pub async fn check_trust_request(&self, request: &Request) -> Result<(), Error> {
        let Some(chat) = self.of_session(&request.session) else { return Ok(()) };
        let id = request.id.clone();
        chat.call(|runner| Box::pin(runner.check_trust_request(id))).await
    }

    /// With no `session`, a new conversation.
    pub async fn resume(&self, agent: Agent, session: Option<Session>) -> Result<(), Error> {
        if let Some(other) = session.as_ref().filter(|session| session.program != agent.program) {
            let title = |name| self.context.programs.named(name).map(|program| program.title);
            return Err(Error::InvalidArgument(format!(
                "that conversation is {}'s, and {} runs {}",
                title(&other.program)?,
                agent.name,
                title(&agent.program)?
            )));
        }
        let live = session.as_ref().and_then(|session| self.context.live_state.session(&session.id));
        if let Some(Session { name, .. }) = live.filter(|live| live.agent != agent.id) {
            return Err(Error::Busy(format!(
                "{name} has that conversation open; stop or close it there first"
            )));
        }
        let target = match session {
            Some(session) => Target::of_session(Some(agent), session),
            None => Target::of_new_conversation(agent),
        };
        if let Some(session) =
            target.session.as_ref().filter(|session| !self.context.live_state.is_live(session))
        {
            if self.context.transcript(session).await.is_none() {
                return Err(Error::NoSuchSession(format!(
                    "{session} has no transcript, so there is nothing to resume"
                )));
            }
            self.context.footing(&target).await?;
        }
        self.open(target, true).await?.call(|runner| Box::pin(runner.keep())).await
    }

    /// Gives the chat that has this conversation a new one. It refuses while that would end any work.
    pub async fn part_from(&self, session: &str) -> Result<(), Error> {
        let Some(chat) = self.of_session(session) else { return Ok(()) };
        let folder = chat.record().folder;
        chat.call(|runner| Box::pin(runner.switch(None, folder, false))).await
    }

    pub async fn erase_messages(&self, session: String) -> Result<(), Error> {
        self.context.outbox.erase(session).await
    }

    /// Ends its process, and parts it from its chat. It refuses while that would end any work.
    pub async fn dismiss(&self, agent: &Agent) -> Result<(), Error> {
        let Some(chat) = self.of_agent(agent) else { return Ok(()) };
        let name = agent.name.clone();
        chat.call(|runner| {
            Box::pin(async move {
                if let Some(work) = runner.describe_work().await? {
                    return Err(Error::Busy(format!(
                        "{name} {work}; `bullpen agent remove --force` ends that"
                    )));
                }
                runner.release().await?;
                runner.belong_to(None).await
            })
        })
        .await
    }

    /// `mode` is an id that [`fields::checked_mode`] has given.
    pub async fn set_mode(&self, agent: Agent, mode: String) -> Result<(), Error> {
        self.choose(agent, Choice::Mode(mode)).await
    }

    pub async fn set_model(&self, agent: Agent, model: &str) -> Result<(), Error> {
        self.choose(agent, Choice::Model(fields::model(model).map_err(Error::InvalidArgument)?)).await
    }

    async fn choose(&self, agent: Agent, choice: Choice) -> Result<(), Error> {
        let Some(chat) = self.of_agent(&agent) else {
            return self.context.agents.choose(agent.id, choice).await;
        };
        chat.call(|runner| {
            Box::pin(async {
                runner.belong_to(Some(agent.id.clone())).await?;
                runner.choose(agent.id, choice).await
            })
        })
        .await
    }

    /// Only a running program knows its commands, so this starts the process.
    pub async fn commands(&self, target: Target) -> Result<Vec<Command>, Error> {
        // Looking into a past conversation must not take its agent away from the present one.
        let chat = match target.agent.as_ref().and_then(|agent| self.of_agent(agent)) {
            Some(chat) => chat,
            None => self.open(target, false).await?,
        };
        let greeting = chat.call(|runner| Box::pin(runner.greet())).await?;
        let commands = greeting.commands.iter().map(|command| Command {
            name: one_line(&command.name),
            description: one_line(&command.description),
            hint: one_line(&command.hint),
        });
        Ok(commands.collect())
    }

    /// Without `force` it refuses while any chat is at work.
    pub async fn stop_all(&self, force: bool) -> Result<(), Error> {
        let chats = self.handles();
        let mut works = Vec::new();
        for chat in if force { &[][..] } else { &chats } {
            if let Some(work) = chat.call(|runner| Box::pin(runner.describe_work())).await? {
                let Record { agent, session, .. } = chat.record();
                let of_agent = || Some(self.context.live_state.agent(&agent?)?.name);
                let name =
                    self.context.live_state.session(&session).map(|session| session.name).or_else(of_agent);
                works.push(format!("{} {work}", name.unwrap_or("an agent".to_owned())));
            }
        }
        if !works.is_empty() {
            let advice = "`bullpen stop --force` ends that, and `bullpen restart` does not";
            return Err(Error::Busy(format!("{}; {advice}", works.join("; "))));
        }
        join_all(chats.iter().map(|chat| chat.call(|runner| Box::pin(runner.stop()))))
            .await
            .into_iter()
            .collect()
    }
}
