//! The agents, commands, skills and workflows that a session in some folder has, and whether each loads.

mod finding;
pub mod marketplaces;
mod references;
pub mod settings;
mod spelling;
pub mod templates;
pub mod workflow;

use bstr::ByteSlice;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bullpen_base::small_file::read_small_bytes;
use bullpen_core::one_line;
use bullpen_dbus::library::{DefinitionKind, Link, Scope};

pub use self::finding::{Found, Root, find, roots};
use self::references::Reference;
pub use self::references::{Edge, edges};
use self::workflow::Workflow;
use crate::frontmatter::Document;

pub const SKILL_FILE: &str = "SKILL.md";

/// With these a definition can run commands, or act without asking.
const POWERS: [&str; 4] = ["hooks", "mcpServers", "allowed-tools", "permissionMode"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Agent,
    Command,
    Skill,
    Workflow,
}

impl From<Kind> for DefinitionKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Agent => Self::Agent,
            Kind::Command => Self::Command,
            Kind::Skill => Self::Skill,
            Kind::Workflow => Self::Workflow,
        }
    }
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Agent, Self::Command, Self::Skill, Self::Workflow];

    pub fn as_str(self) -> &'static str {
        self.folder().trim_end_matches('s')
    }

    pub fn folder(self) -> &'static str {
        ["agents", "commands", "skills", "workflows"][self as usize]
    }

    pub fn named(name: &str) -> Result<Self, String> {
        let is_it = |kind: &Self| [kind.as_str(), kind.folder()].contains(&&*name.to_lowercase());
        Self::ALL
            .into_iter()
            .find(is_it)
            .ok_or(format!("{name:?} is not a kind: write agent, command, skill or workflow"))
    }

    /// Below its folder. A name that could lead outside that is refused.
    pub fn file_for(self, name: &str) -> Result<PathBuf, String> {
        let is_part = |part: &str| {
            part.starts_with(|c: char| c.is_alphanumeric() || c == '_') && part.chars().all(is_in_names)
        };
        if name.len() > 200 || !name.split(':').all(is_part) || name.contains(':') && self != Self::Command {
            return Err(format!(
                "{name:?} is not a name: start with a letter, a digit or _, and use only those and -.+"
            ));
        }
        Ok(match self {
            Self::Agent | Self::Command => format!("{}.md", name.replace(':', "/")),
            Self::Skill => format!("{name}/{SKILL_FILE}"),
            Self::Workflow => format!("{name}.json"),
        }
        .into())
    }

    /// Commands and skills share their names.
    fn names(self) -> Self {
        if self == Self::Command { Self::Skill } else { self }
    }
}

#[derive(Debug, Clone)]
pub struct Item {
    pub found: Found,
    pub name: String,
    pub description: String,
    pub model: String,
    /// As it is written.
    pub color: String,
    /// Why Claude Code does not load it.
    pub fault: Option<String>,
    pub warnings: Vec<String>,
    references: Vec<Reference>,
}

/// `None` for a file among the workflows that is something else. Only a graph needs the `mentions`.
pub fn read(found: Found, mentions: bool) -> Option<Item> {
    let bytes = read_small_bytes(&found.path);
    let text = bytes.as_deref().map(ByteSlice::to_str_lossy).unwrap_or_default();
    let mut item = judge(found, &text, mentions)?;
    match &bytes {
        Err(error) => item.fault = Some(format!("it cannot be read: {error}")),
        Ok(bytes) if item.fault.is_some() && bytes.contains(&0) => {
            item.fault = Some("it is not UTF-8; save it so".to_owned())
        }
        Ok(bytes) if **bytes != *text.as_bytes() => {
            item.warnings.push("it is not UTF-8, so some characters are lost".to_owned())
        }
        Ok(_) => {}
    }
    Some(item)
}

pub fn is_in_names(character: char) -> bool {
    character.is_alphanumeric() || "-_.+".contains(character)
}

/// As if the file had this text.
pub fn judge(found: Found, text: &str, mentions: bool) -> Option<Item> {
    let (name, fault) = (found.name.clone(), found.fault.map(str::to_owned));
    let (description, model, color, warnings, references) = Default::default();
    let mut item = Item { found, name, description, model, color, fault, warnings, references };
    if item.found.kind == Kind::Workflow {
        match Workflow::parse(text) {
            Ok(workflow) => item.take_workflow(workflow),
            // The NULs are those of UTF-16.
            Err(fault) if text.replace('\0', "").contains("agentSlug") => item.fault = Some(fault),
            Err(_) => return None,
        }
    } else {
        item.take_document(&Document::parse(text), mentions);
    }
    item.name = one_line(&format!("{}{}", item.found.prefix, item.name));
    Some(item)
}

impl Item {
    fn take_workflow(&mut self, Workflow { name, description, steps }: Workflow) {
        self.name = Some(name).filter(|name| !name.trim().is_empty()).unwrap_or(self.name.clone());
        self.description = one_line(&description);
        self.warnings.extend(steps.is_empty().then(|| "it has no steps".to_owned()));
        self.references =
            steps.into_iter().map(|step| Reference::new(Link::Step, Kind::Agent, &step.agent_slug)).collect();
    }

    fn take_document(&mut self, document: &Document<'_>, mentions: bool) {
        let shown = |key| one_line(&document.shown(key).unwrap_or_default());
        (self.description, self.model, self.color) = (shown("description"), shown("model"), shown("color"));
        (self.warnings, self.references) = (document.surprises(), references::of(document, mentions));
        self.warnings.extend(spelling::warnings(self.found.kind, document));
        let name = document.text("name");
        if self.found.kind == Kind::Agent && self.found.prefix.is_empty() {
            let missing = |key| {
                if document.has(key) {
                    format!("its {key} is empty or not a text")
                } else {
                    format!("it has no {key}")
                }
            };
            let fault = match name {
                None => document.fault.clone().or_else(|| Some(missing("name"))),
                Some(name) if name.contains(':') || name.starts_with('-') => {
                    Some("its name has a : or starts with -".to_owned())
                }
                Some(_) => document.text("description").is_none().then(|| missing("description")),
            };
            self.fault = self.fault.take().or(fault);
        } else {
            self.warnings.extend(document.fault.as_ref().map(|fault| format!("{fault}, so no field counts")));
        }
        if self.description.is_empty() && self.found.kind != Kind::Agent {
            let first = document
                .body
                .lines()
                .map(|line| line.trim_start_matches('#').trim())
                .find(|line| !line.is_empty());
            // These are Claude Code's words for a file with no text.
            let otherwise = if self.found.kind == Kind::Skill { "Skill" } else { "Custom command" };
            self.description = one_line(first.unwrap_or(otherwise));
        }
        match (self.found.kind, name) {
            (Kind::Agent, Some(name)) => name.clone_into(&mut self.name),
            (Kind::Skill, Some(name)) if !name.contains(char::is_whitespace) => {
                name.clone_into(&mut self.name)
            }
            (_, Some(name)) if name != self.name => {
                self.warnings.push(format!("its field name does not count; it is /{}", self.name))
            }
            _ => {}
        }
        if self.found.kind == Kind::Agent && document.shown("tools").is_some_and(|tools| tools.is_empty()) {
            self.warnings.push("an empty tools field means no tools at all".to_owned());
        }
    }

    /// A skill shadows and is shadowed by its folder's name, whatever its field says.
    fn claim(&self) -> String {
        let by_folder = || one_line(&format!("{}{}", self.found.prefix, self.found.name));
        if self.found.kind == Kind::Skill { by_folder() } else { self.name.clone() }
    }

    /// Of those with one name, the highest loads. Agents go by nearness, and commands and skills the other way.
    fn rank(&self) -> (bool, bool, usize) {
        let is_users = self.found.kind.names() == Kind::Skill && self.found.scope == Scope::User;
        (self.found.kind == Kind::Skill, is_users, self.found.nearness)
    }
}

/// Adds what only all of them together show: shadowed names, and references that lead nowhere.
pub fn compare(items: &mut [Item]) {
    items.sort_by(|a, b| (a.rank(), &a.found.path).cmp(&(b.rank(), &b.found.path)));
    hide_linked_twins(items);
    let mut winners: HashMap<(Kind, String), usize> = HashMap::new();
    for place in (0..items.len()).rev().filter(|place| items[*place].fault.is_none()).collect::<Vec<_>>() {
        let winner = *winners.entry((items[place].found.kind.names(), items[place].claim())).or_insert(place);
        if winner != place {
            let [hidden, shown] = [place, winner].map(|place| from_home(&items[place].found.path));
            items[place].fault = Some(format!("it is shadowed by {shown}"));
            items[winner].warnings.push(format!("it shadows {hidden}"));
        }
    }
    settle_skill_names(items);
    for (place, warning) in references::dangling(items) {
        items[place].warnings.push(warning);
    }
    items.sort_by_cached_key(|item| (item.found.kind, item.name.to_lowercase(), item.fault.is_some()));
}

/// A skill gets the name in its field only if no folder or command has that, and no skill has asked for it first. Else
/// it loads under its folder's name.
fn settle_skill_names(items: &mut [Item]) {
    let mut loading = Vec::from_iter(
        items.iter_mut().filter(|item| item.found.kind.names() == Kind::Skill && item.fault.is_none()),
    );
    let mut taken: HashMap<_, _> =
        loading.iter().map(|item| (item.claim(), item.found.path.clone())).collect();
    loading.sort_by_key(|item| (Reverse(item.rank()), item.claim()));
    for item in loading {
        let owner = taken.entry(item.name.clone()).or_insert(item.found.path.clone());
        if *owner != item.found.path {
            let (wanted, own) = (item.name.clone(), item.claim());
            item.warnings.push(format!("{} has the name {wanted}, so this is /{own}", from_home(owner)));
            item.name = own;
        }
    }
}

/// Claude Code loads a file once, and as a skill if it is linked as both a skill and a command.
fn hide_linked_twins(items: &mut [Item]) {
    let loads_as = |item: &Item, kind| item.found.kind == kind && item.fault.is_none();
    let skills = items.iter().filter(|item| loads_as(item, Kind::Skill));
    let skills: HashMap<_, _> = skills
        .filter_map(|skill| Some((skill.found.path.canonicalize().ok()?, skill.name.clone())))
        .collect();
    for command in items.iter_mut().filter(|item| loads_as(item, Kind::Command)) {
        let twin = command.found.path.canonicalize().ok().and_then(|file| skills.get(&file));
        command.fault = twin.map(|name| format!("its file is that of the skill /{name}"));
    }
}

fn from_home(path: &Path) -> String {
    let rest = std::env::home_dir().and_then(|home| path.strip_prefix(home).ok());
    rest.map_or(path.display().to_string(), |rest| format!("~/{}", rest.display()))
}

/// The lines of a definition that the user should see before taking it from a stranger.
pub fn powers(text: &str) -> Vec<String> {
    let document = Document::parse(text);
    let commands =
        document.body.lines().filter(|line| line.contains("!`") || line.trim_start().starts_with("```!"));
    POWERS.iter().filter_map(|key| document.lines_of(key)).chain(commands.map(str::to_owned)).collect()
}
