//! What the user has chosen by a call: each agent's mode and model, and the notifications.

use bullpen_dbus::{Agent, Error, Switches};
use rusqlite::{OptionalExtension, params};

use super::DEFAULT_MODE;
use super::{Inner, Team};
use crate::daemon::failed;
use crate::database::Rows;

const KINDS: [&str; 4] = ["waits", "errors", "finished", "details"];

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
            let sql = "INSERT INTO choices VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
                       SET declared_mode = ?3, mode = coalesce(?4, mode), model = coalesce(?5, model)";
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

    /// Forgets the choices of whoever has gone or moved, so that Allow all never passes to the next
    /// agent with that id. A mode also gives way to a later edit of `agents.yaml`.
    pub(super) fn apply_choices(&self, agents: &mut [Agent]) -> rusqlite::Result<()> {
        let rows: Vec<(String, String, String)> =
            self.database
                .rows("SELECT agent, folder, declared_mode FROM choices", [], |row| row.try_into())?;
        for (id, folder, declared) in rows {
            match agents.iter().find(|agent| agent.id == id && agent.cwd == folder) {
                None => self.database.execute("DELETE FROM choices WHERE agent = ?", [id])?,
                Some(agent) if agent.permission_mode != declared => self.database.execute(
                    "UPDATE choices SET mode = NULL, declared_mode = ? WHERE agent = ?",
                    [&agent.permission_mode, &id],
                )?,
                Some(_) => 0,
            };
        }
        let mut one = self.database.prepare_cached("SELECT mode, model FROM choices WHERE agent = ?")?;
        for agent in agents {
            let chosen = one.query_row([&agent.id], |row| row.try_into()).optional()?;
            let (mode, model): (Option<String>, Option<String>) = chosen.unwrap_or_default();
            agent.permission_mode = mode.unwrap_or(agent.permission_mode.clone());
            agent.model = model.unwrap_or_default();
        }
        Ok(())
    }
}
