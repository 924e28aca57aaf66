//! `bullpen top`, and `bullpen` with no command.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, bail};
use bullpen_dbus::sibling_program;
use clap::CommandFactory;

use crate::arguments::{Arguments, Top};
use crate::{attach, host};

/// Becomes `bullpen-top`.
pub fn open(Top { with, quiet }: Top) -> Result<()> {
    let program = sibling_program("bullpen-top");
    let mut command = Command::new(&program);
    command.arg(format!("--host={}", host::remote().map_or("", |ssh| ssh.target())));
    command.args(with.iter().map(|target| format!("--with={target}"))).args(quiet.then_some("--quiet"));
    Err(command.exec()).with_context(|| format!("cannot run {}", program.display()))
}

pub fn by_default(host: Option<String>) -> Result<()> {
    if attach::own_size().is_none() {
        eprintln!("{}", Arguments::command().render_help());
        bail!("give one of these commands");
    }
    host::choose(&host.unwrap_or_default())?;
    open(Top::default())
}
