//! Changing what a session works towards, as the bus, the MCP tools and the plugin's commands ask for it.

use bullpen_agent::discovery::OwnCommand;
use bullpen_base::task::off_thread;
use bullpen_core::{Shift, one_line};
use bullpen_dbus::{Error, FOCUS_TOOL, Session, WORK_TOOL};
use bullpen_hive::{Arguments, Hive, Speaker};
use serde_json::{Map, Value};

use crate::live_state::LiveState;
use crate::lookup::Sessions;
use crate::objectives::Objectives;

pub enum ObjectiveCommand {
    Work { action: String, intent: String },
    Focus { action: String, change: String, task: String },
}

impl ObjectiveCommand {
    /// A command that the user has typed. With no words it is `status`.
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
    fn into_shift(self, objectives: &Objectives, folder: &str) -> Result<Option<Shift>, Error> {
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
                ("set", _) => Shift::SetFocus(objectives.find_task(folder, &change, &task)?),
                ("replace", _) => Shift::ReplaceFocus(objectives.find_task(folder, &change, &task)?),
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

#[derive(Clone)]
pub struct Focusing {
    pub objectives: Objectives,
    pub sessions: Sessions,
    pub live_state: LiveState,
}

impl Focusing {
    /// Returns the session as it is afterwards.
    pub async fn carry_out(&self, session: &str, command: ObjectiveCommand) -> Result<Session, Error> {
        let (mut session, objectives) = (self.sessions.find(session).await?, self.objectives.clone());
        let shifting = move || {
            let folder = if session.cwd.is_empty() { session.folder.clone() } else { session.cwd.clone() };
            if let Some(shift) = command.into_shift(&objectives, &folder)? {
                objectives.shift([(&session.id, shift)])?;
            }
            objectives.complete(&mut session, &folder);
            Ok(session)
        };
        off_thread(shifting).await?
    }

    /// The id of the session that speaks.
    pub fn own_session(&self, speaker: Option<&Speaker>) -> Result<String, Error> {
        let own = match speaker {
            Some(Speaker::Session(pid)) => self.live_state.session_of(*pid),
            Some(Speaker::Conversation(id)) => Some(id.clone()),
            _ => None,
        };
        own.ok_or_else(|| {
            let reason = "this call comes from no session; name one, as with `--session`";
            Error::NoSuchSession(reason.to_owned())
        })
    }

    /// Calls any of the MCP server's tools. Two are about the focus, and the rest are the hive's.
    pub async fn call_tool(
        &self,
        hive: &Hive,
        speaker: Speaker,
        tool: &str,
        arguments: Map<String, Value>,
        folder: Option<String>,
    ) -> Result<String, Error> {
        if ![WORK_TOOL, FOCUS_TOOL].contains(&tool) {
            return hive.call(speaker, tool, arguments, folder).await;
        }
        let mut given = Arguments(arguments);
        // Every shift is safe to repeat without one.
        given.take("key");
        let mut text = |key| given.optional_text(key).unwrap_or_default();
        let action = text("action");
        let (command, keys) = match tool {
            WORK_TOOL => {
                (ObjectiveCommand::Work { action, intent: text("intent") }, &["action", "intent"][..])
            }
            _ => (
                ObjectiveCommand::Focus { action, change: text("change"), task: text("task") },
                &["action", "change", "task"][..],
            ),
        };
        let valid = || keys.iter().map(|key| (*key).to_owned()).collect();
        given.finish(valid).map_err(|error| Error::InvalidArgument(error.to_string()))?;
        let session = self.own_session(Some(&speaker))?;
        Ok(self.carry_out(&session, command).await?.aim_json().to_string())
    }
}
