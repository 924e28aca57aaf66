//! A stranger's repository. It is read from git's own objects and never checked out, so no hook or
//! filter of it runs, and no link of it is followed.

use bullpen_base::id::id_of;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bullpen_base::git::{Git, GitError};

const PATIENCE: Duration = Duration::from_mins(5);
/// Each import and update fetches anew, so a repository that is kept only saves time.
const KEPT_UNUSED: Duration = Duration::from_hours(30 * 24);
/// A branch's name may have slashes, so a link does not show where the folder begins.
const MOST_BRANCH_PARTS: usize = 4;

/// One reading of a link.
#[derive(Debug, PartialEq)]
pub struct Source {
    pub repository: String,
    pub reference: String,
    /// The folder or the file that is meant. Empty for all.
    pub within: String,
}

pub struct File {
    pub path: String,
    pub bytes: u64,
    pub is_executable: bool,
    object: String,
}

pub struct Repository(PathBuf);

/// Takes a git URL or a path, with any folder after a `#`; `owner/name` on GitHub; or the web address of a
/// folder or a file on GitHub or GitLab.
pub fn sources(link: &str) -> Vec<Source> {
    let (link, fragment) = link.trim().split_once('#').unwrap_or((link.trim(), ""));
    let is_short =
        link.matches('/').count() == 1 && !link.contains(':') && link.starts_with(char::is_alphanumeric);
    let link = match link.trim_end_matches('/') {
        link if is_short => format!("https://github.com/{link}"),
        link if link.starts_with("github.com/") || link.starts_with("gitlab.com/") => {
            format!("https://{link}")
        }
        link => link.to_owned(),
    };
    let web = link.split('?').next().filter(|_| link.starts_with("http")).unwrap_or_default();
    // An owner or a repository may itself be called tree or blob.
    let mark_at = |(at, _)| {
        let mut marks = ["/-/tree/", "/-/blob/", "/tree/", "/blob/"].into_iter();
        marks.find(|mark| web[at..].starts_with(mark)).map(|mark| (at, mark))
    };
    let Some((at, mark)) = web.match_indices('/').skip(4).find_map(mark_at) else {
        let within =
            if fragment == "readme" { "" } else { fragment.trim_start_matches("./").trim_matches('/') }
                .to_owned();
        return vec![Source {
            repository: if web.is_empty() { link } else { web.trim_end_matches('/').to_owned() },
            reference: "HEAD".to_owned(),
            within,
        }];
    };
    let rest = percent_encoding::percent_decode_str(&web[at + mark.len()..]).decode_utf8_lossy();
    let parts = Vec::from_iter(rest.split('/'));
    let reading = |count: usize| Source {
        repository: web[..at].to_owned(),
        reference: parts[..count].join("/"),
        within: parts[count..].join("/"),
    };
    (1..=parts.len().min(MOST_BRANCH_PARTS)).map(reading).collect()
}

pub fn remove_unused(clones: &Path) {
    let age = |clone: &Path| clone.join("FETCH_HEAD").metadata().ok()?.modified().ok()?.elapsed().ok();
    let all = std::fs::read_dir(clones).into_iter().flatten().flatten().map(|entry| entry.path());
    all.filter(|clone| age(clone) > Some(KEPT_UNUSED)).for_each(|clone| drop(std::fs::remove_dir_all(clone)));
}

impl Repository {
    pub fn of(clones: &Path, link: &str) -> Self {
        let repository = sources(link).pop().map(|source| source.repository).unwrap_or_default();
        Self(clones.join(id_of(repository)))
    }

    /// Points git at this repository, and keeps it from running a program that a link names.
    fn directed(&self, mut git: Git) -> Git {
        git.set_variable("GIT_DIR", &self.0);
        git.configure("protocol.ext.allow", "never");
        git.configure("gc.auto", "0");
        git
    }

    fn reader(&self) -> Git {
        self.directed(Git::for_reading(Path::new("/"), PATIENCE))
    }

    /// Returns the commit, and the folder that the link means.
    pub async fn fetch(&self, link: &str) -> Result<(String, String)> {
        std::fs::create_dir_all(&self.0)?;
        let git = self.directed(Git::for_user(Path::new("/"), PATIENCE).await);
        git.text(&["init", "--quiet", "--bare", "--template="]).await?;
        let mut failure = None;
        for Source { repository, reference, within } in sources(link) {
            match git
                .text(&["fetch", "--quiet", "--depth=1", "--no-tags", "--", &repository, &reference])
                .await
            {
                Ok(_) => return Ok((git.text(&["rev-parse", "FETCH_HEAD^{commit}"]).await?, within)),
                Err(error) => drop(failure.get_or_insert(error)),
            }
        }
        Err(anyhow::Error::from(failure.context("that is no link")?).context("cannot fetch it"))
    }

    /// Plain files only, and none that Claude Code would take for a plugin's manifest.
    pub fn files(&self, commit: &str) -> Result<Vec<File>> {
        ensure!(commit.len() >= 40 && commit.chars().all(|c| c.is_ascii_hexdigit()), "that is no commit");
        let listed = match self.reader().run_blocking(&["ls-tree", "-r", "-l", "-z", commit], b"") {
            Err(GitError::Refused { .. }) => bail!("that commit has not been fetched"),
            listed => listed?,
        };
        let read = |line: &[u8]| {
            let (details, path) = str::from_utf8(line).ok()?.split_once('\t')?;
            let [mode @ ("100644" | "100755"), _, object, bytes] =
                Vec::from_iter(details.split_whitespace())[..]
            else {
                return None;
            };
            let is_safe = |part: &str| {
                !["", ".", "..", ".git", ".claude-plugin"].contains(&&*part.to_lowercase())
                    && !part.contains(char::is_control)
            };
            let file = File {
                path: path.to_owned(),
                bytes: bytes.parse().ok()?,
                is_executable: mode == "100755",
                object: object.to_owned(),
            };
            path.split('/').all(is_safe).then_some(file)
        };
        Ok(listed.split(|byte| *byte == 0).filter_map(read).collect())
    }

    pub fn contents(&self, files: &[&File]) -> Result<Vec<Vec<u8>>> {
        let objects = String::from_iter(files.iter().map(|file| format!("{}\n", file.object)));
        let printed = self.reader().run_blocking(&["cat-file", "--batch"], objects.as_bytes())?;
        // Each file comes after a line about it, and before a line end.
        let mut rest = &printed[..];
        let mut contents = Vec::new();
        for file in files {
            let mut bytes = vec![0; file.bytes as usize];
            rest.skip_until(b'\n')?;
            rest.read_exact(&mut bytes)?;
            rest.skip_until(b'\n')?;
            contents.push(bytes);
        }
        Ok(contents)
    }
}

#[cfg(test)]
mod tests {
    use super::sources;

    #[test]
    fn a_link_gives_its_repository_branch_and_folder() {
        for (link, wanted) in [
            ("me/kit", "https://github.com/me/kit HEAD "),
            (" github.com/me/tree/?tab=readme-ov-file#readme", "https://github.com/me/tree HEAD "),
            (
                "https://github.com/me/tree/tree/main/my%20skills/",
                "https://github.com/me/tree main my skills|https://github.com/me/tree main/my skills ",
            ),
            (
                "https://gitlab.com/a/b/c/-/blob/v1/x.md?plain=1#L3",
                "https://gitlab.com/a/b/c v1 x.md|https://gitlab.com/a/b/c v1/x.md ",
            ),
            ("git@host:me/kit.git#./skills/", "git@host:me/kit.git HEAD skills"),
            ("/srv/a/b/c/tree/x", "/srv/a/b/c/tree/x HEAD "),
        ] {
            let readings = sources(link)
                .into_iter()
                .map(|one| format!("{} {} {}", one.repository, one.reference, one.within));
            assert_eq!(Vec::from_iter(readings).join("|"), wanted);
        }
    }
}
