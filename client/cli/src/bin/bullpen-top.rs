//! `bullpen top` becomes this program. It is one of its own so that `bullpen`, which runs for every hook, stays small.

#[path = "../arguments/top.rs"]
mod top;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::Parser;

/// Bullpen in a terminal.
#[derive(Parser)]
#[command(name = "bullpen-top", version)]
struct Arguments {
    /// Show this machine, over ssh, in place of your own
    #[arg(long, value_name = "SSH_TARGET", env = "BULLPEN_HOST", default_value = "")]
    host: String,
    #[command(flatten)]
    top: top::Top,
}

fn main() -> ExitCode {
    let Arguments { host, top: top::Top { with, quiet } } = Arguments::parse();
    let outcome = match io::stdin().is_terminal() && io::stdout().is_terminal() {
        true => bullpen_tui::run(bullpen_tui::Options { host, with, quiet }),
        false => {
            Err(anyhow::anyhow!("`bullpen top` needs a terminal; `bullpen attention` prints who needs you"))
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
