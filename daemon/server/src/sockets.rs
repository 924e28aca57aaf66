//! The listening sockets: those that a supervisor passes, and our own for the rest.

use std::env::{self, VarError};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bullpen_base::process;
use bullpen_dbus::{BUS_SOCKET, HTTP_SOCKET, Paths};
use socket2::Socket;
use tokio::net::{TcpListener, UnixListener, UnixStream};

use crate::service;

const DEFAULT_PORT: u16 = 7777;
/// Accepting fails when descriptors run out, and trying again at once would spin.
const ACCEPT_RETRY: Duration = Duration::from_millis(200);

pub struct Sockets {
    pub bus: OwnListener,
    pub http: OwnListener,
    pub tcp: Option<TcpListener>,
}

/// The socket files that we made, removed on drop. A supervisor's stay for the next start.
#[derive(Default)]
pub struct SocketFiles(Vec<PathBuf>);

impl Drop for SocketFiles {
    fn drop(&mut self) {
        for path in &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}

impl Sockets {
    pub async fn open(paths: &Paths) -> Result<(Self, SocketFiles)> {
        let (mut bus, mut http, mut tcp) = (None, None, None);
        // They are told apart by address, so that a unit needs no names or order.
        for descriptor in service::passed_sockets()? {
            // SAFETY: the supervisor passed the descriptor to this process, and nothing else takes it.
            let socket = unsafe { Socket::from_raw_fd(descriptor) };
            socket.set_nonblocking(true)?;
            let address = socket.local_addr()?;
            let path = address.as_pathname().map(unpadded);
            if !address.is_unix() {
                tcp = Some(TcpListener::from_std(socket.into())?);
            } else if let Some(path) = path
                && leads_nowhere(path).await
            {
                tracing::warn!("the supervisor's socket has lost its file, {}", path.display());
            } else if path.is_some_and(|path| path.ends_with(HTTP_SOCKET)) {
                http = Some(UnixListener::from_std(socket.into())?);
            } else {
                bus = Some(UnixListener::from_std(socket.into())?);
            }
        }

        let tcp = match tcp {
            Some(passed) => Some(passed),
            None => bind_tcp(port()?),
        };
        let mut files = SocketFiles::default();
        let mut passed_or_bound = |passed: Option<UnixListener>, name: &str| -> Result<OwnListener> {
            if let Some(listener) = passed {
                return Ok(OwnListener(listener));
            }
            let path = paths.runtime.join(name);
            let listener =
                bind_unix(&path).with_context(|| format!("cannot listen on {}", path.display()))?;
            files.0.push(path);
            Ok(OwnListener(listener))
        };
        let http = passed_or_bound(http, HTTP_SOCKET)?;
        let bus = passed_or_bound(bus, BUS_SOCKET)?;

        let (link, address) = (paths.runtime_link(), bus.0.local_addr()?);
        let folder = address.as_pathname().map(unpadded).and_then(Path::parent).unwrap_or(&paths.runtime);
        let _ = fs::remove_file(&link);
        symlink(folder, &link).with_context(|| format!("cannot create {}", link.display()))?;
        Ok((Self { bus, http, tcp }, files))
    }

    pub fn tcp_port(&self) -> Option<u16> {
        Some(self.tcp.as_ref()?.local_addr().ok()?.port())
    }
}

/// A daemon that ran without the supervisor has removed the file, or left one of its own.
async fn leads_nowhere(path: &Path) -> bool {
    let outcome = UnixStream::connect(path).await;
    outcome.is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused))
}

/// launchd binds the whole of `sun_path`, and the address comes back with its NULs.
fn unpadded(path: &Path) -> &Path {
    OsStr::from_bytes(path.as_os_str().as_bytes().split(|byte| *byte == 0).next().unwrap_or_default())
        .as_ref()
}

pub fn port() -> Result<u16> {
    match env::var("BULLPEN_PORT").as_deref().map(str::trim) {
        Err(VarError::NotPresent) | Ok("") => Ok(DEFAULT_PORT),
        Ok(text) if let Ok(port) = text.parse() => Ok(port),
        _ => bail!("BULLPEN_PORT must be a number from 0 to 65535"),
    }
}

/// Our own programs use only the Unix sockets, so a taken port costs them nothing.
fn bind_tcp(port: u16) -> Option<TcpListener> {
    let bound = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|listener| {
        listener.set_nonblocking(true)?;
        TcpListener::from_std(listener)
    });
    bound
        .inspect_err(|error| tracing::warn!("no HTTP on port {port}: {error}; BULLPEN_PORT picks another"))
        .ok()
}

fn bind_unix(path: &Path) -> std::io::Result<UnixListener> {
    // We hold the lock, so a file here is left from a daemon that was killed.
    let _ = fs::remove_file(path);
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// A Unix listener that lets in only our own user, whatever the mode of its file.
pub struct OwnListener(UnixListener);

impl OwnListener {
    pub async fn accept_own(&self) -> UnixStream {
        loop {
            match self.0.accept().await {
                Ok((stream, _)) if process::is_peer_our_user(&stream) => return stream,
                Ok(_) => tracing::warn!("refused a connection from another user"),
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_RETRY).await;
                }
            }
        }
    }
}

impl axum::serve::Listener for OwnListener {
    type Io = UnixStream;
    type Addr = ();

    async fn accept(&mut self) -> (UnixStream, ()) {
        (self.accept_own().await, ())
    }

    fn local_addr(&self) -> std::io::Result<()> {
        Ok(())
    }
}
