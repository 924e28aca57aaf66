//! The commands for terminals. `sess`, `act` and `obs` take what `tta` takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};

use super::{Format, seconds};
use crate::attach::DetachKey;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Sess {
    /// Run a command in a new terminal
    Start(Start),
    /// List the terminals, and whether each runs
    List {
        /// Add the closed ones, each with the id by which `obs` reads it
        #[arg(short, long)]
        all: bool,
        #[command(flatten)]
        format: Format,
    },
    /// End a terminal and all that it started, and take it off the list
    Kill(Named),
    /// Kill every terminal that `sess start` made
    Killall,
    /// List the keys that `act send key` takes
    Keys(Format),
    /// Show all terminals, live, in the window
    Watch,
}

#[derive(Args)]
pub struct Named {
    /// The terminal's name
    #[arg(long = "sess", value_name = "NAME")]
    pub name: String,
}

#[derive(Args)]
pub struct Start {
    #[command(flatten)]
    pub terminal: Named,
    /// A command line, as you would type it
    #[arg(long = "cmd", value_name = "COMMAND")]
    pub command: String,
    /// The folder to run it in
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub cwd: PathBuf,
    /// Its width [default: 120]
    #[arg(long, value_name = "COUNT")]
    pub columns: Option<u32>,
    /// Its height [default: 30]
    #[arg(long, value_name = "COUNT")]
    pub rows: Option<u32>,
    /// The command is a coding agent, though not one that Bullpen knows by name
    #[arg(long)]
    pub worker: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Act {
    /// Send text or a key
    #[command(subcommand)]
    Send(Input),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Input {
    /// Type standard input, less its last line end; it presses no Enter
    Text {
        #[command(flatten)]
        terminal: Named,
        /// Type this in place of standard input
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
        /// Type this file in place of standard input
        #[arg(long, conflicts_with = "text")]
        file: Option<PathBuf>,
    },
    /// Press a key
    Key {
        #[command(flatten)]
        terminal: Named,
        /// Such as enter, arrow_up or ctrl_c; `bullpen sess keys` lists them
        #[arg(long)]
        key: String,
    },
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Obs {
    /// Print a terminal's screen
    #[command(subcommand)]
    Screen(Look),
    /// Follow the agent's session in a terminal
    #[command(subcommand)]
    Agent(Worker),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Look {
    /// As it is
    Now(View),
    /// Once its output has settled, or after 30 seconds
    Stable(Waiting),
    /// Once some text is on it, or its program has exited
    Wait {
        /// A regular expression, in which ^ and $ match at each line
        #[arg(long, value_name = "REGEX", allow_hyphen_values = true, required_unless_present = "exit")]
        text: Option<String>,
        /// Wait for the exit
        #[arg(long, conflicts_with = "text")]
        exit: bool,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// A page further up or down its scrollback
    Scroll {
        #[command(flatten)]
        terminal: Named,
        #[arg(long = "dire", value_name = "DIRECTION", value_parser = ["up", "down", "top", "bottom"])]
        direction: String,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(Args)]
pub struct View {
    #[command(flatten)]
    pub terminal: Named,
    /// Begin with all of the scrollback, and join the lines that wrapped
    #[arg(long)]
    pub scrollback: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Waiting {
    #[command(flatten)]
    pub view: View,
    #[command(flatten)]
    pub limit: Limit,
}

#[derive(Args)]
pub struct Limit {
    /// Print what there is after this long, and fail
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Worker {
    /// Wait until it has finished, failed or asks something, and print which
    Wait {
        #[command(flatten)]
        terminal: Named,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        format: Format,
    },
    /// Print its last reply, whole, from its transcript
    Reply {
        #[command(flatten)]
        terminal: Named,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(Args)]
pub struct Attach {
    /// A terminal's name, or an agent whose terminal is open
    pub name: String,
    #[command(flatten)]
    pub leaving: Leaving,
}

#[derive(Args)]
pub struct Leaving {
    /// The key that leaves the terminal running: ctrl_ and a letter, \ or ]
    #[arg(long, value_name = "KEY", default_value = "ctrl_\\")]
    pub detach_key: DetachKey,
}

#[derive(Args)]
pub struct Opening {
    /// Print its name, and do not attach
    #[arg(short, long)]
    pub detach: bool,
    #[command(flatten)]
    pub leaving: Leaving,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct NewTerminal {
    #[arg(value_name = "DIR", default_value = ".")]
    pub folder: PathBuf,
    /// Run Claude Code in place of your shell
    #[arg(long)]
    pub claude: bool,
    /// Run this agent's program in place of your shell, such as codex or pi
    #[arg(long, value_name = "NAME", conflicts_with_all = ["claude", "specialist"])]
    pub program: Option<String>,
    /// Run Claude Code as this specialist
    #[arg(long, value_name = "NAME")]
    pub specialist: Option<String>,
    #[command(flatten)]
    pub opening: Opening,
}

#[derive(Args)]
pub struct AgentTerminal {
    /// An agent, or a session
    pub agent: String,
    /// Begin a new conversation
    #[arg(long)]
    pub new: bool,
    /// Pick a conversation to resume
    #[arg(long, conflicts_with = "new")]
    pub pick: bool,
    #[command(flatten)]
    pub opening: Opening,
}
