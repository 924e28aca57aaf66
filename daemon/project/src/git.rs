//! The branch, its distance from its upstream, and the lines changed since the last commit.

use super::Trust;
use bullpen_base::repository;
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
/// A repository that keeps its refs in a reftable replaces this file at each change of one.
const REFTABLE_LIST: &str = "reftable/tables.list";

struct Repository {
    git: git::Git,
    top: PathBuf,
    /// Git's folder for this working tree, and the one for all that share its refs.
    own: PathBuf,
    common: PathBuf,
}

pub async fn read(root: &Path, trust: &Trust, watched: &mut WatchedPaths) -> Reading<Git> {
    watched.note(&root.join(".git"));
    let start = root.to_owned();
    let Ok(Some(mut repository)) = off_thread(move || Repository::around(&start)).await else {
        return Reading::MISSING;
    };
    match repository.describe(trust, watched).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Reading::MISSING,
        outcome => Reading::of(repository.own, outcome.map_err(|error| error.to_string())),
    }
}

impl Repository {
    fn around(root: &Path) -> Option<Self> {
        let top = repository::top_of(root)?;
        let pointed = |folder: &Path, file: &str| {
            let text = read_small_file(&folder.join(file)).ok()?;
            fs::canonicalize(folder.join(text.trim().trim_start_matches("gitdir: "))).ok()
        };
        let own = pointed(top, ".git").unwrap_or_else(|| top.join(".git"));
        let common = pointed(&own, "commondir").unwrap_or_else(|| own.clone());
        Some(Self { git: harmless(git::Git::for_reading(top, PATIENCE)), top: top.to_owned(), own, common })
    }

    /// A repository that came as an archive brings its own settings, and their filters are programs. Those run only in
    /// a trusted folder. Returns the names of the filters that are turned off.
    async fn settle_filters(&mut self, trust: &Trust) -> io::Result<Vec<String>> {
        let settings = self.ask(&["config", "--list", "--show-scope", "--name-only"]).await?;
        let scoped = settings.lines().filter_map(|line| line.split_once('\t'));
        let filters = Vec::from_iter(scoped.filter(|(_, key)| key.starts_with("filter.")));
        if filters.is_empty() {
            return Ok(Vec::new());
        }
        // A filter's program is on the user's PATH.
        self.git = harmless(git::Git::for_user(&self.top, PATIENCE).await);
        let own = Vec::from_iter(filters.iter().filter(|(scope, _)| matches!(*scope, "local" | "worktree")));
        let (trust, top) = (trust.clone(), self.top.clone());
        if own.is_empty() || off_thread(move || trust(&top)).await.unwrap_or(false) {
            return Ok(Vec::new());
        }
        own.iter().for_each(|(_, key)| self.git.configure(key, ""));
        Ok(own
            .iter()
            .filter_map(|(_, key)| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0.to_owned()))
            .collect())
    }

    async fn describe(&mut self, trust: &Trust, watched: &mut WatchedPaths) -> io::Result<Git> {
        for file in [
            self.own.join("HEAD"),
            self.own.join("index"),
            self.own.join(REFTABLE_LIST),
            self.common.join("packed-refs"),
            self.common.join(REFTABLE_LIST),
            self.common.join("config"),
        ] {
            watched.note(&file);
        }
        // Only a recent git reads a reftable, and that may be on the user's PATH alone.
        if self.common.join(REFTABLE_LIST).exists() {
            self.git = harmless(git::Git::for_user(&self.top, PATIENCE).await);
        }
        let turned_off = self.settle_filters(trust).await?;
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

    /// An error leaves out git's own words, which may quote the project.
    async fn tell(&self, arguments: &[&str], input: &str) -> io::Result<String> {
        match self.git.run(arguments, input.as_bytes()).await {
            Ok(printed) => Ok(String::from_utf8_lossy(&printed).into_owned()),
            Err(GitError::CannotRun(error)) => Err(error),
            Err(GitError::Refused { status, .. }) => {
                Err(io::Error::other(format!("`git {}` failed ({status})", arguments[0])))
            }
        }
    }
}

/// Such a git takes no lock, writes no index and fetches nothing, so it is never in an agent's way.
fn harmless(mut git: git::Git) -> git::Git {
    git.set_variable("GIT_OPTIONAL_LOCKS", "0");
    git.set_variable("GIT_ALLOW_PROTOCOL", "");
    git.configure("core.fsmonitor", "");
    git
}
