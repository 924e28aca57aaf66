//! The agent definitions that a session can call: built in, the user's, a project's and plugins'.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::ConfigDir;
use crate::library::{self, Item, Kind};

/// The name, what it is for, and its colour.
pub const BUILT_IN: [(&str, &str, &str); 5] = [
    ("claude", "Takes any task that fits nobody else", "orange"),
    ("Explore", "Finds its way through code, and changes nothing", "cyan"),
    ("general-purpose", "Researches a question, or works through a task of many steps", "blue"),
    ("Plan", "Works out how to build something before it is built", "purple"),
    ("statusline-setup", "Sets up Claude Code's status line", "green"),
];

/// Claude Code's eight colours. Red, yellow and orange keep clear of those for an error and a wait.
const COLORS: [(&str, &str); 8] = [
    ("blue", "#3584e4"),
    ("green", "#3da84f"),
    ("purple", "#8455d9"),
    ("pink", "#e0559c"),
    ("cyan", "#1fb5c9"),
    ("orange", "#d9713c"),
    ("red", "#b03a4e"),
    ("yellow", "#c9c22e"),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    pub description: String,
    /// `built-in`, `plugin`, `user` or `project`.
    pub source: &'static str,
    pub path: PathBuf,
    /// `#rrggbb`. One that names none gets the same for its name every time.
    pub color: String,
    pub model: String,
}

/// Those of the user and of each of `folders`, by name. A project's comes before the user's.
pub fn load(claude: &ConfigDir, folders: &[PathBuf]) -> Vec<Definition> {
    let built_in = BUILT_IN.map(|(name, description, named)| Definition {
        name: name.to_owned(),
        description: description.to_owned(),
        source: "built-in",
        path: PathBuf::new(),
        color: color(named).unwrap_or_default(),
        model: String::new(),
    });
    let projects =
        folders.iter().rev().map(|folder| Some(&**folder)).chain(folders.is_empty().then_some(None));
    let mut roots = Vec::from_iter(projects.flat_map(|project| library::roots(claude, project)));
    roots.sort_by_key(|root| (root.scope == "project", root.scope == "user"));
    let mut met = std::collections::HashSet::new();
    roots.retain(|root| root.scope == "project" || met.insert(root.folder.clone()));
    let items =
        library::find(&roots, &[Kind::Agent]).into_iter().filter_map(|found| library::read(found, false));
    let all = built_in.into_iter().chain(items.filter(|item| item.fault.is_none()).map(Definition::from));
    let by_name: BTreeMap<String, Definition> = all.map(|one| (one.name.clone(), one)).collect();
    by_name.into_values().collect()
}

impl From<Item> for Definition {
    fn from(Item { found, name, description, model, color: named, .. }: Item) -> Self {
        let by_name = COLORS[name.bytes().map(usize::from).sum::<usize>() % 5].1.to_owned();
        Self {
            name,
            description,
            source: found.scope,
            path: found.path,
            color: color(&named).unwrap_or(by_name),
            model,
        }
    }
}

/// `#rrggbb` for that, or for one of Claude Code's colour names.
pub(crate) fn color(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let is_hex = text.len() == 7
        && text.strip_prefix('#').is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    COLORS.iter().find(|(name, _)| *name == text).map(|(_, hex)| (*hex).to_owned()).or(is_hex.then_some(text))
}
