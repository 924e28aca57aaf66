//! The live-session registry: `sessions/<pid>.json` for each running Claude Code.
//!
//! A process that has no such file yet, or gets none, is known by its `<pid>.<hash>.key`.
//!
//! A file outlives a `kill -9`, so the caller has to check that its process still runs.

use std::io::{self, ErrorKind};
use std::path::Path;

use bullpen_agent::Skipped;
use bullpen_agent::discovery::{Listing, LiveProcess};
use bullpen_base::small_file::read_small_file;
use bullpen_core::{Launcher, Process, SessionId, Status, Time, WaitKind, Witness};

use crate::{ConfigDir, unregistered};
use bullpen_agent::json::Object;

/// A later time is nonsense, and would overflow on its way to the store.
const YEAR_9999_MILLIS: u64 = 253_370_764_800_000;

#[rustfmt::skip]
const KNOWN_FIELDS: &[&str] = &[
    "agent", "asksForConvertedSkills", "cronRuns", "cwd", "entrypoint", "formerNames", "jobId", "kind",
    "messagingSocketPath", "name", "nameSince", "nameSource", "parkedJobId", "peerFeatures", "peerProtocol", "pid",
    "pidDomain", "procStart", "promptedAt", "sessionId", "sessionSince", "spare", "startedAt", "status",
    "statusUpdatedAt", "tmux", "unwatched", "updatedAt", "version", "waitingFor",
];

pub fn is_entry(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json" || extension == "key")
}

/// `Ok(None)` is a file that says nothing: it is broken, or is yet to be written. The same file
/// always gives the same entry, or reading it again would look like a new wait.
pub fn read(claude: &ConfigDir, path: &Path, skipped: &mut Skipped) -> io::Result<Option<LiveProcess>> {
    if path.extension().is_some_and(|extension| extension == "key") {
        return unregistered::describe(claude, path).map(Some).ok_or(ErrorKind::NotFound.into());
    }
    let text = match read_small_file(path) {
        Err(error) if error.kind() == ErrorKind::InvalidInput => return Ok(None),
        text => text?,
    };
    let mut entry = parse(claude.path(), &text, path.metadata()?.modified()?.into(), skipped);
    entry.iter_mut().for_each(|entry| add_origin(claude, &text, &mut entry.process));
    skipped.broken_lines += u64::from(entry.is_none() && !text.is_empty());
    Ok(entry)
}

fn parse(account: &Path, json: &str, modified: Time, skipped: &mut Skipped) -> Option<LiveProcess> {
    // Claude Code overwrites the file and then truncates it, so the old text's end may trail.
    let file = Object::parse_start(json)?;
    skipped.note_fields(file.keys(), KNOWN_FIELDS);
    let time = |key| file.get(key).filter(|millis| *millis < YEAR_9999_MILLIS).map(Time);
    let started = time("startedAt").unwrap_or_default();
    let mut process = Process {
        pid: file.get("pid")?,
        session: SessionId::new(&file.text("sessionId")?)?,
        cwd: file.text("cwd").unwrap_or_default().into_owned(),
        name: file
            .text("name")
            .filter(|name| is_named_by_user(&file) && !is_of_branch(name))
            .map(String::from),
        started,
        status: status(&file),
        status_since: time("statusUpdatedAt").unwrap_or(modified),
        job: file.is("kind", "bg").then(|| file.string("jobId")),
        continues: None,
        dialog: None,
        witness: Witness::Registry,
        has_shells: file.is("status", "shell"),
        host: if file.string("entrypoint").starts_with("sdk") {
            Launcher::Script
        } else {
            Launcher::Terminal
        },
    };
    let start_ticks = file.text("procStart").and_then(|ticks| ticks.parse().ok());
    // A version that writes `nameSince` also writes a status as soon as it is at its prompt.
    let has_picker = !file.has("status") && file.has("nameSince") && file.is("kind", "interactive");
    let listing = match file.text("parkedJobId") {
        Some(job) => Listing::Parked(job.into()),
        None if file.flag("spare") || crate::probe::runs_in(&process.cwd) => Listing::Spare,
        None if has_picker && process.host == Launcher::Terminal => {
            (process.status, process.dialog) =
                (Status::Waiting(WaitKind::Dialog), Some(unregistered::DIALOG.to_owned()));
            Listing::Starting { has_session: true }
        }
        None => Listing::Session,
    };
    let (namespace, socket) = (file.get("pidDomain"), file.get("messagingSocketPath"));
    Some(LiveProcess {
        program: crate::NAME,
        account: account.to_owned(),
        process,
        start_ticks,
        namespace,
        listing,
        viewer: None,
        socket,
        server: None,
    })
}

/// The entry of a parked conversation tells neither its earlier id nor that its name is the user's. Its job's file does.
fn add_origin(claude: &ConfigDir, entry: &str, process: &mut Process) {
    let Some(text) = process.job.as_ref().and_then(|job| read_small_file(&claude.job_state(job)).ok()) else {
        return;
    };
    let (state, entry) =
        (Object::parse(&text).unwrap_or_default(), Object::parse_start(entry).unwrap_or_default());
    // After `/clear` the job has another conversation.
    if state.is("sessionId", process.session.as_str()) && !entry.has("sessionSince") {
        process.continues = SessionId::new(&state.string("movedFromSessionId"));
    }
    if process.name.is_none() && !entry.has("nameSource") && is_named_by_user(&state) {
        process.name = entry.get::<String>("name").filter(|name| !is_of_branch(name));
    }
}

/// A job gets the name of `claude --bg -n` from the process that starts it, which is its peer.
fn is_named_by_user(file: &Object<'_>) -> bool {
    file.is("nameSource", "user") || file.is("nameSource", "peer")
}

/// `/branch` makes a name of the first prompt and `(Branch)` or `(Branch 2)`, and marks it as the user's.
fn is_of_branch(name: &str) -> bool {
    name.rsplit_once(" (Branch")
        .is_some_and(|(_, end)| end.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()) == ")")
}

fn status(file: &Object<'_>) -> Status {
    match file.text("status").as_deref() {
        Some("busy") => Status::Busy,
        Some("waiting") => Status::Waiting(match file.text("waitingFor").as_deref() {
            Some("input needed") => WaitKind::Question,
            Some("dialog open") => WaitKind::Dialog,
            _ => WaitKind::Permission,
        }),
        // No status yet, `idle`, or `shell`: the turn is over and a background command runs.
        _ => Status::Idle,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WAITING: &str = r#"{"pid":19,"sessionId":"s-1","cwd":"/w","startedAt":5,"procStart":"899",
        "name":"w-59","nameSource":"derived","status":"waiting","waitingFor":"input needed",
        "statusUpdatedAt":9,"later":1}"#;

    #[test]
    fn an_entry_is_read_even_in_the_middle_of_being_overwritten() {
        let mut skipped = Skipped::default();
        let entry = parse("/c".as_ref(), &format!("{WAITING}prompt\"}}"), Time(20), &mut skipped).unwrap();
        let process = Process {
            pid: 19,
            session: SessionId::new("s-1").unwrap(),
            cwd: "/w".into(),
            name: None,
            started: Time(5),
            status: Status::Waiting(WaitKind::Question),
            status_since: Time(9),
            job: None,
            continues: None,
            dialog: None,
            has_shells: false,
            host: Launcher::Terminal,
            witness: Witness::Registry,
        };
        assert_eq!(
            entry,
            LiveProcess {
                program: "claude",
                account: "/c".into(),
                process,
                start_ticks: Some(899),
                namespace: None,
                listing: Listing::Session,
                viewer: None,
                socket: None,
                server: None
            }
        );
        assert_eq!(skipped.unknown_fields, 1);
    }

    #[test]
    fn a_time_that_is_missing_or_absurd_is_the_files_own() {
        for time in ["null", "-1", "\"9\"", "18446744073709551615"] {
            let json = WAITING.replace("UpdatedAt\":9", &format!("UpdatedAt\":{time}"));
            let entry = parse("/c".as_ref(), &json, Time(20), &mut Skipped::default()).unwrap();
            assert_eq!(entry.process.status_since, Time(20));
        }
    }

    #[test]
    fn a_session_id_that_could_name_another_file_is_refused() {
        assert_eq!(
            parse("/c".as_ref(), &WAITING.replace("s-1", "../x"), Time(20), &mut Skipped::default()),
            None
        );
    }
}
