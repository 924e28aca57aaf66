//! What the user has chosen by a call: each agent's mode and model, and the notifications.

use bullpen_dbus::{ALLOW_ALL, Agent, Error, Switches};
use rusqlite::params;

use super::DEFAULT_MODE;
use super::{Inner, Team};
use crate::daemon::failed;
use crate::database::Rows;

const KINDS: [&str; 4] = ["waits", "errors", "finished", "details"];

/// An agent's id, its folder and its declared mode when it was last chosen for, and the chosen mode and model.
type Chosen = (String, String, String, Option<String>, Option<String>);

#[derive(Clone)]
pub enum Choice {
    Mode(String),
    Model(String),
}

impl Team {
    pub async fn choose(&self, id: String, choice: Choice) -> Result<(), Error> {
        self.with_current(move |inner| {
            let Some(folder) =
                inner.agents.iter().find(|agent| agent.id == id).map(|agent| agent.cwd.clone())
            else {
                return Err(Error::NoSuchAgent(format!("no agent has the id \"{id}\"")));
            };
            let declared = inner.declared.good.agents.iter().find(|agent| agent.id == id);
            let declared = declared.map_or(DEFAULT_MODE, |agent| &agent.permission_mode).to_owned();
            let (mode, model) = match choice {
                Choice::Mode(mode) => (Some(mode), None),
                Choice::Model(model) => (None, Some(model)),
            };
            // What was chosen for another folder, or against another declared mode, is not carried over.
            let sql = "INSERT INTO choices VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
                       SET folder = ?2, declared_mode = ?3,
                           mode = coalesce(?4, iif(folder = ?2 AND declared_mode = ?3, mode, NULL)),
                           model = coalesce(?5, iif(folder = ?2, model, NULL))";
            inner.change(sql, params![id, folder, declared, mode, model])
        })
        .await
    }

    pub async fn switches(&self) -> Result<Switches, Error> {
        self.with_current(|inner| inner.switches().map_err(failed)).await
    }

    pub async fn set_switch(&self, kind: String, on: bool) -> Result<(), Error> {
        if !KINDS.contains(&&*kind) {
            return Err(Error::InvalidArgument(format!("\"{kind}\" is not one of {}", KINDS.join(", "))));
        }
        let sql = if on { "DELETE FROM silenced WHERE kind = ?" } else { "REPLACE INTO silenced VALUES (?)" };
        self.with_current(move |inner| inner.change(sql, [kind])).await
    }
}

impl Inner {
    pub(super) fn switches(&self) -> rusqlite::Result<Switches> {
        let mut silenced = self.database.prepare_cached("SELECT 1 FROM silenced WHERE kind = ?")?;
        let [waits, errors, finished, details] =
            KINDS.map(|kind| silenced.exists([kind]).map(|is_off| !is_off));
        Ok(Switches { waits: waits?, errors: errors?, finished: finished?, details: details? })
    }

    /// A choice holds for the agent with its id and its folder, and a mode gives way to a later edit of
    /// `agents.yaml`. That file may be missing or half written for a moment, so a choice that does not hold
    /// now is kept for when it does again. Only Allow all is forgotten, unless the file is blank.
    pub(super) fn apply_choices(&self, agents: &mut [Agent]) -> rusqlite::Result<()> {
        let sql = "SELECT agent, folder, declared_mode, mode, model FROM choices";
        let rows: Vec<Chosen> = self.database.rows(sql, [], |row| row.try_into())?;
        let is_blank = self.declared.good_text.trim().is_empty();
        for (id, folder, declared, mode, model) in rows {
            let is_allow_all = mode.as_deref() == Some(ALLOW_ALL);
            let forgets_mode = match agents.iter_mut().find(|agent| agent.id == id && agent.cwd == folder) {
                None => is_allow_all && !is_blank,
                Some(agent) => {
                    agent.model = model.unwrap_or_default();
                    if agent.permission_mode == declared {
                        agent.permission_mode = mode.unwrap_or(declared);
                        false
                    } else {
                        // A file that is cut short before an agent's mode gives the default one.
                        mode.is_some() && (is_allow_all || agent.permission_mode != DEFAULT_MODE)
                    }
                }
            };
            if forgets_mode {
                self.database.execute("UPDATE choices SET mode = NULL WHERE agent = ?", [id])?;
            }
        }
        Ok(())
    }
}
