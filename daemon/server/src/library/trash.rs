//! A deletion moves the definition here, into a folder that is named after its time.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::Error;
use bullpen_dbus::library::Removal;

use super::{Conflict, Library, shown};
use crate::clock::now_usec;

const KEPT: usize = 100;
const ITEM: &str = "item";
const ORIGIN: &str = "origin";

impl Library {
    pub async fn remove(&self, path: String) -> Result<Removal, Error> {
        self.changing(move |library| library.discard(library.own_place(&path)?.0.whole())).await
    }

    pub async fn removals(&self) -> Result<Vec<Removal>, Error> {
        self.blocking(|library| Ok(library.in_trash())).await
    }

    pub async fn restore(&self, id: String) -> Result<String, Error> {
        self.changing(move |library| {
            let found = library.in_trash().into_iter().find(|removal| removal.id.starts_with(&id));
            let Removal { id, path, .. } =
                found.context("there is no such deletion; `bullpen library restore --list` shows them")?;
            ensure!(
                Path::new(&path).symlink_metadata().is_err(),
                Conflict(format!("{path} is there again; rename or remove that first"))
            );
            move_whole(&library.trash.join(&id).join(ITEM), path.as_ref())?;
            Ok(fs::remove_dir_all(library.trash.join(id)).map(|()| path)?)
        })
        .await
    }

    /// Of a link, only the link goes.
    pub(super) fn discard(&self, whole: &Path) -> Result<Removal> {
        let (removal, folder) = self.new_removal(whole)?;
        move_whole(whole, &folder.join(ITEM)).map(|()| removal)
    }

    /// For what is about to be overwritten.
    pub(super) fn keep_copy(&self, whole: &Path) -> Result<()> {
        run(Command::new("cp").args(["-RpH", "--"]).args([whole, &self.new_removal(whole)?.1.join(ITEM)]))
    }

    fn new_removal(&self, whole: &Path) -> Result<(Removal, std::path::PathBuf)> {
        self.in_trash()
            .iter()
            .skip(KEPT - 1)
            .try_for_each(|old| fs::remove_dir_all(self.trash.join(&old.id)))?;
        let time_usec = now_usec();
        let (removal, folder) = (
            Removal { id: time_usec.to_string(), path: shown(whole), time_usec },
            self.trash.join(time_usec.to_string()),
        );
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(ORIGIN), &removal.path))?;
        Ok((removal, folder))
    }

    fn in_trash(&self) -> Vec<Removal> {
        let read = |entry: fs::DirEntry| {
            let id = entry
                .file_name()
                .into_string()
                .ok()
                .filter(|_| entry.path().join(ITEM).symlink_metadata().is_ok())?;
            Some(Removal {
                time_usec: id.parse().ok()?,
                path: fs::read_to_string(entry.path().join(ORIGIN)).ok()?,
                id,
            })
        };
        let mut removals =
            Vec::from_iter(fs::read_dir(&self.trash).into_iter().flatten().flatten().filter_map(read));
        removals.sort_by_key(|removal| std::cmp::Reverse(removal.time_usec));
        removals
    }
}

/// It may cross to another disk.
fn move_whole(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    run(Command::new("mv").arg("--").args([from, to]))
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.status.success(), "{}", bullpen_core::one_line(&String::from_utf8_lossy(&output.stderr)));
    Ok(())
}
