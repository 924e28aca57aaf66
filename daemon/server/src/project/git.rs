//! The branch, its distance from its upstream, and the lines changed since the last commit.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bullpen_core::one_line;
use bullpen_dbus::project::Git;
use tokio::process::Command;

use super::program;
use super::tracked::Reading;
use super::trail::Trail;
use crate::daemon::off_thread;

const PATIENCE: Duration = Duration::from_secs(15);
const SHORT_ID: usize = 7;

struct Repository {
    top: PathBuf,
    /// Of this working tree, and of all that share its refs.
    own: PathBuf,
    common: PathBuf,
    /// Settings that are made empty.
    blanked: Vec<String>,
}

pub async fn read(root: &Path, trail: &mut Trail) -> Reading<Git> {
    trail.note(&root.join(".git"));
    let start = root.to_owned();
    let Ok(Some(mut repository)) = off_thread(move || Repository::around(&start)).await else {
        return Reading::MISSING;
    };
    match repository.describe(trail).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Reading::MISSING,
        outcome => Reading::of(repository.own, outcome.map_err(|error| error.to_string())),
    }
}

impl Repository {
    fn around(root: &Path) -> Option<Self> {
        let top = root.ancestors().find(|folder| folder.join(".git").exists())?;
        let pointed = |folder: &Path, file: &str| {
            let text = bullpen_claude::read_small_file(&folder.join(file)).ok()?;
            fs::canonicalize(folder.join(text.trim().trim_start_matches("gitdir: "))).ok()
        };
        let own = pointed(top, ".git").unwrap_or_else(|| top.join(".git"));
        let common = pointed(&own, "commondir").unwrap_or_else(|| own.clone());
        Some(Self { top: top.to_owned(), own, common, blanked: vec!["core.fsmonitor".to_owned()] })
    }

    async fn describe(&mut self, trail: &mut Trail) -> io::Result<Git> {
        for file in [
            self.own.join("HEAD"),
            self.own.join("index"),
            self.common.join("packed-refs"),
            self.common.join("config"),
        ] {
            trail.note(&file);
        }
        // A repository that came as an archive brings its own settings, and these name programs.
        let settings = self.ask(&["config", "--list", "--show-scope", "--name-only"]).await?;
        let own = settings
            .lines()
            .filter_map(|line| line.strip_prefix("local\t").or(line.strip_prefix("worktree\t")));
        self.blanked.extend(own.filter(|key| key.starts_with("filter.")).map(str::to_owned));

        let status =
            self.ask(&["status", "--porcelain=v2", "--branch", "-uno", "--ignore-submodules"]).await?;
        let header =
            |key: &str| status.lines().find_map(|line| line.strip_prefix("# branch.")?.strip_prefix(key));
        let (commit, head) = (header("oid ").unwrap_or_default(), header("head ").unwrap_or_default());
        for (kind, name) in [("heads", Some(head)), ("remotes", header("upstream "))] {
            name.inspect(|name| trail.note(&self.common.join("refs").join(kind).join(name)));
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

    /// It takes no lock, writes no index and fetches nothing, so it is never in an agent's way.
    async fn ask(&self, arguments: &[&str]) -> io::Result<String> {
        let mut git = Command::new("git");
        git.args(["--no-optional-locks", "--no-pager"]).args(arguments).current_dir(&self.top);
        git.env("GIT_ALLOW_PROTOCOL", "").env("GIT_CONFIG_COUNT", self.blanked.len().to_string());
        for (number, key) in self.blanked.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{number}"), key).env(format!("GIT_CONFIG_VALUE_{number}"), "");
        }
        match program::output(git, PATIENCE).await? {
            (status, printed) if status.success() => Ok(String::from_utf8_lossy(&printed).into_owned()),
            (status, _) => Err(io::Error::other(format!("`git {}` failed ({status})", arguments[0]))),
        }
    }
}
