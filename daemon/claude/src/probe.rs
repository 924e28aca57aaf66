//! A short run of Claude Code, which shows whether it really loads the hooks. It is given no prompt, so it
//! calls no model, and it is kept out of the office.

use std::path::Path;

use serde_json::{Value, json};

use crate::plugin::PLUGIN_ID;

/// The name of the folder that a probe runs in, by which it is told from a session.
pub const FOLDER: &str = ".bullpen-probe";

/// The settings that keep a plugin's hooks from running, each with its effect.
const HINDRANCES: [(&str, &str); 5] = [
    ("disableAllHooks", "switches all hooks off"),
    ("allowManagedHooksOnly", "allows only the hooks that an administrator installs"),
    ("strictKnownMarketplaces", "allows plugins only from the marketplaces that it lists"),
    ("blockedMarketplaces", "blocks sources of plugins"),
    ("strictPluginOnlyCustomization", "keeps ~/.claude/skills from loading"),
];

/// A setting that keeps the hooks from running.
pub struct Hindrance {
    pub words: String,
    /// It is in the managed settings, which only an administrator changes.
    pub is_policy: bool,
}

pub(crate) fn runs_in(cwd: &str) -> bool {
    Path::new(cwd).ends_with(FOLDER)
}

pub fn arguments(session: &str) -> Vec<String> {
    let fixed = [
        "-p",
        "--input-format=stream-json",
        "--output-format=stream-json",
        "--verbose",
        "--no-session-persistence",
        "--setting-sources=user",
        "--strict-mcp-config",
    ];
    fixed.map(str::to_owned).into_iter().chain([format!("--session-id={session}")]).collect()
}

/// All of its input: a request for the settings that are in force.
pub fn input() -> String {
    format!(
        "{}\n",
        json!({"type": "control_request", "request_id": "settings", "request": {"subtype": "get_settings"}})
    )
}

/// Takes all that the probe has printed.
pub fn hindrance(printed: &str) -> Option<Hindrance> {
    let mut lines = printed.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let reply = lines.find(|line| line["type"] == "control_response")?;
    // The source that counts most is the last.
    reply["response"]["response"]["sources"].as_array()?.iter().rev().find_map(|source| {
        let settings = &source["settings"];
        let is_set = |key: &str| !matches!(settings[key], Value::Null | Value::Bool(false));
        let words = match HINDRANCES.iter().find(|(key, _)| is_set(key)) {
            Some((key, effect)) => format!("{key} {effect}"),
            None if settings["enabledPlugins"][PLUGIN_ID] == false => {
                format!("enabledPlugins disables {PLUGIN_ID}")
            }
            None => return None,
        };
        Some(Hindrance { words, is_policy: source["source"] == "policySettings" })
    })
}
