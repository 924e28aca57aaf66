//! What the protocol leaves to each program.

use std::path::Path;
use std::process::Command;

use async_trait::async_trait;
use bullpen_agent::Executable;
use bullpen_agent::driver::ChatLaunch;
use bullpen_agent::json::Object;
use bullpen_agent::trust::JsonRecord;
use bullpen_core::Time;
use bullpen_dbus::{DEFAULT_MODE, Error, Mode};

use crate::journal::Charge;

/// The defaults are those of a program that Bullpen knows nothing more about.
#[async_trait]
pub trait Profile: Send + Sync {
    /// Bullpen cannot make such a program ask, so its one mode promises nothing.
    fn modes(&self) -> Vec<Mode> {
        vec![Mode::new(DEFAULT_MODE, "Its own settings", "Asks whenever the program's own settings say so")]
    }

    /// The program's own id for each mode, if the protocol can switch it. Any other change takes a new process.
    fn own_modes(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// The files and folders that it loads from the folder that it works in, if those are known.
    fn configuration(&self) -> Option<&'static [&'static str]> {
        None
    }

    /// The program's own record of the folders that the user trusts, if it has one.
    fn trust_record(&self, _users_home: &Path) -> Option<JsonRecord> {
        None
    }

    /// What a session sets for its own children.
    fn markers(&self) -> &'static [&'static str] {
        &[]
    }

    async fn prepare(&self, _: &Executable, _: &ChatLaunch<'_>, _: &mut Command) -> Result<(), Error> {
        Ok(())
    }

    /// Programs mean different things by the `usage` of a turn, so it counts only for one that was measured.
    fn counts_tokens(&self) -> bool {
        false
    }

    fn charges(&self, _turn: &EndedTurn<'_>) -> Vec<Charge> {
        Vec::new()
    }
}

pub struct EndedTurn<'a> {
    /// The id of the message that began it.
    pub id: &'a str,
    /// The program's own id for the session.
    pub session: &'a str,
    pub model: &'a str,
    /// When the turn before it ended, or else when the process was started.
    pub since: Time,
    /// The reply to `session/prompt`.
    pub result: &'a Object<'a>,
}

pub struct Unknown;

impl Profile for Unknown {}
