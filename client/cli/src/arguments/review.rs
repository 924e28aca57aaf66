//! Reviewing, merging and undoing.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::Format;

#[derive(Args)]
pub struct Who {
    /// An agent, a session, a terminal, or a worktree's name or path
    #[arg(value_name = "WHO")]
    pub name: String,
}

#[derive(Args)]
pub struct Span {
    /// Begin at your last review, at the start of the last turn, or at the start of the work
    #[arg(long, value_parser = ["review", "turn", "start"])]
    pub since: Option<String>,
    /// This turn alone, by its number in `bullpen review WHO turns`
    #[arg(long, value_name = "NUMBER", conflicts_with = "since")]
    pub turn: Option<u32>,
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    pub who: Who,
    /// Only these files or folders, from the top of its working tree
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub span: Span,
    /// List the files with their counts, in place of the patch
    #[arg(long)]
    pub stat: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Review {
    #[command(flatten)]
    pub who: Who,
    #[command(subcommand)]
    pub action: Option<ReviewAction>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum ReviewAction {
    /// List the comments that are not sent yet (the default)
    Comments,
    /// Comment on a line
    Comment {
        /// A file from the top of its working tree, and a line of it as it is now
        #[arg(value_name = "PATH:LINE", allow_hyphen_values = true)]
        place: String,
        /// The comment, or - to read it from standard input
        #[arg(value_name = "TEXT", required = true)]
        words: Vec<String>,
    },
    /// Remove a comment
    Uncomment { id: String },
    /// Send the comments as one message, and mark the work as reviewed
    Send,
    /// Mark the work as reviewed, so that the next diff has only what is new
    Done,
    /// Revert a file, a folder or a hunk, or with only --turn go back to before that turn
    Revert {
        /// A file or a folder, or PATH:LINE for the hunk at that line
        #[arg(value_name = "PATH[:LINE]", required_unless_present = "turn")]
        place: Option<String>,
        #[command(flatten)]
        span: Span,
    },
    /// List the turns that have snapshots
    Turns,
    /// Send the agent the conflict or the failed check that stopped its merge
    HandBack,
}

#[derive(Args)]
pub struct Changes {
    /// Ask gh or glab for the state of each pull request first
    #[arg(long)]
    pub refresh: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Conflicts {
    /// Tell both sides of each conflict, or of those of WHO, through the hive
    #[arg(long, value_name = "WHO", num_args = 0..=1, default_missing_value = "")]
    pub tell: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Merge {
    #[command(flatten)]
    pub who: Who,
    /// Land all of it as one commit
    #[arg(long)]
    pub squash: bool,
    /// Keep the worktree, its branch and its agent
    #[arg(long)]
    pub keep: bool,
    /// Merge into this branch; by default, into the one that the worktree began from
    #[arg(long, value_name = "BRANCH")]
    pub into: Option<String>,
    /// The message of the commit of what is left, or of the squash
    #[arg(short, long, value_name = "TEXT")]
    pub message: Option<String>,
    /// Do not run the project's check, and let conflict markers through
    #[arg(long)]
    pub no_check: bool,
    /// Push the branch and open a pull request with gh or glab, in place of merging here
    #[arg(long, conflicts_with_all = ["squash", "keep", "no_check"])]
    pub pr: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Discard {
    #[command(flatten)]
    pub who: Who,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Undo {
    /// The start of an id from --list; by default, the latest
    #[arg(conflicts_with = "list")]
    pub id: Option<String>,
    /// List what can be undone, latest first
    #[arg(long)]
    pub list: bool,
    #[command(flatten)]
    pub format: Format,
}
