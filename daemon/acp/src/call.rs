//! A tool call, and the request to allow one.

use std::io;
use std::path::Path;

use agent_client_protocol_schema::v1::{
    ContentBlock, PermissionOption, PermissionOptionKind as Kind, RequestPermissionOutcome,
    RequestPermissionResponse, SelectedPermissionOutcome, ToolCall, ToolCallContent, ToolKind,
};
use bullpen_agent::json::Object;
use bullpen_agent::prompt::{Answer, NativePrompt, Prompt, View};
use bullpen_agent::tool::{ToolUse, arguments, diff};
use bullpen_dbus::CallKind;
use serde_json::{Value, json};

pub fn used(call: &ToolCall) -> ToolUse {
    let json = call.raw_input.as_ref().map(Value::to_string).unwrap_or_default();
    let (input, title) = (Object::parse(&json).unwrap_or_default(), call.title.clone());
    let of_diff = |content: &ToolCallContent| {
        if let ToolCallContent::Diff(diff) = content { Some(diff.path.clone()) } else { None }
    };
    let file =
        call.content.iter().find_map(of_diff).or(call.locations.first().map(|place| place.path.clone()));
    let file = file.map(|file| file.display().to_string()).unwrap_or_default();
    let named = |tool, kind| {
        let other = ToolUse::other(tool, kind, &input);
        ToolUse {
            target: if other.target.is_empty() { title.clone() } else { other.target.clone() },
            ..other
        }
    };
    let used = match call.kind {
        ToolKind::Execute => ToolUse::command(input.text("command").as_deref().unwrap_or(&title)),
        ToolKind::Edit if !file.is_empty() => ToolUse::edit(&file, diffs(call)),
        _ if let Some(patch) = input.text("patchText") => patch_use(&patch),
        ToolKind::Read if !file.is_empty() => {
            ToolUse { tool: "Read".to_owned(), kind: CallKind::Read, file, ..ToolUse::default() }
        }
        ToolKind::Search => named("Search", CallKind::Search),
        ToolKind::Fetch => named("Fetch", CallKind::Fetch),
        _ => ToolUse::other(call.name.as_ref().unwrap_or(&title), CallKind::Other, &input),
    };
    ToolUse { input: json.clone(), ..used }
}

/// OpenCode gives a patch as a call of no kind, in the format that OpenAI's models write.
fn patch_use(patch: &str) -> ToolUse {
    let file_in = |line: &'_ str| Some(line.strip_prefix("*** ")?.split_once(" File: ")?.1.to_owned());
    let shown = |line: &str| match file_in(line) {
        Some(_) => Some(format!("@@ {} @@\n", line.trim_start_matches("*** "))),
        None => (!["*** Begin Patch", "*** End Patch"].contains(&line)).then(|| format!("{line}\n")),
    };
    ToolUse::edit(
        &patch.lines().find_map(file_in).unwrap_or_default(),
        patch.lines().filter_map(shown).collect(),
    )
}

/// Each file has its name before its changes, if there are several.
pub fn diffs(call: &ToolCall) -> String {
    let all = Vec::from_iter(
        call.content
            .iter()
            .filter_map(|content| if let ToolCallContent::Diff(one) = content { Some(one) } else { None }),
    );
    let name =
        |path: &Path| if all.len() > 1 { format!("@@ {} @@\n", path.display()) } else { String::new() };
    all.iter()
        .map(|one| name(&one.path) + &diff(one.old_text.as_deref().unwrap_or_default(), &one.new_text))
        .collect()
}

pub fn texts(call: &ToolCall) -> String {
    let text = |content: &ToolCallContent| match content {
        ToolCallContent::Content(content) if let ContentBlock::Text(block) = &content.content => {
            Some(block.text.clone())
        }
        _ => None,
    };
    Vec::from_iter(call.content.iter().filter_map(text)).join("\n")
}

#[derive(Debug)]
struct Request {
    view: View,
    options: Vec<PermissionOption>,
}

pub fn prompt(call: &ToolCall, options: Vec<PermissionOption>, cwd: &str) -> Prompt {
    let used = used(call);
    let mut rest = call.raw_input.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
    let is_shown_whole = used.detail.is_empty() || used.kind != CallKind::Command;
    rest.retain(|key, value| !is_shown_whole && key != "command" && value != cwd);
    let view = used.view(format!("{}\n{}", texts(call), arguments(&rest)).trim());
    let lasting =
        options.iter().find(|option| option.kind == Kind::AllowAlways).map(|option| option.name.clone());
    let prompt = Prompt::new(used.call(cwd), Request { view, options });
    match lasting {
        Some(name) => prompt
            .with_always("calls like this", &format!("as far as the program's own choice \"{name}\" does")),
        None => prompt,
    }
}

pub fn cancellation() -> Value {
    json!(RequestPermissionResponse::new(RequestPermissionOutcome::Cancelled))
}

impl NativePrompt for Request {
    fn view(&self, _: &dyn Fn(&Path) -> io::Result<String>) -> View {
        self.view.clone()
    }

    /// An answer for which it has no option must not become one that reaches further.
    fn reply(&self, answer: &Answer) -> Value {
        let kind = match answer {
            Answer::Allow => Kind::AllowOnce,
            Answer::Always => Kind::AllowAlways,
            Answer::Deny(_) | Answer::Choices(_) => Kind::RejectOnce,
        };
        self.options.iter().find(|option| option.kind == kind).map_or_else(cancellation, |option| {
            let outcome =
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()));
            json!(RequestPermissionResponse::new(outcome))
        })
    }
}
