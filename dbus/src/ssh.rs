//! Reaching another machine's Bullpen, through the user's own `ssh`.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{ExitStatus, Output, Stdio};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::Command;

use crate::{ConnectError, Start};

/// `bullpen bridge --greet` prints one of these lines first, so that whatever a login script has
/// printed can be skipped.
pub const BRIDGE_READY: &str = "bullpen-bridge: ready";
pub const BRIDGE_STOPPED: &str = "bullpen-bridge: stopped";
const MOST_SKIPPED_BYTES: u64 = 1 << 20;

/// A command over ssh gets a bare `PATH`, so the places that installers use are added.
const SCRIPT: &str = r#"unset BULLPEN_HOST; PATH=$PATH:$HOME/.cargo/bin:$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin; exec bullpen "$@""#;
/// A dead link is noticed within 15 seconds. The forwardings and the command that a host has in the
/// user's configuration are for logging in.
const OPTIONS: [&str; 6] = [
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=2",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "ForwardX11=no",
];
const NOT_FOUND: i32 = 127;
const SSH_FAILED: i32 = 255;

#[derive(Debug, thiserror::Error)]
#[error("\"{0}\" is not an ssh target: write it as for ssh, such as vm or dev@10.0.0.5")]
pub struct BadTarget(String);

#[derive(Debug, Clone)]
pub struct Ssh {
    target: String,
    may_prompt: bool,
}

impl Ssh {
    pub fn new(target: &str) -> Result<Self, BadTarget> {
        let target = target.trim();
        // Older versions of ssh hand a host's name to a shell, for ProxyCommand.
        let is_allowed = |c: char| c.is_alphanumeric() || "@.-_:/[]%+".contains(c);
        match target.is_empty() || target.starts_with('-') || !target.chars().all(is_allowed) {
            true => Err(BadTarget(target.to_owned())),
            false => Ok(Self { target: target.to_owned(), may_prompt: true }),
        }
    }

    /// It fails where ssh would ask for a password, or about a host's key.
    pub fn unattended(self) -> Self {
        Self { may_prompt: false, ..self }
    }

    pub fn target(&self) -> &str {
        &self.target
    }

    /// Runs `bullpen ARGUMENTS` there.
    pub fn command(&self, arguments: &[&str], with_terminal: bool) -> io::Result<Command> {
        let words = ["sh", "-c", SCRIPT, "sh"].iter().chain(arguments).copied();
        let mut command = Command::new("ssh");
        command.args(if with_terminal { &["-t", "-oLogLevel=ERROR"][..] } else { &["-T"] });
        let options = OPTIONS.into_iter().chain((!self.may_prompt).then_some("BatchMode=yes"));
        command.args(options.map(|option| format!("-o{option}")));
        command.args(["--", &self.target, &shlex::try_join(words).map_err(io::Error::other)?]);
        Ok(command)
    }

    /// A stream to the daemon's private socket there. Closing it ends ssh.
    pub(crate) async fn bridge(&self, start: Start) -> Result<UnixStream, ConnectError> {
        let cannot_run = |error: io::Error| self.unreachable(format!("cannot run ssh: {error}"));
        let spawn = || {
            let (ours, theirs) = UnixStream::pair()?;
            let theirs = OwnedFd::from(theirs.into_std()?);
            let mut command = self.command(&["bridge", "--greet", "--start", start.as_str()], false)?;
            command.stdin(theirs.try_clone()?).stdout(theirs).stderr(Stdio::piped());
            io::Result::Ok((ours, command.spawn()?))
        };
        let (mut stream, ssh) = spawn().map_err(cannot_run)?;
        let ending = tokio::spawn(ssh.wait_with_output());
        // Nothing follows the greeting until we speak, so the buffer takes nothing of the daemon's.
        let mut lines = BufReader::new((&mut stream).take(MOST_SKIPPED_BYTES)).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            if line.ends_with(BRIDGE_READY.as_bytes()) {
                return Ok(stream);
            } else if line.ends_with(BRIDGE_STOPPED.as_bytes()) {
                return Err(ConnectError::Stopped);
            }
        }
        drop(stream);
        let Output { status, stderr, .. } =
            ending.await.unwrap_or_else(|error| Err(error.into())).map_err(cannot_run)?;
        Err(self.failure(status, &stderr))
    }

    /// Whether the status is of ssh or the remote shell, and not of `bullpen`.
    pub fn did_not_get_there(status: ExitStatus) -> bool {
        matches!(status.code(), Some(NOT_FOUND | SSH_FAILED))
    }

    pub fn failure(&self, status: ExitStatus, stderr: &[u8]) -> ConnectError {
        let said = String::from_utf8_lossy(stderr);
        let last = said.lines().map(str::trim).rfind(|line| !line.is_empty());
        let last = last.map(|line| line.trim_start_matches("ssh: ").trim_start_matches("error: "));
        self.unreachable(match last {
            _ if status.code() == Some(NOT_FOUND) => "Bullpen is not installed there".to_owned(),
            Some(line) => line.to_owned(),
            None => format!("ssh ended with {status}"),
        })
    }

    fn unreachable(&self, reason: String) -> ConnectError {
        ConnectError::Unreachable { host: self.target.clone(), reason }
    }
}

#[cfg(test)]
mod tests {
    use super::Ssh;

    #[test]
    fn a_target_is_never_an_option_or_a_command() {
        for good in ["vm", " dev@10.0.0.5\n", "ssh://dev@[::1]:2222", "büro.local"] {
            assert_eq!(Ssh::new(good).unwrap().target(), good.trim());
        }
        for bad in ["", "-oProxyCommand=x", "vm -p 22", "a;b", "$(a)", "a`b`", "a\nb"] {
            assert!(Ssh::new(bad).is_err(), "{bad}");
        }
    }
}
