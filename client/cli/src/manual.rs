//! The list of commands and the man pages, made from the commands' own help.

use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::arguments::Arguments;

/// `--help` has only the daily ones.
pub fn print_commands() -> Result<()> {
    Ok(Arguments::command().override_help(None::<&str>).print_help()?)
}

pub fn write_pages(folder: &Path) -> Result<()> {
    clap_mangen::generate_to(Arguments::command(), folder)
        .with_context(|| format!("cannot write in {}", folder.display()))
}
