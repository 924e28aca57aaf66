//! The agent definitions that a session can call: built in, the user's, a project's and plugins'.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bullpen_agent::{COLORS, color};
use bullpen_dbus::library::Scope;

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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    pub description: String,
    pub source: Scope,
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
        source: Scope::BuiltIn,
        path: PathBuf::new(),
        color: color(named).unwrap_or_default(),
        model: String::new(),
    });
    let projects =
        folders.iter().rev().map(|folder| Some(&**folder)).chain(folders.is_empty().then_some(None));
    let mut roots = Vec::from_iter(projects.flat_map(|project| library::roots(claude, project)));
    roots.sort_by_key(|root| (root.scope == Scope::Project, root.scope == Scope::User));
    let mut met = std::collections::HashSet::new();
    roots.retain(|root| root.scope == Scope::Project || met.insert(root.folder.clone()));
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
