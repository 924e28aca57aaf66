//! The terminals that the daemon owns.

use std::ops::RangeInclusive;

use crate::closed_set::closed_set;
use crate::record::{object, record};

/// Of one piece of input.
pub const MAX_INPUT_BYTES: usize = 1 << 20;
pub const TERMINAL_COLUMNS: RangeInclusive<u32> = 10..=1000;
pub const TERMINAL_ROWS: RangeInclusive<u32> = 2..=500;
/// Holds the id of the terminal that a program runs in.
pub const TERMINAL_VARIABLE: &str = "BULLPEN_TERMINAL";
/// What a program is told when it asks, and what the window draws, as `0xRRGGBB`.
pub const TERMINAL_FOREGROUND: u32 = 0xe6e4e1;
pub const TERMINAL_BACKGROUND: u32 = 0x1d1d20;

closed_set! {
    TerminalKind {
        /// It was made by `sess start`.
        Command = "command",
        Shell = "shell",
        /// It runs a coding agent's own interface.
        Agent = "claude",
    }
}

closed_set! {
    TerminalState {
        Running = "running",
        Exited = "exited",
        /// It is only in the history.
        Closed = "closed",
    }
}

closed_set! {
    /// What the program in a terminal reports of itself.
    ProgramStatus {
        Idle = "idle",
        Working = "working",
        Blocked = "blocked",
        Done = "done",
        Error = "error",
    }
}

closed_set! {
    FolderChangeKind {
        Created = "created",
        Changed = "changed",
        Deleted = "deleted",
    }
}

object! {
    Terminal = "org.bullpen.Office1.Terminal" {
        id: String = "Id",
        /// Unique among those that are not closed.
        name: String = "Name",
        kind: TerminalKind = "Kind",
        command: String = "Command",
        cwd: String = "Cwd",
        /// What its session works towards, or else that session's name or its folder's.
        title: String = "Title",
        state: TerminalState = "State",
        /// Once it has ended: 128 and the number for a signal, or -1 if that is not known.
        exit_code: i32 = "ExitCode",
        pid: u32 = "Pid",
        columns: u32 = "Columns",
        rows: u32 = "Rows",
        /// The agent for whom it was opened.
        agent: String = "Agent",
        specialist: String = "Specialist",
        /// The Claude Code session that runs in it, or that last did.
        session: String = "Session",
        /// A command that is a coding agent.
        worker: bool = "Worker",
        /// The session that started it.
        orchestrator: String = "Orchestrator",
        status: ProgramStatus = "Status",
        status_message: String = "StatusMessage",
        started_usec: u64 = "StartedUSec",
        ended_usec: u64 = "EndedUSec",
    }
}

impl Terminal {
    pub fn is_running(&self) -> bool {
        self.state == TerminalState::Running
    }

    pub fn is_closed(&self) -> bool {
        self.state == TerminalState::Closed
    }
}

record! {
    /// A terminal's screen as text.
    Screen {
        text: String = "Text",
        /// Both count from zero.
        cursor_row: u32 = "CursorRow",
        cursor_column: u32 = "CursorColumn",
        cursor_visible: bool = "CursorVisible",
        alternate_screen: bool = "AlternateScreen",
        title: String = "Title",
        scrollback_lines: u32 = "ScrollbackLines",
        /// How far above the screen the text begins, after scrolling.
        scrolled_lines: u32 = "ScrolledLines",
        /// The text that was waited for came.
        found: bool = "Found",
        timed_out: bool = "TimedOut",
    }
}

record! {
    /// More for a terminal emulator to draw. It holds no query.
    Output {
        text: String = "Text",
        /// For the next call.
        cursor: u64 = "Cursor",
        /// It draws everything anew, and is for a blank terminal in its first modes.
        is_replay: bool = "IsReplay",
        columns: u32 = "Columns",
        rows: u32 = "Rows",
        /// The program has ended, and nothing follows this.
        is_last: bool = "IsLast",
        exit_code: i32 = "ExitCode",
    }
}

record! {
    /// A file that changed in a terminal's folder while the terminal ran, whoever changed it.
    FolderChange {
        path: String = "Path",
        kind: FolderChangeKind = "Kind",
        time_usec: u64 = "TimeUSec",
    }
}
