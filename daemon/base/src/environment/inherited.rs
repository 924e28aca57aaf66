//! What the daemon must not keep of the process that started it.

use std::env;
use std::os::fd::RawFd;

use nix::sys::signal::SigSet;

use super::limits;
use crate::supervisor;

/// The first descriptor after the standard streams, and the first that systemd passes.
const FIRST_EXTRA: RawFd = 3;

/// Closes the starter's descriptors, unblocks its signals, and lifts its umask and its limits. Those of a
/// supervisor are the user's own settings, and stay.
///
/// # Safety
/// Nothing in this process may own a descriptor yet.
pub unsafe fn shed() -> nix::Result<()> {
    let is_ours = env::var("LISTEN_PID").is_ok_and(|pid| pid == std::process::id().to_string());
    let passed = env::var("LISTEN_FDS").ok().and_then(|count| count.parse::<RawFd>().ok());
    let first_unwanted = FIRST_EXTRA + if is_ours { passed.unwrap_or(0) } else { 0 };
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor >= first_unwanted) {
        // The listing's own descriptor is among them, and is closed already.
        let _ = nix::unistd::close(descriptor);
    }
    if supervisor::present().is_none() {
        limits::reset();
    }
    SigSet::all().thread_unblock()
}

/// A git hook has variables that tie every `git` to its repository, and the daemon reads many repositories.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn forget_repository() {
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
        // SAFETY: the caller promises that nothing else reads the environment.
        unsafe { env::remove_var(name) };
    }
}
