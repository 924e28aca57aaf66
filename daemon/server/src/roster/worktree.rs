//! A folder of its own for a new agent, where Claude Code keeps its own worktrees.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bullpen_base::git::{Git, GitError};
use bullpen_base::repository::{Layout, WORKTREES};
use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::Error;

/// A checkout of a large repository may download its large files too.
const PATIENCE: Duration = Duration::from_hours(1);
/// It names the ignored files that each new worktree gets, as `.gitignore` would.
const INCLUDE_FILE: &str = ".worktreeinclude";

/// Returns the new worktree, which is on a new branch from the folder's `HEAD`.
pub async fn create(folder: &str, id: &str) -> Result<String, Error> {
    let git = Git::for_user(Path::new(folder), PATIENCE).await;
    let refusal = |reasons: &str| failed(format!("cannot make a worktree of {folder}: {reasons}"));
    let explained = |error| match error {
        GitError::CannotRun(error) => failed(format!("cannot run git, which a worktree needs: {error}")),
        GitError::Refused { reasons, .. } => refusal(&reasons),
    };
    let top = PathBuf::from(git.text(&["rev-parse", "--show-toplevel"]).await.map_err(explained)?);
    let git = git.at(&top);
    let layout = Layout::around(&top).ok_or_else(|| refusal("it has no .git"))?;
    if git.text(&["rev-parse", "--verify", "--quiet", "HEAD"]).await.is_err() {
        return Err(refusal("its branch has no commit yet"));
    }
    // A worktree inside another would keep that one from being removed.
    let home = if layout.main().join(".git").exists() { layout.main() } else { &top };
    let (path, branch) = free_place(&git, home, id).await.map_err(explained)?;
    // The new branch's log then names its base.
    let start = git.text(&["symbolic-ref", "--quiet", "HEAD"]).await.unwrap_or("HEAD".to_owned());
    let adding = ["worktree", "add", "--quiet", "--no-track", "-b", &branch, "--", &path, &start];
    git.text(&adding).await.map_err(explained)?;
    if let Err(error) = furnish(&git, &layout, home, Path::new(&path)).await {
        remove(&path).await;
        return Err(refusal(&error.message()));
    }
    Ok(path)
}

/// An earlier agent with this id may have left its worktree or its branch behind.
async fn free_place(git: &Git, home: &Path, id: &str) -> Result<(String, String), GitError> {
    let branches = git.text(&["branch", "--list", "--format=%(refname:lstrip=2)", "worktree-*"]).await?;
    let names = std::iter::once(id.to_owned()).chain((2..).map(|number: u32| format!("{id}-{number}")));
    let mut places = names.map(|name| (home.join(WORKTREES).join(&name), format!("worktree-{name}")));
    let free = places.find(|(path, branch)| !path.exists() && branches.lines().all(|taken| taken != branch));
    Ok(free.map(|(path, branch)| (path.display().to_string(), branch)).unwrap_or_default())
}

async fn furnish(git: &Git, layout: &Layout, home: &Path, worktree: &Path) -> Result<(), Error> {
    // `git add --all` in the main working tree would otherwise commit each worktree as a submodule.
    let asking = [OsStr::new("check-ignore"), OsStr::new("--quiet"), worktree.as_os_str()];
    let exclude = git.at(home).run(&asking, b"").await.is_err().then(|| layout.common.join("info/exclude"));
    let (files, from, to) = (included_files(git).await?, layout.top.clone(), worktree.to_owned());
    let furnishing = off_thread(move || {
        exclude.iter().try_for_each(|file| exclude_worktrees(file)).map_err(failed)?;
        files.iter().try_for_each(|file| {
            copy(&from.join(file), &to.join(file))
                .map_err(|error| failed(format!("cannot copy {}: {error}", file.display())))
        })
    });
    furnishing.await?
}

fn exclude_worktrees(file: &Path) -> io::Result<()> {
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    write!(fs::File::options().create(true).append(true).open(file)?, "\n/{WORKTREES}/\n")
}

/// As in Claude Code, a file is copied only if git ignores it too.
async fn included_files(git: &Git) -> Result<Vec<PathBuf>, GitError> {
    if !git.folder().join(INCLUDE_FILE).is_file() {
        return Ok(Vec::new());
    }
    let names = |listed: &[u8]| {
        let names = listed.split(|byte| *byte == 0).filter(|name| !name.is_empty() && !name.ends_with(b"/"));
        HashSet::<PathBuf>::from_iter(names.map(|name| OsStr::from_bytes(name).into()))
    };
    let list = ["ls-files", "-z", "--others", "--ignored"];
    let named = git.run(&[&list[..], &["--exclude-from", INCLUDE_FILE]].concat(), b"").await?;
    let ignored = git.run(&[&list[..], &["--exclude-standard"]].concat(), b"").await?;
    Ok(names(&named).intersection(&names(&ignored)).cloned().collect())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    // The user's own post-checkout hook may have put it there.
    if to.symlink_metadata().is_ok() {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    // A link to a file is copied as that file, so that an agent's edit does not reach the user's own.
    match from.canonicalize() {
        Ok(target) if target.is_dir() => symlink(target, to),
        Ok(target) => fs::copy(target, to).map(drop),
        Err(_) => Ok(()),
    }
}

/// Takes back a worktree that has just been made, and that nobody has worked in.
pub async fn remove(path: &str) {
    let Some(layout) = Layout::around(Path::new(path)).filter(Layout::is_linked) else { return };
    let git = Git::for_user(&layout.common, PATIENCE).await;
    let removing = async {
        let branch = git.at(&layout.top).text(&["branch", "--show-current"]).await?;
        git.text(&["worktree", "remove", "--force", "--", path]).await?;
        git.text(&["branch", "--quiet", "--delete", "--force", "--", &branch]).await
    };
    if let Err(error) = removing.await {
        tracing::warn!("cannot remove the new worktree {path}: {error}");
    }
}
