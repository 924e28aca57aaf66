//! Commenting on somebody's work, taking it back and landing it.

use anyhow::Result;
use bullpen_dbus::diff::LineKind;
use bullpen_dbus::{Client, Comment, FileChange, FileStatus, Options, Review, totals};

use super::Scope;
use super::patch::BlockLine;

/// A comment that is being written.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Draft {
    pub path: String,
    pub line: u32,
    pub code: String,
    /// The id of the file that `line` counts in. Without one it counts in the file as it is now.
    pub file: Option<String>,
    /// The id of the comment that is being edited.
    pub replaces: Option<String>,
    pub text: String,
}

impl Draft {
    pub fn on(file: &FileChange, line: &BlockLine) -> Self {
        let id = if line.get().kind == LineKind::Removed { &file.old_id } else { &file.new_id };
        Self {
            path: file.path.clone(),
            line: line.number(),
            code: line.get().text.clone(),
            file: Some(id.clone()),
            ..Self::default()
        }
    }

    pub fn replacing(comment: &Comment) -> Self {
        let Comment { id, path, line, code, text, .. } = comment.clone();
        Self { path, line, code, file: None, replaces: Some(id), text }
    }

    pub async fn save(&self, client: &Client, who: &str) -> Result<()> {
        let options = Options::default().with_some("file", self.file.clone());
        let options = options.with_some("replaces", self.replaces.clone());
        client.add_comment(who, &self.path, self.line, self.text.trim(), options).await?;
        Ok(())
    }
}

/// For reverting `file`, or only its hunk that has the new line `hunk_line`.
pub fn revert_options(scope: Scope, file: &FileChange, hunk_line: Option<u32>) -> Options {
    // Such a file is all one hunk.
    let line = hunk_line.filter(|_| !matches!(file.status, FileStatus::Added | FileStatus::Deleted));
    let options = scope.added_to(Options::default()).with("path", file.path.clone());
    options.with_some("line", line).with_some("file", line.map(|_| file.new_id.clone()))
}

/// The heading and the text of the question before a merge.
pub fn merge_question(Review { name, base, files, added, removed, .. }: &Review) -> (String, String) {
    let body = format!(
        "{}\n\nWhat is left is committed and brought up to date. If the project has a check, {base} moves only \
         once that passes.",
        totals(*files, *added, *removed)
    );
    (format!("Merge {name}’s Work into {base}?"), body)
}

/// The heading and the text of the question before work is thrown away.
pub fn discard_question(review: &Review) -> (String, &'static str) {
    let body = if review.is_worktree {
        "Its worktree, its branch and the agent are removed. You can undo this."
    } else {
        "Its own changes in this folder are reverted. You can undo this."
    };
    (format!("Discard {}’s Work?", review.name), body)
}

/// With an id, a call that lost its daemon can be made again.
pub fn repeatable() -> Options {
    Options::default().with("id", uuid::Uuid::new_v4().to_string())
}
