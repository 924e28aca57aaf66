//! What a tool's input says about the call.

use bullpen_agent::purpose;
use bullpen_agent::tool::{on_one_line, relative, target_of};
use bullpen_core::{Assignment, Call, Fact, Purpose, RunId, WaitKind};

use bullpen_agent::json::Object;

#[rustfmt::skip]
const READING_TOOLS: &[&str] = &[
    "Read", "Grep", "Glob", "LS", "LSP", "NotebookRead", "WebFetch", "WebSearch", "ToolSearch", "Skill",
    "TaskOutput", "BashOutput", "TaskList", "TaskGet", "ListMcpResourcesTool", "ReadMcpResourceTool",
];
pub(crate) const FILE_KEYS: &[&str] = &["file_path", "notebook_path"];

/// A file under `cwd` is named relative to it.
pub(crate) fn call(name: &str, input: &Object<'_>, cwd: &str) -> Call {
    let first = |keys: &[&str]| keys.iter().find_map(|key| input.text(key));
    match name {
        "AskUserQuestion" => {
            let question = input.objects("questions").first().and_then(|first| first.text("question"));
            Call::new(name, &question.unwrap_or_default(), WaitKind::Question)
        }
        "ExitPlanMode" => Call::new(name, "", WaitKind::Plan),
        _ => {
            let target = match first(FILE_KEYS) {
                Some(file) => relative(&file, cwd).to_owned(),
                None if let Some(command) = input.text("command") => on_one_line(&command),
                None => target_of(input),
            };
            let is_shell = name == "Bash";
            let purpose = match edited_file(name, input) {
                Some(file) => purpose::of_edit(&file),
                None if is_shell => purpose::of_command(&input.string("command")),
                None => purpose_of(name),
            };
            Call::new(&display_name(name), &target, WaitKind::Permission).for_purpose(purpose, is_shell)
        }
    }
}

pub(crate) fn skill(name: &str, input: &Object<'_>) -> Option<String> {
    input.text("skill").filter(|_| name == "Skill").map(|skill| skill.trim_start_matches('/').to_owned())
}

/// Whom a call of a specialist calls, and what for.
pub(crate) fn assignment(name: &str, input: &Object<'_>) -> Option<Assignment> {
    matches!(name, "Agent" | "Task").then(|| Assignment {
        specialist: input.text("subagent_type").map_or("general-purpose".to_owned(), String::from),
        description: input.string("description"),
        ..Assignment::default()
    })
}

/// What goes on after a call, from the tool's own account of its result.
pub(crate) fn left_running(command: &str, details: &Object<'_>) -> Option<Fact> {
    if details.is("status", "teammate_spawned") {
        return Some(Fact::Leads);
    }
    // A monitor is a command in the background too.
    let monitor = || details.text("taskId").filter(|_| details.has("timeoutMs"));
    Some(Fact::ShellStarted {
        id: RunId::new(&details.text("backgroundTaskId").or_else(monitor)?)?,
        command: command.to_owned(),
    })
}

pub(crate) fn edited_file(name: &str, input: &Object<'_>) -> Option<String> {
    let edits = matches!(name, "Edit" | "MultiEdit" | "NotebookEdit" | "Write");
    FILE_KEYS.iter().filter(|_| edits).find_map(|key| input.text(key)).map(String::from)
}

fn purpose_of(name: &str) -> Purpose {
    match name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
        Some((_, tool)) => purpose::of_mcp_tool(tool),
        None if matches!(name, "Agent" | "Task") => Purpose::Delegates,
        None if READING_TOOLS.contains(&name) => Purpose::Reads,
        None => Purpose::Other,
    }
}

fn display_name(name: &str) -> String {
    match name.strip_prefix("mcp__") {
        Some(server_and_tool) => server_and_tool.replacen("__", ".", 1),
        None if name == "Task" => "Agent".to_owned(),
        None => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_is_summed_up_by_what_it_works_on() {
        for (name, input, summary) in [
            ("Bash", r#"{"description":"Test","command":"npm\n  test"}"#, "Bash: npm ⏎ test"),
            ("Edit", r#"{"file_path":"/w/app/src/a.ts"}"#, "Edit: src/a.ts"),
            ("Read", r#"{"file_path":"/w/apple/a.ts"}"#, "Read: /w/apple/a.ts"),
            ("Grep", r#"{"path":"src","pattern":"todo"}"#, "Grep: todo"),
            ("Task", r#"{"prompt":"Look","description":"Find uses"}"#, "Agent: Find uses"),
            ("AskUserQuestion", r#"{"questions":[{"question":"Red?"}]}"#, "AskUserQuestion: Red?"),
            ("mcp__db__run", r#"{"query":"select 1"}"#, "db.run: select 1"),
            ("Later", r#"{"command":["not","text"]}"#, "Later"),
        ] {
            assert_eq!(call(name, &Object::parse(input).unwrap(), "/w/app").summary(), summary);
        }
    }
}
