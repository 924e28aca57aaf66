//! Answers that take more than one source: the board for the present, and the store and the
//! indexes for the past. Where they disagree, the board is right.

mod conversation;
mod decisions;
mod sessions;
mod specialists;
mod usage;

use bullpen_core::SessionId;
use bullpen_dbus::{Agent, Error};

pub use self::sessions::{MAX_PAST_SESSIONS, SessionFilter};
use crate::daemon::Daemon;

pub fn session_id(id: &str) -> Result<SessionId, Error> {
    SessionId::new(id).ok_or_else(|| Error::NoSuchSession(format!("no session has the id \"{id}\"")))
}

impl Daemon {
    pub async fn find_agent(&self, query: &str) -> Result<Agent, Error> {
        self.team.reload().await?;
        let agents = self.board.snapshot().agents;
        let lowered = query.trim().to_lowercase();
        let tiers: [Fits<'_, Agent>; 3] =
            [&|agent| agent.id == query, &|agent| agent.name.to_lowercase() == lowered, &|agent| {
                agent.id.starts_with(query)
            }];
        let agent = choose(query, "agents", &agents, &tiers)?.cloned();
        agent.ok_or_else(|| Error::NoSuchAgent(format!("no agent has the id or name \"{query}\"")))
    }
}

pub type Fits<'a, T> = &'a (dyn Fn(&T) -> bool + Sync);

/// The one candidate that fits the first of the `tiers` that any does.
pub fn choose<'a, T>(
    query: &str,
    kind: &str,
    candidates: &'a [T],
    tiers: &[Fits<'_, T>],
) -> Result<Option<&'a T>, Error> {
    if query.is_empty() {
        return Err(Error::InvalidArgument(format!("name one of the {kind} by its id or its name")));
    }
    let mut fitting = tiers.iter().map(|fits| candidates.iter().filter(|one| fits(one)).collect::<Vec<_>>());
    match fitting.find(|tier| !tier.is_empty()).as_deref() {
        None => Ok(None),
        Some([only]) => Ok(Some(only)),
        Some(several) => {
            Err(Error::Ambiguous(format!("\"{query}\" fits {} {kind}; give more of the id", several.len())))
        }
    }
}
