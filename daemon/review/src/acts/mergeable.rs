//! What is asked of a work before it is merged.

use bullpen_dbus::{Error, counted, listed};

use super::MergeOptions;
use super::preparing::{Stop, unresolved};
use crate::base::{self, Tip};
use crate::checkout::Blame;
use crate::store::{Store, fields, names, path_of};
use crate::subject::Seat;

const MOST_SUBJECT_CHARS: usize = 72;
/// The last line of a conflict, as git writes it.
const MARKER: &str = "^>>>>>>> ";

impl Seat<'_> {
    /// Returns the base's tip.
    pub(super) fn check_mergeable(&self) -> Result<Tip, Error> {
        let (checkout, name, handle) = (self.checkout(), &self.work().name, self.work().handle());
        let (base, left_out) = (&checkout.base, listed(&names(&checkout.now.snapshot.left_out)));
        let refusal = |reason: String| Err(Error::InvalidArgument(reason));
        if !checkout.is_linked {
            return refusal(format!(
                "{name} works in the main checkout, so there is nothing to merge; commit there, or start it with `--worktree`"
            ));
        }
        self.check_at_rest()?;
        match checkout.now.footing.tips.first() {
            None => refusal(format!("{name} has no base branch; name one with `--into`")),
            Some(_) if checkout.is_merged() => refusal(format!(
                "{base} has the work of {name} already; `bullpen discard {handle}` cleans up"
            )),
            Some(_) if !left_out.is_empty() => refusal(format!(
                "{name} has left {left_out}, which is too large, unreadable or a repository of its own; commit, ignore or delete it"
            )),
            Some(_) if checkout.tree == checkout.fork => {
                refusal(format!("{name} has changed nothing; `bullpen discard {handle}` removes it"))
            }
            Some(tip) => Ok(tip.clone()),
        }
    }

    /// It grows whenever anybody begins a turn in its worktree.
    pub(super) fn turns_so_far(&self) -> u32 {
        let sessions = self.checkout().works.iter().filter(|work| work.terminal.is_empty());
        sessions.filter_map(|work| work.turns.last()).map(|turn| turn.number).sum()
    }

    pub(super) fn commit_message(&self, options: &MergeOptions) -> String {
        let work = self.work();
        let prompts = work.turns.iter().map(|turn| &turn.prompt);
        let about = [&work.title].into_iter().chain(prompts).find(|text| !text.is_empty());
        let subject = about
            .map_or(format!("Work of {}", work.name), |text| text.chars().take(MOST_SUBJECT_CHARS).collect());
        options.message.clone().unwrap_or(subject)
    }

    /// Refuses a branch that would get commits which no diff has shown.
    pub(super) async fn change_base(&mut self, store: &Store, into: String) -> Result<(), Error> {
        let (checkout, name) = (self.checkout(), &self.work().name);
        let other = base::branch(&store.git, &into).await?.filter(|_| into != checkout.now.snapshot.branch);
        let other = other.ok_or_else(|| {
            Error::InvalidArgument(format!("there is no other branch {into} to merge into"))
        })?;
        if let (Some(tip), Some(head)) = (checkout.now.footing.tips.first(), &checkout.now.snapshot.head)
            && let Ok(fork) = store.git.text(&["merge-base", head, &tip.commit]).await
            && let Ok(count @ 1..) =
                store.git.text(&["rev-list", "--count", &fork, "--not", &other.commit]).await?.parse()
        {
            let (base, commits) = (&checkout.base, counted(count, "commit"));
            return Err(Error::Conflict(format!(
                "that would also bring {commits} of {base} into {into}; have {name} run `git rebase --onto {into} {base}` first"
            )));
        }
        self.checkout_mut().set_base(into);
        self.held.look(self.checkout, Blame::ByTime).await.map(drop)
    }

    /// Markers may be meant, as in a test of a merge tool, so they can be allowed.
    pub(super) async fn check_resolved(&self, store: &Store, allows_markers: bool) -> Result<(), Stop> {
        let checkout = self.checkout();
        let mut paths = checkout.now.snapshot.unmerged.clone();
        if paths.is_empty() && !allows_markers {
            let search =
                ["diff-tree", "-r", "-z", "-M", "--name-only", "-G", MARKER, &checkout.fork, &checkout.tree];
            let touched = names(&Vec::from_iter(fields(&store.git.run(&search, b"").await?).map(path_of)));
            for path in touched {
                let file = store.read(&format!("{}:{path}", checkout.tree)).await.unwrap_or_default();
                if String::from_utf8_lossy(&file).lines().any(|line| line.starts_with(&MARKER[1..])) {
                    paths.push(path.into());
                }
            }
        }
        if paths.is_empty() { Ok(()) } else { Err(unresolved(&names(&paths))) }
    }
}
