//! A session's own edits as its transcript tells them, for where there are no snapshots.

use std::collections::BTreeMap;
use std::path::Path;

use bullpen_base::git::quoted;
use bullpen_base::id::{id_of, session_id};
use bullpen_dbus::diff::{self, LineKind};
use bullpen_dbus::{CallKind, CallStatus, Error, FileChange, FileStatus};

use super::Conversations;

/// The edits of each file, oldest first, by its path from the session's folder. Each edit is some hunks.
#[derive(Default)]
pub struct Edits(BTreeMap<String, Vec<String>>);

impl Conversations {
    pub async fn edits(
        &self,
        session: &str,
        run: Option<String>,
        folder: &str,
        since_usec: u64,
    ) -> Result<Edits, Error> {
        let mut edits = Edits::default();
        for (_, message) in self.calls_since(session_id(session)?, run, since_usec, u32::MAX).await? {
            if (message.call_kind, message.status) == (CallKind::Edit, CallStatus::Ok) {
                let file = Path::new(&message.file);
                let path = file.strip_prefix(folder).unwrap_or(file).display().to_string();
                edits.0.entry(path).or_default().push(message.detail);
            }
        }
        Ok(edits)
    }
}

impl Edits {
    pub fn files(&self) -> Vec<FileChange> {
        let file = |(path, edits): (&String, &Vec<String>)| {
            let hunks = diff::hunks(&edits.concat());
            let count =
                |kind| hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.kind == kind).count();
            let (old_id, new_id) = ids(path, edits);
            FileChange {
                path: path.clone(),
                status: if makes_file(&edits[0]) { FileStatus::Added } else { FileStatus::Modified },
                added: count(LineKind::Added) as u32,
                removed: count(LineKind::Removed) as u32,
                old_id,
                new_id,
                ..FileChange::default()
            }
        };
        self.0.iter().map(file).collect()
    }

    /// Each edit is a patch of its own, since its lines are counted in the file as the one before has left it.
    pub fn patch(&self, paths: &[String]) -> String {
        let mut patch = String::new();
        for (path, edits) in self.0.iter().filter(|(path, _)| paths.is_empty() || paths.contains(path)) {
            let (old_id, new_id) = ids(path, edits);
            let [old, new] =
                ["a", "b"].map(|side| header_name(format!("{side}/{}", path.trim_start_matches('/'))));
            for (place, edit) in edits.iter().enumerate() {
                let is_new = place == 0 && makes_file(edit);
                let (mode, from) = if is_new { ("new file mode 100644\n", "/dev/null") } else { ("", &*old) };
                let hunks = edit.trim_end_matches('\n');
                patch += &format!(
                    "diff --git {old} {new}\n{mode}index {old_id}..{new_id}\n--- {from}\n+++ {new}\n{hunks}\n"
                );
            }
        }
        patch
    }
}

fn makes_file(edit: &str) -> bool {
    edit.starts_with("@@ -0,0 ")
}

/// They stand for git's ids of the file before and after, and change when those would.
fn ids(path: &str, edits: &[String]) -> (String, String) {
    (id_of(path), id_of(format!("{path}\n{}", edits.concat())))
}

fn header_name(name: String) -> String {
    let is_plain = !name.contains(|c: char| c.is_ascii_control() || matches!(c, '"' | '\\'));
    if is_plain { name } else { quoted(name.as_ref()) }
}
