//! The configuration that Claude Code would load in a folder, in words. Reading it runs none of it.

use std::fmt::Write;
use std::fs::DirEntry;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bullpen_base::small_file::read_small_file;
use serde_json::Value;

use super::Folder;
use crate::ConfigDir;
use crate::library::{powers, settings};

const LOCAL_SETTINGS: &str = "settings.local.json";
/// Claude Code reads these in every folder up to the root, inside a repository or not.
const INSTRUCTIONS: [&str; 5] =
    ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules"];
const MOST_FILES: usize = 500;
const MOST_DEPTH: usize = 8;
/// An untrusted folder is surveyed before each message, so this search has to be quick.
const MOST_SUBFOLDERS: usize = 200;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// Each file, with what it would run or grant.
    files: Vec<(PathBuf, Vec<String>)>,
    /// Files past the limit were not read.
    is_cut_short: bool,
    /// The rules in `settings.local.json` that the user has granted. They are not among the files.
    pub own_rules: Vec<String>,
}

impl Folder {
    /// `granted` are the rules that the user has granted here with "Always".
    pub fn survey(&self, claude: &ConfigDir, granted: &[String]) -> Survey {
        let mut survey = Survey::default();
        let users = [claude.path().canonicalize().ok(), self.home.as_ref().map(|home| home.join(".claude"))];
        let is_users = |path: &Path| users.iter().flatten().any(|own| path.starts_with(own));
        let mut paths = Vec::new();
        for folder in self.folder.ancestors() {
            paths.push(folder.join(".mcp.json"));
            if self.is_within_repository(folder) && !is_users(&folder.join(".claude")) {
                let is_state = |path: &PathBuf| {
                    path.ends_with("worktrees") || path.extension().is_some_and(|kind| kind == "lock")
                };
                paths.extend(entries(&folder.join(".claude")).into_iter().filter(|path| !is_state(path)));
            }
            paths.extend(INSTRUCTIONS.map(|name| folder.join(name)));
        }
        for folder in self.subfolders() {
            paths.extend(INSTRUCTIONS.iter().chain(&[".claude/skills"]).map(|name| folder.join(name)));
        }
        paths.extend(self.main.iter().map(|main| main.join(".claude").join(LOCAL_SETTINGS)));
        // Settings and servers come first, so that no number of other files can push them out of sight.
        paths.sort_by_key(|path| path.extension().is_none_or(|kind| kind != "json"));
        for path in paths.iter().filter(|path| !is_users(path)) {
            survey.add(path, granted, MOST_DEPTH);
        }
        survey
    }

    /// The nearest ones, from which Claude Code loads instructions and skills once it reads a file there.
    /// What lies further off is not loaded either until the folder is trusted.
    fn subfolders(&self) -> Vec<PathBuf> {
        let is_own = |entry: &DirEntry| {
            let name = entry.file_name();
            entry.file_type().is_ok_and(|kind| kind.is_dir())
                && !name.as_encoded_bytes().starts_with(b".")
                && name != "node_modules"
                && !entry.path().join(".git").exists()
        };
        let mut found = vec![self.folder.clone()];
        let mut searched = 0;
        while searched < found.len() && found.len() <= MOST_SUBFOLDERS {
            let inner = found[searched].read_dir().into_iter().flatten().flatten().filter(is_own);
            let mut inner = Vec::from_iter(inner.take(MOST_SUBFOLDERS).map(|entry| entry.path()));
            inner.sort();
            found.append(&mut inner);
            searched += 1;
        }
        found.split_off(1)
    }
}

impl Survey {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.is_cut_short
    }

    /// Paths inside `root` are told from there.
    pub fn describe(&self, root: &Path) -> String {
        let mut text = String::new();
        for (path, effects) in &self.files {
            let _ = writeln!(text, "{}", path.strip_prefix(root).unwrap_or(path).display());
            for line in effects.iter().flat_map(|effect| effect.lines()) {
                let _ = writeln!(text, "  {line}");
            }
        }
        if self.is_cut_short {
            text.push_str("NOT SHOWN: there are more files in .claude, which may run commands too.\n");
        }
        text
    }

    fn add(&mut self, path: &Path, granted: &[String], depth: usize) {
        if self.files.len() >= MOST_FILES || depth == 0 {
            self.is_cut_short |= path.exists();
            return;
        }
        if self.files.iter().any(|(known, _)| known == path) {
            return;
        }
        if path.is_dir() {
            for entry in entries(path) {
                self.add(&entry, granted, depth - 1);
            }
            return;
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let effects = match read_small_file(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return,
            Err(error) => vec![format!("Cannot be shown: {error}")],
            Ok(text) if name == ".mcp.json" || settings::FILES.contains(&&*name) => {
                let granted = if name == LOCAL_SETTINGS { granted } else { &[] };
                match self.effects_of_settings(&text, granted) {
                    effects if effects.is_empty() => return,
                    effects => effects,
                }
            }
            Ok(text) if name.ends_with(".md") => match powers(&text) {
                powers if powers.is_empty() => vec!["Gives the agent instructions".to_owned()],
                powers => powers,
            },
            Ok(_) => Vec::new(),
        };
        self.files.push((path.to_owned(), effects));
    }

    /// A setting that has no words of its own is shown as it is, since any may name a command.
    fn effects_of_settings(&mut self, text: &str, granted: &[String]) -> Vec<String> {
        let all = match settings::parse(text) {
            Ok(all) => all,
            Err(fault) => return vec![format!("Cannot be shown: {fault}")],
        };
        let mut effects = Vec::new();
        for (key, value) in all.iter().filter(|(key, _)| *key != "$schema") {
            let Some(parts) = value.as_object() else {
                effects.push(format!("Sets {key}: {value}"));
                continue;
            };
            for (name, part) in parts {
                match (key.as_str(), name.as_str(), part) {
                    ("hooks", event, Value::Array(groups)) => {
                        effects.extend(groups.iter().flat_map(|group| hooks(event, group)))
                    }
                    ("mcpServers", _, _) => {
                        effects.push(format!("Starts the MCP server {name}: {}", server(part)))
                    }
                    ("permissions", "allow", Value::Array(rules)) => {
                        for rule in rules.iter().map(plain) {
                            if granted.contains(&rule) {
                                self.own_rules.push(rule);
                            } else {
                                effects.push(format!("Allows without asking: {rule}"));
                            }
                        }
                    }
                    (_, _, Value::Array(items)) if items.is_empty() => {}
                    _ => effects.push(format!("Sets {key}.{name}: {part}")),
                }
            }
        }
        effects
    }
}

fn hooks(event: &str, group: &Value) -> Vec<String> {
    let all = group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice);
    let describe = |hook: &Value| match &hook["command"] {
        Value::String(command) if hook["type"] == "command" && hook["args"].is_null() => {
            format!("Runs at {event}: {command}")
        }
        _ => format!("Runs at {event}: {hook}"),
    };
    all.iter().map(describe).collect()
}

/// Its command line, and all else that it is given.
fn server(server: &Value) -> String {
    let arguments = server["args"].as_array().into_iter().flatten();
    let words = server.get("command").into_iter().chain(arguments).map(plain);
    let others = server
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !matches!(key.as_str(), "command" | "args"));
    Vec::from_iter(words.chain(others.map(|(key, value)| format!("({key}: {})", plain(value))))).join(" ")
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths =
        Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.sort();
    paths
}
