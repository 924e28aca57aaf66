//! `bullpen go`.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};
use bullpen_dbus::{Abode, Client, Options, Whereabouts};

use crate::arguments::Go;
use crate::output::{print, printable};
use crate::{attach, host, json};

pub async fn go(client: &Client, Go { who, leaving, format }: Go) -> Result<()> {
    let (is_here, has_terminal) = (host::remote().is_none(), attach::own_size().is_some());
    // Outside tmux, the user gets a client of their own, and any other stays where it is.
    let attaches = is_here && has_terminal && !format.json && std::env::var_os("TMUX").is_none();
    let found = client.go(&who, Options::default().with("switch", is_here && !attaches)).await?;
    let Whereabouts { session, kind, terminal, socket, pane, text, .. } = &found;
    match kind {
        _ if format.json => json::print(&json::record(&found)),
        Abode::Terminal if has_terminal => attach::attach(terminal, leaving.detach_key).await,
        Abode::Tmux if attaches => {
            client.look(session, 0).await?;
            let error = Command::new("tmux").args(["-S", socket, "attach-session", "-t", pane]).exec();
            Err(error).context("cannot run tmux")
        }
        _ => Ok(print(printable(text))?),
    }
}
