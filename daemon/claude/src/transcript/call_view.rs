//! A tool call as a person reads it: what kind of thing it does, and to what.

use bullpen_dbus::{CallKind, CallStatus};

use super::checklist;
use super::line::{Line, REFUSAL, ToolResult};
use bullpen_agent::json::Object;
use bullpen_agent::prompt::PLAIN_DENIAL;
use bullpen_agent::tool::{arguments, diff};

/// In a refusal that was typed in the terminal, the user's words follow this.
const USERS_WORDS: &str = "the user said:";

pub(super) fn kind(name: &str) -> CallKind {
    match name {
        "Bash" | "PowerShell" | "Monitor" => CallKind::Command,
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => CallKind::Edit,
        "Read" | "NotebookRead" => CallKind::Read,
        "Grep" | "Glob" | "LS" | "WebSearch" | "ToolSearch" => CallKind::Search,
        "WebFetch" => CallKind::Fetch,
        "TodoWrite" | "TaskCreate" | "TaskUpdate" | "TaskList" => CallKind::Checklist,
        "ExitPlanMode" => CallKind::Plan,
        "AskUserQuestion" => CallKind::Question,
        _ => CallKind::Other,
    }
}

/// As far as the input tells it.
pub(super) fn detail_of_call(name: &str, input: &Object<'_>) -> String {
    let replacement = |edit: &Object<'_>| diff(&edit.string("old_string"), &edit.string("new_string"));
    match (kind(name), name) {
        (CallKind::Command, _) => input.string("command"),
        (_, "Edit") => replacement(input),
        (_, "MultiEdit") => input.objects("edits").iter().map(replacement).collect(),
        (_, "Write") => diff("", &input.string("content")),
        (_, "NotebookEdit") => diff("", &input.string("new_source")),
        (CallKind::Checklist, _) => checklist::of_items(&input.objects("todos")),
        (CallKind::Plan, _) => input.string("plan"),
        (CallKind::Question, _) => lines(input.objects("questions").iter().map(|one| one.string("question"))),
        (CallKind::Other, _) => arguments(&serde_json::from_str(&input.to_json()).unwrap_or_default()),
        _ => String::new(),
    }
}

/// The result knows the lines round an edit and where they are, and a plan as it was approved.
pub(super) fn detail_of_result(result: &ToolResult<'_>) -> String {
    let hunk = |hunk: &Object<'_>| {
        let [old, old_lines, new, new_lines] =
            ["oldStart", "oldLines", "newStart", "newLines"].map(|key| hunk.get::<u32>(key).unwrap_or(0));
        format!("@@ -{old},{old_lines} +{new},{new_lines} @@\n{}\n", hunk.strings("lines").join("\n"))
    };
    match result.details.text("plan") {
        Some(plan) => plan.into_owned(),
        None => result.details.objects("structuredPatch").iter().map(hunk).collect(),
    }
}

pub(super) fn answer(line: &Line<'_>, result: &ToolResult<'_>) -> String {
    if result.status != CallStatus::Denied {
        let (questions, answers) = (result.details.objects("questions"), result.details.object("answers"));
        return lines(questions.iter().map(|one| answers.string(&one.string("question"))));
    }
    let text = line.fields.text("userFeedback").map_or_else(|| result.text(), String::from);
    match text.split_once(USERS_WORDS) {
        Some((_, words)) => words.trim().to_owned(),
        None if text.starts_with(REFUSAL) || text == PLAIN_DENIAL => String::new(),
        None => text,
    }
}

fn lines(texts: impl Iterator<Item = String>) -> String {
    Vec::from_iter(texts.map(|text| text.replace('\n', " "))).join("\n")
}
