//! Creating, duplicating and renaming.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use bullpen_base::small_file::replace_file;
use bullpen_claude::library::workflow::Workflow;
use bullpen_claude::library::{Kind, templates};
use bullpen_dbus::Error;

use super::documents::{change, files_in, read, save};
use super::place::Place;
use super::{Conflict, Library, shown};

impl Library {
    pub async fn create(
        &self,
        kind: String,
        name: String,
        project: Option<PathBuf>,
        template: Option<String>,
        copy: Option<String>,
        description: Option<String>,
    ) -> Result<String, Error> {
        self.changing(move |library| {
            let (kind, name) = (Kind::named(&kind).map_err(|fault| anyhow!(fault))?, name.trim());
            let (place, original) = (
                library.new_place(kind, name, project.as_deref())?,
                copy.map(|path| library.place(&path)).transpose()?,
            );
            check_free(&place)?;
            // Claude Code loads no agent that lacks a description, so its name stands in for one.
            let lacks_one = kind == Kind::Agent && original.is_none() && template.is_none();
            let description =
                description.filter(|text| !text.trim().is_empty()).or(lacks_one.then(|| name.to_owned()));
            let text = match (&original, template) {
                (Some(original), _) => read(original)?.text,
                (None, Some(template)) => template_text(kind, &template)?.to_owned(),
                (None, None) => blank(kind, name),
            };
            let mut text = renamed(&place, kind, &text, name)?;
            if let Some(description) = description {
                text = change(&place, &text, "description", Some(description.into()))?;
            }
            for original in original.iter().filter(|_| kind == Kind::Skill) {
                for file in files_in(original.whole()).into_iter().filter(|file| *file != original.path) {
                    let mode = file.metadata()?.permissions().mode() | 0o600;
                    replace_file(
                        &place.whole().join(file.strip_prefix(original.whole())?),
                        &fs::read(&file)?,
                        mode,
                    )?;
                }
            }
            save(&place, "", &text).map(|()| shown(&place.path))
        })
        .await
    }

    /// An agent stays in its subfolder. A command's folders are its name.
    pub async fn rename(&self, path: String, name: String) -> Result<String, Error> {
        let old_path = path.clone();
        let renaming = self.changing(move |library| {
            let ((old, kind), name) = (library.own_place(&path)?, name.trim());
            let file = kind.file_for(name).map_err(|fault| anyhow!(fault))?;
            let folder =
                if kind == Kind::Agent { old.path.parent().unwrap_or(&old.folder) } else { &old.folder };
            let (new, document) = (library.place(&shown(&folder.join(file)))?, read(&old)?);
            // A skill that has no folder yet gets one.
            let (from, to) =
                if old.whole() == old.path { (&*old.path, &*new.path) } else { (old.whole(), new.whole()) };
            ensure!(
                from == to || to.symlink_metadata().is_err(),
                Conflict(format!("{} is there already", to.display()))
            );
            save(&old, &document.version, &renamed(&old, kind, &document.text, name)?)?;
            fs::create_dir_all(to.parent().unwrap_or(to))?;
            // A relative link would lead elsewhere from another folder.
            match from.read_link().is_ok_and(|target| target.is_relative()) && from.parent() != to.parent() {
                true => std::os::unix::fs::symlink(from.canonicalize()?, to)
                    .and_then(|()| fs::remove_file(from))?,
                false => fs::rename(from, to)?,
            }
            Ok(shown(&new.path))
        });
        let new_path = renaming.await?;
        let paths = [new_path.clone(), old_path];
        self.database
            .run(|library| library.execute("UPDATE OR REPLACE imports SET path = ? WHERE path = ?", paths))
            .await?;
        Ok(new_path)
    }
}

pub(crate) fn check_free(place: &Place) -> Result<()> {
    ensure!(
        place.whole().symlink_metadata().is_err(),
        Conflict(format!("{} is there already", place.whole().display()))
    );
    Ok(())
}

fn template_text(kind: Kind, name: &str) -> Result<&'static str> {
    let found = templates::ALL.into_iter().find(|template| (template.0, template.1) == (kind, name));
    found.map(|(.., text)| text).with_context(|| {
        format!("there is no such {} template; see `bullpen library templates`", kind.as_str())
    })
}

fn blank(kind: Kind, name: &str) -> String {
    match kind {
        Kind::Workflow => Workflow::new_text(name),
        Kind::Command => "\n".to_owned(),
        Kind::Agent | Kind::Skill => "---\nname: new\n---\n\n".to_owned(),
    }
}

/// Only an agent needs the field. The others keep it right if they have it.
fn renamed(place: &Place, kind: Kind, text: &str, name: &str) -> Result<String> {
    let has_name = matches!(kind, Kind::Agent | Kind::Workflow)
        || bullpen_claude::frontmatter::Document::parse(text).has("name");
    if has_name { change(place, text, "name", Some(name.into())) } else { Ok(text.to_owned()) }
}
