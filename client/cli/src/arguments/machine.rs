//! The commands that act on the machine itself. With `--host`, they run there whole.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};

use super::Format;
use crate::setup::service::Manager;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Machine {
    /// Install the hooks, the MCP server, the service and the desktop entry, and open the office
    Setup {
        /// Do not open the office
        #[arg(long)]
        no_open: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Check the installation, and say how to mend what is wrong
    Doctor(Format),
    /// Undo `setup` and stop the daemon; your data stays
    Uninstall {
        /// End the agents that are at work, and the terminals, too
        #[arg(long)]
        force: bool,
    },
    /// Add or remove the Claude Code plugin, with its hooks and its skills
    #[command(subcommand)]
    Hooks(Setup),
    /// Add or remove `bullpen mcp` as a channel of Claude Code's
    #[command(subcommand)]
    Channel(Setup),
    /// Print Claude Code's status line from what it gives on standard input, or add or remove that
    Statusline(super::StatusLine),
    /// Add or remove the systemd or launchd service
    #[command(subcommand)]
    Service(Service),
    /// Start the daemon, if it is not running
    Start,
    /// Run the daemon in the foreground
    Run,
    /// Start a new daemon in place of this one; no agent or terminal is interrupted
    Restart,
    /// Stop the daemon, its agents and its terminals, until your next command
    Stop {
        /// Even while an agent is at work, or a terminal runs
        #[arg(long)]
        force: bool,
    },
    /// Print the daemon's log
    Logs(Logs),
}

#[derive(Subcommand, Clone, Copy, PartialEq, Eq)]
pub enum Setup {
    /// Add it to Claude Code's configuration
    Install,
    /// Remove it from there
    Uninstall,
}

#[derive(Subcommand)]
pub enum Service {
    /// Write its files, enable it and start it
    Install,
    /// Stop it and remove its files; agents and terminals go on
    Uninstall,
    /// Print the files that `install` would write
    Show {
        /// By default, this system's
        manager: Option<Manager>,
    },
}

#[derive(Args)]
pub struct Logs {
    /// Go on printing as it grows
    #[arg(short, long)]
    pub follow: bool,
    /// How many past lines to print
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 100)]
    pub lines: u32,
}

#[derive(Args)]
pub struct Bridge {
    /// When to start a daemon that is not running
    #[arg(long, value_name = "WHEN", default_value = "always", value_parser = start())]
    pub start: bullpen_dbus::Start,
    /// First print a line that says whether a daemon is there
    #[arg(long)]
    pub greet: bool,
}

fn start() -> impl TypedValueParser<Value = bullpen_dbus::Start> {
    let all = bullpen_dbus::Start::ALL;
    let named = move |word: String| all.into_iter().find(|start| start.as_str() == word).ok_or("unknown");
    PossibleValuesParser::new(all.map(bullpen_dbus::Start::as_str)).try_map(named)
}
