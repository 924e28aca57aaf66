//! The same transitions, as the bus, the MCP tools and the plugin's commands ask for them.

use bullpen_claude::hook::OwnCommand;
use bullpen_core::{Shift, one_line};
use bullpen_dbus::{Error, FOCUS_TOOL, Session, WORK_TOOL};
use serde_json::{Map, Value};

use super::Aims;
use crate::daemon::{Daemon, off_thread};
use crate::hive::{Arguments, Speaker};
use crate::wire;

pub enum Wish {
    Work { action: String, intent: String },
    Focus { action: String, change: String, task: String },
}

impl Wish {
    /// With no words it is `status`.
    pub fn typed(command: OwnCommand, words: &str) -> Self {
        let next = |words: &str| {
            let (first, rest) = words.trim().split_once(char::is_whitespace).unwrap_or((words.trim(), ""));
            (first.to_owned(), rest.trim().to_owned())
        };
        let (action, rest) = next(if words.trim().is_empty() { "status" } else { words });
        match command {
            OwnCommand::Work => Self::Work { action, intent: unquoted(&rest) },
            OwnCommand::Focus => {
                let (change, task) = next(&rest);
                Self::Focus { action, change: unquoted(&change), task: unquoted(&task) }
            }
        }
    }

    /// `None` for `status`.
    fn into_shift(self, aims: &Aims, folder: &str) -> Result<Option<Shift>, Error> {
        let unknown = |action: &str, forms| {
            Error::InvalidArgument(format!(
                "cannot do \"{}\" like that; write one of: {forms}",
                one_line(action)
            ))
        };
        Ok(Some(match self {
            Self::Work { action, intent } => match (&*action, intent.is_empty()) {
                ("status", true) => return Ok(None),
                ("set", _) => Shift::SetWork(intent),
                ("validate", true) => Shift::Validate,
                ("clear", true) => Shift::ClearWork,
                _ => return Err(unknown(&action, "status, set INTENT, validate, clear")),
            },
            Self::Focus { action, change, task } => match (&*action, change.is_empty() && task.is_empty()) {
                ("status", true) => return Ok(None),
                ("set", _) => Shift::SetFocus(aims.find_task(folder, &change, &task)?),
                ("replace", _) => Shift::ReplaceFocus(aims.find_task(folder, &change, &task)?),
                ("clear", true) => Shift::ClearFocus,
                _ => return Err(unknown(&action, "status, set CHANGE TASK, replace CHANGE TASK, clear")),
            },
        }))
    }
}

fn unquoted(text: &str) -> String {
    let inside =
        |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    ['"', '\''].into_iter().find_map(inside).unwrap_or(text).to_owned()
}

impl Daemon {
    /// Returns the session as it is afterwards.
    pub async fn grant(&self, session: &str, wish: Wish) -> Result<Session, Error> {
        let (mut session, aims) = (self.find_session(session).await?, self.aims.clone());
        let granting = move || {
            let folder = if session.cwd.is_empty() { session.folder.clone() } else { session.cwd.clone() };
            wish.into_shift(&aims, &folder)?.map(|shift| aims.shift(&session.id, shift)).transpose()?;
            let aim = aims.board.aim(&session.id).unwrap_or_default();
            let project = aim.focus.as_ref().and_then(|_| aims.projects.read_files(&folder).ok());
            wire::aim_session(&mut session, &aim, project.as_deref());
            Ok(session)
        };
        off_thread(granting).await?
    }

    /// The id of the session that speaks.
    pub fn own_session(&self, speaker: Option<&Speaker>) -> Result<String, Error> {
        let own = if let Some(Speaker::Session(pid)) = speaker { self.board.session_of(*pid) } else { None };
        own.ok_or_else(|| {
            let reason = "this call comes from no Claude Code session; name one, as with `--session`";
            Error::NoSuchSession(reason.to_owned())
        })
    }

    /// Any of the MCP server's tools.
    pub async fn call_tool(
        &self,
        speaker: Speaker,
        tool: &str,
        arguments: Map<String, Value>,
        folder: Option<String>,
    ) -> Result<String, Error> {
        if ![WORK_TOOL, FOCUS_TOOL].contains(&tool) {
            return self.hive.call(speaker, tool, arguments, folder).await;
        }
        let mut given = Arguments(arguments);
        // Every shift is safe to repeat without one.
        given.take(&["key"]);
        let mut text = |key| given.optional_text(&[key]).unwrap_or_default();
        let action = text("action");
        let (wish, keys) = match tool {
            WORK_TOOL => (Wish::Work { action, intent: text("intent") }, &["action", "intent"][..]),
            _ => (
                Wish::Focus { action, change: text("change"), task: text("task") },
                &["action", "change", "task"][..],
            ),
        };
        let valid = || keys.iter().map(|key| (*key).to_owned()).collect();
        given.finish(valid).map_err(|error| Error::InvalidArgument(error.to_string()))?;
        let session = self.own_session(Some(&speaker))?;
        Ok(self.grant(&session, wish).await?.aim_json().to_string())
    }
}
