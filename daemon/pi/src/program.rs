//! Pi behind the traits of `bullpen-agent`.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use async_trait::async_trait;
use bullpen_agent::driver::{ChatLaunch, Protocol, TerminalLaunch, Workspace, chosen_model};
use bullpen_agent::transcript::plain::Plain;
use bullpen_agent::trust::{self, JsonRecord};
use bullpen_agent::{Driver, Executable, HookTrial, Program, Setup, change_files, check_version};
use bullpen_base::environment;
use bullpen_base::task::failed;
use bullpen_dbus::{
    ALLOW_ALL, AUTO_EDIT, Ability, Check, DEFAULT_MODE, Error, Mode, Paths, READ_ONLY, SetupPart,
};
use serde_json::Value;

use crate::chat::Rpc;
use crate::extension::{Extension, MODE_FLAG};
use crate::sessions::Sessions;
use crate::transcript::SessionFiles;
use crate::{NAME, TITLE};

const HOME_VARIABLE: &str = "PI_CODING_AGENT_DIR";
/// The oldest that the extension is known to work with.
const OLDEST_VERSION: [u32; 2] = [1, 11];
/// What it loads of a folder only if that is trusted.
const CONFIGURATION: &[&str] = &[
    ".pi/settings.json",
    ".pi/mcp.json",
    ".pi/extensions",
    ".pi/skills",
    ".pi/prompts",
    ".pi/themes",
    ".pi/SYSTEM.md",
    ".pi/APPEND_SYSTEM.md",
    ".agents/skills",
];
const MARKERS: [&str; 6] =
    ["PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL"];
/// The extension enforces these.
const MODES: [(&str, &str, &str); 4] = [
    (DEFAULT_MODE, "Ask first", "Reads any file, and asks before anything else"),
    (AUTO_EDIT, "Auto-edit", "Edits files in its folder, and asks before commands"),
    (READ_ONLY, "Read only", "Only reads, and never asks"),
    (ALLOW_ALL, "Allow all", "Runs anything, and never asks"),
];

struct Pi {
    home: PathBuf,
    is_home_named: bool,
    for_user: Extension,
    for_agents: Extension,
}

pub fn program(users_home: &Path, paths: &Paths) -> Program {
    let named = std::env::var_os(HOME_VARIABLE).and_then(|folder| std::path::absolute(folder).ok());
    let (home, socket) =
        (named.clone().unwrap_or_else(|| users_home.join(".pi/agent")), paths.runtime.join("pi.sock"));
    let extension = |path, is_for_agent| Extension { path, socket: socket.clone(), is_for_agent };
    let parts = Arc::new(Pi {
        for_user: extension(home.join("extensions/bullpen.ts"), false),
        for_agents: extension(paths.programs().join("pi/bullpen-agent.ts"), true),
        is_home_named: named.is_some(),
        home: home.clone(),
    });
    Program {
        name: NAME,
        title: TITLE,
        mark: ("Pi", "#5e5c64"),
        abilities: vec![
            Ability::Chat,
            Ability::Terminal,
            Ability::Prompts,
            Ability::Messages,
            Ability::Usage,
        ],
        modes: MODES.map(|(id, name, effect)| Mode::new(id, name, effect)).into(),
        discovery: None,
        transcripts: Plain::new(Arc::new(SessionFiles), home.join("sessions"), 1),
        liaison: Some(Arc::new(Sessions::new(home, socket))),
        spares: None,
        kept: None,
        driver: parts.clone(),
        setup: parts,
    }
}

impl Pi {
    fn variable(&self) -> Option<&Path> {
        self.is_home_named.then_some(&self.home)
    }

    /// What an agent has both in a chat and in a terminal.
    fn agent_arguments(&self, mode: &str, model: &str) -> io::Result<Vec<String>> {
        self.for_agents.install()?;
        let mut arguments = vec![
            "--extension",
            self.for_agents.path.to_str().ok_or(io::ErrorKind::InvalidFilename)?,
            MODE_FLAG,
            mode,
        ];
        arguments.extend(chosen_model(model).into_iter().flat_map(|model| ["--model", model]));
        Ok(arguments.into_iter().map(str::to_owned).collect())
    }
}

#[async_trait]
impl Driver for Pi {
    async fn find(&self) -> Result<Executable, Error> {
        let mut pi = Executable::find(TITLE, NAME, Some("BULLPEN_PI")).await?;
        environment::assign(&mut pi.environment.variables, HOME_VARIABLE, self.variable());
        Ok(pi)
    }

    async fn version(&self, pi: &Executable) -> Result<String, Error> {
        pi.version(&OLDEST_VERSION)
            .await
            .map_err(|error| Error::Failed(format!("{}; Pi needs Node 22.19 or later", error.message())))
    }

    fn account_variable(&self) -> Option<(&'static str, Option<&Path>)> {
        Some((HOME_VARIABLE, self.variable()))
    }

    fn is_marker(&self, variable: &OsStr) -> bool {
        MARKERS.iter().any(|marker| variable == *marker)
    }

    async fn add_chat_arguments(
        &self,
        _: &Executable,
        launch: &ChatLaunch<'_>,
        command: &mut Command,
    ) -> Result<(), Error> {
        command.args(["--mode", "rpc", if launch.is_restricted { "--no-approve" } else { "--approve" }]);
        command.args(self.agent_arguments(launch.mode, launch.model).map_err(failed)?);
        if let Some(file) = &launch.instructions {
            command.arg("--append-system-prompt").arg(file);
        }
        // This is Pi's own place for it. Even a folder that is not trusted could otherwise name another.
        let folder = format!("--{}--", launch.cwd.trim_start_matches('/').replace(['/', '\\', ':'], "-"));
        command.arg("--session-dir").arg(self.home.join("sessions").join(folder));
        match &launch.transcript {
            Some(file) => command.arg("--session").arg(file),
            None => command.args(["--session-id", launch.session.as_str()]),
        };
        Ok(())
    }

    /// A terminal that is no agent's has no mode, and is Pi as the user knows it.
    fn terminal_arguments(&self, launch: &TerminalLaunch<'_>) -> io::Result<Vec<String>> {
        let mut arguments =
            self.agent_arguments(if launch.mode.is_empty() { ALLOW_ALL } else { launch.mode }, launch.model)?;
        let transcript = launch.transcript.and_then(Path::to_str).unwrap_or_default();
        for (option, value) in [
            ("--session", transcript),
            ("--session-id", launch.begins),
            ("--append-system-prompt", launch.instructions),
        ] {
            arguments.extend([option, value].map(str::to_owned).into_iter().filter(|_| !value.is_empty()));
        }
        arguments.extend((launch.resumes == Some("")).then(|| "--resume".to_owned()));
        Ok(arguments)
    }

    fn protocol(&self, cwd: &str, memory: Value) -> Box<dyn Protocol> {
        Box::new(Rpc::new(cwd, memory))
    }

    fn workspace(&self, folder: &Path) -> io::Result<Box<dyn Workspace>> {
        trust::Folder::open(
            folder,
            Some(CONFIGURATION),
            JsonRecord { path: self.home.join("trust.json"), yes: true.into() },
        )
    }
}

#[async_trait]
impl Setup for Pi {
    fn home(&self) -> &Path {
        &self.home
    }

    fn parts(&self) -> &[SetupPart] {
        &[SetupPart::Extension]
    }

    async fn set(&self, _: SetupPart, bullpen: Option<&str>) -> Result<(PathBuf, bool), Error> {
        let (extension, installs) = (self.for_user.clone(), bullpen.is_some());
        change_files(extension.path.clone(), move |_| {
            if installs { extension.install() } else { extension.uninstall() }
        })
        .await
    }

    async fn diagnose(&self, _: HookTrial<'_>) -> Vec<Check> {
        let (name, fix) = ("pi extension", "run `bullpen setup`");
        let extension = match (self.for_user.is_current(), self.for_user.is_installed()) {
            (true, _) => Check::ok(name, self.for_user.path.display().to_string()),
            (false, true) => Check::failed(name, "it is that of another version, or of another daemon", fix),
            (false, false) => Check::failed(name, "it is not installed, so Pi's terminals are not seen", fix),
        };
        vec![check_version(NAME, self).await, extension]
    }
}
