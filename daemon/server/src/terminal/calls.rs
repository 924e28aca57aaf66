//! Starting and ending terminals, as a client asks for it.

use std::process::Command;

use bullpen_base::clock::now_usec;
use bullpen_base::folder;
use bullpen_base::id::new_id;
use bullpen_dbus::{Error, TERMINAL_COLUMNS, TERMINAL_ROWS, Terminal, TerminalKind, TerminalState};
use bullpen_screen::Size;
use futures_util::future::join_all;
use tokio::sync::MutexGuard;

use super::Terminals;
use super::caller::Caller;
use super::handle::Handle;
use super::launch::{Environment, runs_agent};
use super::record::Record;

pub const DEFAULT_SIZE: Size = Size { columns: 120, rows: 30 };
const MAX_NAME_CHARS: usize = 64;
/// Linux passes no longer argument to a program.
const MAX_COMMAND_BYTES: usize = (128 << 10) - 1;

/// What every kind of terminal may be given.
pub struct Setup {
    pub size: Size,
    pub environment: Environment,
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

impl Terminals {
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
        let _starting = self.starting.lock().await;
        if self.is_taken(name) {
            return invalid(format!(
                "a terminal is named \"{name}\" already; kill it, or choose another name"
            ));
        }
        let (command, worker) = (setup.environment.command_line(line), wanted.worker || runs_agent(line));
        let (orchestrator, orchestrator_pid) = caller.session.unwrap_or_default();
        let terminal = Terminal { kind: TerminalKind::Command, cwd, worker, orchestrator, ..wanted };
        let record = Record { terminal, orchestrator_pid, by_agent: caller.is_agent, ..Record::default() };
        self.launch(record, command, setup).await
    }

    pub async fn open_shell(&self, cwd: String, setup: Setup) -> Result<Terminal, Error> {
        let cwd = folder::find(cwd).await?;
        let mut command = Command::new(setup.environment.shell());
        // As each system's own terminal does it.
        command.args(cfg!(target_os = "macos").then_some("-l"));
        let _starting = self.starting.lock().await;
        let terminal = Terminal {
            name: self.free_name("shell"),
            kind: TerminalKind::Shell,
            command: command.get_program().to_string_lossy().into_owned(),
            cwd,
            ..Terminal::default()
        };
        self.launch(Record { terminal, ..Record::default() }, command, setup).await
    }

    /// Keeps any other terminal from starting, so that the holder can settle whether this one may.
    pub async fn hold_starts(&self) -> MutexGuard<'_, ()> {
        self.starting.lock().await
    }

    /// Opens a coding agent's own interface. `wanted` has the stem of the name, the program's name as its
    /// command, the folder, and whom the terminal is for.
    pub async fn open_agent(
        &self,
        _starting: MutexGuard<'_, ()>,
        wanted: Terminal,
        command: Command,
        mut setup: Setup,
    ) -> Result<Terminal, Error> {
        setup.environment.fill_from_file().await;
        let terminal = Terminal { name: self.free_name(&wanted.name), kind: TerminalKind::Agent, ..wanted };
        self.launch(Record { terminal, ..Record::default() }, command, setup).await
    }

    async fn launch(&self, mut record: Record, command: Command, setup: Setup) -> Result<Terminal, Error> {
        record.terminal = Terminal {
            id: new_id(),
            state: TerminalState::Running,
            columns: setup.size.columns.into(),
            rows: setup.size.rows.into(),
            started_usec: now_usec(),
            ..record.terminal
        };
        Ok(self.start(record, command, setup.environment).await?.terminal())
    }

    fn is_taken(&self, name: &str) -> bool {
        !self.those(|record| !record.terminal.is_closed() && record.terminal.name == name).is_empty()
    }

    pub fn free_name(&self, stem: &str) -> String {
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        std::iter::once(stem.to_owned()).chain(numbered).find(|name| !self.is_taken(name)).unwrap_or_default()
    }

    /// Those that the caller may not close are left.
    pub async fn close_commands(&self, caller: &Caller) -> Result<(), Error> {
        let mut commands = self.open_ones();
        commands.retain(|handle| {
            handle.terminal().kind == TerminalKind::Command && self.may_close(caller, handle).is_ok()
        });
        self.close_all(&commands).await
    }

    /// Refuses while any terminal runs, since even an idle agent may hold a prompt that is half typed.
    pub fn check_at_rest(&self) -> Result<(), Error> {
        let Some(terminal) = self.list(false).into_iter().find(Terminal::is_running) else { return Ok(()) };
        let advice = "`bullpen stop --force` ends it, and `bullpen restart` does not";
        Err(Error::Busy(format!("the terminal {} is running; {advice}", terminal.name)))
    }

    pub async fn close_running(&self) -> Result<(), Error> {
        self.close_all(&self.those(|record| record.terminal.is_running())).await
    }

    async fn close_all(&self, handles: &[Handle]) -> Result<(), Error> {
        join_all(handles.iter().map(|handle| self.close(handle))).await.into_iter().collect()
    }
}
