//! What a path is to the library. One that is none of its files is refused.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use bullpen_claude::library::{Found, Kind, SKILL_FILE, settings};

use super::Library;

pub struct Place {
    pub path: PathBuf,
    /// `None` for settings.
    pub kind: Option<Kind>,
    /// The folder of its kind, or for settings their own.
    pub folder: PathBuf,
    pub is_plugins: bool,
}

impl Library {
    pub(crate) fn place(&self, path: &str) -> Result<Place> {
        let path = PathBuf::from(path);
        ensure!(
            path.is_absolute() && !path.components().any(|part| part == Component::ParentDir),
            "give a whole path, with no .."
        );
        let is_root = |folder: &Path| folder == self.claude.path() || folder.ends_with(".claude");
        let is_plugin = |folder: &Path| !is_root(folder) && folder.join(".claude-plugin").is_dir();
        let is_plugins = path.starts_with(self.claude.path().join("plugins"))
            || path.ancestors().skip(1).take_while(|folder| !is_root(folder)).any(is_plugin);
        let of_kind = |folder: &Path| {
            let kind = Kind::ALL.into_iter().find(|kind| folder.ends_with(kind.folder()))?;
            (is_plugins || folder.parent().is_some_and(is_root)).then(|| (Some(kind), folder.to_owned()))
        };
        let parent = path.parent().unwrap_or(&path);
        let found = match settings::FILES.iter().any(|name| path.ends_with(name)) && is_root(parent) {
            true => Some((None, parent.to_owned())),
            // A plugin may keep its definitions in any folder.
            false => parent
                .ancestors()
                .find_map(of_kind)
                .or(is_plugins.then(|| (Some(Kind::Agent), parent.to_owned()))),
        };
        let (kind, folder) =
            found.with_context(|| format!("{} is not a definition or a settings file", path.display()))?;
        Ok(Place { path, kind, folder, is_plugins })
    }

    /// One that the user may rename or remove, with its kind.
    pub(crate) fn own_place(&self, path: &str) -> Result<(Place, Kind)> {
        let place = self.place(path)?;
        ensure!(!place.is_plugins, "it is a plugin's, and so read-only; duplicate it");
        place.path.symlink_metadata().with_context(|| format!("cannot find {path}"))?;
        let kind = place.kind.context("a settings file is only edited")?;
        Ok((place, kind))
    }

    /// For the user, or for a project.
    pub(crate) fn new_place(&self, kind: Kind, name: &str, project: Option<&Path>) -> Result<Place> {
        if let Some(project) = project {
            ensure!(project.is_dir(), "{} is not a folder", project.display());
        }
        let folder = project
            .map_or(self.claude.path().to_owned(), |project| project.join(".claude"))
            .join(kind.folder());
        Ok(Place {
            path: folder.join(kind.file_for(name).map_err(|fault| anyhow!(fault))?),
            kind: Some(kind),
            folder,
            is_plugins: false,
        })
    }
}

impl Place {
    pub fn is_json(&self) -> bool {
        matches!(self.kind, None | Some(Kind::Workflow))
    }

    pub fn is_markdown(&self) -> bool {
        self.found().is_some() && !self.is_json()
    }

    pub fn found(&self) -> Option<Found> {
        Found::at(self.kind?, self.path.strip_prefix(&self.folder).ok()?, self.path.clone())
    }

    /// All of the definition: its file, or a skill's folder. Inside another skill, a `SKILL.md` is only a file.
    pub fn whole(&self) -> &Path {
        let above = self.path.ancestors().skip(2).take_while(|folder| folder.starts_with(&self.folder));
        let is_in_skill =
            above.filter(|folder| *folder != self.folder).any(|folder| folder.join(SKILL_FILE).is_file());
        self.path
            .parent()
            .filter(|own| self.path.ends_with(SKILL_FILE) && *own != self.folder && !is_in_skill)
            .unwrap_or(&self.path)
    }
}
