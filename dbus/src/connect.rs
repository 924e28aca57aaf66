//! Reaching a daemon: on this machine or over ssh, starting it if that is allowed.

use std::time::Duration;

use tokio::net::UnixStream;
use zbus::Connection;
use zbus::connection::Builder;

use crate::{Error, Paths, Ssh, local};

/// How long a daemon may take to start or to answer before it counts as hung.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("the daemon is not running")]
    NotRunning,
    #[error("the daemon was stopped")]
    Stopped,
    #[error("the daemon (pid {0}) did not answer within {seconds} seconds; killing it is safe", seconds = PATIENCE.as_secs())]
    Hung(String),
    #[error("cannot start the daemon: {0}")]
    Start(String),
    #[error("cannot talk to the daemon: {}", .0.message())]
    Refused(Box<Error>),
    #[error("cannot reach {host}: {reason}")]
    Unreachable { host: String, reason: String },
}

/// Whether a connection may start the daemon.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// For the user's own commands.
    Always,
    /// For a client that has lost its daemon.
    UnlessStopped,
    /// A supervisor may still start one that was not stopped.
    Never,
}

impl Start {
    pub const ALL: [Self; 3] = [Self::Always, Self::UnlessStopped, Self::Never];

    /// As `bullpen bridge --start` takes it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Always => "always",
            Self::UnlessStopped => "unless-stopped",
            Self::Never => "never",
        }
    }
}

/// Where a daemon runs.
#[derive(Debug, Clone)]
pub enum Host {
    Here(Paths),
    Ssh(Ssh),
}

impl Host {
    pub async fn connect(&self, start: Start) -> Result<Connection, ConnectError> {
        self.connect_with(start, Some(PATIENCE)).await
    }

    /// For the calls that wait on a terminal, which may be silent for days.
    pub async fn connect_for_waiting(&self, start: Start) -> Result<Connection, ConnectError> {
        self.connect_with(start, None).await
    }

    async fn connect_with(
        &self,
        start: Start,
        call_limit: Option<Duration>,
    ) -> Result<Connection, ConnectError> {
        match self {
            Self::Here(paths) => local::connect(paths, start, call_limit).await,
            Self::Ssh(ssh) => shake_hands(ssh.bridge(start).await?, call_limit).await,
        }
    }

    /// The ssh target, or nothing for this machine.
    pub fn name(&self) -> &str {
        match self {
            Self::Here(_) => "",
            Self::Ssh(ssh) => ssh.target(),
        }
    }
}

pub(crate) async fn shake_hands(
    stream: UnixStream,
    call_limit: Option<Duration>,
) -> Result<Connection, ConnectError> {
    let builder = call_limit.into_iter().fold(Builder::unix_stream(stream).p2p(), Builder::method_timeout);
    builder.build().await.map_err(|error| ConnectError::Refused(Box::new(error.into())))
}
