//! The plugin folder through which Claude Code gets its hooks and skills. It is the only thing that
//! set-up writes among Claude Code's files, and it never touches a file that it did not write.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use bullpen_base::small_file::{read_small_file, replace_file};
use serde_json::{Map, Value, json};

use crate::hook::EVENTS;
use crate::library;
use bullpen_agent::json::Object;

const MANIFEST: &str = include_str!("../../../data/plugin/.claude-plugin/plugin.json");
pub const PLUGIN_ID: &str = "bullpen@skills-dir";
const MANIFEST_PATH: &str = ".claude-plugin/plugin.json";
const HOOKS_PATH: &str = "hooks/hooks.json";
const SKILLS: [(&str, &str); 4] = [
    ("commands/work.md", include_str!("../../../data/plugin/commands/work.md")),
    ("commands/openspec-focus.md", include_str!("../../../data/plugin/commands/openspec-focus.md")),
    ("skills/terminals/SKILL.md", include_str!("../../../data/plugin/skills/terminals/SKILL.md")),
    ("skills/orchestrate/SKILL.md", include_str!("../../../data/plugin/skills/orchestrate/SKILL.md")),
];
/// A backstop: `bullpen hook` gives up by itself much sooner.
const HOOK_TIMEOUT_SECONDS: u32 = 5;
/// A prompt stays in the inbox this long. Its dialog is usable all the while.
const PROMPT_TIMEOUT_SECONDS: u32 = 7 * 24 * 60 * 60;

/// Writes the plugin, with hooks that run `program`. Returns whether anything changed.
pub fn install(folder: &Path, program: &str) -> io::Result<bool> {
    let occupied = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
    if occupied && !is_installed(folder) {
        return Err(io::Error::new(
            ErrorKind::AlreadyExists,
            "it holds something other than Bullpen's plugin; move that folder away",
        ));
    }
    let hooks = hooks(program)?;
    let mut files = [(MANIFEST_PATH, MANIFEST), (HOOKS_PATH, &hooks)].into_iter().chain(SKILLS);
    files.try_fold(false, |changed, (path, text)| Ok(write_if_changed(&folder.join(path), text)? | changed))
}

/// Removes the plugin's files, and the folders that this leaves empty. Returns whether it was there.
pub fn uninstall(folder: &Path) -> io::Result<bool> {
    if !is_installed(folder) {
        return Ok(false);
    }
    for file in
        SKILLS.iter().map(|(path, _)| *path).chain([HOOKS_PATH, MANIFEST_PATH]).map(|file| folder.join(file))
    {
        match fs::remove_file(&file) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        // The manifest comes last, and its third is the folder that holds the plugin.
        // Removal fails for one that is not empty.
        let _ = file.ancestors().skip(1).take(3).try_for_each(fs::remove_dir);
    }
    Ok(true)
}

pub fn is_installed(folder: &Path) -> bool {
    let manifest = fs::read_to_string(folder.join(MANIFEST_PATH)).unwrap_or_default();
    Object::parse(&manifest).is_some_and(|manifest| manifest.is("name", "bullpen"))
}

/// Why the user's `settings.json` keeps the hooks from running, or may.
pub fn hindrance(settings: &Path) -> Option<String> {
    match read_small_file(settings).map(|text| library::settings::parse(&text)) {
        Err(error) => (error.kind() != ErrorKind::NotFound).then(|| error.to_string()),
        Ok(Err(fault)) => Some(fault),
        Ok(Ok(all)) if all.get("disableAllHooks") == Some(&Value::Bool(true)) => {
            Some("disableAllHooks is true".to_owned())
        }
        Ok(Ok(all)) if all.get("enabledPlugins").is_some_and(|plugins| plugins[PLUGIN_ID] == false) => {
            Some(format!("the plugin is disabled, which `claude plugin enable {PLUGIN_ID}` undoes"))
        }
        Ok(Ok(_)) => None,
    }
}

/// These are command hooks because an HTTP hook prints an error in the session whenever the daemon
/// is down. So does a missing program, hence the `test`.
fn hooks(program: &str) -> io::Result<String> {
    let program = shlex::try_quote(program).map_err(io::Error::other)?;
    let entry = |event: &&str| {
        let command = format!("test -x {program} || exit 0; exec {program} hook {event}");
        let timeout =
            if *event == "PermissionRequest" { PROMPT_TIMEOUT_SECONDS } else { HOOK_TIMEOUT_SECONDS };
        let hook = json!({"type": "command", "command": command, "timeout": timeout});
        ((*event).to_owned(), json!([{"hooks": [hook]}]))
    };
    let hooks: Map<String, Value> = EVENTS.iter().map(entry).collect();
    Ok(format!("{:#}\n", json!({"hooks": hooks})))
}

/// Replaces the file in one step, so that a starting session never reads half of it.
fn write_if_changed(path: &Path, text: &str) -> io::Result<bool> {
    if fs::read(path).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(false);
    }
    replace_file(path, text.as_bytes(), 0o600).map(|()| true)
}
