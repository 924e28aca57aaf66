//! Starting and ending terminals, as a client asks for it.

use std::process::Command;

use bullpen_claude::launch::Interactive;
use bullpen_dbus::{Agent, Error, TERMINAL_COLUMNS, TERMINAL_ROWS, Terminal};
use bullpen_screen::Size;
use futures_util::future::join_all;

use super::caller::Caller;
use super::handle::Handle;
use super::launch::{Environment, runs_agent};
use super::record::Record;
use crate::chat::program::Program;
use crate::clock::now_usec;
use crate::daemon::{Daemon, new_id};
use crate::folder;

const MAX_NAME_CHARS: usize = 64;
/// Linux passes no longer argument to a program.
const MAX_COMMAND_BYTES: usize = (128 << 10) - 1;

/// What every kind of terminal may be given.
pub struct Setup {
    pub size: Size,
    pub environment: Environment,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conversation {
    Continue,
    Pick,
    New,
}

pub fn checked_size(columns: u32, rows: u32) -> Result<Size, Error> {
    if TERMINAL_COLUMNS.contains(&columns) && TERMINAL_ROWS.contains(&rows) {
        return Ok(Size { columns: columns as u16, rows: rows as u16 });
    }
    let ((narrowest, widest), (shortest, tallest)) =
        (TERMINAL_COLUMNS.into_inner(), TERMINAL_ROWS.into_inner());
    Err(Error::InvalidArgument(format!(
        "a terminal has {narrowest} to {widest} columns, and {shortest} to {tallest} rows"
    )))
}

impl Daemon {
    /// `wanted` has the name, the command line, the folder, and whether it is a worker.
    pub async fn start_command(
        &self,
        caller: Caller,
        wanted: Terminal,
        setup: Setup,
    ) -> Result<Terminal, Error> {
        caller.may_start()?;
        let Terminal { name, command: line, .. } = &wanted;
        let invalid = |reason: String| Err(Error::InvalidArgument(reason));
        if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control)
        {
            return invalid(format!(
                "a terminal needs a name of 1 to {MAX_NAME_CHARS} characters, on one line"
            ));
        }
        if line.trim().is_empty() || line.len() > MAX_COMMAND_BYTES {
            return invalid("a terminal needs a command, of less than 128 KiB".to_owned());
        }
        let cwd = folder::find(wanted.cwd.clone()).await?;
        let _starting = self.terminals.starting.lock().await;
        if self.is_taken(name) {
            return invalid(format!(
                "a terminal is named \"{name}\" already; kill it, or choose another name"
            ));
        }
        let (command, worker) = (setup.environment.command_line(line), wanted.worker || runs_agent(line));
        let (orchestrator, orchestrator_pid) = caller.session.unwrap_or_default();
        let terminal = Terminal { kind: "command".to_owned(), cwd, worker, orchestrator, ..wanted };
        let record = Record { terminal, orchestrator_pid, by_agent: caller.is_agent, ..Record::default() };
        self.launch(record, command, setup).await
    }

    pub async fn open_shell(&self, cwd: String, setup: Setup) -> Result<Terminal, Error> {
        let cwd = folder::find(cwd).await?;
        let mut command = Command::new(setup.environment.shell());
        // As each system's own terminal does it.
        command.args(cfg!(target_os = "macos").then_some("-l"));
        let _starting = self.terminals.starting.lock().await;
        let terminal = Terminal {
            name: self.free_name("shell"),
            kind: "shell".to_owned(),
            command: command.get_program().to_string_lossy().into_owned(),
            cwd,
            ..Terminal::default()
        };
        self.launch(Record { terminal, ..Record::default() }, command, setup).await
    }

    pub async fn open_claude(
        &self,
        cwd: String,
        specialist: String,
        setup: Setup,
    ) -> Result<Terminal, Error> {
        let cwd = folder::find(cwd).await?;
        // Claude Code takes a name that it does not know without a word.
        if !specialist.is_empty()
            && self.specialists(Some(cwd.clone())).await?.iter().all(|one| one.name != specialist)
        {
            return Err(Error::InvalidArgument(format!(
                "no specialist in {cwd} is named \"{specialist}\"; `bullpen specialists` lists them"
            )));
        }
        let mut command = Command::new(Program::usable().await?.path);
        command.args(Interactive { specialist: &specialist, ..Interactive::default() }.arguments());
        let _starting = self.terminals.starting.lock().await;
        let name = self.free_name(if specialist.is_empty() { "claude" } else { &specialist });
        self.launch(claude(Terminal { name, cwd, specialist, ..Terminal::default() }), command, setup).await
    }

    /// The terminal that `who` runs in, which is opened if there is none.
    pub async fn open_for(
        &self,
        who: &str,
        conversation: Conversation,
        setup: Setup,
    ) -> Result<Terminal, Error> {
        let program = Program::usable().await?.path;
        // Before the lock, so that a folder which does not answer holds up no other terminal.
        let _ = folder::find(self.target(who).await?.folder).await;
        let _starting = self.terminals.starting.lock().await;
        let target = self.target(who).await?;
        let continues = conversation == Conversation::Continue;
        let running =
            target.session.as_ref().filter(|_| continues).and_then(|id| self.terminals.of_session(id));
        let agents = target.agent.as_ref().and_then(|agent| self.terminals.of_agent(&agent.id));
        let names_another = |own: &Terminal| {
            target.session.as_ref().is_some_and(|id| id.starts_with(who) && *id != own.session)
        };
        match (running, agents) {
            (Some(running), _) => return Ok(running),
            (None, Some(own)) if continues && !names_another(&own) => return Ok(own),
            (None, Some(Terminal { name, .. })) => {
                return Err(Error::Busy(format!(
                    "the terminal {name} is open with another conversation; close it first"
                )));
            }
            (None, None) => {}
        }
        let cwd = folder::find(target.folder.clone()).await?;
        let session = self.leave_chat(&target, continues).await?;
        let Agent { id: agent, permission_mode, model, instructions, .. } = target.agent.unwrap_or_default();
        let resumes = session.as_deref().or((conversation == Conversation::Pick).then_some(""));
        let mut command = Command::new(program);
        let interactive = Interactive {
            resumes,
            specialist: "",
            mode: &permission_mode,
            model: &model,
            instructions: &instructions,
        };
        command.args(interactive.arguments());
        let name = self.free_name(if agent.is_empty() { "claude" } else { &agent });
        let terminal =
            Terminal { name, cwd, agent, session: session.unwrap_or_default(), ..Terminal::default() };
        self.launch(claude(terminal), command, setup).await
    }

    async fn launch(
        &self,
        mut record: Record,
        command: Command,
        mut setup: Setup,
    ) -> Result<Terminal, Error> {
        if record.terminal.kind == "claude" {
            setup.environment.fill_from_file().await;
        }
        record.terminal = Terminal {
            id: new_id(),
            state: "running".to_owned(),
            columns: setup.size.columns.into(),
            rows: setup.size.rows.into(),
            started_usec: now_usec(),
            ..record.terminal
        };
        Ok(self.terminals.start(record, command, setup.environment).await?.terminal())
    }

    fn is_taken(&self, name: &str) -> bool {
        !self
            .terminals
            .those(|record| !record.terminal.is_closed() && record.terminal.name == name)
            .is_empty()
    }

    fn free_name(&self, stem: &str) -> String {
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        std::iter::once(stem.to_owned()).chain(numbered).find(|name| !self.is_taken(name)).unwrap_or_default()
    }

    /// Those that the caller may not close are left.
    pub async fn close_commands(&self, caller: &Caller) -> Result<(), Error> {
        let mut commands = self.terminals.open_ones();
        commands
            .retain(|handle| handle.terminal().kind == "command" && self.may_close(caller, handle).is_ok());
        self.close_all(&commands).await
    }

    /// Even an idle Claude Code may hold a prompt that is half typed.
    pub fn check_terminals_at_rest(&self) -> Result<(), Error> {
        self.terminals.list(false).into_iter().find(Terminal::is_running).map_or(Ok(()), |terminal| {
            let advice = "`bullpen stop --force` ends it, and `bullpen restart` does not";
            Err(Error::Busy(format!("the terminal {} is running; {advice}", terminal.name)))
        })
    }

    pub async fn close_terminals(&self) -> Result<(), Error> {
        self.close_all(&self.terminals.those(|record| record.terminal.is_running())).await
    }

    async fn close_all(&self, handles: &[Handle]) -> Result<(), Error> {
        join_all(handles.iter().map(|handle| self.terminals.close(handle))).await.into_iter().collect()
    }
}

fn claude(terminal: Terminal) -> Record {
    let terminal = Terminal { kind: "claude".to_owned(), command: "claude".to_owned(), ..terminal };
    Record { terminal, ..Record::default() }
}
