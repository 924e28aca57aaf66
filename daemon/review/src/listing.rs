//! The files that differ between two trees, and which of them are not worth reading.

use std::path::Path;

use bullpen_base::git::Git;
use bullpen_dbus::{Error, FileChange, FileStatus, Fold};

const MOST_UNFOLDED_LINES: u32 = 3000;
const GENERATED_NAMES: [&str; 6] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "go.sum",
    "packages.lock.json",
    "Package.resolved",
];
const GENERATED_ENDINGS: [&str; 7] =
    [".lock", ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py"];

pub async fn files(git: &Git, from: &str, to: &str) -> Result<Vec<FileChange>, Error> {
    let printed = git.run(&["diff-tree", "-r", "-z", "-M", "--raw", "--numstat", from, to], b"").await?;
    let mut files = parse(&String::from_utf8_lossy(&printed));
    let paths = String::from_iter(files.iter().flat_map(|file| [&file.path, "\0"]));
    let printed = git.run(&["check-attr", "-z", "--stdin", "linguist-generated"], paths.as_bytes()).await?;
    let attributes = String::from_utf8_lossy(&printed);
    for (file, value) in files.iter_mut().zip(attributes.split('\0').skip(2).step_by(3)) {
        let is_generated = match value {
            "unspecified" => has_generated_name(&file.path),
            value => matches!(value, "set" | "true"),
        };
        file.fold = match file.fold {
            Fold::Unknown if is_generated => Fold::Generated,
            Fold::Unknown if file.added + file.removed > MOST_UNFOLDED_LINES => Fold::Huge,
            fold => fold,
        };
    }
    Ok(files)
}

/// Git prints a raw record for each file, and then the counts of each in the same order.
fn parse(printed: &str) -> Vec<FileChange> {
    let (mut fields, mut files) = (printed.split('\0').peekable(), Vec::new());
    while let Some(raw) = fields.next_if(|field| field.starts_with(':')) {
        let [_, _, old_id, new_id, letter] = Vec::from_iter(raw.split(' '))[..] else { break };
        let status = match &letter[..1] {
            "A" => FileStatus::Added,
            "D" => FileStatus::Deleted,
            "R" => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let mut next = || fields.next().unwrap_or_default().to_owned();
        let old_path = if status == FileStatus::Renamed { next() } else { String::new() };
        let (old_id, new_id) = (old_id.to_owned(), new_id.to_owned());
        files.push(FileChange { path: next(), status, old_path, old_id, new_id, ..FileChange::default() });
    }
    for file in &mut files {
        let mut counts = fields.next().unwrap_or_default().split('\t').map(|count| count.parse().ok());
        match counts.next().flatten().zip(counts.next().flatten()) {
            Some(counts) => (file.added, file.removed) = counts,
            None => file.fold = Fold::Binary,
        }
        if file.status == FileStatus::Renamed {
            // The two paths follow the counts.
            fields.nth(1);
        }
    }
    files
}

fn has_generated_name(path: &str) -> bool {
    GENERATED_NAMES.iter().any(|name| Path::new(path).ends_with(name))
        || GENERATED_ENDINGS.iter().any(|ending| path.ends_with(ending))
}
