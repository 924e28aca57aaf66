//! What a merge does in its own worktree: the commit of what is left, and catching up with the base.

use bullpen_base::git::{Git, GitError};
use bullpen_dbus::{Error, listed};

use super::operation_in;
use crate::base::{self, Tip};
use crate::checkout::Failure;
use crate::store::{Id, fields, names, path_of};

/// Why a merge has not come about.
pub enum Stop {
    Refused(Error),
    /// It is shown with the work, and its agent may be able to mend it.
    Failed(Failure),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}

/// The user's git in a worktree.
pub struct Bench {
    pub git: Git,
    pub own: std::path::PathBuf,
}

impl Bench {
    pub async fn head(&self) -> Result<Id, Error> {
        Ok(self.git.text(&["rev-parse", "--verify", "HEAD"]).await?)
    }

    pub async fn commit_leftovers(&self, message: &str) -> Result<(), Stop> {
        self.git.text(&["add", "--all"]).await?;
        // A hook may change the files, as a formatter does, and those changes would otherwise stay behind.
        for _ in 0..2 {
            if self.git.text(&["diff", "--cached", "--quiet", "--no-ext-diff"]).await.is_ok() {
                break;
            }
            self.commit(&[], message).await?;
            self.git.text(&["add", "--update"]).await?;
        }
        Ok(())
    }

    async fn commit(&self, options: &[&str], message: &str) -> Result<(), Stop> {
        let arguments = [&["commit", "--quiet", "--cleanup=whitespace", "--file=-"], options].concat();
        let output = self.git.output(&arguments, message.as_bytes()).await?;
        if output.status.success() {
            return Ok(());
        }
        let (printed, said) =
            ([output.stdout.as_slice(), &output.stderr].concat(), GitError::of(&output).to_string());
        let reason = format!("`git commit` has failed{}{said}", if said.is_empty() { "" } else { ": " });
        Err(Stop::Failed(Failure::with_output(reason, &String::from_utf8_lossy(&printed))))
    }

    /// By a rebase. A branch that has merges, or whose commits conflict one by one, takes the base in by a merge.
    pub async fn catch_up(&self, base: &str, tip: &Tip) -> Result<(), Stop> {
        if base::is_ancestor(&self.git, &tip.commit, "HEAD").await {
            return Ok(());
        }
        let merges = self.git.text(&["rev-list", "--merges", &format!("{}..HEAD", tip.commit)]).await?;
        let rebase =
            ["rebase", "--quiet", "--no-autostash", "--no-autosquash", "--no-update-refs", &tip.commit];
        if merges.is_empty() {
            match self.git.text(&rebase).await {
                Ok(_) => return Ok(()),
                // It has not begun: a hook has refused it, or a file is in its way.
                Err(error) if operation_in(&self.own).is_none() => return Err(error.into()),
                Err(_) => self.abort().await?,
            }
        }
        let message = format!("Merge branch '{base}'");
        let merge = [
            "merge",
            "--quiet",
            "--ff",
            "--no-autostash",
            "--no-overwrite-ignore",
            "-m",
            &message,
            &tip.commit,
        ];
        let Err(error) = self.git.text(&merge).await else { return Ok(()) };
        let unmerged = self.git.run(&["diff", "-z", "--name-only", "--diff-filter=U"], b"").await?;
        self.abort().await?;
        match names(&Vec::from_iter(fields(&unmerged).map(path_of))) {
            paths if paths.is_empty() => Err(error.into()),
            paths => Err(Stop::Failed(conflict(base, &paths))),
        }
    }

    /// The branch becomes one commit. Amending it runs the user's hooks, and signs it.
    pub async fn squash(&self, tip: &Tip, message: Option<&str>) -> Result<(), Stop> {
        let range = format!("{}..HEAD", tip.commit);
        if message.is_none() && self.git.text(&["rev-list", "--count", &range]).await? == "1" {
            return Ok(());
        }
        let logged = self
            .git
            .text(&["log", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", &range])
            .await?;
        let (message, before) = (message.unwrap_or(&logged), self.head().await?);
        let commit = self.git.text_for(&["commit-tree", "-p", &tip.commit, "HEAD^{tree}"], message).await?;
        self.git.text(&["reset", "--quiet", "--soft", &commit]).await?;
        let amending = self.commit(&["--amend", "--allow-empty"], message).await;
        if amending.is_err() {
            self.git.text(&["reset", "--quiet", "--soft", &before]).await?;
        }
        amending
    }

    /// Ends the rebase or the merge that is under way, if one is.
    pub async fn abort(&self) -> Result<(), Error> {
        if let Some(operation @ ("rebase" | "merge")) = operation_in(&self.own) {
            self.git.text(&[operation, "--abort"]).await?;
        }
        Ok(())
    }

    /// The submodules that have edits or commits of which there is no other copy.
    pub async fn unsaved_submodules(&self) -> Result<Vec<String>, Error> {
        let test = r#"test -z "$(git status --porcelain)$(git rev-list -1 HEAD --not --remotes --tags)" || echo "$displaypath""#;
        let named = self.git.text(&["submodule", "foreach", "--quiet", "--recursive", test]).await?;
        Ok(named.lines().map(str::to_owned).collect())
    }

    /// The files that differ from the head. `untracked` is git's word for whether new ones count.
    pub async fn edited_files(&self, untracked: &str) -> Result<Vec<String>, Error> {
        let untracked = format!("--untracked-files={untracked}");
        let status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", &untracked];
        let listed = self.git.run(&status, b"").await?;
        Ok(names(&Vec::from_iter(fields(&listed).map(|line| path_of(&line[3..])))))
    }
}

pub fn conflict(base: &str, paths: &[String]) -> Failure {
    let list = String::from_iter(paths.iter().map(|path| format!("- {path}\n")));
    let message = format!(
        "Your work cannot be merged, since it conflicts with the local branch {base} in these files:\n\n{list}\n\
         Please commit your work, rebase it onto {base}, and resolve the conflicts so that both changes keep their \
         intent. Do not change {base} itself."
    );
    Failure {
        reason: format!("it conflicts with {base} in {}", listed(paths)),
        message: Some(message),
        is_from_trial: false,
    }
}

pub fn unresolved(paths: &[String]) -> Stop {
    let list = String::from_iter(paths.iter().map(|path| format!("- {path}\n")));
    let message = format!(
        "Your work cannot be merged, since these files have conflicts that are not resolved:\n\n{list}\n\
         Please resolve them so that both changes keep their intent, and add the files."
    );
    Stop::Failed(Failure {
        reason: format!("it has unresolved conflicts in {}", listed(paths)),
        message: Some(message),
        is_from_trial: false,
    })
}
