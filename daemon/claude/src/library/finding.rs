//! Which files are definitions, or look as if they were meant to be.

use std::path::{Path, PathBuf};

use bullpen_base::small_file::read_small_file;
use bullpen_dbus::library::Scope;
use walkdir::WalkDir;

use super::marketplaces::enabled_plugins;
use super::{Kind, SKILL_FILE};
use crate::ConfigDir;
use bullpen_agent::json::Object;

const MAX_DEPTH: usize = 16;

/// A folder that may have `agents`, `commands` and `skills`.
#[derive(Debug, Clone)]
pub struct Root {
    pub folder: PathBuf,
    /// `plugin`, `user` or `project`.
    pub scope: Scope,
    pub plugin: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Found {
    pub kind: Kind,
    pub scope: Scope,
    pub path: PathBuf,
    /// As the path gives it.
    pub(super) name: String,
    /// A plugin's name and a colon.
    pub(super) prefix: String,
    pub(super) nearness: usize,
    pub(super) fault: Option<&'static str>,
}

/// For a session in this folder: plugins, the user's, and each `.claude` from the top of its repository down.
pub fn roots(claude: &ConfigDir, project: Option<&Path>) -> Vec<Root> {
    let plugin = |(name, folder)| Root { folder, scope: Scope::Plugin, plugin: Some(name) };
    let mut roots = Vec::from_iter(enabled_plugins(claude, project).into_iter().map(plugin));
    roots.push(Root { folder: claude.path().to_owned(), scope: Scope::User, plugin: None });
    let (top, home) = (roots.len(), std::env::home_dir());
    for parent in
        project.into_iter().flat_map(Path::ancestors).take_while(|parent| Some(*parent) != home.as_deref())
    {
        let folder = parent.join(".claude");
        if folder != claude.path() {
            roots.insert(top, Root { folder, scope: Scope::Project, plugin: None });
        }
        if parent.join(".git").exists() {
            break;
        }
    }
    roots
}

pub fn find(roots: &[Root], kinds: &[Kind]) -> Vec<Found> {
    let mut all = Vec::new();
    for (nearness, root) in roots.iter().enumerate() {
        let manifest = root
            .plugin
            .as_ref()
            .and_then(|_| read_small_file(&root.folder.join(".claude-plugin/plugin.json")).ok());
        let manifest = manifest.as_deref().and_then(Object::parse).unwrap_or_default();
        let prefix =
            root.plugin.as_ref().map(|name| format!("{}:", manifest.text("name").unwrap_or(name.into())));
        for kind in kinds.iter().copied().filter(|kind| *kind != Kind::Workflow || root.plugin.is_none()) {
            let named = manifest
                .text(kind.folder())
                .map(String::from)
                .into_iter()
                .chain(manifest.strings(kind.folder()));
            let mut places =
                Vec::from_iter(named.map(|place| root.folder.join(place).components().collect::<PathBuf>()));
            let usual = root.folder.join(kind.folder());
            places.extend(
                (places.is_empty() || kind == Kind::Skill && !places.contains(&usual)).then_some(usual),
            );
            for (place, path) in
                places.iter().flat_map(|place| files(place, kind).map(move |path| (place, path)))
            {
                let Some(found) = Found::at(kind, path.strip_prefix(place).unwrap_or(&path), path.clone())
                else {
                    continue;
                };
                // Only a plugin's agents have their folders in their names.
                let cut = found.name.rfind(':').filter(|_| kind == Kind::Agent).map_or(0, |colon| colon + 1);
                let (folders, name) = (&found.name[..cut], found.name[cut..].to_owned());
                let prefix = prefix.as_ref().map(|prefix| format!("{prefix}{folders}")).unwrap_or_default();
                all.push(Found { scope: root.scope, name, prefix, nearness, ..found });
            }
        }
    }
    all
}

/// A folder with a `SKILL.md` is one definition, whatever else it has. One that is a plugin is a root of its own.
fn files(place: &Path, kind: Kind) -> impl Iterator<Item = PathBuf> + use<> {
    let depth = if kind == Kind::Workflow { 1 } else { MAX_DEPTH };
    let mut walk = WalkDir::new(place).follow_links(true).max_depth(depth).sort_by_file_name().into_iter();
    std::iter::from_fn(move || {
        loop {
            let entry = match walk.next()? {
                Ok(entry) => entry,
                // A link that leads nowhere.
                Err(error) if error.depth() > 0 && error.loop_ancestor().is_none() => {
                    return error.path().map(Path::to_owned);
                }
                Err(_) => continue,
            };
            if !entry.file_type().is_dir() {
                return Some(entry.into_path());
            }
            let (is_inner, skill) =
                (entry.depth() > 0 && kind.names() == Kind::Skill, entry.path().join(SKILL_FILE));
            if is_inner && entry.path().join(".claude-plugin").exists() || entry.file_name() == ".git" {
                walk.skip_current_dir();
            } else if is_inner && skill.is_file() {
                walk.skip_current_dir();
                return Some(skill);
            }
        }
    })
}

impl Found {
    /// `within` is its path below the folder of its kind.
    pub fn at(kind: Kind, within: &Path, path: PathBuf) -> Option<Self> {
        let file = path.file_name()?.to_string_lossy().into_owned();
        let lowered = file.to_ascii_lowercase();
        let stem = file.get(..lowered.rfind(if kind == Kind::Workflow { ".json" } else { ".md" })?)?;
        let mut parts =
            Vec::from_iter(within.parent().into_iter().flatten().map(|part| part.to_string_lossy()));
        let is_skill_file = lowered.starts_with("skill.md") && kind.names() == Kind::Skill;
        let fault = match (kind, &file[stem.len()..]) {
            (Kind::Workflow, ".json") => None,
            (Kind::Workflow, _) => return None,
            (_, ending)
                if !ending.eq_ignore_ascii_case(".md")
                    && !ending.ends_with(".disabled")
                    && !ending.ends_with(".txt") =>
            {
                return None;
            }
            (Kind::Skill, _) if !is_skill_file && !parts.is_empty() => return None,
            (Kind::Skill, _) if parts.is_empty() && within != Path::new(SKILL_FILE) => {
                Some("a skill is a folder with a SKILL.md in it")
            }
            (Kind::Skill, _) if file != SKILL_FILE => Some("its file has to be called SKILL.md"),
            (Kind::Skill, _) if parts.len() != 1 => Some("a skill's folder has to be directly in skills"),
            (_, ending) => (ending != ".md").then_some("its file's name has to end in .md"),
        };
        parts.extend((!is_skill_file || parts.is_empty()).then_some(stem.into()));
        Some(Self {
            kind,
            scope: Scope::User,
            name: parts.join(":"),
            path,
            prefix: String::new(),
            nearness: 0,
            fault,
        })
    }
}
