//! Bringing a removed worktree back, with its branch and its agents.

use std::fs;
use std::path::{Path, PathBuf};

use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::{Agent, Error};
use serde::{Deserialize, Serialize};

use super::Doing;
use super::removal::move_once;
use crate::base;
use crate::repository::made_usec;

#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    top: PathBuf,
    own: PathBuf,
    branch: String,
}

impl Doing {
    /// Settles where the worktree comes back. A later worktree may have taken its name.
    pub(super) async fn plan_return(&mut self) -> Result<(), Error> {
        let Some(mut removal) = self.record.removal.clone().filter(|removal| removal.own.exists()) else {
            return Ok(());
        };
        let is_moved = removal.files.exists();
        for suffix in [String::new()].into_iter().chain((2..).map(|number: u32| format!("-{number}"))) {
            let numbered = |path: &Path| PathBuf::from(format!("{}{suffix}", path.display()));
            let top = if is_moved { numbered(&self.record.top) } else { self.record.top.clone() };
            let branch =
                if removal.branch.is_empty() { String::new() } else { format!("{}{suffix}", removal.branch) };
            let is_branch_free = match base::branch(&self.git, &branch).await? {
                Some(tip) => tip.commit == removal.head && self.home_of(&branch).await?.is_none(),
                None => true,
            };
            if is_branch_free && !(is_moved && top.exists()) && !numbered(&self.record.own).exists() {
                removal.back = Some(Place { top, own: numbered(&self.record.own), branch });
                break;
            }
        }
        self.record.removal = Some(removal);
        Ok(())
    }

    /// Returns where the worktree is now. It may be run again after any step.
    pub(super) async fn bring_back(&mut self) -> Result<PathBuf, Error> {
        let removal = self.record.removal.clone().unwrap_or_default();
        let Some(Place { top, own, branch }) = removal.back.clone() else {
            return Ok(self.record.top.clone());
        };
        let name = format!("refs/heads/{branch}");
        if !branch.is_empty() && base::branch(&self.git, &branch).await?.is_none() {
            self.git.text(&["update-ref", "-m", "bullpen: undo", &name, &removal.head, ""]).await?;
        }
        let ([files_kept, own_kept], to) = (removal.folders(), (top.clone(), own.clone()));
        let moving = off_thread(move || {
            let (top, own) = to;
            move_once(&files_kept, &top)?;
            if own_kept.exists() {
                fs::write(top.join(".git"), format!("gitdir: {}\n", own.display()))?;
                fs::write(own_kept.join("gitdir"), format!("{}\n", top.join(".git").display()))?;
            }
            move_once(&own_kept, &own)
        });
        moving.await?.map_err(|error| failed(format!("cannot bring {} back: {error}", top.display())))?;
        if branch != removal.branch {
            self.git.at(&top).text(&["symbolic-ref", "HEAD", &name]).await?;
        }
        if top != self.record.top {
            self.note(format!("Its name has been taken, so the worktree is {} now.", top.display()));
        }
        if removal.caches.iter().any(|cache| !top.join(cache).exists()) {
            self.note("Its build output has been deleted, and has to be made again.".to_owned());
        }
        let mut held = self.repository.hold().await;
        let id = Some(&self.record.act.id);
        if held.record.checkouts.iter().any(|one| one.removed_by.as_ref() == id) {
            held.record.checkouts.retain(|one| one.top != top || one.removed_by.is_some());
        }
        for checkout in held.record.checkouts.iter_mut().filter(|one| one.removed_by.as_ref() == id) {
            (checkout.top, checkout.own, checkout.made_usec) = (top.clone(), own.clone(), made_usec(&own));
            (checkout.removed_by, checkout.now.is_due) = (None, true);
            checkout.works.iter_mut().for_each(|work| _ = work.part());
        }
        held.save().await.map(|()| top)
    }

    pub(super) async fn reinstate_agents(&mut self, top: &Path) -> Result<(), Error> {
        for agent in self.record.removal.clone().unwrap_or_default().agents {
            let inner = Path::new(&agent.cwd).strip_prefix(&self.record.top).unwrap_or("".as_ref());
            let cwd = top.components().chain(inner.components()).collect::<PathBuf>().display().to_string();
            self.record.act.agent = self.repository.shared.crew.reinstate(Agent { cwd, ..agent }).await?;
        }
        Ok(())
    }
}
