//! Paths that fit what the user has typed so far.

use std::path::Path;
use std::time::{Duration, Instant};

use bullpen_base::folder;
use bullpen_base::repository::WORKTREES;
use bullpen_dbus::Error;

const MOST_SUGGESTIONS: usize = 50;
/// The user is typing, so a huge tree gives what was found by then.
const PATIENCE: Duration = Duration::from_millis(400);

pub async fn suggest_files(root: String, typed: String) -> Result<Vec<String>, Error> {
    folder::look_into(&folder::find(root).await?, move |root| {
        let (began, typed) = (Instant::now(), typed.to_lowercase());
        let walk = |depth| {
            let mut builder = ignore::WalkBuilder::new(root);
            builder.hidden(false).same_file_system(true).max_depth(depth);
            // A worktree has the same files again.
            builder.filter_entry(|entry| entry.file_name() != ".git" && !entry.path().ends_with(WORKTREES));
            builder.build().flatten()
        };
        // The top comes first, so that time runs out only for what is deep.
        let deeper = walk(None)
            .filter(|entry| entry.depth() > 1)
            .take_while(|_| !typed.is_empty() && began.elapsed() < PATIENCE);
        let mut found = Vec::from_iter(walk(Some(1)).skip(1).chain(deeper).filter_map(|entry| {
            let slash = if entry.file_type()?.is_dir() { "/" } else { "" };
            let path = format!("{}{slash}", entry.path().strip_prefix(root).ok()?.to_str()?);
            Some((rank(&path.to_lowercase(), &typed)?, path.starts_with('.'), entry.depth(), path))
        }));
        found.sort();
        found.into_iter().take(MOST_SUGGESTIONS).map(|(.., path)| path).collect()
    })
    .await
}

/// Lower is better. The letters have to be there in their order at least.
fn rank(path: &str, typed: &str) -> Option<u8> {
    let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or(path);
    let mut letters = path.chars();
    match () {
        () if path == typed && path.ends_with('/') => None,
        () if name.starts_with(typed) || path.starts_with(typed) => Some(0),
        () if name.contains(typed) => Some(1),
        () if path.contains(typed) => Some(2),
        () => typed.chars().all(|wanted| letters.any(|letter| letter == wanted)).then_some(3),
    }
}

/// A hidden folder is offered once its dot is typed.
pub async fn suggest_folders(typed: String) -> Result<Vec<String>, Error> {
    let (parent, start) = typed.rsplit_once('/').unwrap_or((&typed, ""));
    let start = start.to_lowercase();
    folder::look_into(&folder::resolve(format!("{parent}/")).await?, move |parent| {
        let fits = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            name.starts_with(&start) && name.starts_with('.') == start.starts_with('.') && path.is_dir()
        };
        let paths = std::fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut found =
            Vec::from_iter(paths.filter(|path| fits(path)).map(|path| path.display().to_string()));
        found.sort();
        found.truncate(MOST_SUGGESTIONS);
        found
    })
    .await
}
