//! The daemon as a service: who supervises it, and its log.

#[cfg(target_os = "macos")]
mod launchd;
pub mod log;
pub mod systemd;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::RawFd;
use std::path::Path;

use bullpen_base::supervisor;
use bullpen_dbus::Supervisor;
use tokio::process::Command;

/// The listening sockets that the supervisor holds for the daemon. Call it once.
pub fn passed_sockets() -> io::Result<Vec<RawFd>> {
    #[cfg(target_os = "macos")]
    if supervisor::present() == Some(Supervisor::Launchd) {
        return launchd::sockets();
    }
    Ok(sd_notify::listen_fds()?.collect())
}

/// A command for a program with a window. A service may be older than the desktop session, and only
/// its manager knows the display.
pub fn on_the_desktop<'a>(program: &Path, variables: impl Iterator<Item = (&'a str, &'a OsStr)>) -> Command {
    if supervisor::present() != Some(Supervisor::SystemdUser) {
        let mut command = Command::new(program);
        command.envs(variables);
        return command;
    }
    let setting = |(name, value)| OsString::from_iter([format!("--setenv={name}=").as_ref(), value]);
    let mut command = Command::new("systemd-run");
    command.args(["--user", "--collect", "--quiet"]).args(variables.map(setting)).arg("--").arg(program);
    command
}
