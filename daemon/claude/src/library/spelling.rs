//! Near misses among a definition's fields, tools and model. Claude Code ignores what it does not know, with no word.

use super::Kind;
use crate::frontmatter::Document;

#[rustfmt::skip]
const AGENT_FIELDS: &[&str] = &[
    "name", "description", "tools", "disallowedTools", "model", "permissionMode", "maxTurns", "skills", "mcpServers", "hooks",
    "memory", "background", "effort", "isolation", "color", "initialPrompt", "omitClaudeMd", "autoCompactWindow", "observer",
];
#[rustfmt::skip]
const SKILL_FIELDS: &[&str] = &[
    "name", "description", "argument-hint", "arguments", "user-invocable", "allowed-tools", "model", "when_to_use",
    "disable-model-invocation", "disallowed-tools", "effort", "context", "agent", "background", "hooks", "paths", "shell",
    "metadata", "license", "compatibility",
];
const TOOL_FIELDS: [&str; 4] = ["tools", "disallowedTools", "allowed-tools", "disallowed-tools"];
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "Agent", "AskUserQuestion", "Bash", "BashOutput", "CronCreate", "CronDelete", "CronList", "Edit", "EnterPlanMode",
    "EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep", "LS", "LSP", "Monitor", "NotebookEdit", "NotebookRead",
    "PowerShell", "Read", "SendMessage", "Skill", "Task", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop",
    "TaskUpdate", "TodoWrite", "ToolSearch", "WebFetch", "WebSearch", "Workflow", "Write",
];
const MODELS: &[&str] = &["default", "fable", "haiku", "inherit", "opus", "opusplan", "sonnet"];

/// A word that is like no known one gets no warning, since it may be the user's own or a later version's.
pub fn warnings(kind: Kind, document: &Document<'_>) -> Vec<String> {
    let known_fields = if kind == Kind::Agent { AGENT_FIELDS } else { SKILL_FIELDS };
    let fields = document.fields();
    let mut warnings = Vec::from_iter(fields.keys().filter_map(|key| near_miss("field", key, known_fields)));
    for list in TOOL_FIELDS.iter().filter(|key| known_fields.contains(key)).filter_map(|key| fields.get(*key))
    {
        // What stands in brackets is a rule, as in `Bash(git add *)`.
        let outside_rules = list.split(')').filter_map(|part| part.split('(').next());
        let tools = outside_rules.flat_map(|part| part.split([',', ' ', '\n', '[', ']', '"']));
        warnings.extend(tools.filter_map(|tool| near_miss("tool", tool, TOOLS)));
    }
    warnings.extend(fields.get("model").and_then(|model| near_miss("model", &model.to_lowercase(), MODELS)));
    warnings
}

fn near_miss(noun: &str, word: &str, known: &[&str]) -> Option<String> {
    if known.contains(&word) {
        return None;
    }
    let plain = |word: &str| word.to_lowercase().replace(['-', '_'], "");
    let distances = known.iter().map(|name| (strsim::osa_distance(&plain(word), &plain(name)), name));
    let (distance, nearest) = distances.min()?;
    let slips = (nearest.len() / 4).min(2);
    (distance <= slips).then(|| format!("Claude Code knows no {noun} {word:?}; did you mean {nearest}?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_miss_is_warned_of() {
        for (kind, head, wanted) in [
            (Kind::Agent, "modle: haiku", &["model"][..]),
            (Kind::Agent, "tools: Raed, Grep, bash", &["Read", "Bash"]),
            (Kind::Agent, "tools:\n  - Raed\n  - Grep", &["Read"]),
            (Kind::Agent, "model: hiaku", &["haiku"]),
            (Kind::Skill, "allowedTools: Read", &["allowed-tools"]),
            (Kind::Skill, "allowed-tools: Bash(git grep *, read) mcp__notes__read Wirte", &["Write"]),
            (Kind::Agent, "author: Ada\nversion: 2\nmodel: claude-opus-5\ntools: TaskGet, Rocket", &[]),
        ] {
            let found = warnings(kind, &Document::parse(&format!("---\n{head}\n---\n")));
            let suggested =
                found.iter().map(|warning| warning.rsplit(' ').next().unwrap().trim_end_matches('?'));
            assert_eq!(Vec::from_iter(suggested), wanted, "{head}");
        }
    }
}
