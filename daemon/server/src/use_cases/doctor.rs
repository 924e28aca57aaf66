//! The checks of `bullpen doctor` that depend on the daemon's own environment.

use bullpen_index::{ArchiveSummary, Indexes};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use bullpen_agent::{HookTrial, Program, Programs};
use bullpen_base::environment::{self, Environment};
use bullpen_base::id::new_id;
use bullpen_base::task::off_thread;
use bullpen_base::{database, folder};
use bullpen_dbus::{Agent, Check, PROGRAM_HOMES, Paths, Snapshot, accounts, counted};
use futures_util::future::join_all;
use rustix::pty::{OpenptFlags, openpt};
use tokio::time::timeout;

use crate::live_state::{LiveState, Update};
use crate::observe::Observer;
use crate::sockets;

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Doctor {
    pub paths: Paths,
    pub programs: Programs,
    pub live_state: LiveState,
    pub observer: Observer,
    pub indexes: Indexes,
    pub http_port: Option<u16>,
}

impl Doctor {
    pub async fn diagnose(&self) -> Vec<Check> {
        let paths = self.paths.clone();
        let programs = join_all(self.programs.iter().map(|program| self.program(program)));
        let (programs, database, notifications) =
            tokio::join!(programs, off_thread(move || database(&paths)), notifications());
        let mut checks = programs.concat();
        checks.extend([
            environment(&self.paths).await,
            self.settings().await,
            self.port(),
            database.unwrap_or_else(|error| Check::of_error("database", &error)),
            self.archive().await,
            self.watches().await,
            ptys(),
            notifications,
        ]);
        checks
    }

    async fn program(&self, program: &Program) -> Vec<Check> {
        // Somebody who has no program at all is told of the default one.
        let is_needed = program.setup.is_named()
            || self.live_state.agents().iter().any(|agent| agent.program == program.name);
        if !is_needed && !program.is_installed().await && self.programs.preferred().await.name != program.name
        {
            return Vec::new();
        }
        let (session, mut feed) = (new_id(), self.live_state.feed());
        let arrival =
            async { while !matches!(feed.next().await, Update::Hook(hook) if hook.session == session) {} };
        let trial = HookTrial { folder: &self.paths.state, session: &session, arrival: Box::pin(arrival) };
        let mut checks = program.setup.diagnose(trial).await;
        if self.programs.iter().filter(|other| other.name == program.name).count() > 1 {
            for check in &mut checks {
                check.detail = format!("{}: {}", program.account(), check.detail);
                if let Some((variable, Some(value))) = program.driver.account_variable() {
                    check.fix = check.fix.replace("run `", &format!("run `{variable}={} ", value.display()));
                }
            }
        }
        checks
    }

    async fn settings(&self) -> Check {
        let Snapshot { problems, agents, .. } = self.live_state.snapshot();
        if let Some(problem) = problems.first() {
            return Check::failed("settings", problem.to_string(), "correct that file");
        }
        if let Err(fault) = accounts::listed(&self.paths) {
            return Check::failed(
                "settings",
                fault.to_string(),
                "correct that file, and run `bullpen restart`",
            );
        }
        if let Some(fault) =
            agents.iter().find_map(|agent| self.programs.with_account(&agent.program, &agent.account).err())
        {
            return Check::of_error("settings", &fault);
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

    async fn archive(&self) -> Check {
        let Some(ArchiveSummary { kept, spare, bytes, chosen, strays, fault }) =
            self.indexes.archive.summary().await
        else {
            return Check::failed("history", "the archive has stopped", "run `bullpen restart`");
        };
        if let Some(fault) = fault {
            return Check::failed(
                "history",
                format!("cannot keep a copy of {fault}"),
                "make room on the disk, or make that file readable",
            );
        }
        let mut detail = format!(
            "{} kept past Claude Code's clean-up, and {spare} copied for it: {:.1} MB in {}",
            counted(kept, "conversation"),
            bytes as f64 / 1e6,
            self.paths.archive().display()
        );
        if let Some(period) = chosen.iter().min() {
            detail +=
                &format!("; your cleanupPeriodDays of {} holds here too", period.as_secs() / (24 * 60 * 60));
        }
        for folder in strays {
            detail +=
                &format!("; {} has the copies of an account that is no longer listed", folder.display());
        }
        Check::ok("history", detail)
    }

    async fn watches(&self) -> Check {
        if !self.observer.is_watching().await {
            return Check::failed(
                "file watches",
                "the system refused some, so changes are seen up to a second late",
                "raise fs.inotify.max_user_watches and fs.inotify.max_user_instances with sysctl",
            );
        }
        let homes =
            Vec::from_iter(self.programs.iter().filter(|one| one.is_observed()).map(|one| one.account()));
        Check::ok("file watches", format!("on {}", homes.join(", ")))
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
    let is_daemons = |name: &str| name.starts_with("BULLPEN_") || PROGRAM_HOMES.contains(&name);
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
