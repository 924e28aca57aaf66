//! Plans, health, focus and the status line.

use std::path::PathBuf;

use bullpen_dbus::project::CHANGE_VARIABLE;
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};

use super::Format;
use crate::status_line::WIDGETS;

#[derive(Args)]
pub struct Project {
    /// Any folder in it [default: that of --session, or else this one]
    #[arg(value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// Run your diagnostics command too
    #[arg(long)]
    pub refresh: bool,
    /// Add each source's path, times and error
    #[arg(long)]
    pub debug: bool,
    /// List the tasks of this OpenSpec change
    #[arg(long, env = CHANGE_VARIABLE, hide_env_values = true)]
    pub change: Option<String>,
    /// List those of the change that this session is focused on
    #[arg(short, long)]
    pub session: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Aimed<Action: Subcommand> {
    #[command(subcommand)]
    pub action: Option<Action>,
    /// Its id, the start of its id, its name or its agent; by default, the one that runs this command
    #[arg(short, long, global = true)]
    pub session: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Work {
    /// Show the session's focus, goal and work
    Status,
    /// Say what it works on
    Set {
        #[arg(required = true)]
        intent: Vec<String>,
    },
    /// Mark that as awaiting your check
    Validate,
    /// Forget it
    Clear,
}

#[derive(Subcommand)]
pub enum Focus {
    /// Show the session's focus, goal and work
    Status,
    /// Focus a task, unless another is focused
    Set { change: String, task: String },
    /// Focus a task in place of any other
    Replace { change: String, task: String },
    /// Focus none
    Clear,
}

#[derive(Args)]
pub struct StatusLine {
    #[command(subcommand)]
    pub action: Option<super::Setup>,
    /// Leave these widgets out
    #[arg(long, global = true, value_name = "ID", value_delimiter = ',', value_parser = PossibleValuesParser::new(WIDGETS))]
    pub hide: Vec<String>,
    /// Fit it into this many columns; by default, into Claude Code's footer
    #[arg(long, value_name = "COLUMNS")]
    pub width: Option<usize>,
    #[command(flatten)]
    pub format: Format,
}
