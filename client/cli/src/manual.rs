//! The man pages and the shells' completions, made from the commands' own help.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::Arguments;

pub fn print_completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "bullpen", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

pub fn write_pages(folder: &Path) -> Result<()> {
    clap_mangen::generate_to(Arguments::command(), folder)
        .with_context(|| format!("cannot write in {}", folder.display()))
}
