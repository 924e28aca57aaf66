//! The checks of `bullpen doctor` that depend on the daemon's own environment.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use bullpen_claude::{hook, launch, plugin};
use bullpen_dbus::{Agent, Check, Error, Paths, Snapshot};
use rustix::pty::{OpenptFlags, openpt};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use crate::board::Update;
use crate::chat::{mcp_server, program};
use crate::daemon::{Daemon, new_id, off_thread};
use crate::service::environment;
use crate::{database, sockets};

const PATIENCE: Duration = Duration::from_secs(5);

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
            environment(&self.paths),
            self.settings().await,
            self.port(),
            database,
            self.watches().await,
        ];
        claude.into_iter().chain(others).chain([ptys(), notifications]).collect()
    }

    /// Runs an installed hook as Claude Code would, and waits for it to arrive.
    async fn hooks(&self) -> Check {
        const FIX: &str = "run `bullpen hooks install`";
        let Some(line) = plugin::hook_command(&self.claude.plugin()) else {
            return Check::failed("hooks", "they are not installed", FIX);
        };
        let settings = self.claude.settings();
        if let Some(hindrance) = plugin::hindrance(&settings) {
            return Check::failed("hooks", format!("{}: {hindrance}", settings.display()), "edit that file");
        }
        let (id, mut feed) = (new_id(), self.board.feed());
        let probing = async {
            let mut shell = tokio::process::Command::from(launch::command(Path::new("/bin/sh")));
            let mut shell =
                shell.args(["-c", &line]).stdin(Stdio::piped()).kill_on_drop(true).spawn().ok()?;
            shell.stdin.take()?.write_all(hook::probe(&id).as_bytes()).await.ok()?;
            while !matches!(feed.next().await, Update::Hook(hook) if hook.session == id) {}
            Some(())
        };
        match timeout(PATIENCE, probing).await {
            Ok(Some(())) => Check::ok("hooks", "a hook that was sent has arrived"),
            _ => Check::failed("hooks", "a hook that was sent did not arrive; `bullpen` may have moved", FIX),
        }
    }

    async fn settings(&self) -> Check {
        let Snapshot { problems, agents, .. } = self.board.snapshot();
        if let Some(problem) = problems.first() {
            return Check::failed("settings", problem.to_string(), "correct that file");
        }
        let looking = off_thread(move || agents.into_iter().find(|agent| !Path::new(&agent.cwd).is_dir()));
        match timeout(PATIENCE, looking).await {
            // Only a note, since the folder may be on a disk that is not mounted.
            Ok(Ok(Some(Agent { name, cwd, .. }))) => {
                let detail = format!("{name} works in {cwd}, which is not a folder");
                Check::failed("settings", detail, "make that folder, or correct the agent").into_note()
            }
            _ => Check::ok("settings", "agents.yaml and config.yaml have no mistake"),
        }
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
    let program = match launch::find() {
        Ok(program) => program,
        Err(reason) => return vec![advised("claude", &Error::Failed(reason))],
    };
    let (version, login) =
        tokio::join!(program::checked_version(&program), program::check_login(&program, "/"));
    vec![
        Check::ok("claude", program.display().to_string()),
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

fn environment(paths: &Paths) -> Check {
    let (name, file) = ("environment", paths.environment());
    let shown = file.display();
    match (environment::read(&file), file.metadata()) {
        (Err(fault), _) => Check::failed(name, fault, "correct it, and run `bullpen restart`"),
        (_, Err(_)) => Check::ok(name, format!("no {shown}, which only an API key needs")),
        (_, Ok(file)) if file.permissions().mode() & 0o077 != 0 => {
            Check::failed(name, format!("other users may read {shown}"), format!("run `chmod 600 {shown}`"))
        }
        (Ok(variables), _)
            if variables.iter().any(|(name, value)| std::env::var(name).as_ref() != Ok(value)) =>
        {
            Check::failed(
                name,
                format!("{shown} has changed since the daemon started"),
                "run `bullpen restart`",
            )
        }
        (Ok(_), _) => Check::ok(name, shown.to_string()),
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
