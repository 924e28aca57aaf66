//! The systemd user units that `bullpen service install` writes.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;

use crate::{BUS_SOCKET, NoHome, Paths, config_home};

pub const SOCKET: &str = "bullpend.socket";
pub const SERVICE: &str = "bullpend.service";

pub fn folder() -> Result<PathBuf, NoHome> {
    Ok(config_home()?.join("systemd/user"))
}

/// The socket unit's line for a socket.
pub fn listening_at(socket: &Path) -> String {
    format!("ListenStream={}", socket.to_string_lossy().replace('%', "%%"))
}

/// Whether they are there, and for these paths. Another `BULLPEN_HOME` has a daemon of its own.
pub fn are_installed(paths: &Paths) -> bool {
    let unit = folder().ok().and_then(|folder| std::fs::read_to_string(folder.join(SOCKET)).ok());
    let ours = listening_at(&paths.runtime.join(BUS_SOCKET));
    unit.is_some_and(|unit| unit.lines().any(|line| line == ours))
}

/// Returns once the daemon is ready. The socket is made anew, since `bullpen run` may have removed its files.
pub async fn start() -> io::Result<()> {
    // It fails for a unit that is not loaded.
    let _ = systemctl(&["reset-failed", SOCKET, SERVICE]).await;
    systemctl(&["restart", SOCKET, SERVICE]).await.map(drop)
}

/// Returns what it prints.
pub async fn systemctl(arguments: &[&str]) -> io::Result<String> {
    let output =
        Command::new("systemctl").arg("--user").args(arguments).stdin(Stdio::null()).output().await?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = complaint.lines().next().unwrap_or_default();
    Err(io::Error::other(format!("`systemctl --user {}` failed: {complaint}", arguments[0])))
}
