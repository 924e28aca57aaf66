//! The commands for whoever needs the user, and for catching up.

use std::time::Duration;

use clap::Args;
use jiff::Timestamp;

use super::times::{duration, past_time};
use super::{Format, Leaving};

#[derive(Args)]
pub struct Attention {
    /// Add those that are snoozed
    #[arg(short, long)]
    pub all: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Seen {
    /// An agent, or a session's id, the start of its id or its name
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    pub who: Vec<String>,
    /// Everybody; requests stay until they are answered
    #[arg(long, conflicts_with = "undo")]
    pub all: bool,
    /// Put its last reply or error back in the queue, and end its snooze
    #[arg(long)]
    pub undo: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Snooze {
    /// An agent, or a session's id, the start of its id or its name
    pub who: String,
    /// Such as 90s, 20m, 2h or 1d
    #[arg(value_parser = duration)]
    pub duration: Duration,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Recap {
    /// Every session's turns since then: 1h, 14:30, today, yesterday or 2026-09-01
    #[arg(long, value_name = "WHEN", value_parser = past_time)]
    pub since: Option<Timestamp>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Retry {
    /// An agent, or a session's id, the start of its id or its name
    pub who: String,
    /// After a limit, do not try now, and go on when it resets
    #[arg(long)]
    pub at_reset: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Restore {
    /// Only these agents or sessions
    pub who: Vec<String>,
    /// List what would be restored
    #[arg(long, conflicts_with_all = ["who", "dismiss"])]
    pub list: bool,
    /// Stop offering them; their conversations stay
    #[arg(long)]
    pub dismiss: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Go {
    /// An agent, or a session's id, the start of its id or its name
    pub who: String,
    #[command(flatten)]
    pub leaving: Leaving,
    #[command(flatten)]
    pub format: Format,
}
