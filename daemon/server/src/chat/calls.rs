//! What a client can ask of chats. `who` is an agent or a session.

use std::time::Duration;

use bullpen_core::one_line;
use bullpen_dbus::{ALLOW_ALL, Agent, Chat, Command, Delivery, Error, Request, Session, State};
use futures_util::future::join_all;

use super::content::Content;
use super::outbox::Entry;
use super::record::Record;
use super::target::Target;
use super::{Handle, detached, queued, relay};
use crate::daemon::{Daemon, new_id};
use crate::environment::Login;
use crate::team::{Choice, fields};

/// How long `Send` waits for the session to show that it is at work.
const UPTAKE: Duration = Duration::from_secs(3);

impl Daemon {
    pub async fn chat(&self, who: &str) -> Result<Chat, Error> {
        let target = self.target(who).await?;
        if target.session.is_none() {
            // So that `Agent.Conversation` can name the new conversation, whatever terminal opens meanwhile.
            self.chats.open(target.clone(), false).await?;
        }
        let session = target.session.clone().unwrap_or_default();
        let record = self.chats.of_session(&session).map(|chat| chat.record()).unwrap_or_default();
        let route = match self.board.session(&session) {
            _ if record.running.is_some() => "own",
            Some(live) if live.host != "bullpen" => "terminal",
            None if self.chats.context.transcript(&session).await.is_none() => "new",
            _ => "resume",
        };
        Ok(Chat {
            agent: target.agent.map(|agent| agent.id).unwrap_or_default(),
            session: if route == "new" { String::new() } else { session },
            route: route.to_owned(),
            exit: record.exit,
            last_words: record.crash.map(|crash| crash.last_words).unwrap_or_default(),
        })
    }

    /// A message with an `id` that was accepted before is not taken again. The `login` is only for a process
    /// that this message starts.
    pub async fn send(
        &self,
        who: &str,
        id: Option<String>,
        content: Content,
        login: Login,
    ) -> Result<Delivery, Error> {
        let id = id.map_or(Ok(new_id()), |id| uuid::Uuid::try_parse(&id).map(|id| id.to_string()));
        let id = id.map_err(|_| Error::InvalidArgument("the id of a message has to be a UUID".to_owned()))?;
        if let Some(accepted) = self.chats.context.outbox.find(&id).await? {
            return Ok(accepted);
        }
        let delivery = self.accept(who, id, content, login).await?;
        let _ = tokio::time::timeout(UPTAKE, self.uptake(&delivery)).await;
        Ok(self.chats.context.outbox.entry(&delivery.id).map_or(delivery, |entry| entry.delivery))
    }

    /// A script that sends and then waits for `idle` must not see the idleness from before.
    async fn uptake(&self, Delivery { id, session, .. }: &Delivery) {
        let mut feed = self.board.feed();
        while self.chats.context.outbox.entry(id).is_some_and(|entry| entry.delivery.state != "undelivered")
            && self
                .board
                .session(session)
                .is_some_and(|session| matches!(session.state, State::Idle | State::Error))
        {
            feed.next().await;
        }
    }

    async fn accept(&self, who: &str, id: String, content: Content, login: Login) -> Result<Delivery, Error> {
        let context = &self.chats.context;
        let target = self.target(who).await?;
        if !self.is_elsewhere(&target).await {
            self.check_unpaused(&target)?;
            let name = target.name.clone();
            let chat = self.chats.open(target, false).await?;
            return chat
                .call(|runner| {
                    Box::pin(async move {
                        runner.go_by(name).await?;
                        runner.send(id, content, login).await
                    })
                })
                .await;
        }
        relay::check(&id, &content)?;
        let is_for_agent = !target.session.as_ref().is_some_and(|session| session.starts_with(who));
        if let Some(agent) = target.agent.as_ref().filter(|_| is_for_agent)
            && self.conversation_of(agent.clone()).await.is_ok_and(|own| own.session == target.session)
        {
            self.chats.bind(target.clone()).await?;
        }
        let session = target.session.unwrap_or_default();
        let offset = context.transcript(&session).await.map_or(0, |(_, length)| length);
        let delivery = queued(id.clone(), session, target.agent.map(|agent| agent.id), "socket");
        let delivery =
            context.outbox.add(Entry { delivery, chat: None, offset, crashed_under: None }, content).await?;
        tokio::spawn(relay::run(context.clone(), id));
        Ok(delivery)
    }

    /// A second process must not start beside the one in the terminal.
    pub(super) fn check_unpaused(&self, Target { agent, session, .. }: &Target) -> Result<(), Error> {
        let agents = agent.as_ref().and_then(|agent| self.terminals.of_agent(&agent.id));
        agents.or_else(|| self.terminals.of_session(session.as_ref()?)).map_or(Ok(()), |terminal| {
            let name = terminal.name;
            Err(Error::Busy(format!(
                "chat is paused while the terminal {name} runs; `bullpen sess kill --sess={name}` closes it"
            )))
        })
    }

    /// Ends the chat's process, to make way for a terminal. Returns the conversation to resume, if
    /// that `continues` and there is one.
    pub async fn leave_chat(&self, target: &Target, continues: bool) -> Result<Option<String>, Error> {
        let session = target.session.clone().filter(|_| continues);
        if continues && self.is_elsewhere(target).await {
            return Err(Error::Busy(
                "that conversation is open in another terminal; close it there, or begin a new one"
                    .to_owned(),
            ));
        }
        let agents = target.agent.as_ref().and_then(|agent| self.chats.of_agent(agent));
        for chat in agents.into_iter().chain(session.as_ref().and_then(|id| self.chats.of_session(id))) {
            chat.call(|runner| Box::pin(runner.stop_if_unused())).await?;
        }
        let (context, Some(session)) = (&self.chats.context, session) else { return Ok(None) };
        let has_messages = context.transcript(&session).await.is_some() && !context.is_hollow(&session).await;
        Ok(has_messages.then_some(session))
    }

    pub async fn delivery(&self, query: &str) -> Result<Delivery, Error> {
        let outbox = &self.chats.context.outbox;
        let missing = || {
            Error::NoSuchDelivery(format!("no message has the id \"{query}\"; `bullpen outbox` lists them"))
        };
        let delivery = outbox.find(query).await?.ok_or_else(missing)?;
        Ok(Delivery { text: outbox.content(&delivery.id).await?.text, ..delivery })
    }

    /// Returns once it has ended, or is stuck.
    pub async fn outcome(&self, id: &str) -> Result<Delivery, Error> {
        let mut feed = self.board.feed();
        while self.chats.context.outbox.entry(id).is_some_and(|entry| entry.delivery.state != "undelivered") {
            feed.next().await;
        }
        self.delivery(id).await
    }

    pub async fn resend(&self, query: &str) -> Result<Delivery, Error> {
        let (context, old) = (&self.chats.context, self.stuck(query).await?);
        if old.route == "channel" {
            context.channels.doubt(&old.session, &self.observer.entries.borrow());
        }
        let is_known = context.transcript(&old.session).await.is_some() || self.board.is_live(&old.session);
        let who = if is_known || old.agent.is_empty() { &old.session } else { &old.agent };
        // A second click, or a second try after a lost daemon, then makes no second message.
        let id =
            uuid::Builder::from_random_bytes(xxhash_rust::xxh3::xxh3_128(old.id.as_bytes()).to_be_bytes());
        let new = self
            .send(
                who,
                Some(id.into_uuid().to_string()),
                context.outbox.content(&old.id).await?,
                Login::default(),
            )
            .await?;
        context.outbox.set_state(&old.id, "discarded").await;
        Ok(new)
    }

    pub async fn discard(&self, query: &str) -> Result<(), Error> {
        let Delivery { id, session, state, .. } = self.delivery(query).await?;
        if let Some(chat) = self.chats.of_session(&session).filter(|_| state == "queued") {
            chat.call(|runner| Box::pin(runner.withdraw(id))).await?;
        }
        self.chats.context.outbox.set_state(&self.stuck(query).await?.id, "discarded").await;
        Ok(())
    }

    async fn stuck(&self, query: &str) -> Result<Delivery, Error> {
        let delivery = self.delivery(query).await?;
        match &*delivery.state {
            "undelivered" | "unconfirmed" => Ok(delivery),
            state => Err(Error::InvalidArgument(format!(
                "that message is {state}, and not undelivered or unconfirmed"
            ))),
        }
    }

    /// Replaces a session's trust request if its folder has changed since, and then refuses.
    pub async fn check_trust_request(&self, request: &Request) -> Result<(), Error> {
        let Some(chat) = self.chats.of_session(&request.session) else { return Ok(()) };
        let id = request.id.clone();
        chat.call(|runner| Box::pin(runner.check_trust_request(id))).await
    }

    pub async fn interrupt(&self, who: &str) -> Result<(), Error> {
        let Some(chat) = self.own_chat(who).await? else { return Ok(()) };
        chat.call(|runner| Box::pin(runner.interrupt())).await
    }

    pub async fn stop_chat(&self, who: &str) -> Result<(), Error> {
        let Some(chat) = self.own_chat(who).await? else { return Ok(()) };
        chat.call(|runner| Box::pin(runner.stop())).await
    }

    /// The processes that a stop would end besides the chat's own. An empty `who` is everybody.
    pub async fn detached(&self, who: &str) -> Result<Vec<String>, Error> {
        let chats =
            if who.is_empty() { self.chats.handles() } else { Vec::from_iter(self.own_chat(who).await?) };
        let mut all = Vec::new();
        for chat in chats {
            all.extend(detached::list(chat.record()).await?);
        }
        Ok(all)
    }

    async fn own_chat(&self, who: &str) -> Result<Option<Handle>, Error> {
        let target = self.target(who).await?;
        let agents =
            || self.chats.of_agent(target.agent.as_ref().filter(|_| target.session.as_deref() != Some(who))?);
        let chat = target.session.as_ref().and_then(|session| self.chats.of_session(session)).or_else(agents);
        let record = chat.as_ref().map(Handle::record);
        let is_shown = record.as_ref().is_some_and(|record| record.shown().is_some());
        if !is_shown && self.is_elsewhere(&target).await {
            // This comes last, since it reads every process of the machine.
            if let Some(record) = record
                && !detached::list(record).await?.is_empty()
            {
                return Ok(chat);
            }
            self.check_unpaused(&target)?;
            return Err(Error::InvalidArgument(
                "it runs in a terminal, which Bullpen leaves alone; stop it there".to_owned(),
            ));
        }
        Ok(chat)
    }

    /// Gives a new agent the conversation of the one terminal that is open in its folder, or else none yet.
    pub async fn settle_in(&self, agent: Agent) -> Result<(), Error> {
        match self.conversation_of(agent.clone()).await {
            Ok(target) if self.is_elsewhere(&target).await => self.chats.bind(target).await,
            _ => {
                let target = Target::of_new_conversation(agent);
                self.chats.open(target, false).await.map(drop)
            }
        }
    }

    /// With no `session`, a new conversation.
    pub async fn resume(&self, agent: Agent, session: Option<Session>) -> Result<(), Error> {
        let live = session.as_ref().and_then(|session| self.board.session(&session.id));
        if let Some(Session { name, .. }) = live.filter(|live| live.agent != agent.id) {
            return Err(Error::Busy(format!(
                "{name} has that conversation open; stop or close it there first"
            )));
        }
        let target = match session {
            Some(session) => Target::of_session(Some(agent), session),
            None => Target::of_new_conversation(agent),
        };
        if let Some(session) = &target.session
            && !self.board.is_live(session)
            && self.chats.context.transcript(session).await.is_none()
        {
            return Err(Error::NoSuchSession(format!(
                "{session} has no transcript, so there is nothing to resume"
            )));
        }
        self.chats.open(target, true).await?.call(|runner| Box::pin(runner.keep())).await
    }

    /// Ends its process, and parts it from its chat. It refuses while that would end any work.
    pub async fn dismiss(&self, agent: &Agent) -> Result<(), Error> {
        let Some(chat) = self.chats.of_agent(agent) else { return Ok(()) };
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

    pub async fn set_mode(&self, agent: Agent, mode: String) -> Result<(), Error> {
        self.choose(agent, Choice::Mode(mode)).await
    }

    pub async fn set_model(&self, agent: Agent, model: &str) -> Result<(), Error> {
        self.choose(agent, Choice::Model(fields::model(model).map_err(Error::InvalidArgument)?)).await
    }

    async fn choose(&self, agent: Agent, choice: Choice) -> Result<(), Error> {
        let Some(chat) = self.chats.of_agent(&agent) else { return self.team.choose(agent.id, choice).await };
        chat.call(|runner| {
            Box::pin(async {
                runner.belong_to(Some(agent.id.clone())).await?;
                runner.choose(agent.id, choice).await
            })
        })
        .await
    }

    /// Only a running Claude Code knows them, so this starts its process.
    pub async fn commands(&self, who: &str) -> Result<Vec<Command>, Error> {
        let target = self.target(who).await?;
        if self.is_elsewhere(&target).await {
            return Err(Error::InvalidArgument(
                "a session in a terminal runs no command that comes from outside".to_owned(),
            ));
        }
        self.check_unpaused(&target)?;
        // Looking into a past conversation must not take its agent away from the present one.
        let chat = match target.agent.as_ref().and_then(|agent| self.chats.of_agent(agent)) {
            Some(chat) => chat,
            None => self.chats.open(target, false).await?,
        };
        let greeting = chat.call(|runner| Box::pin(runner.greet())).await?;
        let commands = greeting.commands.iter().map(|command| Command {
            name: one_line(&command.name),
            description: one_line(&command.description),
            hint: one_line(&command.hint),
        });
        Ok(commands.collect())
    }

    /// Without `force` it refuses while any is at work.
    pub async fn stop_all_chats(&self, force: bool) -> Result<(), Error> {
        let chats = self.chats.handles();
        let mut works = Vec::new();
        for chat in chats.iter().filter(|_| !force) {
            if let Some(work) = chat.call(|runner| Box::pin(runner.describe_work())).await? {
                let Record { agent, session, .. } = chat.record();
                let of_agent = || Some(self.board.agent(&agent?)?.name);
                let name = self.board.session(&session).map(|session| session.name).or_else(of_agent);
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

/// Allow all needs more than a name.
pub fn checked_mode(name: &str, confirmed: bool) -> Result<String, Error> {
    let mode = fields::permission_mode(name).map_err(Error::InvalidArgument)?;
    if mode == ALLOW_ALL && rustix::process::geteuid().is_root() {
        return Err(Error::Failed(
            "Claude Code refuses Allow all to root; run Bullpen as an ordinary user".to_owned(),
        ));
    }
    if mode == ALLOW_ALL && !confirmed {
        let effect = "Allow all lets this agent run any command without asking";
        return Err(Error::InvalidArgument(format!(
            "{effect}; confirm it with --yes, or the option \"confirmed\""
        )));
    }
    Ok(mode.to_owned())
}
