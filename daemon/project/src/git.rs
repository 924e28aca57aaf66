//! The branch, its distance from its upstream, and the lines changed since the last commit.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use bullpen_base::git::{self, GitError, REFTABLE_LIST};
use bullpen_base::repository::Layout;
use bullpen_base::task::off_thread;
use bullpen_base::watch::WatchedPaths;
use bullpen_core::one_line;
use bullpen_dbus::project::Git;

use super::Trust;
use super::tracked::Reading;

const PATIENCE: Duration = Duration::from_secs(15);
const SHORT_ID: usize = 7;

struct Repository {
    git: git::Git,
    layout: Layout,
}

pub async fn read(root: &Path, trust: &Trust, watched: &mut WatchedPaths) -> Reading<Git> {
    watched.note(&root.join(".git"));
    let start = root.to_owned();
    let Ok(Some(layout)) = off_thread(move || Layout::around(&start)).await else {
        return Reading::MISSING;
    };
    let mut repository = Repository { git: git::Git::for_reading(&layout.top, PATIENCE).harmless(), layout };
    match repository.describe(trust, watched).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Reading::MISSING,
        outcome => Reading::of(repository.layout.own, outcome.map_err(|error| error.to_string())),
    }
}

impl Repository {
    async fn describe(&mut self, trust: &Trust, watched: &mut WatchedPaths) -> io::Result<Git> {
        for file in [
            self.layout.own.join("HEAD"),
            self.layout.own.join("index"),
            self.layout.own.join(REFTABLE_LIST),
            self.layout.common.join("packed-refs"),
            self.layout.common.join(REFTABLE_LIST),
            self.layout.common.join("config"),
        ] {
            watched.note(&file);
        }
        // Only a recent git reads a reftable, and that may be on the user's PATH alone.
        if self.layout.common.join(REFTABLE_LIST).exists() {
            self.git = git::Git::for_user(&self.layout.top, PATIENCE).await.harmless();
        }
        let (trust, top) = (trust.clone(), self.layout.top.clone());
        let is_trusted = async { off_thread(move || trust(&top)).await.unwrap_or(false) };
        let turned_off =
            self.git.settle_programs(is_trusted).await.map_err(|error| discreet("config", error))?;
        let status =
            self.ask(&["status", "--porcelain=v2", "--branch", "-uno", "--ignore-submodules"]).await?;
        let header =
            |key: &str| status.lines().find_map(|line| line.strip_prefix("# branch.")?.strip_prefix(key));
        let (commit, head) = (header("oid ").unwrap_or_default(), header("head ").unwrap_or_default());
        for (kind, name) in [("heads", Some(head)), ("remotes", header("upstream "))] {
            if let Some(name) = name {
                watched.note(&self.layout.common.join("refs").join(kind).join(name));
            }
        }
        let mut distances = header("ab ")
            .unwrap_or_default()
            .split(' ')
            .map(|count| count.parse().map_or(0, i32::unsigned_abs));
        let branch =
            one_line(if head == "(detached)" { commit.get(..SHORT_ID).unwrap_or(commit) } else { head });
        let (ahead, behind) = (distances.next().unwrap_or(0), distances.next().unwrap_or(0));
        let has_changes = commit != "(initial)" && status.lines().any(|line| !line.starts_with('#'));
        let lines = if has_changes { self.count_lines(&turned_off).await? } else { Some([0, 0]) };
        let (lines_added, lines_removed) = lines.map(Into::into).unzip();
        Ok(Git { branch, ahead, behind, lines_added, lines_removed, stale: false })
    }

    /// The lines added and removed. They are unknown if a file that differs has a filter that is `turned_off`.
    async fn count_lines(&self, turned_off: &[String]) -> io::Result<Option<[u32; 2]>> {
        let compare = |form: &[&'static str]| {
            [&["diff-index", "--no-ext-diff", "--no-textconv", "--ignore-submodules"], form, &["HEAD", "--"]]
                .concat()
        };
        if !turned_off.is_empty() {
            let paths = self.ask(&compare(&["--name-only", "-z"])).await?;
            let attributes = self.tell(&["check-attr", "--stdin", "-z", "filter"], &paths).await?;
            // Each file has its path, the attribute's name and the value.
            let mut filters = attributes.split('\0').skip(2).step_by(3);
            if filters.any(|filter| turned_off.iter().any(|name| name == filter)) {
                return Ok(None);
            }
        }
        let mut sums = [0u32; 2];
        for line in self.ask(&compare(&["--numstat", "-M"])).await?.lines() {
            for (sum, count) in sums.iter_mut().zip(line.split('\t')) {
                *sum = sum.saturating_add(count.parse().unwrap_or(0));
            }
        }
        Ok(Some(sums))
    }

    async fn ask(&self, arguments: &[&str]) -> io::Result<String> {
        self.tell(arguments, "").await
    }

    async fn tell(&self, arguments: &[&str], input: &str) -> io::Result<String> {
        let printed = self.git.run(arguments, input.as_bytes()).await;
        Ok(String::from_utf8_lossy(&printed.map_err(|error| discreet(arguments[0], error))?).into_owned())
    }
}

/// It leaves out git's own words, which may quote the project.
fn discreet(command: &str, error: GitError) -> io::Error {
    match error {
        GitError::CannotRun(error) => error,
        GitError::Refused { status, .. } => io::Error::other(format!("`git {command}` failed ({status})")),
    }
}
