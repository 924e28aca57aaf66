//! The branch, its distance from its upstream, and the lines changed since the last commit.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bullpen_base::git::{self, GitError};
use bullpen_base::small_file::read_small_file;
use bullpen_base::task::off_thread;
use bullpen_base::watch::WatchedPaths;
use bullpen_core::one_line;
use bullpen_dbus::project::Git;

use super::tracked::Reading;

const PATIENCE: Duration = Duration::from_secs(15);
const SHORT_ID: usize = 7;

struct Repository {
    git: git::Git,
    /// Git's folder for this working tree, and the one for all that share its refs.
    own: PathBuf,
    common: PathBuf,
}

pub async fn read(root: &Path, watched: &mut WatchedPaths) -> Reading<Git> {
    watched.note(&root.join(".git"));
    let start = root.to_owned();
    let Ok(Some(mut repository)) = off_thread(move || Repository::around(&start)).await else {
        return Reading::MISSING;
    };
    match repository.describe(watched).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Reading::MISSING,
        outcome => Reading::of(repository.own, outcome.map_err(|error| error.to_string())),
    }
}

impl Repository {
    fn around(root: &Path) -> Option<Self> {
        let top = root.ancestors().find(|folder| folder.join(".git").exists())?;
        let pointed = |folder: &Path, file: &str| {
            let text = read_small_file(&folder.join(file)).ok()?;
            fs::canonicalize(folder.join(text.trim().trim_start_matches("gitdir: "))).ok()
        };
        let own = pointed(top, ".git").unwrap_or_else(|| top.join(".git"));
        let common = pointed(&own, "commondir").unwrap_or_else(|| own.clone());
        // Git takes no lock, writes no index and fetches nothing, so it is never in an agent's way.
        let mut git = git::Git::for_reading(top, PATIENCE);
        git.set_variable("GIT_OPTIONAL_LOCKS", "0");
        git.set_variable("GIT_ALLOW_PROTOCOL", "");
        git.configure("core.fsmonitor", "");
        Some(Self { git, own, common })
    }

    async fn describe(&mut self, watched: &mut WatchedPaths) -> io::Result<Git> {
        for file in [
            self.own.join("HEAD"),
            self.own.join("index"),
            self.common.join("packed-refs"),
            self.common.join("config"),
        ] {
            watched.note(&file);
        }
        // A repository that came as an archive brings its own settings, and these name programs.
        let settings = self.ask(&["config", "--list", "--show-scope", "--name-only"]).await?;
        let own = settings
            .lines()
            .filter_map(|line| line.strip_prefix("local\t").or(line.strip_prefix("worktree\t")));
        for key in own.filter(|key| key.starts_with("filter.")) {
            self.git.configure(key, "");
        }

        let status =
            self.ask(&["status", "--porcelain=v2", "--branch", "-uno", "--ignore-submodules"]).await?;
        let header =
            |key: &str| status.lines().find_map(|line| line.strip_prefix("# branch.")?.strip_prefix(key));
        let (commit, head) = (header("oid ").unwrap_or_default(), header("head ").unwrap_or_default());
        for (kind, name) in [("heads", Some(head)), ("remotes", header("upstream "))] {
            if let Some(name) = name {
                watched.note(&self.common.join("refs").join(kind).join(name));
            }
        }
        let mut distances = header("ab ")
            .unwrap_or_default()
            .split(' ')
            .map(|count| count.parse().map_or(0, i32::unsigned_abs));
        let branch =
            one_line(if head == "(detached)" { commit.get(..SHORT_ID).unwrap_or(commit) } else { head });
        let (ahead, behind) = (distances.next().unwrap_or(0), distances.next().unwrap_or(0));
        let mut git = Git { branch, ahead, behind, ..Git::default() };

        if commit != "(initial)" && status.lines().any(|line| !line.starts_with('#')) {
            let comparison = [
                "diff-index",
                "--numstat",
                "-M",
                "--no-ext-diff",
                "--no-textconv",
                "--ignore-submodules",
                "HEAD",
                "--",
            ];
            for line in self.ask(&comparison).await?.lines() {
                for (sum, count) in
                    [&mut git.lines_added, &mut git.lines_removed].into_iter().zip(line.split('\t'))
                {
                    *sum = sum.saturating_add(count.parse().unwrap_or(0));
                }
            }
        }
        Ok(git)
    }

    /// An error leaves out git's own words, which may quote the project.
    async fn ask(&self, arguments: &[&str]) -> io::Result<String> {
        self.git.text(arguments).await.map_err(|error| match error {
            GitError::CannotRun(error) => error,
            GitError::Refused { status, .. } => {
                io::Error::other(format!("`git {}` failed ({status})", arguments[0]))
            }
        })
    }
}
