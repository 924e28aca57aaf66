//! OpenCode.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use async_trait::async_trait;
use bullpen_agent::Executable;
use bullpen_agent::driver::ChatLaunch;
use bullpen_agent::json::{Object, printed};
use bullpen_dbus::{ALLOW_ALL, AUTO_EDIT, DEFAULT_MODE, Error, Mode, data_home};
use rusqlite::{Connection, OpenFlags, params};
use serde_json::{Map, Value, json};

use crate::journal::Charge;
use crate::profile::{EndedTurn, Profile};

const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

#[derive(Default)]
pub struct OpenCode {
    /// By the user's own variables, once a process has been started with those.
    data_home: OnceLock<PathBuf>,
}

#[async_trait]
impl Profile for OpenCode {
    fn modes(&self) -> Vec<Mode> {
        vec![
            Mode::new(DEFAULT_MODE, "Ask first", "Asks before commands and edits"),
            Mode::new(AUTO_EDIT, "Auto-edit", "Edits files, and asks before commands"),
            Mode::new(ALLOW_ALL, "Allow all", "Runs commands and edits without asking"),
        ]
    }

    fn configuration(&self) -> Option<&'static [&'static str]> {
        Some(&["opencode.json", "opencode.jsonc", ".opencode"])
    }

    fn markers(&self) -> &'static [&'static str] {
        &["OPENCODE", "OPENCODE_PID", "OPENCODE_PERMISSION"]
    }

    /// OpenCode asks for nothing unless its settings say so. A mode sets the rule for whatever those leave open.
    async fn prepare(
        &self,
        opencode: &Executable,
        launch: &ChatLaunch<'_>,
        command: &mut Command,
    ) -> Result<(), Error> {
        if let Some(folder) = opencode.environment.get("XDG_DATA_HOME") {
            self.data_home.get_or_init(|| folder.into());
        }
        let output = opencode.run_in(launch.cwd, &["debug", "config"], "", Executable::PATIENCE).await?;
        let settings: Value = printed(&String::from_utf8_lossy(&output.stdout)).ok_or_else(|| {
            let reason = bullpen_core::one_line(&String::from_utf8_lossy(&output.stderr));
            Error::Failed(format!("OpenCode cannot read its settings: {reason}"))
        })?;
        let rules = |tool, asks| rules(&settings["permission"], tool, asks);
        let wanted = json!({"bash": rules("bash", launch.mode != ALLOW_ALL), "edit": rules("edit", launch.mode == DEFAULT_MODE)});
        // The last rule that fits wins, and a merge keeps the earlier order. So the user's are first replaced by a word.
        let own = opencode.environment.get(CONFIG_VARIABLE).and_then(|own| own.to_str()?.parse().ok());
        let mut first: Value = own.filter(Value::is_object).unwrap_or_else(|| json!({}));
        first["permission"] = json!({"bash": "ask", "edit": "ask"});
        command.env(CONFIG_VARIABLE, first.to_string()).env("OPENCODE_PERMISSION", wanted.to_string());
        Ok(())
    }

    fn counts_tokens(&self) -> bool {
        true
    }

    /// The protocol tells only of a turn's last request, so its own database is read.
    fn charges(&self, turn: &EndedTurn<'_>) -> Vec<Charge> {
        let read = || {
            let folder = self.data_home.get().cloned().or(data_home().ok()).unwrap_or_default();
            let database = Connection::open_with_flags(
                folder.join("opencode/opencode.db"),
                OpenFlags::SQLITE_OPEN_READ_ONLY,
            )?;
            let mut replies = database.prepare(
                "WITH RECURSIVE family (id) AS (SELECT ?1 UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
                 SELECT message.id, data FROM family JOIN message ON session_id = family.id WHERE time_created >= ?2",
            )?;
            let rows = replies.query_map(params![turn.session, turn.since.0], |row| {
                Ok(charge(row.get(0)?, row.get_ref(1)?.as_str()?))
            })?;
            rows.filter_map(Result::transpose).collect::<rusqlite::Result<_>>()
        };
        read()
            .inspect_err(|error| tracing::warn!("cannot read OpenCode's tokens: {error}"))
            .unwrap_or_default()
    }
}

/// The rule for everything, and after it the user's own patterns. What the user denies stays denied.
fn rules(own: &Value, tool: &str, asks: bool) -> Value {
    let for_all = [&own[tool]["*"], &own[tool], &own["*"], own].into_iter().find_map(Value::as_str);
    let rule = if for_all == Some("deny") {
        "deny"
    } else if asks {
        "ask"
    } else {
        "allow"
    };
    let mut rules = Map::from_iter([("*".to_owned(), rule.into())]);
    rules.extend(
        own[tool]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(pattern, _)| *pattern != "*")
            .map(|(pattern, rule)| (pattern.clone(), rule.clone())),
    );
    rules.into()
}

fn charge(id: String, data: &str) -> Option<Charge> {
    let reply = Object::parse(data)?;
    let tokens = reply.object("tokens");
    let charge = Charge {
        id,
        model: reply.string("modelID"),
        input: tokens.number("input"),
        output: tokens.number("output") + tokens.number("reasoning"),
        cache_read: tokens.object("cache").number("read"),
        cache_write: tokens.object("cache").number("write"),
        usd: reply.get("cost").unwrap_or(0.0),
    };
    (charge.input + charge.output + charge.cache_read > 0).then_some(charge)
}
