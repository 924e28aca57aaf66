//! Starting an agent, whose first message waits until its new worktree is set up.

use std::path::Path;

use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_base::clock::{now, now_usec};
use bullpen_base::database::{Database, Rows};
use bullpen_base::environment::Login;
use bullpen_base::folder;
use bullpen_base::id::uuid_of;
use bullpen_base::repository::Layout;
use bullpen_core::{Call, WaitKind};
use bullpen_dbus::{Agent, Error, Request, RequestKind, Stage};
use bullpen_project::Projects;
use bullpen_review::{Reviews, Subject};

use super::{Manner, Messaging, Staffing, Start};
use crate::chat::{Content, Waiting};
use crate::inbox::Inbox;
use crate::live_state::LiveState;
use crate::roster::NewAgent;

#[derive(Clone)]
pub struct Starting {
    pub staffing: Staffing,
    pub messaging: Messaging,
    pub reviews: Reviews,
    pub projects: Projects,
    pub inbox: Inbox,
    pub database: Database,
    pub live_state: LiveState,
}

impl Starting {
    /// With a setup, it returns once that runs or is in the inbox.
    pub async fn add(&self, new: NewAgent, mut start: Start) -> Result<Agent, Error> {
        if !new.worktree || !self.has_setup(&new.folder).await? {
            return self.staffing.add(new, start).await;
        }
        let (message, login) = start.prompt.take().map(|(content, login)| (content.text, login)).unzip();
        let agent = self.staffing.add(new, start).await?;
        let row = (agent.id.clone(), message.clone());
        self.database.run(|database| database.execute("REPLACE INTO setups VALUES (?, ?)", row)).await?;
        let mut feed = self.live_state.feed();
        let setup = tokio::spawn(self.clone().set_up(agent.id.clone(), message, login.unwrap_or_default()));
        tokio::select! {
            _ = setup => {}
            () = async { while !self.has_begun(&agent) { feed.next().await; } } => {}
        }
        Ok(agent)
    }

    /// Whether the setup runs, or the user is asked about it. Another agent's request may stand for this one's too.
    fn has_begun(&self, agent: &Agent) -> bool {
        let snapshot = self.live_state.snapshot();
        let stage = snapshot.review_of("", &agent.id).map(|review| review.stage);
        let is_about_it = |request: &Request| {
            request.from == agent.name
                || request.kind == RequestKind::Commands && stage == Some(Stage::Permission)
        };
        stage == Some(Stage::Setup) || snapshot.requests.iter().any(is_about_it)
    }

    /// Settings that cannot be read are refused here, before there is a worktree.
    async fn has_setup(&self, folder: &str) -> Result<bool, Error> {
        let folder = folder::find(folder.to_owned()).await?;
        let Some(layout) = Layout::around(Path::new(&folder)) else { return Ok(false) };
        Ok(self.projects.commands(layout.main()).await?.iter().any(|command| command.stage == Stage::Setup))
    }

    /// Goes on with the setups of the last daemon.
    pub async fn resume_all(&self) -> Result<(), Error> {
        let sql = "SELECT agent, message FROM setups";
        for (agent, message) in
            self.database.run(|database| database.rows(sql, [], |row| row.try_into())).await?
        {
            tokio::spawn(self.clone().set_up(agent, message, Login::default()));
        }
        Ok(())
    }

    async fn set_up(self, id: String, message: Option<String>, login: Login) {
        let outcome = match self.worktree_of(&id).await {
            Some(subject) => subject.set_up().await,
            None => Ok(()),
        };
        let outcome = match outcome {
            Err(failure) if message.is_some() => self.ask_to_go_on(&id, failure).await,
            outcome => outcome,
        };
        let finishing = async {
            if let (Some(message), Some(agent)) = (message, self.live_state.agent(&id)) {
                self.hand_on(&agent, message, login, outcome).await?;
            }
            self.database.run(|database| database.execute("DELETE FROM setups WHERE agent = ?", [id])).await
        };
        if let Err(error) = finishing.await {
            tracing::warn!("cannot pass on a first message: {}", error.message());
        }
    }

    /// The question ends when the agent is removed, or gets another message.
    async fn ask_to_go_on(&self, id: &str, failure: Error) -> Result<(), Error> {
        let mut feed = self.live_state.feed();
        let Some(Agent { name, cwd, .. }) = self.live_state.agent(id) else { return Err(failure) };
        let call = Call::new("Setup", "it has failed; send the first message anyway?", WaitKind::Permission);
        let text = format!(
            "In the worktree of {name}, {}. `bullpen sess list` has its terminal.",
            failure.message()
        );
        let mut pending = self.inbox.ask_for(&name, &cwd, Prompt::of_text(call, &text)).await;
        let is_waiting = || self.live_state.agent(id).is_some_and(|agent| agent.session.is_empty());
        let answer = tokio::select! {
            answer = pending.answer() => answer,
            () = async { while is_waiting() { feed.next().await; } } => None,
        };
        if answer == Some(Answer::Allow) { Ok(()) } else { Err(failure) }
    }

    async fn worktree_of(&self, agent: &str) -> Option<Subject> {
        self.reviews.find_in(&self.live_state.agent(agent)?.cwd, now_usec()).await
    }

    /// A message that is not sent stays in the outbox, from where the user can send it.
    async fn hand_on(
        &self,
        agent: &Agent,
        message: String,
        login: Login,
        setup: Result<(), Error>,
    ) -> Result<(), Error> {
        // With this id, a daemon that has died since sending the message leaves no second one.
        let id = uuid_of(format!("setup {}", agent.conversation));
        let content = Content::new(message, Vec::new())?;
        let (manner, chats) = (Manner { login, ..Manner::default() }, &self.messaging.chats);
        let outcome = match setup {
            Ok(()) => {
                self.messaging.send(&agent.id, Some(id.clone()), content.clone(), manner).await.map(drop)
            }
            failure => failure,
        };
        let (Err(error), None) = (outcome, chats.accepted(&id).await?) else { return Ok(()) };
        let _handing_on = chats.hold_waiting().await;
        let (target, session) = (self.messaging.target(&agent.id).await?, agent.conversation.clone());
        let waiting = Waiting { id: id.clone(), session, since: now(), due: None, is_from_agent: false };
        chats.add_waiting(target, waiting, content).await?;
        chats.hold_back(&id, error.message()).await;
        Ok(())
    }
}
