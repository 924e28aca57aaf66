//! The checks of `bullpen doctor` that depend on the daemon's own environment.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use bullpen_claude::probe::{self, Hindrance};
use bullpen_claude::{launch, plugin};
use bullpen_dbus::{Agent, Check, Error, Paths, Snapshot};
use rustix::pty::{OpenptFlags, openpt};
use tokio::time::timeout;

use crate::board::Update;
use crate::chat::mcp_server;
use crate::chat::program::{self, Program};
use crate::daemon::{Daemon, failed, new_id, off_thread};
use crate::environment::{self, Environment};
use crate::{database, folder, sockets};

const PATIENCE: Duration = Duration::from_secs(5);
/// Claude Code waits for its hooks, so by its exit they have as good as arrived.
const HOOK_LAG: Duration = Duration::from_secs(2);

impl Daemon {
    pub async fn diagnose(&self) -> Vec<Check> {
        let paths = self.paths.clone();
        let (claude, hooks, server, database, notifications) = tokio::join!(
            claude(),
            self.hooks(),
            mcp_server(),
            off_thread(move || database(&paths)),
            notifications()
        );
        let database = database.unwrap_or_else(|error| advised("database", &error));
        let others = [
            hooks,
            server,
            environment(&self.paths).await,
            self.settings().await,
            self.port(),
            database,
            self.watches().await,
        ];
        claude.into_iter().chain(others).chain([ptys(), notifications]).collect()
    }

    /// Runs Claude Code itself with no prompt, and waits for its first hook to arrive. Only that shows what a
    /// company's policy lets it load.
    async fn hooks(&self) -> Check {
        const FIX: &str = "run `bullpen hooks install`";
        if !plugin::is_installed(&self.claude.plugin()) {
            return Check::failed("hooks", "they are not installed", FIX);
        }
        let settings = self.claude.settings();
        if let Some(hindrance) = plugin::hindrance(&settings) {
            return Check::failed("hooks", format!("{}: {hindrance}", settings.display()), "edit that file");
        }
        let (id, mut feed) = (new_id(), self.board.feed());
        let printed = match self.run_probe(&id).await {
            Ok(printed) => printed,
            Err(error) => {
                return Check::failed("hooks", "Claude Code cannot be run to try them", error.message());
            }
        };
        let arrival =
            async { while !matches!(feed.next().await, Update::Hook(hook) if hook.session == id) {} };
        if timeout(HOOK_LAG, arrival).await.is_ok() {
            return Check::ok("hooks", "Claude Code loads them, and one has arrived");
        }
        const EFFECT: &str = "so the prompts of terminals do not reach the inbox";
        match probe::hindrance(&printed) {
            Some(Hindrance { words, is_policy: true }) => Check::failed(
                "hooks",
                format!("your organisation's managed setting {words}, {EFFECT}"),
                "ask your administrator to allow Bullpen's plugin; agents' own chats work without it",
            ),
            Some(Hindrance { words, .. }) => {
                Check::failed("hooks", format!("the setting {words}, {EFFECT}"), "change that setting")
            }
            None => {
                Check::failed("hooks", "Claude Code's hook did not arrive; `bullpen` may have moved", FIX)
            }
        }
    }

    /// Returns what it has printed.
    async fn run_probe(&self, session: &str) -> Result<String, Error> {
        let folder = self.paths.state.join(probe::FOLDER);
        std::fs::create_dir_all(&folder).map_err(failed)?;
        let arguments = probe::arguments(session);
        let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
        let program = Program::find().await?;
        let output =
            program.run_in(&folder.to_string_lossy(), &arguments, &probe::input(), program::PATIENCE).await?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    async fn settings(&self) -> Check {
        let Snapshot { problems, agents, .. } = self.board.snapshot();
        if let Some(problem) = problems.first() {
            return Check::failed("settings", problem.to_string(), "correct that file");
        }
        for Agent { name, cwd, .. } in agents {
            let fault = match folder::look_into(&cwd, Path::is_dir).await {
                Ok(true) => continue,
                Ok(false) => "is not a folder",
                Err(_) => "does not answer",
            };
            // Only a note, since the folder may be on a disk that is not mounted.
            let detail = format!("{name} works in {cwd}, which {fault}");
            return Check::failed("settings", detail, "make that folder, or correct the agent").into_note();
        }
        Check::ok("settings", "agents.yaml and config.yaml have no mistake")
    }

    fn port(&self) -> Check {
        match self.http_port {
            Some(port) => Check::ok("port", format!("127.0.0.1:{port}")),
            None => Check::failed(
                "port",
                format!("port {} could not be bound", sockets::port().unwrap_or_default()),
                format!(
                    "put BULLPEN_PORT=0, or a free port, in {} and run `bullpen restart`",
                    self.paths.environment().display()
                ),
            ),
        }
    }

    async fn watches(&self) -> Check {
        match self.observer.is_watching().await {
            true => Check::ok("file watches", format!("on {}", self.claude.path().display())),
            false => Check::failed(
                "file watches",
                "the system refused some, so changes are seen up to a second late",
                "raise fs.inotify.max_user_watches and fs.inotify.max_user_instances with sysctl",
            ),
        }
    }
}

/// For the errors that end in advice.
fn advised(name: &str, error: &Error) -> Check {
    let message = error.message();
    let (detail, fix) = message.split_once("; ").unwrap_or((&message, "see `bullpen logs`"));
    Check::failed(name, detail, fix)
}

async fn claude() -> Vec<Check> {
    let program = match Program::find().await {
        Ok(program) => program,
        Err(error) => return vec![advised("claude", &error)],
    };
    let (version, login) = tokio::join!(program.checked_version(), program.check_login("/"));
    vec![
        Check::ok("claude", program.path.display().to_string()),
        version.map_or_else(|error| advised("claude version", &error), tested_or_not),
        login.map_or_else(
            |error| advised("claude login", &error),
            |()| Check::ok("claude login", "logged in"),
        ),
    ]
}

fn tested_or_not(version: String) -> Check {
    let Some(newest) = launch::untested_beyond(&version) else { return Check::ok("claude version", version) };
    let detail = format!("{version} is newer than {newest}, the last that this Bullpen was tested with");
    Check::failed("claude version", detail, "if states look wrong, see `bullpen status` and upgrade Bullpen")
        .into_note()
}

async fn mcp_server() -> Check {
    const FIX: &str = "run `bullpen channel install`";
    match mcp_server::registered().await {
        Ok(Some(program)) if Path::new(&program).is_file() => Check::ok("mcp", format!("{program} mcp")),
        Ok(Some(program)) => Check::failed("mcp", format!("the server's program, {program}, is gone"), FIX),
        Ok(None) => Check::failed("mcp", "the server is not registered", FIX),
        Err(error) => advised("mcp", &error),
    }
}

async fn environment(paths: &Paths) -> Check {
    let (name, file) = ("environment", paths.environment());
    let shown = file.display();
    let variables = match environment::file::read(&file) {
        Ok(variables) => variables,
        Err(fault) => return Check::failed(name, fault, "correct it, and run `bullpen restart`"),
    };
    if file.metadata().is_ok_and(|file| file.permissions().mode() & 0o077 != 0) {
        return Check::failed(
            name,
            format!("other users may read {shown}"),
            format!("run `chmod 600 {shown}`"),
        );
    }
    // Agents get the file as it is now. The daemon's own settings are read when it starts.
    let is_daemons = |name: &str| name.starts_with("BULLPEN_") || name == "CLAUDE_CONFIG_DIR";
    if variables.iter().any(|(name, value)| is_daemons(name) && std::env::var(name).as_ref() != Ok(value)) {
        return Check::failed(
            name,
            format!("{shown} has changed since the daemon started"),
            "run `bullpen restart`",
        );
    }
    let Environment { sources, shell_fault, .. } = environment::of_user().await;
    let sources =
        if sources.is_empty() { "the system's defaults".to_owned() } else { sources.join(", then ") };
    if let Some(fault) = shell_fault {
        let fix = "skip the slow or interactive part of it when BULLPEN_READING_ENVIRONMENT is set";
        return Check::failed(name, format!("{fault}, so agents have only what comes from {sources}"), fix);
    }
    match environment::lowered_limits().join(", ") {
        limits if limits.is_empty() => Check::ok(name, format!("from {sources}")),
        limits => {
            let detail = format!("from {sources}, under hard limits that only root can lift: {limits}");
            Check::failed(name, detail, "run `bullpen restart` in a shell that has none").into_note()
        }
    }
}

fn database(paths: &Paths) -> Check {
    if let Some(file) = database::find_damaged(paths) {
        let fix = "run `bullpen stop`, and restore the file from a backup or move it away";
        return Check::failed("database", format!("{} is damaged", file.display()), fix);
    }
    let folder = paths.state.display();
    match tempfile::tempfile_in(&paths.state).and_then(|mut file| file.write_all(&[0; 64 << 10])) {
        Ok(()) => Check::ok("database", format!("whole, in {folder}")),
        Err(error) => {
            Check::failed("database", format!("cannot write in {folder}: {error}"), "make room on that disk")
        }
    }
}

fn ptys() -> Check {
    match openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY) {
        Ok(_) => Check::ok("ptys", "one can be opened"),
        Err(error) => Check::failed(
            "ptys",
            format!("cannot open one: {error}"),
            "mount devpts on /dev/pts, or raise kernel.pty.max with sysctl",
        ),
    }
}

async fn notifications() -> Check {
    let asking = async { bullpen_notices::server_name(&zbus::Connection::session().await?).await };
    match timeout(PATIENCE, asking).await {
        Ok(Ok(server)) => Check::ok("notifications", format!("shown by {server}")),
        _ => Check::failed(
            "notifications",
            "no notification server answers on the daemon's session bus",
            "start one, such as dunst, or run `bullpen restart` from your desktop",
        ),
    }
}
