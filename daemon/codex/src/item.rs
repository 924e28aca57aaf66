//! The tool calls among a turn's items. The app server spells them in one way, and the rollout in another.

use bullpen_agent::json::Object;
use bullpen_agent::tool::{ToolUse, diff};
use bullpen_core::Fact;
use bullpen_dbus::{CallKind, CallStatus};

/// A patch has one for each file.
pub fn uses(item: &Object<'_>) -> Vec<ToolUse> {
    match &*item.string("type").to_ascii_lowercase() {
        "commandexecution" => vec![command(item, "command")],
        "filechange" => changes(item),
        "mcptoolcall" => {
            let tool = format!("{}.{}", item.string("server"), item.string("tool"));
            vec![ToolUse::other(&tool, CallKind::Other, &item.object("arguments"))]
        }
        "websearch" => vec![ToolUse::other("WebSearch", CallKind::Search, item)],
        _ => Vec::new(),
    }
}

/// The command under `key`, which is a list of words or a line of them, without the shell that Codex puts round it.
pub fn command(fields: &Object<'_>, key: &str) -> ToolUse {
    let line = fields.text(key).map(String::from);
    let words =
        line.as_deref().map_or_else(|| fields.strings(key), |line| shlex::split(line).unwrap_or_default());
    let is_shell = |program: &str| {
        let name = ["/bin/", "/usr/bin/"].iter().find_map(|folder| program.strip_prefix(folder));
        matches!(name.unwrap_or(program), "bash" | "zsh" | "sh")
    };
    match &words[..] {
        [shell, option, script] if is_shell(shell) && matches!(&**option, "-c" | "-lc") => {
            ToolUse::command(script)
        }
        _ => ToolUse::command(
            &line.or_else(|| shlex::try_join(words.iter().map(String::as_str)).ok()).unwrap_or_default(),
        ),
    }
}

fn changes(item: &Object<'_>) -> Vec<ToolUse> {
    let edit = |file: &str, kind: &Object<'_>, text: String| {
        let shown = match &*kind.string("type") {
            "add" => diff("", &text),
            "delete" => diff(&text, ""),
            _ => text,
        };
        let target = kind.text("move_path").map(|new| format!("{file} → {new}")).unwrap_or_default();
        ToolUse { target, ..ToolUse::edit(file, shown) }
    };
    let (listed, by_file) = (item.objects("changes"), item.object("changes"));
    let listed = listed.iter().map(|one| edit(&one.string("path"), &one.object("kind"), one.string("diff")));
    let written = by_file.keys().map(|file| {
        let change = by_file.object(file);
        edit(file, &change, change.string("content") + &change.string("unified_diff"))
    });
    listed.chain(written).collect()
}

pub fn status(item: &Object<'_>) -> CallStatus {
    match &*item.string("status") {
        "declined" => CallStatus::Denied,
        "failed" => CallStatus::Failed,
        _ => CallStatus::Ok,
    }
}

/// What `item/started` or `item/completed` tells. The rollout names a command only when that has ended.
pub fn fact(method: &str, item: &Object<'_>, cwd: &str) -> Option<Fact> {
    let id = item.string("id");
    if item.is("type", "contextCompaction") {
        return Some(if method == "item/started" { Fact::Compacting } else { Fact::Requested });
    }
    let call = uses(item).first()?.call(cwd);
    Some(match method {
        "item/started" => Fact::CallOpened { id, call, running: true },
        _ => Fact::CallClosed { id, failed: status(item) == CallStatus::Failed },
    })
}
