//! `bullpen-office`, the window.

use bullpen_office::Opening;
use clap::Parser;
use gtk::glib;

/// The Bullpen window. Running it again brings the open one to the front.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(flatten)]
    opening: Opening,
    /// Print the OpenGL driver that would draw the office, and exit
    #[arg(long)]
    check_gl: bool,
}

fn main() -> glib::ExitCode {
    let Arguments { opening, check_gl } = Arguments::parse();
    let outcome = if check_gl { bullpen_office::check_gl() } else { bullpen_office::run(opening) };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        glib::ExitCode::FAILURE
    })
}
