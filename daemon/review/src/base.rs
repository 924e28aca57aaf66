//! The branch that a linked worktree merges into, and where the two have parted.

use std::path::PathBuf;

use bullpen_base::git::Git;
use bullpen_base::repository::Layout;
use bullpen_dbus::Error;

use crate::store::Id;

#[derive(Clone, Default, PartialEq)]
pub struct Tip {
    pub name: String,
    pub commit: Id,
    pub tree: Id,
    /// The whole name of the ref that it follows.
    pub upstream: String,
}

#[derive(Clone, Default)]
pub struct Footing {
    /// The base, and then its upstream. A base that has gone has neither.
    pub tips: Vec<Tip>,
    /// The tree of the latest commit that the worktree has of those.
    pub fork: Option<Id>,
    /// The commit that `origin` has of the worktree's own branch, or nothing.
    pub pushed: Id,
}

impl Footing {
    pub async fn read(git: &Git, base: &str, head: &str, own_branch: &str) -> Result<Self, Error> {
        let Some(own) = branch(git, base).await? else { return Ok(Self::default()) };
        let upstream = if own.upstream.is_empty() { None } else { tip(git, &own.upstream).await? };
        let tips = Vec::from_iter([own].into_iter().chain(upstream));
        let commits = tips.iter().map(|tip| tip.commit.as_str());
        let fork = match git.text(&Vec::from_iter(["merge-base", head].into_iter().chain(commits))).await {
            Ok(commit) => Some(tree_of(git, &commit).await?),
            Err(_) => None,
        };
        let pushed = tip(git, &pushed_ref(own_branch)).await?.map(|tip| tip.commit).unwrap_or_default();
        Ok(Self { tips, fork, pushed })
    }

    /// The files of the refs, besides those that all refs may be packed in.
    pub fn files(&self, layout: &Layout, base: &str, own_branch: &str) -> Vec<PathBuf> {
        let upstream = self.tips.first().map(|own| own.upstream.clone()).filter(|name| !name.is_empty());
        [format!("refs/heads/{base}"), pushed_ref(own_branch)]
            .into_iter()
            .chain(upstream)
            .map(|name| layout.common.join(name))
            .collect()
    }
}

fn pushed_ref(branch: &str) -> String {
    format!("refs/remotes/origin/{}", if branch.is_empty() { "(detached)" } else { branch })
}

/// The branch that this one was made from, or else the one in the main working tree, or else the usual one.
pub async fn guess(git: &Git, layout: &Layout, own: &str) -> Result<String, Error> {
    let log = git.text(&["reflog", "show", "--format=%H %gs", &format!("refs/heads/{own}"), "--"]).await;
    let log = log.unwrap_or_default();
    let first = log.lines().next_back().and_then(|first| first.split_once(" branch: Created from "));
    let (start, origin) = first.unwrap_or_default();
    let origin = origin.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/");
    let in_main = git.at(layout.main()).text(&["branch", "--show-current"]).await.unwrap_or_default();
    let without_remote = origin.split_once('/').unwrap_or_default().1;
    // The log may say only `HEAD`, and then the branches that have the first commit are the likely ones.
    let having =
        git.text(&["for-each-ref", "--format=%(refname:lstrip=2)", "--contains", start, "refs/heads"]).await;
    let having = Vec::from_iter(having.iter().flat_map(|names| names.lines()).filter(|name| *name != own));
    let usual = [&*in_main, "main", "master"];
    let likely = usual
        .into_iter()
        .find(|name| having.contains(name))
        .or(having.first().copied().filter(|_| having.len() == 1));
    for name in [origin, without_remote].into_iter().chain(likely).chain(usual) {
        if !name.is_empty() && name != own && branch(git, name).await?.is_some() {
            return Ok(name.to_owned());
        }
    }
    Ok(String::new())
}

pub async fn branch(git: &Git, name: &str) -> Result<Option<Tip>, Error> {
    tip(git, &format!("refs/heads/{name}")).await
}

pub async fn tip(git: &Git, name: &str) -> Result<Option<Tip>, Error> {
    let listed =
        git.text(&["for-each-ref", "--format=%(refname) %(objectname) %(tree) %(upstream)", name]).await?;
    let parse = |line: &str| match Vec::from_iter(line.split(' ').map(str::to_owned)).try_into() {
        Ok::<[String; 4], _>([found, commit, tree, upstream]) if found == name => {
            Some(Tip { name: found, commit, tree, upstream })
        }
        _ => None,
    };
    Ok(listed.lines().find_map(parse))
}

pub async fn tree_of(git: &Git, commit: &str) -> Result<Id, Error> {
    Ok(git.text(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).await?)
}

pub async fn is_ancestor(git: &Git, older: &str, newer: &str) -> bool {
    git.text(&["merge-base", "--is-ancestor", older, newer]).await.is_ok()
}
