//! The processes that the registry has a key for, and no entry: one that stands at a dialog before its
//! session begins, and a teammate, which never gets an entry.
//!
//! A key is a secret, and is never opened. Its name has the pid, and the system tells the rest.

use bullpen_agent::json::Object;
use bullpen_base::small_file::read_small_file;
use std::path::Path;

use bullpen_agent::discovery::{Listing, LiveProcess};
use bullpen_agent::driver::Workspace;
use bullpen_base::{folder, process};
use bullpen_core::{Launcher, Process, SessionId, Status, Time, WaitKind, Witness};
use bullpen_dbus::UNSTARTED_PREFIX;

use crate::{ConfigDir, transcript, trust};

pub const DIALOG: &str = "A dialog at its start";
/// A file's time may be this far behind the clock.
const FILE_TIME_LAG_MS: u64 = 2000;

pub fn describe(claude: &ConfigDir, key: &Path) -> Option<LiveProcess> {
    let pid: u32 = key.file_name()?.to_str()?.split('.').next()?.parse().ok()?;
    if key.with_file_name(format!("{pid}.json")).exists() {
        return None;
    }
    let (written, found) = (Time::from(key.metadata().ok()?.modified().ok()?), process::describe(pid)?);
    let arguments = process::arguments(pid);
    // A key outlives a `kill -9`, and one from a container has a pid that is another process's here.
    let is_claude = arguments.iter().take(2).any(|word| word.contains("claude"));
    if !is_claude || found.started.0 > written.0 + FILE_TIME_LAG_MS || !found.has_terminal {
        return None;
    }

    let option = |name| value_of(&arguments, name);
    let mut entry = Process {
        pid,
        session: SessionId::new(&format!("{UNSTARTED_PREFIX}{pid}-{}", found.start_ticks))?,
        cwd: found.cwd.display().to_string(),
        name: ["--agent-name", "--name", "-n"].into_iter().find_map(option).map(str::to_owned),
        started: written,
        status: Status::Waiting(WaitKind::Dialog),
        status_since: written,
        job: None,
        continues: None,
        dialog: Some(DIALOG.to_owned()),
        has_shells: false,
        host: Launcher::Terminal,
        witness: Witness::Registry,
    };
    let listing = if let (Some(team), Some(name)) = (option("--team-name"), option("--agent-name")) {
        let since = Time(written.0.saturating_sub(FILE_TIME_LAG_MS));
        let session = transcript::find_teammate(&claude.projects(), team, name, since);
        let config = read_small_file(&claude.team(team)).unwrap_or_default();
        let lead_pid = Object::parse(&config).and_then(|config| config.object("leadProcess").get("pid"));
        let has_session = session.is_some();
        entry.session = session.unwrap_or(entry.session);
        Listing::Teammate { lead_pid, has_session }
    } else {
        // A session inside another one may be at its prompt, and still have no entry.
        if process::variable(pid, "CLAUDE_CODE_CHILD_SESSION").is_some()
            || arguments.iter().any(|word| word == "-p" || word == "--print")
        {
            return None;
        }
        entry.session = named_session(&arguments).unwrap_or(entry.session);
        if let Some(root) = untrusted_root(claude, &found.cwd) {
            (entry.status, entry.dialog) =
                (Status::Waiting(WaitKind::Permission), Some(format!("Trust: {root}")));
        }
        Listing::Starting { has_session: false }
    };
    let start_ticks = Some(found.start_ticks);
    Some(LiveProcess {
        program: crate::NAME,
        account: claude.path().to_owned(),
        process: entry,
        start_ticks,
        namespace: None,
        listing,
        viewer: None,
        socket: None,
        server: None,
    })
}

/// `--resume` also takes a name or words to search for, and only an id has this length.
fn named_session(arguments: &[String]) -> Option<SessionId> {
    let is_fork = arguments.iter().any(|word| word == "--fork-session");
    let resumed =
        ["--resume", "-r"].into_iter().find_map(|name| value_of(arguments, name)).filter(|_| !is_fork);
    value_of(arguments, "--session-id").or(resumed).filter(|id| id.len() == 36).and_then(SessionId::new)
}

fn untrusted_root(claude: &ConfigDir, cwd: &Path) -> Option<String> {
    let claude = claude.clone();
    let look = move |cwd: &Path| {
        let folder = trust::Folder::of(cwd, claude).ok().filter(|folder| !folder.is_trusted())?;
        Some(folder.root().display().to_string())
    };
    folder::within_time(cwd, look).ok().flatten()
}

fn value_of<'a>(arguments: &'a [String], name: &str) -> Option<&'a str> {
    let joined = arguments.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
    joined.or_else(|| arguments.windows(2).find(|pair| pair[0] == name).map(|pair| pair[1].as_str()))
}
