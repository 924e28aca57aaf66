//! What a view of a conversation can show, and what the daemon knows about it.

use anyhow::Result;
use bullpen_dbus::{
    Agent, Chat, ChatRoute, Client, Options, Report, Review, Run, Session, Snapshot, Specialist, State,
    Terminal, TerminalKind,
};

use crate::words::{self, Home};

/// Each by its id, or a specialist by its name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Subject {
    Session(String),
    Run(String),
    /// Its own conversation, or the one in its own terminal.
    Agent(String),
    Specialist(String),
    Terminal(String),
}

/// A subject on a host, and the page of it to show.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// `None`, for a link inside a conversation, is the host of that conversation.
    pub host: Option<String>,
    pub subject: Subject,
    /// It opens at the last message before this cursor. With zero it opens where the reader left it.
    pub before: u64,
}

impl From<Subject> for Place {
    fn from(subject: Subject) -> Self {
        Self { host: None, subject, before: 0 }
    }
}

impl Place {
    pub fn on(host: &str, subject: Subject) -> Self {
        Self { host: Some(host.to_owned()), subject, before: 0 }
    }

    pub fn host(&self) -> &str {
        self.host.as_deref().unwrap_or_default()
    }

    pub fn at_any_page(self) -> Self {
        Self { before: 0, ..self }
    }

    /// Whichever page of it.
    pub fn is_at(&self, other: &Self) -> bool {
        (&self.host, &self.subject) == (&other.host, &other.subject)
    }
}

/// A subject, with all that belongs to it. A run has its caller's session.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Topic {
    pub session: Option<Session>,
    pub run: Option<(Run, Report)>,
    pub agent: Option<Agent>,
    pub specialist: Option<Specialist>,
    /// Where a message would go. A run and a specialist take none.
    pub chat: Option<Chat>,
    /// The subject itself, or else the running one of ours that the conversation is in.
    pub terminal: Option<Terminal>,
    pub home: Home,
}

impl Topic {
    pub async fn load(client: &Client, home: Home, subject: &Subject) -> Result<Self> {
        let mut topic = Self { home, ..Self::default() };
        match subject {
            Subject::Session(id) => {
                topic.add_session(client, client.find_session(id).await?).await?;
                topic.find_terminal(client, None).await?;
            }
            Subject::Terminal(id) => {
                let terminal = client.find_terminal(id).await?;
                if let Ok(session) = client.find_session(&terminal.session).await {
                    topic.add_session(client, session).await?;
                }
                topic.terminal = Some(terminal);
            }
            Subject::Agent(id) => {
                let mut agent = client.find_agent(id).await?;
                if agent.conversation.is_empty() {
                    // Asking gives an agent that has no conversation an empty one, or names a closed terminal's.
                    let past = client.chat(id).await.map(|chat| chat.session).unwrap_or_default();
                    agent = client.find_agent(id).await?;
                    if agent.conversation.is_empty() {
                        agent.conversation = past;
                    }
                }
                topic.add_conversation_of(client, &agent).await?;
                topic.find_terminal(client, Some(&agent.id)).await?;
                topic.agent = Some(agent);
            }
            Subject::Run(id) => {
                let (run, report) = client.find_run(id).await?;
                // The oldest layouts have runs whose session is gone.
                topic.session = client.find_session(&run.session).await.ok();
                topic.run = Some((run, report));
            }
            Subject::Specialist(name) => {
                let all = client.specialists(Options::default()).await?;
                let unknown = || Specialist { name: name.clone(), ..Specialist::default() };
                topic.specialist =
                    Some(all.into_iter().find(|one| one.name == *name).unwrap_or_else(unknown));
            }
        }
        Ok(topic)
    }

    /// By its id and not the agent's, so that no terminal which opens in the folder can take its place.
    async fn add_conversation_of(&mut self, client: &Client, agent: &Agent) -> Result<()> {
        let chat = client.chat(words::or(&agent.conversation, &agent.id)).await?;
        if !chat.session.is_empty() {
            self.session = Some(client.find_session(&chat.session).await?);
        }
        self.chat = Some(chat);
        Ok(())
    }

    async fn add_session(&mut self, client: &Client, session: Session) -> Result<()> {
        if !session.agent.is_empty() {
            self.agent = Some(client.find_agent(&session.agent).await?);
        }
        (self.chat, self.session) = (Some(client.chat(&session.id).await?), Some(session));
        Ok(())
    }

    async fn find_terminal(&mut self, client: &Client, agent: Option<&str>) -> Result<()> {
        let mut running = client.terminals(Options::default()).await?;
        running.retain(Terminal::is_running);
        let has_session = |terminal: &&Terminal| {
            let session = self.session.as_ref().filter(|session| session.id == terminal.session);
            // A shell goes on after the session in it has ended.
            session
                .is_some_and(|session| session.state != State::Ended || terminal.kind == TerminalKind::Agent)
        };
        let agents = || running.iter().find(|terminal| Some(&*terminal.agent) == agent);
        self.terminal = running.iter().find(has_session).or_else(agents).cloned();
        Ok(())
    }

    pub fn is_in_terminal(&self) -> bool {
        self.terminal.as_ref().is_some_and(Terminal::is_running)
    }

    pub fn is_at_work(&self) -> bool {
        self.session.as_ref().is_some_and(|session| matches!(session.state, State::Thinking | State::Working))
    }

    /// Its turn runs or waits, in a process that Bullpen can tell to stop.
    pub fn can_be_interrupted(&self) -> bool {
        let is_busy = self.session.as_ref().is_some_and(|session| session.state.is_busy());
        is_busy && self.run.is_none() && (self.route() == ChatRoute::Own || self.is_in_terminal())
    }

    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref().map(|(run, _)| run)
    }

    /// The transcript that it shows, if it has one.
    pub fn thread(&self) -> Option<Thread> {
        match (self.run(), &self.session) {
            (Some(run), _) => Some(Thread { session: run.session.clone(), run: Some(run.id.clone()) }),
            (None, session) => Some(Thread { session: session.as_ref()?.id.clone(), run: None }),
        }
    }

    /// Whom a message is for: the very conversation that is shown, if there is one.
    pub fn addressee(&self) -> Option<&str> {
        self.chat.as_ref()?;
        self.session
            .as_ref()
            .map(|session| &*session.id)
            .or(self.agent.as_ref().map(|agent| words::or(&agent.conversation, &agent.id)))
    }

    pub fn route(&self) -> ChatRoute {
        self.chat.as_ref().map_or(ChatRoute::Unknown, |chat| chat.route)
    }

    /// It is the agent's own conversation, with or without a process.
    pub fn is_agents_own(&self) -> bool {
        self.agent
            .as_ref()
            .is_some_and(|agent| self.session.as_ref().is_none_or(|one| one.id == agent.conversation))
    }

    /// The work of its session or its agent. A run has none of its own.
    pub fn review<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Review> {
        let session = self.session.as_ref().map_or("", |session| &session.id);
        let agent = self.agent.as_ref().filter(|_| self.is_agents_own()).map_or("", |agent| &agent.id);
        if self.run.is_some() { None } else { snapshot.review_of(session, agent) }
    }

    /// The name of the program that has the conversation.
    pub fn program(&self) -> &str {
        let agents = self.agent.as_ref().map(|agent| &*agent.program);
        self.session
            .as_ref()
            .map(|session| &*session.program)
            .filter(|name| !name.is_empty())
            .or(agents)
            .unwrap_or_default()
    }

    pub fn folder(&self) -> &str {
        let agents = || self.agent.as_ref().map(|agent| &*agent.cwd);
        let terminals = || self.terminal.as_ref().map(|terminal| &*terminal.cwd);
        self.session
            .as_ref()
            .map(|session| &*session.folder)
            .or_else(agents)
            .or_else(terminals)
            .unwrap_or_default()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Thread {
    pub session: String,
    pub run: Option<String>,
}

impl Thread {
    pub fn options(&self) -> Options {
        Options::default().with_some("run", self.run.clone())
    }
}
