//! Whose work a name stands for.

use std::path::Path;

use bullpen_base::clock::now_usec;
use bullpen_base::repository::top_of;
use bullpen_dbus::{Act, ActKind, Agent, Error, Session, State};
use bullpen_review::{Subject, Who};

use super::Reviewing;
use crate::terminal::Handle;

pub enum Found {
    Work(Subject),
    /// A session that has no snapshots.
    Edits(Author),
    /// A terminal in a folder with no git.
    Folder(Handle),
}

pub struct Author {
    pub name: String,
    /// It is empty for an agent that has no conversation yet.
    pub session: String,
    pub run: Option<String>,
    pub folder: String,
}

impl Author {
    /// Why it has no snapshots.
    pub fn lack(&self) -> String {
        match (&self.run, top_of(self.folder.as_ref())) {
            _ if !Path::new(&self.folder).exists() => format!("The folder of {} has gone", self.name),
            (Some(_), _) => "A run has no snapshots of its own".to_owned(),
            (None, Some(_)) => format!("Bullpen has no snapshots of this work of {}", self.name),
            (None, None) => format!("The folder of {} is in no git repository", self.name),
        }
    }
}

impl Reviewing {
    /// Refuses anybody who has no snapshots.
    pub async fn subject(&self, who: &str) -> Result<Subject, Error> {
        let reason = match self.find(who, None).await {
            Ok(Found::Work(subject)) => return Ok(subject),
            Ok(Found::Edits(author)) => author.lack(),
            Ok(Found::Folder(handle)) => {
                format!("The folder of {} is in no git repository", handle.terminal().name)
            }
            Err(Error::NoSuchAgent(reason)) => {
                return Err(self.fate_of(who).await?.unwrap_or(Error::NoSuchAgent(reason)));
            }
            Err(error) => return Err(error),
        };
        let refusal = Error::InvalidArgument(format!("{reason}, so its changes can only be shown"));
        Err(self.fate_of(who).await?.unwrap_or(refusal))
    }

    /// For work that has been merged or discarded.
    async fn fate_of(&self, who: &str) -> Result<Option<Error>, Error> {
        let is_theirs = |act: &Act| {
            act.kind != ActKind::Revert && (act.agent == who || act.name.eq_ignore_ascii_case(who))
        };
        let act = self
            .reviews
            .acts()
            .await?
            .into_iter()
            .find(is_theirs)
            .filter(|_| self.live_state.agent(who).is_none());
        Ok(act.map(|Act { id, kind, name, .. }| {
            Error::NoSuchAgent(format!(
                "the work of {name} has gone with its {kind}; `bullpen undo {}` brings it back",
                &id[..8]
            ))
        }))
    }

    /// Whoever is at work comes before a worktree that was left, and that before a session that has ended.
    pub(super) async fn find(&self, who: &str, run: Option<String>) -> Result<Found, Error> {
        if run.is_some() {
            let Session { id, name, folder, .. } = self.sessions.find(who).await?;
            return Ok(Found::Edits(Author { name, session: id, run, folder }));
        }
        if who.starts_with(['/', '~']) {
            let folder = bullpen_base::folder::find(who.to_owned()).await?;
            let missing =
                || Error::InvalidArgument(format!("{who} is no linked worktree; name an agent or a session"));
            return self.reviews.find_in(&folder, now_usec()).await.map(Found::Work).ok_or_else(missing);
        }
        let agent = self.agents.find(who).await;
        if let Ok(agent) = &agent
            && (agent.id == who || agent.name.to_lowercase() == who.trim().to_lowercase())
        {
            return self.of_agent(agent).await;
        }
        // An agent's conversation may have no transcript yet, and is then known to nobody else.
        let agents = self.live_state.agents();
        if let Some(agent) =
            agents.iter().find(|one| one.conversation == who && !who.is_empty() && one.session.is_empty())
        {
            return self.of_agent(agent).await;
        }
        if let Some(subject) = self.reviews.find(Who::Review(who)).await? {
            return Ok(Found::Work(subject));
        }
        let session = self.sessions.find(who).await;
        if let Some(live) = session.as_ref().ok().filter(|session| session.state != State::Ended) {
            return self.of_session(live).await;
        }
        if let Ok(handle) = self.terminals.find(who) {
            return self.of_terminal(handle).await;
        }
        if let Some(subject) = self.reviews.find(Who::Worktree(who)).await? {
            return Ok(Found::Work(subject));
        }
        match (session, agent) {
            (Err(Error::NoSuchSession(_)), Err(Error::NoSuchAgent(_))) => Err(Error::NoSuchAgent(format!(
                "no agent, session, terminal or worktree is called \"{who}\"; `bullpen changes` lists the open work"
            ))),
            (Err(Error::NoSuchSession(_)), agent) => self.of_agent(&agent?).await,
            (session, _) => self.of_session(&session?).await,
        }
    }

    async fn of_agent(&self, agent: &Agent) -> Result<Found, Error> {
        let session = if agent.session.is_empty() { &agent.conversation } else { &agent.session }.clone();
        let author = Author { name: agent.name.clone(), session, run: None, folder: agent.cwd.clone() };
        Ok(self.reviews.find(Who::Agent(&agent.id)).await?.map_or(Found::Edits(author), Found::Work))
    }

    async fn of_session(&self, session: &Session) -> Result<Found, Error> {
        let Session { id, name, folder, since_usec, .. } = session;
        let subject = match self.reviews.find(Who::Session(id)).await? {
            None => self.reviews.find_in(folder, *since_usec).await,
            known => known,
        };
        let author = Author { name: name.clone(), session: id.clone(), run: None, folder: folder.clone() };
        Ok(subject.map_or(Found::Edits(author), Found::Work))
    }

    async fn of_terminal(&self, handle: Handle) -> Result<Found, Error> {
        let terminal = handle.terminal();
        for who in [Who::Session(&terminal.session), Who::Agent(&terminal.agent), Who::Terminal(&terminal.id)]
        {
            if let Some(subject) = self.reviews.find(who).await? {
                return Ok(Found::Work(subject));
            }
        }
        Ok(Found::Folder(handle))
    }
}
