//! What the user has chosen by a call: each agent's mode and model.

use bullpen_base::database::Rows;
use bullpen_dbus::{ALLOW_ALL, Agent, DEFAULT_MODE, Error};
use rusqlite::params;

use super::{Agents, Inner};

/// An agent's id, its folder and its declared mode when it was last chosen for, and the chosen mode and model.
type Chosen = (String, String, String, Option<String>, Option<String>);

#[derive(Clone)]
pub enum Choice {
    Mode(String),
    Model(String),
}

impl Agents {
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
}

impl Inner {
    /// A choice holds for the agent with its id and its folder, and a mode gives way to a later edit of
    /// `agents.yaml`. That file may be missing or half written for a moment, so a choice that does not hold
    /// now is kept for when it does again. Only Allow all is forgotten, unless the file is blank.
    pub(super) fn apply_choices(&self, agents: &mut [Agent]) -> rusqlite::Result<()> {
        let sql = "SELECT agent, folder, declared_mode, mode, model FROM choices";
        let rows: Vec<Chosen> = self.database.lock().rows(sql, [], |row| row.try_into())?;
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
                self.database.lock().execute("UPDATE choices SET mode = NULL WHERE agent = ?", [id])?;
            }
        }
        Ok(())
    }
}
