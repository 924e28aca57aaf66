//! What `bullpen top` takes. `bullpen-top` reads the same words again.

use clap::Args;

#[derive(Args, Default)]
pub struct Top {
    /// Show this machine too, over ssh; those of the window are shown already
    #[arg(long, value_name = "SSH_TARGET", value_delimiter = ',')]
    pub with: Vec<String>,
    /// Ring no bell, and send no notification
    #[arg(short, long)]
    pub quiet: bool,
}
