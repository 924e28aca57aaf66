//! Codex behind the traits of `bullpen-agent`.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use async_trait::async_trait;
use bullpen_agent::driver::{ChatLaunch, Protocol, TerminalLaunch, Workspace, chosen_model};
use bullpen_agent::transcript::plain::Plain;
use bullpen_agent::{Driver, Executable, HookTrial, Program, Setup, change_files, check_version, trust};
use bullpen_dbus::{Ability, Check, Error, SetupPart};
use serde_json::Value;

use crate::chat::AppServer;
use crate::config::Config;
use crate::home::{self, Home};
use crate::rollout::Rollouts;
use crate::watcher::Watcher;
use crate::{NAME, THREAD_VARIABLE, TITLE, modes};

/// The oldest that chat is known to work with.
const OLDEST_VERSION: [u32; 2] = [0, 177];
/// What it loads of a folder only if that is trusted.
const CONFIGURATION: &[&str] = &[".codex"];
const MARKERS: [&str; 8] = [
    THREAD_VARIABLE,
    "CODEX_SESSION_ID",
    "CODEX_TOOL_CALL_ID",
    "CODEX_PERMISSION_PROFILE",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_CI",
    "CODEX_INTERNAL_ORIGINATOR_OVERRIDE",
];

struct Codex(Home);

pub fn program(users_home: &Path) -> Program {
    let home = Home::from_env(users_home);
    let format = Arc::new(Rollouts::new(home.titles()));
    let (rollouts, parts) = (Plain::new(format.clone(), home.sessions(), 3), Arc::new(Codex(home.clone())));
    Program {
        name: NAME,
        title: TITLE,
        mark: ("Cx", "#0d8a6a"),
        abilities: vec![
            Ability::Chat,
            Ability::Terminal,
            Ability::Prompts,
            Ability::Messages,
            Ability::Usage,
        ],
        modes: modes::all(),
        discovery: None,
        liaison: Some(Arc::new(Watcher::new(home.clone(), rollouts.clone()))),
        transcripts: rollouts,
        spares: None,
        kept: Some(Plain::new(format, home.archived_sessions(), 3)),
        driver: parts.clone(),
        setup: parts,
    }
}

#[async_trait]
impl Driver for Codex {
    async fn find(&self) -> Result<Executable, Error> {
        self.0.executable().await
    }

    async fn version(&self, codex: &Executable) -> Result<String, Error> {
        codex.version(&OLDEST_VERSION).await
    }

    fn account_variable(&self) -> Option<(&'static str, Option<&Path>)> {
        Some((home::VARIABLE, self.0.variable()))
    }

    fn is_marker(&self, variable: &OsStr) -> bool {
        MARKERS.iter().any(|marker| variable == *marker)
    }

    async fn add_chat_arguments(
        &self,
        _: &Executable,
        _: &ChatLaunch<'_>,
        command: &mut Command,
    ) -> Result<(), Error> {
        command.arg("app-server");
        Ok(())
    }

    /// A terminal of ours must not start the shared server. That would give the user's other sessions this
    /// terminal's variables, and end with it.
    fn terminal_arguments(&self, launch: &TerminalLaunch<'_>) -> io::Result<Vec<String>> {
        let mut arguments = Vec::from_iter(launch.resumes.map(|_| "resume".to_owned()));
        arguments.push("--no-daemon".to_owned());
        if !launch.mode.is_empty() {
            let policy = modes::policy(launch.mode);
            arguments.extend([
                format!("--sandbox={}", policy.sandbox),
                format!("--ask-for-approval={}", policy.approvals),
            ]);
        }
        arguments.extend(chosen_model(launch.model).map(|model| format!("--model={model}")));
        if !launch.instructions.is_empty() {
            arguments.push(format!(
                "--config=developer_instructions={}",
                toml_edit::Value::from(launch.instructions)
            ));
        }
        arguments.extend(launch.resumes.filter(|id| !id.is_empty()).map(str::to_owned));
        Ok(arguments)
    }

    fn protocol(&self, cwd: &str, memory: Value) -> Box<dyn Protocol> {
        Box::new(AppServer::new(cwd, memory))
    }

    fn workspace(&self, folder: &Path) -> io::Result<Box<dyn Workspace>> {
        trust::Folder::open(folder, Some(CONFIGURATION), Config(self.0.config()))
    }
}

#[async_trait]
impl Setup for Codex {
    fn home(&self) -> &Path {
        &self.0.path
    }

    fn parts(&self) -> &[SetupPart] {
        &[SetupPart::Tools]
    }

    async fn set(&self, _: SetupPart, bullpen: Option<&str>) -> Result<(PathBuf, bool), Error> {
        let (config, bullpen) = (Config(self.0.config()), bullpen.map(str::to_owned));
        let change = move |_: &Path| {
            bullpen.map_or_else(|| config.remove_server(), |bullpen| config.set_server(&bullpen))
        };
        change_files(self.0.config(), change).await
    }

    async fn diagnose(&self, _: HookTrial<'_>) -> Vec<Check> {
        const TOOLS: &str = "codex tools";
        let version = check_version(NAME, self).await;
        let tools = match Config(self.0.config()).server() {
            Ok(Some(command)) if Path::new(&command).is_file() => {
                Check::ok(TOOLS, "its terminals have the hive's tools")
            }
            Ok(_) => {
                Check::failed(TOOLS, "its terminals do not have the hive's tools", "run `bullpen setup`")
            }
            Err(error) => {
                Check::failed(TOOLS, format!("{}: {error}", self.0.config().display()), "correct that file")
            }
        };
        vec![version, tools]
    }
}
