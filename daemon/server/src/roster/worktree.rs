//! A folder of its own for a new agent, where Claude Code keeps its own worktrees.

use bullpen_base::repository::WORKTREES;
use std::path::Path;
use std::time::Duration;

use bullpen_base::git::{Git, GitError};

/// A checkout of a large repository may download its large files too.
const PATIENCE: Duration = Duration::from_hours(1);

/// Returns the new worktree, which is on a new branch from the repository's `HEAD`.
pub async fn create(folder: &str, id: &str) -> Result<String, String> {
    let git = Git::for_user(Path::new(folder), PATIENCE).await;
    let explained = |error| match error {
        GitError::CannotRun(error) => format!("cannot run git, which a worktree needs: {error}"),
        GitError::Refused { reasons, .. } => format!("cannot make a worktree of {folder}: {reasons}"),
    };
    let top = git.text(&["rev-parse", "--show-toplevel"]).await.map_err(explained)?;
    // An earlier agent with this id has left its worktree and its branch behind.
    let branches = git
        .text(&["branch", "--list", "--format=%(refname:short)", "worktree-*"])
        .await
        .map_err(explained)?;
    let names = std::iter::once(id.to_owned()).chain((2..).map(|number: u32| format!("{id}-{number}")));
    let mut places =
        names.map(|name| (Path::new(&top).join(WORKTREES).join(&name), format!("worktree-{name}")));
    let free = places.find(|(path, branch)| !path.exists() && branches.lines().all(|taken| taken != branch));
    let (path, branch) = free.map(|(path, branch)| (path.display().to_string(), branch)).unwrap_or_default();
    git.text(&["worktree", "add", "--quiet", "-b", &branch, "--", &path, "HEAD"]).await.map_err(explained)?;
    Ok(path)
}
