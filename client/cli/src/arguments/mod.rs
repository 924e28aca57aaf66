mod attention;
mod chat;
mod hive;
mod library;
mod machine;
mod parsing;
mod project;
mod review;
mod terminal;
mod times;
mod top;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use bullpen_dbus::State;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

pub use self::attention::*;
pub use self::chat::*;
pub use self::hive::*;
pub use self::library::*;
pub use self::machine::*;
pub use self::parsing::{explain, parse};
pub use self::project::*;
pub use self::review::*;
pub use self::terminal::*;
pub use self::times::Bound;
use self::times::{bound, seconds};
pub use self::top::Top;

/// The office for your coding agents.
#[derive(Parser)]
#[command(name = "bullpen", version, override_help = include_str!("overview.txt"))]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Act on this machine, over ssh
    #[arg(long, global = true, value_name = "SSH_TARGET", env = "BULLPEN_HOST", hide_env_values = true)]
    pub host: Option<String>,
}

// Agents run `act` and `obs` in loops, and building every command's arguments takes half a millisecond.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show the office in this terminal, to start, answer, review and merge work
    Top(Top),
    /// Open the office window
    Open,
    /// List the live sessions
    Sessions(Sessions),
    /// Show the daemon, and how many sessions work or wait
    Status(Status),
    /// List everybody who needs you: requests, errors, cut-off turns and unread replies
    Attention(Attention),
    /// Mark a reply or an error as seen, or as unseen
    Seen(Seen),
    /// Put off somebody who needs you for a while
    Snooze(Snooze),
    /// Say what each session has done since you last looked
    Recap(Recap),
    /// Tell a session to go on after an error, a limit or a reboot
    Retry(Retry),
    /// Bring back the chats and terminals that a reboot has closed
    Restore(Restore),
    /// Go to the tmux pane or the terminal that a session is in
    Go(Go),
    /// Start a new agent on a task
    New(New),
    /// Send a message to an agent or a session
    Send(Send),
    /// List the messages that have not been read yet
    Outbox(Outbox),
    /// List the permissions, questions and plans that wait for you, or show one whole
    Inbox(Inbox),
    /// Allow a permission, or approve a plan
    Allow(Allow),
    /// Deny a request
    Deny(Deny),
    /// Answer a question
    Answer(Answer),
    /// List how each request was decided, and from where
    Decisions(Decisions),
    /// List everybody's open work, with its counts and conflicts
    Changes(Changes),
    /// Print what an agent has changed, as a patch
    Diff(Diff),
    /// Comment on an agent's changes, mark them as reviewed, or revert some
    Review(Review),
    /// List the work that would not merge with other work, or with its base
    Conflicts(Conflicts),
    /// Land a worktree's work on its base, and remove the worktree
    Merge(Merge),
    /// Throw an agent's work away
    Discard(Discard),
    /// Reverse a revert, a discard or a merge
    Undo(Undo),
    /// List the latest changes of state and hooks
    Events(Events),
    /// Wait until sessions or agents are in a state
    Wait(Wait),
    /// Show the observations behind a session's state
    Explain(OneSession),
    /// Show a session or a run: its model, context, cost, files and tools
    Show(OneSession),
    /// Print the latest messages of a session or a run
    Transcript(Transcript),
    /// List the conversations of a folder
    History(History),
    /// Find words in every prompt and reply
    Search(Search),
    /// Erase past conversations' words from Bullpen; their token counts stay
    Forget(Forget),
    /// Sum tokens and cost
    Usage(Usage),
    /// Show the five-hour and weekly limits, who is spending them, and the budgets
    Limits(Format),
    /// List the models, with their prices and context sizes
    Models(Format),
    /// Show a project's git state, OpenSpec progress and health
    Project(Project),
    /// Show or change a session's line of work
    Work(Aimed<Work>),
    /// Show or change the OpenSpec task that a session is focused on
    Focus(Aimed<Focus>),
    /// Add, list, change, stop or remove agents
    #[command(subcommand)]
    Agent(Agent),
    /// Open a shell or Claude Code in a terminal that outlasts this one
    Terminal(NewTerminal),
    /// Use one of Bullpen's terminals here; Ctrl+\ leaves it running
    Attach(Attach),
    /// Start, list and kill terminals
    #[command(subcommand)]
    Sess(Sess),
    /// Type into a terminal
    #[command(subcommand)]
    Act(Act),
    /// Read a terminal
    #[command(subcommand)]
    Obs(Obs),
    /// Agents' messages, rooms and tasks
    #[command(subcommand)]
    Hive(Hive),
    /// Join this hive to those of other machines
    #[command(subcommand)]
    Peer(Peer),
    /// Manage agents, commands, skills, workflows and Claude Code's settings
    Library(Library),
    /// Manage Claude Code's plugins and marketplaces
    #[command(subcommand)]
    Plugin(Plugin),
    /// List the agent definitions that sessions can call
    Specialists(Specialists),
    /// List the calls of specialists
    Runs(Runs),
    /// Show or change which desktop notifications you get
    Notifications(Notifications),
    /// Show or change whether labels and notifications keep to fixed words, for a shared screen
    Privacy {
        #[arg(value_parser = ["on", "off"])]
        switch: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    #[command(flatten)]
    Machine(Machine),
    /// List every command
    Commands,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
    /// Join standard input and output to the daemon (run by ssh, for --host)
    Bridge(Bridge),
    /// Serve the hive and a channel on standard input and output (run by MCP clients)
    Mcp {
        /// Start in the hive under this name
        #[arg(long)]
        name: Option<String>,
        /// Serve a session that Bullpen knows, of a program that has no channels
        #[arg(long, conflicts_with = "name")]
        in_session: bool,
    },
    /// Forward a hook from standard input (run by Claude Code; always exits 0)
    Hook {
        /// The event, if the payload does not name it
        event: Option<OsString>,
    },
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Status {
    /// Print a JSON line for Waybar, now and whenever the counts change
    #[arg(long, conflicts_with_all = ["json", "tmux"])]
    pub waybar: bool,
    /// Print one line for tmux's status bar, now and whenever the counts change
    #[arg(long, conflicts_with = "json")]
    pub tmux: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Sessions {
    /// Add past conversations, latest first
    #[arg(short, long)]
    pub all: bool,
    /// How many past conversations to add
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 1000, requires = "all")]
    pub limit: u32,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct OneSession {
    /// Its id, the start of its id, its name or its agent
    pub session: String,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Forget {
    /// Its id, the start of its id, its name or its agent
    #[arg(value_name = "SESSION", required_unless_present_any = ["project", "all"], conflicts_with_all = ["project", "all"])]
    pub sessions: Vec<String>,
    /// Every past conversation that `bullpen history DIR` lists
    #[arg(long, value_name = "DIR", conflicts_with = "all")]
    pub project: Option<PathBuf>,
    /// Every past conversation
    #[arg(long)]
    pub all: bool,
    /// Confirm --project or --all, which cannot be undone
    #[arg(long)]
    pub yes: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Transcript {
    /// The session or the run: its id, the start of its id, its name or its agent
    pub session: String,
    /// Print the page before this cursor, which the page after it gave
    #[arg(long, value_name = "CURSOR")]
    pub before: Option<u64>,
    /// Go on printing messages as they come (with --json, one object a line)
    #[arg(short, long, conflicts_with = "before")]
    pub follow: bool,
    /// How many messages to print
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 50)]
    pub limit: u32,
    /// Add thinking, and each tool's input and result (JSON always has them)
    #[arg(short, long)]
    pub verbose: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct History {
    /// The folder in which they began, there or in a worktree of its repository
    #[arg(value_name = "DIR", default_value = ".")]
    pub folder: PathBuf,
    /// How many past conversations to list
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 50)]
    pub limit: u32,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Search {
    /// The words, all of which must be there; the last may be the start of a word
    #[arg(value_name = "TEXT", required = true)]
    pub words: Vec<String>,
    /// How many matches to print, best first
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 20)]
    pub limit: u32,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Usage {
    /// What each row sums; several, as in day,model, give a row for each combination
    #[arg(long, value_name = "KEY", default_value = "day", value_delimiter = ',')]
    #[arg(value_parser = ["day", "project", "model", "program", "session"])]
    pub by: Vec<String>,
    /// Count from then: today, yesterday, a day such as 2026-09-01, 14:30 or 2h
    #[arg(long, value_name = "WHEN", value_parser = bound)]
    pub since: Option<Bound>,
    /// Count up to then; a day is included
    #[arg(long, value_name = "WHEN", value_parser = bound)]
    pub until: Option<Bound>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Specialists {
    /// Only those that a session in this folder can call
    #[arg(value_name = "DIR")]
    pub folder: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Runs {
    /// Only those that this session called
    pub session: Option<String>,
    /// Only this specialist's
    #[arg(long, value_name = "NAME")]
    pub specialist: Option<String>,
    /// Only those that are at work
    #[arg(long)]
    pub live: bool,
    /// How many to list, latest first
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 50)]
    pub limit: u32,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Events {
    /// Only this session: its id, the start of its id, or its name
    pub session: Option<String>,
    /// Go on printing events as they happen (with --json, one object a line)
    #[arg(short, long)]
    pub follow: bool,
    /// How many past events to print
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 50)]
    pub limit: u32,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Wait {
    /// An agent, a worker's terminal, or a session's id, the start of its id or its name
    #[arg(required = true)]
    pub who: Vec<String>,
    /// Return as soon as one of them is in that state, and print which
    #[arg(long)]
    pub any: bool,
    /// The state to wait for; with several, any one of them
    #[arg(long, value_name = "STATE", required = true, value_delimiter = ',', value_parser = state())]
    pub until: Vec<State>,
    /// Fail after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
pub struct Notifications {
    #[arg(value_parser = ["waits", "errors", "finished"], requires = "switch")]
    pub kind: Option<String>,
    #[arg(value_parser = ["on", "off"])]
    pub switch: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

fn state() -> impl TypedValueParser<Value = State> {
    PossibleValuesParser::new(State::KNOWN.map(State::as_str)).map(|name| State::from_name(&name))
}
