//! An agent's conversation goes where the user takes it in a terminal: to a new one in the agent's own
//! terminal, and through `/clear` or `/resume` in any terminal that has it open.

use std::collections::HashMap;

use bullpen_dbus::{Agent, Object, Session, SessionHost, Snapshot};

use super::Chats;
use super::target::Target;
use crate::live_state::{LiveState, Update};

/// The terminal's process that last had an agent's conversation open.
struct Holder {
    conversation: String,
    pid: u32,
    started_usec: u64,
}

pub async fn follow_terminals(live_state: LiveState, chats: Chats) {
    let mut feed = live_state.feed();
    let mut holders = HashMap::new();
    loop {
        let snapshot = live_state.snapshot();
        for agent in &snapshot.agents {
            let Some(next) = moved_to(agent, &snapshot, &mut holders) else { continue };
            if let Err(error) = chats.bind(Target::of_session(Some(agent.clone()), next.clone())).await {
                tracing::warn!("{} cannot follow its terminal: {}", agent.name, error.message());
            }
        }
        // Only an arrival or a move matters, and most updates are a known session's change of state.
        loop {
            let is_news = match feed.next().await {
                Update::Object(object) => match &*object {
                    Object::Session(session) => snapshot
                        .sessions
                        .iter()
                        .all(|known| (&known.id, &known.continues) != (&session.id, &session.continues)),
                    Object::Agent(agent) => snapshot
                        .agents
                        .iter()
                        .all(|known| (&known.id, &known.conversation) != (&agent.id, &agent.conversation)),
                    Object::Terminal(terminal) if !terminal.agent.is_empty() => snapshot
                        .terminals
                        .iter()
                        .all(|known| (&known.id, &known.session) != (&terminal.id, &terminal.session)),
                    _ => false,
                },
                Update::Snapshot(_) => true,
                Update::Stopping => return,
                _ => false,
            };
            if is_news {
                break;
            }
        }
    }
}

fn moved_to<'a>(
    agent: &Agent,
    Snapshot { sessions, terminals, .. }: &'a Snapshot,
    holders: &mut HashMap<String, Holder>,
) -> Option<&'a Session> {
    let in_terminal =
        |id: &str| sessions.iter().find(|session| session.id == id && session.host == SessionHost::Terminal);
    if let Some(job) = sessions
        .iter()
        .find(|session| !session.continues.is_empty() && session.continues == agent.conversation)
    {
        return Some(job);
    }
    let own_terminal = terminals.iter().find(|terminal| terminal.is_running() && terminal.agent == agent.id);
    if let Some(terminal) = own_terminal {
        return in_terminal(&terminal.session)
            .filter(|session| session.id != agent.conversation && !session.is_unstarted());
    }
    if let Some(Session { id, pid, started_usec, .. }) = in_terminal(&agent.conversation) {
        let holder = Holder { conversation: id.clone(), pid: *pid, started_usec: *started_usec };
        holders.insert(agent.id.clone(), holder);
        return None;
    }
    let holder = holders.get(&agent.id).filter(|holder| holder.conversation == agent.conversation)?;
    sessions.iter().find(|session| (session.pid, session.started_usec) == (holder.pid, holder.started_usec))
}
