/// A later daemon serves every earlier client, so what a daemon does not know can mean only this.
pub const DAEMON_IS_OLDER: &str = "the daemon may be older than this program: upgrade Bullpen on the daemon's machine, and run `bullpen restart` there";

/// The daemon's error replies, one for each reaction that a caller can have.
#[derive(Debug, zbus::DBusError)]
#[zbus(prefix = "org.bullpen.Office1.Error")]
pub enum Error {
    #[zbus(error)]
    ZBus(zbus::Error),
    NoSuchSession(String),
    NoSuchAgent(String),
    NoSuchRun(String),
    NoSuchRequest(String),
    NoSuchDelivery(String),
    NoSuchTerminal(String),
    /// The request has had its answer, here or in its terminal.
    AlreadyAnswered(String),
    /// The caller descends from a session, and so may not do what is only for the user.
    NotAllowed(String),
    /// The file has changed since it was read, or is in the way.
    Conflict(String),
    /// It would cut off a turn that is under way.
    Busy(String),
    /// The folder has to be trusted first, and the inbox has a request for that.
    NotTrusted(String),
    /// A shortened id or a name fits several.
    Ambiguous(String),
    /// The call may be made again, of the next daemon.
    Stopping(String),
    InvalidArgument(String),
    /// The call was valid, and something outside stopped it.
    Failed(String),
}

impl Error {
    pub(crate) fn is_time_out(&self) -> bool {
        matches!(self, Self::ZBus(zbus::Error::InputOutput(error)) if error.kind() == std::io::ErrorKind::TimedOut)
    }

    /// The daemon went away before it replied, so the call may or may not have taken effect.
    pub fn is_disconnection(&self) -> bool {
        matches!(self, Self::ZBus(zbus::Error::InputOutput(_)) | Self::Stopping(_))
    }

    /// The text for a person, without the error's bus name.
    pub fn message(&self) -> String {
        match self {
            Self::ZBus(zbus::Error::MethodError(name, detail, _))
                if name.starts_with("org.freedesktop.DBus.Error.Unknown") =>
            {
                format!("{}; {DAEMON_IS_OLDER}", detail.as_deref().unwrap_or(name))
            }
            Self::ZBus(error) => error.to_string(),
            Self::NoSuchSession(text)
            | Self::NoSuchAgent(text)
            | Self::NoSuchRun(text)
            | Self::NoSuchRequest(text)
            | Self::NoSuchDelivery(text)
            | Self::NoSuchTerminal(text)
            | Self::AlreadyAnswered(text)
            | Self::NotAllowed(text)
            | Self::Conflict(text)
            | Self::Busy(text)
            | Self::NotTrusted(text)
            | Self::Ambiguous(text)
            | Self::Stopping(text)
            | Self::InvalidArgument(text)
            | Self::Failed(text) => text.clone(),
        }
    }
}
