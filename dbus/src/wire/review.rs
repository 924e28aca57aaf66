//! What agents have changed, the conflicts between them, and what can be undone.

use std::borrow::Borrow;

use crate::closed_set::closed_set;
use crate::counted;
use crate::project::{Tone, Widget};
use crate::record::{object, record};

/// It holds a worktree's own port, for whatever Bullpen starts there.
pub const PORT_VARIABLE: &str = "BULLPEN_WORKTREE_PORT";

closed_set! {
    /// Where a diff begins.
    Since {
        Review = "review",
        Turn = "turn",
        Start = "start",
    }
}

closed_set! {
    FileStatus {
        Added = "added",
        Modified = "modified",
        Deleted = "deleted",
        Renamed = "renamed",
    }
}

closed_set! {
    /// Why a file's lines are not shown at first.
    Fold {
        Binary = "binary",
        Generated = "generated",
        Huge = "huge",
    }
}

closed_set! {
    /// What Bullpen is doing with a worktree.
    Stage {
        /// The inbox has the repository's commands.
        Permission = "permission",
        Setup = "setup",
        Queued = "queued",
        Merging = "merging",
        Check = "check",
        Teardown = "teardown",
    }
}

closed_set! {
    PullState {
        Draft = "draft",
        Open = "open",
        Merged = "merged",
        Closed = "closed",
    }
}

closed_set! {
    Checks {
        Passed = "passed",
        Pending = "pending",
        Failed = "failed",
    }
}

closed_set! {
    ActKind {
        Revert = "revert",
        Discard = "discard",
        Merge = "merge",
    }
}

object! {
    /// The work of one agent or session in one working tree.
    Review = "org.bullpen.Office1.Review" {
        id: String = "Id",
        name: String = "Name",
        agent: String = "Agent",
        session: String = "Session",
        /// The top of the working tree.
        folder: String = "Folder",
        is_worktree: bool = "IsWorktree",
        branch: String = "Branch",
        /// The branch that a worktree merges into.
        base: String = "Base",
        /// These three count from the start, and the next three from the last review.
        files: u32 = "Files",
        added: u32 = "Added",
        removed: u32 = "Removed",
        new_files: u32 = "NewFiles",
        new_added: u32 = "NewAdded",
        new_removed: u32 = "NewRemoved",
        comments: u32 = "Comments",
        /// The names of the others who work in the same folder.
        shared_with: Vec<String> = "SharedWith",
        /// The names of the agents, or of the base, that it conflicts with.
        conflicts: Vec<String> = "Conflicts",
        /// The ids of those agents' reviews.
        rivals: Vec<String> = "Rivals",
        conflict_paths: Vec<String> = "ConflictPaths",
        stage: Stage = "Stage",
        /// The terminal of its latest setup, check or teardown.
        terminal: String = "Terminal",
        /// Why its last setup or merge failed.
        failure: String = "Failure",
        /// The failure is one that its agent can mend.
        can_hand_back: bool = "CanHandBack",
        /// Its base has all of its work.
        is_merged: bool = "IsMerged",
        pull_request: u32 = "PullRequest",
        pull_request_url: String = "PullRequestUrl",
        pull_request_state: PullState = "PullRequestState",
        checks: Checks = "Checks",
    }
}

impl Review {
    /// `Conflicts with Bo and main`, or nothing.
    pub fn conflict_line(&self) -> String {
        if self.conflicts.is_empty() {
            return String::new();
        }
        format!("Conflicts with {}", listed(&self.conflicts))
    }

    /// `Conflicts with Bo in a.txt`, or nothing.
    pub fn conflict_line_with_paths(&self) -> String {
        match &self.conflict_paths[..] {
            [] => self.conflict_line(),
            paths => format!("{} in {}", self.conflict_line(), listed(paths)),
        }
    }

    /// `#12 open, checks failed`, or nothing.
    pub fn pull_request_line(&self) -> String {
        match (self.pull_request, self.pull_request_state, self.checks) {
            (0, ..) => String::new(),
            (number, state @ (PullState::Merged | PullState::Closed), _)
            | (number, state, Checks::Unknown) => {
                format!("#{number} {state}")
            }
            (number, state, checks) => format!("#{number} {state}, checks {checks}"),
        }
    }

    /// What is being done with it, or else how that has ended.
    pub fn progress_line(&self) -> String {
        match self.stage {
            Stage::Permission => "Waits for you to allow the repository's commands".to_owned(),
            Stage::Setup => "Setting up".to_owned(),
            Stage::Queued => "Queued to merge".to_owned(),
            Stage::Merging => format!("Merging into {}", self.base),
            Stage::Check => "Running the check".to_owned(),
            Stage::Teardown => "Tearing down".to_owned(),
            Stage::Unknown if self.is_merged => format!("Merged into {}", self.base),
            Stage::Unknown => String::new(),
        }
    }

    /// For the status line.
    pub fn widgets(&self) -> impl Iterator<Item = Widget> + use<> {
        let pull_tone = match self.checks {
            Checks::Failed => Tone::Bad,
            Checks::Passed => Tone::Good,
            Checks::Pending | Checks::Unknown => Tone::Plain,
        };
        [("pull_request", self.pull_request_line(), pull_tone), ("conflict", self.conflict_line(), Tone::Bad)]
            .into_iter()
            .filter(|(_, text, _)| !text.is_empty())
            .map(|(id, text, tone)| Widget { id: id.to_owned(), text, tone })
    }
}

record! {
    /// The head of one diff.
    Changes {
        /// The id of its [`Review`]. It is empty where there are no snapshots, and only edits are known.
        review: String = "Review",
        folder: String = "Folder",
        /// The ids of the two trees that are compared.
        from: String = "From",
        to: String = "To",
        /// What the diff leaves out, in whole sentences.
        notes: Vec<String> = "Notes",
        /// It differs whenever the files, their marks or the comments do.
        digest: u64 = "Digest",
    }
}

record! {
    FileChange {
        /// From the top of the working tree.
        path: String = "Path",
        status: FileStatus = "Status",
        added: u32 = "Added",
        removed: u32 = "Removed",
        /// Of a renamed file.
        old_path: String = "OldPath",
        old_id: String = "OldId",
        new_id: String = "NewId",
        fold: Fold = "Fold",
        viewed: bool = "Viewed",
    }
}

record! {
    Comment {
        id: String = "Id",
        path: String = "Path",
        /// In the file as it is now. For a line that is gone, the line that follows its place.
        line: u32 = "Line",
        /// The line as it was when the comment was written.
        code: String = "Code",
        /// That line has been changed or removed.
        is_line_gone: bool = "IsLineGone",
        text: String = "Text",
    }
}

record! {
    /// A turn that has snapshots.
    ReviewTurn {
        number: u32 = "Number",
        prompt: String = "Prompt",
        began_usec: u64 = "BeganUSec",
    }
}

record! {
    Conflict {
        /// Two agents' ids or sessions' names. The second is the base's name, if `base` is set.
        agents: Vec<String> = "Agents",
        names: Vec<String> = "Names",
        /// The ids of the one or two [`Review`]s.
        reviews: Vec<String> = "Reviews",
        base: String = "Base",
        paths: Vec<String> = "Paths",
    }
}

record! {
    /// A revert, a discard or a merge that can be undone.
    Act {
        id: String = "Id",
        kind: ActKind = "Kind",
        name: String = "Name",
        agent: String = "Agent",
        /// `Merged Ada's work into main`.
        summary: String = "Summary",
        /// What was left undone or done otherwise, in whole sentences.
        notes: Vec<String> = "Notes",
        time_usec: u64 = "TimeUSec",
    }
}

/// `+12 −3`, without a count of zero.
pub fn line_counts(added: u32, removed: u32) -> String {
    let counts = [('+', added), ('−', removed)].into_iter().filter(|(_, count)| *count > 0);
    Vec::from_iter(counts.map(|(sign, count)| format!("{sign}{count}"))).join(" ")
}

/// `3 files +12 −3`.
pub fn totals(files: u32, added: u32, removed: u32) -> String {
    format!("{} {}", counted(files.into(), "file"), line_counts(added, removed)).trim_end().to_owned()
}

/// The numbers of files, of added lines and of removed lines.
pub fn sums(files: &[impl Borrow<FileChange>]) -> (u32, u32, u32) {
    let sum = |count: fn(&FileChange) -> u32| {
        files.iter().map(Borrow::borrow).map(count).fold(0, u32::saturating_add)
    };
    (files.len() as u32, sum(|file| file.added), sum(|file| file.removed))
}

/// `a`, `a and b`, `a, b and c`, or `a, b, c and 4 more`.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST_NAMED: usize = 3;
    let names = Vec::from_iter(names.iter().map(AsRef::as_ref));
    match &names[..] {
        [] => String::new(),
        [only] => (*only).to_owned(),
        [first @ .., last] if first.len() <= MOST_NAMED => format!("{} and {last}", first.join(", ")),
        all => format!("{} and {} more", all[..MOST_NAMED].join(", "), all.len() - MOST_NAMED),
    }
}
