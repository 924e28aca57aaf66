//! Who may call what. A method is for the user alone unless its XML has `org.bullpen.ForAgents`, so a new
//! method is closed to agents until somebody decides otherwise.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::Error;

/// The interfaces and methods that a process inside a session may call. A few check more: `AddAgent` its
/// mode and its trust, `Send` its login, and those of `Terminals` whose terminal it is.
pub const FOR_AGENTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/for_agents.rs"));

static IS_AGENT: AtomicBool = AtomicBool::new(false);

pub fn is_for_agents(interface: &str, method: &str) -> bool {
    FOR_AGENTS.contains(&(interface, method))
}

pub fn refusal_of_agent() -> Error {
    Error::NotAllowed(
        "only the user may do this, and this call comes from inside an agent's session".to_owned(),
    )
}

/// For a client in a session that calls another machine. That daemon cannot see who runs the client, so
/// from now on the client holds itself to the table.
pub fn declare_agent() {
    IS_AGENT.store(true, Relaxed);
}

/// Refuses once [`declare_agent`] has been called.
pub fn check_is_user() -> Result<(), Error> {
    if IS_AGENT.load(Relaxed) { Err(refusal_of_agent()) } else { Ok(()) }
}
