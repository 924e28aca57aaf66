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
    let path = Path::new(&top).join(WORKTREES).join(id).display().to_string();
    let branch = format!("worktree-{id}");
    git.text(&["worktree", "add", "--quiet", "-b", &branch, "--", &path, "HEAD"]).await.map_err(explained)?;
    Ok(path)
}
