//! Such a program behind the traits of `bullpen-agent`.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use async_trait::async_trait;
use bullpen_agent::driver::{ChatLaunch, Protocol, TerminalLaunch, Workspace};
use bullpen_agent::transcript::plain::Plain;
use bullpen_agent::trust::{self, JsonRecord};
use bullpen_agent::{Driver, Executable, HookTrial, NamedProgram, Program, Setup};
use bullpen_dbus::{Ability, Check, Error, Paths};
use serde_json::Value;

use crate::chat::Connection;
use crate::gemini::Gemini;
use crate::journal::Journals;
use crate::opencode::OpenCode;
use crate::profile::{Profile, Unknown};

const OTHERS_COLOR: &str = "#865e3c";

struct Agent {
    name: &'static str,
    title: &'static str,
    /// The program and its arguments.
    command: Vec<String>,
    /// The variable that may name the program's file.
    variable: Option<&'static str>,
    profile: Arc<dyn Profile>,
    /// Bullpen's own folder for it.
    folder: PathBuf,
}

pub fn built_in(paths: &Paths) -> [Program; 2] {
    let agent = |name, title, argument, variable, profile| Agent {
        name,
        title,
        command: [name, argument].map(str::to_owned).into(),
        variable: Some(variable),
        profile,
        folder: paths.programs().join(name),
    };
    [
        agent("opencode", "OpenCode", "acp", "BULLPEN_OPENCODE", Arc::new(OpenCode::default()))
            .into_program(("Oc", "#9141ac")),
        agent("gemini", "Gemini CLI", "--acp", "BULLPEN_GEMINI", Arc::new(Gemini))
            .into_program(("Ge", "#1c71d8")),
    ]
}

/// One that the user has named in `config.yaml`. Like any program, it is never freed.
pub fn named(paths: &Paths, NamedProgram { name, title, command }: NamedProgram) -> Program {
    let mark = title
        .chars()
        .take(2)
        .enumerate()
        .map(|(place, c)| if place == 0 { c.to_ascii_uppercase() } else { c });
    let (mark, folder) = (String::from_iter(mark).leak(), paths.programs().join(&name));
    let agent = Agent {
        name: name.leak(),
        title: title.leak(),
        command,
        variable: None,
        profile: Arc::new(Unknown),
        folder,
    };
    agent.into_program((mark, OTHERS_COLOR))
}

impl Agent {
    fn sessions(&self) -> PathBuf {
        self.folder.join("sessions")
    }

    fn into_program(self, mark: (&'static str, &'static str)) -> Program {
        let parts = Arc::new(self);
        Program {
            name: parts.name,
            title: parts.title,
            mark,
            abilities: [Ability::Chat]
                .into_iter()
                .chain(parts.profile.counts_tokens().then_some(Ability::Usage))
                .collect(),
            modes: parts.profile.modes(),
            discovery: None,
            liaison: None,
            transcripts: Plain::new(Arc::new(Journals), parts.sessions(), 0),
            spares: None,
            kept: None,
            driver: parts.clone(),
            setup: parts,
        }
    }
}

#[async_trait]
impl Driver for Agent {
    async fn find(&self) -> Result<Executable, Error> {
        Executable::find(self.title, &self.command[0], self.variable).await
    }

    /// The handshake tells whether a program can be used, and one that the user has named may know no `--version`.
    async fn version(&self, _: &Executable) -> Result<String, Error> {
        Ok(String::new())
    }

    fn is_marker(&self, variable: &OsStr) -> bool {
        self.profile.markers().iter().any(|marker| variable == *marker)
    }

    async fn add_chat_arguments(
        &self,
        executable: &Executable,
        launch: &ChatLaunch<'_>,
        command: &mut Command,
    ) -> Result<(), Error> {
        self.profile.prepare(executable, launch, command.args(&self.command[1..])).await
    }

    fn terminal_arguments(&self, _: &TerminalLaunch<'_>) -> io::Result<Vec<String>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn protocol(&self, cwd: &str, memory: Value) -> Box<dyn Protocol> {
        Box::new(Connection::new(self.profile.clone(), self.sessions(), cwd, memory))
    }

    fn workspace(&self, folder: &Path) -> io::Result<Box<dyn Workspace>> {
        let own = std::env::home_dir().and_then(|home| self.profile.trust_record(&home));
        let record =
            own.unwrap_or_else(|| JsonRecord { path: self.folder.join("trust.json"), yes: true.into() });
        trust::Folder::open(folder, self.profile.configuration(), record)
    }
}

#[async_trait]
impl Setup for Agent {
    fn home(&self) -> &Path {
        &self.folder
    }

    fn is_named(&self) -> bool {
        self.variable.is_none()
    }

    async fn diagnose(&self, _: HookTrial<'_>) -> Vec<Check> {
        let finding = async {
            let found = self.find().await?;
            let version =
                if self.variable.is_some() { found.version(&[]).await? + " at " } else { String::new() };
            Ok(format!("{version}{}", found.path.display()))
        };
        vec![
            finding.await.map_or_else(
                |error| Check::of_error(self.name, &error),
                |detail| Check::ok(self.name, detail),
            ),
        ]
    }
}
