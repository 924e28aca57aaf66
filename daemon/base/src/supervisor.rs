//! The service manager that has started the daemon, if one has.

use std::sync::OnceLock;

use bullpen_dbus::Supervisor;

/// What a supervisor tells the daemon, which is not meant for its children.
pub const OWN_VARIABLES: [&str; 8] = [
    "NOTIFY_SOCKET",
    "WATCHDOG_PID",
    "WATCHDOG_USEC",
    "LISTEN_PID",
    "LISTEN_FDS",
    "LISTEN_FDNAMES",
    "JOURNAL_STREAM",
    "INVOCATION_ID",
];

static SUPERVISOR: OnceLock<Supervisor> = OnceLock::new();

pub fn declare(supervisor: Supervisor) {
    SUPERVISOR.get_or_init(|| supervisor);
}

pub fn present() -> Option<Supervisor> {
    SUPERVISOR.get().copied()
}
