//! Pi's own tools.

use bullpen_agent::json::Object;
use bullpen_agent::tool::{ToolUse, diff};
use bullpen_dbus::CallKind;

pub fn used(name: &str, input: &Object<'_>) -> ToolUse {
    let file = input.string("path");
    let replacement = |edit: &Object<'_>| diff(&edit.string("oldText"), &edit.string("newText"));
    let used = match name {
        "bash" => ToolUse::command(&input.string("command")),
        // Older versions have one replacement, beside the path.
        "edit" => {
            ToolUse::edit(&file, input.objects("edits").iter().chain([input]).map(replacement).collect())
        }
        "write" => {
            ToolUse { tool: "Write".to_owned(), ..ToolUse::edit(&file, diff("", &input.string("content"))) }
        }
        "read" => ToolUse { tool: "Read".to_owned(), kind: CallKind::Read, file, ..ToolUse::default() },
        "grep" | "find" | "ls" => ToolUse::other(name, CallKind::Search, input),
        // Its arguments are the prose of a run.
        "taskflow" => ToolUse {
            tool: "Taskflow".to_owned(),
            target: input.string("name"),
            ..ToolUse::other(name, CallKind::Other, input)
        },
        _ => ToolUse::other(name, CallKind::Other, input),
    };
    ToolUse { input: input.to_json(), ..used }
}
