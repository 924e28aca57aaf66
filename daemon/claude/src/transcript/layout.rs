//! Where transcripts are, and whose each one is.
//!
//! ```text
//! projects/FOLDER/SESSION.jsonl
//! projects/FOLDER/SESSION/subagents/**/agent-RUN.jsonl   with agent-RUN.meta.json
//! projects/FOLDER/agent-RUN.jsonl                        older: only its lines name the session
//! ```
//!
//! The archive has the same layout, and each of its names ends in `.zst`.
//!
//! Ids come from the path, since the ones in the lines go stale in a fork. `FOLDER` is a lossy
//! spelling of the working folder, and says nothing.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use bullpen_agent::transcript::Transcript;
use bullpen_base::compressed::Reader;
use bullpen_base::small_file::SMALL_FILE_BYTES;
use bullpen_core::{Assignment, RunId, SessionId};
use walkdir::{DirEntry, WalkDir};

use bullpen_agent::json::Object;

/// Room for `subagents/workflows/NAME/`, and more.
const MAX_DEPTH: usize = 8;
pub const COMPRESSED: &str = ".zst";

/// The transcript at `path`, or the one that the file there describes.
pub fn at(projects: &Path, path: &Path) -> Option<Transcript> {
    let whole = path.file_name()?.to_str()?;
    let name = whole.strip_suffix(COMPRESSED).unwrap_or(whole);
    let stem = name.strip_suffix(".jsonl").or(name.strip_suffix(".meta.json"))?;
    let mut folders = path.parent()?.strip_prefix(projects).ok()?.iter().skip(1);
    let (session, run) = match (folders.next(), stem.strip_prefix("agent-")) {
        (None, None) => (Some(SessionId::new(stem)?), None),
        (None, Some(run)) => (None, Some(RunId::new(run)?)),
        (Some(session), Some(run)) => (Some(SessionId::new(session.to_str()?)?), Some(RunId::new(run)?)),
        (Some(_), None) => return None,
    };
    Some(Transcript {
        path: path.with_file_name(format!("{stem}.jsonl{}", &whole[name.len()..])),
        session,
        run,
    })
}

/// Every transcript in or under `folder`, which is `projects` or lies in it.
pub fn find_all(projects: &Path, folder: &Path) -> impl Iterator<Item = (Transcript, Metadata)> {
    walk(folder).filter(|entry| entry.file_type().is_file()).filter_map(move |entry| {
        let transcript = at(projects, entry.path()).filter(|found| found.path == entry.path())?;
        Some((transcript, entry.metadata().ok()?))
    })
}

fn path_in(project: &Path, session: &SessionId, suffix: &str) -> PathBuf {
    project.join(format!("{session}.jsonl{suffix}"))
}

/// A session's own transcript. A conversation can be resumed from any folder, so its `cwd` does
/// not say which of the `projects` has the file.
pub fn latest_in(projects: &[PathBuf], session: &SessionId, suffix: &str) -> Option<PathBuf> {
    let candidates = projects.iter().map(|project| path_in(project, session, suffix));
    candidates
        .filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)))
        .max()
        .map(|(_, path)| path)
}

/// The transcripts of a session and of its runs, as far as their paths show.
pub fn find_session(projects: &Path, session: &SessionId, suffix: &str) -> Vec<(Transcript, Metadata)> {
    let places = project_folders(projects)
        .into_iter()
        .flat_map(|project| [path_in(&project, session, suffix), project.join(session.as_str())]);
    places.flat_map(|place| find_all(projects, &place).collect::<Vec<_>>()).collect()
}

/// The same for many sessions. It lists each project once, which is quicker than trying every name in each.
pub fn find_sessions(projects: &Path, sessions: &HashSet<&str>) -> Vec<(Transcript, Metadata)> {
    let entries = project_folders(projects).into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let is_wanted = |name: &str| sessions.contains(name.split_once(".jsonl").map_or(name, |(id, _)| id));
    let places = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_wanted));
    places.flat_map(|place| find_all(projects, &place.path()).collect::<Vec<_>>()).collect()
}

pub fn project_folders(projects: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(projects).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect()
}

/// The session in whose folder `path` lies.
pub fn session_around(projects: &Path, path: &Path) -> Option<SessionId> {
    let folder = path.strip_prefix(projects).ok()?.iter().nth(1)?;
    SessionId::new(folder.to_str()?)
}

/// `folder` and those under it in which runs may appear.
pub fn run_folders(folder: &Path) -> impl Iterator<Item = PathBuf> {
    walk(folder).filter(|entry| entry.file_type().is_dir()).map(DirEntry::into_path)
}

fn walk(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let entries = WalkDir::new(folder).follow_links(true).max_depth(MAX_DEPTH).into_iter();
    entries.filter_entry(|entry| entry.file_name() != "tool-results").flatten()
}

/// What the file beside a run's transcript says about it.
pub fn assignment(transcript: &Path) -> Option<Assignment> {
    let name = transcript.file_name()?.to_str()?.replace(".jsonl", ".meta.json");
    let file =
        Reader::open(&transcript.with_file_name(name)).ok().filter(|file| file.length <= SMALL_FILE_BYTES)?;
    let mut bytes = vec![0; file.length as usize];
    file.read_exact_at(&mut bytes, 0).ok()?;
    let json = String::from_utf8_lossy(&bytes);
    let meta = Object::parse(&json)?;
    Some(Assignment {
        specialist: meta.string("agentType"),
        description: meta.string("description"),
        call: meta.string("toolUseId"),
        parent: RunId::new(&meta.string("parentAgentId")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_says_whose_transcript_it_is() {
        for (path, whose) in [
            ("/p/w/s.jsonl", Some(("s", ""))),
            ("/p/w/s/subagents/agent-a.jsonl", Some(("s", "a"))),
            ("/p/w/s/subagents/agent-a.meta.json", Some(("s", "a"))),
            ("/p/w/s/subagents/workflows/x/agent-b.jsonl", Some(("s", "b"))),
            ("/p/w/agent-c.jsonl", Some(("", "c"))),
            ("/p/w/s/subagents/workflows/x/journal.jsonl", None),
            ("/p/w/s.json", None),
            ("/elsewhere/w/s.jsonl", None),
        ] {
            let found = at(Path::new("/p"), Path::new(path));
            let ids = found.as_ref().map(|found| {
                (
                    found.session.as_ref().map_or("", SessionId::as_str),
                    found.run.as_ref().map_or("", RunId::as_str),
                )
            });
            assert_eq!(ids, whose, "{path}");
        }
    }
}
