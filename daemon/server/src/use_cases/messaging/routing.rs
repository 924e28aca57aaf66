//! Which conversation a name stands for.

use bullpen_core::choices;
use bullpen_dbus::{Agent, Error, Session, SessionHost};

use super::Messaging;
use crate::chat::Target;

/// `1a2b3c4d (Ada 2: Fix the build)`.
fn describe(Session { id, name, title, .. }: &Session) -> String {
    let about = format!("{name}: {title}");
    format!("{} ({})", &id[..id.floor_char_boundary(8)], about.trim_end_matches([':', ' ']))
}

/// A terminal that closed before these is not the one that the user has in mind.
const RECENT_SESSIONS: u32 = 200;

impl Messaging {
    /// An agent's whole id or name comes first, then a session, and then the start of an agent's id.
    pub async fn target(&self, who: &str) -> Result<Target, Error> {
        self.follow_move(self.named(who).await?).await
    }

    /// Refuses a live session that has no way in for a message.
    pub(super) fn check_reachable(&self, target: &Target) -> Result<(), Error> {
        let Some(session) = target.session.as_ref().and_then(|id| self.live_state.session(id)) else {
            return Ok(());
        };
        let name = &session.name;
        match self.live_state.session(&session.lead) {
            _ if session.is_unstarted() => {
                Err(Error::Busy(format!("{name} stands at a dialog in its terminal; answer that there")))
            }
            Some(lead) => Err(Error::InvalidArgument(format!(
                "{name} is a teammate, and takes messages only in its own terminal or from its lead, {}",
                describe(&lead)
            ))),
            None => Ok(()),
        }
    }

    /// A conversation that was moved to the background goes on under another id.
    async fn follow_move(&self, target: Target) -> Result<Target, Error> {
        let Some(session) = target.session.as_ref().filter(|id| !self.live_state.is_live(id)) else {
            return Ok(target);
        };
        Ok(match self.sessions.present(session).await? {
            Some(next) => Target::of_session(target.agent, next),
            None => target,
        })
    }

    async fn named(&self, who: &str) -> Result<Target, Error> {
        // A chat's conversation may have no transcript yet, and is then known to nobody else.
        if let Some(own) = self.chats.of_session(who).map(|chat| chat.record())
            && let agent = own.agent.as_ref().and_then(|id| self.live_state.agent(id))
            && (agent.is_some() || own.specialist.is_some())
        {
            return Ok(Target::of_chat(agent, own));
        }
        let agent = self.agents.find(who).await;
        let is_whole =
            |agent: &Agent| agent.id == who || agent.name.to_lowercase() == who.trim().to_lowercase();
        if !agent.as_ref().is_ok_and(is_whole) {
            match self.sessions.find(who).await {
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
        let agent = self.live_state.agent(&session.agent).filter(|agent| agent.program == session.program);
        let agent = agent.filter(|agent| {
            let own = self.chats.of_agent(agent).map(|chat| chat.record());
            if session.named {
                return own.is_some_and(|own| own.session == session.id);
            }
            let keeps_another = own.is_some_and(|own| own.is_kept && own.session != session.id);
            let is_aside = self.chats.of_session(&session.id).is_some_and(|chat| chat.record().is_aside);
            !keeps_another || (session.host == SessionHost::Bullpen && !is_aside)
        });
        Target::of_session(agent, session)
    }

    /// An agent's conversation is the one in its own terminal, or the one that it keeps. Until it has one, a terminal of its folder
    /// stands in: the one that is open, or else the last that was.
    pub async fn conversation_of(&self, agent: Agent) -> Result<Target, Error> {
        if let Some(session) =
            self.terminals.of_agent(&agent.id).and_then(|own| self.live_state.session(&own.session))
            && !session.is_unstarted()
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
            Some(own) => self.follow_move(Target::of_chat(Some(agent), own)).await?,
            None => Target::of_new_conversation(agent),
        })
    }

    /// A session that the user has named is meant for something else, and so is one that closed before
    /// `since_usec`, when the agent was made.
    async fn stand_in(&self, agent: &Agent, since_usec: u64) -> Result<Option<Session>, Error> {
        let roster = self.live_state.roster();
        let may_stand_in = |session: &Session| {
            let is_theirs = roster.owner(&session.folder).is_some_and(|owner| owner.id == agent.id)
                && session.program == agent.program;
            is_theirs && session.host == SessionHost::Terminal && !session.named && !session.is_unstarted()
        };
        let mut open = self.live_state.snapshot().sessions;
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
        let mut closed = self.sessions.last_ended(RECENT_SESSIONS).await?;
        // One that was never prompted has no title, and nothing to resume.
        closed.retain(|session| {
            may_stand_in(session) && !session.title.is_empty() && session.active_usec > since_usec
        });
        Ok(closed.into_iter().max_by_key(|session| session.active_usec))
    }
}
