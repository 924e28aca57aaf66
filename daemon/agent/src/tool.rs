//! A tool call as a person reads it, whatever its program calls the tool.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use bullpen_core::{Call, Purpose, WaitKind};
use bullpen_dbus::{CallKind, DetailFormat};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use similar::TextDiff;

use crate::json::Object;
use crate::prompt::{View, visible};
use crate::purpose;

/// In order of preference. Tools that we have never seen tend to use the same words.
const TARGET_KEYS: &[&str] =
    &["pattern", "query", "url", "skill", "description", "subject", "to", "path", "prompt"];
/// After this long, a diff is still right and no longer the shortest.
const DIFF_PATIENCE: Duration = Duration::from_millis(200);

/// It is stored as JSON, so a name here is never changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolUse {
    pub tool: String,
    pub kind: CallKind,
    /// What it works on, unless that is its `file`.
    pub target: String,
    /// What this is depends on the kind.
    pub detail: String,
    pub file: String,
    /// The arguments, as JSON.
    pub input: String,
}

impl ToolUse {
    pub fn command(command: &str) -> Self {
        let (tool, target, detail) = ("Bash".to_owned(), on_one_line(command), command.to_owned());
        Self { tool, kind: CallKind::Command, target, detail, ..Self::default() }
    }

    pub fn edit(file: &str, diff: String) -> Self {
        Self {
            tool: "Edit".to_owned(),
            kind: CallKind::Edit,
            detail: diff,
            file: file.to_owned(),
            ..Self::default()
        }
    }

    pub fn other(tool: &str, kind: CallKind, input: &Object<'_>) -> Self {
        let json = input.to_json();
        let detail = match kind {
            CallKind::Other => arguments(&serde_json::from_str(&json).unwrap_or_default()),
            _ => String::new(),
        };
        Self {
            tool: tool.to_owned(),
            kind,
            target: target_of(input),
            detail,
            file: String::new(),
            input: json,
        }
    }

    /// A file under `cwd` is named relative to it.
    pub fn call(&self, cwd: &str) -> Call {
        let purpose = match self.kind {
            CallKind::Command => purpose::of_command(&self.detail),
            CallKind::Edit => purpose::of_edit(&self.file),
            CallKind::Read | CallKind::Search | CallKind::Fetch => Purpose::Reads,
            _ => purpose::of_mcp_tool(&self.tool),
        };
        let target = if self.target.is_empty() { relative(&self.file, cwd) } else { &self.target };
        let asks = if self.kind == CallKind::Question { WaitKind::Question } else { WaitKind::Permission };
        Call::new(&self.tool, target, asks).for_purpose(purpose, self.kind == CallKind::Command)
    }

    /// What the user is shown when they are asked to allow it.
    pub fn view(&self, notes: &str) -> View {
        let (format, detail) = match self.kind {
            CallKind::Command => (DetailFormat::Command, self.detail.clone()),
            CallKind::Edit if !self.detail.is_empty() => (DetailFormat::Diff, self.detail.clone()),
            _ if !self.detail.is_empty() => (DetailFormat::Text, self.detail.clone()),
            _ => (DetailFormat::Text, arguments(&serde_json::from_str(&self.input).unwrap_or_default())),
        };
        View { format, detail: visible(&detail), notes: visible(notes) }
    }
}

/// On one line, whatever follows a comment would read as a part of it.
pub fn on_one_line(command: &str) -> String {
    command.trim().replace('\n', " ⏎ ")
}

pub fn target_of(input: &Object<'_>) -> String {
    TARGET_KEYS.iter().find_map(|key| input.text(key)).unwrap_or_default().into_owned()
}

/// What a file has before it is written whole. It is `None` for one that is there, and cannot be shown.
pub fn replaced_text(present: io::Result<String>) -> Option<String> {
    present
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(String::new()) } else { Err(error) })
        .ok()
}

pub fn diff(before: &str, after: &str) -> String {
    let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(before, after);
    diff.unified_diff().missing_newline_hint(false).to_string()
}

/// One to a line, each with its name.
pub fn arguments(input: &Map<String, Value>) -> String {
    let line = |(name, value): (&String, &Value)| match value.as_str() {
        Some(text) => format!("{name}: {text}"),
        None => format!("{name}: {value}"),
    };
    input.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn relative<'a>(file: &'a str, cwd: &str) -> &'a str {
    Path::new(file).strip_prefix(cwd).ok().and_then(Path::to_str).unwrap_or(file)
}
