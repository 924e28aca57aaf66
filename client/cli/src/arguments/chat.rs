//! The commands that talk to agents, and answer them.

use std::path::PathBuf;
use std::time::Duration;

use bullpen_dbus::{ROLES, ROOMS};
use clap::{Args, Subcommand};

use super::{AgentTerminal, Format, seconds};

#[derive(Args)]
pub struct New {
    /// What to do, or - to read that from standard input
    #[arg(value_name = "PROMPT", required = true)]
    pub words: Vec<String>,
    /// The folder to work in
    #[arg(long = "in", value_name = "DIR", default_value = ".")]
    pub folder: PathBuf,
    /// The agent's name; by default, a short one that nobody has
    #[arg(long)]
    pub name: Option<String>,
    /// The model, as for `bullpen agent model`
    #[arg(long)]
    pub model: Option<String>,
    #[command(flatten)]
    pub hiring: Hiring,
}

#[derive(Args)]
pub struct Send {
    /// An agent, or a session's id, the start of its id or its name
    #[arg(value_name = "AGENT")]
    pub who: String,
    /// The message, or - to read it from standard input
    #[arg(value_name = "TEXT", required_unless_present = "images")]
    pub words: Vec<String>,
    /// Add a PNG, JPEG, GIF or WebP file
    #[arg(short, long = "image", value_name = "FILE")]
    pub images: Vec<PathBuf>,
    /// Let its turn end first, and begin a new one; hold the message if that turn fails
    #[arg(long)]
    pub after: bool,
    /// Wait for the end of the turn, and print the reply
    #[arg(short, long)]
    pub wait: bool,
    /// Stop waiting after this long, and fail
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "wait", allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Outbox {
    #[command(subcommand)]
    pub action: Option<OutboxAction>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum OutboxAction {
    /// Send an undelivered or unconfirmed message again
    Resend { id: String },
    /// Withdraw a queued message, or give up on any other
    Discard { id: String },
}

#[derive(Args)]
pub struct Inbox {
    /// Show all of this request
    pub id: Option<String>,
    /// Print each request as it comes (with --json, one object a line)
    #[arg(short, long, conflicts_with = "id")]
    pub follow: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Allow {
    /// Each request's id, or the name of whoever has only one
    #[arg(value_name = "ID", required = true)]
    pub ids: Vec<String>,
    /// Also grant what `bullpen inbox ID` describes
    #[arg(long)]
    pub always: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Deny {
    /// Each request's id, or the name of whoever has only one
    #[arg(value_name = "ID", required = true)]
    pub ids: Vec<String>,
    /// The reason, which the agent reads
    #[arg(short, long, value_name = "WHY", allow_hyphen_values = true)]
    pub message: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Answer {
    /// The request's id, or the name of whoever has only one
    pub id: String,
    /// A label, a number or your own words, for each question; with commas for several choices
    #[arg(value_name = "CHOICE", required = true)]
    pub choices: Vec<String>,
    /// Send each CHOICE as it is, even a number
    #[arg(long)]
    pub text: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Decisions {
    /// Only this session's
    pub session: Option<String>,
    /// How many to list, latest first
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 50)]
    pub limit: u32,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Agent {
    /// Make an agent who works in one folder, and owns the sessions there
    Add(NewAgent),
    /// List the agents, the starred first
    List(Format),
    /// Rename an agent, or make a freelancer's session an agent
    Rename {
        /// An agent's id or name, or a session
        agent: String,
        name: String,
        #[command(flatten)]
        format: Format,
    },
    /// Put an agent at the top of every list
    Star { agent: String },
    /// Take an agent's star away
    Unstar { agent: String },
    /// Remove an agent, and end its process; terminals go on, and conversations stay
    Remove {
        agent: String,
        /// Even while it is at work, or has left processes running
        #[arg(long)]
        force: bool,
    },
    /// Show or change what an agent may do without asking
    Mode {
        agent: String,
        /// ask-first, auto-edit, plan, auto, never-ask or allow-all, or Claude Code's name for one
        mode: Option<String>,
        /// Confirm allow-all
        #[arg(short, long)]
        yes: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Show or change an agent's model
    Model {
        agent: String,
        /// An alias or an id from `bullpen models`, or default
        model: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Show where a message would go, and how the last process ended
    Status(OneAgent),
    /// List an agent's slash commands and skills
    Commands(OneAgent),
    /// End an agent's turn, as Esc does
    Interrupt {
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        agent: Option<String>,
        /// Everybody who is at work in a chat or in one of Bullpen's terminals
        #[arg(long)]
        all: bool,
    },
    /// Show or set what an agent may spend from now on, before it has to ask
    Budget {
        agent: String,
        /// US dollars, or off
        #[arg(value_parser = dollars, allow_negative_numbers = true)]
        usd: Option<f64>,
        #[command(flatten)]
        format: Format,
    },
    /// End an agent's turn, its process, and all that it started; the next message resumes it
    Stop { agent: String },
    /// Give an agent a new conversation
    Reset { agent: String },
    /// Give an agent a past conversation to go on with
    Resume { agent: String, session: String },
    /// Open an agent's conversation in Claude Code's own terminal, which pauses chat
    Terminal(AgentTerminal),
    /// Close an agent's terminal, so that chat goes on
    Chat {
        agent: String,
        /// Even in the middle of a turn
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct OneAgent {
    /// An agent, or a session
    pub agent: String,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct NewAgent {
    pub name: String,
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Go on with this conversation
    #[arg(long, value_name = "SESSION")]
    pub resume: Option<String>,
    #[command(flatten)]
    pub hiring: Hiring,
}

// What `agent add` and `new` both take. A doc comment would head the help of both.
#[derive(Args)]
pub struct Hiring {
    /// claude, codex, pi, opencode, gemini, or one from config.yaml; by default, the first of those that is installed
    #[arg(long, value_name = "NAME")]
    pub program: Option<String>,
    #[arg(long, value_parser = ROLES)]
    pub role: Option<String>,
    #[arg(long, value_parser = ROOMS)]
    pub room: Option<String>,
    /// As for `bullpen agent mode`
    #[arg(long)]
    pub mode: Option<String>,
    /// Confirm allow-all
    #[arg(short, long)]
    pub yes: bool,
    /// Run with the account that has this folder, such as ~/.claude-work; by default, the one that `claude` uses in this shell
    #[arg(long, value_name = "DIR")]
    pub account: Option<PathBuf>,
    /// Work in a new git worktree of DIR
    #[arg(long)]
    pub worktree: bool,
    /// Trust DIR, so that its hooks, servers and rules load with no question
    #[arg(long)]
    pub trust: bool,
    #[command(flatten)]
    pub format: Format,
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    match text.trim().trim_start_matches('$') {
        "off" | "none" => Ok(0.0),
        amount => amount
            .parse()
            .ok()
            .filter(|usd: &f64| *usd > 0.0)
            .ok_or("give a number above 0, such as 5 or 0.50, or off"),
    }
}
