//! A folder of its own for a new agent, where Claude Code keeps its own worktrees.

use std::path::Path;
use std::process::Stdio;

use crate::environment::Environment;

/// Returns the new worktree, which is on a new branch from the repository's `HEAD`.
pub fn create(folder: &str, id: &str, environment: &Environment) -> Result<String, String> {
    let top = git(environment, folder, &["rev-parse", "--show-toplevel"])?;
    let path = Path::new(&top).join(".claude/worktrees").join(id).display().to_string();
    git(
        environment,
        &top,
        &["worktree", "add", "--quiet", "-b", &format!("worktree-{id}"), "--", &path, "HEAD"],
    )?;
    Ok(path)
}

fn git(environment: &Environment, folder: &str, arguments: &[&str]) -> Result<String, String> {
    let output = environment.command("git").args(arguments).current_dir(folder).stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run git, which a worktree needs: {error}"))?;
    if !output.status.success() {
        let reason = bullpen_core::one_line(&String::from_utf8_lossy(&output.stderr));
        return Err(format!("cannot make a worktree of {folder}: {}", reason.trim_start_matches("fatal: ")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}
