//! Claude Code behind the traits of `bullpen-agent`.

use crate::running_output;
use bullpen_dbus::accounts::{ACCOUNT_VARIABLE, is_same_folder};
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use async_trait::async_trait;
use bullpen_agent::discovery::{Account, Hook, Keys, LiveProcess, RelayedDialog};
use bullpen_agent::driver::{ChatLaunch, Protocol, TerminalLaunch, Workspace};
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_agent::{
    Discovery, Driver, Executable, HookTrial, Program, Programs, Retention, Settings, Setup, Skipped,
    change_files,
};
use bullpen_core::{Retry, SessionId};
use bullpen_dbus::{ALLOW_ALL, AUTO_EDIT, Ability, Check, DEFAULT_MODE, Error, Mode, READ_ONLY, SetupPart};
use serde_json::Value;

use crate::prompt::Request;
use crate::stream::StreamJson;
use crate::transcript::Projects;
use crate::{
    ConfigDir, NAME, diagnose, executable, hook, launch, mcp_server, outside, plugin, registry, retention,
    screen, status_line, trust,
};

/// Each mode's id, its name and its effect. The ids are Claude Code's own.
const MODES: [(&str, &str, &str); 6] = [
    (DEFAULT_MODE, "Ask first", "Asks before commands and edits"),
    (AUTO_EDIT, "Auto-edit", "Edits files, and asks before commands"),
    (READ_ONLY, "Plan", "Only reads, and proposes a plan"),
    ("auto", "Auto", "Claude Code judges each action"),
    (NEVER_ASK, "Never ask", "Refuses whatever needs permission"),
    (ALLOW_ALL, "Allow all", "Runs anything, and never asks"),
];
const NEVER_ASK: &str = "dontAsk";

struct ClaudeCode(ConfigDir);

/// One for each account, of which there is at least one. `archive` is the folder for copies of their transcripts.
pub fn programs(accounts: Vec<ConfigDir>, archive: &Path) -> Programs {
    let mut programs = accounts.iter().map(|claude| {
        // Accounts may share their transcripts through a link.
        let holder = accounts.iter().find(|first| is_same_folder(&first.projects(), &claude.projects()));
        program(claude.clone(), holder.unwrap_or(claude), archive)
    });
    Programs::new(programs.next().expect("there is an account"), programs)
}

/// `holder` is the account that has its transcripts.
fn program(claude: ConfigDir, holder: &ConfigDir, archive: &Path) -> Program {
    let mode = |(id, name, effect)| Mode { is_unlisted: id == NEVER_ASK, ..Mode::new(id, name, effect) };
    let copies = archive.join(holder.short_name());
    let parts = Arc::new(ClaudeCode(claude));
    Program {
        name: NAME,
        title: "Claude Code",
        mark: ("CC", "#c15f3c"),
        abilities: vec![
            Ability::Chat,
            Ability::Terminal,
            Ability::Prompts,
            Ability::Messages,
            Ability::Usage,
            Ability::Specialists,
            Ability::Accounts,
        ],
        modes: MODES.map(mode).into(),
        discovery: Some(parts.clone()),
        liaison: None,
        transcripts: Arc::new(Projects::original(holder.projects())),
        spares: Some(Arc::new(Projects::compressed(copies.join("spare")))),
        kept: Some(Arc::new(Projects::compressed(copies.join("kept")))),
        driver: parts.clone(),
        setup: parts,
    }
}

impl Discovery for ClaudeCode {
    fn registry(&self) -> PathBuf {
        self.0.registry()
    }

    fn is_entry(&self, path: &Path) -> bool {
        registry::is_entry(path)
    }

    fn read_entry(&self, path: &Path, skipped: &mut Skipped) -> io::Result<Option<LiveProcess>> {
        registry::read(&self.0, path, skipped)
    }

    fn read_hook(
        &self,
        route: Option<&str>,
        body: &str,
        skipped: &mut Skipped,
    ) -> Result<Hook, &'static str> {
        hook::parse(route, body, skipped)
    }

    fn reply_to_prompt(&self, prompt: &Prompt, answer: &Answer) -> String {
        hook::decision(prompt, answer)
    }

    fn reply_to_command(&self, outcome: &str) -> String {
        hook::reply_to_command(outcome)
    }

    fn read_retry(&self, text: &str) -> Option<Retry> {
        screen::retry(text)
    }

    fn read_relayed_dialog(&self, text: &str) -> Option<RelayedDialog> {
        screen::relayed_dialog(text)
    }

    fn keys_for(&self, text: &str, answer: &Answer) -> Option<Keys> {
        screen::keys_for(text, answer)
    }

    fn read_status_line(&self, input: &str) -> Option<(SessionId, Account)> {
        status_line::parse(input)
    }

    fn output_so_far(&self, pid: u32, command: &str) -> Option<String> {
        running_output::read(pid, command)
    }

    fn relayed_prompt(&self, tool: &str, description: &str, preview: &str, cwd: &str) -> Prompt {
        Request::relayed(tool, description, preview, cwd).into()
    }

    fn outside_message(&self, id: &str, text: &str) -> Result<Vec<u8>, &'static str> {
        outside::socket_line(id, text)
    }
}

#[async_trait]
impl Driver for ClaudeCode {
    async fn find(&self) -> Result<Executable, Error> {
        executable::find(&self.0).await
    }

    async fn version(&self, claude: &Executable) -> Result<String, Error> {
        executable::checked_version(claude).await
    }

    fn check_mode(&self, mode: &str) -> Result<(), Error> {
        if mode == ALLOW_ALL && rustix::process::geteuid().is_root() {
            return Err(Error::Failed(
                "Claude Code refuses Allow all to root; run Bullpen as an ordinary user".to_owned(),
            ));
        }
        Ok(())
    }

    async fn check_login(&self, claude: &Executable, folder: &str) -> Result<(), Error> {
        executable::check_login(claude, folder).await
    }

    fn account_variable(&self) -> Option<(&'static str, Option<&Path>)> {
        Some((ACCOUNT_VARIABLE, self.0.variable()))
    }

    fn is_marker(&self, variable: &OsStr) -> bool {
        launch::is_marker(variable)
    }

    async fn add_chat_arguments(
        &self,
        _: &Executable,
        chat: &ChatLaunch<'_>,
        command: &mut Command,
    ) -> Result<(), Error> {
        launch::add_chat_arguments(chat, command);
        Ok(())
    }

    fn terminal_arguments(&self, terminal: &TerminalLaunch<'_>) -> io::Result<Vec<String>> {
        Ok(launch::terminal_arguments(terminal))
    }

    async fn stop_job(&self, job: &str) -> Result<(), Error> {
        executable::stop_job(&executable::find(&self.0).await?, job).await
    }

    fn protocol(&self, cwd: &str, _: Value) -> Box<dyn Protocol> {
        Box::new(StreamJson { cwd: cwd.to_owned() })
    }

    fn workspace(&self, folder: &Path) -> io::Result<Box<dyn Workspace>> {
        Ok(Box::new(trust::Folder::of(folder, self.0.clone())?))
    }
}

#[async_trait]
impl Setup for ClaudeCode {
    fn home(&self) -> &Path {
        self.0.path()
    }

    fn parts(&self) -> &[SetupPart] {
        &[SetupPart::Hooks, SetupPart::Channel]
    }

    fn has_hooks(&self) -> bool {
        plugin::is_installed(&self.0.plugin())
    }

    async fn set(&self, part: SetupPart, bullpen: Option<&str>) -> Result<(PathBuf, bool), Error> {
        if part == SetupPart::Channel {
            let changed = match bullpen {
                Some(_) => mcp_server::register(&self.0, bullpen).await?,
                None => mcp_server::unregister(self.0.clone()).await?,
            };
            return Ok((self.0.path().to_owned(), changed));
        }
        let bullpen = bullpen.map(str::to_owned);
        let change = move |folder: &Path| match bullpen {
            Some(bullpen) => plugin::install(folder, &bullpen),
            None => plugin::uninstall(folder),
        };
        change_files(self.0.plugin(), change).await
    }

    fn settings(&self) -> Option<&dyn Settings> {
        Some(self)
    }

    async fn diagnose(&self, trial: HookTrial<'_>) -> Vec<Check> {
        diagnose::checks(&self.0, trial).await
    }
}

impl Settings for ClaudeCode {
    fn path(&self) -> PathBuf {
        self.0.settings()
    }

    fn retention(&self) -> Retention {
        retention::read(&self.0)
    }

    fn with_status_line(&self, settings: &str, words: &[String]) -> Result<String, String> {
        status_line::install(settings, words)
    }

    fn with_earlier_status_line(&self, settings: &str, earlier: &str) -> Result<String, String> {
        status_line::restore(settings, earlier)
    }
}
